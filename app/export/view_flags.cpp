#include "app/export/view_flags.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "app/cli/console.h"
#include "widgets/views/views.h"

namespace shardscope::cli {
namespace {

/// `layout, values: the axes …`, for each meaning that the flag has.
std::string flagHelp(const std::string& flag) {
    std::vector<std::pair<std::string, std::vector<std::string>>> meanings;
    for (const ViewSpec& view : allViews()) {
        const auto option = std::ranges::find(view.options, flag, &Option::flag);
        if (option == view.options.end()) continue;
        auto meaning = std::ranges::find_if(meanings, [&](const auto& one) { return one.first == option->help; });
        if (meaning == meanings.end()) meaning = meanings.insert(meaning, {option->help, {}});
        meaning->second.push_back(view.id);
    }
    std::vector<std::string> lines;
    for (const auto& [help, views] : meanings) {
        const bool isCommon = views.size() > allViews().size() / 2;
        lines.push_back(isCommon ? "most views: " + help : fmt::format("{}: {}", fmt::join(views, ", "), help));
    }
    return fmt::format("{}", fmt::join(lines, "\n"));
}

/// An option's number; nothing where the flag is absent or negative.
std::optional<double> numberOf(const OptionValues& options, const Option& option) {
    const auto found = options.find(option.flag);
    if (found == options.end()) return std::nullopt;
    bool isNumber = false;
    const double number = QString::fromStdString(found->second.back()).toDouble(&isNumber);
    if (!isNumber) fail("{}: '{}' is not a number", option.flag, found->second.back());
    return number >= 0 ? std::optional(number) : std::nullopt;
}

/// Reads the overview of the memory log at the first call.
std::function<TimelinePtr()> lazyOverview(const SourcePtr& source) {
    return [source, overview = std::make_shared<TimelinePtr>()] {
        if (!*overview) warn((*overview = overviewOf(*source))->warnings());
        return *overview;
    };
}

double sinceFirstSample(const ViewInputs& inputs, double seconds) {
    const TimelinePtr timeline = inputs.timeline();
    if (timeline->devices().empty()) fail("a time counts from the first memory sample, and this run has none");
    return timeline->query().from + seconds;
}

Times selectedTimes(const ViewInputs& inputs) {
    const auto from = numberOf(inputs.options, fromOption);
    const auto to = numberOf(inputs.options, toOption);
    if (!from && !to) return std::nullopt;
    const TimeSpan span = timeSpanOf({inputs.context.source, inputs.context.measured, inputs.timeline()});
    const std::pair times{from ? sinceFirstSample(inputs, *from) : span.at(0),
                          to ? std::min(sinceFirstSample(inputs, *to), span.at(1)) : span.at(1)};
    if (!(times.first < times.second))
        fail("--from must lie before --to, and within the run's {:.6g} seconds", span.at(1) - span.origin);
    return times;
}

std::optional<DeviceId> selectedDevice(ViewInputs& inputs) {
    if (!numberOf(inputs.options, deviceOption)) {
        inputs.options.erase(deviceOption.flag);
        return std::nullopt;
    }
    const std::string& text = inputs.options[deviceOption.flag].back();
    const std::vector<int64_t> ids = parseNumbers(text, deviceOption.flag);
    const RunContext& context = inputs.context;
    if (ids.size() != 1 || !context.measured->devices().find(DeviceId(ids.front())))
        fail("{}: there is no device {}", context.runInfo().paths.front(), text);
    return DeviceId(ids.front());
}

}  // namespace

std::vector<Flag> ViewFlags::flags() {
    std::vector<Flag> flags{{"--view", "What to draw", &view_}};
    for (const ViewSpec& view : allViews()) {
        flags.front().choices.push_back(view.id);
        for (const Option& option : view.options) {
            const auto [entry, isNew] = given_.try_emplace(option.flag);
            if (!isNew) continue;
            if (option.kind == Option::Kind::Switch) entry->second = false;
            if (option.kind == Option::Kind::Repeated) entry->second = std::vector<std::string>();
            std::visit(
                [&](auto& target) {
                    flags.push_back({option.flag, flagHelp(option.flag), &target});
                },
                entry->second);
        }
    }
    return flags;
}

const ViewSpec& ViewFlags::view() const {
    return viewNamed(view_);
}

OptionValues ViewFlags::options() const {
    OptionValues options;
    for (const auto& [flag, given] : given_) {
        std::vector<std::string> values;
        if (const auto* text = std::get_if<std::string>(&given); text && !text->empty()) values = {*text};
        if (const auto* isOn = std::get_if<bool>(&given); isOn && *isOn) values = {"on"};
        if (const auto* texts = std::get_if<std::vector<std::string>>(&given)) values = *texts;
        if (values.empty()) continue;
        if (std::ranges::count(view().options, flag, &Option::flag) > 0) {
            options[flag] = std::move(values);
        } else {
            warn({fmt::format("{} has no effect on the {} view", flag, view_)});
        }
    }
    return options;
}

ViewInputs viewInputs(Inputs inputs, const OptionValues& options) {
    ViewInputs made{.context = {inputs.open()}, .options = options, .isStrict = true};
    made.timeline = lazyOverview(made.context.source);
    Selection& selection = made.selection;
    if (const auto seconds = numberOf(options, timeOption)) selection.moment = sinceFirstSample(made, *seconds);
    if (selection.moment && inputs.capture.empty()) {
        const RunInfo& run = made.context.runInfo();
        if (const auto nearest = nearestCapture(run, *selection.moment)) inputs.capture = run.captures[*nearest].name;
    }
    made.context.measured = inputs.load(*made.context.source);
    selection.isArrayChosen = options.contains(arrayOption.flag);
    if (selection.isArrayChosen) selection.array = options.at(arrayOption.flag).back();
    selection.device = selectedDevice(made);
    selection.times = selectedTimes(made);
    if (options.contains(againstOption.flag)) made.other = Inputs{options.at(againstOption.flag)}.open();
    return made;
}

}  // namespace shardscope::cli
