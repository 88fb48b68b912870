#include "widgets/views/lookup/lookup_view.h"

#include "model/analysis/lookup/summed_bags.h"
#include "widgets/views/lookup/lookup_figure.h"

namespace shardscope {
namespace {

const Option lookupNameOption{"--name", "The lookup", "its name; by default the first"};
const Option bagOption{"--bag", "Bag", "only this bag"};

const Option sumOption{"--sum", "Which calls",
                       "ranks, for the same call of every process, or steps, for every call on the table"};

SumOver chosenSum(ViewRequest& request, bool hasOtherRanks) {
    const bool hasOtherCalls = request.runInfo().captures.size() > 1 || request.capture()->capture().lookups.size() > 1;
    if (!hasOtherCalls && !request.isStrict()) return SumOver::Nothing;
    std::vector<Alternative> sums{{"none", "one call"}, {"steps", "summed over ranks and steps"}};
    if (hasOtherRanks || request.isStrict()) sums.insert(sums.begin() + 1, {"ranks", "summed over ranks"});
    const size_t chosen = request.choose(sumOption, sums);
    return chosen == 0 ? SumOver::Nothing : chosen + 1 == sums.size() ? SumOver::Steps : SumOver::Ranks;
}

ViewContent makeLookup(ViewRequest& request) {
    const std::vector<Lookup>& lookups = request.capture()->capture().lookups;
    if (lookups.empty()) {
        throw NothingToShow("No lookups were recorded",
                            "Call recorder.lookup(…) with a batch’s indices to see which devices it reads.");
    }
    std::vector<Alternative> names;
    names.reserve(lookups.size());
    for (const Lookup& one : lookups) names.push_back({one.name});
    const Lookup& lookup = lookups[request.choose(lookupNameOption, std::move(names))];
    request.setTopic(lookup.name);
    const int64_t otherRanks = otherRanksOf(request.capture()->capture(), lookup);
    const SumOver over = chosenSum(request, otherRanks > 0);
    const std::string key =
        fmt::format("{} {} {}", static_cast<int>(over), request.runInfo().captures.size(), lookup.name);
    const auto analysis = request.remember<LookupAnalysis>(key, [&] {
        SummedBags sum = sumBags(*request.context().source, *request.capture(), lookup, over, request.job());
        const std::string note = over != SumOver::Nothing ? sumText(sum)
                                 : otherRanks > 0         ? otherRanksText(otherRanks)
                                                          : "";
        return LookupAnalysis(request.context(), std::move(sum.bags), note, request.job());
    });
    if (over != SumOver::Nothing && request.isStrict() && request.has(bagOption))
        fail("--bag: a sum of calls has no single bags");
    const auto bags = static_cast<int64_t>(analysis->bags.count());
    const auto bag = over == SumOver::Nothing ? request.index(bagOption, bags, "bag ", "all bags") : std::nullopt;
    ViewContent content = lookupContent(analysis, bag, request.job());
    content.result = lookup;
    return content;
}

}  // namespace

LookupsPanel::LookupsPanel(Session& session, const ViewSpecs& views) : ViewPanel(session, views) {
    QAction* onnx = menu_->addAction("Export lookup as ONNX…", this, [this] {
        if (content().result.has_value()) emit onnxWanted(std::any_cast<Lookup>(content().result));
    });
    connect(menu_, &QMenu::aboutToShow, this, [this, onnx] { onnx->setEnabled(content().result.has_value()); });
}

ViewSpec lookupView() {
    return {.id = "lookup",
            .panel = "Lookups",
            .options = {deviceOption, timeOption, lookupNameOption, sumOption, bagOption},
            .make = makeLookup,
            .isOffered = [](const RunContext& context) { return !context.measured->capture().lookups.empty(); },
            .makePanel = panelOf<LookupsPanel>};
}

}  // namespace shardscope
