"""The contenders: how each is compiled, and the settings under which it is launched."""

import os
import re
from dataclasses import dataclass
from enum import Enum, auto
from pathlib import Path
from typing import Optional

from . import SOURCE, Problem, processes
from .rows import BATCH, MIB, Group, Kind, Place, Reference, Work

Settings = dict[str, str]

HOSTS_RIG = SOURCE / "tests/rigs/hosts.sh"


class Role(Enum):
    SYMHEAP = auto()
    EXTRA = auto()  # Symheap away from its defaults: shown, but in no ratio
    REFERENCE = auto()  # Symheap as a target names it: not on the page
    PEER = auto()
    FLOOR = auto()


@dataclass(frozen=True)
class Launch:
    command: list[str]
    settings: Settings


def cpus() -> list[int]:
    return sorted(os.sched_getaffinity(0))


def is_crowded(group: Group) -> bool:
    return group.pes > 2


def network_settings(group: Group) -> Settings:
    """The same for everyone: only TCP in the network groups, and no traffic off this machine."""
    device = "net0" if group.place is Place.HOSTS else "lo"
    settings = {"UCX_NET_DEVICES": device, "FI_TCP_IFACE": device, "FI_PROVIDER": "tcp;ofi_rxm",
                "HWLOC_COMPONENTS": "-gl"}
    if group.place is not Place.NODE:
        settings["UCX_TLS"] = "tcp,self"
    return settings


class Library:
    """An installed OpenSHMEM, with bin/oshcc and bin/oshrun under its prefix."""

    role = Role.PEER
    reference: Optional[Reference] = None

    def __init__(self, name: str, prefix: Path) -> None:
        self.name = name
        self.prefix = prefix

    def compiler(self) -> list[str]:
        return [str(self.prefix / "bin/oshcc")]

    def compiler_settings(self, group: Group) -> Settings:
        # conda's wrapper otherwise wants conda's compiler.
        if group.compiler is None:
            return {"OSHMEM_CC": "cc"}
        return dict.fromkeys(("SYMHEAP_CC", "OSHMEM_CC", "SHMEM_CC"), group.compiler)

    def has_transport(self, name: str) -> bool:
        return any(self.prefix.glob(f"lib*/**/symheap/{name}.so"))

    def takes_part(self, group: Group) -> bool:
        return not group.extensions

    def variants(self, group: Group) -> list[Settings]:
        """Each is measured, and the fastest counts, row by row."""
        return [{}]

    def launcher(self, group: Group) -> list[str]:
        return [str(self.prefix / "bin/oshrun"), "-np", str(group.pes)]

    def launches(self, group: Group) -> list[Launch]:
        launches = []
        for variant in self.variants(group):
            settings = {**network_settings(group), **variant}
            command = self.launcher(group)
            if group.place is Place.HOSTS:
                exports = [word for name in settings for word in ("-x", name)]
                command = [str(HOSTS_RIG), "run", *exports, "--map-by", "node",
                           "-np", str(group.pes)]
            if is_crowded(group):
                command = ["taskset", "-c", ",".join(map(str, cpus()[:2])), *command]
            launches.append(Launch(command, settings))
        return launches


class Symheap(Library):
    role = Role.SYMHEAP

    def takes_part(self, group: Group) -> bool:
        return True

    def variants(self, group: Group) -> list[Settings]:
        settings = {"SYMHEAP_TRANSPORT": group.transport} if group.transport else {}
        if group.place is Place.LOOPBACK:
            settings["SYMHEAP_PES_PER_NODE"] = str(group.pes_per_node)
        if any(Work.parse(row.work).figure == BATCH for row in group.rows):
            settings["SHMEM_DEBUG"] = "1"  # each PE gives its count of messages as it ends
        return [settings]

    def launcher(self, group: Group) -> list[str]:
        return super().launcher(group) + (["--bind-to", "none"] if group.threaded else [])


class SymheapOnLibfabric(Symheap):
    role = Role.EXTRA

    def takes_part(self, group: Group) -> bool:
        return (group.place is not Place.NODE and group.pes_per_node == 1
                and not group.transport and self.has_transport("ofi"))

    def variants(self, group: Group) -> list[Settings]:
        return [{**super().variants(group)[0], "SYMHEAP_TRANSPORT": "ofi"}]


class SymheapWithoutInlining(Symheap):
    """What a program gets from a compiler for which shmem.h has no inline routines."""

    role = Role.EXTRA

    def compiler(self) -> list[str]:
        return [*super().compiler(), "-DSHMEM_SYMHEAP_NO_INLINE"]

    def takes_part(self, group: Group) -> bool:
        return group.name == "node"


class SymheapAsReference(Symheap):
    role = Role.REFERENCE

    def __init__(self, reference: Reference, prefix: Path) -> None:
        super().__init__(f"Symheap, {reference.value}", prefix)
        self.reference = reference

    def compiler_settings(self, group: Group) -> Settings:
        if self.reference is Reference.GCC:
            return {"SYMHEAP_CC": "gcc"}
        return super().compiler_settings(group)

    def takes_part(self, group: Group) -> bool:
        return any(row.bound and row.bound.reference is self.reference for row in group.rows)

    def variants(self, group: Group) -> list[Settings]:
        off = {"SYMHEAP_HUGE_PAGES": "off"} if self.reference is Reference.SMALL_PAGES else {}
        return [super().variants(group)[0] | off]


