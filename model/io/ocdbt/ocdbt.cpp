#include "model/io/ocdbt/ocdbt.h"

#include <set>
#include <unordered_map>
#include <utility>
#include <variant>

#include "model/core/limits.h"
#include "model/core/sorted.h"
#include "model/io/ocdbt/envelope.h"

namespace shardscope::ocdbt {
namespace {

using Keys = std::span<const std::string>;

/// Sorted names, each stored as the length that it shares with the one before and the rest.
class NameList {
public:
    /// Some lists have a further column between their lengths and their text; it is given to `extra`.
    NameList(Cursor& cursor, uint64_t count, Cursor* extra = nullptr)
        : shared_(cursor.column(std::max<uint64_t>(count, 1) - 1)), lengths_(cursor.column(count)) {
        if (extra) *extra = cursor.column(count);
        text_ = Cursor(cursor.bytes(lengths_.total()));
    }

    const std::string& next() {
        const uint64_t shared = std::exchange(started_, true) ? shared_.varint() : 0;
        if (shared > name_.size()) fail("a name shares {} bytes with one of {}", shared, name_.size());
        name_.resize(shared);
        name_ += text_.bytes(lengths_.varint());
        limits::require(std::ssize(name_), limits::nameBytes, "bytes in a name");
        return name_;
    }

private:
    Cursor shared_;
    Cursor lengths_;
    Cursor text_{""};
    std::string name_;
    bool started_ = false;
};

struct DataFile {
    std::string name;
    size_t baseLength = 0;  ///< So much of the name goes in front of those that the nodes in this file use.
};

std::vector<DataFile> readFileTable(Cursor& cursor, std::string_view base) {
    const uint64_t count = cursor.varint();
    Cursor baseLengths("");
    NameList names(cursor, count, &baseLengths);
    std::vector<DataFile> files;
    int64_t bytes = 0;
    for (uint64_t n = 0; n < count; ++n) {
        const std::string& name = names.next();
        const uint64_t baseLength = baseLengths.varint();
        if (baseLength > name.size()) fail("a file's folder is longer than its name");
        bytes += static_cast<int64_t>(sizeof(DataFile) + base.size() + name.size());
        limits::require(bytes, limits::indexNodeBytes, "bytes of file names");
        files.push_back({std::string(base) + name, base.size() + baseLength});
    }
    return files;
}

struct Reference {
    uint64_t file = 0;
    uint64_t offset = 0;
    uint64_t length = 0;
};

struct ReferenceColumns {
    ReferenceColumns(Cursor& cursor, uint64_t count)
        : files(cursor.column(count)), offsets(cursor.column(count)), lengths(cursor.column(count)) {}
    Reference next() { return {files.varint(), offsets.varint(), lengths.varint()}; }

    Cursor files;
    Cursor offsets;
    Cursor lengths;
};

struct Extent {
    DataFile file;
    Range range;
};

Extent resolve(const Reference& reference, const std::vector<DataFile>& files) {
    if (reference.file >= files.size()) fail("it refers to file {} of {}", reference.file, files.size());
    if (reference.length > INT64_MAX / 2) fail("it refers to {} bytes", reference.length);
    if (reference.offset > INT64_MAX / 2) fail("it refers to the offset {}", reference.offset);
    const auto start = static_cast<int64_t>(reference.offset);
    return {files[reference.file], {start, start + static_cast<int64_t>(reference.length)}};
}

std::string readExtent(const ReadBytes& read, const Extent& extent) {
    limits::require(extent.range.size(), limits::indexNodeBytes, "bytes in a node or value");
    return read(extent.file.name, extent.range);
}

/// A node that is still to be read.
struct Subtree {
    Extent node;
    uint64_t height = 0;
    std::string prefix;  ///< What all its keys start with is left out of them.
    Keys keys;           ///< The wanted keys that can only be under it.
};

/// Nothing for an empty store.
std::optional<Subtree> latestRoot(Cursor cursor) {
    cursor.bytes(16);  // The store's id.
    if (cursor.varint() != 0) fail("it has numbered manifests, which Orbax does not write");
    cursor.column(2);                           // Size limits for writers.
    cursor.bytes(1);                            // The arity of the tree of older versions.
    if (cursor.varint() == 1) cursor.bytes(4);  // The level of compression.
    const std::vector<DataFile> files = readFileTable(cursor, "");
    const uint64_t count = cursor.varint();
    if (count == 0) fail("it lists no version");
    cursor.column(count);  // Generations, which rise.
    const auto height = static_cast<uint8_t>(cursor.bytes(count).back());
    ReferenceColumns roots(cursor, count);
    Reference root;
    for (uint64_t n = 0; n < count; ++n) root = roots.next();
    if (root.length == UINT64_MAX) return std::nullopt;
    return Subtree{resolve(root, files), height};
}

std::optional<Subtree> readRoot(const ReadBytes& read) {
    return within(manifestName, [&] {
        return latestRoot(Cursor(unwrap(read(std::string(manifestName), std::nullopt), manifestMagic)));
    });
}

/// A value itself, or where it lies.
using StoredValue = std::variant<std::string_view, Extent>;
using TakeEntry = std::function<void(const std::string& key, const StoredValue& value)>;

/// Goes to the root's wanted keys, or to all keys if it has none.
class TreeWalk {
public:
    TreeWalk(const ReadBytes& read, TakeEntry take) : read_(read), take_(std::move(take)) {}

