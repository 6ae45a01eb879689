"""Writing the report: one HTML file that needs no network."""

import base64
import hashlib
from collections.abc import Sequence
from os import PathLike
from pathlib import Path
from typing import Any

import jinja2

from data_pipelines.outputs import Output
from keras_reid.evaluation.evaluation import Evaluation
from keras_reid.evaluation.summary import summarise
from keras_reid.inspection.pictures import can_draw
from keras_reid.report import sections
from keras_reid.report.comparison import FIGURES, comparison_table, name_runs
from keras_reid.report.glimpses import turning_view
from keras_reid.report.results import Results, RunLike

MISTAKES_LISTED = 12
REPORT = Output("report", mark=r"\A\s*<!DOCTYPE html>.{,999} · keras-reid</title>".encode())

_ASSETS = Path(__file__).with_name("assets")


def write_report(
    run: RunLike,
    pictures: bool = True,
    evaluation: Evaluation | None = None,
    compare: Sequence[RunLike] = (),
    out: str | PathLike[str] | None = None,
    force: bool = False,
) -> Path:
    """Writes a run's report so that only its owner can read it, and returns its path.

    Args:
        run: A trained run, or its folder.
        pictures: Whether to show people's frames and point clouds. Their names always appear.
        evaluation: The run's scored test split. Without it, the test clips are embedded again.
        compare: Other runs to add to the table and the curves, from the figures that they stored.
        out: Where to write, in place of `report.html` in the run.
        force: Whether to replace a file that is not an earlier report.
    """
    runs = name_runs([run, *compare])
    run = next(iter(runs.values()))
    path = Path(out or run.report_file)
    REPORT.check(path, [each.path for each in runs.values()], force)
    comparison = comparison_table(list(runs.values())) if len(runs) > 1 else []
    results = Results.from_run(run, evaluation)
    pictures = pictures and can_draw(results.card.preparation)
    metrics = results.evaluation.metrics()
    stored = {name: metrics if each is run else each.metrics for name, each in runs.items()}
    script = (_ASSETS / "view.js").read_text(encoding="utf-8")

    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(_ASSETS),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["percent"] = "{:.1%}".format
    page = environment.get_template("report.html.jinja").render(
        name=next(iter(runs)),
        data="/".join(run.data.parts[-2:]),
        recipe=run.recipe,
        fingerprint=results.card.fingerprint,
        cautions=results.dataset.cautions(),
        metrics=metrics,
        protocol=summarise(metrics).splitlines()[0],
        figures=FIGURES,
        comparison=comparison,
        accuracy=list(sections.accuracy(results, stored)),
        wrong=_mistakes(results),
        mistakes=list(sections.mistakes(results)) if pictures else [],
        attention=list(sections.attention(results)) if pictures else [],
        training=list(sections.training({name: each.history for name, each in runs.items()})),
        view=turning_view(results) if pictures and results.card.kind == "glimpses" else None,
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )
    inputs = results.dataset.inputs(results.card.preparation)
    with REPORT.writing(path, inputs, force) as draft:
        draft.write_text(page, encoding="utf-8")
    return path


def _mistakes(results: Results) -> list[dict[str, Any]]:
    """The rows of the table of mistakes. Clips are named without the folders above the data."""
    source = results.dataset.source
    folder = source if source.is_dir() else source.parent
    return [
        {
            "clip": str(query.tracklet.clip).removeprefix(f"{folder}/"),
            "person": query.tracklet.person,
            "answer": results.answer(query),
            "rank": query.rank,
        }
        for query in results.queries[:MISTAKES_LISTED]
        if query.rank > 1
    ]
