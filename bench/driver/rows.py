"""What is measured, and the target of each row."""

from dataclasses import dataclass, replace
from enum import Enum, auto
from typing import Optional

KIB = 1024
MIB = 1024 * KIB


class Place(Enum):
    NODE = auto()
    LOOPBACK = auto()  # TCP, on one host
    HOSTS = auto()  # TCP, between namespaces: on one host, peers' collectives use shared memory


class Kind(Enum):
    KERNELS = auto()  # a row's work is an argument of bench/measure.c
    PROGRAMS = auto()  # ... the command line of an example, which reports its own time
    LAUNCH = auto()  # ... the command line of an example, timed from outside


@dataclass(frozen=True)
class Row:
    name: str
    label: str
    work: str
    target: Optional[float] = None  # times faster than what the row is compared with
    floor: Optional[str] = None  # the like work in bench/floor.c
    other_form: Optional[str] = None  # equivalent work, which counts for a peer if it is faster
    versus: Optional[str] = None  # compare with Symheap doing this work, not with the peers
    both_ways: bool = False  # the ratio is the faster of the two over the slower
    sweep: Optional[tuple[str, str]] = None  # its size and its operation, in the table by size


@dataclass(frozen=True)
class Group:
    name: str
    title: str
    rows: tuple[Row, ...]
    place: Place = Place.NODE
    kind: Kind = Kind.KERNELS
    pes: int = 2
    rounds: int = 5
    collective: bool = False
    threaded: bool = False

    @property
    def is_sweep(self) -> bool:
        return all(row.sweep for row in self.rows)

    @property
    def stretch(self) -> int:
        """Where CPUs are shared, a sample must span many of the scheduler's time slices."""
        return 10 if self.threaded else 4 if self.pes > 2 else 1


def size_text(size: int) -> str:
    if size >= MIB:
        return f"{size // MIB} MiB"
    return f"{size // KIB} KiB" if size >= KIB else f"{size} B"


def with_floor(name: str, label: str, work: str, target: Optional[float]) -> Row:
    return Row(name, label, work, target, floor=work.replace("_global", ""))


def both_forms(row: Row) -> tuple[Row, ...]:
    """A collective's active-set form, its team form, and the two against each other."""
    team = "team_" + row.work
    return (
        replace(row, label=f"{row.label}, active set", other_form=team),
        replace(row, name=f"{row.name}-team", label=f"{row.label}, team", work=team,
                other_form=row.work),
        Row(f"{row.name}-forms", f"{row.label}, team against active set", team, 0.9,
            versus=row.work, both_ways=True),
    )


def sweep(kernel: str, label: str, floor: bool) -> tuple[Row, ...]:
    sizes = (8, 64, 512, 4 * KIB, 32 * KIB, 256 * KIB, 2 * MIB, 16 * MIB, 64 * MIB)
    return tuple(
        Row(f"{kernel}-{size_text(size).replace(' ', '')}", f"{size_text(size)} {label}",
            f"{kernel}:{size}", 1, floor=f"{kernel}:{size}" if floor else None,
            sweep=(size_text(size), label))
        for size in sizes)


IPUT = f"strided_put:{1024 * 2 * 8}"
RANDOM_ADD = f"random_add:{128 * MIB}"
ROUND_TRIP = "tcp_round_trip:8"

THREAD_ROWS = (
    Row("put-private", "long_p stream, private contexts", "threads_put_private", 1),
    Row("put-default", "long_p stream, default context", "threads_put_default", 1),
    Row("fetch-add-private", "fetch-add, private contexts", "threads_fetch_add_private", 1),
)

