#include "app/cli/inputs.h"

#include <charconv>

#include "app/cli/console.h"
#include "model/core/error.h"

namespace shardscope::cli {
namespace {

ReaderPtr& readerOfProgram() {
    static ReaderPtr reader = directReader();
    return reader;
}

/// Without blanks, no-break spaces included.
std::string withoutBlanks(std::string text) {
    for (const std::string_view blank : {" ", "\t", "\r", "\n", "\u00a0", "\u202f"}) {
        for (size_t at = text.find(blank); at != std::string::npos; at = text.find(blank, at)) {
            const auto isDigit = [&](size_t n) { return n < text.size() && text[n] >= '0' && text[n] <= '9'; };
            if (isDigit(at - 1) && isDigit(at + blank.size())) fail("--bind: '{}' has a blank inside a number", text);
            text.erase(at, blank.size());
        }
    }
    return text;
}

void addBinding(std::string_view text, Bindings& bindings) {
    const size_t equals = text.find('=');
    if (equals == 0 || equals == std::string::npos) fail("--bind: '{}' is not of the form b=4", text);
    const std::string symbol(text.substr(0, equals));
    const std::string_view digits = text.substr(equals + 1);
    int64_t size = 0;
    const auto parsed = std::from_chars(digits.begin(), digits.end(), size);
    if (parsed.ec != std::errc() || parsed.ptr != digits.end() || size < 0) {
        fail("--bind: '{}' is not a size for '{}'", digits, symbol);
    }
    if (bindings.try_emplace(symbol, size).first->second != size) fail("--bind: '{}' is given two sizes", symbol);
}

}  // namespace

ReaderPtr programReader() {
    return readerOfProgram();
}

void setProgramReader(ReaderPtr reader) {
    readerOfProgram() = std::move(reader);
}

std::vector<Flag> Inputs::flags(const std::vector<Flag>& more) {
    std::vector<Flag> all{{"PATH", "Files or folders of one run", &paths, true},
                          {"--capture", "The capture's name; the last one by default", &capture},
                          {"--bind", "A size for a symbol of symbolic shapes, such as b=4", &bindings}};
    all.insert(all.end(), more.begin(), more.end());
    return all;
}

SourcePtr Inputs::open() const {
    SourcePtr source = openSource(paths, programReader());
    warn(source->snapshot().warnings);
    return source;
}

InventoryPtr Inputs::load(const Source& source) const {
    const Bindings given = parseBindings(bindings);
    InventoryPtr inventory = loadCapture(source, capture, given);
    warn(inventory->capture().warnings);
    for (const auto& [symbol, size] : given) {
        if (inventory->capture().bindings.contains(symbol)) continue;
        warn({fmt::format("--bind: no shape in this capture has the symbol '{}'", symbol)});
    }
    return inventory;
}

Bindings parseBindings(const std::vector<std::string>& texts) {
    Bindings bindings;
    for (const std::string& text : texts) {
        const std::string list = withoutBlanks(text);
        for (size_t start = 0; start < list.size();) {
            const size_t end = std::min(list.find(',', start), list.size());
            if (end > start) addBinding(std::string_view(list).substr(start, end - start), bindings);
            start = end + 1;
        }
    }
    return bindings;
}

}  // namespace shardscope::cli
