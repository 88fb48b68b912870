#pragma once

#include "model/analysis/plan/prediction.h"

/// How a recorded run could get under its limit on the mesh that it has.
namespace shardscope {

/// A new spec for the same array in every layer, and for its gradients and state.
struct SpecChange {
    std::string arrays;  ///< `params/layer_{0..11}/up`
    std::string before;  ///< The recorded spec, as tables write it.
    PlanRule rule;
    int64_t savedBytes = 0;  ///< What it saves on the device that was fullest when it was chosen.
};

struct FewestChanges {
    std::vector<SpecChange> changes;  ///< Largest saving first. Where they do not suffice, all that save anything.
    Plan plan;                        ///< The plan that makes the changes, with a rule for each.
    int64_t bytesBefore = 0;          ///< What the fullest device holds without the changes.
    int64_t bytesAfter = 0;
    bool suffices = false;         ///< For the state.
    std::optional<StepPeak> peak;  ///< That of a step on the recorded layout, where the state needs no change.
};

/// Splits arrays further over the mesh axes that only copy them, most saved first, until no device is over the plan's
/// limit. Of `base`, the limit, the dtypes and what it adds are used. Nothing for a capture without a mesh.
std::optional<FewestChanges> fewestChanges(const MeasuredCapture& recorded, const Plan& base, const Job& job = {},
                                           std::span<const StepPeak> peaks = {});

/// One sentence on what the changes achieve.
std::string fewestChangesText(const FewestChanges& found);
/// `found` must outlive them.
Records changeRecords(const FewestChanges& found);

}  // namespace shardscope
