"""A font in which a user's text is legible."""

import unicodedata
from functools import cache
from pathlib import Path


@cache
def font_for(text: str) -> Path | None:
    """A font that has every letter: Matplotlib's own, or else the plainest of the system's."""
    from matplotlib.font_manager import FontEntry, fontManager, get_font

    def fanciness(font: FontEntry) -> tuple[bool, bool, bool, str]:
        return font.name != "DejaVu Sans", font.style != "normal", font.weight != 400, font.fname

    letters = {ord(letter) for letter in text if unicodedata.category(letter) != "Cf"}
    for font in sorted(fontManager.ttflist, key=fanciness):
        # Last Resort has a box for every letter, and Matplotlib's list of fonts may be stale.
        is_usable = "Last Resort" not in font.name and Path(font.fname).is_file()
        if is_usable and all(map(get_font(font.fname).get_char_index, letters)):
            return Path(font.fname)
    return None
