#include "model/io/pickle/heap.h"

#include <algorithm>
#include <cstring>
#include <memory>

#include "model/core/error.h"
#include "model/core/wording.h"

namespace shardscope::pickle {
namespace {

constexpr int recentCopyBits = 15;
/// Sharing pays only in large pickles, and small ones are read by the thousand.
constexpr int64_t bytesBeforeSharing = 1 << 16;

uint32_t nodeSize(size_t size) {
    if (size > INT32_MAX) fail("one of its values has more than {} parts", countText(INT32_MAX));
    return static_cast<uint32_t>(size);
}

}  // namespace

void Heap::charge(size_t bytes) {
    usedBytes_ += static_cast<int64_t>(bytes);
    if (usedBytes_ > mostBytes_) fail("its values take more than the limit of {} of memory", bytesText(mostBytes_));
}

void* Heap::allocate(size_t bytes) {
    charge(bytes);
    return memory_.allocate(std::max<size_t>(bytes, 1), alignof(Node));
}

Node* Heap::newNode(Kind kind) {
    Node* node = new (allocate(sizeof(Node))) Node;
    node->kind = kind;
    return node;
}

Value Heap::boolean(bool truth) {
    Node* node = newNode(Kind::Bool);
    node->size = truth ? 1 : 0;
    return Value(node);
}

Value Heap::real(double number) {
    Node* node = newNode(Kind::Float);
    node->real = number;
    return Value(node);
}

Value Heap::integer(std::string_view bytes) {
    if (bytes.size() >= sizeof(int64_t)) return text(Kind::Integer, bytes);
    uint64_t number = !bytes.empty() && static_cast<int8_t>(bytes.back()) < 0 ? UINT64_MAX : 0;
    for (size_t place = bytes.size(); place-- > 0;) number = number << 8 | static_cast<uint8_t>(bytes[place]);
    return Value::smallInteger(static_cast<int64_t>(number));
}

Value Heap::text(Kind kind, std::string_view bytes) {
    Node* node = newNode(kind);
    node->size = nodeSize(bytes.size());
    auto* kept = static_cast<char*>(allocate(bytes.size()));
    std::ranges::copy(bytes, kept);
    node->bytes = kept;
    return Value(node);
}

Value Heap::container(Kind kind, std::span<const Value> items) {
    // Every object that is made without arguments has one, and nothing can change it.
    static const Node emptyTuple{.kind = Kind::Tuple};
    if (kind == Kind::Tuple && items.empty()) return Value(&emptyTuple);
    Node* node = newNode(kind);
    node->size = nodeSize(items.size());
    if (!items.empty()) node->items = copy(items, items.size());
    return Value(node);
}

Value Heap::object(Value callable, Value arguments) {
    const Value parts[Node::Appended] = {callable, arguments};
    return container(Kind::Object, parts);
}

Value* Heap::copy(std::span<const Value> values, size_t room) {
    auto* kept = static_cast<Value*>(allocate(room * sizeof(Value)));
    std::uninitialized_copy(values.begin(), values.end(), kept);
    return kept;
}

Value* Heap::sharedCopy(std::span<const Value> values) {
    if (usedBytes_ < bytesBeforeSharing) return copy(values, values.size());
    recentCopies_.resize(size_t{1} << recentCopyBits);
    uint64_t sum = 0;
    uint64_t sumOfSums = 0;
    for (const Value value : values) sumOfSums += sum += value.identity();
    constexpr uint64_t mixer = 0x9E3779B97F4A7C15;
    std::span<Value>& recent = recentCopies_[(sum * mixer + sumOfSums) * mixer >> (64 - recentCopyBits)];
    if (recent.size() != values.size() || std::memcmp(recent.data(), values.data(), values.size_bytes()) != 0) {
        recent = {copy(values, values.size()), values.size()};
    }
    return recent.data();
}

void Heap::makeRoom(Node& node, size_t more) {
    const size_t needed = nodeSize(node.size + more);
    if (node.canGrow && needed <= std::bit_ceil(node.size)) return;
    node.items = copy({node.items, node.size}, std::bit_ceil(needed));
    if (node.kind == Kind::Dict) node.keys = copy({node.keys, node.size}, std::bit_ceil(needed));
    node.canGrow = true;
}

Node* Heap::receiver(Value target, Kind kind) {
    if (target.kind() == Kind::Object) {
        Node& object = *const_cast<Node*>(target.node());
        // Few objects take items, so only those get the places for them.
        if (object.size < Node::PartCount) {
            object.items = copy({object.items, object.size}, Node::PartCount);
            std::uninitialized_fill(object.items + object.size, object.items + Node::PartCount, Value());
            object.size = Node::PartCount;
        }
        Value& part = object.items[kind == Kind::Dict ? Node::Assigned : Node::Appended];
        if (part.isNone()) part = container(kind);
        target = part;
    }
    if (target.kind() != kind && !(kind == Kind::List && target.kind() == Kind::Set)) {
        fail("it adds items to a value that takes none");
    }
    return const_cast<Node*>(target.node());
}

void Heap::append(Value target, std::span<const Value> items) {
    Node& node = *receiver(target, Kind::List);
    if (items.empty()) return;
    if (node.size == 0) {
        node.items = sharedCopy(items);
    } else {
        makeRoom(node, items.size());
        std::uninitialized_copy(items.begin(), items.end(), node.items + node.size);
    }
    node.size = nodeSize(node.size + items.size());
}

void Heap::assign(Value target, std::span<const Value> pairs) {
    Node& node = *receiver(target, Kind::Dict);
    if (pairs.size() % 2 != 0) fail("a key of a dictionary has no value");
    const size_t count = pairs.size() / 2;
    if (count == 0) return;
    keys_.resize(count);
    for (size_t pair = 0; pair < count; ++pair) keys_[pair] = pairs[2 * pair];
    if (node.size == 0) {
        node.keys = sharedCopy(keys_);
        node.items = copy({}, count);
    } else {
        makeRoom(node, count);
        std::uninitialized_copy(keys_.begin(), keys_.end(), node.keys + node.size);
    }
    for (size_t pair = 0; pair < count; ++pair) std::construct_at(node.items + node.size + pair, pairs[2 * pair + 1]);
    node.size = nodeSize(node.size + count);
}

void Heap::setState(Value target, Value state) {
    if (target.kind() != Kind::Object) fail("it gives a state to a value that is no object");
    target.node()->items[Node::State] = state;
}

}  // namespace shardscope::pickle
