#include "model/io/hdf5/new_object.h"

#include <array>
#include <bit>
#include <cerrno>

#include "model/core/limits.h"
#include "model/core/wording.h"

namespace shardscope::h5 {
namespace {

/// The library leaves the system's reason in errno, which WriteCall clears.
template <typename Status>
Status written(Status status) {
    if (status >= 0) return status;
    fail("{}", errno != 0 ? std::generic_category().message(errno) : "the HDF5 library could not write it");
}

struct WriteCall {
    WriteCall() { errno = 0; }
    Lock lock;
};

Handle spaceOfShape(const Shape& shape) {
    const std::vector<hsize_t> sizes(shape.begin(), shape.end());
    return Handle(written(H5Screate_simple(static_cast<int>(sizes.size()), sizes.data(), nullptr)));
}

Handle linkProperties() {
    Handle properties(H5Pcreate(H5P_LINK_CREATE));
    H5Pset_create_intermediate_group(properties, 1);
    H5Pset_char_encoding(properties, H5T_CSET_UTF8);
    return properties;
}

struct FixedTexts {
    explicit FixedTexts(std::span<const std::string> texts) : type(H5Tcopy(H5T_C_S1)) {
        size_t width = 1;
        for (const std::string& text : texts) width = std::max(width, text.size());
        limits::require(checkedMultiply(static_cast<int64_t>(width), std::ssize(texts)), limits::columnBytes,
                        "bytes in a column of text");
        bytes.resize(width * texts.size());
        for (size_t n = 0; n < texts.size(); ++n) texts[n].copy(&bytes[n * width], width);
        written(H5Tset_size(type, width));
        H5Tset_cset(type, H5T_CSET_UTF8);
        H5Tset_strpad(type, H5T_STR_NULLPAD);
    }

