#include "model/values/element.h"

#include <tuple>

#include "model/values/decode.h"

namespace shardscope {
namespace {

Box boxOfElement(std::span<const int64_t> index) {
    Box box;
    for (const int64_t position : index) box.push_back({position, checkedAdd(position, 1)});
    return box;
}

}  // namespace

std::vector<DeviceId> devicesHolding(const Layout& layout, BoxView box) {
    std::vector<DeviceId> owners;
    for (size_t tile = 0; tile < layout.tileCount(); ++tile) {
        if (overlapVolume(layout.box(tile), box) == 0) continue;
        for (const Holder& holder : layout.holders(tile)) owners.push_back(holder.device);
    }
    std::ranges::sort(owners);
    owners.erase(std::unique(owners.begin(), owners.end()), owners.end());
    return owners;
}

std::vector<DeviceId> ownersOf(const Layout& layout, std::span<const int64_t> index) {
    if (index.size() != layout.rank()) return {};
    return devicesHolding(layout, boxOfElement(index));
}

Element readElement(const Source& source, const Array& array, std::span<const int64_t> index, ValueChoice choice,
                    size_t mostCopies, const Job& job) {
    const Box box = boxOfElement(index);
    Element element{.value = ValueReader(source, array, choice, job).read(box, job).at(0)};
    if (array.sharding) element.owners = ownersOf(Layout(*array.sharding, array.shape), index);

    std::vector<Buffer> buffers = source.buffers(array, job);
    std::erase_if(buffers, [&](const Buffer& buffer) { return overlapVolume(buffer.box, box) == 0; });
    std::ranges::sort(buffers, {}, [](const Buffer& buffer) { return std::tie(buffer.term, buffer.device); });
    buffers.resize(std::min(buffers.size(), mostCopies));
    for (const Buffer& buffer : buffers) {
        const Numbers numbers = decode(source.read(array, buffer, box, job));
        const Value value = std::visit([](const auto& all) { return Value(all.at(0)); }, numbers);
        element.copies.push_back({buffer.device, buffer.term, value});
    }
    return element;
}

}  // namespace shardscope
