"""Runs one batch of programs, and turns a failure into a small reproducer."""

import re
from copy import copy
from functools import partial
from time import monotonic

from support.toolchain import Failure

from fuzz.boundaries import OFF
from fuzz.choices import generate_choices
from fuzz.generate import generate
from fuzz.loops import generate_loops
from fuzz.machine import Machine
from fuzz.marks import generate_marked
from fuzz.shrink import shrink

# A batch is dropped after this many failures, which probably have one cause.
MAX_REPORTS = 2


def symptom(toolchain, configuration, programs):
    """What goes wrong, in words that survive shrinking, or None."""
    try:
        toolchain.check([program.case for program in programs], configuration)
    except Failure as failure:
        message = re.search(r"(error|ERROR|Assertion|modfold:|left to LLVM).*", failure.detail)
        return failure.stage, message and re.sub(r"0x\w+|\d+", "", message[0])
    return None


def defeats_stock(toolchain, configuration, programs):
    """Whether the compiler fails on these programs without the plugin too."""
    stock = copy(toolchain)
    stock.plugin = None
    found = toolchain.plugin and symptom(stock, configuration, programs)
    return bool(found) and found[0] == "compile"


def culprits(programs, observe):
    """Halves a failing batch for as long as one half fails alone."""
    while len(programs) > 1:
        halves = programs[: len(programs) // 2], programs[len(programs) // 2 :]
        failing = next((half for half in halves if observe(half)), None)
        if not failing:
            break
        programs = failing
    return programs


def minimise(program, observe, seconds):
    original, deadline = observe([program]), monotonic() + seconds

    def fails(candidate):
        return (
            monotonic() < deadline
            and bool(candidate.case.rows)
            and observe([candidate]) == original
        )

    return shrink(program, fails)


def record(toolchain, configuration, programs, folder):
    """Leaves a reproducer in `folder`, and returns the start of its report."""
    folder.mkdir(parents=True, exist_ok=True)
    for stale in ("commands", "library.c"):
        (folder / stale).unlink(missing_ok=True)
    try:
        toolchain.check_in(folder, [program.case for program in programs], configuration)
        report = "failed once, and not when repeated"
    except Failure as failure:
        report = str(failure)
    (folder / "report").write_text(f"{configuration}\n{report}\n")
    return f"{folder}: " + "\n".join(line[:200] for line in report.splitlines()[:3])


def run_batch(toolchain, arguments, batch):
    """Returns the number of programs that passed, and a report for each failure."""
    indices, strategy, configuration = batch
    target, level = configuration.target, configuration.level
    machine = Machine(target)
    observe = partial(symptom, toolchain, configuration)

    def program_for(index):
        name = f"{arguments.seed}-{index}"
        if arguments.marks:
            return generate_marked(name)
        if arguments.loops or arguments.timing:
            return generate_loops(name) if arguments.loops else generate_choices(name)
        is_forced = any(option.startswith("-modfold-lanes") for option in configuration.options)
        for_lanes = (target == "ifma" or is_forced) and index % 4 != 0
        return generate(name, strategy, machine, for_lanes, in_two_files=bool(configuration.lto))

    generated = map(program_for, indices)
    untried, reports = [program for program in generated if program.case.rows], []
    while untried and observe(untried):
        programs = culprits(untried, observe)
        untried = [program for program in untried if program not in programs]
        # A function that is off keeps LLVM's own faults.
        if OFF in programs[0].case.source and defeats_stock(toolchain, configuration, programs):
            continue
        if len(programs) == 1 and arguments.shrink and not (arguments.timing or arguments.marks):
            programs = [minimise(programs[0], observe, arguments.shrink)]
        folder = arguments.failures / f"{programs[0].name}-{target}-O{level}-{strategy}"
        reports.append(record(toolchain, configuration, programs, folder))
        if len(reports) == MAX_REPORTS:
            return 0, reports
    return len(untried), reports
