"""What is measured, and the target of each row."""

from dataclasses import dataclass, replace
from enum import Enum, auto
from typing import NamedTuple, Optional

KIB = 1024
MIB = 1024 * KIB
GIB = 1024 * MIB


class Place(Enum):
    NODE = auto()
    LOOPBACK = auto()  # TCP, on one host
    HOSTS = auto()  # TCP, between namespaces: on one host, peers' collectives use shared memory


class Kind(Enum):
    KERNELS = auto()  # a row's work is an argument of bench/measure.c
    PROGRAMS = auto()  # ... the command line of an example, which reports its own time
    LAUNCH = auto()  # ... the command line of an example, timed from outside


class Unit(Enum):
    TIME = "ns"
    CPU = "CPU ns"
    BYTES = "bytes"
    SHARE = "cores"
    COUNT = "count"  # the only one of which more is better


class Reference(Enum):
    """Another Symheap, which is measured only because a target names it."""

    SMALL_PAGES = "huge pages off"
    OLDER = "older"
    GCC = "GCC"


class Work(NamedTuple):
    """A row's work, which is written TASK[/FIGURE][@PES]. A task can yield several figures."""

    task: str
    figure: str
    pes: Optional[int]  # None leaves it to the group

    @staticmethod
    def parse(text: str) -> "Work":
        rest, _, pes = text.partition("@")
        task, _, figure = rest.partition("/")
        return Work(task, figure, int(pes) if pes else None)


@dataclass(frozen=True)
class Bound:
    """A target that is not about the peers: an amount, or a multiple of another figure."""

    amount: float
    work: Optional[str] = None  # times Symheap's figure for this
    reference: Optional[Reference] = None  # times that library's figure for the row

    @property
    def is_multiple(self) -> bool:
        return bool(self.work or self.reference)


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
    unit: Unit = Unit.TIME
    bound: Optional[Bound] = None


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
    peer_rounds: Optional[int] = None  # fewer, where a peer's job takes many seconds
    pes_per_node: int = 1  # on loopback
    job_per_task: bool = False
    extra_seconds: int = 0  # that a task may take, beyond the usual limit
    peer_heap: int = 512 * MIB
    compiler: Optional[str] = None  # in place of each library's own
    section: Optional[str] = None  # of the page, if not the one for its place
    extensions: bool = False  # it uses shmemx.h, so only Symheap takes part
    transport: Optional[str] = None  # in place of Symheap's own choice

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


def late_rows(milliseconds: int) -> tuple[Row, ...]:
    return (Row(f"barrier-{milliseconds}ms", f"barrier_all, after {milliseconds} ms",
                f"late_barrier:{milliseconds}", 1),
            Row(f"wait-{milliseconds}ms", f"wait_until, after {milliseconds} ms",
                f"late_after_p:{milliseconds}", 1))


def long_wait_rows(name: str, label: str) -> tuple[Row, ...]:
    work = f"late_after_{name}:5000"
    return (Row(name, f"ended by {label}: lateness", work, bound=Bound(200e3)),
            Row(f"{name}-core", f"ended by {label}: share of a core", f"{work}/core",
                unit=Unit.SHARE, bound=Bound(0.01)))


def ring_rows(pes: int) -> tuple[Row, ...]:
    polled = f"ring_test:500@{pes}"
    return (Row(f"token-{pes}", f"token and wait_until, {pes} PEs", f"ring_wait_until:500@{pes}",
                bound=Bound(3, polled)),
            Row(f"lock-{pes}", f"contended lock, {pes} PEs", f"ring_lock:500@{pes}",
                bound=Bound(3, polled)),
            Row(f"test-{pes}", f"token and test, {pes} PEs", polled))


def polling_row(name: str, label: str) -> Row:
    return Row(name.replace("_", "-"), f"polling with {label}", f"ring_{name}:0/cpu",
               unit=Unit.CPU, bound=Bound(500e3))


def scatter_rows(name: str, label: str, task: str, pes: int, cpu: Optional[Bound] = None,
                 batch: Optional[Bound] = None) -> tuple[Row, ...]:
    return (Row(f"{name}-{pes}", f"{label} {pes} PEs: CPU an update", f"{task}@{pes}",
                unit=Unit.CPU, bound=cpu),
            Row(f"{name}-{pes}-batch", f"{label} {pes} PEs: updates a message",
                f"{task}/{BATCH}@{pes}", unit=Unit.COUNT, bound=batch))


def loop_rows(place: Place) -> tuple[Row, ...]:
    """Over the network a plain loop gets fewer iterations, as each costs round trips."""
    many, on_node = 256 * KIB, place is Place.NODE
    rows: list[Row] = []
    for name, label in (("gather", "gather"), ("chase", "chase of 4 gets"),
                        ("append", "fetch-add and put"), ("hash", "hash insert and look-up")):
        plain = f"{name}_plain:{many if on_node else 2 * KIB}"
        forall, by_hand = f"{name}_forall:{many}", f"{name}_by_hand:{many}"
        rows += [Row(f"{name}-plain", f"{label}: plain loop", plain),
                 Row(f"{name}-hand", f"{label}: aggregated by hand", by_hand),
                 Row(name, f"{label}: forall, against plain", forall,
                     1 / 1.15 if on_node else 50, versus=plain)]
        if not on_node:
            rows.append(Row(f"{name}-against-hand", f"{label}: forall, against by hand", forall,
                            1 / 1.5, versus=by_hand))
    return tuple(rows)


