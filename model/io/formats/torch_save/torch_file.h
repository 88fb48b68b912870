#pragma once

#include <set>
#include <unordered_set>
#include "model/io/input/stored_tensor.h"
#include "model/io/pickle/pickle.h"

namespace shardscope {

class ZipArchive;

/// A dense tensor of a TorchFile: a view of a storage, which other tensors may share.
struct TorchTensor {
    StoredTensor stored;
    std::string storageKey;
    int64_t storageBytes = 0;
    int64_t byteOffset = 0;  ///< Where in its storage it begins.
    std::string problem;     ///< Why its values cannot be read; empty if they can.
};

/// What `torch.save` wrote, as inert data. Errors leave the naming of the file to the caller.
class TorchFile {
public:
    TorchFile(std::string path, const Job& job);
    /// A zip archive that is a part of the file at `path`, or was decompressed from one.
    TorchFile(std::string path, ByteSourcePtr archive);
    TorchFile(const TorchFile&) = delete;
    TorchFile& operator=(const TorchFile&) = delete;
    ~TorchFile();

    pickle::Value root() const { return document_.root; }
    /// Nothing unless the value is a dense tensor, bare or wrapped as a parameter or as a subclass with attributes.
    std::optional<TorchTensor> tensor(pickle::Value value);
    /// Counts the storages anywhere inside a value as explained, as those of a DTensor's mesh are.
    void explainStoragesIn(pickle::Value value);
    /// How many storages are neither explained nor part of a tensor that was asked for.
    int64_t unexplainedStorages() const;

private:
    void readZipForm(ByteSourcePtr bytes);
    void readOldForm(const Job& job);
    void locate(TorchTensor& tensor);

    std::string path_;
    ByteSourcePtr archive_;  ///< Null where it is the whole file.
    pickle::Document document_;
    std::unique_ptr<ZipArchive> zip_;
    std::string folderInZip_;
    bool isBigEndian_ = false;
    std::map<std::string, Range, std::less<>> oldStorages_;
    std::set<std::string, std::less<>> explained_;
    std::unordered_set<uintptr_t> searched_;
};

bool startsLikeTorchFile(std::string_view head);

/// The type that a global such as `torch.bfloat16` names; one without a width if it is unknown.
Dtype torchDtype(pickle::Value global);
/// The sizes in a tuple, a list or a `torch.Size`. Throws unless they are from 0 up, and within the limit on axes.
Shape torchSizes(pickle::Value sizes);
/// An object's attribute, whether its state is a dictionary or a pair of them.
pickle::Value attributeOf(pickle::Value object, std::string_view name);

/// Reads the pickle that begins at `offset`.
pickle::Document readPickleAt(const std::string& path, int64_t offset, const Job& job);

}  // namespace shardscope
