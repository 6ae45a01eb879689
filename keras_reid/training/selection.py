"""Keeping the weights that do best on validation."""

from collections.abc import Callable

from data_pipelines.cache import ClipCache
from data_pipelines.datasets.dataset import Dataset
from keras_reid.evaluation.scoring import score
from keras_reid.runs.embedder import KerasEmbedder
from keras_reid.runs.folder import Run
from keras_reid.training.checkpoint import read_checkpoint, restore, snapshot, write_checkpoint
from keras_reid.training.loop import Figures

OnValidation = Callable[[int, Figures], None]


class Selection:
    """Validates a model as it trains. The best weights so far are on disk, to survive a kill."""

    def __init__(
        self,
        embedder: KerasEmbedder,
        dataset: Dataset,
        cache: ClipCache,
        run: Run,
        on_validation: OnValidation | None,
    ) -> None:
        self._embedder = embedder
        self._dataset = dataset
        self._cache = cache
        self._on_validation = on_validation
        self._file = run.checkpoints / "best.npz"
        self._best = float(read_checkpoint(self._file).get("selection", "-inf"))

    def validate(self, step: int, keep: bool) -> Figures:
        """Scores the current weights, and with `keep` saves them if they beat all earlier ones."""
        evaluation = score(self._embedder, self._dataset, "val", self._cache.load)
        if keep and evaluation.selection > self._best:
            self._best = evaluation.selection
            weights = self._embedder.model.weights
            write_checkpoint(self._file, snapshot(weights, step=step, selection=self._best))
        metrics = evaluation.metrics() | {"selection": evaluation.selection}
        figures = {f"val_{name}": float(metrics[name]) for name in ("rank1", "map", "selection")}
        if self._on_validation:
            self._on_validation(step, figures)
        return figures

    def restore_best(self) -> int:
        """Gives the model its best weights, and returns their step."""
        best = read_checkpoint(self._file)
        restore(self._embedder.model.weights, best)
        return int(best["step"])