    Handle type;
    std::string bytes;
};

Handle halfType() {
    Handle type(H5Tcopy(H5T_NATIVE_FLOAT));
    H5Tset_fields(type, 15, 10, 5, 0, 10);
    H5Tset_size(type, 2);
    H5Tset_ebias(type, 15);
    return type;
}

Handle boolType() {
    Handle type(H5Tenum_create(H5T_NATIVE_INT8));
    for (const int8_t value : {0, 1}) H5Tenum_insert(type, value != 0 ? "TRUE" : "FALSE", &value);
    return type;
}

Handle complexType(hid_t part) {
    Handle type(H5Tcreate(H5T_COMPOUND, 2 * H5Tget_size(part)));
    H5Tinsert(type, "r", 0, part);
    H5Tinsert(type, "i", H5Tget_size(part), part);
    return type;
}

/// Not valid where HDF5 lacks the type.
Handle ownTypeOf(const Dtype& dtype) {
    if (dtype.name == "bool") return boolType();
    if (dtype.name == "float16") return halfType();
    const hid_t real = dtype.name == "float32" || dtype.name == "complex64" ? H5T_NATIVE_FLOAT : H5T_NATIVE_DOUBLE;
    if (dtype.name == "float32" || dtype.name == "float64") return Handle(H5Tcopy(real));
    if (dtype.name.starts_with("complex")) return complexType(real);
    if (dtype.bits < 8 || dtype.name.find("int") == std::string::npos) return Handle();
    const std::array signedTypes{H5T_NATIVE_INT8, H5T_NATIVE_INT16, H5T_NATIVE_INT32, H5T_NATIVE_INT64};
    Handle type(H5Tcopy(signedTypes.at(std::countr_zero(static_cast<unsigned>(dtype.bits / 8)))));
    if (dtype.name.starts_with('u')) H5Tset_sign(type, H5T_SGN_NONE);
    return type;
}

}  // namespace

void NewObject::writeFile(const std::filesystem::path& path, const std::function<void(const NewObject&)>& fill) {
    NewObject file = [&] {
        const WriteCall call;
        const Handle access(H5Pcreate(H5P_FILE_ACCESS));
        H5Pset_libver_bounds(access, H5F_LIBVER_V110, H5F_LIBVER_V110);
        H5Pset_file_locking(access, false, true);
        // Otherwise small datasets are written as they close, where a failure would go unseen.
        H5Pset_sieve_buf_size(access, 0);
        return NewObject(Handle(written(H5Fcreate(path.c_str(), H5F_ACC_EXCL, H5P_DEFAULT, access))), path);
    }();
    fill(file);
    const WriteCall call;
    written(H5Fflush(file.object_, H5F_SCOPE_LOCAL));
    written(H5Fclose(file.object_.release()));
}

NewObject::~NewObject() {
    const Lock lock;
    const Handle closing = std::move(object_);
}

void NewObject::requireRoom(int64_t bytes) const {
    constexpr int64_t worthAsking = int64_t{16} << 20;
    if (bytes < worthAsking) return;
    const auto available = static_cast<int64_t>(std::filesystem::space(file_).available);
    if (bytes <= available) return;
    fail("its {} are over the limit of the disk, which has {} free", bytesText(bytes), bytesText(available));
}

void NewObject::setAttribute(const char* name, hid_t type, const Shape& shape, const void* elements) const {
    const Handle attribute(written(H5Acreate2(object_, name, type, spaceOfShape(shape), H5P_DEFAULT, H5P_DEFAULT)));
    written(H5Awrite(attribute, type, elements));
}

void NewObject::setText(const char* name, const std::string& text) const {
    const WriteCall call;
    const FixedTexts fixed({&text, 1});
    setAttribute(name, fixed.type, {}, fixed.bytes.data());
}

void NewObject::setTextIfAny(const char* name, const std::string& text) const {
    if (!text.empty()) setText(name, text);
}

void NewObject::setTexts(const char* name, std::span<const std::string> texts) const {
    const WriteCall call;
    const FixedTexts fixed(texts);
    setAttribute(name, fixed.type, {std::ssize(texts)}, fixed.bytes.data());
}

void NewObject::setInteger(const char* name, int64_t number) const {
    const WriteCall call;
    setAttribute(name, H5T_NATIVE_INT64, {}, &number);
}

void NewObject::setIntegers(const char* name, std::span<const int64_t> numbers) const {
    const WriteCall call;
    setAttribute(name, H5T_NATIVE_INT64, {std::ssize(numbers)}, numbers.data());
}

void NewObject::setReal(const char* name, double number) const {
    const WriteCall call;
    setAttribute(name, H5T_NATIVE_DOUBLE, {}, &number);
}

NewObject NewObject::addGroup(const std::string& name) const {
    const WriteCall call;
    return {Handle(written(H5Gcreate2(object_, name.c_str(), linkProperties(), H5P_DEFAULT, H5P_DEFAULT))), file_};
}

NewObject NewObject::create(const std::string& name, hid_t type, const Shape& shape) const {
    const Handle properties(H5Pcreate(H5P_DATASET_CREATE));
    H5Pset_obj_track_times(properties, false);
    return {Handle(written(H5Dcreate2(object_, name.c_str(), type, spaceOfShape(shape), linkProperties(), properties,
                                      H5P_DEFAULT))),
            file_};
}

NewObject NewObject::addDataset(const std::string& name, const Dtype& dtype, const Shape& shape, bool tagged) const {
    const WriteCall call;
    if (const Handle own = ownTypeOf(dtype); own.valid()) return create(name, own, shape);
    if (!tagged) return create(name, dtype.bits > 8 ? H5T_NATIVE_UINT16 : H5T_NATIVE_UINT8, shape);
    NewObject dataset = create(name, Handle(H5Tcreate(H5T_OPAQUE, byteCount(1, dtype.bits))), shape);
    dataset.setText("dtype", dtype.name);
    return dataset;
}

void NewObject::addLink(const std::string& name, const std::string& existing) const {
    const WriteCall call;
    written(H5Lcreate_hard(object_, existing.c_str(), object_, name.c_str(), linkProperties(), H5P_DEFAULT));
}

void NewObject::remove(const std::string& name) const {
    const WriteCall call;
    written(H5Ldelete(object_, name.c_str(), H5P_DEFAULT));
}

void NewObject::addTexts(const std::string& name, std::span<const std::string> texts) const {
    const WriteCall call;
    const FixedTexts fixed(texts);
    const Shape shape{std::ssize(texts)};
    create(name, fixed.type, shape).fill(wholeBox(shape), fixed.bytes.data());
}

void NewObject::addBytes(const std::string& name, std::string_view bytes) const {
    const Shape shape{std::ssize(bytes)};
    addDataset(name, {"uint8", 8}, shape).fill(wholeBox(shape), bytes.data());
}

void NewObject::fill(BoxView region, const void* elements) const {
    if (isEmpty(region)) return;
    const WriteCall call;
    const Handle selection(H5Dget_space(object_));
    std::vector<hsize_t> starts;
    std::vector<hsize_t> counts;
    for (const Range& range : region) {
        starts.push_back(range.start);
        counts.push_back(range.size());
    }
    if (!region.empty())
        written(H5Sselect_hyperslab(selection, H5S_SELECT_SET, starts.data(), nullptr, counts.data(), nullptr));
    written(H5Dwrite(object_, Handle(H5Dget_type(object_)), spaceOfShape(shapeOf(region)), selection, H5P_DEFAULT,
                     elements));
}

}  // namespace shardscope::h5
