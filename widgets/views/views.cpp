#include "widgets/views/views.h"

#include "widgets/views/arrays/arrays_view.h"
#include "widgets/views/collectives/collectives_view.h"
#include "widgets/views/compare/compare_view.h"
#include "widgets/views/devices/devices_view.h"
#include "widgets/views/devices/holdings_view.h"
#include "widgets/views/explain/explain_views.h"
#include "widgets/views/findings/findings_view.h"
#include "widgets/views/layout/layout_view.h"
#include "widgets/views/lookup/lookup_view.h"
#include "widgets/views/memory/memory_view.h"
#include "widgets/views/optimizer/optimizer_view.h"
#include "widgets/views/peak/peak_view.h"
#include "widgets/views/plan/plan_view.h"
#include "widgets/views/stats/stats_views.h"
#include "widgets/views/values/values_view.h"

namespace shardscope {

const std::vector<ViewSpec>& allViews() {
    static const std::vector<ViewSpec> views{
        // Docks on the left
        arraysView(),
        findingsView(),
        // Tabs
        layoutView(),
        peakView(),
        treemapView(),
        rolesView(),
        outlierView(),
        growthView(),
        collectivesView(),
        valuesView(),
        statsView(),
        trendView(),
        optimizerView(),
        lookupView(),
        compareView(),
        planView(),
        // Docks on the right and below
        devicesView(),
        holdingsView(),
        memoryView(),
    };
    return views;
}

const ViewSpec& viewNamed(std::string_view id) {
    return allViews().at(std::ranges::find(allViews(), id, &ViewSpec::id) - allViews().begin());
}

}  // namespace shardscope
