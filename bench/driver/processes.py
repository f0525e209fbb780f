"""Runs a command under a time limit, and stops one that would use up the memory."""

import os
import re
import resource
import signal
import subprocess
import tempfile
import threading
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Mapping, Optional, Sequence

GRACE_SECONDS = 3
WATCH_SECONDS = 0.25
MEMORY_RESERVE = 0.2  # of what was available when the command started
MAX_OUTPUT = 16 << 20  # a failing peer can print a line for every operation


@dataclass(frozen=True)
class Finished:
    status: Optional[int]  # None when it was cut off
    output: str
    errors: str
    seconds: float
    cpu_seconds: float  # of the command and of all the processes that it waited for
    cut_off: str  # timeout, no memory, or nothing


def members_of_session(session: int) -> list[int]:
    members = []
    for name in filter(str.isdigit, os.listdir("/proc")):
        with suppress(ProcessLookupError, PermissionError):
            if os.getsid(int(name)) == session:
                members.append(int(name))
    return members


def stop(process: "subprocess.Popen[bytes]", grace: float = GRACE_SECONDS) -> None:
    """Asks first, because a launcher that is asked clears up. Some give each PE a process group of
    its own, so what then remains is found by the session that run() made."""
    with suppress(ProcessLookupError, subprocess.TimeoutExpired):
        os.killpg(process.pid, signal.SIGTERM)
        process.wait(grace)
    for member in members_of_session(process.pid):
        with suppress(ProcessLookupError):
            os.kill(member, signal.SIGKILL)


def cpu_seconds_of_children() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def available_memory() -> int:
    found = re.search(r"MemAvailable: *(\d+)", Path("/proc/meminfo").read_text())
    return int(found[1]) if found else 0


class Watchdog(threading.Thread):
    """Hundreds of a peer's PEs can take more memory than the machine has."""

    def __init__(self, process: "subprocess.Popen[bytes]", limit: float, reserve: float) -> None:
        super().__init__()
        self.process = process
        self.deadline = time.monotonic() + limit
        self.reserve = reserve
        self.ended = threading.Event()
        self.reason = ""

    def run(self) -> None:
        while not self.reason and not self.ended.wait(WATCH_SECONDS):
            if time.monotonic() > self.deadline:
                self.reason = "timeout"
                stop(self.process)
            elif available_memory() < self.reserve:
                self.reason = "no memory"
                stop(self.process, grace=WATCH_SECONDS)


def run(command: Sequence[str], settings: Mapping[str, str], limit: float) -> Finished:
    """The caller's own tuning is left out of the environment, so that runs compare."""
    tuning = ("SYMHEAP_", "SHMEM_", "SMA_", "UCX_", "FI_", "OMPI_MCA_", "PRTE_MCA_")
    environment = {k: v for k, v in os.environ.items() if not k.startswith(tuning)}
    reserve = available_memory() * MEMORY_RESERVE
    with tempfile.TemporaryFile() as output, tempfile.TemporaryFile() as errors:
        start, cpu_before = time.monotonic(), cpu_seconds_of_children()
        process = subprocess.Popen(command, env={**environment, **settings}, stdout=output,
                                   stderr=errors, stdin=subprocess.DEVNULL, start_new_session=True)
        # Not wait(limit), which polls and so would blur the time of a short job.
        watchdog = Watchdog(process, limit, reserve)
        watchdog.start()
        try:
            process.wait()
        except BaseException:
            stop(process)
            raise
        finally:
            watchdog.ended.set()
        seconds = time.monotonic() - start
        watchdog.join()
        output.seek(0)
        errors.seek(0)
        return Finished(None if watchdog.reason else process.returncode,
                        output.read(MAX_OUTPUT).decode(errors="replace"),
                        errors.read(MAX_OUTPUT).decode(errors="replace"), seconds,
                        cpu_seconds_of_children() - cpu_before, watchdog.reason)
