#include "model/analysis/values/values.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cfloat>

namespace shardscope {
namespace {

std::string realText(double number, bool single) {
    if (std::isnan(number)) return "nan";
    const bool fitsSingle = single && std::abs(number) <= FLT_MAX && static_cast<float>(number) == number;
    return fitsSingle ? fmt::format("{}", static_cast<float>(number)) : fmt::format("{}", number);
}

std::string stretchText(std::vector<int64_t> index, int64_t count) {
    if (index.empty()) return "[]";
    const int64_t start = index.back();
    index.pop_back();
    return fmt::format("[{}{}{}:{}]", fmt::join(index, ", "), index.empty() ? "" : ", ", start, start + count);
}

}  // namespace

Value Values::at(size_t index) const {
    if (recorded[index] == 0) return {};
    return std::visit([&](const auto& all) { return Value(all[index]); }, numbers);
}

Values unrecordedValues(const Numbers& like, size_t count) {
    return {std::visit([&]<typename Vector>(const Vector&) { return Numbers(Vector(count)); }, like),
            std::vector<uint8_t>(count)};
}

std::string valueText(const Value& value, const Dtype& dtype) {
    const bool single = dtype.name == "float32" || dtype.name == "complex64";
    if (const auto* number = std::get_if<int64_t>(&value)) return std::to_string(*number);
    if (const auto* number = std::get_if<uint64_t>(&value)) return std::to_string(*number);
    if (const auto* number = std::get_if<double>(&value)) return realText(*number, single);
    if (const auto* number = std::get_if<Complex>(&value)) {
        const std::string imaginary = realText(number->imag(), single);
        return fmt::format("{}{}{}j", realText(number->real(), single), imaginary.starts_with('-') ? "" : "+",
                           imaginary);
    }
    return "not recorded";
}

Table valuesTable(const Values& values, const Shape& shape, const Dtype& dtype) {
    constexpr int64_t mostColumns = 8;
    const int64_t length = shape.empty() ? 1 : shape.back();
    const int64_t columns = std::min(length, mostColumns);
    Table table{{"index"}};
    for (int64_t column = 0; column < columns; ++column) table.header.push_back(fmt::format("+{}", column));
    for (int64_t first = 0; first < std::ssize(values.recorded);) {
        const int64_t count = std::min(columns, length - first % length);
        auto& row = table.rows.emplace_back(table.header.size(), std::string());
        row[0] = stretchText(unravel(first, shape), count);
        for (int64_t n = 1; n <= count; ++n, ++first) {
            row[n] = values.recorded[first] != 0 ? Table::Cell(valueText(values.at(first), dtype)) : Table::Cell();
        }
    }
    return table;
}

}  // namespace shardscope
