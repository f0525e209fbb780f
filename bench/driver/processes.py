"""Runs a command under a time limit."""

import os
import signal
import subprocess
import tempfile
import threading
import time
from contextlib import suppress
from dataclasses import dataclass
from typing import Mapping, Optional, Sequence

GRACE_SECONDS = 3
MAX_OUTPUT = 16 << 20  # a failing peer can print a line for every operation


@dataclass(frozen=True)
class Finished:
    status: Optional[int]  # None when it ran out of time
    output: str
    errors: str
    seconds: float


def stop(process: "subprocess.Popen[bytes]") -> None:
    """Asks first, because a launcher that is asked takes its PEs with it."""
    with suppress(ProcessLookupError):
        os.killpg(process.pid, signal.SIGTERM)
        try:
            process.wait(GRACE_SECONDS)
        except subprocess.TimeoutExpired:
            os.killpg(process.pid, signal.SIGKILL)


def run(command: Sequence[str], settings: Mapping[str, str], limit: float) -> Finished:
    """The caller's own tuning is left out of the environment, so that runs compare."""
    tuning = ("SYMHEAP_", "SHMEM_", "SMA_", "UCX_", "FI_", "OMPI_MCA_", "PRTE_MCA_")
    environment = {k: v for k, v in os.environ.items() if not k.startswith(tuning)}
    with tempfile.TemporaryFile() as output, tempfile.TemporaryFile() as errors:
        start = time.monotonic()
        process = subprocess.Popen(command, env={**environment, **settings}, stdout=output,
                                   stderr=errors, stdin=subprocess.DEVNULL, start_new_session=True)
        # Not wait(limit), which polls and so would blur the time of a short job.
        timer = threading.Timer(limit, stop, [process])
        timer.start()
        try:
            process.wait()
        except BaseException:
            stop(process)
            raise
        finally:
            timer.cancel()
        seconds = time.monotonic() - start
        output.seek(0)
        errors.seek(0)
        return Finished(process.returncode if seconds < limit else None,
                        output.read(MAX_OUTPUT).decode(errors="replace"),
                        errors.read(4096).decode(errors="replace"), seconds)
