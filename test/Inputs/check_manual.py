"""Checks that the manual names every option and pass, and that its links lead to files."""

import re
import sys
from pathlib import Path

root = Path(sys.argv[1])
options = re.findall(r'"(modfold-[\w-]+)"', (root / "passes/IR/Options.cpp").read_text())
passes = re.findall(r'\{"([^"]+)", \w', (root / "passes/Plugin.cpp").read_text())
assert options
assert passes

reference = (root / "docs/options.md").read_text()
faults = [f"{name} is not described" for name in options + passes if name not in reference]
for page in [root / "README.md", *root.glob("docs/**/*.md")]:
    for target in re.findall(r"\]\(([\w./-]+)(?:#[\w-]+)?\)", page.read_text()):
        if not (page.parent / target).exists():
            faults.append(f"{page.name} links to {target}")
if faults:
    sys.exit("\n".join(faults))
