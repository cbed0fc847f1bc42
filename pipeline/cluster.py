"""Doing a study's folds and explanations on Dask workers.

Workers compute and send back bytes. Only the client writes, so they share no disk with it.
"""

import pickle
import threading
import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from copy import copy
from functools import lru_cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

from speechlens.errors import UserError
from speechlens.pipeline.catalogue import build_model
from speechlens.pipeline.crossval import CrossValidation, Explainer, Job, Workers
from speechlens.progress import notify

# Training seeds torch's one generator, and torch already uses all of a worker's cores.
_ONE_AT_A_TIME = threading.Lock()


@lru_cache(maxsize=1)
def _unpacked(parcel: bytes) -> tuple[CrossValidation, Explainer | None]:
    """Pickles travel only within the cluster, whose scheduler can run any code as it is."""
    release, rest = pickle.loads(parcel)
    if release != version("speechlens"):
        raise UserError(f"A worker has speechlens {version('speechlens')}, not {release}.")
    validation, explainer, pins = pickle.loads(rest)
    validation.model = build_model(validation.name, validation.settings, pins)
    return validation, explainer


def _work(parcel: bytes, job: Job) -> list[tuple[Path, bytes]]:
    with _ONE_AT_A_TIME:
        validation, explainer = _unpacked(parcel)
        return list(validation.units(job, explainer))


def _forget() -> None:
    _unpacked.cache_clear()


def _on(client: Any, pins: Mapping[str, Mapping[str, str]]) -> Workers:
    from distributed import as_completed

    def workers(
        validation: CrossValidation, jobs: Sequence[Job], explainer: Explainer | None
    ) -> Iterator[tuple[Path, bytes]]:
        bare: Any = copy(validation)
        bare.model = bare.last_fit = None
        rest = pickle.dumps((bare, explainer, pins[validation.name]))
        # A task and not scattered data: the scheduler can redo it when its worker dies.
        with warnings.catch_warnings(action="ignore"):  # about its size
            parcel = client.submit(bytes, pickle.dumps((version("speechlens"), rest)), pure=False)
        # Without epochs a fit is quick, and worth repeating to spread a fold's explanations.
        if not validation.settings.epochs:
            jobs = [part for job in jobs for part in job.divided()]
        if not client.nthreads():
            notify("Waiting for the cluster's workers...")
        done = as_completed(
            [client.submit(_work, parcel, job, pure=False) for job in jobs], loop=client.loop
        )
        for future in done:
            yield from future.result()

    return workers


@contextmanager
def cluster_workers(address: str, pins: Mapping[str, Mapping[str, str]]) -> Iterator[Workers]:
    try:
        from distributed import Client, KilledWorker
        from distributed.client import FutureCancelledError
    except ImportError:
        raise UserError("--scheduler needs Dask: pip install distributed") from None
    try:
        client = Client(address, set_as_default=False)
    except (OSError, ValueError):
        raise UserError(f"No Dask scheduler answers at {address}.") from None
    with client:
        try:
            yield _on(client, pins)
        except (KilledWorker, FutureCancelledError):
            raise UserError(
                "The cluster lost its scheduler, or its workers keep dying (out of memory?). "
                "Finished work is kept: repeat the command to resume."
            ) from None
        finally:
            if client.status == "running":
                with suppress(OSError):
                    client.run(_forget, on_error="ignore")
