"""Checks that the manual names every option and pass, and that its links and paths exist."""

import re
import sys
from pathlib import Path


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


root = Path(sys.argv[1])
options = re.findall(r'"(modfold-[\w-]+)"', (root / "passes/IR/Options.cpp").read_text())
passes = re.findall(r'\{"([^"]+)",\s+\w', (root / "passes/Pipeline.cpp").read_text())
assert options
assert passes

reference = (root / "docs/options.md").read_text()
names = [f"`-{option}" for option in options] + [f"`{name}`" for name in passes]
faults = [f"{name.strip('`')} is not described" for name in names if name not in reference]
for page in [root / "README.md", *root.glob("docs/**/*.md")]:
    text = page.read_text()
    for file, anchor in re.findall(r"\]\(([\w./-]*)(?:#([\w-]+))?\)", text):
        target = page.parent / file if file else page
        if not target.exists() or (anchor and anchor not in anchors(target)):
            faults.append(f"{page.name} links to {file}#{anchor}")
    for path in re.findall(r"`((?:passes|include|test|scripts)/[\w./*-]+)`", text):
        if not any(root.glob(path)):
            faults.append(f"{page.name} names {path}")
if faults:
    sys.exit("\n".join(faults))
