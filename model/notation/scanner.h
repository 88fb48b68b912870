#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "model/notation/text_error.h"

namespace re2 {
class RE2;
}

/// What the parsers of this folder read text with.
namespace shardscope::notation {

/// A part of a PastedText's clean form.
struct Span {
    size_t start = 0;
    size_t stop = 0;
};

/// A text with typographic quotes, odd blanks, terminal colours and the like undone, which still knows where each of
/// its characters came from.
class PastedText {
public:
    PastedText(std::string_view original, TextField field);

    std::string_view clean() const { return clean_; }
    std::string_view at(Span span) const { return clean().substr(span.start, span.stop - span.start); }
    size_t originalOffset(size_t position) const { return origins_[position]; }
    bool isBlank() const;
    Span lineAround(size_t position) const;

    [[noreturn]] void failAt(Span span, const std::string& cause) const;
    /// Runs `work`, giving the place to any Error of its that has none.
    template <typename Work>
    decltype(auto) blame(Span span, Work&& work) const {
        try {
            return std::forward<Work>(work)();
        } catch (const TextError&) {
            throw;
        } catch (const Error& error) {
            failAt(span, error.what());
        }
    }

private:
    std::string clean_;
    std::vector<uint32_t> origins_;
    TextField field_;
};

/// A regular expression over bytes, which finds things among whatever else a log holds.
class Pattern {
public:
    explicit Pattern(const std::string& expression);
    ~Pattern();

    std::optional<Span> find(const PastedText& text, size_t from = 0) const;
    std::vector<Span> findAll(const PastedText& text) const;
    /// A match that starts exactly there.
    std::optional<Span> matchAt(const PastedText& text, size_t position) const;
    bool isIn(std::string_view text) const;

private:
    std::unique_ptr<re2::RE2> expression_;
};

/// Of several finds in order, the one that goes with `anchor`: the first on its line, else the last before it, else
/// the first after.
std::optional<Span> beside(const PastedText& text, const std::vector<Span>& finds, size_t anchor);

std::string lowerCase(std::string_view text);
/// In quotes, and cut short if long: for messages.
std::string excerpt(std::string_view text);

/// Reads from a place onwards. Every call passes over blanks and line ends first.
class Scanner {
public:
    explicit Scanner(const PastedText& text, size_t position = 0) : text_(&text), position_(position) {}

    const PastedText& text() const { return *text_; }
    /// Where the next thing starts.
    size_t here() const;
    /// Where the last thing ended.
    size_t position() const { return position_; }
    void moveTo(size_t position) { position_ = position; }
    Span since(size_t start) const { return {start, std::max(start, position_)}; }

    bool atEnd() const { return here() == text_->clean().size(); }
    /// 0 at the end.
    char peek() const;
    bool atDigit() const { return peek() >= '0' && peek() <= '9'; }
    bool atWord() const;
    bool atQuote() const;

    bool take(std::string_view symbol);
    /// A whole word, in any case.
    bool takeWord(std::string_view word);
    void expect(std::string_view symbol);
    void expectEnd() const;

    /// `what` names it in the error.
    int64_t integer(std::string_view what);
    /// Comma-separated, between the two brackets.
    std::vector<int64_t> integers(std::string_view open, std::string_view close, std::string_view what);
    /// Letters, digits, `_`, and `.` or `-` inside.
    std::string word(std::string_view what);
    /// A word or a quoted string, whose quotes may themselves be escaped.
    std::string name(std::string_view what);

    [[noreturn]] void failExpecting(std::string_view what) const;

private:
    std::string_view rest() const { return text_->clean().substr(here()); }
    size_t wordLength() const;
    std::string quoted();

    const PastedText* text_;
    size_t position_;
};

}  // namespace shardscope::notation
