"""Live optimizers, also inside wrappers and containers, with every parameter resolved to its path."""

import itertools
from collections import Counter
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import torch

from ..._model import Array, BoxLayout, Keys, MeshLayout, Optimizer, ParameterGroup
from ..adapter import Hints, Visitor
from ..introspection import is_instance
from . import deepspeed, megatron
from .meshes import mesh_of_group
from .parameters import GroupOfStrangers, ModelNotes, Parameter, visit_companion
from .tensors import dtype_name

_INNER_ATTRIBUTES = ("chained_optimizers", "optimizers", "optimizer", "_optimizer", "base_optimizer", "optim")


def is_optimizer(node: Any, hints: Hints) -> bool:
    """Whether it is an optimizer or wraps any. A learning-rate scheduler also has `.optimizer`, but no groups."""
    if isinstance(node, torch.optim.Optimizer):
        return True
    attributes = getattr(node, "__dict__", {})
    if not any(name in attributes for name in _INNER_ATTRIBUTES) or isinstance(node, type):
        return False
    has_groups = "param_groups" in attributes or hasattr(type(node), "param_groups")
    return (has_groups or hints.role == "optimizer") and any(_innermost(node, ()))


def _wrapped_by(node: Any) -> list[Any]:
    attributes = getattr(node, "__dict__", {})
    inner: Any = next((attributes[name] for name in _INNER_ATTRIBUTES if attributes.get(name) is not None), [])
    return list(inner.values() if isinstance(inner, Mapping) else inner if isinstance(inner, list | tuple) else [inner])


def _innermost(node: Any, wrappers: tuple[Any, ...]) -> Iterator[tuple[Any, ...]]:
    """For each optimizer that holds state, the chain of objects that leads to it, from the outermost to itself."""
    if any(node is each for each in wrappers):
        return
    chains = [chain for inner in _wrapped_by(node) for chain in _innermost(inner, (*wrappers, node))]
    yield from chains
    if isinstance(node, torch.optim.Optimizer) and not chains:
        yield (*wrappers, node)


def stateful(given: Any) -> list[Any]:
    """The optimizers that hold the state of an optimizer, of a wrapper, or of a list of either."""
    outers = given if isinstance(given, list | tuple) else [given]
    return [chain[-1] for outer in outers for chain in _innermost(outer, ())]


def add_optimizer(outer: Any, keys: Keys, visitor: Visitor) -> None:
    """Reads the live object, whose state is keyed by the parameters themselves, and which needs no consolidating."""
    seen = visitor.notes(ModelNotes).optimizers_seen
    chains = [chain for chain in _innermost(outer, ()) if id(chain[-1]) not in seen]
    seen.update(id(chain[-1]) for chain in chains)
    if not chains:
        return
    numbers = itertools.count()
    groups = [group for chain in chains for group in _ChainReader(chain, keys, visitor, numbers).groups()]
    inner = ", ".join(dict.fromkeys(_class_name(chain[-1]) for chain in chains if len(chain) > 1))
    visitor.optimizers.append(Optimizer("/".join(keys), _class_name(outer) + (f"({inner})" if inner else ""), groups))


