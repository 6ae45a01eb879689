"""What a video model reads, which frames it trusts, and which snippets decide a match."""

import itertools

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import Normalize, hsv_to_rgb
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle

from data_pipelines.preparation import Prepared
from data_pipelines.records import Tracklet
from data_pipelines.windows import spread
from keras_reid.inspection.pictures import frame_picture
from keras_reid.matching.similarity import best_pair_count
from keras_reid.report.figures.style import (
    BLUE,
    FULL_WIDTH,
    MUTED,
    RIGHT,
    WRONG,
    new_figure,
    place,
    short,
    styled,
)
from keras_reid.report.results import Candidate, Query, Results

_PITCH = 1.06
_THUMBNAILS = 8
_HARDEST = 12


@styled
def snippet_attention(results: Results, query: Query | None = None) -> Figure:
    """The snippet of a clip that is weighed least evenly: its inputs, and each frame's weight.

    Of a long window, the stretch with the most weight is shown. Flow and pose appear if the model
    reads them. Flow's hue is direction, and its strength speed.
    """
    tracklet = (query or results.examples(2)[0]).tracklet
    embedding, prepared = results.evaluation.embeddings[tracklet], results.load(tracklet)
    chosen = int(np.ptp(embedding.attention, axis=1).argmax())
    shown = _heaviest_stretch(embedding.attention[chosen], _THUMBNAILS)
    weights = embedding.attention[chosen, shown]
    frames = (embedding.starts[chosen] + shown).clip(max=len(prepared["frames"]) - 1)
    rows = _inputs({name: array[frames] for name, array in prepared.items()})

    width, floor = len(weights) * _PITCH + 0.4, 2.06 * len(rows) + 1.25
    figure = new_figure(FULL_WIDTH / 2, FULL_WIDTH / 2 * floor / width + 0.1)
    axes = figure.add_subplot()
    for row, (name, pictures) in enumerate(rows.items()):
        _side_label(axes, -0.1, 2.06 * row + 1, name)
        for column, picture in enumerate(pictures):
            place(axes, picture, column * _PITCH, 2.06 * row)
    middles, heights = np.arange(len(weights)) * _PITCH + 0.5, 0.85 * weights / weights.max()
    axes.bar(middles, -heights, width=0.8, bottom=floor, color=BLUE)
    for middle, height, weight in zip(middles, heights, weights, strict=True):
        axes.text(middle, floor - height - 0.07, f"{weight:.0%}", ha="center", size=9)
    _side_label(axes, -0.1, floor - 0.55, "Weight")
    axes.set(xlim=(-0.4, width - 0.4), ylim=(floor, 0))
    axes.set_axis_off()
    return figure


@styled
def snippet_similarity(results: Results, query: Query | None = None) -> Figure:
    """A query's snippets against those of its true match and of its closest rival.

    Dots mark the winning pairs, whose mean is the score. By default the query is one of the
    hardest, chosen for having clips long enough to show a pattern.
    """

    def snippets(query: Query) -> int:
        clips = (query, *_contenders(results, query))
        return min(len(results.vectors(each.tracklet)) for each in clips)

    pairing = results.evaluation.pairing
    contested = (
        each
        for each in results.queries
        if len(np.unique(pairing.own[each.row])) < len(pairing.people)
    )
    query = query or max(itertools.islice(contested, _HARDEST), key=snippets)
    true, rival = _contenders(results, query)
    vectors = results.vectors(query.tracklet)
    matrices = [vectors @ results.vectors(each.tracklet).T for each in (true, rival)]
    scale = Normalize(min(map(np.min, matrices)), max(map(np.max, matrices)))

    figure = new_figure(FULL_WIDTH, 5)
    for panel, answer, matrix in zip(figure.subplots(1, 2), (true, rival), matrices, strict=True):
        _draw_matrix(panel, results, query, answer, matrix, scale)
    bar = figure.colorbar(panel.collections[0], ax=figure.axes, shrink=0.55, label="Similarity")
    bar.outline.set_visible(False)
    return figure