def overlap_on_tcp(transport: str, name: str) -> Group:
    task = f"background_sum:{MIB}"
    rows = (*loop_rows(Place.LOOPBACK),
            Row("sum-blocking", "1 MiB sum: blocking", f"{task}/blocking"),
            Row("sum-calls", "1 MiB sum: non-blocking, time in its calls", task),
            Row("sum-finished", "1 MiB sum: finished during the sleep, of 21", f"{task}/finished",
                unit=Unit.COUNT, bound=Bound(21)))
    return Group(f"overlap-{transport}", f"TCP on loopback, {name}", rows, place=Place.LOOPBACK,
                 rounds=3, extra_seconds=10, section=OVERLAP, extensions=True, transport=transport)


# Figures that the driver takes from outside the job.
BATCH, JOB_CPU = "batch", "job_cpu"

UNEVEN = "Waits, large blocks and many PEs"
OVERLAP = "Overlap"
ONE_TO_ALL = "one_to_all:500000"
LARGE_TABLE = GIB + 128 * MIB
AS_GCC = Bound(1.1, reference=Reference.GCC)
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
    Group("clang", "One node, built by Clang", (
        Row("put-stream", "long_p stream", "put_stream", bound=AS_GCC),
        Row("get", "long_g", "get_word", bound=AS_GCC),
        Row("fetch-add", "fetch-add", "fetch_add", bound=AS_GCC),
    ), compiler="clang"),
    Group("collectives", "Collectives, locks and allocation on one node", (
        with_floor("barrier-all", "barrier_all", "barrier_all", 4),
        *both_forms(Row("barrier", "barrier", "barrier", 4, floor="barrier_all")),
        *both_forms(with_floor("sum-8B", "8 B sum", "sum_word", 4)),
        *both_forms(with_floor("sum-1MiB", "1 MiB sum and barrier", f"sum:{MIB}", 2.3)),
        *both_forms(Row("broadcast", "1 MiB broadcast and barrier", f"broadcast:{MIB}", 1.5)),
        *both_forms(with_floor("alltoall", "8 KiB alltoall and barrier", f"alltoall:{8 * KIB}", 3)),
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
    Group("waking", "How late a PE leaves a wait", (*late_rows(5), *late_rows(50), *late_rows(500)),
          rounds=5, peer_rounds=3, collective=True, section=UNEVEN),
    Group("long-wait", "A wait_until of 5 s", (
        *long_wait_rows("p", "long_p"),
        *long_wait_rows("putmem", "putmem"),
    ), rounds=3, peer_rounds=1, extra_seconds=5, section=UNEVEN),
    Group("rings", "A hop round a ring on 2 cores, after a pause", (*ring_rows(48), *ring_rows(64)),
          rounds=3, peer_rounds=1, peer_heap=16 * MIB, section=UNEVEN),
    Group("polling", "CPU time a hop, round 4 PEs on 2 cores", (
        polling_row("g", "long_g"),
        polling_row("fetch", "atomic_fetch"),
        polling_row("compare_swap", "compare_swap"),
    ), pes=4, rounds=3, peer_rounds=1, section=UNEVEN),
    Group("memory", "Large blocks, for each PE", (
        Row("sparse-resident", "1 GiB, 1 MiB touched: resident", f"sparse_block:{GIB}/resident",
            unit=Unit.BYTES, bound=Bound(48 * MIB)),
        Row("sparse", "1 GiB, 1 MiB touched: time", f"sparse_block:{GIB}",
            bound=Bound(3, reference=Reference.SMALL_PAGES)),
        Row("dense", "256 MiB: allocate, fill, update at random", f"dense_table:{256 * MIB}",
            bound=Bound(1.2, reference=Reference.OLDER)),
        # Small pages take 1/512 of each of the two tables.
        Row("page-tables", "1,152 MiB, all read by all: page tables", f"page_tables:{LARGE_TABLE}",
            unit=Unit.BYTES, bound=Bound(2 * LARGE_TABLE / 512 / 10)),
    ), rounds=3, peer_rounds=1, job_per_task=True, extra_seconds=15, peer_heap=GIB + 256 * MIB,
        section=UNEVEN),
    Group("large-launch", "CPU time a PE for hello world, on 2 cores", (
        Row("hello-16", "16 PEs", f"hello/{JOB_CPU}@16", unit=Unit.CPU),
        Row("hello-256", "256 PEs", f"hello/{JOB_CPU}@256", unit=Unit.CPU,
            bound=Bound(3, f"hello/{JOB_CPU}@16")),
    ), kind=Kind.LAUNCH, rounds=3, peer_rounds=1, section=UNEVEN),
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
    Group("many-targets", "Random atomic_add over TCP, 8 PEs a node, on 2 cores", (
        *scatter_rows("one", "one to", ONE_TO_ALL, 16),
        *scatter_rows("one", "one to", ONE_TO_ALL, 64),
        *scatter_rows("one", "one to", ONE_TO_ALL, 256),
        *scatter_rows("one", "one to", ONE_TO_ALL, 320, Bound(4, f"{ONE_TO_ALL}@16"), Bound(200)),
        *scatter_rows("all", "all to", "all_to_all:100000", 64, batch=Bound(200)),
    ), place=Place.LOOPBACK, rounds=3, peer_rounds=1, pes_per_node=8, job_per_task=True,
        extra_seconds=5, peer_heap=16 * MIB),
    # The targets lie below what two bare sockets take to exchange a word between these hosts.
    Group("hosts", "TCP between two hosts in namespaces", (
        Row("barrier", "barrier_all", "barrier_all", 2),
        *both_forms(Row("sum-8B", "8 B sum", "sum_word", 2)),
    ), place=Place.HOSTS, rounds=3, collective=True),
    overlap_on_tcp("ucx", "UCX"),
    overlap_on_tcp("ofi", "libfabric"),
    Group("overlap-node", "Within a node", loop_rows(Place.NODE), rounds=7, section=OVERLAP,
          extensions=True),
)
