#include "model/io/pickle/value.h"

#include <algorithm>

namespace shardscope::pickle {

std::optional<int64_t> Value::boxedInteger(bool wraps) const {
    if (kind() == Kind::Bool) return node()->size;
    if (kind() != Kind::Integer) return std::nullopt;
    // Only integers of eight bytes or more are boxed.
    const std::string_view bytes(node()->bytes, node()->size);
    uint64_t low = 0;
    for (size_t place = 0; place < sizeof low; ++place)
        low |= uint64_t{static_cast<uint8_t>(bytes[place])} << 8 * place;
    const auto restIs = [&](char fill) { return bytes.find_first_not_of(fill, sizeof low) == std::string_view::npos; };
    const auto number = static_cast<int64_t>(low);
    if (restIs(number < 0 ? '\xff' : '\0') || (wraps && restIs('\0'))) return number;
    return std::nullopt;
}

std::optional<double> Value::number() const {
    if (kind() == Kind::Float) return node()->real;
    const std::optional<int64_t> whole = integer();
    return whole ? std::optional(static_cast<double>(*whole)) : std::nullopt;
}

std::string_view Value::text() const {
    const Kind own = kind();
    if (own != Kind::Text && own != Kind::Bytes && own != Kind::Global) return {};
    return {node()->bytes, node()->size};
}

std::span<const Value> Value::items() const {
    const Value list = kind() == Kind::Object ? part(Node::Appended) : *this;
    const Kind own = list.kind();
    if (own != Kind::List && own != Kind::Tuple && own != Kind::Set) return {};
    return {list.node()->items, list.node()->size};
}

std::span<const Value> Value::keys() const {
    const Value dict = kind() == Kind::Object ? part(Node::Assigned) : *this;
    if (dict.kind() != Kind::Dict) return {};
    return {dict.node()->keys, dict.node()->size};
}

std::span<const Value> Value::values() const {
    const Value dict = kind() == Kind::Object ? part(Node::Assigned) : *this;
    if (dict.kind() != Kind::Dict) return {};
    return {dict.node()->items, dict.node()->size};
}

Value Value::operator[](std::string_view key) const {
    const std::span<const Value> all = keys();
    // As in Python, the last of equal keys counts.
    for (size_t place = all.size(); place-- > 0;) {
        if (all[place].kind() == Kind::Text && all[place].text() == key) return values()[place];
    }
    return {};
}

Value Value::id() const {
    return kind() == Kind::PersistentId ? node()->items[0] : Value();
}

Value Value::part(size_t index) const {
    return kind() == Kind::Object && index < node()->size ? node()->items[index] : Value();
}

}  // namespace shardscope::pickle