class Peer(Library):
    """Any other library. Most start through Open MPI's mpirun or through prterun."""

    def variants(self, group: Group) -> list[Settings]:
        settings = {
            "OMPI_ALLOW_RUN_AS_ROOT": "1", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
            "PRTE_ALLOW_RUN_AS_ROOT": "1", "PRTE_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
        }
        if group.kind is not Kind.LAUNCH:
            settings["SHMEM_SYMMETRIC_SIZE"] = f"{group.peer_heap // MIB}M"
        if group.place is not Place.HOSTS:
            settings["OMPI_MCA_oob_tcp_if_include"] = "lo"
        if is_crowded(group) or group.threaded:
            settings |= {"OMPI_MCA_hwloc_base_binding_policy": "none",
                         "PRTE_MCA_hwloc_default_binding_policy": "none"}
        if is_crowded(group):
            settings |= {"OMPI_MCA_rmaps_base_oversubscribe": "1",
                         "PRTE_MCA_rmaps_default_mapping_policy": ":oversubscribe"}
        return [settings]


class OpenMpi(Peer):
    def __init__(self, prefix: Path) -> None:
        about = processes.run([str(prefix / "bin/oshmem_info"), "--version"], {}, 30).output
        version = re.search(r"v((\d+)\.[\d.]+)", about)
        if version is None:
            raise Problem(f"{prefix}/bin/oshmem_info --version does not give a version")
        super().__init__(f"Open MPI {version[1]}", prefix)
        self.major_version = int(version[2])

    def variants(self, group: Group) -> list[Settings]:
        # Naming the MPI components cuts start-up to a third: the rest is spent probing networks.
        settings = super().variants(group)[0] | {"OMPI_MCA_pml": "ob1",
                                                 "OMPI_MCA_btl": "self,vader"}
        if group.place is Place.HOSTS:
            settings |= {"OMPI_MCA_btl": "self,tcp", "OMPI_MCA_btl_tcp_if_include": "net0"}
        if self.major_version < 5:
            settings["OMPI_MCA_memory"] = "^patcher"  # or it crashes at exit
            if "SHMEM_SYMMETRIC_SIZE" in settings:  # a name that it does not know
                settings["SHMEM_SYMMETRIC_HEAP_SIZE"] = settings.pop("SHMEM_SYMMETRIC_SIZE")
            if group.place is not Place.NODE:
                # Its older UCX sends large puts 8 KiB at a time, which takes twice as long.
                settings |= {"UCX_TCP_TX_SEG_SIZE": "64k", "UCX_TCP_RX_SEG_SIZE": "64k"}
            if group.place is Place.HOSTS:  # or, under prterun, each PE believes itself alone
                settings |= {"OMPI_MCA_schizo": "ompi", "OMPI_MCA_ess": "pmi"}
        elif group.place is Place.NODE:
            # Otherwise each small get is a system call, and several times slower.
            settings["UCX_TLS"] = "posix,sysv,self"
        if is_crowded(group) or group.threaded:
            settings["OMPI_MCA_mpi_yield_when_idle"] = "1"
        if group.collective:  # MPI's algorithms win some rows, and OpenSHMEM's own win others
            return [settings, settings | {"OMPI_MCA_scoll": "basic"}]
        return [settings]


class Sandia(Peer):
    def compiler(self) -> list[str]:
        return [*super().compiler(), "-no-pie"]  # its direct copies need equal addresses

    def variants(self, group: Group) -> list[Settings]:
        # Up to this size it copies between the processes of a host directly.
        direct = "1G" if group.place is Place.NODE else "0"
        return [super().variants(group)[0] | {
            "SHMEM_OFI_PROVIDER": "tcp;ofi_rxm",
            "SHMEM_CMA_PUT_MAX": direct, "SHMEM_CMA_GET_MAX": direct}]


class Floor(Library):
    role = Role.FLOOR

    def __init__(self) -> None:
        super().__init__("Floor", SOURCE)

    def compiler(self) -> list[str]:
        return ["cc"]

    def takes_part(self, group: Group) -> bool:
        return any(row.floor for row in group.rows)

    def launcher(self, group: Group) -> list[str]:
        return []


def installed(prefix: Path, remedy: str) -> Path:
    for program in ("bin/oshcc", "bin/oshrun"):
        if not os.access(prefix / program, os.X_OK):
            raise Problem(f"{prefix} has no {program}; {remedy}")
    return prefix.absolute()


def symheap_at(prefix: Path) -> list[Library]:
    prefix = installed(prefix, "run 'make stage' in the build folder, or give --symheap PREFIX")
    return [Symheap("Symheap", prefix), SymheapWithoutInlining("Symheap, no inlining", prefix),
            SymheapOnLibfabric("Symheap, libfabric", prefix),
            SymheapAsReference(Reference.SMALL_PAGES, prefix),
            SymheapAsReference(Reference.GCC, prefix)]


def older_symheap_at(prefix: Path) -> Library:
    prefix = installed(prefix, "--older takes the install prefix of an earlier Symheap")
    return SymheapAsReference(Reference.OLDER, prefix)


def peer_at(prefix: Path) -> Library:
    prefix = installed(prefix, "--peer takes the install prefix of an OpenSHMEM library")
    if (prefix / "bin/oshmem_info").exists():
        return OpenMpi(prefix)
    headers = "".join(h.read_text(errors="replace") for h in prefix.glob("include/shmem*.h"))
    if "Sandia OpenSHMEM" in headers:
        return Sandia("Sandia", prefix)
    return Peer(prefix.name, prefix)


def usual_peers() -> list[Path]:
    """The system's Open MPI, and that of the active conda environment."""
    prefixes = dict.fromkeys([Path("/usr"), Path(os.environ.get("CONDA_PREFIX", "/usr"))])
    return [prefix for prefix in prefixes if (prefix / "bin/oshmem_info").exists()]
