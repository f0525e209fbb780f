"""Runs a command under a time limit."""

import os
import resource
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
    cpu_seconds: float  # of the command and of all the processes that it waited for


def members_of_session(session: int) -> list[int]:
    members = []
    for name in filter(str.isdigit, os.listdir("/proc")):
        with suppress(ProcessLookupError, PermissionError):
            if os.getsid(int(name)) == session:
                members.append(int(name))
    return members


def stop(process: "subprocess.Popen[bytes]") -> None:
    """Asks first, because a launcher that is asked clears up. Some give each PE a process group of
    its own, so what then remains is found by the session that run() made."""
    with suppress(ProcessLookupError, subprocess.TimeoutExpired):
        os.killpg(process.pid, signal.SIGTERM)
        process.wait(GRACE_SECONDS)
    for member in members_of_session(process.pid):
        with suppress(ProcessLookupError):
            os.kill(member, signal.SIGKILL)


def cpu_seconds_of_children() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def run(command: Sequence[str], settings: Mapping[str, str], limit: float) -> Finished:
    """The caller's own tuning is left out of the environment, so that runs compare."""
    tuning = ("SYMHEAP_", "SHMEM_", "SMA_", "UCX_", "FI_", "OMPI_MCA_", "PRTE_MCA_")
    environment = {k: v for k, v in os.environ.items() if not k.startswith(tuning)}
    with tempfile.TemporaryFile() as output, tempfile.TemporaryFile() as errors:
        start, cpu_before = time.monotonic(), cpu_seconds_of_children()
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
        timer.join()
        output.seek(0)
        errors.seek(0)
        return Finished(process.returncode if seconds < limit else None,
                        output.read(MAX_OUTPUT).decode(errors="replace"),
                        errors.read(MAX_OUTPUT).decode(errors="replace"), seconds,
                        cpu_seconds_of_children() - cpu_before)
