"""Make the weights of the ready model `depth` again, from synthetic bodies."""

import importlib.util

import safetensors.numpy

from data_pipelines.depth.preparation import DepthPreparation
from data_pipelines.synthetic.bodies.population import draw_bodies
from keras_reid.ready.arguments import make_parser, read_schedule
from keras_reid.ready.depth.people import SEED, filmed
from keras_reid.recipes.recipe import load_recipe


def main() -> None:
    """Films, fits and writes. The processes that film import this file, so Keras is loaded late."""
    from keras_reid.models.body_attention import BodyAttention
    from keras_reid.models.factory import build_model
    from keras_reid.ready.depth.fitting import Schedule, fit, own_tensors

    parser = make_parser("keras_reid.ready.depth", "depth", __doc__, Schedule)
    args = parser.parse_args()
    if not importlib.util.find_spec("anny"):
        parser.error("The bodies need PyTorch and anny. Run: pip install '.[bodies]'")
    schedule = read_schedule(args, Schedule)
    recipe = load_recipe(args.recipe, {"model.weights": None})
    model = build_model(recipe, people=1)
    assert isinstance(model, BodyAttention)
    assert isinstance(recipe.input, DepthPreparation)
    bodies = draw_bodies(schedule.people + schedule.whitening_people, SEED)
    fit(model, filmed(bodies, recipe.input, schedule.takes, args.workers), schedule)
    metadata = {"schedule": schedule.model_dump_json()}
    safetensors.numpy.save_file(own_tensors(model), args.out, metadata)


if __name__ == "__main__":
    main()
