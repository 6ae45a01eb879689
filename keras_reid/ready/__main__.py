"""Make the weights of the ready model `video` again, from synthetic crowds."""

import safetensors.numpy
import yaml

from keras_reid.ready.arguments import make_parser, read_schedule
from keras_reid.ready.colour.crowds import filmed


def main() -> None:
    """Films, fits and writes. The processes that film import this file, so Keras is loaded late."""
    import keras

    from keras_reid.backbones.body_parts import BodyPartsSettings
    from keras_reid.ready.colour.fitting import Schedule, fit, own_tensors

    parser = make_parser("keras_reid.ready", "video", __doc__, Schedule)
    parser.add_argument("--precision", choices=["float32", "mixed_bfloat16"], default="float32")
    args = parser.parse_args()
    schedule = read_schedule(args, Schedule)
    recipe = yaml.safe_load(args.recipe.read_bytes())
    stream, size = recipe["model"]["main"], (recipe["input"]["height"], recipe["input"]["width"])
    settings = BodyPartsSettings(**{name: stream[name] for name in BodyPartsSettings.model_fields})
    keras.config.set_dtype_policy(args.precision)
    sites = filmed(schedule.all_sites, schedule.people, size, args.workers)
    tensors = own_tensors(fit(settings, size, sites, schedule))
    safetensors.numpy.save_file(tensors, args.out, {"schedule": schedule.model_dump_json()})


if __name__ == "__main__":
    main()
