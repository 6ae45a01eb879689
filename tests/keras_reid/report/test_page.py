import json
import shutil
import stat
from dataclasses import replace

import numpy as np
import pytest

from data_pipelines.errors import InputError
from data_pipelines.synthetic.dataset import write_walkers
from keras_reid.cli.main import main
from keras_reid.embedding.embedder import Embedding
from keras_reid.evaluation.evaluation import Evaluation
from keras_reid.evaluation.pairing import Pairing
from keras_reid.recipes.recipe import load_recipe
from keras_reid.report.comparison import comparison_table
from keras_reid.report.figures.scores import PairScores
from keras_reid.report.page import REPORT, write_report
from keras_reid.runs.folder import Run


def copy_run(run, path, rank1, changes):
    copy = Run(shutil.copytree(run.path, path))
    copy.recipe_file.write_text(load_recipe(run.recipe, changes).to_yaml())
    copy.metrics_file.write_text(json.dumps(run.metrics | {"rank1": rank1}))
    return copy


@pytest.mark.parametrize("kind", ["depth", "video"])
def test_without_pictures_no_clip_is_even_read(request, tmp_path, monkeypatch, kind):
    staged = request.getfixturevalue(kind)
    monkeypatch.setattr("data_pipelines.cache.ClipCache.load", None)
    path = write_report(staged.run, False, staged.evaluation, out=tmp_path / "page.html")
    page = path.read_text(encoding="utf-8")
    assert "Cumulative match curve" in page
    assert "image/webp" not in page
    assert "<script" not in page
    assert stat.S_IMODE(path.stat().st_mode) == 0o600


def test_only_runs_that_differ_in_fold_or_seed_are_averaged(video, tmp_path):
    runs = [
        copy_run(video.run, tmp_path / "a", 0.5, {}),
        copy_run(video.run, tmp_path / "b", 0.7, {"train.fold": 1}),
        copy_run(video.run, tmp_path / "c", 0.1, {"train.steps": 9}),
    ]
    assert [(row[0], row[3]) for row in comparison_table(runs)[1:]] == [
        ("a", "50.0%"),
        ("b", "70.0%"),
        ("c", "10.0%"),
        ("Mean ± sd of the 2 like a", "60.0% ± 14.1"),
    ]
    page = write_report(runs[0], False, video.evaluation, compare=runs[1:])
    assert "60.0% ± 14.1" in page.read_text(encoding="utf-8")


def test_a_run_that_was_never_tested_cannot_be_compared(video, tmp_path):
    other = copy_run(video.run, tmp_path / "other", 0.5, {})
    other.metrics_file.unlink()
    with pytest.raises(InputError, match="other has no test figures"):
        write_report(video.run, False, video.evaluation, compare=[other])
    with pytest.raises(InputError, match="no trained model"):
        write_report(tmp_path)


def test_both_camera_rules_are_shown_even_if_a_query_has_no_rival(video, tmp_path):
    *_, twice, once = video.results.dataset.query
    clips = [twice, once, *(t for t in video.results.dataset.gallery if t.person == twice.person)]
    scores = np.array([[1, 0.9, 0.5], [0.9, 1, 0.1], [0.5, 0.1, 1]])
    everyone = replace(
        video.evaluation, pairing=Pairing.query_gallery(clips, clips), compare=scores.__getitem__
    )
    evaluation = replace(
        everyone, pairing=everyone.pairing.without_own_camera(), all_cameras=everyone
    )
    page = write_report(video.run, evaluation=evaluation, out=tmp_path / "page.html")
    text = " ".join(page.read_text(encoding="utf-8").split())
    assert "<dt>Rank-1</dt> <dd> 100.0%" in text
    assert "rule, rank-1 is <strong>50.0%</strong> (1 wrong)" in text


def test_two_thousand_queries_make_a_page_of_the_usual_size(video, tmp_path):
    rng = np.random.default_rng(0)
    clip = video.mistaken
    queries = [replace(clip, person=f"p{n}", camera="a") for n in range(2000)]
    gallery = [replace(clip, person=f"p{n}", camera="b") for n in range(2000)]
    embeddings = {
        each: Embedding(rng.normal(0, 0.3, (3, 8)), np.arange(3), np.full((3, 4), 0.25), None)
        for each in queries + gallery
    }
    scores = rng.random((2000, 2000), np.float32)
    evaluation = Evaluation(Pairing.query_gallery(queries, gallery), scores.__getitem__, embeddings)
    path = write_report(video.run, evaluation=evaluation, out=tmp_path / "page.html")
    assert path.stat().st_size < 2_000_000
    assert (
        PairScores.from_results(replace(video.results, evaluation=evaluation)).different.size
        < 60_000
    )


def test_the_command_reports_on_a_real_model(tmp_path, capsys):
    from keras_reid.training.pipeline import train_model

    data = write_walkers(tmp_path / "data", "depth", people=3, cameras=1, clips=3, frames=4)
    run = train_model("gait-energy-image", data, tmp_path / "run", test=False)
    assert main(["report", str(run.path)]) == 0
    assert capsys.readouterr().out == f"{run.report_file}\n"
    page = run.report_file.read_text(encoding="utf-8")
    assert "3 queries against 3 people" in page
    assert "Ranked answers" in page
    assert "What it looks at" not in page


def test_only_an_earlier_report_is_replaced(video, tmp_path):
    out = tmp_path / "page.html"
    out.write_text("<!DOCTYPE html><title>Notes on keras-reid</title>")
    with pytest.raises(InputError, match="not an earlier report"):
        write_report(video.run, False, video.evaluation, out=out)
    with pytest.raises(InputError, match="never replaced"):
        write_report(video.run, False, video.evaluation, out=video.run.card_file, force=True)
    write_report(video.run, False, video.evaluation, out=out, force=True)
    REPORT.check(out)
