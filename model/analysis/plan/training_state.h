#pragma once

#include "model/analysis/plan/plan.h"

/// What training adds to a model's parameters, and the types that it keeps them in.
namespace shardscope {

/// `gradients,adam`, as Plan::training has it. The Error for an unknown name lists the known ones.
std::vector<std::string> parseTraining(std::string_view text);
/// `parameters=bf16,optimizer=f32`, as Plan::dtypes has it.
std::map<Role, Dtype> parseRoleDtypes(std::string_view text);
/// A text that parseRoleDtypes() reads back.
std::string roleDtypesText(const std::map<Role, Dtype>& dtypes);

/// The row of the parameter that owns this state. State under one name of a tied weight belongs to the weight itself.
ArrayRow owningWeight(const std::vector<Array>& arrays, const Array& state);

/// Appends what the plan adds to each parameter that lacks it, and changes the recorded arrays' types as it says. An
/// added array has its parameter as `owner`, and no sharding. Gives the warnings.
std::vector<std::string> addTrainingState(const Plan& plan, std::vector<Array>& arrays);

/// `gradients and optimizer state`, for whichever of them the arrays lack; empty if they have both.
std::string missingTrainingState(const std::vector<Array>& arrays, const std::vector<std::string>& training);

}  // namespace shardscope
