#include "model/io/write/onnx_export.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cerrno>
#include <cstring>
#include <fstream>
#include <set>

#include "model/analysis/lookup/bags.h"
#include "model/analysis/values/value_reader.h"
#include "model/core/error.h"
#include "model/core/output_file.h"
#include "model/core/wording.h"
#include "model/io/formats/onnx/lookup_model.h"
#include "model/io/write/pack.h"
#include "model/sharding/description.h"

namespace shardscope {
namespace fs = std::filesystem;
namespace {

/// ONNX gathers and pools only these four, so other types are widened.
Dtype exportedDtype(const Dtype& dtype) {
    for (const char* name : {"float64", "float32", "float16", "bfloat16"}) {
        if (dtype.name == name) return *knownDtype(name);
    }
    if (dtype.name.starts_with("complex")) fail("its {} elements cannot be pooled", dtype.name);
    return *knownDtype(dtype.bits <= 16 ? "float32" : "float64");
}

template <typename Element>
std::string elementBytes(const Numbers& numbers, Element (*encode)(double)) {
    const auto convert = [&](const auto& list) {
        std::string bytes(list.size() * sizeof(Element), '\0');
        for (size_t n = 0; n < list.size(); ++n) {
            const Element element = encode(toReal(list[n]));
            std::memcpy(&bytes[n * sizeof(Element)], &element, sizeof(Element));
        }
        return bytes;
    };
    return std::visit(convert, numbers);
}

std::string encodedAs(const Dtype& dtype, const Numbers& numbers) {
    if (dtype.name == "float64") return elementBytes<double>(numbers, [](double value) { return value; });
    if (dtype.name == "float32")
        return elementBytes<float>(numbers, [](double value) { return static_cast<float>(value); });
    return elementBytes(numbers, dtype.name == "float16" ? &float16Bits : &bfloat16Bits);
}

[[noreturn]] void refuseUnrecorded(const ValueReader& reader) {
    const Array& table = reader.array();
    if (!table.sharding) fail("its values were not recorded");
    std::set<std::pair<Box, int32_t>> recorded;
    for (const Buffer& buffer : reader.buffers()) recorded.emplace(buffer.box, buffer.term);
    constexpr size_t mostNamed = 8;
    std::vector<std::string> named;
    int64_t missing = 0;
    const Layout layout(*table.sharding, table.shape);
    for (size_t tile = 0; tile < layout.tileCount(); ++tile) {
        const Box box(layout.box(tile).begin(), layout.box(tile).end());
        std::vector<DeviceId> devices;
        for (const Holder& holder : layout.holders(tile)) {
            if (!recorded.contains({box, holder.term})) devices.push_back(holder.device);
        }
        if (devices.empty() || isEmpty(box)) continue;
        ++missing;
        if (named.size() < mostNamed) named.push_back(boxText(box) + " on " + devicesText(devices, 8));
    }
    if (named.empty()) fail("the values of some elements were not recorded, since no shard holds them");
    fail("the values of {} were not recorded: {}{}", countText(missing, "shard"), fmt::join(named, "; "),
         missing > std::ssize(named) ? " …" : "");
}

/// Gives the table's bytes to `take`, a block at a time.
void streamTable(const Source& source, const Array& table, const Job& job,
                 const std::function<void(const std::string&)>& take) {
    const Dtype dtype = exportedDtype(table.dtype);
    const ValueReader reader(source, table, {}, job.silent());
    reader.forEachBlock(wholeBox(table.shape), job, [&](const Box& /*block*/, Values&& values) {
        if (std::ranges::count(values.recorded, 0) > 0) refuseUnrecorded(reader);
        take(encodedAs(dtype, values.numbers));
    });
}

void writeTableFile(const Source& source, const Array& table, const fs::path& path, const Job& job) {
    std::ofstream file(path, std::ios::binary);
    const auto requireWritten = [&] {
        if (!file) fail("{}", std::generic_category().message(errno));
    };
    streamTable(source, table, job, [&](const std::string& bytes) {
        file << bytes;
        requireWritten();
    });
    file.close();
    requireWritten();
}

}  // namespace

std::vector<std::string> exportLookupToOnnx(const Source& source, const MeasuredCapture& measured, const Lookup& lookup,
                                            const fs::path& target, const Job& job, int64_t mostBytesInModel) {
    const Bags bags = loadBags(source, measured, lookup, job.silent());
    const onnx::BagSignature signature{lookup.mode, bags.hasOffsets(), lookup.includeLastOffset,
                                       bags.weights.has_value(), bags.paddingRow};
    const Array& table = measured.arrays()[bags.table];
    const std::string place = fmt::format("table '{}'", table.path);
    std::vector<std::string> notes;
    writeAtomically(target, protectedInputs(source, target), [&](const fs::path& temporary) {
        onnx::TableData data{within(place, [&] { return exportedDtype(table.dtype); })};
        const fs::path dataFile = target.string() + ".data";
        const bool beside = byteCount(elementCount(table.shape), data.dtype.bits) > mostBytesInModel;
        if (beside) {
            data.dataFile = dataFile.filename().string();
        } else {
            within(place,
                   [&] { streamTable(source, table, job, [&](const std::string& bytes) { data.bytes += bytes; }); });
        }
        const onnx::LookupModel model =
            onnx::lookupModel(lookup.name, signature, table, std::move(data), measured.devices());
        writeBytes(temporary, model.bytes);
        if (!model.annotated)
            notes.push_back(fmt::format(
                "{}: its shards are too irregular for ONNX's annotations, so other programs see no sharding", place));
        if (!beside) return;
        // Last, so that only the model's renaming can fail once an earlier table has been replaced.
        writeAtomically(dataFile, protectedInputs(source, dataFile), [&](const fs::path& temporaryData) {
            within(place, [&] { writeTableFile(source, table, temporaryData, job); });
        });
        notes.push_back(fmt::format("{}: it is in {}, which must stay beside the model", place, dataFile.string()));
    });
    return notes;
}

}  // namespace shardscope
