"""An evaluation's figures, for people to read."""

from collections.abc import Iterator, Mapping
from typing import Any

_OPEN_SET = {
    "named": "of the enrolled named rightly",
    "misnamed": "of the enrolled given another's name",
    "unsure": "of the enrolled answered as unsure",
    "false_accepts_same_camera": "of strangers accepted from the enrolling camera",
    "false_accepts_other_camera": "of strangers accepted from another camera",
}


def summarise(metrics: Mapping[str, Any]) -> str:
    """The main figures of `Evaluation.metrics` or of a run's `metrics.json`."""
    across = ", across cameras" if metrics["cross_camera"] else ""
    clips = f"{metrics['gallery']} clips of " if metrics["gallery"] else ""
    if metrics["other_cameras_only"]:
        clips = "the other cameras' clips of "
    skipped = f"; {metrics['skipped']} with no match skipped" if metrics["skipped"] else ""
    lines = [
        f"{metrics['protocol']}, {metrics['shot']}-shot{across}: {metrics['queries']} queries "
        f"against {clips}{metrics['people']} people{skipped}",
        *_ranks(metrics),
    ]
    if "all_cameras" in metrics:
        lines += [
            "with strangers from the query's own camera too:",
            *_ranks(metrics["all_cameras"]),
        ]
    if "reranked" in metrics:
        lines += ["re-ranked:", *_ranks(metrics["reranked"])]
    if "open_set" in metrics:
        lines += _open_set(metrics["open_set"])
    return "\n".join(lines)


def _ranks(metrics: Mapping[str, Any]) -> Iterator[str]:
    low, high = metrics["rank1_interval"]
    yield (
        f"  rank-1 {metrics['rank1']:.1%} ({metrics['errors']} wrong; 95% interval {low:.1%} to "
        f"{high:.1%})"
    )
    yield (
        f"  rank-5 {metrics['rank5']:.1%}  mAP {metrics['map']:.1%}  mINP {metrics['minp']:.1%}  "
        f"nAUC {metrics['nauc']:.1%}"
    )


def _open_set(figures: Mapping[str, Any]) -> Iterator[str]:
    yield (
        f"open-set, {figures['enrolled']} people enrolled, no calibration, asking for at most "
        f"{100 * figures['asked_rate']:g}% false accepts:"
    )
    for name, meaning in _OPEN_SET.items():
        if figures.get(name) is not None:
            yield f"  {figures[name]:.1%} {meaning}"
