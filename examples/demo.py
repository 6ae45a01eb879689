"""From nothing to a name, on synthetic walkers: train, test, export, serve, enrol and identify.

Synthetic data shows that the parts work together. It is no evidence of accuracy.
"""

import logging
import os
import shutil
from pathlib import Path

import keras_reid
from data_pipelines.quiet import quieten_tensorflow
from data_pipelines.synthetic.dataset import write_walkers
from keras_reid.evaluation.summary import summarise

FOLDER = Path(__file__).parents[1] / "build" / "demo"
PEOPLE = 24

quieten_tensorflow()
logging.basicConfig(format="%(message)s")
logging.getLogger("keras_reid").setLevel(logging.INFO)
shutil.rmtree(FOLDER, ignore_errors=True)
os.environ["KERAS_REID_CACHE"] = str(FOLDER / "cache")

print(f"1. Rendering {PEOPLE} synthetic walkers, and training on some of them.", flush=True)
data = write_walkers(FOLDER / "walkers", "depth", people=PEOPLE, clips=2, frames=16)
changes = {"train.steps": 500, "train.validations": 1}
run = keras_reid.train_model("depth", data, FOLDER / "run", changes)

print(f"\n2. Testing on walkers whom it never saw. Chance is {1 / run.metrics['people']:.0%}.")
print(summarise(run.metrics))

print("\n3. Exporting it, and serving it over gRPC.", flush=True)
keras_reid.export_run(run.path, FOLDER / "walker")
with keras_reid.Server(FOLDER / "walker", port=0) as server:
    *known, stranger = sorted({clip.person for clip in run.dataset().query})[:4]
    print(f"\n4. Enrolling {', '.join(known)} through {server.address}, but not {stranger}.")
    gallery = keras_reid.Gallery(FOLDER / "people.db", server.address)
    for person in known:
        gallery.enroll(person, sorted(data.parent.glob(f"{person}/*/0.npz")))

    print("\n5. Identifying new clips.")
    for answer in gallery.identify(
        [data.parent / each / "cam0/1.npz" for each in (*known, stranger)]
    ):
        print(answer)
