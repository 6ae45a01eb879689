"""Which figures a report holds, and what is said of each."""

import base64
import io
import warnings
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from matplotlib.figure import Figure

from keras_reid.report.figures import curves, depth, video
from keras_reid.report.figures.confusion import confusion_matrix
from keras_reid.report.figures.matches import ranked_matches
from keras_reid.report.figures.scores import PairScores, score_distributions
from keras_reid.report.figures.style import FULL_WIDTH, styled
from keras_reid.report.results import Results

_PICTURE_DPI = 170


class Exhibit(NamedTuple):
    """A figure as the page shows it: `source` is a data URL, and `share` of the page's width."""

    title: str
    caption: str
    source: str
    share: float
    is_wide: bool


def accuracy(results: Results, metrics: Mapping[str, Mapping[str, Any]]) -> Iterator[Exhibit]:
    """The charts of the test split. They show no person's likeness."""
    is_closed_set = results.evaluation.pairing.protocol == "closed-set"
    scores = PairScores.from_results(results)
    width = FULL_WIDTH / (1 + bool(scores) + is_closed_set)
    yield _exhibit(
        curves.cmc_curve(metrics, width),
        "Cumulative match curve",
        "How far down its ranking a query must go to find the right person.",
    )
    if scores:
        caption = f"{scores.same.size + scores.different.size:,} comparisons of test clips."
        yield _exhibit(score_distributions(scores, width), "Same person or not", caption)
    if is_closed_set:
        yield _exhibit(
            confusion_matrix(results.evaluation, width),
            "Who is taken for whom",
            "Test clips by the true person and the answer. Mistakes are red.",
        )


def mistakes(results: Results) -> Iterator[Exhibit]:
    """The hardest queries, in pictures."""
    caption = "Worst first. Green is the right person; red ranks above them."
    if not results.evaluation.pairing.gallery:
        caption += " Each answer is a person, shown by one of their training clips."
        if results.card.people:
            caption += " Scores are log-probabilities."
    yield _exhibit(ranked_matches(results), "Ranked answers", caption, is_wide=True)


def attention(results: Results) -> Iterator[Exhibit]:
    """What the model looks at, in pictures."""
    if results.card.kind == "glimpses":
        yield _exhibit(
            depth.glimpse_paths(results),
            "Glimpse paths",
            "Some paths through one window, seen from the front: green where the clip was named "
            "rightly, red where it was not. A ring marks the last glimpse.",
            is_wide=True,
        )
        yield _exhibit(
            depth.attention_map(results),
            "Attention on the body",
            "Where the chosen glimpses of one whole clip fall. Red is most often.",
            is_wide=True,
        )
        yield _exhibit(
            depth.glimpse_sequence(results),
            "One path through time",
            "The body is lit around each glimpse's centre. Arrows are jumps in space and time.",
            is_wide=True,
        )
    if results.card.kind == "snippets" and results.card.preparation.windows.length > 1:
        for query in results.examples(2):
            yield _exhibit(
                video.snippet_attention(results, query),
                f"A snippet of {query.tracklet.person}, named "
                + ("rightly" if query.rank == 1 else "wrongly"),
                "What the model reads, and the weight that it gives each frame.",
            )
        if results.evaluation.pairing.gallery:
            yield _exhibit(
                video.snippet_similarity(results),
                "Which snippets decide",
                "A hard query's snippets run down, and the other clip's across. Dots mark the "
                f"best {results.card.top_fraction:.0%} of pairs, whose mean is the score.",
                is_wide=True,
            )


def training(histories: Mapping[str, curves.History]) -> Iterator[Exhibit]:
    """The learning curves, unless every model was fitted in closed form."""
    if any(map(curves.has_curves, histories.values())):
        yield _exhibit(
            curves.learning_curves(histories),
            "Learning curves",
            "The weights that did best on validation were kept.",
            is_wide=True,
        )


@styled
def _exhibit(figure: Figure, title: str, caption: str, is_wide: bool = False) -> Exhibit:
    """Charts become SVG. Figures with pictures become WebP, whose size their area bounds."""
    data = io.BytesIO()
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # The tables spell every name.
        if any(axes.images for axes in figure.axes):
            kind = "webp"
            figure.savefig(data, format="webp", dpi=_PICTURE_DPI, pil_kwargs={"quality": 88})
        else:
            kind = "svg+xml"
            figure.savefig(data, format="svg", metadata={"Date": None})
    source = f"data:image/{kind};base64,{base64.b64encode(data.getvalue()).decode()}"
    return Exhibit(title, caption.strip(), source, figure.get_figwidth() / FULL_WIDTH, is_wide)
