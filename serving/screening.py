"""Reading a SavedModel's graph, and refusing one that could do anything but compute.

A SavedModel is a program, and TensorFlow has operations that read and write files, open
connections and call Python. Only those that are known to do none of that are allowed.
"""

from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import Path
from typing import Any

import tensorflow as tf
from tensorflow.core.protobuf.saved_model_pb2 import SavedModel
from tensorflow.python.framework import op_def_registry

from data_pipelines.errors import InputError

_NAMED = {
    "control": "Assert Case CheckNumerics CheckNumericsV2 DeviceIndex If PartitionedCall "
    "StatefulPartitionedCall StatelessCase StatelessIf StatelessWhile While",
    "variables": "AssignVariableOp ReadVariableOp ResourceGather ResourceGatherNd VarHandleOp "
    "VarIsInitializedOp VariableShape",
    "arrays": "CudnnRNN CudnnRNNV3 DataFormatDimMap DataFormatVecPermute DeepCopy Einsum Empty "
    "ExtractGlimpseV2 GatherNd ImageProjectiveTransformV3 PreventGradient RaggedTensorFromVariant "
    "RaggedTensorToTensor RaggedTensorToVariant ScaleAndTranslate ScatterNd StatelessRandomGetAlg",
    "bytes": "AsString DecodeJpeg DecodePaddedRaw DecodePng DecodeRaw ExtractJpegShape "
    "StringFormat StringJoin StringLength Substr",
}
"""Harmless, though they are not purely numeric."""
_ALLOWED = frozenset(" ".join(_NAMED.values()).split())
_FAMILIES = ("EmptyTensorList", "Optional", "TensorList", "TensorScatter")

_SAVING = frozenset(
    {"DisableCopyOnRead", "MergeV2Checkpoints", "SaveV2", "ShardedFilename", "StaticRegexFullMatch"}
)
_RESTORING = frozenset({"RestoreV2"})
_PLAIN_ATTRIBUTES = frozenset({"_construction_context", "_input_shapes"})
_OBJECTS = frozenset({"bare_concrete_function", "constant", "function", "user_object", "variable"})


class UnsafeExportError(InputError):
    """An export holds more than computation."""


def read_graph(folder: Path) -> Any:
    """The `MetaGraphDef` of one version, once it is known to be safe to load and to run."""
    graph, *others = SavedModel.FromString((folder / "saved_model.pb").read_bytes()).meta_graphs
    faults = {"several graphs"} if others else {*_object_faults(graph), *_graph_faults(graph)}
    if faults:
        raise UnsafeExportError(
            f"{folder} was not opened: it holds {', '.join(sorted(faults)[:5]):.300}, and an "
            "export may only compute. Such a model could reach files, the network or Python. "
            "Export it again from its run, with numeric operations only."
        )
    return graph


def _object_faults(graph: Any) -> Iterator[str]:
    objects = graph.object_graph_def.nodes
    if not objects:
        yield "a TensorFlow 1 graph"  # Loading one runs whatever it names.
    if graph.asset_file_def:
        yield "asset files"
    for each in objects:
        if (kind := each.WhichOneof("kind")) not in _OBJECTS:
            yield f"an object of the kind {kind!r}"
        is_custom = each.registered_name not in ("", "tf.TrackableConstant")
        if is_custom or each.registered_saver or each.saveable_objects:
            yield "an object that restores itself"


def _graph_faults(graph: Any) -> Iterator[str]:
    functions = {each.signature.name: each for each in graph.graph_def.library.function}
    if len(functions) < len(graph.graph_def.library.function):
        yield "two functions of one name"
    yield from (f"a function called {name}" for name in functions if op_def_registry.get(name))

    # Every SavedModel has one function that writes its checkpoint and one that reads it. They
    # are not run here, provided that nothing else can call them.
    nodes = {node.name: node for node in graph.graph_def.node}
    if len(nodes) < len(graph.graph_def.node):
        yield "two nodes of one name"
    saver = graph.saver_def
    for name, needs in ((saver.save_tensor_name, _SAVING), (saver.restore_op_name, _RESTORING)):
        call = nodes.get(name.partition(":")[0])
        if call and call.op.endswith("PartitionedCall") and _allows(call.op):
            del nodes[call.name]
            if function := functions.pop(call.attr["f"].func.name, None):
                yield from _node_faults(function.node_def, set(), needs)
                # An attribute can offer a function as another one's faster twin.
                yield from map("the attribute {!r}".format, set(function.attr) - _PLAIN_ATTRIBUTES)

    inner = (node for function in functions.values() for node in function.node_def)
    yield from _node_faults([*nodes.values(), *inner], set(functions))
    for each in graph.object_graph_def.nodes:
        names = {*each.function.concrete_functions}
        if each.HasField("bare_concrete_function"):
            names.add(each.bare_concrete_function.concrete_function_name)
        yield from map("a call to {!r}".format, names - functions.keys())


def _node_faults(
    nodes: Iterable[Any], functions: set[str], also: frozenset[str] = frozenset()
) -> Iterator[str]:
    for node in nodes:
        if not (node.op in functions or node.op in also or _allows(node.op)):
            yield f"the operation {node.op!r}"
        # Where a function is expected, TensorFlow also accepts the name of an operation.
        yield from map("a call to {!r}".format, set(_callees(node)) - functions)


def _callees(holder: Any) -> Iterator[str]:
    for value in holder.attr.values():
        for function in [value.func] if value.HasField("func") else value.list.func:
            yield function.name
            yield from _callees(function)


@cache
def _allows(operation: str) -> bool:
    """Whether it is named above, or has no state and no way to be given a path or an address."""
    definition = op_def_registry.get(operation)
    if definition is None:
        return False
    if operation in _ALLOWED or operation.startswith(_FAMILIES):
        return True
    opaque = {dtype.as_datatype_enum for dtype in (tf.string, tf.resource, tf.variant)}
    return not (
        definition.is_stateful
        or any(each.type in opaque for each in (*definition.input_arg, *definition.output_arg))
        or any(
            "func" in each.type or ("string" in each.type and not each.HasField("allowed_values"))
            for each in definition.attr
        )
    )
