"""One table of boxes: MOT text, or any columns under a header, such as supervision's."""

import math
import re
from collections.abc import Callable
from pathlib import Path
from statistics import median, pstdev

from data_pipelines.errors import InputError
from data_pipelines.records import Box
from data_pipelines.tables import Row, read_table, read_text
from data_pipelines.tracks.sightings import Sighting, Sightings, number

COLUMNS = "frame, id, left, top, width, height"

_NAMES = {
    "frame": "frame frameid frameindex frameidx framenumber framenum frameno",
    "id": "trackerid trackid trackingid track objectid objid personid targetid identity id",
    "left": "left x1 xmin minx xtl tlx xleft topleftx x",
    "top": "top y1 ymin miny ytl tly ytop toplefty y",
    "width": "width w",
    "height": "height h",
    "right": "right x2 xmax maxx xbr brx xright bottomrightx",
    "bottom": "bottom y2 ymax maxy ybr bry ybottom bottomrighty",
    "across": "cx xc xcenter centerx xcentre centrex",
    "down": "cy yc ycenter centery ycentre centrey",
    "class": "classid cls class categoryid category",
    "label": "classname label",
}
"""What each column may be called, without punctuation. An earlier name is preferred."""

_MOT = {role: index for index, role in enumerate(COLUMNS.split(", "))}
_STANDS_FOR = {"left": "across", "top": "down", "width": "right", "height": "bottom"}
_TRUTH = "gt.txt"
_FLAG = re.compile("conf|score|flag|mark|active|valid|consider|notignored")
_NO_ID = {"", "none", "nan", "null"}
_LARGEST = 1e9


def read_sightings(path: Path, frame_size: Callable[[], tuple[int, int] | None]) -> Sightings:
    """The rows of a file. `frame_size` gives the scene's height and width, if they are known."""
    rows = [_trimmed(row) for row in read_table(path, _is_first, delimiters=",;\t| ")]
    header = rows[0].cells if rows and not _starts_with_numbers(rows[0].cells) else []
    if not (rows := [row for row in rows if row.cells != header]):
        raise InputError(
            f"{path} holds no tracks. Give MOT text ({COLUMNS}), a CSV file with a header, or "
            "Ultralytics' folder of labels."
        )
    columns = _columns(header, path)
    if len(header) < 7 or _FLAG.search(_plain(header[6])):
        rows = _considered(rows, path)
    if len(header) < 8 and _has_class_column(rows):
        columns.setdefault("class", 7)
    labels = _labels(path)
    sightings = [_parse(row, columns, labels, path) for row in rows]
    boxes = [each.box for each in sightings]
    if all(max(box[2:]) <= 1 for box in boxes):
        raise InputError(f"{path} gives boxes as shares of the picture. Give them in pixels.")
    is_stated = _roles(header).keys() & {"width", "right"}
    if not is_stated and _are_corners(boxes, frame_size):
        raise InputError(
            f"{path} seems to give each box's two corners, where MOT text has left, top, width "
            "and height. Begin it with a header that says which: frame,id,x1,y1,x2,y2 or "
            "frame,id,x,y,w,h."
        )
    counts_from_0 = {"trackerid", "frameindex"} <= {*map(_plain, header)}  # supervision's guide
    return Sightings(sightings, first_frame=0 if counts_from_0 else 1)


def _trimmed(row: Row) -> Row:
    """Some writers end each line with a delimiter."""
    while not row.cells[-1]:
        row.cells.pop()
    return row


def _plain(name: str) -> str:
    return re.sub(r"^(bbox|box|bb)|px$", "", re.sub(r"[^a-z0-9]", "", name.casefold()))


def _roles(header: list[str]) -> dict[str, int]:
    """Where the header puts each column that it names."""
    names = [*map(_plain, header)]
    found = {role: [name for name in _NAMES[role].split() if name in names] for role in _NAMES}
    return {role: names.index(own[0]) for role, own in found.items() if own}


def _starts_with_numbers(cells: list[str]) -> bool:
    return len(cells) > 2 and not any(math.isnan(number(cell)) for cell in cells[:2])


def _is_first(cells: list[str]) -> bool:
    return _starts_with_numbers(cells) or len(_roles(cells)) > 1


