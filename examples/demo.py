"""From nothing to a name, on synthetic walkers: with the ready model, and then with a training.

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
ENROLLED, STRANGER = [f"walker{index:02}" for index in range(4)], "walker04"


def name_people(gallery: keras_reid.Gallery, people: list[str], stranger: str) -> None:
    """Enrols `people` from one walk past each camera, and asks about another, and a stranger's."""
    print(f"Enrolling {', '.join(people)}, but not {stranger}.", flush=True)
    for person in people:
        gallery.enroll(person, sorted(FOLDER.glob(f"walkers/{person}/*/0.npz")))
    clips = [FOLDER / "walkers" / person / "cam0/1.npz" for person in (*people, stranger)]
    print(*gallery.identify(clips), sep="\n")


quieten_tensorflow()
logging.basicConfig(format="%(message)s")
logging.getLogger("keras_reid").setLevel(logging.INFO)
shutil.rmtree(FOLDER, ignore_errors=True)
os.environ["KERAS_REID_CACHE"] = str(FOLDER / "cache")

print(f"1. Rendering {PEOPLE} synthetic walkers.", flush=True)
data = write_walkers(FOLDER / "walkers", "depth", people=PEOPLE, clips=2, frames=16)

print("\n2. Naming them with the ready model, with no training.", flush=True)
name_people(keras_reid.Gallery(FOLDER / "ready.db"), ENROLLED, STRANGER)

print("\n3. Training on some of them, starting from the ready model.", flush=True)
changes = {"train.steps": 100, "train.validations": 1}
run = keras_reid.train_model("depth", data, FOLDER / "run", changes)

print(f"\n4. Testing on walkers whom it never saw. Chance is {1 / run.metrics['people']:.0%}.")
print(summarise(run.metrics))

print("\n5. Exporting it, and naming some of those over gRPC.", flush=True)
keras_reid.export_run(run.path, FOLDER / "walker")
with keras_reid.Server(FOLDER / "walker", port=0) as server:
    *known, stranger = sorted({clip.person for clip in run.dataset().query})[:5]
    name_people(keras_reid.Gallery(FOLDER / "trained.db", server.address), known, stranger)
