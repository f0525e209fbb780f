#!/usr/bin/env python3
"""Checks that calls and includes point down the layers, and that no files call each other in a
circle. Calls are read from the symbols of a build's object files.

    scripts/layers.py SOURCE BUILD
"""

import graphlib
import re
import subprocess
import sys
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

# From the top, as in docs/architecture.md. Folders of one layer do not use each other.
LAYERS = [
    ["launcher", "tools/network"],
    ["tools/wrap"],
    ["tools/threading", "tools/instrument"],
    ["tools/check", "tools/hang", "tools/profile", "tools/race"],
    ["tools/record"],
    ["runtime/fortran"],
    ["runtime/api"],
    ["runtime/job"],
    ["runtime/coll"],
    ["runtime"],
    ["transports/device"],
    ["transports/engine"],
    ["transports/modules"],
    ["memheap"],
    ["sshmem"],
    ["base"],
]
DEPTH = {folder: depth for depth, layer in enumerate(LAYERS) for folder in layer}
TOP_FOLDERS = {folder.split("/")[0] for folder in DEPTH}

# Built only where their libraries are.
OPTIONAL = ("transports/modules/ofi", "transports/modules/ucx")

# Uses that break the rules and are worth keeping: (user, used) and the reason.
EXCEPTIONS: dict[tuple[str, str], str] = {}

# For each file, the files that it uses, and one symbol or line to show for each.
Uses = dict[str, dict[str, str]]


def folder_of(file: str) -> str:
    return str(Path(file).parent)


def newest_objects(build: Path, sources: list[str]) -> dict[str, Path]:
    """Automake puts a target's name and a dash before some objects' names."""
    objects = {}
    for source in sources:
        folder, stem = build / folder_of(source), Path(source).stem
        found = [
            path
            for place in (folder, folder / ".libs")
            for path in place.glob(f"*{stem}.o")
            if path.stem.rpartition("-")[2] == stem
        ]
        if source.endswith(".c") and found:
            objects[source] = max(found, key=lambda path: path.stat().st_mtime)
    return objects


def symbols(path: Path, which: str) -> list[str]:
    command = ["nm", "--extern-only", "--portability", which, str(path)]
    return [line.split()[0] for line in subprocess.check_output(command, text=True).splitlines()]


def definer_for(user: str, definers: list[str]) -> str:
    """The tools define the public routines too, but only within their own library."""
    beside = [file for file in definers if file.split("/")[0] == user.split("/")[0]]
    return max(beside or definers, key=lambda file: DEPTH[folder_of(file)])


def read_calls(objects: dict[str, Path]) -> Uses:
    definers = defaultdict(list)
    for source, path in objects.items():
        for symbol in symbols(path, "--defined-only"):
            definers[symbol].append(source)
    return {
        source: {
            definer_for(source, definers[symbol]): symbol
            for symbol in symbols(path, "--undefined-only")
            if symbol in definers and re.match(r"sh_|p?shmem|symheap_", symbol)
        }
        for source, path in objects.items()
    }


def read_includes(root: Path, sources: list[str]) -> Uses:
    return {
        source: {
            header: "#include"
            for header in re.findall(r'^#include "(.+)"', (root / source).read_text(), re.M)
            if header in sources
        }
        for source in sources
    }


def without_exceptions(uses: Uses) -> Uses:
    return {
        user: {used: why for used, why in row.items() if (user, used) not in EXCEPTIONS}
        for user, row in uses.items()
    }


def faults_of(uses: Uses) -> Iterator[str]:
    for user, row in uses.items():
        for used, why in row.items():
            here, there = folder_of(user), folder_of(used)
            if here != there and DEPTH[there] <= DEPTH[here]:
                yield f"{user} uses {used} ({why}), which is not below it"
    try:
        graphlib.TopologicalSorter(uses).prepare()
    except graphlib.CycleError as error:
        circle = error.args[1][::-1]
        steps = (f"{user} ({uses[user][used]})" for user, used in zip(circle, circle[1:]))
        yield f"a circle: {' -> '.join(steps)} -> {circle[0]}"


def all_faults(root: Path, build: Path) -> list[str]:
    sources = sorted(
        str(path.relative_to(root)) for top in TOP_FOLDERS for path in (root / top).rglob("*.[ch]")
    )
    if strays := [source for source in sources if folder_of(source) not in DEPTH]:
        return [f"{source} is in no layer; move it, or add its folder" for source in strays]
    objects = newest_objects(build, sources)
    unbuilt = [
        source
        for source in sources
        if source.endswith(".c") and source not in objects and not source.startswith(OPTIONAL)
    ]
    if unbuilt:
        return [f"{source} has no object file; run make in {build}" for source in unbuilt]
    graphs = [read_calls(objects), read_includes(root, sources)]
    return [fault for uses in graphs for fault in faults_of(without_exceptions(uses))] + [
        f"{user} no longer uses {used}; remove that exception"
        for user, used in EXCEPTIONS
        if not any(used in uses.get(user, {}) for uses in graphs)
    ]


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    sys.exit("\n".join(all_faults(Path(sys.argv[1]), Path(sys.argv[2]))) or None)
