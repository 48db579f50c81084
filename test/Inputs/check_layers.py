"""Checks the includes of each folder against the table in docs/architecture.md."""

import re
import sys
from pathlib import Path

root = Path(sys.argv[1])
table = (root / "docs/architecture.md").read_text().split("## Source layout")[1].split("##")[0]
rows = re.findall(r"^\| `(\w+)` \|([^|]*)\|", table, re.MULTILINE)
allowed = {}
for folder, uses in rows:
    allowed[folder] = {folder}.union(*(allowed[used] for used in re.findall(r"`(\w+)`", uses)))

folders = {path.name for path in root.glob("passes/*") if path.is_dir()}
faults = [f"{folder} is not in the table" for folder in folders - allowed.keys()]
for folder in folders & allowed.keys():
    for top in ("passes", "include/modfold"):
        for source in (root / top / folder).rglob("*.*"):
            used = set(re.findall(r'#include "modfold/(\w+)', source.read_text()))
            faults += [f"{source} includes {other}" for other in used - allowed[folder]]
if faults or not folders:
    sys.exit("\n".join(faults) or "no sources")
