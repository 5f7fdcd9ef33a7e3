"""Chunks of work on a Dask cluster."""

import pickle
import uuid
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from importlib.metadata import version
from queue import Empty, SimpleQueue
from typing import Any

from graphshape.runtime.errors import InputError, extra, quoted
from graphshape.runtime.once import once
from graphshape.runtime.progress import note

SECONDS_TO_CONNECT, SECONDS_TO_WAIT_FOR_WORKERS = 5, 60
CHUNKS_PER_THREAD, MOST_CHUNKS_PER_THREAD = 4, 64
PIECE = 2**28  # bytes per message; Dask's format holds no more than 4 GB in one

connected: ContextVar[Cluster | None] = ContextVar("connected", default=None)


@contextmanager
def cluster(address: str | None) -> Iterator[None]:
    """Within this block, diagrams, search, alignment and folds run on a Dask cluster.

    `address` is its scheduler's, such as "tcp://head:8786". With `None` all stays on this machine.
    """
    if address is None:
        yield
        return
    distributed = extra("distributed", "dask")
    try:
        client = distributed.Client(address, timeout=SECONDS_TO_CONNECT, set_as_default=False)
    except OSError, ValueError:
        raise InputError(
            f"No Dask scheduler answers at {quoted(address)}. Check the address, such as "
            "tcp://head:8786, and that `dask scheduler` runs there."
        ) from None
    connection = Cluster(client, address)
    token = connected.set(connection)
    try:
        connection.check_workers()
        yield
    finally:
        connected.reset(token)
        connection.close()


class Cluster:
    """A connection to a Dask cluster, which maps work over chunks.

    Data goes to the workers as plugins, which the scheduler also gives to any that join later.
    Scattered data would be lost with a worker, and Dask thins out its copies between two maps.
    """

    def __init__(self, client: Any, address: str) -> None:
        self.client, self.address = client, address
        self._sent: dict[str, list[str]] = {}

    def check_workers(self) -> None:
        def installed() -> str:
            """Defined here, so that it is sent whole and runs without graphshape."""
            from importlib.metadata import distributions

            return next((package.version for package in distributions(name="graphshape")), "none")

        self._threads()
        versions, local_version = set(self.client.run(installed).values()), version("graphshape")
        if others := versions - {local_version}:
            raise InputError(
                f"A worker of {quoted(self.address)} has graphshape {quoted(min(others))}. "
                f"Install {local_version} on all of them."
            )

    def spans(self, count: int, largest: int) -> list[tuple[int, int]]:
        """Split `range(count)` into chunks, which may be large, as a task costs about 1 ms."""
        threads = self._threads()
        size = min(largest, -(-count // (threads * CHUNKS_PER_THREAD)))
        size = max(size, count // (threads * MOST_CHUNKS_PER_THREAD))
        return [(start, min(start + size, count)) for start in range(0, count, size)]

    def map(
        self,
        work: Callable[..., Any],
        chunks: Sequence[tuple[Any, ...]],
        send: tuple[Any, ...],
        finished: Callable[[int, Any], None] = lambda number, result: None,
    ) -> list[Any]:
        """`work(*send, *chunk)` for each chunk. Dask repeats those of a worker that dies."""
        import distributed

        futures, results, arrivals = {}, {}, SimpleQueue[Any]()
        try:
            names = _Names(tuple(map(self._send, send)))
            for number, chunk in enumerate(chunks):
                task = pickle.dumps((work, chunk))  # or Dask would search its lists for tasks
                futures[future := self.client.submit(_run, task, names, pure=False)] = number
                future.add_done_callback(arrivals.put)
            while futures:
                try:
                    number = futures.pop(future := arrivals.get(timeout=1))
                except Empty:
                    self._threads()
                    continue
                results[number] = future.result()
                finished(number, results[number])
        except distributed.KilledWorker:
            raise InputError(
                f"One task has ended several workers of {quoted(self.address)}. They probably "
                "lack memory; start them with a higher --memory-limit."
            ) from None
        except distributed.CancelledError, distributed.comm.CommClosedError, TimeoutError:
            raise self._lost() from None
        finally:
            if futures and self.client.status == "running":
                self.client.cancel(list(futures))
        return [results[number] for number in range(len(chunks))]

    def close(self) -> None:
        with suppress(OSError):  # a lost cluster has nothing left to free
            for name in (name for pieces in self._sent.values() for name in pieces):
                if self.client.status == "running":
                    self.client.unregister_worker_plugin(name)
        self.client.close(timeout=SECONDS_TO_CONNECT)

    def _lost(self) -> InputError:
        return InputError(f"The connection to {quoted(self.address)} was lost. Run again.")

    def _threads(self) -> int:
        if self.client.status != "running":
            raise self._lost()
        if not (threads := self.client.nthreads()):
            note(f"Waiting for a worker to join {quoted(self.address)}.")
            try:
                self.client.wait_for_workers(1, timeout=SECONDS_TO_WAIT_FOR_WORKERS)
            except TimeoutError:
                raise InputError(
                    f"The scheduler at {quoted(self.address)} has no workers. "
                    "Start some with `dask worker`."
                ) from None
        return sum(threads.values()) or 1

    def _send(self, value: Any) -> list[str]:
        """Send a value to the workers, once per content, and return the names of its pieces."""
        import distributed
        import joblib

        class Piece(distributed.WorkerPlugin):
            def __init__(self, content: bytes) -> None:
                self.content = content

        key = getattr(value, "fingerprint", None) or joblib.hash(value)
        if key not in self._sent:
            content = pickle.dumps(value, pickle.HIGHEST_PROTOCOL)
            names = self._sent[key] = []
            for start in range(0, len(content), PIECE):
                names.append(f"graphshape-{uuid.uuid4().hex}")
                self.client.register_plugin(Piece(content[start : start + PIECE]), names[-1])
        return self._sent[key]


class _Names:
    """Hides the names of sent pieces from Dask, which would take them for the keys of tasks."""

    def __init__(self, names: tuple[list[str], ...]) -> None:
        self.names = names


def _run(task: bytes, sent: _Names) -> Any:
    from distributed import get_worker

    work, chunk = pickle.loads(task)
    values = (_received(get_worker().plugins, names) for names in sent.names)
    return work(*values, *chunk)


def _received(plugins: dict[str, Any], names: list[str]) -> Any:
    pieces = [vars(plugins[name]) for name in names]
    return once(
        pieces[0], "value", lambda: pickle.loads(b"".join(p.pop("content") for p in pieces))
    )
