"""Checks the includes of each folder against the order in docs/architecture.md."""

import re
import sys
from pathlib import Path

root = Path(sys.argv[1])
table = (root / "docs/architecture.md").read_text().split("## Source layout")[1].split("##")[0]
layers = re.findall(r"^\| `(\w+)` \|", table, re.MULTILINE)
sources = [*root.glob("passes/*/*.cpp"), *root.glob("include/modfold/*/*.h")]
faults = [
    f"{source} includes {used}"
    for source in sources
    for used in re.findall(r'#include "modfold/(\w+)/', source.read_text())
    if layers.index(used) > layers.index(source.parent.name)
]
if faults or not sources:
    sys.exit("\n".join(faults) or "no sources")
