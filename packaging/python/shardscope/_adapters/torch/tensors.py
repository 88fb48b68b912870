"""Looks inside tensors without running an operator on them."""

from collections.abc import Iterator
from typing import Any

import torch
from torch._subclasses.fake_tensor import FakeTensor

from .layouts import is_dtensor, is_sharded_tensor

_SHORT_TYPES = {"bfloat": "bf", "float": "f", "uint": "u", "int": "s", "complex": "c", "bool": "pred"}


def is_fake(tensor: Any) -> bool:
    return isinstance(tensor, FakeTensor)


def device_of(tensor: Any) -> Any:
    """`tensor.device`, which a fake tensor would answer through the dispatcher."""
    return tensor.fake_device if is_fake(tensor) else tensor.device


def in_fake_mode() -> bool:
    """Whether this thread makes fake tensors, as it does in a dry run."""
    return torch._C._get_dispatch_mode(torch._C._TorchDispatchModeKey.FAKE) is not None


def dtype_name(dtype: Any) -> str:
    return str(dtype).removeprefix("torch.")


def type_label(tensor: Any) -> str:
    """Such as `bf16[4096,1024]`."""
    name = dtype_name(tensor.dtype)
    name = next(
        (short + name.removeprefix(long) for long, short in _SHORT_TYPES.items() if name.startswith(long)), name
    )
    return f"{name}[{','.join(map(str, tensor.shape))}]"


def inner_tensors(tensor: Any) -> dict[str, Any]:
    """The tensors that really hold the memory of a sparse or wrapped one, other than a distributed one."""
    if is_sharded_tensor(tensor) or is_dtensor(tensor):
        return {}
    if hasattr(tensor, "__tensor_flatten__"):
        inner = {name: getattr(tensor, name) for name in tensor.__tensor_flatten__()[0]}
        return {name: each for name, each in inner.items() if isinstance(each, torch.Tensor)}
    if tensor.layout == torch.sparse_coo:
        return {"indices": tensor._indices(), "values": tensor._values()}
    if tensor.layout in (torch.sparse_csr, torch.sparse_bsr):
        return {"crow_indices": tensor.crow_indices(), "col_indices": tensor.col_indices(), "values": tensor.values()}
    if tensor.layout in (torch.sparse_csc, torch.sparse_bsc):
        return {"ccol_indices": tensor.ccol_indices(), "row_indices": tensor.row_indices(), "values": tensor.values()}
    return {}


def dense_tensors(value: Any) -> Iterator[Any]:
    """The tensors with a storage of their own in a tensor of any kind, or in lists, tuples and dicts of them."""
    if not isinstance(value, torch.Tensor):
        for each in value.values() if isinstance(value, dict) else value if isinstance(value, list | tuple) else ():
            yield from dense_tensors(each)
    elif type(value) in (torch.Tensor, torch.nn.Parameter, FakeTensor) and value.layout == torch.strided:
        if torch._C._has_storage(value):  # it has none inside vmap
            yield value
    elif is_dtensor(value):
        yield from dense_tensors(value._local_tensor)
    elif not is_sharded_tensor(value) and not torch.nn.parameter.is_lazy(value):
        if inner := inner_tensors(value):
            yield from dense_tensors(inner)
        elif value.layout == torch.strided and torch._C._has_storage(value):
            yield value
