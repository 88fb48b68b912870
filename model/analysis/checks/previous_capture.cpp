#include "model/analysis/checks/previous_capture.h"

namespace shardscope {

std::optional<size_t> previousCaptureOf(const RunInfo& runInfo, std::string_view name) {
    const std::vector<CaptureInfo>& captures = runInfo.captures;
    const auto own = std::ranges::find(captures, name, &CaptureInfo::name);
    if (own == captures.end()) return std::nullopt;
    for (auto n = static_cast<size_t>(own - captures.begin()); n-- > 0;) {
        if (captures[n].launch != own->launch) continue;
        const bool isLaterStep = own->step && captures[n].step > own->step;
        return captures[n].isInSequenceWith(*own) && !isLaterStep ? std::optional(n) : std::nullopt;
    }
    return std::nullopt;
}

}  // namespace shardscope
