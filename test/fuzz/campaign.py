"""Runs one batch of programs, and turns a failure into a small reproducer."""

import re
from functools import partial

from fuzz.generate import generate
from fuzz.shrink import shrink
from support.toolchain import Configuration, Failure


def symptom(toolchain, configuration, cases):
    """What goes wrong, in words that survive shrinking, or None."""
    try:
        toolchain.check(cases, configuration)
    except Failure as failure:
        message = re.search(r"(error|ERROR|Assertion).*", failure.detail)
        return failure.stage, message and re.sub(r"0x\w+|\d+", "", message[0])
    return None


def culprits(programs, observe):
    """Halves a failing batch for as long as one half fails alone."""
    while len(programs) > 1:
        halves = programs[: len(programs) // 2], programs[len(programs) // 2 :]
        failing = next((half for half in halves if observe([p.case() for p in half])), None)
        if not failing:
            break
        programs = failing
    return programs


def minimise(program, observe):
    original = observe([program.case()])

    def fails(candidate):
        case = candidate.case()
        return bool(case.rows) and observe([case]) == original

    return shrink(program, fails)


def run_batch(toolchain, arguments, batch):
    """Returns the number of programs that ran, and a report if any failed."""
    indices, (target, level, strategy) = batch
    options = ("-modfold-strict", f"-modfold-strategy={strategy}", *arguments.option)
    configuration = Configuration(target, level, options)
    observe = partial(symptom, toolchain, configuration)

    generated = [generate(f"{arguments.seed}-{index}", strategy) for index in indices]
    defined = [(program, case) for program in generated if (case := program.case()).rows]
    if not defined or not observe([case for _, case in defined]):
        return len(defined), None

    programs = culprits([program for program, _ in defined], observe)
    if len(programs) == 1 and arguments.shrink:
        programs = [minimise(programs[0], observe)]
    folder = arguments.failures / f"{programs[0].name}-{target}-O{level}-{strategy}"
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "commands").unlink(missing_ok=True)
    try:
        toolchain.check_in(folder, [program.case() for program in programs], configuration)
        report = "failed once, and not when repeated"
    except Failure as failure:
        report = str(failure)
    (folder / "report").write_text(f"{configuration}\n{report}\n")
    summary = "\n".join(report.splitlines()[:3])
    return len(defined), f"{folder}: {summary}"
