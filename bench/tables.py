"""Markdown tables that also line up in a terminal."""

import math
from collections.abc import Sequence


def figure(value: float) -> str:
    """Rounds to three significant digits, or to a whole number if that keeps more."""
    magnitude = math.floor(math.log10(float(f"{value:.3g}") or 100))
    return f"{value:,.{max(0, 2 - magnitude)}f}"


def table(header: Sequence[str], rows: Sequence[Sequence[str | float]]) -> str:
    """Columns with numbers in them are aligned to the right."""
    columns = []
    for title, *values in zip(header, *rows, strict=True):
        cells = [value if isinstance(value, str) else figure(value) for value in (title, *values)]
        width = max(map(len, cells))
        numeric = not all(isinstance(value, str) for value in values)
        cells.insert(1, ":".rjust(width, "-") if numeric else "-" * width)
        columns.append([cell.rjust(width) if numeric else cell.ljust(width) for cell in cells])
    return "\n".join(f"| {' | '.join(line)} |" for line in zip(*columns, strict=True))
