#include "model/io/zip/zip_archive.h"

#include <minizip/unzip.h>

#include <unordered_map>

#include "model/core/limits.h"

namespace shardscope {

/// The archive's bytes, as the library takes a file.
struct ZipWindow {
    ByteSourcePtr bytes;
    int64_t position = 0;
    std::string page;  ///< The library reads its headers byte by byte.
    int64_t pageStart = 0;

    void take(void* into, int64_t count) {
        constexpr int64_t pageBytes = 4096;
        if (count > pageBytes) return bytes->readInto(position, count, into);
        if (position < pageStart || position + count > pageStart + std::ssize(page)) {
            page.clear();
            // The directory is at the end, and is read backwards.
            pageStart = std::clamp<int64_t>(bytes->size() - pageBytes, 0, position);
            page = bytes->read(pageStart, std::min(pageBytes, bytes->size() - pageStart));
        }
        page.copy(static_cast<char*>(into), count, position - pageStart);
    }

    static ZipWindow& of(voidpf stream) { return *static_cast<ZipWindow*>(stream); }

    static uLong read(voidpf /*opaque*/, voidpf stream, void* into, uLong size) {
        ZipWindow& window = of(stream);
        const int64_t count = std::min(static_cast<int64_t>(size), window.bytes->size() - window.position);
        try {
            window.take(into, count);
        } catch (const Error&) {
            // No exception may pass through the library, which takes this for damage.
            return 0;
        }
        window.position += count;
        return static_cast<uLong>(count);
    }

    static long seek(voidpf /*opaque*/, voidpf stream, ZPOS64_T offset, int origin) {
        ZipWindow& window = of(stream);
        const int64_t base = origin == ZLIB_FILEFUNC_SEEK_SET   ? 0
                             : origin == ZLIB_FILEFUNC_SEEK_CUR ? window.position
                                                                : window.bytes->size();
        const uint64_t position = static_cast<uint64_t>(base) + offset;
        if (position > static_cast<uint64_t>(window.bytes->size())) return -1;
        window.position = static_cast<int64_t>(position);
        return 0;
    }

    zlib_filefunc64_def functions() {
        zlib_filefunc64_def all{};
        all.zopen64_file = [](voidpf opaque, const void* /*name*/, int /*mode*/) { return opaque; };
        all.zread_file = read;
        all.ztell64_file = [](voidpf /*opaque*/, voidpf stream) { return static_cast<ZPOS64_T>(of(stream).position); };
        all.zseek64_file = seek;
        all.zclose_file = all.zerror_file = [](voidpf /*opaque*/, voidpf /*stream*/) { return 0; };
        all.opaque = this;
        return all;
    }
};

namespace {

void requireSoundZip(bool isSound) {
    if (!isSound) fail("its zip archive is damaged or cut short");
}

}  // namespace

struct ZipArchive::State {
    struct Member {
        unz64_file_pos place;
        unz_file_info64 info;
    };

    ZipWindow window;
    std::unique_ptr<void, int (*)(unzFile)> zip{nullptr, unzClose};
    std::unordered_map<std::string, Member> members;

    const unz_file_info64& open(const std::string& name) {
        const auto found = members.find(name);
        if (found == members.end()) fail("its zip archive has no member '{}'", name);
        requireSoundZip(unzGoToFilePos64(zip.get(), &found->second.place) == UNZ_OK &&
                        unzOpenCurrentFile(zip.get()) == UNZ_OK);
        return found->second.info;
    }
};

bool startsLikeZip(std::string_view head) {
    return head.starts_with("PK\3\4");
}

ZipArchive::ZipArchive(ByteSourcePtr bytes) : state_(new State{{std::move(bytes)}}) {
    zlib_filefunc64_def functions = state_->window.functions();
    state_->zip.reset(unzOpen2_64("", &functions));
    unzFile zip = state_->zip.get();
    requireSoundZip(zip != nullptr);
    std::string name(limits::nameBytes, '\0');
    int status = unzGoToFirstFile(zip);
    for (; status == UNZ_OK; status = unzGoToNextFile(zip)) {
        State::Member member{};
        requireSoundZip(unzGetCurrentFileInfo64(zip, &member.info, name.data(), name.size(), nullptr, 0, nullptr, 0) ==
                            UNZ_OK &&
                        unzGetFilePos64(zip, &member.place) == UNZ_OK);
        names_.push_back(name.substr(0, member.info.size_filename));
        state_->members.emplace(names_.back(), member);
    }
    requireSoundZip(status == UNZ_END_OF_LIST_OF_FILE);
}

ZipArchive::~ZipArchive() = default;

std::string ZipArchive::read(const std::string& name) {
    const auto size = static_cast<int64_t>(std::min<uint64_t>(state_->open(name).uncompressed_size, INT64_MAX));
    within(name, [&] { limits::require(size, limits::messageBytes, "bytes"); });
    // The declared size may be wrong, so memory is taken as the bytes come.
    std::string bytes;
    std::string piece(std::min<int64_t>(size + 1, 65'536), '\0');
    for (int got = 0; (got = unzReadCurrentFile(state_->zip.get(), piece.data(), piece.size())) > 0;) {
        bytes.append(piece, 0, got);
    }
    requireSoundZip(std::ssize(bytes) == size);
    return bytes;
}

std::optional<Range> ZipArchive::storedRange(const std::string& name) {
    const unz_file_info64& info = state_->open(name);
    if (info.compression_method != 0) return std::nullopt;

    const uint64_t start = unzGetCurrentFileZStreamPos64(state_->zip.get());
    const auto room = static_cast<uint64_t>(state_->window.bytes->size());
    requireSoundZip(start <= room && info.uncompressed_size <= room - start);
    const auto first = static_cast<int64_t>(start);
    return Range{first, first + static_cast<int64_t>(info.uncompressed_size)};
}

}  // namespace shardscope
