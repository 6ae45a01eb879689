"""Finding a model, a backbone or a loss by the name that a recipe gives it.

A name never causes a user's file to be imported, since recipes and runs may come from anyone.
The user imports the file, or lists it in `$KERAS_REID_PLUGINS`.
"""

import importlib
import importlib.util
import os
import pkgutil
import sys
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from types import ModuleType
from typing import Any

import keras

from data_pipelines.errors import InputError

FILES_VARIABLE = "KERAS_REID_PLUGINS"
_PACKAGE = "keras_reid_plugins"


def register[Part](part: Part) -> Part:
    """Lets recipes use a model, a backbone or a loss function of your own, by its name."""
    return keras.saving.register_keras_serializable(_PACKAGE)(part)


def find_plugin(name: str, what: str, built_in: Sequence[str] = ()) -> Any:
    """What was registered as `name`. `what` and `built_in` describe it if there is none."""
    import_plugins()
    if part := keras.saving.get_registered_object(f"{_PACKAGE}>{name}"):
        return part
    choices = f" Ours are: {', '.join(built_in)}." if built_in else ""
    raise InputError(
        f"There is no {what} '{name}'.{choices} If a Python file that you trust defines it with "
        f"@keras_reid.register, set {FILES_VARIABLE} to that file's path."
    )


def find_class(name: str, base: type, package: ModuleType, what: str) -> Any:
    """The subclass of `base` that the file `<name>.py` of `package` defines, or else a plug-in."""
    files = [module.name for module in pkgutil.iter_modules(package.__path__)]
    if name in files and (own := _defined_in(package, name, base)):
        return own
    part = find_plugin(name, what, [each for each in files if _defined_in(package, each, base)])
    if not (isinstance(part, type) and issubclass(part, base)):
        raise InputError(f"'{name}' is not a {what}. Derive it from keras_reid.{base.__name__}.")
    return part


def import_plugins() -> None:
    """Imports the files that the user has listed, each once."""
    if listed := os.environ.get(FILES_VARIABLE):
        paths = [Path(file).expanduser().resolve() for file in listed.split(os.pathsep) if file]
        # The workers of a sweep inherit the list, and start in other folders.
        os.environ[FILES_VARIABLE] = os.pathsep.join(map(str, paths))
        for path in paths:
            _import_file(path)


def _defined_in(package: ModuleType, file: str, base: type) -> type | None:
    module = importlib.import_module(f"{package.__name__}.{file}")
    for member in vars(module).values():
        is_subclass = isinstance(member, type) and issubclass(member, base) and member is not base
        if is_subclass and member.__module__ == module.__name__:
            return member
    return None


@cache
def _import_file(path: Path) -> None:
    spec = importlib.util.spec_from_file_location(f"{_PACKAGE}_{path.stem}", path)
    if not (spec and spec.loader and path.is_file()):
        raise InputError(f"{path} is not a Python file. Correct {FILES_VARIABLE}.")
    sys.modules[spec.name] = module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
