#include "model/notation/chips.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <array>

#include "model/notation/scanner.h"
#include "model/notation/sizes.h"

namespace shardscope {
namespace {

struct Chip {
    std::string_view name;
    int64_t mebibytes;
};

/// All the memory that the chip has. docs/planning.md gives the source of each figure.
constexpr auto chips = std::to_array<Chip>({
    {"t4", 15'360},
    {"l4", 23'034},
    {"a10", 23'028},
    {"l40s", 46'068},
    {"a100-40gb", 40'960},
    {"a100-80gb", 81'920},
    {"h100", 81'559},
    {"h200", 143'771},
    {"b200", 183'359},
    {"v4", 32'768},
    {"v5e", 16'384},
    {"v5p", 97'280},
    {"v6e", 32'768},
});

/// Lower case, without punctuation or the words that do not tell chips apart.
std::string chipKey(std::string_view name) {
    std::string key = lowerCase(name);
    std::erase_if(key, [](char c) { return c <= ' ' || c == '-' || c == '_'; });
    for (const std::string_view word : {"nvidia", "tesla", "tpu", "sxm4", "sxm5", "sxm", "pcie", "hbm3"}) {
        if (const size_t at = key.find(word); at != std::string::npos) key.erase(at, word.size());
    }
    if (key.ends_with("gb")) key.resize(key.size() - 2);
    if (key == "h10080") return "h100";
    // As JAX's device_kind has them.
    if (key == "v5lite") return "v5e";
    if (key == "v6lite") return "v6e";
    return key == "v5" ? "v5p" : key;
}

}  // namespace

int64_t parseMemoryLimit(std::string_view text) {
    const notation::PastedText pasted(text, TextField::Shape);
    const notation::Scanner scanner(pasted);
    if (!scanner.atWord() || scanner.atDigit()) return parseByteSize(text);
    const std::string key = chipKey(pasted.clean());
    std::vector<std::string_view> names;
    for (const Chip& chip : chips) {
        if (chipKey(chip.name) == key) return chip.mebibytes << 20;
        names.push_back(chip.name);
    }
    if (key == "a100") fail("the A100 comes in two sizes: write a100-40gb or a100-80gb");
    fail("{} is not a size, such as 80GiB, nor one of the chips {}", notation::excerpt(text), fmt::join(names, ", "));
}

}  // namespace shardscope
