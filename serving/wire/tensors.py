"""Between NumPy arrays and `TensorProto` messages."""

import math
from typing import Any

import numpy as np

from data_pipelines.errors import InputError
from data_pipelines.preparation import Batch
from serving.wire.messages import PredictRequest, TensorProto

MAX_REPEATED = 2**16
"""How many values a tensor may declare and leave out, so that its last one repeats."""

_MAX_RANK = 8
_DATA_TYPES = TensorProto.DESCRIPTOR.fields_by_name["dtype"].enum_type.values_by_name
_FORMS: dict[int, tuple[np.dtype, str]] = {
    _DATA_TYPES[name].number: (np.dtype(dtype), field)
    for name, dtype, field in (
        ("DT_FLOAT", "<f4", "float_val"),
        ("DT_DOUBLE", "<f8", "double_val"),
        ("DT_HALF", "<f2", "half_val"),
        ("DT_UINT8", "u1", "int_val"),
        ("DT_INT8", "i1", "int_val"),
        ("DT_INT16", "<i2", "int_val"),
        ("DT_INT32", "<i4", "int_val"),
        ("DT_INT64", "<i8", "int64_val"),
        ("DT_STRING", "O", "string_val"),
    )
}
"""For each of TensorFlow's type numbers: NumPy's type, and the field that lists the values."""
_NUMBERS = {dtype: number for number, (dtype, _) in _FORMS.items()}


def write_tensor(tensor: Any, array: np.ndarray, listed: bool = False) -> None:
    """Fills an empty `TensorProto`.

    Args:
        tensor: The message to fill.
        array: Numbers, or objects that are `bytes`.
        listed: Use `float_val` and its like, as TF-Serving answers, in place of raw bytes.
    """
    tensor.dtype = _NUMBERS[array.dtype]
    for size in array.shape:
        tensor.tensor_shape.dim.add(size=size)
    if listed or array.dtype == object:
        bits = array.view(np.uint16) if array.dtype == np.float16 else array
        getattr(tensor, _FORMS[tensor.dtype][1]).extend(bits.ravel().tolist())
    else:
        tensor.tensor_content = array.tobytes()


def read_tensor(tensor: Any) -> np.ndarray:
    """The array in a `TensorProto`, in either form. It may be read-only.

    Nothing is allocated for a shape that the message's own bytes do not bear out.
    """
    if tensor.dtype not in _FORMS:
        raise InputError(f"TensorFlow's type number {tensor.dtype} is not supported")
    dtype, field = _FORMS[tensor.dtype]
    shape = [dimension.size for dimension in tensor.tensor_shape.dim[: _MAX_RANK + 1]]
    if len(shape) > _MAX_RANK or min(shape, default=0) < 0:
        raise InputError(f"the shape {shape} is negative or has more than {_MAX_RANK} axes")
    content, values, size = tensor.tensor_content, getattr(tensor, field), math.prod(shape)
    # Text is as long as it likes, so none of it is repeated.
    if not content and size - len(values) > (MAX_REPEATED if dtype.kind != "O" else 0):
        raise InputError(f"the shape {shape} is too large for the {len(values)} values sent")
    try:
        array = np.frombuffer(content, dtype) if content else _read_list(values, dtype, size)
        return array.reshape(shape)
    except ValueError, OverflowError:
        raise InputError(f"the values do not make a {dtype} array of shape {shape}") from None


def _read_list(values: Any, dtype: np.dtype, size: int) -> np.ndarray:
    stored = np.dtype(np.uint16) if dtype == np.float16 else dtype
    array = np.fromiter(values, stored, len(values)).view(dtype)
    # In a list that is too short, the last value repeats.
    return np.pad(array, (0, size - len(array)), "edge" if len(array) else "constant")


def predict_request(name: str, signature: str, inputs: Batch, version: int | None = None) -> Any:
    """A `PredictRequest` to one version of a model, or to its latest."""
    request = PredictRequest(model_spec={"name": name, "signature_name": signature})
    if version is not None:
        request.model_spec.version.value = version
    for key, array in inputs.items():
        write_tensor(request.inputs[key], array)
    return request
