#include "model/io/formats/zarr_tree/zarr_tree_format.h"

#include "model/core/files.h"
#include "model/core/limits.h"
#include "model/core/text.h"
#include "model/io/input/input_file.h"
#include "model/io/input/numbered_names.h"
#include "model/io/zarr/value_source.h"
#include "model/paths/roles.h"

namespace shardscope {
namespace fs = std::filesystem;
namespace {

constexpr const char* zarrTreeId = "zarr_tree";
constexpr int mostZarrLevels = 32;

/// A group has a `zarr.json` too.
bool isZarr3Array(std::string_view metadata) {
    return metadata.find("\"chunk_grid\"") != std::string_view::npos;
}

/// The metadata file of the array that this folder is; nothing for any other folder.
std::optional<fs::path> arrayMetadata(const fs::path& folder) {
    if (isPresent(folder / ".zarray")) return folder / ".zarray";
    const bool isArray = isZarr3Array(Probe(folder / "zarr.json").head());
    return isArray ? std::optional(folder / "zarr.json") : std::nullopt;
}

/// Any folder may be opened, so this follows only the first few branches.
bool leadsToArray(const fs::path& folder, int& foldersLeft) {
    if (arrayMetadata(folder) || zarr::isOcdbtStore(folder)) return true;
    for (const fs::path& member : folderMembers(folder)) {
        if (isFolder(member) && --foldersLeft > 0 && leadsToArray(member, foldersLeft)) return true;
    }
    return false;
}

std::vector<fs::path> findZarrTree(const FolderProbe& folder) {
    int foldersLeft = 2 * mostZarrLevels;
    if (!leadsToArray(folder.path, foldersLeft)) return {};
    return {folder.path};
}

/// `path` is that of the store's folder within the tree, and `key` that of the array's metadata within the store.
void addZarrArray(const fs::path& folder, const std::string& path, const std::string& key, ByteSource& metadata,
                  Capture& capture) {
    const fs::path inStore = fs::path(key).parent_path();
    const std::string whole = inStore.empty() ? path : (fs::path(path) / inStore).string();
    Array& array = capture.arrays.emplace_back(Array{.path = asUtf8(whole.empty() ? ownName(folder) : whole)});
    limits::require(std::ssize(capture.arrays), limits::arrays, "arrays");
    zarr::ArrayMetadata(metadata.read(0, metadata.size())).describe(array, {zarrTreeId, folder.string(), key});
}

void addOcdbtArrays(const fs::path& folder, const std::string& path, Capture& capture, const Job& job) {
    const zarr::Store store(folder, job);
    for (const char* name : {".zarray", "zarr.json"}) {
        for (const std::string& key : store.ocdbtContents().value().keysEndingIn(name)) {
            job.report(0);
            within(key, [&] {
                const ByteSourcePtr metadata = store.open(key);
                const bool isGroup = key.ends_with("zarr.json") && !isZarr3Array(metadata->read(0, metadata->size()));
                if (!isGroup) addZarrArray(folder, path, key, *metadata, capture);
            });
        }
    }
}

void addZarrArrays(const fs::path& folder, const std::string& path, int level, Capture& capture, const Job& job) {
    job.report(0);
    within(folder.string(), [&] { limits::require(level, mostZarrLevels, "levels of folders"); });
    if (zarr::isOcdbtStore(folder)) return within(folder.string(), [&] { addOcdbtArrays(folder, path, capture, job); });
    if (const auto metadata = arrayMetadata(folder)) {
        return within(metadata->string(), [&] {
            InputFile file(*metadata);
            addZarrArray(folder, path, metadata->filename().string(), file, capture);
        });
    }
    for (const fs::path& member : FolderProbe(folder).folders) {
        // A link may lead back up.
        if (std::error_code unseen; fs::is_symlink(member, unseen) && !arrayMetadata(member)) {
            capture.warnings.push_back(fmt::format("{}: it is a link, and is not followed", member.string()));
            continue;
        }
        addZarrArrays(member, (fs::path(path) / member.filename()).string(), level + 1, capture, job);
    }
}

class ZarrTreeReader : public ReaderOf<ZarrTreeReader> {
public:
    FileIndex read(const ListFile& call, const Job& /*job*/) {
        return {.captures = {{{.name = ownName(call.at.file)}, {zarrTreeId, call.at.file}}}, .standsAlone = true};
    }

    Capture read(const ReadCapture& call, const Job& job) {
        Capture capture;
        addZarrArrays(call.at.file, "", 0, capture, job);
        inferRoles(capture);
        return capture;
    }

    RawBlock read(const ReadBlock& call, const Job& job) { return values_.read(call, job); }
    std::vector<ValueTally> read(const TallyValues& call, const Job& job) { return values_.tally(call, job); }

private:
    zarr::ValueSource values_;
};

}  // namespace

Format zarrTreeFormat() {
    return {
        .id = zarrTreeId, .title = "zarr folders", .findIn = findZarrTree, .makeReader = makeReader<ZarrTreeReader>};
}

}  // namespace shardscope
