"""Running a frozen graph on TensorFlow's C library, which loads in a tenth of the package's time.

It has every op that the package has, with the same results, and LiteRT has not.
"""

import ctypes
import importlib.util
import weakref
from collections.abc import Iterator, Mapping
from contextlib import ExitStack
from ctypes import byref, c_char_p, c_int, c_int64, c_size_t, c_void_p
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from data_pipelines.quiet import muted, quieten_tensorflow

OUTPUTS = "outputs/"
"""What the names of a frozen graph's results begin with."""

_LIBRARIES = "libtensorflow_cc.so.2", "libtensorflow_cc.2.dylib"
_TYPES = {"float32": 1, "int32": 3, "uint8": 4, "int16": 5, "int8": 6, "int64": 9, "float16": 19}
_TYPE_NAMES = {number: name for name, number in _TYPES.items()}
_CONFIG = b"\x38\x01\x52\x05\x52\x03\x98\x01\x01"
"""A `ConfigProto`: soft placement, and no rewriting, which costs seconds to save milliseconds."""


class _Output(ctypes.Structure):
    _fields_ = (("operation", c_void_p), ("index", c_int))


def find_library() -> Path | None:
    """The C library in the installed package. Windows and a client-only install have none."""
    spec = importlib.util.find_spec("tensorflow")
    folders = (spec and spec.submodule_search_locations) or ()
    files = (Path(folder, name) for folder in folders for name in _LIBRARIES)
    return next(filter(Path.exists, files), None)


class Frozen:
    """What `converting.freeze` wrote, as a function that threads may share."""

    def __init__(self, file: Path) -> None:
        content = file.read_bytes()
        with ExitStack() as held:
            graph = _call("NewGraph")
            buffer = _new(held, "Buffer", "NewBufferFromString", content, c_size_t(len(content)))
            _checked("GraphImportGraphDef", graph, buffer, _new(held, "ImportGraphDefOptions"))
            options = _new(held, "SessionOptions")
            _checked("SetConfig", options, _CONFIG, c_size_t(len(_CONFIG)))
            self._session = _checked("NewSession", graph, options)
        weakref.finalize(self, _close, self._session, graph).atexit = False
        self._operations = dict(_operations(graph))
        self._results = [name for name in self._operations if name.startswith(OUTPUTS)]

    def __call__(self, inputs: Mapping[str, np.ndarray]) -> dict[str, np.ndarray]:
        sources, wanted = (
            (_Output * len(names))(*(_Output(self._operations[name], 0) for name in names))
            for names in (list(inputs), self._results)
        )
        with ExitStack() as held:
            values = (c_void_p * len(sources))(*(_tensor(held, each) for each in inputs.values()))
            results = (c_void_p * len(wanted))()
            feeds, fetches = (sources, values, len(sources)), (wanted, results, len(wanted))
            _checked("SessionRun", self._session, None, *feeds, *fetches, None, 0, None)
        pairs = zip(self._results, map(c_void_p, results), strict=True)
        return {name.removeprefix(OUTPUTS): _take_array(tensor) for name, tensor in pairs}


@cache
def _library() -> ctypes.CDLL:
    quieten_tensorflow()
    with muted():
        return ctypes.CDLL(str(find_library()))


def _call(name: str, *arguments: Any, returns: type = c_void_p) -> Any:
    """Calls `TF_<name>`. A pointer comes back as one, since a bare integer is passed in 32 bits."""
    function = getattr(_library(), f"TF_{name}")
    function.restype = returns
    result = function(*arguments)
    return c_void_p(result) if returns is c_void_p else result


def _new(held: ExitStack, kind: str, maker: str = "", *arguments: Any) -> c_void_p:
    """An object of the library's, which lasts as long as `held`."""
    pointer = _call(maker or f"New{kind}", *arguments)
    held.callback(_call, f"Delete{kind}", pointer)
    return pointer


def _checked(name: str, *arguments: Any) -> c_void_p:
    with ExitStack() as held:
        status = _new(held, "Status")
        result = _call(name, *arguments, status)
        if _call("GetCode", status, returns=c_int):
            raise RuntimeError(_call("Message", status, returns=c_char_p).decode())
    return result


def _close(session: c_void_p, graph: c_void_p) -> None:
    _checked("DeleteSession", session)
    _call("DeleteGraph", graph)


def _operations(graph: c_void_p) -> Iterator[tuple[str, c_void_p]]:
    place = c_size_t()
    while operation := _call("GraphNextOperation", graph, byref(place)):
        yield _call("OperationName", operation, returns=c_char_p).decode(), operation


def _tensor(held: ExitStack, array: np.ndarray) -> c_void_p:
    array = np.ascontiguousarray(array)
    layout = _TYPES[array.dtype.name], (c_int64 * array.ndim)(*array.shape), array.ndim
    tensor = _new(held, "Tensor", "AllocateTensor", *layout, c_size_t(array.nbytes))
    ctypes.memmove(_call("TensorData", tensor), array.ctypes.data, array.nbytes)
    return tensor


def _take_array(tensor: c_void_p) -> np.ndarray:
    axes = range(_call("NumDims", tensor, returns=c_int))
    shape = [_call("Dim", tensor, axis, returns=c_int64) for axis in axes]
    array = np.empty(shape, _TYPE_NAMES[_call("TensorType", tensor, returns=c_int)])
    ctypes.memmove(array.ctypes.data, _call("TensorData", tensor), array.nbytes)
    _call("DeleteTensor", tensor)
    return array
