"""Tell who is in a clip, from depth or colour video.

The names here are imported on first use, so that only training and local models load TensorFlow.
"""

import importlib
import os
from typing import TYPE_CHECKING, Any

# TensorFlow reads these when it starts. Some processors default to no oneDNN, which halves the
# speed of our convolutions. And it would reserve a whole GPU to answer about one clip.
os.environ.setdefault("TF_ENABLE_ONEDNN_OPTS", "1")
os.environ.setdefault("TF_FORCE_GPU_ALLOW_GROWTH", "true")

if TYPE_CHECKING:
    from data_pipelines.batches import TrainingBatches as TrainingBatches
    from data_pipelines.cache import ClipCache as ClipCache
    from data_pipelines.clips import as_clip as as_clip
    from data_pipelines.datasets.dataset import open_dataset as open_dataset
    from data_pipelines.errors import InputError as InputError
    from keras_reid.backbones.base import Backbone as Backbone
    from keras_reid.backbones.base import BackboneSettings as BackboneSettings
    from keras_reid.embedding.archive import write_embeddings as write_embeddings
    from keras_reid.embedding.clips import track_clips as track_clips
    from keras_reid.embedding.opening import open_model as open_model
    from keras_reid.evaluation.runs import evaluate_run as evaluate_run
    from keras_reid.gallery.comparison import compare as compare
    from keras_reid.gallery.drawing import draw_names as draw_names
    from keras_reid.gallery.gallery import Gallery as Gallery
    from keras_reid.gallery.rebuilding import rebuild_gallery as rebuild_gallery
    from keras_reid.inspection.contact_sheet import contact_sheet as contact_sheet
    from keras_reid.inspection.survey import inspect_data as inspect_data
    from keras_reid.models.base import ReidModel as ReidModel
    from keras_reid.models.factory import build_model as build_model
    from keras_reid.plugins import register as register
    from keras_reid.recipes.recipe import load_recipe as load_recipe
    from keras_reid.report.page import write_report as write_report
    from keras_reid.runs.folder import Run as Run
    from keras_reid.scenes.scan import Scan as Scan
    from keras_reid.scenes.scanning import scan_videos as scan_videos
    from keras_reid.scenes.search import search_scan as search_scan
    from keras_reid.scenes.tracks import track_video as track_video
    from keras_reid.scenes.watching import watch_stream as watch_stream
    from keras_reid.training.pipeline import save_run as save_run
    from keras_reid.training.pipeline import train_model as train_model
    from serving.export import export_run as export_run
    from serving.server import Server as Server
    from tuning.cluster import train_on_cluster as train_on_cluster
    from tuning.scanning import on_cluster as on_cluster
    from tuning.sweep import tune_recipe as tune_recipe

_HOMES = {
    "Backbone": "keras_reid.backbones.base",
    "BackboneSettings": "keras_reid.backbones.base",
    "ClipCache": "data_pipelines.cache",
    "Gallery": "keras_reid.gallery.gallery",
    "InputError": "data_pipelines.errors",
    "ReidModel": "keras_reid.models.base",
    "Run": "keras_reid.runs.folder",
    "Scan": "keras_reid.scenes.scan",
    "Server": "serving.server",
    "TrainingBatches": "data_pipelines.batches",
    "as_clip": "data_pipelines.clips",
    "build_model": "keras_reid.models.factory",
    "compare": "keras_reid.gallery.comparison",
    "contact_sheet": "keras_reid.inspection.contact_sheet",
    "draw_names": "keras_reid.gallery.drawing",
    "evaluate_run": "keras_reid.evaluation.runs",
    "export_run": "serving.export",
    "inspect_data": "keras_reid.inspection.survey",
    "load_recipe": "keras_reid.recipes.recipe",
    "on_cluster": "tuning.scanning",
    "open_dataset": "data_pipelines.datasets.dataset",
    "open_model": "keras_reid.embedding.opening",
    "rebuild_gallery": "keras_reid.gallery.rebuilding",
    "register": "keras_reid.plugins",
    "save_run": "keras_reid.training.pipeline",
    "scan_videos": "keras_reid.scenes.scanning",
    "search_scan": "keras_reid.scenes.search",
    "track_clips": "keras_reid.embedding.clips",
    "track_video": "keras_reid.scenes.tracks",
    "train_model": "keras_reid.training.pipeline",
    "train_on_cluster": "tuning.cluster",
    "tune_recipe": "tuning.sweep",
    "watch_stream": "keras_reid.scenes.watching",
    "write_embeddings": "keras_reid.embedding.archive",
    "write_report": "keras_reid.report.page",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(_HOMES[name]), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *_HOMES})
