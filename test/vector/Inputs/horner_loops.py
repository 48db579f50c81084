"""Runs Horner loops over many fields, at every length around a vector's, and compares with Python.

It prints the cases whose loops do not run in lanes.
"""

import argparse
import re
import subprocess
from random import Random

from support.binary_fields import product
from support.cases import Case, translation_unit
from support.edges import edge_value
from support.targets import TARGETS
from support.toolchain import LANGUAGE, STRICT, Configuration, Toolchain, add_arguments

MOST, ROWS = 200, 24
# The bits of an element, and the modulus. That of a field named gf is a polynomial.
FIELDS = {
    "kyber": (16, 3329),
    "babybear": (32, 2013265921),
    "even": (32, 10**9),
    "goldilocks": (64, 2**64 - 2**32 + 1),
    "poly1305": (256, 2**130 - 5),
    "curve25519": (256, 2**255 - 19),
    "dense": (256, 2**254 // 7 * 2 + 1),
    "gf8": (8, 0x11D),
    "gf64": (64, 2**64 + 0x1B),
    "gf128": (128, 2**128 + 0x87),
}
# Each is valid C and valid Python.
STEPS = {
    "after": "add(mul(h, x), c)",
    "before": "mul(add(h, c), x)",
    "both": "add(mul(add(h, c), x), mul(c, c))",
    "constant": "add(mul(h, K), c)",
}

INTEGERS = """
static $T $add($T a, $T b) {{ return ((U({wide}))a + b) % {modulus}uwb; }}
static $T $mul($T a, $T b) {{ return (U({wide}))a * b % {modulus}uwb; }}
"""
POLYNOMIALS = """
static $T $add($T a, $T b) {{ return a ^ b; }}
static $T $mul($T a, $T b) {{
  $T r = 0;
  for (int i = 0; i < {bits}; i++, b >>= 1) {{
    r ^= a & -(b & 1);
    a = a << 1 ^ (-(a >> {bits} - 1) & {tail}uwb);
  }}
  return r;
}}
"""
LOOP = """
__attribute__((noinline)) $T $evaluate(const $T *data, unsigned long n, $T h, $T x) {{
  for (unsigned long i = 0; i < n; i++) {{
    $T c = data[i];
    h = {step};
  }}
  return h;
}}
void $run($out *out, const $in *in) {{
  out->h = $evaluate((const $T *)&in->data, in->n, in->h, in->x);
}}
"""


def case_for(field, form, rng):
    bits, modulus = FIELDS[field]
    constant = rng.randrange(2, min(modulus, 2**bits))
    if field.startswith("gf"):
        helpers = POLYNOMIALS.format(bits=bits, tail=modulus % 2**bits)
        names = {"add": int.__xor__, "mul": lambda a, b: product(a, b, modulus)}
    else:
        helpers = INTEGERS.format(wide=max(2 * bits, 32), modulus=modulus)
        names = {"add": lambda a, b: (a + b) % modulus, "mul": lambda a, b: a * b % modulus}
    step = re.sub(r"add|mul", r"$\g<0>", STEPS[form]).replace("K", f"{constant}uwb")

    rows = []
    for n in [0, 1, MOST, *(rng.randrange(MOST) for _ in range(ROWS - 3))]:
        h, x, *data = (edge_value(rng, bits, modulus % 2**bits) for _ in range(MOST + 2))
        if rng.random() < 0.2:
            x, data = 2**bits - 1, [2**bits - 1] * MOST
        given = {"data": sum(c << bits * i for i, c in enumerate(data)), "n": n, "h": h, "x": x}
        for c in data[:n]:
            h = eval(STEPS[form], {**names, "h": h, "x": x, "c": c, "K": constant})
        rows.append((given, {"h": h}))
    source = f"typedef U({bits}) $T;{helpers}{LOOP.format(step=step)}"
    inputs = {"data": MOST * bits, "n": 64, "h": bits, "x": bits}
    return Case(f"{field}-{form}", source, inputs, {"h": bits}, rows)


def widened_cases(toolchain, cases, configuration):
    target, source = TARGETS[configuration.target], translation_unit(cases)
    command = [toolchain.clang, f"--target={target.triple}", *target.flags, *LANGUAGE, "-O2"]
    command += [*configuration.flags, f"-fplugin={toolchain.plugin}", "-Rpass=modfold"]
    command += [word for option in configuration.options for word in ("-mllvm", option)]
    command += ["-S", "-emit-llvm", "-o", "-", "-xc", "-"]
    done = subprocess.run(command, input=source, capture_output=True, text=True, check=True)
    for line in re.findall(r":(\d+):\d+: remark: this loop runs in", done.stderr):
        yield re.findall(r"(?m)^// (\w+-\w+)$", "\n".join(source.splitlines()[: int(line)]))[-1]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    add_arguments(parser)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--target", choices=TARGETS, required=True)
    parser.add_argument("--flag", action="append", default=[], help="for the compiler")
    parser.add_argument("--option", action="append", default=[], help="for the plugin")
    parser.add_argument("--forms", type=int, default=len(STEPS), help="how many for each field")
    parser.add_argument("fields", nargs="+", choices=FIELDS)
    arguments = parser.parse_args()
    toolchain, rng = Toolchain(arguments), Random(arguments.seed)
    cases = [
        case_for(field, form, rng)
        for field in arguments.fields
        for form in rng.sample(list(STEPS), arguments.forms)
    ]
    options = (STRICT, *arguments.option)
    configuration = Configuration(arguments.target, options=options, flags=tuple(arguments.flag))
    toolchain.check(cases, configuration)
    widened = set(widened_cases(toolchain, cases, configuration))
    print("scalar:", *[case.name for case in cases if case.name not in widened] or ["none"])


if __name__ == "__main__":
    main()
