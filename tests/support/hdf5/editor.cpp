#include "tests/support/hdf5/editor.h"

#include <sys/file.h>

#include <filesystem>

namespace shardscope::test {
namespace {

using h5::Handle;

hid_t succeeded(hid_t result) {
    if (result < 0) throw std::logic_error("a test could not write its file");
    return result;
}

Handle textType(size_t width) {
    Handle type(H5Tcopy(H5T_C_S1));
    H5Tset_size(type, std::max<size_t>(width, 1));
    H5Tset_strpad(type, H5T_STR_NULLPAD);
    return type;
}

}  // namespace

Editor::Editor(const std::string& path, hid_t creation) {
    const Handle access(H5Pcreate(H5P_FILE_ACCESS));
    if (std::filesystem::exists(path)) {
        H5Pset_libver_bounds(access, H5F_LIBVER_V110, H5F_LIBVER_V110);
        file_ = Handle(succeeded(H5Fopen(path.c_str(), H5F_ACC_RDWR, access)));
    } else {
        // HDF5 2 would write headers with checksums, in which a test cannot change a byte.
        H5Pset_libver_bounds(access, H5F_LIBVER_EARLIEST, H5F_LIBVER_V110);
        file_ = Handle(succeeded(H5Fcreate(path.c_str(), H5F_ACC_EXCL, creation, access)));
    }
}

Handle dataspace(const Shape& shape, const Shape& largest) {
    const std::vector<hsize_t> sizes(shape.begin(), shape.end());
    const std::vector<hsize_t> most(largest.begin(), largest.end());
    return Handle(H5Screate_simple(static_cast<int>(sizes.size()), sizes.data(), most.empty() ? nullptr : most.data()));
}

Handle chunked(const Shape& chunk) {
    const std::vector<hsize_t> sizes(chunk.begin(), chunk.end());
    Handle creation(H5Pcreate(H5P_DATASET_CREATE));
    H5Pset_chunk(creation, static_cast<int>(sizes.size()), sizes.data());
    return creation;
}

std::shared_ptr<FILE> lockAsAWriter(const std::string& path) {
    std::shared_ptr<FILE> file(std::fopen(path.c_str(), "r"), std::fclose);
    succeeded(flock(fileno(file.get()), LOCK_EX | LOCK_NB));
    return file;
}

void Editor::remove(const std::string& member) const {
    H5Ldelete(file_, member.c_str(), H5P_DEFAULT);
}

Handle Editor::dataset(const std::string& member, hid_t type, const Shape& shape, const void* elements, hid_t creation,
                       const Shape& largest) const {
    remove(member);
    const Handle links(H5Pcreate(H5P_LINK_CREATE));
    H5Pset_create_intermediate_group(links, 1);
    Handle made(
        succeeded(H5Dcreate2(file_, member.c_str(), type, dataspace(shape, largest), links, creation, H5P_DEFAULT)));
    if (elements) succeeded(H5Dwrite(made, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, elements));
    return made;
}

void Editor::integers(const std::string& member, const std::vector<int64_t>& values, const Shape& shape) const {
    dataset(member, H5T_NATIVE_INT64, shape.empty() ? Shape{std::ssize(values)} : shape, values.data());
}

void Editor::texts(const std::string& member, const std::vector<std::string>& values) const {
    constexpr size_t width = 256;
    std::string bytes;
    for (const std::string& value : values) bytes += value + std::string(width - value.size(), '\0');
    dataset(member, textType(width), {std::ssize(values)}, bytes.data());
}

void Editor::setAttribute(const std::string& member, const char* name, hid_t type, const void* value) const {
    const Handle owner(succeeded(H5Oopen(file_, member.c_str(), H5P_DEFAULT)));
    H5Adelete(owner, name);
    succeeded(H5Awrite(Handle(H5Acreate2(owner, name, type, dataspace({}), H5P_DEFAULT, H5P_DEFAULT)), type, value));
}

void Editor::attribute(const std::string& member, const char* name, const std::string& text) const {
    setAttribute(member, name, textType(text.size()), text.c_str());
}

void Editor::attribute(const std::string& member, const char* name, int64_t number) const {
    setAttribute(member, name, H5T_NATIVE_INT64, &number);
}

RawBlock Opened::block(std::string_view path, size_t buffer) const {
    const Buffer chosen = buffers(path).at(buffer);
    return source->read(array(path), chosen, chosen.box, {});
}

std::vector<std::string> Opened::paths() const {
    std::vector<std::string> all;
    for (const Array& array : measured->arrays()) all.push_back(array.path);
    return all;
}

}  // namespace shardscope::test
