#include "widgets/report/report.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <map>
#include <numeric>

#include "model/analysis/memory/attribution.h"
#include "model/analysis/memory/surplus.h"
#include "model/analysis/peak/breakdown.h"
#include "model/analysis/peak/flame.h"
#include "model/analysis/peak/peak_summary.h"
#include "model/analysis/plan/prediction.h"
#include "model/core/error.h"
#include "model/core/wording.h"
#include "model/data/tables.h"
#include "model/paths/path_pattern.h"
#include "model/sharding/description.h"
#include "model/viewmodel/device_measure.h"
#include "model/viewmodel/layout_groups.h"
#include "widgets/charts/captions.h"
#include "widgets/views/views.h"

namespace shardscope {

namespace {

constexpr size_t mostReportedFindings = 30;
constexpr size_t mostReportedLayouts = 16;
constexpr size_t mostRowsPerLayout = 6;
constexpr size_t mostReportedMeshes = 4;
constexpr size_t mostReportedArrays = 5000;
constexpr size_t mostReportedBuffers = 10;
constexpr size_t mostReportedCollectives = 500;

/// A view with its default options, and with this array selected.
ViewContent contentOf(const ViewSpec& view, const RunContext& context, const Job& job, const std::string& array = {}) {
    ViewRequest request({.context = context, .selection = {.array = array}}, job);
    return makeView(view, request);
}

std::string modelSizeText(const MeasuredCapture& measured, std::optional<Role> role) {
    int64_t arrays = 0;
    int64_t elements = 0;
    int64_t bytes = 0;
    for (ArrayRow row = 0; row < measured.arrays().size(); ++row) {
        const Array& array = measured.arrays()[row];
        if ((role && array.role != role) || array.aliasOf >= 0 || !array.hasSize()) continue;
        ++arrays;
        elements = checkedAdd(elements, elementCount(array.shape));
        bytes = checkedAdd(bytes, measured.footprint(row).bytes);
    }
    return arrays == 0 ? ""
                       : fmt::format("{} in {}, {}", countText(elements, role ? "parameter" : "element"),
                                     countText(arrays, "array"), bytesText(bytes));
}

std::string meshesText(const MeasuredCapture& measured) {
    std::vector<std::string> texts;
    for (const MeshPtr& mesh : measured.meshes()) {
        if (texts.size() < mostReportedMeshes) texts.push_back(meshText(*mesh));
    }
    if (measured.meshes().size() > texts.size())
        texts.push_back(fmt::format("and {} more", measured.meshes().size() - texts.size()));
    return fmt::format("{}", fmt::join(texts, ";  "));
}

std::string extremeText(const DeviceValues& values, const DeviceTable& devices) {
    if (!values.fullest)
        return values.measure == Measure::Headroom ? "unknown: it needs both a memory limit and a figure of use"
                                                   : "not recorded";
    const bool overlooksTemporaries = values.measure == Measure::Headroom && !values.fromCounters;
    return fmt::format("{} on device {}{}; the median is {}",
                       signedBytesText(values.bytes[*values.fullest].value_or(0)), devices[*values.fullest].id,
                       overlooksTemporaries ? ", counting only arrays" : "", signedBytesText(values.median));
}

/// `history` is that of the peak's figure, or null.
Report::Section summarySection(const RunContext& context, const Findings& findings, const HistoryPtr& history) {
    const MeasuredCapture& measured = *context.measured;
    Report::Section section{.heading = "Summary", .table = {{"", ""}}, .anchor = "summary"};
    const auto add = [&](const std::string& name, const std::string& text) {
        if (!text.empty()) section.table.rows.push_back({name, text});
    };
    const auto addExtreme = [&](const std::string& name, Measure measure) {
        add(name, extremeText(measureDevices(measured, *context.timeline, measure), measured.devices()));
    };
    if (measured.capture().info.isPrediction()) {
        add("Prediction", history ? "Array bytes are predicted. Only the peak counts activations and temporary buffers."
                                  : std::string(predictionNotice));
    }
    for (const Finding& finding : findings.ranked) {
        if (finding.kind != FindingKind::OutOfMemory && finding.kind != FindingKind::OverLimit) continue;
        add(finding.kind == FindingKind::OutOfMemory ? "Out of memory" : "Over the limit", finding.message);
        break;
    }
    add("Model", modelSizeText(measured, Role::Parameter));
    add("All arrays", modelSizeText(measured, std::nullopt));
    add("Devices", countText(std::ssize(measured.devices())));
    add("Meshes", meshesText(measured));
    if (!measured.arrays().empty()) addExtreme("Most array bytes", Measure::ArrayBytes);
    if (history) {
        add(history->steps == 0 ? "Allocated" : "Peak",
            fmt::format("{}: {}", history->name, labelledBytes(*history, peakOf(liveBytes(*history)).bytes)));
    }
    // Without samples, these two would contradict the history.
    if (!history || !context.timeline->devices().empty()) {
        addExtreme("Highest peak", Measure::Peak);
        addExtreme("Least headroom", Measure::Headroom);
    }
    add("Findings", findings.summary());
    const std::vector<std::string> warnings = context.warnings();
    if (!warnings.empty()) add(countText(std::ssize(warnings), "warning") + " on reading", warnings.front());
    return section;
}

Report::Section findingsSection(const Findings& findings) {
    Report::Section section{
        .heading = "Findings", .table = {{"severity", "at stake", "finding"}}, .anchor = "findings"};
    std::vector<std::string> remarks = findings.unjudged;
    for (const Finding& finding :
         std::span(findings.ranked).first(std::min(findings.ranked.size(), mostReportedFindings))) {
        section.table.rows.push_back({std::string(severityName(finding.severity())),
                                      finding.bytes < 0 ? Table::Cell("") : Bytes{finding.bytes}, finding.message});
        section.severities.push_back(finding.severity());
    }
    if (findings.ranked.empty())
        remarks.insert(remarks.begin(), remarks.empty() ? "None." : "None in what could be judged.");
    if (findings.ranked.size() > mostReportedFindings) {
        remarks.push_back(fmt::format("These are the first {} of {}; shardscope check lists all.", mostReportedFindings,
                                      countText(std::ssize(findings.ranked))));
    }
    section.text = fmt::format("{}", fmt::join(remarks, " "));
    return section;
}

/// The arrays that share a layout, with one row for the same array of every layer.
Table sharersTable(const MeasuredCapture& measured, const LayoutGroup& group) {
    std::vector<std::string_view> paths;
    std::vector<int64_t> types;
    std::map<std::string, int64_t> typeNumbers;
    for (const ArrayRow row : group.arrays) {
        paths.emplace_back(measured.arrays()[row].path);
        types.push_back(typeNumbers.try_emplace(measured.arrays()[row].typeLabel(), typeNumbers.size()).first->second);
    }
    std::vector<std::pair<int64_t, PathFold>> folds;
    for (PathFold& fold : foldPaths(paths, types)) {
        int64_t bytes = 0;
        for (const size_t member : fold.members) bytes += measured.footprint(group.arrays[member]).storedBytes;
        folds.emplace_back(bytes, std::move(fold));
    }
    std::ranges::stable_sort(folds, std::greater(), [](const auto& fold) { return fold.first; });

    Table table{{"arrays with this layout", "type", "count", "on all devices"}};
    int64_t arraysLeft = std::ssize(group.arrays);
    int64_t bytesLeft = group.storedBytes;
    for (const auto& [bytes, fold] : std::span(folds).first(std::min(folds.size(), mostRowsPerLayout))) {
        table.rows.push_back({fold.name, measured.arrays()[group.arrays[fold.members.front()]].typeLabel(),
                              std::ssize(fold.members), Bytes{bytes}});
        arraysLeft -= std::ssize(fold.members);
        bytesLeft -= bytes;
    }
    if (arraysLeft > 0) table.rows.push_back({"others", "", arraysLeft, Bytes{bytesLeft}});
    return table;
}

void addLayoutSections(Report& report, const RunContext& context, const std::vector<LayoutGroup>& groups,
                       const Job& job) {
    const MeasuredCapturePtr& measured = context.measured;
    for (size_t n = 0; n < std::min(groups.size(), mostReportedLayouts); ++n) {
        job.checkCancelled();
        const ArrayRow largest = groups[n].arrays.front();
        Report::Section& section = report.sections.emplace_back();
        section.anchor = fmt::format("layout-{}", n);
        section.table = sharersTable(*measured, groups[n]);
        try {
            section.figure = contentOf(viewNamed("layout"), context, job, measured->arrays()[largest].path).figure;
            section.figureHeight = measured->arrays()[largest].shape.size() < 2 ? 170 : 225;
        } catch (const Error& error) {
            section.text = fmt::format("{} is not drawn: {}. ", measured->arrays()[largest].path, error.what());
        }
        if (n > 0) continue;
        section.heading = "Layouts";
        section.text +=
            fmt::format("{}, each drawn for its largest array.", countText(std::ssize(groups), "distinct layout"));
        if (groups.size() > mostReportedLayouts)
            section.text += fmt::format(" These are the {} that take the most memory.", mostReportedLayouts);
    }
}

/// Leaves out, and counts, the parts that hold less than a five-hundredth of the whole.
Report::Flame flameOf(const FlameNode& node, int64_t whole) {
    Report::Flame flame{node.name, node.bytes};
    Report::Flame rest;
    int64_t smallParts = 0;
    for (const FlameNode& child : node.children) {
        if (child.bytes >= whole / 500) {
            flame.parts.push_back(flameOf(child, whole));
        } else {
            rest = {countText(++smallParts, "smaller part"), rest.bytes + child.bytes};
        }
    }
    if (smallParts > 0) flame.parts.push_back(std::move(rest));
    return flame;
}

struct ReportedView {
    std::string id;
    std::string heading;
    double height = 0;
};

/// Adds nothing where the run has nothing for the view. Gives the view's content if it has a figure.
std::optional<ViewContent> addViewSection(Report& report, const RunContext& context, const ReportedView& wanted,
                                          const Job& job) {
    const auto view = std::ranges::find(allViews(), wanted.id, &ViewSpec::id);
    if (view == allViews().end() || (view->isOffered && !view->isOffered(context))) return std::nullopt;
    Report::Section& section = report.sections.emplace_back();
    section = {.heading = wanted.heading, .anchor = wanted.id};
    try {
        ViewContent content = contentOf(*view, context, job);
        section.figure = content.figure;
        section.figureHeight = wanted.height;
        return content;
    } catch (const Error& error) {
        section.text = fmt::format("Not drawn: {}", error.what());
        return std::nullopt;
    }
}

/// A page is narrower than the window, and the tables have their most telling rows and columns first. Columns that
/// are blank in these rows are left out.
Table cornerOf(const Table& table, size_t rows, size_t columns) {
    const auto kept = std::span(table.rows).first(std::min(rows, table.rows.size()));
    Table corner;
    corner.rows.resize(kept.size());
    for (size_t column = 0; column < std::min(columns, table.header.size()); ++column) {
        if (std::ranges::all_of(kept, [&](const auto& row) { return cellText(row[column]).empty(); })) continue;
        corner.header.push_back(table.header[column]);
        for (size_t row = 0; row < kept.size(); ++row) corner.rows[row].push_back(kept[row][column]);
    }
    return corner;
}

/// Gives the history that it shows, or null.
HistoryPtr addPeakSections(Report& report, const RunContext& context, const Job& job) {
    const auto content = addViewSection(report, context, {"peak", "Peak memory", 560}, job);
    const auto* history = content ? std::any_cast<HistoryPtr>(&content->result) : nullptr;
    if (!history) return nullptr;
    const Moment peak = peakOf(liveBytes(**history)).moment;
    const FlameNode root = flameAt(**history, peak, FlameKind::Stack);
    Report::Flame& flame = report.sections.back().flame.emplace(flameOf(root, root.bytes));
    flame.name = factsText({"live at the peak", (*history)->inexact});

    const Table buffers = foldRecords(*history, foldBuffers(**history, peak)).table();
    if (!buffers.rows.empty()) {
        report.sections.push_back(
            {.text = "The largest buffers at the peak:", .table = cornerOf(buffers, mostReportedBuffers, 6)});
    }
    return *history;
}

void addCollectivesSections(Report& report, const RunContext& context, const Job& job) {
    const auto content = addViewSection(report, context, {"collectives", "Collectives", 480}, job);
    if (!content || !content->list) return;
    const Table& all = content->list->table;
    report.sections.push_back({.table = cornerOf(all, mostReportedCollectives, 8), .hasFilter = true});
    if (all.rows.size() > mostReportedCollectives) {
        report.sections.back().text =
            fmt::format("The first {} of {}.", mostReportedCollectives, countText(std::ssize(all.rows)));
    }
}

void addRolesSection(Report& report, const RunContext& context, const Job& job) {
    const auto content = addViewSection(report, context, {"roles", "The fullest device"}, job);
    if (content) report.sections.back().figureHeight = 110 + 24 * static_cast<double>(content->table().rows.size());
}

Report::Section arraysSection(const MeasuredCapture& measured) {
    std::vector<ArrayRow> rows(measured.arrays().size());
    std::iota(rows.begin(), rows.end(), ArrayRow(0));
    Report::Section section{.heading = "Arrays", .anchor = "arrays", .hasFilter = true};
    if (rows.size() > mostReportedArrays) {
        section.text = fmt::format("The largest {} of {}.", countText(mostReportedArrays), countText(std::ssize(rows)));
        std::ranges::stable_sort(rows, std::greater(), [&](ArrayRow row) { return measured.footprint(row).bytes; });
        rows.resize(mostReportedArrays);
    }
    section.table = arraysTable(measured, rows);
    return section;
}

/// The section whose figure shows what a finding is about; empty if the report has none.
std::string anchorFor(const Occurrence& occurrence, const Report& report, const std::vector<LayoutGroup>& layouts) {
    std::vector<std::string> wanted;
    const FindingView view = viewOf(occurrence);
    if (view == FindingView::Collectives) wanted.emplace_back("collectives");
    if (occurrence.history) wanted.emplace_back("peak");
    for (size_t n = 0; n < layouts.size() && occurrence.array; ++n) {
        if (std::ranges::count(layouts[n].arrays, *occurrence.array) > 0) wanted.push_back(fmt::format("layout-{}", n));
    }
    if (!occurrence.array && occurrence.device && view != FindingView::Outlier) wanted.emplace_back("memory");
    if (!occurrence.array && occurrence.device) wanted.emplace_back("devices");
    const auto found = std::ranges::find_first_of(wanted, report.sections, {}, {}, &Report::Section::anchor);
    return found == wanted.end() ? "" : *found;
}

}  // namespace

Report composeReport(const RunContext& context, const Thresholds& thresholds, const Job& job) {
    const MeasuredCapture& measured = *context.measured;
    const char* kind =
        measured.capture().info.isPrediction() ? "Prediction, not a recording" : "Sharding and memory report";
    Report report{context.runInfo().title, factsText({kind, captureFact(measured), context.runInfo().producer})};
    const Findings findings = findingsOf(context, thresholds, job);
    const HistoryPtr history = addPeakSections(report, context, job);
    report.sections.insert(report.sections.begin(),
                           {summarySection(context, findings, history), findingsSection(findings)});
    addCollectivesSections(report, context, job);
    addViewSection(report, context, {"devices", "Devices", measured.devices().size() > 64 ? 480.0 : 290.0}, job);
    addViewSection(report, context, {"memory", "Memory over time", 360}, job);
    addRolesSection(report, context, job);
    const std::vector<LayoutGroup> layouts = groupByLayout(measured);
    addLayoutSections(report, context, layouts, job);
    if (!measured.arrays().empty()) report.sections.push_back(arraysSection(measured));

    Report::Section& listed = report.sections[1];
    for (size_t row = 0; row < listed.table.rows.size(); ++row)
        listed.rowLinks.push_back(anchorFor(findings.ranked[row].first(), report, layouts));
    return report;
}

}  // namespace shardscope
