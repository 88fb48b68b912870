#include "widgets/figures/findings_figure.h"

#include "widgets/figures/captions.h"
#include "widgets/figures/simple_figures.h"
#include "widgets/figures/table_figure.h"

namespace shardscope {

Exhibit findingsExhibit(const std::shared_ptr<const Findings>& findings, const InventoryPtr& inventory,
                        const std::string& title) {
    Frame frame{.title = title, .facts = {findings->summary(), captureFact(*inventory)}, .notes = findings->unjudged};
    return {findings->ranked.empty() ? messageFigure("Nothing to report", {}, frame)
                                     : tableFigure(frame, findingsTable(*findings)),
            [=] { return occurrencesTable(*findings, *inventory); }};
}

}  // namespace shardscope
