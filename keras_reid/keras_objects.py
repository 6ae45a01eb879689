"""Import this, and `keras.saving.load_model` can open the `model.keras` of any run."""

import importlib
import pkgutil

from keras_reid import models
from keras_reid.plugins import import_plugins

for _module in pkgutil.iter_modules(models.__path__):
    importlib.import_module(f"{models.__name__}.{_module.name}")
import_plugins()
