"""Which of the depth model's operations a GPU would hand back to the host, by the registry."""

import pytest
import tensorflow as tf
from tensorflow.python.framework import kernels

from data_pipelines.preparation import collate
from keras_reid.layers.body import Body
from keras_reid.layers.glimpse import Glimpse
from keras_reid.layers.voxels import Voxels
from keras_reid.models.factory import build_model
from tests.tiny_recipes import tiny_recipe

pytestmark = pytest.mark.skipif(not tf.test.is_built_with_cuda(), reason="needs the GPU kernels")


def gpu_kernel(node):
    def allows(constraint):
        types = node.attr[constraint.name]
        return set(types.list.type or [types.type]) <= set(constraint.allowed_values.list.type)

    for kernel in kernels.get_registered_kernels_for_op(node.op).kernel:
        if kernel.device_type in ("GPU", "DEFAULT") and all(map(allows, kernel.constraint)):
            return kernel
    return None


def trace(function, *arguments):
    return tf.function(function, autograph=False).get_concrete_function(*arguments).graph


def without_kernel(graph):
    graph = graph.as_graph_def()
    nodes = [*graph.node, *(node for each in graph.library.function for node in each.node_def)]
    return {node.op for node in nodes if not gpu_kernel(node)}


def test_the_registry_is_read_by_operation_and_by_type():
    def work(dtype):
        ones = tf.ones([2], dtype)
        return tf.ragged.range([2]).values, tf.math.unsorted_segment_max(ones, [0, 0], 1)

    assert without_kernel(trace(work, tf.float32)) == {"RaggedRange"}
    assert without_kernel(trace(work, tf.uint8)) == {"RaggedRange", "UnsortedSegmentMax"}


def test_the_depth_model_infers_and_trains_with_gpu_kernels_alone():
    recipe = tiny_recipe("depth")
    model = build_model(recipe, people=2)
    assert without_kernel(trace(model.call, model.input_signature)) == set()

    batch = collate([recipe.input.example(4)] * 2)
    batch |= {"label": tf.constant([0, 1]), "seed": tf.constant([[0, 1], [2, 3]])}
    model.compile()
    assert without_kernel(trace(model.train_step, batch)) == set()


def test_a_glimpse_keeps_everything_as_long_as_its_cells_on_the_gpu():
    """Most int32 kernels of a GPU are the host's in disguise, and say so in `host_memory_arg`."""

    def look(keys, frames, places):
        voxels = Voxels(keys, frames, None, tf.constant([1]))
        centres = tf.pad(Body(voxels).nearest(places), [(0, 0), (0, 0), (0, 1)])
        return Glimpse((2, 2, 2, 2), (1, 1, 1, 1), (1, 2))(voxels, centres)

    cells = tf.TensorSpec([None], tf.int64)
    operations = trace(look, cells, cells, tf.TensorSpec([1, 1, 3])).get_operations()
    long = [
        each
        for each in operations
        if each.inputs and each.outputs and not each.outputs[0].shape.is_fully_defined()
    ]
    assert len(long) > 20
    for each in long:
        assert each.op_def.output_arg[0].name not in gpu_kernel(each.node_def).host_memory_arg
