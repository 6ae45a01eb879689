"""Both models at a size that traces in seconds, with every stage and every loss turned on."""

from keras_reid.recipes.recipe import load_recipe

_TRAIN = {"train.steps": 4, "train.batch_size": 4, "train.validations": 2}
_STREAM = {"depth": 18, "weights": None, "stripes": 2, "pooling": "centred"}
_STREAM |= {"frozen": 0, "int8": False}
_BASES = {"depth": "depth-scratch", "video": "video-paper"}

_CHANGES = {
    "depth": {
        "input.spacing": 0.05,
        "input.windows": {"length": 4, "step": 2, "limit": 4},
        "model.cell": 0.1,
        "model.bins": [4, 4, 4, 2],
        "model.bin_size": [1, 1, 1, 1],
        "model.encoder": [{"filters": 4, "stride": [2, 2, 2, 2]}],
        "model.code": 8,
        "model.core": 8,
        "model.width": 8,
        "model.glimpses": 2,
        "model.paths": 2,
        "train.pretrain_share": 0.5,
    },
    "video": {
        "input": {"height": 32, "width": 16, "pose": None},
        "input.windows": {"length": 4, "step": 2, "limit": 10},
        "augment": {"geometry": 0.8, "optics": 1.6, "erase": 0.5, "copies": 1, "frames": 3},
        "model.main": _STREAM | {"inputs": ["rgb"], "taps": [1]},
        "model.guide": _STREAM | {"inputs": ["flow"], "taps": [0]},
        "model": {"width": 8, "snippets": 3, "mirror": True, "batch_statistics": True},
        "model.closed_form": {"channel_shrinkage": 0.2, "frame_weight": 0.4, "damping": 0.1},
        "model.triplet_weight": 1.0,
        "train": {"learning_rate": 2e-5, "mixed_precision": False},
    },
}


def tiny_recipe(kind, changes=None):
    return load_recipe(_BASES[kind], _TRAIN | _CHANGES[kind] | (changes or {}))
