"""Lowers random kernel specifications, runs them, and compares with Python's integers.

Programs in C reach only the kernels that the planner likes. These reach the others too.
"""

import argparse
import math
import random
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from support.edges import edge_limbs, edge_value
from support.targets import TARGETS
from support.toolchain import Toolchain, add_arguments, execute, reject_fallbacks

SLOT_BITS = 2560
ROWS = 40


@dataclass
class Kernel:
    method: str
    modulus: int
    rbits: int
    maxima: list
    terms: list
    quotient: bool
    limit: int

    def __str__(self):
        terms = " + ".join(
            f"{coefficient}{''.join(f'*x{factor}' for factor in factors)}{'/R' * over_r}"
            for coefficient, factors, over_r in self.terms
        )
        return (
            f"{self.method} {terms} {'div' if self.quotient else 'mod'} {self.modulus}"
            f"{f' rbits {self.rbits}' * bool(self.rbits)}"
            f" max {' '.join(map(str, self.maxima))} limit {self.limit}"
        )

    def allows(self, operands, result):
        total = sum(
            math.prod((operands[factor] for factor in factors), start=coefficient)
            * (pow(2, -self.rbits, self.modulus) if over_r else 1)
            for coefficient, factors, over_r in self.terms
        )
        if self.quotient:
            return result == total // self.modulus
        return result <= self.limit and (result - total) % self.modulus == 0


def random_modulus(rng, method, bits):
    if method == "plain":
        return 2**bits
    if method == "crandall":
        return 2**bits - rng.choice([1, 19, 2 ** rng.randint(2, min(63, bits // 2)) - 1])
    if method == "solinas":
        first, *others = sorted(
            rng.sample(range(1, bits * 7 // 8), rng.randint(1, 3)), reverse=True
        )
        return 2**bits - 2**first + sum(rng.choice([-1, 1]) << place for place in [*others, 0])
    return edge_limbs(rng, bits) % 2**bits | 2 ** (bits - 1) | (method == "montgomery")


def random_kernel(rng):
    method = rng.choice(["plain", "crandall", "solinas", "montgomery", "montgomery", "barrett"])
    words = rng.choice([1, 2, 3, 4, 4, 5, 6, 7, 9, 12])
    bits = 64 * words - rng.choice([0, 0, 1, 3, rng.randrange(48)])
    modulus = random_modulus(rng, method, bits)
    rbits = rng.choice([64 * words] * 3 + [bits]) if method == "montgomery" else 0
    quotient = method == "barrett" and rng.random() < 0.3
    sizes = [
        modulus - 1,
        2 * modulus,
        2 ** (64 * words) - 1,
        rng.getrandbits(rng.randint(1, bits + 70)),
    ]
    maxima = [rng.choice(sizes) for _ in range(3)]
    terms = []
    for _ in range(rng.choice([1, 1, 2, 3])):
        sign = 1 if quotient else rng.choice([1, 1, -1])
        size = rng.choice([1, 1, 1, 1, 2, 3, 8, 121665, edge_limbs(rng, bits)])
        factors = sorted(rng.choices(range(3), k=rng.choice([0, 1, 1, 1, 2, 2, 2])))
        terms.append((sign * size, factors, bool(rbits) and rng.random() < 0.8))
    limit = 2**SLOT_BITS - 1 if quotient else rng.choice([modulus - 1, *sizes[1:3]])
    return Kernel(method, modulus, rbits, maxima, terms, quotient, limit)


def module(kernels, features):
    """With the table of functions that the driver expects."""
    slot, declarations, text = f"i{SLOT_BITS}", set(), ""
    for index, kernel in enumerate(kernels):
        result, callee = f"i{kernel.limit.bit_length()}", f'@"modfold.sum {kernel}"'
        declarations.add(f"declare {result} {callee}(...) memory(none) nounwind willreturn\n")
        text += f"define void @run{index}(ptr %out, ptr %in) #0 {{\n"
        operands = [
            f"i{max(maximum.bit_length(), 1)} %x{i}" for i, maximum in enumerate(kernel.maxima)
        ]
        for i, operand in enumerate(operands):
            text += f"  %p{i} = getelementptr i8, ptr %in, i32 {i * SLOT_BITS // 8}\n"
            text += f"  %x{i} = load {operand.split()[0]}, ptr %p{i}, align 8\n"
        text += f"  %result = call {result} (...) {callee}({', '.join(operands)})\n"
        text += f"  %wide = {'bitcast' if result == slot else 'zext'} {result} %result to {slot}\n"
        text += f"  store {slot} %wide, ptr %out, align 8\n  ret void\n}}\n"
    entry, size = "{ptr, i32, i32}", SLOT_BITS // 8
    table = ", ".join(
        f"{entry} {{ptr @run{i}, i32 {3 * size}, i32 {size}}}" for i in range(len(kernels))
    )
    text += f"@Cases = constant [{len(kernels)} x {entry}] [{table}]\n"
    return text + "".join(sorted(declarations)) + f"attributes #0 = {{ nounwind {features} }}\n"


def check(arguments, folder):
    rng = random.Random(arguments.seed)
    kernels = [random_kernel(rng) for _ in range(arguments.count)]
    rows = [
        (
            index,
            [
                min(edge_value(rng, top.bit_length() + 1, kernel.modulus), top)
                for top in kernel.maxima
            ],
        )
        for index, kernel in enumerate(kernels)
        for _ in range(ROWS)
    ]
    attributes = arguments.attribute + ['"target-features"="+adx,+bmi2"'] * (
        arguments.target == "adx"
    )
    (folder / "kernels.ll").write_text(module(kernels, " ".join(attributes)))
    (folder / "input").write_bytes(
        b"".join(
            index.to_bytes(2, "little")
            + b"".join(x.to_bytes(SLOT_BITS // 8, "little") for x in operands)
            for index, operands in rows
        )
    )

    tools, target = Toolchain(arguments), TARGETS[arguments.target]
    opt = [
        tools.clang.with_name("opt"),
        f"-load-pass-plugin={tools.plugin}",
        f"-mtriple={target.triple}",
    ]
    opt += ["-passes=modfold-lower", *arguments.option]
    opt += ["-modfold-strict"] * target.constant_time
    reject_fallbacks(execute("compile", [*opt, "kernels.ll", "-o", "lowered.bc"], folder))
    clang = [tools.clang, f"--target={target.triple}", "-fPIC", f"-O{arguments.level}"]
    execute("compile", [*clang, "lowered.bc", "-c", "-o", "cases.o"], folder)
    tools.link(target, folder)
    with (folder / "input").open("rb") as stdin, (folder / "output").open("w+b") as stdout:
        execute("run", [*(target.emulator or []), "./cases"], folder, stdin=stdin, stdout=stdout)
        stdout.seek(0)
        for index, operands in rows:
            data = stdout.read(SLOT_BITS // 8)
            result = int.from_bytes(data, "little")
            if not data or not kernels[index].allows(operands, result):
                raise SystemExit(f"error: {kernels[index]} gives {result} for {operands}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    add_arguments(parser)
    parser.add_argument("--target", choices=["portable", "adx", "i686"], default="portable")
    parser.add_argument("-O", dest="level", default="2")
    parser.add_argument("--option", action="append", default=[], help="for the plugin")
    parser.add_argument("--attribute", action="append", default=[], help="for each function")
    parser.add_argument("--count", type=int, default=30)
    parser.add_argument("--seed", type=int, default=1)
    with TemporaryDirectory() as folder:
        check(parser.parse_args(), Path(folder))


if __name__ == "__main__":
    main()
