"""Whether tf.data keeps ahead of the training step, on a warm cache of a few real clips."""

import keras_reid

# isort: split
import tensorflow as tf

from benchmarks.harness import best_time, data_folder, print_table

CASES = {
    "depth-scratch": "utd-mhad/identity.csv",
    "depth-paper": "utd-mhad/identity.csv",
    "video-resnet": "ward/fold0.csv",
}
CLIPS, BATCHES = 16, 20


def _row(name: str) -> list[str]:
    recipe = keras_reid.load_recipe(name)
    data = keras_reid.open_dataset(data_folder() / CASES[name])
    train, cache = data.train[:: len(data.train) // CLIPS], keras_reid.ClipCache(recipe.input)
    cache.fill(train)
    batches = keras_reid.TrainingBatches(train, cache, recipe.augment, recipe.train.batch_size)
    stream = batches.dataset(0, BATCHES)
    feeding = best_time(lambda: sum(1 for _ in stream), 1) / BATCHES

    model, batch = keras_reid.build_model(recipe, len(batches.people)), next(iter(stream))
    model.compile("adamw", recipe.train.clip_norm)
    step = tf.function(model.train_step, autograph=False)
    stepping = best_time(lambda: step(batch), 3)
    return [
        f"`{name}`",
        f"{1e3 * stepping:.0f}",
        f"{1e3 * feeding:.1f}",
        f"{stepping / feeding:.1f}×",
    ]


if __name__ == "__main__":
    print_table(["Recipe", "Step, ms", "Input, ms a batch", "Input is ahead by"], map(_row, CASES))
