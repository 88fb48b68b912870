#include "model/notation/scanner.h"

#include <charconv>

#include "model/core/text.h"

namespace shardscope::notation {
namespace {

bool isWordByte(char c) {
    return isDigit(c) || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_' || (c & 0x80) != 0;
}

size_t leadingBackslashes(std::string_view text) {
    return std::min(text.find_first_not_of('\\'), text.size());
}

/// The quote at the front of `text`, if any: `"`, or as a string within a string has it, `\"` or MLIR's `\22`.
std::string_view frontQuote(std::string_view text) {
    const size_t slashes = leadingBackslashes(text);
    const std::string_view after = text.substr(slashes);
    if (after.starts_with('"') || after.starts_with('\'')) return text.substr(0, slashes + 1);
    return text.substr(0, slashes > 0 && after.starts_with("22") ? slashes + 2 : 0);
}

std::string unescaped(std::string_view text) {
    std::string plain;
    for (size_t n = 0; n < text.size(); ++n) {
        unsigned code = static_cast<unsigned char>(text[n]);
        if (text[n] == '\\' && n + 1 < text.size()) {
            const std::string_view digits = text.substr(++n, 2);
            if (std::from_chars(digits.data(), digits.data() + digits.size(), code, 16).ptr - digits.data() == 2) {
                ++n;
            } else {
                code = static_cast<unsigned char>(text[n]);
            }
        }
        plain += static_cast<char>(code);
    }
    return plain;
}

}  // namespace

size_t Scanner::here() const {
    return std::min(text_->clean().find_first_not_of(" \t\n\f\v", position_), text_->clean().size());
}

char Scanner::peek() const {
    return atEnd() ? '\0' : rest().front();
}

bool Scanner::atWord() const {
    return isWordByte(peek());
}

bool Scanner::atQuote() const {
    return !frontQuote(rest()).empty();
}

size_t Scanner::wordLength() const {
    const std::string_view text = rest();
    size_t length = 0;
    for (; length < text.size(); ++length) {
        const bool joins = length > 0 && (text[length] == '.' || text[length] == '-') && length + 1 < text.size();
        if (!isWordByte(text[joins ? length + 1 : length])) break;
    }
    return length;
}

bool Scanner::take(std::string_view symbol) {
    if (!rest().starts_with(symbol)) return false;
    position_ = here() + symbol.size();
    return true;
}

bool Scanner::takeWord(std::string_view word) {
    if (wordLength() != word.size() || lowerCase(rest().substr(0, word.size())) != word) return false;
    position_ = here() + word.size();
    return true;
}

void Scanner::expect(std::string_view symbol) {
    if (!take(symbol)) failExpecting(fmt::format("'{}'", symbol));
}

void Scanner::expectEnd() const {
    if (!atEnd()) failExpecting("nothing more");
}

int64_t Scanner::integer(std::string_view what) {
    const size_t start = here();
    const std::string_view text = rest();
    size_t length = text.starts_with('-') ? 1 : 0;
    if (length == text.size() || !isDigit(text[length])) failExpecting(what);
    std::string digits(text.substr(0, length));
    for (; length < text.size() && (isDigit(text[length]) || text[length] == '_'); ++length) {
        if (text[length] != '_') digits += text[length];
    }
    if (length + 1 < text.size() && text[length] == '.' && isDigit(text[length + 1])) failExpecting(what);
    position_ = start + length;
    const bool followsDigits = start > 1 && isDigit(text_->clean()[start - 2]);
    if (followsDigits && digits.size() == 3 && digits.front() == '0') {
        text_->failAt(since(start), fmt::format("'{}' looks like part of a larger number; write numbers without "
                                                "thousands separators",
                                                digits));
    }
    const auto value = parseInteger(digits);
    if (!value) text_->failAt(since(start), "this number is over the limit of 64 bits");
    return *value;
}

std::vector<int64_t> Scanner::integers(std::string_view open, std::string_view close, std::string_view what) {
    expect(open);
    std::vector<int64_t> values;
    while (!take(close)) {
        values.push_back(integer(what));
        if (!take(",") && !rest().starts_with(close)) failExpecting(fmt::format("',' or '{}'", close));
    }
    return values;
}

std::string Scanner::word(std::string_view what) {
    if (!atWord()) failExpecting(what);
    std::string text(rest().substr(0, wordLength()));
    position_ = here() + text.size();
    return text;
}

std::string Scanner::name(std::string_view what) {
    return atQuote() ? quoted() : word(what);
}

std::string Scanner::quoted() {
    const size_t start = here();
    const std::string_view quote = frontQuote(rest());
    const std::string_view body = rest().substr(quote.size());
    // Each enclosing string has doubled the backslashes, and added one before the quote.
    const size_t slashes = leadingBackslashes(quote);
    const std::string_view mark = quote.substr(slashes);
    for (size_t length = 0; length < body.size() && body[length] != '\n'; ++length) {
        const size_t run = leadingBackslashes(body.substr(length));
        length += run;
        if (run % (2 * (slashes + 1)) != slashes || !body.substr(length).starts_with(mark)) continue;
        position_ = start + quote.size() + length + mark.size();
        std::string content(body.substr(0, length - slashes));
        for (size_t level = slashes + 1; level > 0; level /= 2) content = unescaped(content);
        return content;
    }
    text_->failAt({start, start + quote.size()}, "this quote is never closed");
}

void Scanner::failExpecting(std::string_view what) const {
    if (atEnd()) text_->failAt({position_, position_}, fmt::format("expected {}, but the text ends", what));
    if (rest().starts_with("...")) {
        text_->failAt({here(), here() + 3},
                      fmt::format("expected {}, but '...' shows that the text was cut short", what));
    }
    const size_t length = std::max<size_t>(1, wordLength());
    text_->failAt({here(), here() + length},
                  fmt::format("expected {}, not {}", what, excerpt(rest().substr(0, length))));
}

std::string excerpt(std::string_view text) {
    return text == "'" ? "a quote" : fmt::format("'{}'", shortened(text, 40));
}

}  // namespace shardscope::notation