    /// Heights fall by one and no node is read twice, so a store with loops cannot keep this going.
    void from(Subtree root, const Job& job) && {
        takesAll_ = root.keys.empty();
        pending_.push_back(std::move(root));
        std::set<std::pair<std::string, int64_t>> seen;
        while (!pending_.empty()) {
            job.report(0);
            const Subtree subtree = std::move(pending_.back());
            pending_.pop_back();
            within(subtree.node.file.name, [&] {
                if (!seen.emplace(subtree.node.file.name, subtree.node.range.start).second)
                    fail("a node is in its tree twice");
                visit(subtree);
            });
        }
    }

private:
    void visit(const Subtree& subtree) {
        const DataFile& file = subtree.node.file;
        const std::string body = unwrap(readExtent(read_, subtree.node), nodeMagic);
        Cursor cursor(body);
        const uint64_t height = cursor.littleEndian(1);
        if (height != subtree.height) fail("a node has height {} where {} is expected", height, subtree.height);
        const auto files = readFileTable(cursor, std::string_view(file.name).substr(0, file.baseLength));
        if (height == 0) return readLeaf(cursor, files, subtree);
        readInterior(cursor, files, subtree);
    }

    /// The first of `keys` that is not before `name`, which lacks the subtree's prefix.
    static Keys::iterator firstFrom(Keys keys, std::string_view name, size_t prefixLength) {
        return std::ranges::find_if(keys, [&](std::string_view key) { return key.substr(prefixLength) >= name; });
    }

    void readInterior(Cursor& cursor, const std::vector<DataFile>& files, const Subtree& parent) {
        const uint64_t count = cursor.varint();
        Cursor commonLengths("");
        NameList starts(cursor, count, &commonLengths);
        ReferenceColumns children(cursor, count);
        const size_t prefixLength = parent.prefix.size();
        const auto earlier = std::ssize(pending_);
        Keys keys = parent.keys;
        std::string start = count > 0 ? starts.next() : "";
        for (uint64_t n = 0; n < count && (takesAll_ || !keys.empty()); ++n) {
            const std::string common = start.substr(0, commonLengths.varint());
            const Reference child = children.next();
            if (n + 1 < count) start = starts.next();
            const auto end = n + 1 < count ? firstFrom(keys, start, prefixLength) : keys.end();
            const auto fits = [&](std::string_view key) { return key.substr(prefixLength).starts_with(common); };
            const auto first = std::find_if(keys.begin(), end, fits);
            const Keys under(first, std::find_if_not(first, end, fits));
            keys = Keys(end, keys.end());
            if (under.empty() && !takesAll_) continue;
            pending_.push_back({resolve(child, files), parent.height - 1, parent.prefix + common, under});
            limits::require(std::ssize(pending_.back().prefix), limits::nameBytes, "bytes in a name");
            limits::require(std::ssize(pending_), mostPendingNodes, "nodes in a tree");
        }
        // The last is taken first, and keys should come in order.
        std::reverse(pending_.begin() + earlier, pending_.end());
    }

