"""Lists the multipliers that each path of the dispatch example reaches, and runs those it can."""

import ctypes
import re
import subprocess
import sys
from pathlib import Path
from random import Random

from support.examples import EXAMPLES

# The processor flags that each entry point needs.
PATHS = {
    "run": set(),
    "run_portable": set(),
    "run_adx": {"adx", "bmi2"},
    "run_ifma": {"avx512ifma", "avx512vl"},
}


def reachable_code(functions, name):
    names = [name]
    for caller in names:
        names += set(re.findall(r"<([^>+]+)>", functions.get(caller, ""))) - set(names)
    return "".join(functions.get(each, "") for each in names)


def main(library):
    listing = subprocess.check_output(["objdump", "-d", "--no-show-raw-insn", library], text=True)
    functions = dict(
        re.findall(r"^\w+ <(.+?)>:\n(.*?)\n$", listing + "\n", re.MULTILINE | re.DOTALL)
    )
    for name in list(PATHS)[1:]:
        used = set(re.findall(r"\t(\w+)", reachable_code(functions, name)))
        print(f"{name}:", *sorted(used & {"mulx", "vpmadd52luq"} or used & {"mul"}))

    flags, example, rng = (
        set(Path("/proc/cpuinfo").read_text().split()),
        EXAMPLES["x25519"],
        Random(1),
    )
    inputs = example.edges(rng) + [example.sample(rng) for _ in range(8)]
    expected = list(map(example.reference, inputs))

    def result(name, data):
        out = ctypes.create_string_buffer(32)
        ctypes.CDLL(library)[name](out, data)
        return out.raw

    available = [name for name, needed in PATHS.items() if needed <= flags]
    wrong = [name for name in available if [result(name, data) for data in inputs] != expected]
    print("wrong:" if wrong else "right:", *(wrong or available))


if __name__ == "__main__":
    main(*sys.argv[1:])
