#include "model/io/input/unknown_files.h"

#include <algorithm>
#include <array>

#include "model/core/error.h"
#include "model/core/files.h"
#include "model/core/text.h"
#include "model/io/input/input_file.h"

namespace shardscope {
namespace {

struct KnownFile {
    std::string_view beginning;  ///< Empty if any will do.
    std::string_view ending;     ///< How its name ends; empty if any name will do.
    std::string_view what;
};

constexpr auto knownFiles = std::to_array<KnownFile>({
    {"\x89HDF", "", "its HDF5 signature is cut short, or was changed by a copy as text"},
    {"GGUF", "", "it is a GGUF model, a format that is not read"},
    {"\x93NUMPY", "", "it is a NumPy .npy file, a format that is not read; record the array with shardscope.save()"},
    {"PK\3\4", ".npz",
     "it is a NumPy .npz archive, a format that is not read; record the arrays with shardscope.save()"},
    {"PK\3\4", ".pt2",
     "it is a program of torch.export, a format that is not read; save its state_dict() with torch.save"},
    {"PK\3\4", "", "it is an archive and not HDF5; unpack it first"},
    {"\x1f\x8b", "", "it is an archive and not HDF5; unpack it first"},
    {"\x28\xb5\x2f\xfd", "", "it is compressed with zstd; unpack it first"},
    {"", ".nemo", "it is a NeMo archive; unpack it with tar, and open the checkpoint inside"},
    {"", ".tflite", "it is a TensorFlow Lite model, a format that is not read"},
    {"", ".index", "it seems to be the index of a TensorFlow checkpoint, a format that is not read"},
    {"", ".data-00000-of-00001", "it is part of a TensorFlow checkpoint, a format that is not read"},
    {"", "saved_model.pb", "it is a TensorFlow SavedModel, a format that is not read"},
    {"", ".pdparams", "it is a PaddlePaddle checkpoint, a format that is not read"},
});

/// Flax's msgpack begins with a map whose first key is text.
bool isFlaxCheckpoint(const Probe& file) {
    const std::string_view head = file.head();
    const auto isWithin = [&](size_t at, int low, int high) {
        return at < head.size() && static_cast<uint8_t>(head[at]) >= low && static_cast<uint8_t>(head[at]) <= high;
    };
    return hasExtension(file.path(), ".msgpack") || (isWithin(0, 0x81, 0x8f) && isWithin(1, 0xa1, 0xbf));
}

}  // namespace

void requireContent(const Probe& file) {
    within(file.path().string(), [&] {
        if (file.head().empty() && InputFile(file.path()).size() == 0) fail("it is empty");
        if (file.head().starts_with("version https://git-lfs")) {
            fail("it is a Git LFS pointer and not {}; fetch the real file with: git lfs pull",
                 isNamedLikeHdf5(file.path()) ? "HDF5" : "the data itself");
        }
    });
}

void refuseIfKnown(const Probe& file) {
    const std::string path = file.path().string();
    for (const KnownFile& known : knownFiles) {
        if (file.head().starts_with(known.beginning) && path.ends_with(known.ending)) fail("{}: {}", path, known.what);
    }
    if (isFlaxCheckpoint(file))
        fail("{}: it is a Flax checkpoint in msgpack, a format that is not read; save it with Orbax", path);
    if (path.ends_with(".pt") || path.ends_with(".pth")) {
        fail(
            "{}: it does not begin as torch.save writes; if PyTorch loads it, try: python -m shardscope convert {} -o "
            "out.h5",
            path, shellWord(path));
    }
}

}  // namespace shardscope
