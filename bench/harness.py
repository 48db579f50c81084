"""Compiles programs and races them against each other with runner.cpp."""

import argparse
import json
import os
import shlex
import subprocess
import sys
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory
from typing import NamedTuple

from support.programs import SHARED_LIBRARY, Program, standard

BENCH = Path(__file__).resolve().parent
ROOT = BENCH.parent
COMMON_FLAGS = ["-O2", "-isystem", "/usr/include/eigen3"]
# Only x86 allows more than 128 bits without being asked.
COMMON_FLAGS += ["-Xclang", "-fexperimental-max-bitint-width=16384"]
# Takes the marks out of an example, and with them its proof and its wiping.
UNMARKED = "-DMODFOLD_UNCHECKED"


class Case(NamedTuple):
    data: bytes
    expected: bytes


def sample(program: Program) -> Case:
    data = program.sample(Random(1))
    return Case(data, program.reference(data))


@dataclass(frozen=True)
class Entry:
    """One way to compute a case."""

    source: Path
    case: Case
    flags: Sequence[str] = ()
    plugin: bool = True


# Both go by the entries' labels. Times are in nanoseconds per call.
Race = dict[str, Entry]
Times = dict[str, float]


def execute(command: Sequence[str | Path]) -> str:
    result = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=False)
    if result.returncode:
        sys.exit(f"error: status {result.returncode} from {shlex.join(map(str, command))}")
    return result.stdout


@dataclass(frozen=True)
class Harness:
    clang: Path
    plugin: Path
    scratch: Path

    def build_runner(self) -> None:
        source, flags = BENCH / "runner.cpp", ["--driver-mode=g++", "-std=c++17", "-O2"]
        execute([self.clang, *flags, source, "-lbenchmark", "-o", self.scratch / "runner"])

    def build(self, index: int, entry: Entry) -> list[Path]:
        """Returns the runner's LIBRARY, INPUT and EXPECTED."""
        library, data, expected = (self.scratch / f"{index}.{kind}" for kind in ("so", "in", "out"))
        flags = [standard(entry.source), *COMMON_FLAGS, *SHARED_LIBRARY, *entry.flags]
        if entry.source.suffix == ".cpp":
            flags += ["--driver-mode=g++"]
        if entry.plugin:
            flags += [f"-fplugin={self.plugin}", f"-fpass-plugin={self.plugin}"]
        else:
            flags += [UNMARKED]
        execute([self.clang, entry.source, *flags, "-o", library])
        data.write_bytes(entry.case.data)
        expected.write_bytes(entry.case.expected)
        return [library, data, expected]

    def race(self, entries: Race) -> Times:
        """Returns each entry's best round. A wrong result ends the run."""
        # All compilers finish before the timing starts.
        with ThreadPoolExecutor(os.cpu_count()) as pool:
            files = list(pool.map(self.build, range(len(entries)), entries.values()))
        command: list[str | Path] = [self.scratch / "runner", "--benchmark_format=json"]
        command += ["--benchmark_enable_random_interleaving=true"]
        for label, paths in zip(entries, files, strict=True):
            command += [label, *paths]
        results = json.loads(execute(command))["benchmarks"]
        rounds = [result for result in results if result["run_type"] == "iteration"]
        return {
            label: min(r["cpu_time"] for r in rounds if r["family_index"] == index)
            for index, label in enumerate(entries)
        }

    def races(self, title: str, races: dict[str, Race]) -> dict[str, Times]:
        """Runs the races in turn, showing progress."""
        times = {}
        for number, (name, entries) in enumerate(races.items(), 1):
            print(f"[{number}/{len(races)}] {title}: {name}", file=sys.stderr)
            times[name] = self.race(entries)
        return times


def argument_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser()
    parser.add_argument("--clang", type=Path, required=True)
    parser.add_argument("--plugin", type=Path, required=True)
    return parser


@contextmanager
def open_harness(options: argparse.Namespace) -> Iterator[Harness]:
    with TemporaryDirectory() as scratch:
        harness = Harness(options.clang, options.plugin.absolute(), Path(scratch))
        harness.build_runner()
        yield harness
