"""Checks the includes of each folder against the rules below, and the names of types."""

import re
import sys
from pathlib import Path

# A folder may use those named beside it, and whatever they may use.
LAYERS = {
    "Math": [],
    "Kernel": ["Math"],
    "IR": ["Math"],
    "Analysis": ["IR"],
    "Timing": ["IR"],
    "Check": ["Analysis"],
    "Target": ["IR", "Kernel"],
    "FrontEnd": ["Timing"],
    "Prepare": ["Analysis", "Target"],
    "Ring": ["Analysis", "Check", "Target"],
    "Lower": ["Analysis", "Check", "Target", "Timing"],
    "Vector": ["Ring", "Lower"],
}

root = Path(sys.argv[1])
allowed = {}
for folder, uses in LAYERS.items():
    allowed[folder] = {folder}.union(*(allowed[used] for used in uses))

folders = {path.name for path in root.glob("passes/*") if path.is_dir()}
faults = [f"{folder} has no rule" for folder in folders - allowed.keys()]
for folder in folders & allowed.keys():
    for top in ("passes", "include/modfold"):
        for source in (root / top / folder).rglob("*.*"):
            used = set(re.findall(r'#include "modfold/(\w+)/', source.read_text()))
            faults += [f"{source} includes {other}" for other in used - allowed[folder]]

# The linker would merge the templates of two types that have one name.
homes = {}
for source in [*root.glob("include/modfold/**/*.h"), *root.glob("passes/**/*.cpp")]:
    text = re.sub(r"(?ms)^namespace \{$.*?^\} // namespace$", "", source.read_text())
    space = tuple(re.findall(r"(?m)^namespace ([\w:]+) \{$", text)[-1:])
    for name in re.findall(r"(?m)^(?:struct|class|enum class) (\w+)(?: [^;{]*)?\{", text):
        if (home := homes.setdefault((space, name), source)) != source:
            faults.append(f"{source} and {home} both define {name}")

# A folder is compiled as one unit, in which two private functions of one name would overload.
for source in root.glob("passes/**/*.cpp"):
    pattern = r"(?m)^(?:template <.*>\s)?static [^=;{(]*?(\w+)\("
    for name in re.findall(pattern, source.read_text()):
        if (home := homes.setdefault((source.parent, name), source)) != source:
            faults.append(f"{source} and {home} both define {name}")

table = (root / "docs/architecture.md").read_text().split("## Source layout")[1].split("##")[0]
rows = re.findall(r"^\| `(\w+)` \|([^|]*)\|", table, re.MULTILINE)
if {folder: re.findall(r"`(\w+)`", uses) for folder, uses in rows} != LAYERS:
    faults.append("docs/architecture.md gives other rules")
if faults or not folders:
    sys.exit("\n".join(faults) or "no sources")