GROUPS = (
    Group("node", "One node", (
        Row("call", "my_pe: what any call costs", "trivial_call"),
        with_floor("put-stream", "long_p stream", "put_stream", 12),
        with_floor("put-stream-global", "long_p stream, global", "put_stream_global", 10),
        with_floor("put-quiet", "8 B put and quiet", "put:8", 8),
        with_floor("get", "long_g", "get_word", 25),
        with_floor("get-global", "long_g, global", "get_word_global", 150),
        with_floor("fetch-add", "fetch-add", "fetch_add", 10),
        with_floor("fetch-add-global", "fetch-add, global", "fetch_add_global", 50),
        with_floor("ping-pong", "ping-pong round trip", "ping_pong", 1.25),
        with_floor("ping-pong-global", "ping-pong round trip, global", "ping_pong_global", 4),
        with_floor("put-1MiB", "1 MiB put and quiet", f"put:{MIB}", 1),
        with_floor("iput", "iput of 1,024 doubles and quiet", IPUT, 30),
    )),
    Group("random", "Random updates of a neighbour's warm 128 MiB", (
        with_floor("add", "atomic_add", RANDOM_ADD, 4),
        Row("session", "atomic_add in a batch session, against plain",
            f"random_add_session:{128 * MIB}", 2, floor=RANDOM_ADD, versus=RANDOM_ADD),
    ), rounds=3),
    Group("first-touch", "A neighbour's fresh 128 MiB, one update a page", (
        Row("update", "first pass, each update", f"first_pass:{128 * MIB}", 5),
        Row("allocation", "the allocation", f"fresh_allocation:{128 * MIB}"),
        Row("total", "allocation and whole pass", f"allocation_and_first_pass:{128 * MIB}"),
    ), rounds=3),
    Group("collectives", "Collectives, locks and allocation on one node", (
        with_floor("barrier-all", "barrier_all", "barrier_all", 4),
        *both_forms(Row("barrier", "barrier", "barrier", 4, floor="barrier_all")),
        *both_forms(Row("sum-8B", "8 B sum", "sum_word", 4)),
        *both_forms(with_floor("sum-1MiB", "1 MiB sum and barrier", f"sum:{MIB}", 2.3)),
        *both_forms(Row("broadcast", "1 MiB broadcast and barrier", f"broadcast:{MIB}", 1.5)),
        *both_forms(Row("alltoall", "8 KiB alltoall and barrier", f"alltoall:{8 * KIB}", 3)),
        Row("lock", "contended lock and unlock", "lock", 2),
        Row("malloc", "malloc and free", "malloc_free:1024", 3),
    ), collective=True),
    # The target lies below the floor: every PE must run once, so context switches dominate.
    Group("crowded", "8 PEs on 2 cores", (
        with_floor("barrier", "barrier_all", "barrier_all", 2),
    ), pes=8, rounds=3, collective=True),
    Group("launch", "Start-up", (
        Row("hello", "hello world, launch to exit", "hello", 2.5, floor="nothing"),
    ), kind=Kind.LAUNCH),
    Group("threads", "Two threads in each PE, one node", THREAD_ROWS, rounds=3, threaded=True),
    Group("sizes", "Puts and gets by size, one node", (
        *sweep("put", "put and quiet", floor=True),
        *sweep("get", "get", floor=True),
    ), rounds=3),
    Group("collective-sizes", "Collectives by size, one node", (
        *sweep("sum", "sum and barrier", floor=True),
        *sweep("broadcast", "broadcast and barrier", floor=False),
    ), rounds=3, collective=True),
    Group("programs", "Whole programs, one node", (
        Row("gups", "GUPS: 32 MiB and 100,000 updates a PE", "gups 4194304 100000", 1),
        Row("stencil", "stencil: 64 x 256 a PE, 2,000 steps", "stencil 64 256 2000", 1),
        Row("sort", "bucket sort: 2 million keys a PE", "bucket_sort 2000000", 1),
    ), kind=Kind.PROGRAMS, rounds=3),
    Group("network", "TCP on loopback", (
        Row("put-stream", "long_p stream", "put_stream", 50),
        Row("random-add", "random atomic_add over 1 MiB", f"random_add:{MIB}", 50),
        Row("iput", "iput of 1,024 doubles and quiet", IPUT, 100),
        Row("get-nbi", "8 B get_nbi stream", "get_nbi_stream", 20),
        Row("get", "long_g", "get_word", 1, floor=ROUND_TRIP),
        Row("fetch-add", "fetch-add", "fetch_add", 1, floor=ROUND_TRIP),
        Row("put-quiet", "8 B put and quiet", "put:8", 1, floor=ROUND_TRIP),
        Row("ping-pong", "ping-pong round trip", "ping_pong", 1, floor=ROUND_TRIP),
        Row("put-1MiB", "1 MiB put and quiet", f"put:{MIB}", 1, floor=f"tcp_round_trip:{MIB}"),
    ), place=Place.LOOPBACK),
    Group("network-threads", "Two threads in each PE, TCP on loopback", THREAD_ROWS[:2],
          place=Place.LOOPBACK, rounds=3, threaded=True),
    Group("network-programs", "Whole programs, TCP on loopback", (
        Row("gups", "GUPS: 8 MiB and 20,000 updates a PE", "gups 1048576 20000", 1),
    ), place=Place.LOOPBACK, kind=Kind.PROGRAMS, rounds=3),
    # The targets lie below what two bare sockets take to exchange a word between these hosts.
    Group("hosts", "TCP between two hosts in namespaces", (
        Row("barrier", "barrier_all", "barrier_all", 2),
        *both_forms(Row("sum-8B", "8 B sum", "sum_word", 2)),
    ), place=Place.HOSTS, rounds=3, collective=True),
)
