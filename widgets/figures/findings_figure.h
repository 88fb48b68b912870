#pragma once

#include "model/analysis/findings.h"
#include "widgets/figures/exhibit.h"

namespace shardscope {

Exhibit findingsExhibit(const std::shared_ptr<const Findings>& findings, const InventoryPtr& inventory,
                        const std::string& title = "Findings");

}  // namespace shardscope
