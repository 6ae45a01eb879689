import pytest

from data_pipelines.errors import InputError
from data_pipelines.records import person_name


@pytest.mark.parametrize(
    "name", ["", " ", "\u200b", "\u2060 \ufeff", "\u3164", "\u2800", "\ufe0f", "A\x1b[2J", "\udc80"]
)
def test_a_name_that_cannot_be_seen_or_printed_is_refused(name):
    with pytest.raises(InputError, match="visible, printable"):
        person_name(name)


@pytest.mark.parametrize("name", ["007", "李娜", "प्रिया", "علی\u200cرضا", "👩\u200d🔬", "-"])
def test_a_name_in_any_script_is_kept(name):
    assert person_name(f" {name}\n") == name
