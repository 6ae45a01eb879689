"""One process of a test's training: `python -m tests.keras_reid.training.worker PLAN`.

PLAN is JSON: `devices`, the number of logical CPUs; `runs`, a list of `tiny_recipe`'s arguments
with the data and the run's folder; and `pause_at`, the step at whose validation the chief waits
for a line of input. For each run it prints the steps that it validated, or the error.
"""

import json
import sys

import tensorflow as tf

from data_pipelines.errors import InputError
from keras_reid.models import factory
from keras_reid.training.pipeline import train_model
from tests.tiny_recipes import tiny_recipe


def train(kind, changes, data, out):
    steps = []

    def on_validation(step, figures):
        steps.append(step)
        if step == plan["pause_at"]:
            input("paused\n")

    try:
        train_model(tiny_recipe(kind, changes), data, out, on_validation=on_validation, test=False)
    except (InputError, ConnectionError) as error:
        return error
    return steps


if __name__ == "__main__":
    plan = json.loads(sys.argv[1])
    (cpu,) = tf.config.list_physical_devices("CPU")
    devices = [tf.config.LogicalDeviceConfiguration()] * plan["devices"]
    tf.config.set_logical_device_configuration(cpu, devices)
    factory.has_gpu = lambda: True
    for run in plan["runs"]:
        print(train(*run), flush=True)
