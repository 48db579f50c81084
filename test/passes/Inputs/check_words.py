"""Runs every wide instruction through modfold-lower, and compares it with Python's integers."""

import argparse
import sys
from random import Random

from support.cases import Case, slot_bits
from support.edges import edge_value
from support.integers import to_signed
from support.targets import TARGETS
from support.toolchain import Configuration, Failure, Toolchain, add_arguments, execute

ROWS = 60


def binary_operations(n):
    """Maps IR that defines %r from %a and %b to its oracle. T is the type, %c a condition."""

    def s(x):
        return to_signed(x, n)

    def clamp(x):
        return max(-(2 ** (n - 1)), min(x, 2 ** (n - 1) - 1))

    def call(name, operands="T %a, T %b"):
        return f"%r = call T @llvm.{name}.T({operands})"

    def overflow(name):
        pair = f"%p = call {{T, i1}} @llvm.{name}.with.overflow.T(T %a, T %b)"
        return f"{pair}; %o = extractvalue {{T, i1}} %p, 1; %r = zext i1 %o to T"

    def compare(predicate):
        return f"%o = icmp {predicate} T %a, %b; %r = sext i1 %o to T"

    half = n // 2
    halves = f"%x = trunc T %a to i{half}; %y = trunc T %b to i{half}"
    unsigned = f"{halves}; %u = zext i{half} %x to T; %v = zext i{half} %y to T"
    signed = f"{halves}; %u = sext i{half} %x to T; %v = sext i{half} %y to T"
    amount = f"%x = trunc T %b to i32; %y = urem i32 %x, {n}; %t = zext i32 %y to T"
    operations = {
        "%r = add T %a, %b": lambda a, b: a + b,
        "%r = sub T %a, %b": lambda a, b: a - b,
        "%r = sub T 0, %b": lambda a, b: -b,
        f"{unsigned}; %r = add T %u, %v": lambda a, b: a % 2**half + b % 2**half,
        f"{unsigned}; %r = sub T %u, %v": lambda a, b: a % 2**half - b % 2**half,
        "%x = and T %a, %b; %y = xor T %a, -1; %z = or T %x, %y; %r = freeze T %z": lambda a, b: (
            a & b | ~a
        ),
        "%r = select i1 %c, T %a, T %b": lambda a, b: a if b & 1 else b,
        "%x = select i1 %c, T %a, T poison; %r = select i1 %c, T %x, T 7": lambda a, b: (
            a if b & 1 else 7
        ),
        "%x = select i1 %c, T %a, T %b; %y = select i1 %c, T %b, T %a; %r = sub T %x, %y": (
            lambda a, b: a - b if b & 1 else b - a
        ),
        f"{amount}; %r = shl T %a, %t": lambda a, b: a << b % 2**32 % n,
        f"{amount}; %r = lshr T %a, %t": lambda a, b: a >> b % 2**32 % n,
        f"{amount}; %r = ashr T %a, %t": lambda a, b: s(a) >> b % 2**32 % n,
        f"{amount}; %z = lshr T %a, %t; %r = and T %z, 1": lambda a, b: a >> b % 2**32 % n & 1,
        f"{amount}; %z = ashr T %a, %t; %r = and T %z, 255": lambda a, b: (
            s(a) >> b % 2**32 % n & 255
        ),
        f"{amount}; %w = and T %t, -8; %z = lshr T %a, %w; %r = and T %z, 255": (
            lambda a, b: a >> (b % 2**32 % n & -8) & 255
        ),
        compare("eq"): lambda a, b: -(a == b),
        compare("ne"): lambda a, b: -(a != b),
        compare("ule"): lambda a, b: -(a <= b),
        compare("sge"): lambda a, b: -(s(a) >= s(b)),
        call("umin"): min,
        call("smax"): lambda a, b: max(s(a), s(b)),
        call("abs", "T %a, i1 false"): lambda a, b: abs(s(a)),
        call("uadd.sat"): lambda a, b: min(a + b, 2**n - 1),
        call("usub.sat"): lambda a, b: max(a - b, 0),
        call("sadd.sat"): lambda a, b: clamp(s(a) + s(b)),
        call("ssub.sat"): lambda a, b: clamp(s(a) - s(b)),
        call("scmp.T"): lambda a, b: (s(a) > s(b)) - (s(a) < s(b)),
        call("ctpop", "T %a"): lambda a, b: a.bit_count(),
        call("ctlz", "T %a, i1 false"): lambda a, b: n - a.bit_length(),
        call("cttz", "T %a, i1 false"): lambda a, b: (a & -a).bit_length() - 1 if a else n,
        call("bitreverse", "T %a"): lambda a, b: int(f"{a:0{n}b}"[::-1], 2),
        call("fshl", "T %a, T %b, T 67"): lambda a, b: (a << n | b) << 67 % n >> n,
        overflow("uadd"): lambda a, b: a + b >= 2**n,
        overflow("ssub"): lambda a, b: clamp(s(a) - s(b)) != s(a) - s(b),
    }
    for k in (1, 32, 64, n - 1):
        operations[f"%r = shl T %a, {k}"] = lambda a, b, k=k: a << k
        operations[f"%r = lshr T %a, {k}"] = lambda a, b, k=k: a >> k
        operations[f"%r = ashr T %a, {k}"] = lambda a, b, k=k: s(a) >> k
    if n % 16 == 0:
        operations[call("bswap", "T %a")] = lambda a, b: int.from_bytes(
            a.to_bytes(n // 8, "big"), "little"
        )
    if n <= 512:
        operations |= {
            "%r = mul T %a, %b": lambda a, b: a * b,
            # The calls may read %b in place, but not %a.
            "%x = mul T %b, %b; %y = mul T %x, %b; store T %y, ptr %pa; %r = mul T %y, %a": (
                lambda a, b: a * b**3
            ),
            "%r = mul T %a, -1000003": lambda a, b: a * -1000003,
            f"{unsigned}; %z = mul T %u, %v; %r = add T %z, %a": lambda a, b: (
                a % 2**half * (b % 2**half) + a
            ),
            f"{signed}; %r = mul T %u, %v": lambda a, b: (
                to_signed(a % 2**half, half) * to_signed(b % 2**half, half)
            ),
            f"{signed}; %r = mul T %u, %u": lambda a, b: to_signed(a % 2**half, half) ** 2,
            overflow("umul"): lambda a, b: a * b >= 2**n,
            overflow("smul"): lambda a, b: clamp(s(a) * s(b)) != s(a) * s(b),
            call("fshr", "T %a, T %b, T %b"): lambda a, b: (a << n | b) >> b % n,
        }
    return operations


def scan_and_loop(n):
    """Two shapes with phis: one held in vectors, and one whose products are calls."""
    narrow = "freeze T %slot" if slot_bits(n) == n else "trunc S %slot to T"
    scan = f"""\
br label %loop; loop:; %i = phi i32 [0, %entry], [%j, %loop]
%found = phi T [0, %entry], [%r, %loop]
%at = getelementptr S, ptr %in, i32 %i; %slot = load S, ptr %at; %value = {narrow}
%index = zext i1 %c to i32; %hit = icmp eq i32 %i, %index; %r = select i1 %hit, T %value, T %found
%j = add i32 %i, 1; %more = icmp ult i32 %j, 2; br i1 %more, label %loop, label %done; done:"""
    loop = """\
%k = mul T %a, %b; br label %loop; loop:; %i = phi i32 [0, %entry], [%j, %loop]
%x = phi T [%a, %entry], [%y, %loop]; %y = phi T [%b, %entry], [%r, %loop]
%p = mul T %x, %y; %q = mul T %p, %k; %s = mul T %q, %p; %r = xor T %s, %x
%j = add i32 %i, 1; %more = icmp ult i32 %j, 3; br i1 %more, label %loop, label %done; done:"""

    def recur(a, b):
        x, y = a, b
        for _ in range(3):
            x, y = y, ((x * y) ** 2 * a * b ^ x) % 2**n
        return y

    return {scan: lambda a, b: b if b & 1 else a} | ({loop: recur} if n <= 512 else {})


def make_case(n, body, oracle, byteorder):
    slot = slot_bits(n)
    # The value sits at the low end of its slot, where it is read and written at its own width.
    place = 0 if byteorder == "little" else slot // 8 - (n + 7) // 8
    source = f"""\
define void @$run(ptr %out, ptr %in) #0 {{
entry:; %pa = getelementptr i8, ptr %in, i32 {place}
%pb = getelementptr i8, ptr %pa, i32 {slot // 8}
%a = load T, ptr %pa; %b = load T, ptr %pb; %c = trunc T %b to i1
{body}
%pr = getelementptr i8, ptr %out, i32 {place}; store T %r, ptr %pr; ret void
}}
"""
    source = source.replace("T", f"i{n}").replace("S", f"i{slot}").replace("; ", "\n")
    rng = Random(n)
    pairs = [(edge_value(rng, n, 2**n), edge_value(rng, n, 2**n)) for _ in range(ROWS)]
    pairs += [(a, a ^ bit << rng.randrange(n)) for a, _ in pairs[:5] for bit in (0, 1)]
    rows = [({"a": a, "b": b}, {"r": oracle(a, b) % 2**n}) for a, b in pairs]
    return Case(f"i{n}: {body}", source, {"a": n, "b": n}, {"r": n}, rows)


class Lowering(Toolchain):
    """Links the cases' IR, in place of their C."""

    def __init__(self, arguments, cases):
        super().__init__(arguments)
        self.cases = cases

    def compile(self, configuration, folder):
        target = TARGETS[configuration.target]
        features = ",".join(
            "+" + flag[2:] for flag in target.flags if target.triple.startswith("x86")
        )
        text, table = "", []
        for index, case in enumerate(self.cases):
            text += case.source.replace("$", f"c{index}_")
            size = slot_bits(case.inputs["a"]) // 8
            table.append(f"%Case {{ ptr @c{index}_run, i32 {2 * size}, i32 {size} }}")
        text += "%Case = type { ptr, i32, i32 }\n"
        text += f"@Cases = constant [{len(table)} x %Case] [{', '.join(table)}]\n"
        text += "attributes #0 = { nounwind " + " ".join(configuration.flags)
        text += f' "target-features"="{features}" }}\n' if features else " }\n"
        (folder / "cases.ll").write_text(text)
        opt = [
            self.clang.with_name("opt"),
            f"-load-pass-plugin={self.plugin}",
            f"-mtriple={target.triple}",
        ]
        execute(
            "compile",
            [*opt, *target.options, "-passes=modfold-lower", "cases.ll", "-S", "-o", "after.ll"],
            folder,
        )
        clang = [
            self.clang,
            f"--target={target.triple}",
            *target.flags,
            "-w",
            "-fno-pic",
            f"-O{configuration.level}",
        ]
        execute("compile", [*clang, "-c", "after.ll", "-o", "cases.o"], folder)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    add_arguments(parser)
    parser.add_argument("widths", nargs="+", type=int)
    parser.add_argument("--target", choices=TARGETS, default="portable")
    parser.add_argument("-O", dest="level", default="2")
    parser.add_argument("--attribute", action="append", default=[], help="one for every function")
    arguments = parser.parse_args()
    cases = [
        make_case(n, body, oracle, TARGETS[arguments.target].byteorder)
        for n in arguments.widths
        for body, oracle in (binary_operations(n) | scan_and_loop(n)).items()
    ]
    try:
        configuration = Configuration(
            arguments.target, arguments.level, flags=tuple(arguments.attribute)
        )
        Lowering(arguments, cases).check(cases, configuration)
    except Failure as failure:
        sys.exit(str(failure))


if __name__ == "__main__":
    main()
