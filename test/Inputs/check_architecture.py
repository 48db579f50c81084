"""Runs the architecture page's example through opt, and compares each listing with the output.

The first llvm block is the input. Every later block opens with "; After PASSES", and its other
lines must appear in the output of those passes, next to each other unless "..." parts them.
"""

import re
import subprocess
import sys
from pathlib import Path

M = 2**61 - 1
ABBREVIATIONS = {str(M): "M", hex(M): "M", hex(M - 1): "M-1", hex(2**64 - 1): "2^64-1"}


def as_on_the_page(output):
    for number, name in ABBREVIATIONS.items():
        output = re.sub(rf"\b{number}\b", name, output)
    return re.sub(r" +(;.*|#\d+)$", "", output, flags=re.MULTILINE)


def shows(listing, output):
    pieces = re.split(r"^ *\.\.\.\n", listing, flags=re.MULTILINE)
    return re.search("^" + r"(.*\n)*?".join(map(re.escape, pieces)), output, re.MULTILINE)


page, *opt = sys.argv[1:]
source, *stages = re.findall(r"```(?:llvm|text)\n(.*?)```", Path(page).read_text(), re.DOTALL)
assert stages
module = re.sub(r"\bM\b", str(M), source)
for stage in stages:
    title, listing = stage.split("\n", 1)
    passes = title.removeprefix("; After ")
    run = subprocess.run(
        [*opt, "-S", "-modfold-strict", f"-passes={passes}"],
        input=module,
        capture_output=True,
        text=True,
        check=False,
    )
    module = run.stdout
    output = as_on_the_page(run.stderr + run.stdout)
    if run.returncode or not shows(listing, output):
        sys.exit(f"After {passes}, the page shows\n\n{listing}\nbut opt gives\n\n{output}")
