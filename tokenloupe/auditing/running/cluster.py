"""Summarize each file on a Dask cluster. Nothing else needs Dask."""

import pickle
import warnings
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from tokenloupe.auditing.running.merging import Partial
from tokenloupe.auditing.running.scan import Scan
from tokenloupe.core.errors import TokenloupeError
from tokenloupe.core.optional import needed_for
from tokenloupe.core.wording import first_line, quoted
from tokenloupe.data.data_file import DataFile

_CONNECT_SECONDS = 10
_WAIT_FOR_WORKER_SECONDS = 120


def summarize_on_cluster(address: str, scan: Scan, files: Sequence[DataFile]) -> Iterator[Partial]:
    """Each file's summary, in order. The workers must have Tokenloupe, and see the files at the same paths."""
    with needed_for("An audit on a cluster"):
        import distributed
    dask: Any = distributed
    try:
        client = dask.Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise TokenloupeError(
            f"No Dask scheduler answers at {quoted(address, 100)} ({first_line(error)}).", "Check the address."
        ) from error
    with client:
        try:
            client.wait_for_workers(1, timeout=_WAIT_FOR_WORKER_SECONDS)
            # A task, unlike scattered data, can be run again after the workers that held its result have died.
            with warnings.catch_warnings(action="ignore"):  # About the size of the tokenizers.
                sent = client.submit(bytes, pickle.dumps(replace(scan)), pure=False)
            absolute = [replace(file, path=file.path.resolve()) for file in files]
            futures = [client.submit(summarize_shard, sent, file, pure=False) for file in absolute]
            while futures:
                yield futures.pop(0).result()
        except dask.KilledWorker as error:
            raise TokenloupeError(
                "One file has killed several of the cluster's workers.", "Give them more memory, or audit it here."
            ) from error
        except (OSError, ImportError, dask.client.FutureCancelledError) as error:
            raise TokenloupeError(
                f"The cluster could not finish the audit ({first_line(error)}).",
                "Check that its scheduler is running, and that it has workers with this version of Tokenloupe.",
            ) from error


def summarize_shard(pickled_scan: bytes, file: DataFile) -> Partial:
    scan: Scan = pickle.loads(pickled_scan)
    return scan.summarize_file(file)
