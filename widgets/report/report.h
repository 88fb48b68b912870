#pragma once

#include "model/analysis/checks/findings.h"
#include "model/data/run_context.h"
#include "widgets/canvas/canvas.h"

namespace shardscope {

/// What a report says, worked out on any thread. Its length is bounded whatever the size of the run.
struct Report {
    /// Live bytes by where they came from. A page lets its reader open it level by level; a PDF has only the figure.
    struct Flame {
        std::string name;
        int64_t bytes = 0;
        std::vector<Flame> parts;
    };
    struct Section {
        std::string heading;  ///< Any part of a section may be empty.
        std::string text;
        FigurePtr figure;
        double figureHeight = 0;
        Table table;
        std::optional<Flame> flame;
        std::string anchor;  ///< The name by which a page's links reach the section.
        /// Per row of the table, the anchor of the figure that shows it, or nothing.
        std::vector<std::string> rowLinks;
        /// Per row of the table, the severity that colours its first cell. May be empty.
        std::vector<Severity> severities;
        bool hasFilter = false;  ///< A table so long that it needs a filter, and so is left out of a PDF.
    };

    std::string title;
    std::string subtitle;
    std::vector<Section> sections;
};

Report composeReport(const RunContext& context, const Thresholds& thresholds = {}, const Job& job = {});

}  // namespace shardscope
