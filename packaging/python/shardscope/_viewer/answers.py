"""The viewer's `summary` and `check`, as objects."""

import dataclasses
import json
from dataclasses import dataclass
from typing import Any, NoReturn

from .executable import Reply, pass_on_warnings
from .inputs import Inputs, inputs_of


@dataclass(frozen=True, repr=False)
class Summary:
    """Prints as `text`. `data` is the same answer as `shardscope summary --json` gives it."""

    text: str
    data: dict[str, Any]

    def __repr__(self) -> str:
        return self.text


@dataclass(frozen=True)
class Finding:
    """One thing that is wrong with one array or device. What does not apply is None."""

    kind: str
    severity: str
    message: str
    bytes: int | None = None
    array: str | None = None
    device: int | None = None
    source: str | None = None


@dataclass(frozen=True, repr=False)
class Verdict:
    """Prints as `text`. `data` is the same answer as `shardscope check --json` gives it.

    `passed` says that no finding is at or above `fail_on`. `unjudged` says what could not be checked.
    """

    passed: bool
    findings: list[Finding]
    unjudged: list[str]
    text: str
    data: dict[str, Any]

    def __repr__(self) -> str:
        return self.text

    def __bool__(self) -> NoReturn:
        raise TypeError("a verdict could be true for passing or for having findings; test .passed or .findings")


def summary(x: Any, /, **options: Any) -> Summary:
    """Puts `x` in a screenful: its meshes, bytes by role, kinds of array, peak and findings.

    `x` is an array, a tree, a module, a lowered or compiled JAX function, or the path or paths of a run.
    The options are those of `Recorder.capture`, such as `optimizer`, and the flags of `shardscope summary`.
    """
    with inputs_of(x, options) as inputs:
        reply, data = _text_and_json(inputs, "summary")
    pass_on_warnings(reply)
    return Summary(reply.output, data)


def check(x: Any, /, **options: Any) -> Verdict:
    """Finds what is wrong with `x`, which is anything that `summary` takes.

    The options are those of `Recorder.capture`, such as `optimizer` and `stats`, and the flags of `shardscope check`,
    such as `limit="80GiB"`, `fail_on="warning"` and `expect=["up$=P('fsdp', 'tensor')"]`.
    """
    with inputs_of(x, options) as inputs:
        reply, data = _text_and_json(inputs, "check")
    pass_on_warnings(reply)
    names = [field.name for field in dataclasses.fields(Finding)]
    findings = [Finding(**{name: each[name] for name in names if name in each}) for each in data["findings"]]
    return Verdict(not reply.found_something, findings, data["unjudged"], reply.output, data)


def _text_and_json(inputs: Inputs, command: str) -> tuple[Reply, dict[str, Any]]:
    reply = inputs.ask(command, inputs.flags)
    return reply, json.loads(inputs.ask(command, inputs.flags | {"json": True}).output)
