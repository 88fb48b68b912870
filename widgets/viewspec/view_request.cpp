#include "widgets/viewspec/view_request.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "model/core/text.h"

namespace shardscope {

NothingToShow::NothingToShow(std::string what, std::string advice)
    : Error(lowerCase(what.substr(0, 1)) + what.substr(1) + (advice.empty() ? "" : ". " + advice)),
      heading(std::move(what)),
      detail(std::move(advice)) {}

const MeasuredCapturePtr& ViewRequest::captureWithArrays() const {
    if (capture()->arrays().empty()) {
        throw NothingToShow("No arrays were captured",
                            "Call recorder.capture(state) or shardscope.save(path, state) in the job.");
    }
    return capture();
}

const MeasuredCapturePtr& ViewRequest::recordedCapture() {
    usage_.usesRecordedCapture = true;
    return inputs_.recorded ? inputs_.recorded : capture();
}

const RunContext& ViewRequest::contextWithTimeline() {
    usage_.aspects |= Aspect::Timeline;
    if (inputs_.timeline) inputs_.context.timeline = std::exchange(inputs_.timeline, {})();
    return inputs_.context;
}

const RunInfo& ViewRequest::runInfo() {
    return noting(Aspect::Captures, inputs_.context.runInfo());
}

const SourcePtr& ViewRequest::other() {
    return noting(Aspect::Other, inputs_.other);
}

const Thresholds& ViewRequest::thresholds() {
    return noting(Aspect::Thresholds, inputs_.thresholds);
}

const DeviceGroupingPtr& ViewRequest::deviceGrouping() {
    return noting(Aspect::DeviceGrouping, inputs_.deviceGrouping);
}

std::shared_ptr<const Findings> ViewRequest::findings() {
    usage_.aspects |= Aspect::Findings;
    if (inputs_.findings) return inputs_.findings();
    return std::make_shared<const Findings>(findingsOf(contextWithTimeline(), thresholds(), job_));
}

ArrayRow ViewRequest::array() {
    const std::string& path = noting(Aspect::Array, inputs_.selection.array);
    const MeasuredCapture& measured = *captureWithArrays();
    if (path.empty()) return leadingArray(measured).value_or(0);
    if (!isStrict() && !measured.find(path)) throw NothingToShow("Not in this capture", path);
    return measured.require(path);
}

std::string ViewRequest::chosenArray() {
    return noting(Aspect::Array, inputs_.selection.isArrayChosen) ? inputs_.selection.array : "";
}

std::optional<DeviceId> ViewRequest::chosenDevice() {
    return noting(Aspect::Device, inputs_.selection.device);
}

DeviceId ViewRequest::device() {
    auto id = chosenDevice();
    if (!id || !capture()->devices().find(*id)) id = leadingDevice(*capture());
    if (!id) throw NothingToShow("No devices");
    return *id;
}

std::optional<double> ViewRequest::moment() {
    return noting(Aspect::Moment, inputs_.selection.moment);
}

Times ViewRequest::times() {
    return noting(Aspect::Times, inputs_.selection.times);
}

QRectF ViewRequest::viewport() {
    usage_.usesViewport = true;
    return usage_.topic == inputs_.viewportTopic ? inputs_.viewport : QRectF(0, 0, 1, 1);
}

std::vector<std::string> ViewRequest::values(const Option& option) const {
    const auto found = inputs_.options.find(option.flag);
    return found == inputs_.options.end() ? std::vector<std::string>() : found->second;
}

std::string ViewRequest::value(const Option& option) const {
    return has(option) ? values(option).back() : "";
}

std::vector<int64_t> ViewRequest::numbers(const Option& option) const {
    return parseNumbers(value(option), option.flag);
}

size_t ViewRequest::choose(const Option& option, std::vector<Alternative> alternatives, size_t usual) {
    const std::string wanted = value(option);
    auto found = std::ranges::find(alternatives, wanted, &Alternative::value);
    if (found == alternatives.end() && !wanted.empty() && isStrict()) {
        found = std::ranges::find_if(alternatives, [&](const Alternative& one) {
            return (" " + lowerCase(one.value)).ends_with(" " + lowerCase(wanted));
        });
        if (found == alternatives.end()) {
            constexpr size_t mostListed = 20;
            std::vector<std::string> known;
            for (size_t n = 0; n < std::min(alternatives.size(), mostListed + 1); ++n)
                known.push_back(n < mostListed ? alternatives[n].value : "…");
            fail("{}: '{}' is none of: {}", option.flag, wanted, fmt::join(known, "; "));
        }
    }
    const size_t chosen = wanted.empty() || found == alternatives.end() ? usual : found - alternatives.begin();
    offer({option, Control::List{std::move(alternatives), chosen}});
    return chosen;
}

bool ViewRequest::toggle(const Option& option, bool usual, bool isOffered) {
    const std::string given = lowerCase(value(option));
    if (has(option) && given != "on" && given != "off") fail("{}: '{}' is neither on nor off", option.flag, given);
    const bool isOn = has(option) ? given == "on" : usual;
    if (isOffered) offer({option, Control::Toggle{isOn}});
    return isOn;
}

std::string ViewRequest::text(const Option& option) {
    offer({option, Control::Text{value(option)}});
    return value(option);
}

std::optional<int64_t> ViewRequest::index(const Option& option, int64_t count, std::string prefix,
                                          std::string noneText) {
    const std::vector<int64_t> given = value(option) == "-1" ? std::vector<int64_t>() : numbers(option);
    const bool applies = given.size() == 1 && given.front() < count;
    if (isStrict() && !given.empty() && !applies)
        fail("{}: there is no {}{}; there are {}", option.flag, prefix, value(option), count);
    offer({option,
           Control::Indices{{{std::move(prefix), applies ? given.front() : -1, count - 1}}, std::move(noneText)}});
    return applies ? std::optional(given.front()) : std::nullopt;
}

std::string ViewRequest::branch(const Option& option, std::string (*parentOf)(const std::string& path)) {
    std::string path = value(option);

    Control::Branch form;
    if (!path.empty()) form.parent = parentOf(path);
    offer({option, std::move(form)});
    return path;
}

}  // namespace shardscope
