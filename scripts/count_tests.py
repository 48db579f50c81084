"""Adds up the JUnit reports named on the command line, and fails unless all is well."""

import sys
from collections import Counter
from pathlib import Path
from xml.etree import ElementTree


def outcome(case: ElementTree.Element) -> str:
    if case.find("failure") is not None:
        return "failed"
    if case.find("skipped") is not None or case.get("status") == "notrun":
        return "skipped"
    return "passed"


def outcomes(report: Path) -> list[str]:
    if not report.exists():
        print(f"error: the test runner stopped before it wrote {report}", file=sys.stderr)
        return ["failed"]
    return [outcome(case) for case in ElementTree.parse(report).iter("testcase")]


if __name__ == "__main__":
    counts = Counter(name for report in sys.argv[1:] for name in outcomes(Path(report)))
    print(", ".join(f"{counts[name]} {name}" for name in ("passed", "failed", "skipped")))
    sys.exit(counts["failed"] > 0 or counts["passed"] == 0)
