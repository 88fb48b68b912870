#include "widgets/views/compare/compare_view.h"

#include <fmt/format.h>

#include "model/analysis/programs/program_changes.h"
#include "widgets/charts/simple_figures.h"
#include "widgets/charts/table_figure.h"
#include "widgets/views/compare/baseline.h"
#include "widgets/views/compare/compare_figures.h"

namespace shardscope {
namespace {

const Option prefixOption{"--under", {}, "match a function's inputs only with the arrays under this path"};
const Option renameOption{
    "--rename", {}, "REGEX=REPLACEMENT, to match arrays whose paths differ", Option::Kind::Repeated};

/// Two captures compared, or a capture and a function. Its items are the arrays that differ, or the function's inputs.
class Difference {
public:
    Difference(const ComparedCaptures& sides, const ViewRequest& request)
        : names_{sides.before.label, sides.after.label} {
        const MeasuredCapturePtr before = sides.before.load(request.job());
        const MeasuredCapturePtr after = sides.after.load(request.job());
        const Renames renames(request.values(renameOption));
        std::vector<std::string> paths;
        if (before->capture().function.has_value() == after->capture().function.has_value()) {
            comparison_ = compare(before, after, request.job(), renames);
            summary = {names_.title(), changesText(*comparison_)};
            if (!comparison_->arrays.empty()) summary.push_back(trafficText(comparison_->traffic));
            warnings = comparison_->warnings;
            table = changesTable(*comparison_);
            if (sides.before.source != sides.after.source) {
                programs = programChangeRecords(programChanges({sides.before.source, before},
                                                               {sides.after.source, after}, request.job()))
                               .table();
            }
            for (const ArrayChange& change : comparison_->arrays)
                paths.push_back(change.after ? after->arrays()[*change.after].path : change.path);
        } else {
            const bool isCalled = before->capture().function.has_value();
            fit_ = fitFunction(isCalled ? after : before, isCalled ? before : after, request.value(prefixOption),
                               request.job(), renames);
            summary = {fitText(fit_), trafficText(fit_.traffic)};
            warnings = fit_.warnings;
            table = fitTable(fit_);
            for (const InputMatch& match : fit_.inputs) {
                paths.push_back(isCalled && match.array ? after->arrays()[*match.array].path
                                                        : fit_.function->arrays()[match.input].path);
            }
        }
        rows.table = table;
        rows.table.rows.emplace(rows.table.rows.begin(), table.header.size(), "")->front() = "All arrays";
        rows.picks.push_back({""});
        for (std::string& path : paths) rows.picks.push_back({std::move(path)});
    }

    FigurePtr figure(std::optional<size_t> item, const Job& job) const {
        if (!comparison_) return functionFitFigure(fit_, item);
        return item ? changeFigure(*comparison_, names_, comparison_->arrays[*item], job)
                    : comparisonFigure(*comparison_, names_);
    }

    std::vector<std::string> summary;
    std::vector<std::string> warnings;
    Table table;
    Table programs;  ///< How the two runs' compiled programs differ.
    Rows rows;       ///< One for the whole, and then one for each item.

private:
    SideNames names_;
    std::optional<Comparison> comparison_;
    FunctionFit fit_;
};

ViewContent makeComparison(ViewRequest& request) {
    const ComparedCaptures sides = comparedCaptures(request);
    const std::string title = SideNames{sides.before.label, sides.after.label}.title();
    const auto difference = request.remember<Difference>(title, [&] { return Difference(sides, request); });
    const std::optional<size_t> row = difference->rows.rowOfArray(request.chosenArray());
    if (!row && request.isStrict()) fail("--array: '{}' is not among the arrays that differ", request.chosenArray());
    const auto item = row > 0 ? std::optional(*row - 1) : std::nullopt;

    ViewContent content{.figure = difference->figure(item, request.job()),
                        .table =
                            [difference, item] {
                                const Table& all = difference->table;
                                return item ? Table{all.header, {all.rows[*item]}} : all;
                            },
                        .remarks = difference->summary,
                        .warnings = difference->warnings};
    if (!item && !difference->programs.rows.empty()) {
        if (difference->table.rows.empty()) {
            content.figure =
                tableFigure({title, {"the compiled programs", difference->summary.back()}}, difference->programs);
        } else {
            content.figure = splitFigure(
                Qt::Vertical, {{tableFigure({"Compiled programs"}, difference->programs), 2}, {content.figure, 3}});
        }
    }
    if (difference->table.rows.empty()) return content;
    content.list = {difference, &difference->rows};
    content.currentRow = row.value_or(0);
    if (!item) {
        content.figureBesideList = content.figure;
        content.figure = splitFigure(Qt::Vertical, {{content.figure, 3}, {tableFigure({title}, difference->table), 2}});
    }
    return content;
}

}  // namespace

ComparePanel::ComparePanel(Session& session, const ViewSpecs& views) : ViewPanel(session, views) {
    auto* others = new QMenu(this);
    others->addAction("Files…", this, &ComparePanel::otherFilesWanted);
    others->addAction("A folder…", this, &ComparePanel::otherFolderWanted);
    addControl(menuButton("Another run", "Open a second run to compare with, or drop it on this view", others));
    connect(&session, &Session::changed, this, [this](Aspects aspects) {
        if (aspects == Aspect::Other) setOptions({{sinceOption.flag, {}}});
    });
}

ViewSpec compareView() {
    return {.id = "diff",
            .panel = "Compare",
            .options = {arrayOption, deviceOption, timeOption, againstOption, sinceOption, prefixOption, renameOption},
            .make = makeComparison,
            .isOffered = hasArrays,
            .makePanel = panelOf<ComparePanel>};
}

}  // namespace shardscope
