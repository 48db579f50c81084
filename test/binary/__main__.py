"""Compiles random loops over binary fields, and compares their results with Python's."""

import argparse
import re
import subprocess
import sys
from random import Random

from support.cases import Case, slot_bits, translation_unit
from support.edges import edge_value
from support.targets import TARGETS
from support.toolchain import LANGUAGE, Configuration, Toolchain, add_arguments

from binary.loops import random_loop

ELEMENTS = 70
USES = f"""
void $run($out *out, const $in *in) {{
  $T a = in->a, b = in->b, x[{ELEMENTS}], y[{ELEMENTS}], h = b, sum = 0, folded = 0, power = a;
  out->product = $mul(a, b);
  out->shared = $mul(a, a) ^ $mul(b, a ^ 5);
  int n = in->count;
  for (int i = 0; i < n; i++) x[i] = a + i, y[i] = b - 3 * i;
  for (int i = 0; i < n; i++) y[i] ^= $mul(x[i], b);
  for (int i = 0; i < n; i++) x[i] = $mul(x[i], y[i]);
  for (int i = 0; i < n; i++) sum ^= $mul(x[i], y[i]);
  for (int i = 0; i < n; i++) h = $mul(h ^ x[i], a);
  for (int i = 0; i < n; i++) folded = $mul(folded, y[i]);
  for (int i = 0; i < 12; i++) power = $mul($mul(power, power), a);
  out->sum = sum, out->horner = h, out->folded = folded, out->power = power;
}}
"""


def uses(mul, a, b, count):
    size = 2**mul.bits
    x = [(a + i) % size for i in range(count)]
    y = [(b - 3 * i) % size ^ mul(x[i], b) for i in range(count)]
    x = list(map(mul, x, y))
    total, horner, folded, power = 0, b, 0, a
    for left, right in zip(x, y, strict=True):
        total, horner, folded = total ^ mul(left, right), mul(horner ^ left, a), mul(folded, right)
    for _ in range(12):
        power = mul(mul(power, power), a)
    results = {"product": mul(a, b), "shared": mul(a, a) ^ mul(b, a ^ 5), "sum": total}
    return results | {"horner": horner, "folded": folded, "power": power}


def case_for(name, rng, loop):
    rows = []
    for count in (0, rng.randrange(1, 20), ELEMENTS if loop.bits <= 16 else 9):
        a, b = (edge_value(rng, loop.bits, loop.tail | 3) for _ in range(2))
        a ^= rng.getrandbits(loop.bits) * (count > 0)
        rows.append(({"a": a, "b": b, "count": count}, uses(loop, a, b, count)))
    bits = slot_bits(loop.bits)
    inputs, outputs = (dict.fromkeys(side, bits) for side in rows[0])
    return Case(name, loop.source() + USES, inputs, outputs, rows)


def is_recognised(toolchain, case, flags):
    command = [toolchain.clang, *LANGUAGE, *flags, "-O2", f"-fpass-plugin={toolchain.plugin}"]
    command += ["-Rpass=modfold", "-S", "-emit-llvm", "-o", "-", "-xc", "-"]
    source = translation_unit([case])
    done = subprocess.run(command, input=source, capture_output=True, text=True, check=True)
    return re.search("these shifts are arithmetic modulo", done.stderr)


def main():
    parser = argparse.ArgumentParser(prog="python3 -m binary", description=__doc__)
    add_arguments(parser)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--count", type=int, default=20)
    parser.add_argument("--widest", type=int, default=571, help="in bits")
    parser.add_argument("--target", choices=TARGETS, default="portable")
    parser.add_argument("-O", dest="level", default="2")
    parser.add_argument("--flag", action="append", default=[], help="for the compiler")
    parser.add_argument("--recognised", action="store_true", help="require a match for each loop")
    arguments = parser.parse_args()
    toolchain, rng = Toolchain(arguments), Random(arguments.seed)
    loops = [
        random_loop(rng, arguments.widest, may_miss=not arguments.recognised)
        for _ in range(arguments.count)
    ]
    cases = [case_for(f"loop{index}", rng, loop) for index, loop in enumerate(loops)]
    if arguments.recognised:
        pairs = zip(loops, cases, strict=True)
        missed = [
            loop for loop, case in pairs if not is_recognised(toolchain, case, arguments.flag)
        ]
        return "\n".join(map(str, missed)) or 0
    configuration = Configuration(arguments.target, arguments.level, flags=tuple(arguments.flag))
    toolchain.check(cases, configuration)
    return 0


if __name__ == "__main__":
    sys.exit(main())
