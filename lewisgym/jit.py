"""How kernels are compiled and cached. Numba loads with this module, so nothing imports it before a kernel is needed.

Numba's own cache looks only at a kernel's file, and so goes on running the old version of a helper, a constant or a
named tuple from any other. Here a cached kernel is named by all that is compiled into it.
"""

import contextlib
import functools
import hashlib
import inspect
import pickle
import sys
import uuid
import zlib
from collections.abc import Callable, Iterator
from pathlib import Path
from types import CodeType
from typing import Any

import numba
import numpy as np
from numba.core import caching, codegen, compiler, serialize
from numba.extending import register_jitable


def cached(**options: Any) -> Callable[[Any], Any]:
    """Return a decorator like `numba.njit(cache=True, **options)`, whose cache is never stale and never fails."""

    def decorate(function: Any) -> Any:
        # Without the interpreter's lock, another thread can stop the process while a kernel runs.
        dispatcher = numba.njit(error_model="numpy", **{"nogil": True} | options)(function)
        dispatcher._cache = _KernelCache(function, dispatcher)
        return dispatcher

    return decorate


def helper(**options: Any) -> Callable[[Any], Any]:
    """Return a decorator that lets kernels call a function, which from Python runs as it is written."""

    def decorate(function: Any) -> Any:
        function.targetoptions = options | {"helper": True}  # As on a kernel, for the cache's key.
        return register_jitable(error_model="numpy", pipeline_class=_HelperCompiler, **options)(function)

    return decorate


class _HelperLibrary(codegen.JITCodeLibrary):
    """Leaves optimizing and assembling a helper to the kernel that links it.

    Numba would do both for each helper, and again for each level of its callers, which is half the time of a compile.
    """

    def _optimize_final_module(self) -> None:
        for function in self._final_module.functions:
            if not function.is_declaration and function.linkage.name == "external":
                function.linkage = "linkonce_odr"  # The optimizer drops such a function if nothing calls it.
        self._shared_module = self._final_module.clone()
        super()._optimize_final_module()


class _HelperCompiler(compiler.Compiler):
    def compile_extra(self, function: Any) -> Any:
        self.state.library = _HelperLibrary(self.state.targetctx.codegen(), function.__qualname__)
        return super().compile_extra(function)


class _KernelCache(caching.NullCache):
    """Keeps each compiled version in a file of its own. A file that cannot be read or written only costs time."""

    def __init__(self, function: Any, dispatcher: Any) -> None:
        self._function, self._dispatcher = function, dispatcher

    @functools.cached_property
    def _format(self) -> Any:
        return caching.CompileResultCacheImpl(self._function)

    def _path(self, signature: Any, codegen: Any) -> Path:
        machine = sys.version, numba.__version__, np.__version__, numba.config.BOUNDSCHECK, codegen.magic_tuple()
        parts = [machine, *_layouts(signature), *_ingredients(self._dispatcher, (), set())]
        key = hashlib.sha256(repr(parts).encode()).hexdigest()[:24]
        return Path(self._format.locator.get_cache_path(), f"{self._function.__name__}-{key}.nbc")

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        target_context.refresh()
        with contextlib.suppress(OSError, RuntimeError, zlib.error):  # RuntimeError: no folder can be written.
            packed = zlib.decompress(self._path(sig, target_context.codegen()).read_bytes())
            return self._format.rebuild(target_context, pickle.loads(packed))

    def save_overload(self, sig: Any, data: Any) -> None:
        with contextlib.suppress(OSError, RuntimeError):
            if self._format.check_cachable(data):
                path = self._path(sig, data.codegen)
                draft = path.with_suffix(f".{uuid.uuid4().hex}")
                draft.write_bytes(zlib.compress(serialize.dumps(self._format.reduce(data)), 1))
                draft.replace(path)


def _layouts(types: Any) -> Iterator[object]:
    """Yield the arguments' types, with the order of the fields of each named tuple."""
    for each in getattr(types, "args", types):
        yield str(each), getattr(each, "fields", None), getattr(getattr(each, "instance_class", None), "__module__", "")
        yield from _layouts(getattr(each, "types", ()))
        if hasattr(each, "dispatcher"):
            yield from _ingredients(each.dispatcher, (), set())


def _ingredients(value: Any, names: tuple[str, ...], seen: set[object]) -> Iterator[object]:
    """Yield all that Numba freezes into code which mentions `value`. Of a module, it may read the `names`."""
    function = inspect.unwrap(value) if callable(value) else value
    if inspect.isfunction(function):
        yield function.__module__, function.__qualname__, _options(value)
        if function not in seen and function.__module__.partition(".")[0] not in ("numpy", "numba"):
            seen.add(function)
            yield from _function_ingredients(function, seen)
            if function is value and not _options(value):  # The stub of an overload, which its file implements.
                yield Path(function.__code__.co_filename).read_bytes()
    elif isinstance(value, CodeType):
        yield value.co_code, value.co_names, value.co_varnames
        yield from _ingredients(value.co_consts, names, seen)
    elif inspect.ismodule(value):
        yield value.__name__
        if (value, names) not in seen:
            seen.add((value, names))
            yield from _ingredients([vars(value)[name] for name in names if name in vars(value)], names, seen)
    elif isinstance(value, tuple | list):
        yield len(value), getattr(value, "_fields", None)
        for each in value:
            yield from _ingredients(each, names, seen)
    elif isinstance(value, np.ndarray):
        yield value.dtype, value.shape, value.tobytes()
    elif isinstance(value, type):
        yield value, [getattr(value, part, None) for part in ("_fields", "_field_defaults", "__members__")]
    else:
        yield value.__name__ if callable(value) and hasattr(value, "__name__") else value


def _function_ingredients(function: Any, seen: set[object]) -> Iterator[object]:
    codes = [function.__code__]
    for code in codes:
        codes += filter(inspect.iscode, code.co_consts)
    names = tuple(name for code in codes for name in code.co_names)
    mentioned = [function.__globals__[name] for name in names if name in function.__globals__]
    enclosed = [cell.cell_contents for cell in function.__closure__ or ()]
    return _ingredients([function.__code__, function.__defaults__, mentioned, enclosed], names, seen)


def _options(function: Any) -> list[object]:
    options = getattr(function, "targetoptions", {})
    return [(name, sorted(value) if isinstance(value, set) else value) for name, value in options.items()]


kernel = cached(fastmath=False)
vectorized = cached(fastmath={"reassoc", "contract", "nsz"})
"""Lets sums be reordered. Only for a kernel that no other calls: each caller would compile its own copy, and the
rounding would depend on which was loaded first."""
subroutine = helper(fastmath=False, forceinline=False, _nrt=True)
"""Lets kernels call a function that Python has no need of. That compiles much sooner than another kernel would."""

# What allocates nothing can go without reference counts, which would cost more than a round's own work.
_LEAN = {"_nrt": False, "no_cfunc_wrapper": True}

compiled = cached(**_LEAN)
"""Compiles a function that allocates nothing, and that Python calls."""
stepped = cached(forceinline=True, **_LEAN)
"""Compiles one that Python calls a step at a time, and that a fused loop inlines."""
inlined = helper(forceinline=True, **_LEAN)
"""Lets kernels inline a function that allocates nothing."""
called = helper(**_LEAN)
"""Lets kernels call one, where a copy at each call would only slow the compiler."""
scanning = helper(fastmath={"nnan", "nsz"}, **_LEAN)
"""Is like `called`, and lets a maximum be taken several entries at a time."""
