#pragma once

#include <array>

#include "model/analysis/plan/assignment.h"
#include "model/core/records.h"

namespace shardscope {

/// The sentence to show with any prediction.
constexpr std::string_view predictionNotice =
    "A prediction of array bytes only: activations, temporary buffers and padding are not counted.";

/// An array's first axis that the plan cuts into unequal pieces.
struct UnevenAxis {
    ArrayRow array = 0;
    size_t axis = 0;
    int64_t pieces = 1;
};

/// The most that one device needs during a step, from a compiled program or a dry run.
struct StepPeak {
    std::string name;               ///< `the program jit_step`, `the dry run`
    std::vector<PlannedAxis> mesh;  ///< What it was compiled or run for.
    int64_t bytes = 0;
    bool exact = true;
};

/// One device's bytes for each Role.
using RoleBytes = std::array<int64_t, roleCount>;

struct Prediction {
    /// Row for row the recorded arrays, without stats or values, and then those that the plan adds. Its devices carry
    /// the plan's memory limit, and its capture is marked as a prediction.
    MeasuredCapturePtr measured;
    std::vector<SpecOrigin> origins;   ///< Where each array's sharding comes from.
    std::vector<int64_t> ruleMatches;  ///< For each rule, the arrays that it gave their spec.
    std::vector<UnevenAxis> uneven;    ///< Every array with such an axis; `warnings` names the first few.
    std::vector<DeviceId> overLimit;   ///< The devices whose arrays alone take more than their limit.
    std::vector<std::string> warnings;
    MeshPtr mesh;              ///< The plan's mesh, or else the capture's most used one; null if there is neither.
    std::string missingState;  ///< `gradients and optimizer state`, as far as training needs them and they are absent.
    std::optional<StepPeak> peak;  ///< Only where the run has a step that was made for this very layout.
    std::string peakOmission;      ///< Why a peak for this mesh is not counted, if so. It is among `warnings` too.
};

/// Applies a plan, or throws PlanError. The time is linear in the arrays, plus linear in the devices for each distinct
/// spec.
Prediction predict(const MeasuredCapture& recorded, const Plan& plan, const Job& job = {},
                   std::span<const StepPeak> peaks = {});

/// The position in its devices of the first that holds most. The capture must have a device.
size_t fullestDevice(const MeasuredCapture& measured);
RoleBytes bytesByRole(const MeasuredCapture& measured, DeviceId device);

/// `rule 2`, `follows params/w`, `kept` ….
std::string originText(const Prediction& prediction, ArrayRow array);
/// `the state fits, and leaves 12 GiB of 80 GiB for activations`, or what the step's peak leaves or lacks.
std::string headroomText(int64_t bytes, int64_t limit, const std::optional<StepPeak>& peak);
/// predictionNotice, or what a step's peak leaves out where there is one.
std::string_view noticeFor(const std::optional<StepPeak>& peak);
/// A peak's `name`, `bytes` and `exact`; unknown for none.
FieldValue peakValue(const std::optional<StepPeak>& peak);
/// One sentence: what the fullest device holds, beside the recorded figure and against the limit.
std::string verdictText(const MeasuredCapture& recorded, const Prediction& prediction);
/// One sentence: the bytes of each role, and what training needs besides.
std::string countedText(const RoleBytes& bytes, std::string_view missingState);

/// The predicted figures beside the recorded ones. Their keys are those that `plan` adds to the JSON of `inspect`.
Records plannedDeviceRecords(const MeasuredCapture& recorded, const Prediction& prediction);
Records plannedArrayRecords(const MeasuredCapture& recorded, const Prediction& prediction);
Table plannedDevicesTable(const MeasuredCapture& recorded, const Prediction& prediction);
Table plannedArraysTable(const MeasuredCapture& recorded, const Prediction& prediction);

}  // namespace shardscope
