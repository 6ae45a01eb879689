"""The devices and machines that train together."""

import io
import logging
import os
import signal
import socket
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache, cached_property
from urllib.parse import urlsplit

import numpy as np
import tensorflow as tf
from tensorflow.python.eager.context import context as eager_context

from data_pipelines.errors import InputError

logger = logging.getLogger(__name__)

Arrays = dict[str, np.ndarray]

JOIN_SECONDS = 300
"""How long a worker waits for the others to start."""

_LOST = (tf.errors.UnavailableError, tf.errors.AbortedError, tf.errors.CancelledError)


def check_batch_size(batch_size: int, replicas: int) -> None:
    """Refuses a batch that the replicas cannot share equally."""
    if batch_size % replicas:
        raise InputError(
            f"A batch of {batch_size} does not divide among {replicas} replicas. "
            f"Set train.batch_size to a multiple of {replicas}."
        )


@dataclass(frozen=True)
class Team:
    """A `tf.distribute` strategy, and this process's place in it.

    Attributes:
        strategy: Runs the training steps.
        rank: This worker's index. Worker 0 is the chief, which alone writes.
        workers: How many processes there are.
    """

    strategy: tf.distribute.Strategy
    rank: int = 0
    workers: int = 1

    @staticmethod
    def discover() -> Team:
        """The workers that `TF_CONFIG` lists, or else every visible GPU, or else the CPU."""
        return _workers() if os.environ.get("TF_CONFIG") else _devices()

    @staticmethod
    def alone() -> Team:
        """This process on one device, whoever else there is."""
        return Team(tf.distribute.get_strategy())

    @property
    def is_chief(self) -> bool:
        return self.rank == 0

    @contextmanager
    def watch(self) -> Iterator[None]:
        """Says in plain words when the block fails because another worker has died."""
        try:
            yield
        except tf.errors.OpError as error:
            if self.workers > 1 and isinstance(error, _LOST):
                raise ConnectionError(
                    "A worker was lost; its own log says why. Repeat the command on every worker "
                    "to go on from the last checkpoint."
                ) from error
            raise

    @contextmanager
    def together(self) -> Iterator[None]:
        """Waits for every worker to end the block. A mistake that one meets, all raise.

        The block itself must not communicate, since a worker may leave it early.
        """
        try:
            yield
        except (InputError, OSError) as error:
            self.poll(str(error))
            raise
        for rank, fault in enumerate(self.poll("")):
            if fault:
                raise InputError(f"Worker {rank} stopped. {fault}")

    def agree(self, what: str, value: object) -> None:
        """Refuses to go on unless `value` is the same on every worker."""
        answers = self.poll(repr(value))
        for rank, answer in enumerate(answers):
            if answer != answers[0]:
                raise InputError(
                    f"Worker {rank} and the chief differ in {what}. Give all the same."
                )

    def poll(self, text: str) -> list[str]:
        """Every worker's `text`, by rank. All workers must call this together."""
        return [str(each["text"]) for each in self.exchange({"text": np.array(text)})]

    def exchange(self, arrays: Arrays) -> list[Arrays]:
        """Every worker's `arrays`, by rank. All workers must call this together."""
        if self.workers == 1:
            return [arrays]
        buffer = io.BytesIO()
        np.savez(buffer, allow_pickle=False, **arrays)
        message = np.frombuffer(buffer.getvalue() + bytes(-buffer.tell() % 4), np.int32)
        sizes = self._gather(np.array([len(message)], np.int32))
        messages = np.split(self._gather(message), sizes.cumsum()[:-1])
        return [dict(np.load(io.BytesIO(each.tobytes()))) for each in messages]

    @cached_property
    def _gather(self) -> Callable[[np.ndarray], np.ndarray]:
        """Joins the workers' vectors; only each worker's first replica contributes."""
        local = self.strategy.num_replicas_in_sync // self.workers

        def share(values: tf.Tensor) -> tf.Tensor:
            replica = tf.distribute.get_replica_context()
            size = tf.where(replica.replica_id_in_sync_group % local == 0, tf.size(values), 0)
            return replica.all_gather(values[:size], axis=0)

        @tf.function(input_signature=[tf.TensorSpec([None], tf.int32)])
        def gather(values: tf.Tensor) -> tf.Tensor:
            return self.strategy.experimental_local_results(self.strategy.run(share, (values,)))[0]

        return lambda values: gather(values).numpy()


# A process makes each strategy once: a second would reuse the keys of the first's collectives.
@cache
def _devices() -> Team:
    devices = tf.config.list_logical_devices("GPU") or tf.config.list_logical_devices("CPU")
    if len(devices) > 1:
        return Team(tf.distribute.MirroredStrategy(devices))
    return Team.alone()


@cache
def _workers() -> Team:
    resolver = tf.distribute.cluster_resolver.TFConfigClusterResolver()
    try:
        cluster = resolver.cluster_spec().as_dict()
        tasks = [(job, i) for job in ("chief", "worker") for i in range(len(cluster.get(job, ())))]
        rank = tasks.index((resolver.task_type, resolver.task_id))
    except ValueError, TypeError, AttributeError:
        raise InputError(
            'TF_CONFIG must be JSON that lists this worker, as in {"cluster": {"worker": '
            '["one:2222", "two:2222"]}, "task": {"type": "worker", "index": 0}}.'
        ) from None
    logger.info("Worker %d of %d is waiting for the others.", rank, len(tasks))
    eager_context().configure_coordination_service(
        "standalone",
        service_leader=f"/job:{tasks[0][0]}/task:0",
        cluster_register_timeout_in_ms=int(1000 * JOIN_SECONDS),
    )
    try:
        if rank == 0:
            _await_ports([cluster[job][index] for job, index in tasks[1:]])
        strategy = tf.distribute.MultiWorkerMirroredStrategy(resolver)
    except (tf.errors.OpError, OSError, ValueError) as error:
        raise ConnectionError(
            f"The {len(tasks)} workers of TF_CONFIG did not all join. Start them within "
            f"{JOIN_SECONDS} s, and check each address. {str(error).splitlines()[0]}"
        ) from None
    if threading.current_thread() is threading.main_thread():
        # TensorFlow has taken SIGTERM for a notice of pre-emption, and would train on.
        signal.signal(signal.SIGTERM, signal.getsignal(signal.SIGTERM))
    return Team(strategy, rank, len(tasks))


def _await_ports(addresses: list[str]) -> None:
    """The chief's wait for the others. Inside TensorFlow, it has no limit and ignores Ctrl-C."""
    deadline = time.monotonic() + JOIN_SECONDS
    for address in addresses:
        worker = urlsplit(f"//{address}")
        while True:
            try:
                socket.create_connection((worker.hostname, worker.port or 0), timeout=5).close()
                break
            except OSError as error:
                if time.monotonic() > deadline:
                    raise TimeoutError(f"{address}: {error}") from None
                time.sleep(0.2)
