"""Checksums of the user's code, so that runs with other functions are not taken for alike."""

from __future__ import annotations

import dis
import functools
import hashlib
import inspect
import sysconfig
from collections.abc import Iterator, Mapping
from contextlib import suppress
from types import CodeType, FunctionType, MethodType
from typing import Any

import numpy as np

from . import _core
from ._model import Model
from ._wrappers import PASSIVE, kind, layers

_PLAIN = bool | int | float | complex | str | bytes | np.generic | None
_METHODS = ("__call__", "act", "observe", "begin_episode", "step", "reset")
_NOT_OF_THE_SYSTEM = ("env", "render_mode", "seed")
_LIBRARIES = tuple(sysconfig.get_path(name) for name in ("stdlib", "purelib", "platlib"))
_MOST_DEPTH = 8


def fingerprint(part: Any) -> str:
    """It follows a function's code, and the values and functions that the code refers to.

    For an object it follows the methods, and the attributes that its constructor takes. Whatever
    else an object holds is taken for its state.
    """
    return hashlib.sha256("\0".join(_describe(part, 0)).encode()).hexdigest()[:8]


def environment_fingerprint(env: Any) -> str:
    active = [layer for layer in layers(env) if kind(layer) not in PASSIVE]
    made_with = [getattr(layer, "_saved_kwargs", None) for layer in active]
    spec = getattr(getattr(env, "unwrapped", env), "spec", None)
    arguments = {
        k: v for k, v in getattr(spec, "kwargs", {}).items() if k not in _NOT_OF_THE_SYSTEM
    }
    return fingerprint([active, made_with, arguments])


def _describe(part: Any, depth: int) -> Iterator[str]:
    if isinstance(part, _PLAIN):
        yield repr(part)
    elif isinstance(part, np.ndarray) and part.dtype != object:
        yield hashlib.sha256(part.tobytes()).hexdigest()
    elif isinstance(part, _core.FeatureMap):
        yield " ".join(
            f"{v:.6g}" for v in part(np.sin(np.arange(3.0 * part.inputs)).reshape(3, -1)).flat
        )
    elif isinstance(part, Model):
        yield hashlib.sha256(part._record().to_bytes("model")).hexdigest()
    elif isinstance(part, set | frozenset):
        yield from sorted("".join(_describe(item, depth + 1)) for item in part)
    else:
        yield str(getattr(part, "__qualname__", getattr(part, "__name__", type(part).__name__)))
        for inner in _contents(part) if depth < _MOST_DEPTH else ():
            yield from _describe(inner, depth + 1)


def _contents(part: Any) -> list[Any]:
    if isinstance(part, list | tuple):
        return list(part)
    if isinstance(part, Mapping):
        return list(part.items())
    if isinstance(part, CodeType):
        return [part.co_code, part.co_consts, part.co_names]
    if isinstance(part, FunctionType):
        if part.__code__.co_filename.startswith(_LIBRARIES) and not part.__closure__:
            return []  # the name of an installed function stands for it
        return [part.__code__, part.__defaults__, part.__kwdefaults__, *_referred_to(part)]
    if isinstance(part, MethodType):
        return [part.__func__, part.__self__]
    if isinstance(part, functools.partial):
        return [part.func, part.args, part.keywords]
    if inspect.ismodule(part) or inspect.isclass(part) or not hasattr(part, "__dict__"):
        return []
    own, constructor = vars(part), getattr(type(part).__init__, "__code__", None)
    names = (
        constructor.co_varnames[: constructor.co_argcount + constructor.co_kwonlyargcount]
        if constructor
        else own
    )
    attributes = [own.get(n, own.get(f"_{n}")) for n in names if n not in _NOT_OF_THE_SYSTEM]
    methods = (getattr(type(part), name, None) for name in _METHODS)
    return [*attributes, *(m.__code__ for m in methods if isinstance(m, FunctionType))]


def _instructions(code: CodeType) -> Iterator[dis.Instruction]:
    yield from dis.get_instructions(code)
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _instructions(constant)


def _referred_to(function: FunctionType) -> list[Any]:
    """The outer variables that a function reads, but for the counters and logs that it keeps."""
    steps = list(_instructions(function.__code__))
    assigned = {step.argval for step in steps if step.opname in ("STORE_GLOBAL", "STORE_DEREF")}
    fills = any(
        step.opname == "STORE_SUBSCR"
        or (step.opname != "LOAD_CONST" and step.argval in ("append", "extend", "add"))
        for step in steps
    )
    values = {
        s.argval: function.__globals__.get(s.argval) for s in steps if s.opname == "LOAD_GLOBAL"
    }
    for name, cell in zip(function.__code__.co_freevars, function.__closure__ or (), strict=True):
        with suppress(ValueError):  # it has not been assigned yet
            values[name] = cell.cell_contents
    return [
        value
        for name, value in values.items()
        if name not in assigned and not (fills and isinstance(value, list | dict | set))
    ]
