#pragma once

#include <filesystem>
#include <span>

#include "model/data/source.h"
#include "model/io/hdf5/handle.h"

namespace shardscope::h5 {

/// A group or dataset that is being written, by the snapshot format's conventions. Each call takes the Lock for itself,
/// so that other threads can read files between calls. A failure is an Error.
class NewObject {
public:
    /// Makes a file, has `fill` write under its root, and closes it.
    static void writeFile(const std::filesystem::path& path, const std::function<void(const NewObject& root)>& fill);

    NewObject(NewObject&&) = default;
    NewObject& operator=(NewObject&&) = default;
    NewObject(const NewObject&) = delete;
    NewObject& operator=(const NewObject&) = delete;
    ~NewObject();

    void setText(const char* name, const std::string& text) const;
    void setTextIfAny(const char* name, const std::string& text) const;
    void setTexts(const char* name, std::span<const std::string> texts) const;
    void setInteger(const char* name, int64_t number) const;
    void setIntegers(const char* name, std::span<const int64_t> numbers) const;
    void setReal(const char* name, double number) const;

    /// Adds a member group. As in every `add` call, a name may hold slashes, and the groups on its way are made.
    NewObject addGroup(const std::string& name) const;
    /// Adds a dataset. Its elements are to come from fill(), as a RawBlock of `dtype` has them. With `tagged`, a type
    /// that HDF5 lacks is named in an attribute.
    NewObject addDataset(const std::string& name, const Dtype& dtype, const Shape& shape, bool tagged = false) const;
    void addLink(const std::string& name, const std::string& existing) const;
    /// Takes a member out again. Its room in the file may stay unused.
    void remove(const std::string& name) const;
    void addTexts(const std::string& name, std::span<const std::string> texts) const;
    void addBytes(const std::string& name, std::string_view bytes) const;
    template <typename Number>
    NewObject addNumbers(const std::string& name, const std::vector<Number>& numbers, const Shape& shape) const {
        NewObject dataset = addDataset(name, dtypeOf<Number>(), shape);
        dataset.fill(wholeBox(shape), numbers.data());
        return dataset;
    }
    template <typename Number>
    void addNumbers(const std::string& name, const std::vector<Number>& numbers) const {
        addNumbers(name, numbers, {std::ssize(numbers)});
    }

    /// A small file can declare an enormous dataset, and copying that should not fill the disk before it fails.
    void requireRoom(int64_t bytes) const;

    /// Writes a region of a dataset, from row-major elements.
    void fill(BoxView region, const void* elements) const;

    template <typename Number>
    static Dtype dtypeOf() {
        if constexpr (std::is_same_v<Number, uint8_t>) return {"uint8", 8};
        static_assert(sizeof(Number) == 8 || std::is_same_v<Number, uint8_t>);
        return {std::is_floating_point_v<Number> ? "float64" : std::is_signed_v<Number> ? "int64" : "uint64", 64};
    }

private:
    NewObject(Handle object, std::filesystem::path file) : object_(std::move(object)), file_(std::move(file)) {}
    NewObject create(const std::string& name, hid_t type, const Shape& shape) const;
    void setAttribute(const char* name, hid_t type, const Shape& shape, const void* elements) const;

    Handle object_;
    std::filesystem::path file_;
};

}  // namespace shardscope::h5
