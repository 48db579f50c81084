"""Runs a loop with each spelling of a sum or a difference, and requires that it stays lazy."""

import argparse
import re
import sys
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory

from support.cases import Case
from support.edges import edge_value
from support.toolchain import Configuration, Failure, Toolchain, add_arguments

SUMS = [
    "return ((wide)a + b) % p;",
    "wide s = (wide)a + b; return p <= s ? s - p : s;",
    "wide s = (wide)a + b, d = s - p; return s < d ? s : d;",
    "wide s = (wide)a + b; return s - (s >= p) * (wide)p;",
    "wide s = (wide)a + b, d = s - p, m = -(d >> 255); return s & m | d & ~m;",
    "wide d = (wide)a + b - p; return d + (p & -(d >> 255));",
    "sign d = (sign)a + b - p; return d + (d >> 129 & p);",
    "return a >= p - b ? a - (p - b) : a + b;",
    "fe s = a + b; if (s < a || s >= p) s -= p; return s;",
    "fe s = a + b; return s >= b && s < p ? s : s - p;",
    "fe s = a + b; return s - (p & -(fe)(s < a | s >= p));",
    "fe s; return __builtin_add_overflow(a, b, &s) || s >= p ? s - p : s;",
]
DIFFERENCES = [
    "return ((wide)a + p - b) % p;",
    "return ((wide)a + 2 * (wide)p - b) % p;",
    "return b > a ? p - (b - a) : a - b;",
    "return a - b + (p & -(fe)(a < b));",
    "fe d = a - b; if (d > a) d += p; return d;",
    "fe d; return __builtin_sub_overflow(a, b, &d) ? d + p : d;",
    "wide d = (wide)a - b; return d + (p & -(d >> 255));",
    "wide d = (wide)a + p - b; return d >= p ? d - p : d;",
    "sign d = (sign)a - b; return d < 0 ? d + p : d;",
]
CONSTANT_DIFFERENCES = [
    "return (((sign)a - b) % p + p) % p;",
    "return $add(a, b ? p - b : 0, p);",
    "return $add(a, p - b & -(fe)(b != 0), p);",
]
# One modulus leaves its type no spare bit, and the other leaves three.
MODULI = [2**128 - 3**70, 5**53 * 3]
SOURCE = """\
typedef U(128) fe;
typedef U(256) wide;
typedef _BitInt(130) sign;
static fe $add(fe a, fe b, fe p) { %s }
static fe $sub(fe a, fe b, fe p) { %s }
void $run($out *out, const $in *in) {
  fe p = %s, x = in->x %% p, y = in->y %% p;
  for (unsigned i = 0; i < in->steps %% 4; i++) {
    fe s = $add(x, y, p), d = $sub(x, y, p);
    x = (wide)s * d %% p;
    y = $sub(d, $add(x, s, p), p);
  }
  out->x = x;
  out->y = y;
}
"""


def row(rng, p):
    x, y, steps = edge_value(rng, 128, p), edge_value(rng, 128, p), rng.randrange(4)
    inputs = {"x": x, "y": y, "p": p, "steps": steps}
    for _ in range(steps):
        x, y = x * x - y * y, y * y - x * x - 2 * y
    return inputs, {"x": x % p, "y": y % p}


def cases():
    rng = Random(1)
    pairs = [(s, DIFFERENCES[0]) for s in SUMS] + [(SUMS[0], d) for d in DIFFERENCES[1:]]
    programs = [(*pair, "in->p", MODULI) for pair in pairs]
    pairs += [(SUMS[0], d) for d in CONSTANT_DIFFERENCES]
    programs += [(*pair, f"{p:#x}uwb", [p]) for pair in pairs for p in MODULI]
    for index, (*text, moduli) in enumerate(programs):
        rows = [row(rng, rng.choice(moduli)) for _ in range(100)]
        inputs, outputs = (dict.fromkeys(names, 128) for names in rows[0])
        yield Case(f"spelling{index}", SOURCE % tuple(text), inputs, outputs, rows)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    add_arguments(parser)
    toolchain = Toolchain(parser.parse_args())
    flags = ("-foptimization-record-file=remarks", "-foptimization-record-passes=modfold")
    with TemporaryDirectory() as scratch:
        folder = Path(scratch)
        try:
            toolchain.check_in(folder, list(cases()), Configuration(flags=flags))
        except Failure as failure:
            sys.exit(str(failure))
        remarks = (folder / "remarks").read_text()
    missed = re.findall(r"--- !(?:Missed|Analysis).*?\.\.\.", remarks, re.DOTALL)
    # The loop's length is a wide input, and so is pointed out.
    if missed := [remark for remark in missed if "loop" not in remark or "Branch" not in remark]:
        sys.exit("\n".join(missed))
    assert "--- !Passed" in remarks


if __name__ == "__main__":
    main()
