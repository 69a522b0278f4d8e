"""A game and a trainer as bytes, with the user's own code inside, for a process that may not see the user's files."""

import contextlib
import functools
import hashlib
import importlib
import inspect
import io
import sys
import sysconfig
from collections.abc import Iterator
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

import cloudpickle

import lewisgym

LIBRARIES = ("lewisgym", "gymnasium", "pettingzoo", "stable_baselines3", "torch", "numpy", "scipy", "numba", "pandas")
"""Their code is known by their versions."""
_NOT_THE_USERS = {*LIBRARIES, "cloudpickle", *sys.stdlib_module_names}


def pack(game: Any, trainer: Any) -> bytes:
    """Return a parcel for `unpack`. Modules that are not installed travel in it, if they can be pickled."""
    with contextlib.suppress(Exception):
        _Packer(file := io.BytesIO(), game, trainer).pack()
        return file.getvalue()
    try:
        return cloudpickle.dumps((game, trainer, _patches(game, trainer)))
    except Exception as error:
        message = f"the agent or the game cannot be sent to other processes ({error}); use workers=1"
        raise TypeError(message) from error


def unpack(parcel: bytes) -> tuple[Any, Any]:
    """Return the game and the trainer."""
    game, trainer, patches, *_ = cloudpickle.loads(parcel)
    for definition, name, member in patches:
        setattr(definition, name, member)
    return game, trainer


def code_stamp(game: Any, trainer: Any) -> str:
    """Return a digest of the user's code that travels with these two, or "" if there is none.

    A change in it shows that there was an edit. No change shows nothing, since code can read anything.
    """
    packer = _Packer(io.BytesIO(), game, trainer)
    try:
        packer.pack(with_tables=False)
    except Exception:
        packer.code.add("not all of it can be pickled")
    digest = hashlib.sha256(repr(sorted(packer.code)).encode()).hexdigest()[:16]
    return digest if packer.code or packer.met_users_code else ""


def source_file(line: int, function: str) -> str | None:
    """Return the user's file that has this function at this line. Code that traveled has lost its file's name."""
    for file in filter(None, map(_own_file, list(sys.modules.values()))):
        with contextlib.suppress(OSError, SyntaxError):
            for code in _nested(compile(file.read_bytes(), file, "exec")):
                if code.co_name == function and any(line == own for *_, own in code.co_lines()):
                    return str(file)
    return None


class _Packer(cloudpickle.Pickler):
    """Pickles the user's classes and functions whole, and notes their code."""

    def __init__(self, file: io.BytesIO, game: Any, trainer: Any) -> None:
        self._with_tables = True
        super().__init__(file, protocol=5, buffer_callback=lambda _: self._with_tables)
        self.code: set[str] = set()
        self.met_users_code = False
        self._imports: list[ModuleType] = []
        self._contents = game, trainer, _patches(game, trainer), self._imports
        self._defining = {definition.__module__ for definition in _classes(game, trainer)}
        self._registered = contextlib.ExitStack()

    def pack(self, with_tables: bool = True) -> None:
        self._with_tables = with_tables
        with self._registered:
            self.dump(self._contents)

    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, CodeType) and not value.co_filename.startswith(lewisgym.__path__[0]):
            constants = [sorted(map(repr, c)) if isinstance(c, frozenset) else c for c in value.co_consts]
            self.code.add(repr([value.co_code, value.co_names, [c for c in constants if not inspect.iscode(c)]]))
            # Its generator can be seeded only if it is imported before a function of the user's does so.
            if "torch" in value.co_names and not self._imports:
                self._imports.append(importlib.import_module("torch"))
        elif isinstance(value, ModuleType):
            self._note(value, may_travel=False)
        elif inspect.isfunction(value) or inspect.isclass(value):
            self._note(sys.modules.get(value.__module__), may_travel=True)
            if _is_users(value.__module__ or "") and (numbers := _constants(value)):
                self.code.add(repr(numbers))
        return super().reducer_override(value)

    def _note(self, module: ModuleType | None, may_travel: bool) -> None:
        if module is None or not _is_users(module.__name__):
            return
        file = _own_file(module)
        # A package elsewhere is a library that was installed from its sources.
        nearby = file and (not module.__package__ or file.is_relative_to(Path.cwd()))
        if module.__name__ == "__main__":
            self.met_users_code = True
        elif not (may_travel and file and (nearby or module.__name__ in self._defining)):
            with contextlib.suppress(OSError):
                self.code.add(hashlib.sha256(Path(vars(module).get("__file__") or "").read_bytes()).hexdigest())
        elif module.__name__ not in cloudpickle.list_registry_pickle_by_value():
            self.met_users_code = True
            cloudpickle.register_pickle_by_value(module)
            self._registered.callback(cloudpickle.unregister_pickle_by_value, module)


def _constants(definition: Any) -> list[Any]:
    """Return the numbers that a class or function has as defaults, or names in capitals. Others may be counters."""
    if inspect.isclass(definition):
        values = [value for name, value in vars(definition).items() if name.isupper()]
    else:
        names = [name for code in _nested(definition.__code__) for name in code.co_names if name.isupper()]
        values = [*map(definition.__globals__.get, names), *(definition.__defaults__ or ())]
        values += (definition.__kwdefaults__ or {}).values()
    return [value for value in values if isinstance(value, int | float)]


def _classes(game: Any, trainer: Any) -> list[type]:
    played = getattr(getattr(trainer, "agent", None), "__mro__", ())
    return [*type(game).__mro__, *type(trainer).__mro__, *played]


def _patches(game: Any, trainer: Any) -> list[tuple[type, str, Any]]:
    """Return the methods that the user has put into lewisgym's classes, which another process imports without them."""
    return [
        (definition, name, member)
        for definition in _classes(game, trainer)
        if definition.__module__.startswith("lewisgym.")
        for name, member in vars(definition).items()
        if type(member) is FunctionType and _is_users(member.__globals__.get("__name__", ""))
    ]


def _is_users(module_name: str) -> bool:
    return module_name.partition(".")[0] not in _NOT_THE_USERS


def _own_file(module: Any) -> Path | None:
    """Return a module's source file, unless it has none or is installed."""
    file = vars(module).get("__file__") if isinstance(module, ModuleType) else None
    return _unless_installed(file) if isinstance(file, str) and _is_users(module.__name__) else None


@functools.cache
def _unless_installed(name: str) -> Path | None:
    file = Path(name).absolute()
    installed = {"site-packages", "dist-packages"} & {*file.parts} or file.is_relative_to(sysconfig.get_path("stdlib"))
    return None if installed or file.suffix != ".py" else file


def _nested(code: CodeType) -> Iterator[CodeType]:
    yield code
    for inner in filter(inspect.iscode, code.co_consts):
        yield from _nested(inner)
