#pragma once

#include "widgets/viewspec/view_spec.h"

/// The statistics that `stats=True` records.
namespace shardscope {

/// As a table of all arrays, or of the selected array's shards.
ViewSpec statsView();
/// The selected array's, from capture to capture.
ViewSpec trendView();

}  // namespace shardscope