class _ChainReader:
    """Reads one optimizer, with what its wrappers know about the tensors that it steps."""

    def __init__(self, chain: tuple[Any, ...], keys: Keys, visitor: Visitor, numbers: Iterator[int]) -> None:
        self._chain, self._keys, self._visitor, self._numbers = chain, keys, visitor, numbers
        self._model = visitor.notes(ModelNotes)
        zero = (each for each in chain if is_instance(each, "torch.distributed.optim", "ZeroRedundancyOptimizer"))
        self._zero = next(zero, None)
        # A wrapper such as Lookahead has state of its own; most only pass on the inner one's.
        states = (each.state for each in reversed(chain) if isinstance(each, torch.optim.Optimizer))
        self._states = list({id(state): state for state in states}.values())
        self._masters: dict[int, list[Parameter]] = {}
        for wrapper in chain[:-1]:
            found = itertools.chain(deepspeed.masters(wrapper, self._model), megatron.masters(wrapper, self._model))
            for master, tensor, share in found:
                for each in self._model.held_by(tensor):
                    self._masters.setdefault(id(master), []).append(
                        Parameter(each.array, each.keys, share or each.share)
                    )
            visitor.visit_items(
                deepspeed.gradient_buffers(wrapper).items(), ("gradients",), Hints("gradient", slot="grad")
            )

    def groups(self) -> list[ParameterGroup]:
        """ZeRO-3 empties its groups between steps, so tensors that have state and no group join theirs again."""
        listed = (self._zero or self._chain[-1]).param_groups
        members = [list(group["params"]) for group in listed]
        known = {id(tensor) for each in members for tensor in each}
        for wrapper in self._chain[:-1]:
            for number, flat in enumerate(getattr(wrapper, "fp32_partitioned_groups_flat", ())):
                if id(flat) not in known:
                    members[getattr(wrapper, "sub_group_to_group_id", {}).get(number, 0)].append(flat)
        return [self._group(group, tensors) for group, tensors in zip(listed, members, strict=True)]

    def _group(self, group: Mapping[str, Any], tensors: list[Any]) -> ParameterGroup:
        settings, owners, strangers = settings_of(group), [], []
        for tensor, given in itertools.zip_longest(tensors, group.get("param_names", ())[: len(tensors)]):
            number = next(self._numbers)
            keys = (*self._keys, "params", given or str(number))
            parameters = self._model.held_by(tensor) or self._add_master(tensor)
            may_be_a_copy = len(self._chain) > 1 and not self._zero and self._model.parameters
            if not parameters and may_be_a_copy and not self._visitor.find(tensor):
                self._add_unknown_copy(tensor, keys, settings)
                continue
            if not parameters:
                strangers.append(tensor)
                parameters = self._add_stranger(tensor, keys)
            self._add_state(tensor, parameters)
            owners += [each.array for each in parameters]
        self._model.strangers.append(GroupOfStrangers(settings, strangers))
        return ParameterGroup(settings, list(dict.fromkeys(owners)))

    def _add_master(self, tensor: Any) -> list[Parameter]:
        parameters = self._masters.get(id(tensor), [])
        for each in parameters if tensor._base is None else ():  # a view of the parameter itself is no copy
            visit_companion(self._visitor, tensor, (*self._keys, *each.keys, "master"), each, "optimizer", "master")
        return parameters

    def _add_stranger(self, tensor: Any, keys: Keys) -> list[Parameter]:
        array = self._visitor.find(tensor) or self._visitor.visit(tensor, keys, Hints("parameter"))
        if array is None:
            return []
        array.role = "parameter"
        return [Parameter(array, (array.path,))]

    def _add_unknown_copy(self, tensor: Any, keys: Keys, settings: dict[str, Any]) -> None:
        """A wrapper steps a tensor of its own, and does not say which parameters that stands for."""
        settings.setdefault("unresolved_params", []).append(keys[-1])
        settings["flat_state"] = True
        self._visitor.warner.warn(
            "unknown master copies",
            f"cannot tell which parameters the tensors inside this {type(self._chain[0]).__name__} stand for, so they "
            "and their state are recorded without an owner",
        )
        slots = {
            "master": tensor,
            **{slot: value for each in self._states for slot, value in each.get(tensor, {}).items()},
        }
        for slot, value in slots.items():
            self._visitor.visit(as_array(value), (*self._keys, keys[-1], str(slot)), Hints("optimizer", slot=str(slot)))

    def _add_state(self, tensor: Any, parameters: list[Parameter]) -> None:
        for place, parameter in enumerate(parameters):
            if self._zero:
                self._spread_over_zero_group(parameter.array)
            for slot, value in (item for state in self._states for item in state.get(tensor, {}).items()):
                value, keys = as_array(value), (*self._keys, *parameter.keys, str(slot))
                follows = (
                    parameter.share and isinstance(value, torch.Tensor) and value.numel() == parameter.share.tensor_size
                )
                if self._zero:  # its state is on one rank alone
                    owner = parameter.array
                    self._visitor.visit(value, keys, Hints("optimizer", owner, str(slot), shared=not owner.local))
                elif place == 0 or follows:  # a flat tensor's one step count goes with its first parameter
                    visit_companion(self._visitor, value, keys, parameter, "optimizer", str(slot))

    def _spread_over_zero_group(self, array: Array) -> None:
        """ZeroRedundancyOptimizer keeps every parameter equal on all the ranks of its group."""
        assert self._zero
        mesh = mesh_of_group(self._zero.process_group)
        if mesh.devices.size > 1 and isinstance(array.layout, BoxLayout):
            array.layout = MeshLayout(mesh, split="nested", source="replicated")
            array.local, array.described_by = False, int(mesh.devices[0])


def mark_stale_groups(visitor: Visitor) -> None:
    """Sets `stale_params` where an optimizer steps tensors that the model has replaced, as `fully_shard` does.

    Those are tensors of no captured module, which have the shape and dtype of parameters that no optimizer trains.
    """
    model = visitor.notes(ModelNotes)
    trained = {array for optimizer in visitor.optimizers for group in optimizer.groups for array in group.parameters}
    left_out = (each.array for each in model.parameters if each.array.requires_grad and each.array not in trained)
    kinds = Counter((array.shape, array.dtype) for array in left_out)
    for settings, tensors in model.strangers:
        stale = Counter((tuple(each.shape), dtype_name(each.dtype)) for each in tensors) & kinds
        if tensors and 2 * stale.total() > len(tensors):
            settings["stale_params"] = stale.total()
            kinds -= stale


def _class_name(optimizer: Any) -> str:
    kind = type(optimizer)
    module = kind.__module__.rpartition(".")[0] if kind.__module__.startswith("torch.") else kind.__module__
    return f"{module}.{kind.__qualname__}"


def settings_of(group: Mapping[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in group.items() if name not in ("params", "param_names")}


def as_array(value: Any) -> Any:
    return np.array(value) if isinstance(value, int | float) else value  # SparseAdam counts steps in Python
