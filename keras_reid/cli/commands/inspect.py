"""Say what a data set holds and what is wrong with it, and draw what the model will see."""

import argparse
from pathlib import Path

from keras_reid.cli import options


def configure(parser: argparse.ArgumentParser) -> None:
    """Adds the command's arguments."""
    parser.add_argument("data", type=Path, metavar="DATA", help="a manifest or a folder")
    parser.add_argument("--recipe", help="prepare as this does (default: depth or video)")
    options.add_overrides(parser)
    parser.add_argument(
        "--out",
        type=Path,
        default=Path("contact-sheet.png"),
        metavar="FILE",
        help="where to write the contact sheet (default: %(default)s)",
    )
    options.add_force(parser)


def run(args: argparse.Namespace) -> int:
    """Prints the survey, and fails if training would."""
    from keras_reid.inspection.contact_sheet import CONTACT_SHEET, write_contact_sheet
    from keras_reid.inspection.pictures import can_draw
    from keras_reid.inspection.survey import inspect_data
    from keras_reid.recipes.recipe import parse_overrides

    CONTACT_SHEET.check(args.out, force=args.force)
    survey = inspect_data(args.data, args.recipe, parse_overrides(args.set))
    print(survey.summary())
    if survey.frames and can_draw(survey.cache.preparation):
        write_contact_sheet(survey, args.out, args.force)
        print(f"Contact sheet: {args.out}")
    return 1 if survey.faults else 0
