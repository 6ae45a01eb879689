"""A model with random weights, exported and run in the loader that TF-Serving uses."""

import os
import pickle
import subprocess
import sys
from pathlib import Path

import pytest
import tensorflow as tf
from tensorflow.core.protobuf.saved_model_pb2 import SavedModel
from tensorflow_serving.apis.prediction_log_pb2 import PredictionLog

from data_pipelines.storage import write_text
from keras_reid.models.factory import build_model, resolve_model
from keras_reid.runs.embedder import KerasEmbedder
from keras_reid.runs.folder import Run
from serving.export import export_run
from tests.tiny_recipes import tiny_recipe

LIBRARY = os.environ.get("LIBTENSORFLOW") or Path(tf.__file__).with_name("libtensorflow_cc.so.2")
"""Point this at another release's library to check the exports under it."""

INVALID_ARGUMENT = 3


class Exported:
    def __init__(self, recipe, folder):
        recipe = resolve_model(recipe)
        self.preparation = recipe.input
        self.trained = KerasEmbedder.from_model(build_model(recipe, 3), recipe, ["a", "b", "c"])
        self.run = Run(folder)
        write_text(self.run.recipe_file, recipe.to_yaml())
        self.trained.save(self.run)
        self.path = export_run(folder, folder / "export")
        saved = SavedModel.FromString((self.path / "saved_model.pb").read_bytes())
        self.graph = saved.meta_graphs[0]
        self.loader = subprocess.Popen(
            [sys.executable, Path(__file__).with_name("c_loader.py"), LIBRARY, self.path],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
        )

    def call(self, inputs, signature="serving_default", outputs=None):
        """The outputs by name, or the status and the message."""
        definition = self.graph.signature_def[signature]
        outputs = outputs or list(definition.outputs)
        feeds = {definition.inputs[name].name: array for name, array in inputs.items()}
        pickle.dump((feeds, [definition.outputs[name].name for name in outputs]), self.loader.stdin)
        self.loader.stdin.flush()
        result = pickle.load(self.loader.stdout)
        return dict(zip(outputs, result, strict=True)) if isinstance(result, list) else result

    def clip(self, frames, start=0):
        return self.preparation.cut(self.preparation.example(start + frames), start, start + frames)

    def refusal(self, batch, signature="serving_default"):
        """Asks only for the output that needs the least of the graph."""
        status, message = self.call(batch, signature, outputs=["embedding_count"])
        assert status == INVALID_ARGUMENT
        return message

    def check_graph(self):
        """It needs neither Python nor XLA nor chance, and every signature can be batched."""
        functions = self.graph.graph_def.library.function
        nodes = [
            *self.graph.graph_def.node,
            *(node for each in functions for node in each.node_def),
        ]
        unfit = "PyFunc", "EagerPyFunc", "Xla", "Random"
        assert not [node.op for node in nodes if node.op.startswith(unfit)]
        for holder in (*nodes, *functions):
            assert "_XlaMustCompile" not in holder.attr or not holder.attr["_XlaMustCompile"].b
        for name in set(self.graph.signature_def) - {"__saved_model_init_op"}:
            definition = self.graph.signature_def[name]
            for tensor in (*definition.inputs.values(), *definition.outputs.values()):
                assert tensor.tensor_shape.dim[0].size == -1

    def warm_up(self):
        """Runs the warm-up requests, which must cover every signature, and lists theirs."""
        file = self.path / "assets.extra" / "tf_serving_warmup_requests"
        names = []
        for record in tf.data.TFRecordDataset(str(file)).as_numpy_iterator():
            request = PredictionLog.FromString(record).predict_log.request
            names.append(request.model_spec.signature_name)
            inputs = {name: tf.make_ndarray(tensor) for name, tensor in request.inputs.items()}
            assert (
                self.call(inputs, names[-1])["fingerprint"][0].decode() == self.run.card.fingerprint
            )
        assert set(self.graph.signature_def) == {*names, "__saved_model_init_op"}
        return names


def exported(kind, tmp_path_factory, changes=None):
    if not Path(LIBRARY).exists():
        pytest.skip("needs TensorFlow's C library")
    export = Exported(tiny_recipe(kind, changes), tmp_path_factory.mktemp(kind))
    with export.loader:
        yield export
