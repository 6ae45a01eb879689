"""Where a depth model looks: Figures 5 and 6 of Haque, Alahi and Fei-Fei (2016)."""

import itertools
import math

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.figure import Figure
from matplotlib.patheffects import withStroke

from data_pipelines.datasets.protocol import by_person
from data_pipelines.records import Tracklet
from data_pipelines.windows import spread
from keras_reid.inspection.pictures import EXTENT, draw_points, frame_points
from keras_reid.report.figures.style import (
    FULL_WIDTH,
    INK,
    MUTED,
    RIGHT,
    WRONG,
    new_figure,
    short,
    styled,
)
from keras_reid.report.glimpses import GLOW, GlimpsedWindow
from keras_reid.report.results import Query, Results

_HEAT = LinearSegmentedColormap.from_list("heat", ["#c9d0dc", "#ffd666", "#f7821b", "#c4161c"])
_SMOOTHING = 0.1
_PATHS = 3
_FRAMES = 8

Point = tuple[float, float]


@styled
def glimpse_paths(results: Results, count: int = 8) -> Figure:
    """Paths through one window of some clips, green if the clip was named rightly, or else red.

    A ring marks a path's last glimpse.
    """
    queries = results.examples(count)
    figure, panels = _row_of_bodies(len(queries))
    for axes, query in zip(panels, queries, strict=True):
        window, colour = (
            GlimpsedWindow.middle_of(results, query),
            RIGHT if query.rank == 1 else WRONG,
        )
        _draw_body(axes, window.frames[len(window.frames) // 2])
        halo = [withStroke(linewidth=3, foreground="white")]
        for path in window.centres[:_PATHS]:
            axes.plot(*path[:, :2].T, "o-", color=colour, lw=1.5, ms=3.5, path_effects=halo)
            axes.plot(*path[-1, :2], "o", color=colour, ms=12, mfc="none", mew=1.8, clip_on=False)
        title = short(query.tracklet.person)
        if query.rank > 1:
            title = f"{short(query.tracklet.person, 9)} as {short(results.answer(query), 9)}"
        axes.set_title(title, color=colour, size=9.5)
    return figure


@styled
def attention_map(results: Results, count: int = 8) -> Figure:
    """How often the model looks at each part of some people, over one whole clip of each.

    The first glimpse of each path is left out, since the model does not choose it.
    """
    people = list(by_person(query.tracklet for query in results.queries[::-1]).values())
    people = [people[index] for index in spread(len(people), count)]
    figure, panels = _row_of_bodies(len(people))
    for axes, own in zip(panels, people, strict=True):
        # All of a clip's glimpses are laid on one frame, which suits a steady posture best.
        tracklet = min(own[:6], key=lambda each: _restlessness(results, each))
        points = _frames(results, tracklet, 1)[0]
        centres = results.evaluation.embeddings[tracklet].attention[:, 1:, 1:3].reshape(-1, 2)
        heat = sum(_nearness(points[:, :2], centre, _SMOOTHING) for centre in centres)
        _draw_body(axes, points, heat / np.max(heat).clip(min=1e-9))
        axes.set_title(short(tracklet.person), size=9.5)
    return figure


@styled
def glimpse_sequence(results: Results, query: Query | None = None) -> Figure:
    """One path through a window's frames, with an arrow for each jump in space and time."""
    window = GlimpsedWindow.middle_of(results, query or results.examples(2)[0])
    times, centres = window.times[0], window.centres[0]
    shown = sorted({*spread(len(window.frames), _FRAMES), *times.tolist()})
    pitch = EXTENT[1] - EXTENT[0] + 0.04
    width = min(FULL_WIDTH, 1.85 * len(shown))
    figure = new_figure(width, 2 * width / len(shown) + 0.2)
    axes = figure.add_subplot()
    for index, frame in enumerate(shown):
        points, heat = window.frames[frame], np.zeros(len(window.frames[frame]))
        for centre in centres[times == frame]:
            heat = np.maximum(heat, _nearness(points, centre, GLOW))
        _draw_body(axes, points, heat, index * pitch)
        axes.text(index * pitch - 0.5, EXTENT[3] - 0.12, f"frame {frame + 1}", color=MUTED, size=9)

    stops = [(shown.index(t) * pitch + x, y) for t, (x, y, _) in zip(times, centres, strict=True)]
    arrow = {"arrowstyle": "-|>", "connectionstyle": "arc3,rad=-0.18", "shrinkA": 9, "shrinkB": 14}
    visits = _visits(stops)
    for (start, _), (end, _) in itertools.pairwise(visits):
        axes.annotate("", end, start, arrowprops=arrow | {"color": INK, "lw": 1.3})
    disc = {"boxstyle": "round,pad=0.3,rounding_size=0.7", "facecolor": INK, "edgecolor": "white"}
    for stop, numbers in visits:
        text = " ".join(map(str, numbers))
        axes.text(*stop, text, color="white", ha="center", va="center", size=8.5, bbox=disc)
    axes.set_xlim(EXTENT[0], EXTENT[1] + (len(shown) - 1) * pitch)
    return figure


def _visits(stops: list[Point]) -> list[tuple[Point, list[int]]]:
    """Each place with the numbers of its glimpses, so that a stare does not hide its labels."""
    visits: list[tuple[Point, list[int]]] = []
    for number, stop in enumerate(stops, 1):
        if not visits or math.dist(stop, visits[-1][0]) > GLOW:
            visits.append((stop, []))
        visits[-1][1].append(number)
    return visits


def _row_of_bodies(count: int) -> tuple[Figure, list[Axes]]:
    figure = new_figure(FULL_WIDTH / 8 * count, 2.95)
    return figure, list(figure.subplots(1, count, squeeze=False)[0])


def _draw_body(axes: Axes, points: np.ndarray, heat: np.ndarray | float = 0, x: float = 0) -> None:
    """Draws a frame from the front, `x` metres along, in grey where `heat` is 0."""
    lean = np.polynomial.Polynomial.fit(points[:, 1], points[:, 2], 1, domain=EXTENT[2:])
    relief = ((lean(points[:, 1]) - points[:, 2]) / 0.45 + 0.88).clip(0.6, 1.05)
    colours = _HEAT(np.broadcast_to(heat, len(points)).astype(float))[:, :3] * relief[:, None]
    picture = draw_points(points, (255 * colours.clip(max=1)).astype(np.uint8))
    left, right, bottom, top = EXTENT
    axes.imshow(picture, extent=(left + x, right + x, bottom, top), interpolation="hanning")
    axes.autoscale(False)
    axes.set_axis_off()


def _nearness(points: np.ndarray, centre: np.ndarray, reach: float) -> np.ndarray:
    return np.exp(-np.square(points - centre).sum(axis=1) / (2 * reach**2))


def _frames(results: Results, tracklet: Tracklet, count: int) -> list[np.ndarray]:
    preparation, prepared = results.card.preparation, results.load(tracklet)
    frames = spread(preparation.frame_count(prepared), count)
    return [frame_points(preparation, prepared, frame) for frame in frames]


def _restlessness(results: Results, tracklet: Tracklet) -> float:
    return float(np.std([points[:, 1].mean() for points in _frames(results, tracklet, 5)]))
