"""Prints the first code block in a language from a Markdown page."""

import sys
from pathlib import Path

page, language = sys.argv[1:]
print(Path(page).read_text().split(f"```{language}\n")[1].split("```")[0])
