#include "model/foreign/foreign.h"

#include "model/core/error.h"
#include "model/foreign/functions/function_reader.h"
#include "model/foreign/input/input_file.h"
#include "model/foreign/onnx/onnx_reader.h"
#include "model/foreign/orbax/orbax_folders.h"
#include "model/foreign/orbax/orbax_reader.h"

namespace shardscope {
namespace fs = std::filesystem;

std::optional<Format> foreignFormat(const std::string& path) {
    if (!isFolder(path)) {
        if (hasExtension(path, exportedExtension)) return Format::FunctionMap;
        if (hasExtension(path, ".onnx")) return Format::Onnx;
        return std::nullopt;
    }
    if (isOrbaxItem(path)) return Format::Orbax;
    const std::vector<fs::path> members = folderMembers(path);
    const auto holds = [&](std::string_view extension) {
        return std::ranges::any_of(members, [&](const fs::path& member) { return hasExtension(member, extension); });
    };
    if (holds(".h5") || holds(".hdf5")) return std::nullopt;
    if (holds(exportedExtension)) return Format::FunctionMap;
    if (!orbaxCheckpoints(path).empty()) return Format::Orbax;
    return std::nullopt;
}

std::unique_ptr<Reader> makeForeignReader(Format format) {
    if (format == Format::FunctionMap) return makeFunctionReader();
    if (format == Format::Orbax) return makeOrbaxReader();
    if (format == Format::Onnx) return makeOnnxReader();
    throw std::invalid_argument("not a foreign format");
}

}  // namespace shardscope
