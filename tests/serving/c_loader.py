"""Runs a SavedModel through TensorFlow's C API, whose loader is the one in TF-Serving.

A program, so that no Python TensorFlow is in the process: `c_loader.py LIBRARY MODEL`. It reads
one pickled (feeds, fetches) after another, by tensor name, and writes each result or error.
"""

import ctypes
import pickle
import sys
from ctypes import c_char_p, c_int, c_int64, c_size_t, c_void_p

import numpy as np

TYPES = {1: "float32", 3: "int32", 4: "uint8", 5: "int16", 6: "int8"}
STRING, STRING_BYTES = 7, 24


class Output(ctypes.Structure):
    _fields_ = (("operation", c_void_p), ("index", c_int))


def call(name, *args, returns=c_void_p):
    function = getattr(library, f"TF_{name}")
    function.restype = returns
    result = function(*args)
    return c_void_p(result) if returns is c_void_p else result


def outputs(names):
    pairs = [name.split(":") for name in names]
    found = [Output(call("GraphOperationByName", graph, op.encode()), int(i)) for op, i in pairs]
    return (Output * len(found))(*found)


def to_tensor(array):
    shape = (c_int64 * array.ndim)(*array.shape)
    if array.dtype == object:
        size = c_size_t(STRING_BYTES * array.size)
        tensor = call("AllocateTensor", STRING, shape, array.ndim, size)
        for index, text in enumerate(array.flat):
            cell = c_void_p(call("TensorData", tensor).value + STRING_BYTES * index)
            call("StringInit", cell)
            call("StringCopy", cell, text, c_size_t(len(text)))
        return tensor
    number = {name: number for number, name in TYPES.items()}[array.dtype.name]
    tensor = call("AllocateTensor", number, shape, array.ndim, c_size_t(array.nbytes))
    ctypes.memmove(call("TensorData", tensor), array.tobytes(), array.nbytes)
    return tensor


def to_array(tensor):
    rank = call("NumDims", tensor, returns=c_int)
    shape = [call("Dim", tensor, axis, returns=c_int64) for axis in range(rank)]
    number, data = call("TensorType", tensor, returns=c_int), call("TensorData", tensor)
    if number == STRING:
        cells = [c_void_p(data.value + STRING_BYTES * index) for index in range(shape[0])]
        sizes = [call("StringGetSize", cell, returns=c_size_t) for cell in cells]
        starts = [call("StringGetDataPointer", cell) for cell in cells]
        return np.array(list(map(ctypes.string_at, starts, sizes, strict=True)), object)
    content = ctypes.string_at(data, call("TensorByteSize", tensor, returns=c_size_t))
    return np.frombuffer(content, TYPES[number]).reshape(shape)


def fault():
    code = call("GetCode", status, returns=c_int)
    return code and (code, call("Message", status, returns=c_char_p).decode())


def run(feeds, fetches):
    values = (c_void_p * len(feeds))(*map(to_tensor, feeds.values()))
    results = (c_void_p * len(fetches))()
    feeding = outputs(feeds), values, len(feeds)
    fetching = outputs(fetches), results, len(fetches)
    call("SessionRun", session, None, *feeding, *fetching, None, 0, None, status)
    return fault() or [to_array(c_void_p(tensor)) for tensor in results]


if __name__ == "__main__":
    library = ctypes.CDLL(sys.argv[1])
    status, graph = call("NewStatus"), call("NewGraph")
    options, tags = call("NewSessionOptions"), (c_char_p * 1)(b"serve")
    folder = sys.argv[2].encode()
    session = call("LoadSessionFromSavedModel", options, None, folder, tags, 1, graph, None, status)
    assert not fault(), fault()
    assert "tensorflow" not in sys.modules
    while sys.stdin.buffer.peek(1):
        pickle.dump(run(*pickle.load(sys.stdin.buffer)), sys.stdout.buffer)
        sys.stdout.flush()
