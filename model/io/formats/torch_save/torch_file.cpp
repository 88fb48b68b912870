#include "model/io/formats/torch_save/torch_file.h"

#include <cstring>
#include <unordered_set>

#include "model/core/limits.h"
#include "model/data/checkpoint_facts.h"
#include "model/io/zip/zip_archive.h"

namespace shardscope {
namespace {

using pickle::Kind;
using pickle::Value;

/// The number with which the older form begins, as a pickle holds it.
constexpr std::string_view oldFormMagic = "\x8a\x0a\x6c\xfc\x9c\x46\xf9\x20\x6a\xa8\x50\x19";

/// The elements of a storage class such as `torch.FloatStorage`.
Dtype dtypeOfStorage(Value storageClass) {
    static const std::map<std::string_view, std::string_view> names{{"Double", "float64"},
                                                                    {"Float", "float32"},
                                                                    {"Half", "float16"},
                                                                    {"BFloat16", "bfloat16"},
                                                                    {"Long", "int64"},
                                                                    {"Int", "int32"},
                                                                    {"Short", "int16"},
                                                                    {"Char", "int8"},
                                                                    {"Byte", "uint8"},
                                                                    {"Bool", "bool"},
                                                                    {"ComplexFloat", "complex64"},
                                                                    {"ComplexDouble", "complex128"},
                                                                    {"QInt8", "int8"},
                                                                    {"QUInt8", "uint8"},
                                                                    {"QInt32", "int32"},
                                                                    {"Untyped", "uint8"}};
    std::string_view name = storageClass.text();
    name.remove_prefix(name.rfind('.') + 1);
    const auto found = names.find(name.substr(0, name.rfind("Storage")));
    return found == names.end() ? Dtype{std::string(name)} : *knownDtype(found->second);
}

int64_t countIn(Value value, std::string_view what) {
    const int64_t count = value.integer().value_or(-1);
    if (count < 0) fail("{} is not a whole number from 0 up", what);
    return count;
}

/// The type of each storage that is referred to anywhere, by its key. It passes over the values that were `seen`.
std::map<std::string_view, Dtype> storageTypes(Value root, std::unordered_set<uintptr_t>& seen) {
    std::map<std::string_view, Dtype> types;
    for (std::vector<Value> pending{root}; !pending.empty();) {
        const Value value = pending.back();
        pending.pop_back();
        if (value.kind() < Kind::List || !seen.insert(value.identity()).second) continue;
        if (value.kind() == Kind::PersistentId) types[value.id().item(2).text()] = dtypeOfStorage(value.id().item(1));
        for (const auto part : {value.items(), value.keys(), value.values()})
            pending.insert(pending.end(), part.begin(), part.end());
        if (value.kind() == Kind::Object) pending.insert(pending.end(), {value.arguments(), value.state()});
    }
    return types;
}

}  // namespace

bool startsLikeTorchFile(std::string_view head) {
    if (startsLikeZip(head)) {
        // TorchScript writes its storages before its pickle.
        constexpr size_t firstNameStart = 30;
        const std::string_view start = head.substr(0, 512);
        const size_t slash = start.find('/', firstNameStart);
        return start.find("/data.pkl") != std::string_view::npos ||
               (slash != std::string_view::npos && start.substr(slash).starts_with("/data/0"));
    }
    return head.starts_with('\x80') && head.substr(0, 32).find(oldFormMagic) != std::string_view::npos;
}

Dtype torchDtype(Value global) {
    std::string_view name = global.text();
    name.remove_prefix(name.rfind('.') + 1);
    if (name == "complex32") return {"complex32", 32};
    if (name == "float4_e2m1fn_x2" || name == "bits8") return {std::string(name), 8};
    const auto known = knownDtype(name);
    // PyTorch gives each element of a narrower type a byte.
    return known && known->bits >= 8 ? *known : Dtype{std::string(name), known ? 8 : 0};
}

Shape torchSizes(Value sizes) {
    const auto items = sizes.kind() == Kind::Object ? sizes.arguments().item(0).items() : sizes.items();
    limits::require(std::ssize(items), limits::rank, "axes");
    Shape shape(items.size());
    for (size_t axis = 0; axis < items.size(); ++axis) shape[axis] = countIn(items[axis], "a size, stride or offset");
    return shape;
}

Value attributeOf(Value object, std::string_view name) {
    const Value state = object.kind() == Kind::Object ? object.state() : object;
    if (state.kind() != Kind::Tuple) return state[name];
    const Value own = state.item(0)[name];
    return own.isNone() ? state.item(1)[name] : own;
}

pickle::Document readPickleAt(const std::string& path, int64_t offset, const Job& job) {
    InputFile file(path);
    file.requireRange(offset, 0);
    return pickle::read([&](std::span<char> buffer) {
        job.report(static_cast<double>(offset) / static_cast<double>(file.size() + 1));
        const int64_t count = std::min(std::ssize(buffer), file.size() - offset);
        file.readInto(offset, count, buffer.data());
        offset += count;
        return static_cast<size_t>(count);
    });
}

TorchFile::TorchFile(std::string path, const Job& job) : path_(std::move(path)) {
    const auto file = std::make_shared<InputFile>(path_);
    if (startsLikeZip(file->read(0, std::min<int64_t>(file->size(), 4)))) {
        readZipForm(file);
    } else {
        readOldForm(job);
    }
}

TorchFile::TorchFile(std::string path, ByteSourcePtr archive) : path_(std::move(path)), archive_(std::move(archive)) {
    readZipForm(archive_);
}

TorchFile::~TorchFile() = default;

void TorchFile::readZipForm(ByteSourcePtr bytes) {
    zip_ = std::make_unique<ZipArchive>(std::move(bytes));
    const std::vector<std::string>& names = zip_->names();
    const auto data = std::ranges::find_if(names, [](const std::string& name) { return name.ends_with("/data.pkl"); });
    if (data == names.end()) fail("its zip archive has no data.pkl");
    folderInZip_ = data->substr(0, data->rfind('/') + 1);
    document_ = within("data.pkl", [&] { return pickle::read(zip_->read(*data)); });
    const std::string order = folderInZip_ + "byteorder";
    isBigEndian_ = std::ranges::count(names, order) > 0 && zip_->read(order) == "big";
}

void TorchFile::readOldForm(const Job& job) {
    int64_t offset = 0;
    const auto next = [&] {
        pickle::Document document = readPickleAt(path_, offset, job);
        offset += document.bytesRead;
        return document;
    };
    // The magic number, the form's version, and facts about the writer's system.
    for (int skipped = 0; skipped < 3; ++skipped) next();
    document_ = next();
    const pickle::Document keys = next();
    std::unordered_set<uintptr_t> seen;
    const std::map<std::string_view, Dtype> types = storageTypes(root(), seen);
    InputFile file(path_);
    for (const Value key : keys.root.items()) {
        const auto type = types.find(key.text());
        int64_t count = 0;
        if (type == types.end() || type->second.bits == 0 || file.size() - offset < 8) break;
        file.readInto(offset, sizeof count, &count);
        offset += sizeof count;
        if (count < 0 || count > (file.size() - offset) / (type->second.bits / 8)) break;
        const int64_t start = std::exchange(offset, offset + byteCount(count, type->second.bits));
        oldStorages_.emplace(key.text(), Range{start, offset});
    }
}

void TorchFile::explainStoragesIn(Value value) {
    for (const auto& [key, dtype] : storageTypes(value, searched_)) explained_.emplace(key);
}

int64_t TorchFile::unexplainedStorages() const {
    if (!zip_)
        return std::ranges::count_if(oldStorages_, [&](const auto& one) { return !explained_.contains(one.first); });
    const std::string data = folderInZip_ + "data/";
    // TorchScript keeps the weights of a frozen module among its constants.
    const std::string constants = folderInZip_ + "constants/";
    return std::ranges::count_if(zip_->names(), [&](std::string_view name) {
        if (name.ends_with('/')) return false;
        return name.starts_with(constants) ||
               (name.starts_with(data) && !explained_.contains(name.substr(data.size())));
    });
}

void TorchFile::locate(TorchTensor& tensor) {
    explained_.insert(tensor.storageKey);
    std::optional<Range> storage;
    if (zip_) {
        storage = zip_->storedRange(folderInZip_ + "data/" + tensor.storageKey);
        if (!storage) tensor.problem = "its archive has been compressed";
    } else if (const auto found = oldStorages_.find(tensor.storageKey); found != oldStorages_.end()) {
        storage = found->second;
    } else {
        tensor.problem = fmt::format("{}{} is cut short", lostDataPrefix, path_);
    }
    if (isBigEndian_) tensor.problem = "it was saved on a big-endian machine";
    if (!knownDtype(tensor.stored.dtype.name))
        tensor.problem = fmt::format("the type '{}' is unknown", tensor.stored.dtype.name);
    if (!storage) return;
    const int64_t bytes = byteCount(tensor.stored.extent(), tensor.stored.dtype.bits);
    if (bytes > 0 && checkedAdd(tensor.byteOffset, bytes) > storage->size())
        fail("it reaches past the end of its storage");
    tensor.stored.start = checkedAdd(storage->start, tensor.byteOffset);
}

std::optional<TorchTensor> TorchFile::tensor(Value value) {
    std::string_view function = value.className();
    Value arguments = value.arguments();
    for (int wrappers = 0; wrappers < 4; ++wrappers) {
        if (function.starts_with("torch._utils._rebuild_parameter")) {
            function = arguments.item(0).className();
            arguments = arguments.item(0).arguments();
        } else if (function.starts_with("torch._tensor._rebuild_from_type")) {
            function = arguments.item(0).text();
            arguments = arguments.item(2);
        }
    }
    const bool namesDtype = function == "torch._utils._rebuild_tensor_v3";
    const bool isDense =
        function.starts_with("torch._utils._rebuild_tensor") || function == "torch._utils._rebuild_qtensor";
    if (!isDense || arguments.item(0).kind() != Kind::PersistentId) return std::nullopt;
    const Value storage = arguments.item(0).id();
    const Dtype stored = dtypeOfStorage(storage.item(1));
    const Value flags = arguments.item(namesDtype ? 7 : 6);
    TorchTensor tensor{.stored = {.file = path_,
                                  .dtype = namesDtype ? torchDtype(arguments.item(6)) : stored,
                                  .shape = torchSizes(arguments.item(2)),
                                  .strides = torchSizes(arguments.item(3)),
                                  .isNegated = flags["neg"].integer() == 1,
                                  .isConjugated = flags["conj"].integer() == 1,
                                  .source = archive_},
                       .storageKey = std::string(storage.item(2).text()),
                       .storageBytes = byteCount(countIn(storage.item(4), "a storage's size"), stored.bits)};
    if (tensor.stored.strides.size() != tensor.stored.shape.size()) fail("its strides do not fit its shape");
    byteCount(elementCount(tensor.stored.shape), tensor.stored.dtype.bits);
    tensor.byteOffset = byteCount(countIn(arguments.item(1), "its offset"), tensor.stored.dtype.bits);
    locate(tensor);
    return tensor;
}

}  // namespace shardscope
