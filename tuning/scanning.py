"""One scan's videos, spread over a Ray cluster."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from data_pipelines.errors import InputError
from keras_reid.scenes.scanning import Spreader
from tuning.resources import Share, machines
from tuning.session import ray_session


@contextmanager
def on_cluster(address: str | None) -> Iterator[Spreader]:
    """What `scan_videos` takes as `spread`. A video whose worker dies is resumed by another.

    Args:
        address: A Ray cluster whose machines all see the videos, the model and the scan at the
            same paths. With None, a private Ray is started on this machine.
    """
    with ray_session(address):
        yield _spread


def _spread(jobs: Sequence[Callable[[], Any]]) -> list[Any]:
    import ray

    share = Share.plan(cluster := machines(), None, 0, len(jobs))
    share.require(cluster, 1)

    @ray.remote(num_cpus=share.cpus)
    def work(job: Callable[[], Any]) -> Any:
        share.confine()
        return job()

    tasks = [work.remote(job) for job in jobs]
    ray.wait(tasks, num_returns=len(tasks))  # None may be writing once an error ends the scan.
    try:
        return ray.get(tasks)
    except (InputError, OSError) as error:
        raise getattr(error, "cause", error) from None
