#include "model/io/formats/xla_analysis/dataflow.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <numeric>

#include "model/programs/limits.h"

namespace shardscope::hlo {
namespace {

/// Such an instruction runs its computations one instruction at a time, each with buffers of its own.
bool runsInSequence(std::string_view opcode) {
    return opcode == "while" || opcode == "call" || opcode == "conditional" || opcode == "async-start";
}

/// A copy has a buffer of its own, but the members of a copied tuple are the operand's.
bool showsFirstOperand(std::string_view opcode) {
    return opcode == "bitcast" || opcode == "while" || opcode == "copy" || opcode == "opt-barrier" ||
           opcode == "add-dependency" || opcode == "domain" || opcode == "all-reduce-done" ||
           opcode.ends_with("-update");
}

void appendTypes(const Module& module, TypeId id, std::vector<TypeId>& types) {
    types.push_back(id);
    for (const TypeId member : module.types[id].members) appendTypes(module, member, types);
}

}  // namespace

Dataflow::Dataflow(const Module& module)
    : module_(module),
      steps_(module.instructions.size(), none),
      computationSteps_(module.computations.size()),
      callers_(module.computations.size()) {
    const auto count = InstructionId(module.instructions.size());
    for (InstructionId id = 0; id < count; ++id) {
        if (module[id].opcode == "async-done" || module[id].opcode == "async-update") continue;
        for (const ComputationId called : module[id].calls) callers_[called].push_back(id);
        if (isArgument(id)) arguments_.push_back(id);
    }
    std::ranges::stable_sort(arguments_, {}, [&](InstructionId id) { return module[id].number; });
    if (module.entry != none) appendToOrder(module.entry, 1);
    numberPositions();

    for (InstructionId id = 0; id < count; ++id) linkSources(id);
    std::ranges::stable_sort(links_, {}, &std::pair<Position, Position>::first);
    firstSources_.assign(positionCount() + 1, 0);
    for (const auto& [shown, source] : std::exchange(links_, {})) {
        ++firstSources_[shown + 1];
        sources_.push_back(source);
    }
    std::partial_sum(firstSources_.begin(), firstSources_.end(), firstSources_.begin());
}

void Dataflow::appendToOrder(ComputationId id, int depth) {
    if (computationSteps_[id].size() > 0) return;
    limits::require(depth, limits::callDepth, "levels of calls");
    const int64_t start = std::ssize(order_);
    for (const InstructionId instruction : module_.computations[id].schedule) {
        if (runsInSequence(module_[instruction].opcode)) {
            for (const ComputationId called : module_[instruction].calls) appendToOrder(called, depth + 1);
        }
        steps_[instruction] = int32_t(order_.size());
        order_.push_back(instruction);
    }
    computationSteps_[id] = {start, std::ssize(order_)};
}

void Dataflow::numberPositions() {
    for (InstructionId id = 0; id < std::ssize(module_.instructions); ++id) {
        limits::require(std::ssize(types_) + module_.typeOf(id).nodeCount, limits::instructionResults,
                        "results of instructions");
        firstPositions_.push_back(Position(types_.size()));
        appendTypes(module_, module_[id].type, types_);
        owners_.resize(types_.size(), id);
    }
    firstPositions_.push_back(Position(types_.size()));
}

void Dataflow::link(Position shown, Position source) {
    if (shown == none || source == none || typeAt(shown).nodeCount != typeAt(source).nodeCount) return;
    for (int32_t node = 0; node < typeAt(shown).nodeCount; ++node) links_.emplace_back(shown + node, source + node);
    limits::require(std::ssize(links_), limits::instructionResults, "results that are passed on");
}

void Dataflow::linkSources(InstructionId id) {
    const Instruction& instruction = module_[id];
    const std::string_view opcode = instruction.opcode;
    const Position result = resultOf(id);
    if (opcode == "parameter") {
        linkParameter(id);
    } else if (opcode == "call" || opcode == "conditional") {
        for (const ComputationId called : instruction.calls) link(result, resultOf(module_.rootOf(called)));
    } else if (instruction.operands.empty()) {
        if (opcode == "async-start") linkAsynchronous(id);
    } else if (opcode == "get-tuple-element") {
        link(result, member(resultOf(instruction.operands[0]), instruction.number));
    } else if (opcode == "tuple") {
        for (int64_t number = 0; number < std::ssize(instruction.operands); ++number) {
            link(member(result, number), resultOf(instruction.operands[number]));
        }
    } else if (showsFirstOperand(opcode)) {
        if (opcode != "copy" || typeAt(result).isTuple()) link(result, resultOf(instruction.operands[0]));
    } else {
        linkAsynchronous(id);
    }
}

void Dataflow::linkParameter(InstructionId id) {
    const Instruction& parameter = module_[id];
    for (const InstructionId callerId : callers_[parameter.computation]) {
        const Instruction& caller = module_[callerId];
        if (!runsInSequence(caller.opcode)) return;
        const int64_t branch = std::ranges::find(caller.calls, parameter.computation) - caller.calls.begin();
        const auto operand = size_t(caller.opcode == "conditional" ? 1 + branch : parameter.number);
        if (operand < caller.operands.size()) link(resultOf(id), resultOf(caller.operands[operand]));
    }
}

/// Most starts give (operands, result, …), and a copy-start (result, operand, …).
void Dataflow::linkAsynchronous(InstructionId id) {
    const Instruction& instruction = module_[id];
    const std::string_view opcode = instruction.opcode;
    const Position result = resultOf(id);
    const Position first = instruction.operands.empty() ? none : resultOf(instruction.operands[0]);
    if (opcode == "copy-start") {
        link(member(result, 1), first);
    } else if (opcode == "send") {
        link(member(result, 0), first);
    } else if (opcode == "recv-done") {
        link(member(result, 0), member(first, 0));
    } else if (opcode.ends_with("-done")) {
        link(result, member(first, opcode == "copy-done" ? 0 : 1));
    } else if (opcode.ends_with("-start") && opcode != "all-reduce-start") {
        const Position operands = member(result, 0);
        if (operands != none && !typeAt(operands).isTuple()) link(operands, first);
        for (int64_t number = 0; number < std::ssize(instruction.operands); ++number) {
            link(member(operands, number), resultOf(instruction.operands[number]));
        }
        if (opcode == "async-start") link(member(result, 1), resultOf(module_.rootOf(instruction.calls[0])));
    }
}

InstructionId Dataflow::callerOf(ComputationId id, std::string_view opcode) const {
    // A computation is run in one way, so its first caller tells.
    return !callers_[id].empty() && module_[callers_[id][0]].opcode == opcode ? callers_[id][0] : none;
}

bool Dataflow::isArgument(InstructionId id) const {
    return module_[id].computation == module_.entry && module_[id].opcode == "parameter";
}

InstructionId Dataflow::argument(int64_t number) const {
    const auto found = std::ranges::lower_bound(arguments_, number, {}, [&](auto id) { return module_[id].number; });
    return found != arguments_.end() && module_[*found].number == number ? *found : none;
}

Position Dataflow::member(Position tuple, int64_t number) const {
    if (tuple == none || number < 0 || number >= std::ssize(typeAt(tuple).members)) return none;
    return tuple + typeAt(tuple).memberNodes[number];
}

Position Dataflow::find(InstructionId id, const TupleIndex& index) const {
    Position position = id == none ? none : resultOf(id);
    for (const int64_t number : index) position = member(position, number);
    return position;
}

Position Dataflow::counterpart(Position position, InstructionId other) const {
    const InstructionId own = instructionAt(position);
    if (module_.typeOf(own).nodeCount != module_.typeOf(other).nodeCount) return none;
    return resultOf(other) + position - resultOf(own);
}

std::vector<Position> Dataflow::arraysIn(Position position) const {
    std::vector<Position> arrays;
    if (position == none) return arrays;
    for (Position node = position; node < position + typeAt(position).nodeCount; ++node) {
        if (!typeAt(node).isTuple()) arrays.push_back(node);
    }
    return arrays;
}

std::string Dataflow::nameOf(Position position) const {
    const InstructionId id = instructionAt(position);
    TupleIndex index;
    for (Position tuple = resultOf(id); tuple != position; tuple = member(tuple, index.back())) {
        const std::vector<int32_t>& nodes = typeAt(tuple).memberNodes;
        index.push_back(std::ranges::upper_bound(nodes, position - tuple) - nodes.begin() - 1);
    }
    if (index.empty()) return std::string(module_[id].name);
    return fmt::format("{}{{{}}}", module_[id].name, fmt::join(index, ","));
}

std::span<const Position> Dataflow::sourcesOf(Position position) const {
    return std::span(sources_).subspan(firstSources_[position], firstSources_[position + 1] - firstSources_[position]);
}

}  // namespace shardscope::hlo
