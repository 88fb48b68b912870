#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <string_view>

namespace shardscope {

/// Shortens a path among others by leaving out whole levels. Those that most of the paths have go first, so that what
/// tells it apart stays: `params/layers_{0..31}/mlp/up_proj/kernel` becomes `…/mlp/up_proj/…`.
class PathAbbreviator {
public:
    void add(std::string_view path);

    /// The longest form that `fits` accepts, or else the one with only the most telling level. Text with a blank is no
    /// path, and stays whole.
    std::string shorten(std::string_view path, const std::function<bool(const std::string&)>& fits) const;

private:
    std::map<std::string, int64_t, std::less<>> uses_;  ///< How many paths have each level.
};

}  // namespace shardscope