    void readLeaf(Cursor& cursor, const std::vector<DataFile>& files, const Subtree& leaf) {
        const uint64_t count = cursor.varint();
        NameList names(cursor, count);
        Cursor lengths = cursor.column(count);
        Cursor kinds = cursor.column(count);
        const uint64_t externalCount = kinds.total();
        Cursor fileIds = cursor.column(externalCount);
        Cursor offsets = cursor.column(externalCount);
        Keys keys = leaf.keys;
        for (uint64_t n = 0; n < count; ++n) {
            const std::string& name = names.next();
            keys = Keys(firstFrom(keys, name, leaf.prefix.size()), keys.end());
            if (keys.empty() && !takesAll_) return;
            const bool wanted = takesAll_ || std::string_view(keys.front()).substr(leaf.prefix.size()) == name;
            const uint64_t kind = kinds.varint();
            if (kind > 1) fail("a value is of the unknown kind {}", kind);
            if (kind == 0) {
                const std::string_view value = cursor.bytes(lengths.varint());
                if (wanted) take_(leaf.prefix + name, value);
            } else {
                const Reference value{fileIds.varint(), offsets.varint(), lengths.varint()};
                if (wanted) take_(leaf.prefix + name, resolve(value, files));
            }
        }
    }

    static constexpr int64_t mostPendingNodes = 1'048'576;

    const ReadBytes& read_;
    TakeEntry take_;
    bool takesAll_ = false;
    std::vector<Subtree> pending_;
};

}  // namespace

std::map<std::string, std::string> lookUp(const ReadBytes& read, std::vector<std::string> keys, const Job& job) {
    std::optional<Subtree> root = readRoot(read);
    if (!root || keys.empty()) return {};
    sortUnique(keys);
    root->keys = keys;
    std::map<std::string, std::string> values;
    int64_t keptBytes = 0;
    TreeWalk(read, [&](const std::string& key, const StoredValue& value) {
        job.checkCancelled();
        const auto* extent = std::get_if<Extent>(&value);
        values[key] = extent ? within(extent->file.name, [&] { return readExtent(read, *extent); })
                             : std::string(std::get<std::string_view>(value));
        limits::require(keptBytes += std::ssize(values[key]), limits::indexNodeBytes, "bytes of array metadata");
    }).from(std::move(*root), job);
    return values;
}

Contents::Contents(const ReadBytes& read, const Job& job) {
    std::optional<Subtree> root = readRoot(read);
    if (!root) return;
    std::unordered_map<std::string, int32_t> fileNumbers;
    size_t fileBytes = 0;
    TreeWalk(read, [&](const std::string& key, const StoredValue& value) {
        if (entries_.size() % 4096 == 0) job.report(0);
        Entry entry{static_cast<uint32_t>(text_.size()), static_cast<uint32_t>(key.size())};
        text_ += key;
        if (const auto* extent = std::get_if<Extent>(&value)) {
            const auto [number, isNew] = fileNumbers.try_emplace(extent->file.name, files_.size());
            if (isNew) fileBytes += files_.emplace_back(extent->file.name).size();
            entry.file = number->second;
            entry.range = extent->range;
        } else {
            text_ += std::get<std::string_view>(value);
            entry.range = {entry.start + entry.keyBytes, std::ssize(text_)};
        }
        entries_.push_back(entry);
        limits::require(static_cast<int64_t>(text_.size() + fileBytes + entries_.size() * sizeof(Entry)),
                        limits::messageBytes, "bytes of keys");
    }).from(std::move(*root), job);
    const auto key = [&](const Entry& entry) { return keyOf(entry); };
    if (!std::ranges::is_sorted(entries_, {}, key)) std::ranges::sort(entries_, {}, key);
}

std::optional<Contents::Place> Contents::find(std::string_view key) const {
    const auto found = std::ranges::lower_bound(entries_, key, {}, [&](const Entry& entry) { return keyOf(entry); });
    if (found == entries_.end() || keyOf(*found) != key) return std::nullopt;
    if (found->file >= 0) return Place{files_[found->file], found->range};
    return Place{.value = std::string_view(text_).substr(found->range.start, found->range.size())};
}

std::vector<std::string> Contents::keysEndingIn(std::string_view ending) const {
    std::vector<std::string> keys;
    for (const Entry& entry : entries_) {
        if (keyOf(entry).ends_with(ending)) keys.emplace_back(keyOf(entry));
    }
    return keys;
}

}  // namespace shardscope::ocdbt
