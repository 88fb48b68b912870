#include "model/notation/symbolic.h"

#include <cctype>
#include <charconv>

#include "model/core/limits.h"
#include "model/core/text.h"

namespace shardscope {
namespace {

/// Evaluates as it parses. Without bindings it only collects the symbols, and every result is unknown.
class SizeParser {
public:
    using Value = std::optional<int64_t>;

    SizeParser(std::string_view text, const Bindings* bindings) : rest_(text), bindings_(bindings) {}

    std::vector<Value> sizes() {
        std::vector<Value> values;
        while (!atEnd()) {
            if (!values.empty()) expect(',');
            values.push_back(sum());
            limits::require(std::ssize(values), limits::rank, "axes");
        }
        return values;
    }
    const std::vector<std::string>& symbols() const { return symbols_; }

private:
    static constexpr int deepest = 64;

    bool atEnd() {
        rest_.remove_prefix(std::min(rest_.size(), rest_.find_first_not_of(" \t")));
        return rest_.empty();
    }
    bool take(char wanted) {
        if (atEnd() || rest_.front() != wanted) return false;
        rest_.remove_prefix(1);
        return true;
    }
    [[noreturn]] void unexpected(std::string_view wanted) {
        if (atEnd()) fail("{} is missing at its end", wanted);
        fail("{} is missing before '{}'", wanted, shortened(rest_, 20));
    }
    void expect(char wanted) {
        if (!take(wanted)) unexpected(fmt::format("'{}'", wanted));
    }

    static Value add(Value a, Value b) { return a && b ? Value(checkedAdd(*a, *b)) : std::nullopt; }
    static Value multiply(Value a, Value b) { return a && b ? Value(checkedMultiply(*a, *b)) : std::nullopt; }

    Value sum() {
        limits::require(++depth_, deepest, "levels of brackets");
        Value total = 0;
        for (bool first = true;; first = false) {
            const bool negative = take('-');
            if (!negative && !take('+') && !first) break;
            total = add(total, multiply(product(), negative ? -1 : 1));
        }
        --depth_;
        return total;
    }

    Value product() {
        Value result = power();
        while (take('*')) result = multiply(result, power());
        return result;
    }

    Value power() {
        const Value base = atom();
        if (!take('^')) return base;
        int64_t exponent = number();
        // Only 0, 1 and -1 survive more, and for them the parity decides.
        if (exponent > 64) exponent = 64 + exponent % 2;
        Value result = 1;
        while (exponent-- > 0) result = multiply(result, base);
        return result;
    }

    int64_t number() {
        int64_t value = 0;
        if (atEnd() || !isDigit(rest_.front())) unexpected("a number or a symbol");
        const auto [end, error] = std::from_chars(rest_.data(), rest_.data() + rest_.size(), value);
        if (error != std::errc()) fail("a number is over the limit of 64 bits");
        rest_.remove_prefix(static_cast<size_t>(end - rest_.data()));
        return value;
    }

    /// Empty where no identifier starts here. Python allows letters beyond ASCII.
    std::string identifier() {
        const auto belongs = [](unsigned char c) { return std::isalnum(c) || c == '_' || c >= 0x80; };
        if (atEnd() || isDigit(rest_.front())) return {};
        std::string name(rest_.begin(), std::ranges::find_if_not(rest_, belongs));
        rest_.remove_prefix(name.size());
        return name;
    }

    Value atom() {
        if (take('(')) {
            const Value inner = sum();
            expect(')');
            return inner;
        }
        const std::string name = identifier();
        if (name.empty()) return number();
        if (take('(')) return call(name);
        if (std::ranges::find(symbols_, name) == symbols_.end()) symbols_.push_back(name);
        if (!bindings_) return std::nullopt;
        const auto bound = bindings_->find(name);
        if (bound == bindings_->end()) fail("the symbol '{}' has no size", name);
        return bound->second;
    }

    Value call(const std::string& function) {
        const bool divides = function == "floordiv" || function == "mod";
        if (!divides && function != "max" && function != "min") fail("there is no function '{}'", function);
        const Value a = sum();
        expect(',');
        const Value b = sum();
        expect(')');
        if (!a || !b) return std::nullopt;
        if (!divides) return function == "max" ? std::max(*a, *b) : std::min(*a, *b);
        if (*b == 0) fail("it divides by zero");
        if (*b == -1) return function == "mod" ? 0 : checkedMultiply(*a, -1);
        // Python rounds down, C++ towards zero.
        const bool roundedUp = *a % *b != 0 && (*a < 0) != (*b < 0);
        return function == "mod" ? *a % *b + (roundedUp ? *b : 0) : *a / *b - (roundedUp ? 1 : 0);
    }

    std::string_view rest_;
    const Bindings* bindings_;
    std::vector<std::string> symbols_;
    int depth_ = 0;
};

std::string shapePlace(std::string_view text) {
    return fmt::format("the shape [{}]", shortened(text, 80));
}

}  // namespace

Shape bindShape(std::string_view commaSeparated, const Bindings& bindings) {
    return within(shapePlace(commaSeparated), [&] {
        Shape shape;
        for (const auto size : SizeParser(commaSeparated, &bindings).sizes()) {
            if (*size < 0) fail("axis {} would have the size {}", shape.size(), *size);
            shape.push_back(*size);
        }
        return shape;
    });
}

std::vector<std::string> shapeSymbols(std::string_view commaSeparated) {
    SizeParser parser(commaSeparated, nullptr);
    within(shapePlace(commaSeparated), [&] { parser.sizes(); });
    return parser.symbols();
}

void bindSymbols(Capture& capture, const Bindings& given, int64_t fallback) {
    for (Array& array : capture.arrays) {
        if (array.symbolicShape.empty()) continue;
        within(array.path, [&] {
            for (const std::string& symbol : shapeSymbols(array.symbolicShape)) {
                int64_t& size = capture.bindings.try_emplace(symbol, fallback).first->second;
                if (const auto found = given.find(symbol); found != given.end()) size = found->second;
            }
            array.shape = bindShape(array.symbolicShape, capture.bindings);
        });
    }
}

}  // namespace shardscope
