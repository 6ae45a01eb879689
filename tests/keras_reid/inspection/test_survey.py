import shutil
import stat

import pytest
from PIL import Image

from data_pipelines.errors import InputError
from data_pipelines.synthetic.dataset import write_walkers
from keras_reid.cli.main import main
from keras_reid.inspection.contact_sheet import CONTACT_SHEET, contact_sheet, write_contact_sheet
from keras_reid.inspection.survey import inspect_data


def walkers(folder, kind="depth"):
    return write_walkers(folder / "walkers", kind, people=2, cameras=1, clips=3, frames=2)


@pytest.mark.parametrize("kind", ["depth", "video"])
def test_good_data_is_counted_and_drawn(tmp_path, capsys, kind):
    sheet = tmp_path / "sheet.png"
    assert main(["inspect", str(walkers(tmp_path, kind)), "--out", str(sheet)]) == 0
    output = " ".join(capsys.readouterr().out.split())
    assert f"read as {kind}, closed-set test" in output
    assert "train 2 1 2 2, 2, 2" in output
    assert ("shorter than a window" in output) == (kind == "video")
    assert stat.S_IMODE(sheet.stat().st_mode) == 0o600
    assert Image.open(sheet).convert("HSV").getextrema()[1][1] > 100


def test_every_problem_is_told_at_once(tmp_path, capsys):
    manifest = walkers(tmp_path)
    clips = sorted(tmp_path.rglob("*.npz"))
    clips[0].unlink()
    clips[1].write_text("not an array")
    shutil.copyfile(clips[3], clips[4])
    manifest.write_text(manifest.read_text() + "nameless.npz,\n")

    assert main(["inspect", str(manifest), "--out", str(tmp_path / "sheet.png")]) == 1
    lines = capsys.readouterr().out.splitlines()
    problems = [line for line in lines if line.startswith("problem")]
    for line, cause in zip(problems, ["line 8", f"{clips[0]} does not", clips[1]], strict=True):
        assert str(cause) in line
    assert any("is a copy of" in line and str(clips[4]) in line for line in lines)
    assert (tmp_path / "sheet.png").exists()


def test_a_name_is_drawn_as_it_is_written(tmp_path):
    manifest = walkers(tmp_path)
    manifest.write_text(manifest.read_text().replace(",walker00", r",$\bad{$"))
    figure = contact_sheet(inspect_data(manifest))
    figure.draw_without_rendering()
    assert figure.axes[0].get_title("left").startswith(r"$\bad{$ · cam0")


@pytest.mark.filterwarnings("error")
def test_a_name_that_no_font_can_show_is_numbered(tmp_path, caplog):
    manifest = walkers(tmp_path)
    manifest.write_text(manifest.read_text().replace(",walker00", ",a\U0010fff0"), "utf-8")
    figure = contact_sheet(inspect_data(manifest))
    figure.draw_without_rendering()
    assert figure.axes[0].get_title("left") == "#1"
    assert "#1, since no installed font can show it: a\U0010fff0 · cam0" in caplog.text


@pytest.mark.parametrize("name", ["sheet.png", "sheet.jpg", "sheet.pdf"])
def test_only_an_earlier_sheet_is_replaced(tmp_path, name):
    survey, out = inspect_data(walkers(tmp_path, "video")), tmp_path / name
    Image.new("RGB", (8, 8)).save(out)
    with pytest.raises(InputError, match="not an earlier contact sheet"):
        write_contact_sheet(survey, out)
    write_contact_sheet(survey, out, force=True)
    CONTACT_SHEET.check(out)
    frame = next(survey.dataset.train[0].clip.path.iterdir())
    with pytest.raises(InputError, match="a frame of the clip"):
        write_contact_sheet(survey, frame, force=True)
