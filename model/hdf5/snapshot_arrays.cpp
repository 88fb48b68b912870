#include <unordered_set>

#include "model/core/wording.h"
#include "model/hdf5/columns.h"
#include "model/hdf5/snapshot.h"
#include "model/hdf5/snapshot_shardings.h"

namespace shardscope::h5 {
namespace {

constexpr int64_t mostBitsPerElement = int64_t{1} << 30;

class ArraysReader {
public:
    ArraysReader(const Group& root, const Group& capture, const Job& job)
        : root_(root), table_(capture.group("arrays"), "path", limits::arrays, "arrays"), job_(job) {}

    std::vector<Array> read() && {
        if (table_.rows() == 0) return {};
        readPaths();
        job_.report(0.2);
        readDtypes();
        job_.report(0.4);
        readShapes();
        job_.report(0.6);
        readShardings();
        readReferences("alias_of", &Array::aliasOf);
        readReferences("owner", &Array::owner);
        resolveAliases();
        readLabels();
        return std::move(arrays_);
    }

private:
    template <typename Work>
    void atRow(const char* column, size_t row, const Work& work) const {
        try {
            work();
        } catch (const Error& error) {
            fail("{}: array '{}': {}", table_.group().placeOf(column), arrays_[row].path, error.what());
        }
    }

    void readPaths() {
        std::vector<std::string> paths = table_.first().texts();
        const std::vector<int64_t> local = table_.optionalIntegers("local");
        const std::string suffix = fmt::format("@{}", std::max<int64_t>(root_.integerOr("process_index"), 0));
        for (size_t row = 0; row < local.size(); ++row) {
            if (local[row] > 0) paths[row] += suffix;
        }
        requireDistinct(paths);
        arrays_.resize(paths.size());
        fillColumn(arrays_, &Array::path, std::move(paths));
        for (size_t row = 0; row < local.size(); ++row) arrays_[row].local = local[row] > 0;
        const std::vector<int64_t> wasLocal = table_.optionalIntegers("was_local");
        for (size_t row = 0; row < wasLocal.size(); ++row) arrays_[row].local |= wasLocal[row] > 0;
    }

    void requireDistinct(const std::vector<std::string>& paths) const {
        std::unordered_set<std::string_view> seen(paths.size());
        for (const std::string& path : paths) {
            if (!seen.insert(path).second) table_.first().refuse("two arrays have the path '{}'", path);
            if (seen.size() % rowsPerReport == 0) job_.report(0.1);
        }
    }

    void readDtypes() {
        const std::vector<std::string> names = table_.column("dtype").texts();
        const std::vector<int64_t> bits = table_.optionalIntegers("bits");
        const std::vector<int64_t> unsized = table_.optionalIntegers("unsized");
        Dtype named;
        for (size_t row = 0; row < arrays_.size(); ++row) {
            if (names[row] != named.name) named = knownDtype(names[row]).value_or(Dtype{names[row], 0});
            Dtype& dtype = arrays_[row].dtype;
            dtype = named;
            if (!unsized.empty() && unsized[row] > 0) continue;
            atRow("dtype", row, [&] {
                if (!bits.empty() && bits[row] > 0) {
                    limits::require(bits[row], mostBitsPerElement, "bits in an element");
                    dtype.bits = static_cast<int>(bits[row]);
                }
                if (dtype.bits == 0) fail("'{}' is unknown, and the column 'bits' does not give its width", dtype.name);
            });
        }
    }

    void readShapes() {
        const std::vector<int64_t> sizes = table_.column("shape", 2).integers();
        const size_t width = sizes.size() / arrays_.size();
        const std::vector<int64_t> shapeless = table_.optionalIntegers("shapeless");
        for (size_t row = 0; row < arrays_.size(); ++row) {
            auto shape = std::span(sizes).subspan(row * width, width);
            while (!shape.empty() && shape.back() == -1) shape = shape.first(shape.size() - 1);
            Array& array = arrays_[row];
            array.shape.assign(shape.begin(), shape.end());
            array.hasShape = shapeless.empty() || shapeless[row] <= 0;
            atRow("shape", row, [&] {
                limits::require(std::ssize(shape), limits::rank, "axes");
                if (std::ranges::any_of(shape, [](int64_t size) { return size < 0; })) {
                    fail("{} has a negative size", shapeText(array.shape));
                }
                byteCount(elementCount(shape), array.dtype.bits);
            });
        }
    }

    void readShardings() {
        const std::vector<int64_t> numbers = table_.column("sharding").integers();
        ShardingShelf shelf(root_);
        for (size_t row = 0; row < arrays_.size(); ++row) {
            if (row % rowsPerReport == 0) job_.report(0.7);
            if (numbers[row] == -1) continue;
            const ShardingShelf::Entry* entry = shelf.find(numbers[row]);
            atRow("sharding", row, [&] {
                if (!entry) fail("there is no /shardings/{}", numbers[row]);
                entry->requireFit(arrays_[row].shape);
            });
            arrays_[row].sharding = entry->sharding;
        }
    }

    void readReferences(const char* column, int64_t Array::*member) {
        const std::vector<int64_t> targets = table_.optionalIntegers(column);
        for (size_t row = 0; row < targets.size(); ++row) {
            atRow(column, row, [&] {
                if (targets[row] < -1 || targets[row] >= std::ssize(arrays_)) fail("there is no row {}", targets[row]);
            });
            arrays_[row].*member = targets[row];
        }
    }

    /// Points each alias at the array that is counted. In a circle none would be.
    void resolveAliases() {
        std::vector<int64_t> chain;
        for (size_t row = 0; row < arrays_.size(); ++row) {
            chain.clear();
            auto counted = static_cast<int64_t>(row);
            for (; arrays_[counted].aliasOf >= 0; counted = arrays_[counted].aliasOf) {
                if (chain.size() == arrays_.size()) atRow("alias_of", row, [] { fail("its aliases form a circle"); });
                chain.push_back(counted);
            }
            for (const int64_t alias : chain) arrays_[alias].aliasOf = counted;
        }
    }

    void readLabels() {
        const std::vector<std::string> roles = table_.optionalTexts("role");
        for (size_t row = 0; row < roles.size(); ++row) arrays_[row].role = roleNamed(roles[row]);
        for (const auto& [column, member] : {std::pair{"axis_names", &Array::axisNames},
                                             {"memory_kind", &Array::memoryKind},
                                             {"slot", &Array::slot},
                                             {"shape_text", &Array::symbolicShape}}) {
            job_.report(0.8);
            fillColumn(arrays_, member, table_.optionalTexts(column));
        }
    }

    static constexpr size_t rowsPerReport = 1024;

    const Group& root_;
    Columns table_;
    const Job& job_;
    std::vector<Array> arrays_;
};

}  // namespace

std::vector<Array> readArrays(const Group& root, const Group& capture, const Job& job) {
    return ArraysReader(root, capture, job).read();
}

}  // namespace shardscope::h5
