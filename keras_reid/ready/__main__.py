"""Make the weights of the ready model `video` again, from synthetic crowds."""

import argparse
import os
from pathlib import Path

import safetensors.numpy
import yaml

from keras_reid.ready.crowds import filmed


def main() -> None:
    """Films, fits and writes. The processes that film import this file, so Keras is loaded late."""
    import keras

    from keras_reid.backbones.body_parts import BodyPartsSettings
    from keras_reid.ready.fitting import Schedule, fit, own_tensors

    parser = argparse.ArgumentParser("python -m keras_reid.ready", description=__doc__)
    parser.add_argument("out", type=Path, help="a new .safetensors file")
    parser.add_argument("--recipe", type=Path, default=Path(__file__).with_name("video.yaml"))
    parser.add_argument("--workers", type=int, default=os.cpu_count(), help="processes that film")
    parser.add_argument("--precision", choices=["float32", "mixed_bfloat16"], default="float32")
    for name, field in Schedule.model_fields.items():
        parser.add_argument(
            f"--{name.replace('_', '-')}", type=type(field.default), default=field.default
        )
    args = parser.parse_args()
    if args.out.exists():
        parser.error(f"{args.out} exists. Name a new file.")

    recipe = yaml.safe_load(args.recipe.read_bytes())
    stream, size = recipe["model"]["main"], (recipe["input"]["height"], recipe["input"]["width"])
    settings = BodyPartsSettings(**{name: stream[name] for name in BodyPartsSettings.model_fields})
    schedule = Schedule(**{name: getattr(args, name) for name in Schedule.model_fields})
    keras.config.set_dtype_policy(args.precision)
    sites = filmed(schedule.all_sites, schedule.people, size, args.workers)
    tensors = own_tensors(fit(settings, size, sites, schedule))
    safetensors.numpy.save_file(tensors, args.out, {"schedule": schedule.model_dump_json()})


if __name__ == "__main__":
    main()
