"""Adds up the JUnit reports named on the command line, and fails unless all is well.

A skipped test counts as failed, unless it needs hardware that this machine lacks.
"""

import sys
from collections import Counter
from pathlib import Path
from xml.etree import ElementTree

from support.hardware import hardware

ABSENT = {feature for feature, present in hardware().items() if not present}


def features_wanted(reason: str) -> set[str]:
    # The folders that turn themselves off do so only on another processor.
    if reason == "Unsupported configuration":
        return {"x86_64"}
    return set(reason.removeprefix("Missing required feature(s): ").split(", "))


def outcome(case: ElementTree.Element) -> str:
    if case.find("failure") is not None:
        return "failed"
    skip = case.find("skipped")
    if skip is None and case.get("status") != "notrun":
        return "passed"
    reason = "disabled" if skip is None else skip.get("message", "")
    if reason.startswith("Test not selected"):
        return "filtered"
    if features_wanted(reason) <= ABSENT:
        return "skipped"
    print(f"error: {case.get('name')} may not be skipped: {reason}", file=sys.stderr)
    return "failed"


def outcomes(report: Path) -> list[str]:
    if not report.exists():
        print(f"error: the test runner stopped before it wrote {report}", file=sys.stderr)
        return ["failed"]
    return [outcome(case) for case in ElementTree.parse(report).iter("testcase")]


if __name__ == "__main__":
    counts = Counter(name for report in sys.argv[1:] for name in outcomes(Path(report)))
    print(", ".join(f"{counts[name]} {name}" for name in ("passed", "failed", "skipped")))
    sys.exit(counts["failed"] > 0 or counts["passed"] == 0)