def _columns(header: list[str], path: Path) -> dict[str, int]:
    """A column that the header does not name is where MOT text has it, if that place is free."""
    columns = _roles(header)
    for role, place in _MOT.items():
        if role not in columns and _STANDS_FOR.get(role) not in columns:
            if place in columns.values():
                raise InputError(
                    f"{path} has no column '{role}'. Add one: tracks need {COLUMNS}. With "
                    "supervision, track the detections and append {'frame_index': index} to them."
                )
            columns[role] = place
    return columns


def _has_class_column(rows: list[Row]) -> bool:
    """MOT16, CVAT and BoxMOT put the class eighth. MOT15 has a place in the world there."""
    return all(
        len(cells) > 7
        and number(cells[7]).is_integer()
        and (len(cells) < 10 or {*map(number, cells[8:10])} == {-1})
        for _, cells in rows
    )


def _labels(path: Path) -> dict[int, str]:
    """The classes' names, which CVAT lists beside its `gt.txt`."""
    file = path.with_name("labels.txt")
    if path.name != _TRUTH or not file.is_file():
        return {}
    return dict(enumerate(map(str.strip, read_text(file).splitlines()), start=1))


def _considered(rows: list[Row], path: Path) -> list[Row]:
    """Ground truth's seventh column is a flag. A tracker's is a confidence, which may be 0."""
    widths = {len(row.cells) for row in rows}
    is_truth = widths == {9} or (path.name == _TRUTH and min(widths) > 6)
    if is_truth and {number(row.cells[6]) for row in rows} == {0, 1}:
        return [row for row in rows if number(row.cells[6])]
    return rows


def _parse(row: Row, columns: dict[str, int], labels: dict[int, str], path: Path) -> Sighting:
    cells = {role: row.cells[at] if at < len(row.cells) else "" for role, at in columns.items()}
    values = {role: number(cell) for role, cell in cells.items()}
    frame, track = values["frame"], -1.0 if cells["id"].casefold() in _NO_ID else values["id"]
    left, width = _span(*map(values.get, ("left", "width", "right", "across")))
    top, height = _span(*map(values.get, ("top", "height", "bottom", "down")))
    if not all(abs(value) < _LARGEST for value in (frame, track, left, top, width, height)):
        fault = f"expected six numbers ({COLUMNS})"
    elif not (frame.is_integer() and track.is_integer()) and max(track, left, top, width) <= 1:
        fault = "this is a line of Ultralytics' labels, which has no frame. Give their whole folder"
    elif not (frame.is_integer() and track.is_integer() and frame >= 0):
        fault = f"the frame and the id must be whole numbers, in the order {COLUMNS}"
    else:
        code = values.get("class", -1.0)
        category = int(code) if code.is_integer() and code >= 0 else None
        names = (cells.get(role) for role in ("label", "class") if math.isnan(values.get(role, 0)))
        label = next(filter(None, names), labels.get(category or 0))
        box = (left, top, width, height)
        return Sighting(
            row.line, int(frame), int(track) if track >= 0 else None, box, category, label
        )
    raise InputError(f"{path}, line {row.line}: {fault} (received {row.cells[:10]}).")


def _span(
    start: float | None, length: float | None, end: float | None, middle: float | None
) -> tuple[float, float]:
    """On one axis, a box's start and length, from whichever two of the four a row gives."""
    if start is not None and length is not None:
        return start, length
    if start is not None and end is not None:
        return start, end - start
    if middle is not None and length is not None:
        return middle - length / 2, length
    return math.nan, math.nan


def _are_corners(boxes: list[Box], frame_size: Callable[[], tuple[int, int] | None]) -> bool:
    """Whether every box could be two corners, and something shows that they are not sizes."""
    boxes = [box for box in boxes if min(box[2:]) > 0]
    if not boxes or any(right < left or bottom < top for left, top, right, bottom in boxes):
        return False
    # A person's width neither grows as they walk to the right, nor exceeds their height.
    rights, widths = [box[2] for box in boxes], [box[2] - box[0] for box in boxes]
    follows_left = (
        max(rights) - min(rights) > median(widths) / 4 and pstdev(widths) < pstdev(rights) / 2
    )
    is_upright = median(widths) < median(box[3] - box[1] for box in boxes)
    if follows_left or (is_upright and median(box[2] / box[3] for box in boxes) > 1):
        return True
    if not (size := frame_size()):
        return False
    height, width = size
    corners_fit = all(box[2] <= 1.1 * width and box[3] <= 1.1 * height for box in boxes)
    spills = [x + 0.75 * w > width or y + 0.75 * h > height for x, y, w, h in boxes]
    return corners_fit and 2 * sum(spills) > len(boxes)
