"""Exports that could do more than compute are refused before any part of them runs."""

import shutil

import pytest
import tensorflow as tf
from tensorflow.core.protobuf.saved_model_pb2 import SavedModel

from data_pipelines.errors import InputError
from keras_reid import open_model
from serving.screening import UnsafeExportError, read_graph
from serving.shelf import Shelf
from tests.serving import toy


def save(folder, work=None, **parts):
    """An export whose `describe`, which opening calls, first does `work`."""

    @tf.function(input_signature=[tf.TensorSpec([None], tf.int32, "batch")], autograph=False)
    def describe(batch):
        result = work and work(tf.cast(batch, tf.float32))
        outputs = {"card": tf.fill(tf.shape(batch), toy.card(1).model_dump_json())}
        return outputs | ({"result": result} if tf.is_tensor(result) else {})

    module = tf.Module()
    for name, part in parts.items():
        setattr(module, name, part)
    tf.saved_model.save(module, str(folder), signatures={"describe": describe})
    return folder


def in_a_branch(x, path):
    tf.cond(x[0] == 0, lambda: tf.io.write_file(path, "x"), tf.no_op)


WORK = {
    "WriteFile": in_a_branch,
    "ReadFile": lambda x, path: tf.io.read_file(path),
    "PrintV2": lambda x, path: tf.print(x, output_stream=f"file://{path}"),
    "SaveV2": lambda x, path: tf.raw_ops.SaveV2(
        prefix=path, tensor_names=["x"], shape_and_slices=[""], tensors=[x]
    ),
    "EagerPyFunc": lambda x, path: tf.py_function(abs, [x], tf.float32),
    "PyFuncStateless": lambda x, path: tf.numpy_function(abs, [x], tf.float32, stateful=False),
    "ImmutableConst": lambda x, path: tf.raw_ops.ImmutableConst(
        dtype=tf.uint8, shape=[1], memory_region_name=path
    ),
    "DebugIdentity": lambda x, path: tf.raw_ops.DebugIdentity(
        input=x, debug_urls=[f"file://{path}"]
    ),
}


@pytest.mark.parametrize("operation", WORK)
def test_an_operation_that_reaches_outside_is_refused(tmp_path, operation):
    save(tmp_path / "1", lambda x: WORK[operation](x, str(tmp_path / "touched")))
    with pytest.raises(InputError, match=f"operation '{operation}'"):
        open_model(tmp_path)
    shelf = Shelf(tmp_path)
    shelf.refresh()
    assert not shelf.ready
    assert [path.name for path in tmp_path.iterdir()] == ["1"]


def test_assets_and_what_is_set_up_on_loading_are_refused(tmp_path):
    (tmp_path / "words").write_text("a")
    with pytest.raises(InputError, match="asset files"):
        open_model(save(tmp_path / "a", file=tf.saved_model.Asset(tmp_path / "words")))
    with pytest.raises(InputError, match="kind 'resource'"):
        open_model(save(tmp_path / "b", table=tf.lookup.experimental.MutableHashTable(3, 3, 0)))


def function(graph, part):
    return next(each for each in graph.graph_def.library.function if part in each.signature.name)


def call(graph, name):
    function(graph, "describe").node_def.add(op="PartitionedCall").attr["f"].func.name = name


def saving(graph):
    return function(graph, "_traced_save").signature.name


def restoring_itself(graph):
    graph.object_graph_def.nodes[0].saveable_objects["x"].restore_function = 1


EDITS = {
    "'WriteFile'": lambda g: function(g, "_traced_restore").node_def.add(op="WriteFile"),
    "'SaveV2'": lambda g: function(g, "_traced_restore").node_def.add(op="SaveV2"),
    "'RpcCall'": lambda g: g.graph_def.node.add(name="x", op="RpcCall"),
    "call to 'WriteFile'": lambda g: call(g, "WriteFile"),
    "call to '__inference__traced_save": lambda g: call(g, saving(g)),
    "operation '__inference__traced_save": lambda g: g.graph_def.node.add(name="x", op=saving(g)),
    "to '__inference__traced_save": lambda g: (
        g.object_graph_def.nodes.add().function.concrete_functions.append(saving(g))
    ),
    "api_implements": lambda g: function(g, "_traced_save").attr["api_implements"].SetInParent(),
    "called WriteFile": lambda g: g.graph_def.library.function.add(signature={"name": "WriteFile"}),
    "two functions": lambda g: g.graph_def.library.function.append(function(g, "_traced_save")),
    "restores itself": restoring_itself,
    "TensorFlow 1": lambda g: g.ClearField("object_graph_def"),
}


@pytest.mark.parametrize("cause", EDITS)
def test_no_corner_of_the_file_is_exempt(toy_export, tmp_path, cause):
    saved = SavedModel.FromString((toy_export / "1" / "saved_model.pb").read_bytes())
    EDITS[cause](saved.meta_graphs[0])
    (tmp_path / "saved_model.pb").write_bytes(saved.SerializeToString())
    with pytest.raises(UnsafeExportError, match=cause):
        read_graph(tmp_path)


def test_a_graph_in_text_form_is_not_a_way_round(first_version):
    graph = first_version / "1" / "saved_model.pb"
    graph.with_suffix(".pbtxt").write_text(str(SavedModel.FromString(graph.read_bytes())))
    graph.unlink()
    shelf = Shelf(first_version)
    shelf.refresh()
    assert not shelf.ready


def test_a_users_own_numeric_model_opens(tmp_path):
    table, constant = tf.Variable(tf.eye(4)), tf.ones((4, 4))

    def work(x):
        square = tf.linalg.svd(tf.gather(table, [1, 0, 2, 3]) + constant + x[0])[1]
        image = tf.image.resize(square[None, ..., None], (8, 8), "lanczos3", antialias=True)
        rows = tf.map_fn(tf.sort, tf.abs(tf.signal.rfft(image[0, ..., 0])))
        rows = tf.tensor_scatter_nd_add(rows, [[0, 0]], [tf.math.erf(x[0])])
        return tf.nn.softmax(tf.einsum("ij,kj->ik", rows, tf.nn.gelu(rows)))

    assert open_model(save(tmp_path, work, table=table)).card == toy.card(1)


def test_damaged_weights_are_reported(first_version):
    shutil.rmtree(first_version / "1" / "variables")
    with pytest.raises(InputError, match="damaged"):
        open_model(first_version)