def _contenders(results: Results, query: Query) -> tuple[Candidate, Candidate]:
    """The best true match and the best wrong one."""
    answers = results.candidates(query, len(results.evaluation.pairing.matches[query.row]) + 1)
    is_right = [each.tracklet.person == query.tracklet.person for each in answers]
    return answers[is_right.index(True)], answers[is_right.index(False)]


def _draw_matrix(
    axes: Axes,
    results: Results,
    query: Query,
    answer: Candidate,
    matrix: np.ndarray,
    scale: Normalize,
) -> None:
    """Draws `matrix` 8 wide and 7 high, with its snippets' pictures above and beside it."""
    rows, columns = matrix.shape
    xs, ys = np.linspace(0, 8, columns + 1), np.linspace(0, 7, rows + 1)
    axes.pcolormesh(xs, ys, matrix, cmap="Blues", norm=scale, edgecolor="white", linewidth=0.5)
    best = np.argsort(-matrix, axis=None)[: best_pair_count(matrix.size, results.card.top_fraction)]
    row, column = np.unravel_index(best, matrix.shape)
    size = min(45, (130 / max(rows, columns)) ** 2)
    axes.scatter(
        (column + 0.5) * 8 / columns, (row + 0.5) * 7 / rows, size, "#ffc53d", ec="k", lw=0.4
    )

    for index in spread(columns, _THUMBNAILS if columns <= _THUMBNAILS else 5):
        left = np.clip((index + 0.5) * 8 / columns - 0.5, 0, 7)
        place(axes, _snippet_picture(results, answer.tracklet, index), left, -2.12)
    shown = spread(rows, 3)
    for slot, index in enumerate(shown):
        top = (slot + 0.5) * 7 / len(shown) - 1
        place(axes, _snippet_picture(results, query.tracklet, index), -1.12, top)

    is_right = answer.tracklet.person == query.tracklet.person
    role, colour = ("True match", RIGHT) if is_right else ("Closest rival", WRONG)
    axes.add_patch(Rectangle((0, 0), 8, 7, fill=False, edgecolor=colour, linewidth=1.5))
    title = f"{role}: {short(answer.tracklet.person)}, score {matrix[row, column].mean():.2f}"
    axes.text(0, -2.3, title, color=colour, size=11)
    _side_label(axes, -1.25, 3.5, f"Query: {short(query.tracklet.person)}")
    axes.set(xlim=(-1.7, 8.1), ylim=(7.1, -2.7))
    axes.set_axis_off()


def _side_label(axes: Axes, x: float, y: float, text: str) -> None:
    axes.text(x, y, text, ha="right", va="center", rotation=90, color=MUTED)


def _snippet_picture(results: Results, tracklet: Tracklet, index: int) -> np.ndarray:
    preparation, prepared = results.card.preparation, results.load(tracklet)
    embedding = results.evaluation.embeddings[tracklet]
    heaviest = embedding.starts[index] + embedding.attention[index].argmax()
    return frame_picture(preparation, prepared, heaviest)


def _heaviest_stretch(weights: np.ndarray, most: int) -> np.ndarray:
    length = min(most, len(weights))
    return np.convolve(weights, np.ones(length), "valid").argmax() + np.arange(length)


def _inputs(snippet: Prepared) -> dict[str, np.ndarray]:
    rows = {"RGB": snippet["frames"]}
    if "flow" in snippet:
        x, y = np.moveaxis(snippet["flow"].astype(float), -1, 0)
        speed = np.hypot(x, y)
        strength = (speed / max(np.quantile(speed, 0.98), 1)).clip(max=1)
        hue = np.arctan2(y, x) / (2 * np.pi) % 1
        rows["Flow"] = hsv_to_rgb(np.stack([hue, 0.85 * strength, np.full_like(hue, 0.96)], -1))
    if "keypoints" in snippet:
        from keras_reid.layers.pose_maps import PoseMaps

        maps = PoseMaps(*snippet["frames"].shape[1:3])(snippet["keypoints"])
        rows["Pose"] = np.asarray(maps).clip(0, 1)
    return rows
