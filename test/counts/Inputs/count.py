"""Prints what the planned ring IR of each file holds.

A reduction is a sum that divides by R, or that brings a product or a long operand down to the
length of the modulus. An exit is a value that is fully reduced, and a division is a wide one that
never became ring IR.
"""

import argparse
import re
import subprocess
from pathlib import Path


def reduces(strategy, terms, modulus, formats):
    if modulus.startswith("i"):
        return bool(re.search(r"\*x\d+\*x|R", terms))
    long = int(modulus, 0).bit_length() * 3 // 2
    *operands, result = (int(n, 0).bit_length() for n in re.findall(r" (\d\w*)", formats))
    takes_long = re.search(r"\*x\d+\*x|R", terms) or max(operands, default=0) > long
    return strategy != "plain" and result <= long and bool(takes_long)


def describe(ir):
    sums = re.findall(
        r'call .*@"modfold\.sum (\w+) (.*?) (?:mod|div) (\w+) (?:rbits \d+ )?(.*?)"', ir
    )
    products = [len(re.findall(r"\*x\d+\*x", terms)) for _, terms, *_ in sums]
    reductions = sum(reduces(*each) for each in sums)
    exits = len(re.findall(r'call .*@"modfold\.leave ', ir))
    divisions = sum(int(bits) > 64 for bits in re.findall(r"= [us](?:div|rem) \D*(\d+)", ir))
    strategies = "+".join(sorted({strategy for strategy, *_ in sums})) or "none"
    return (
        f"{strategies}, products {sum(products)}, reductions {reductions},"
        f" other sums {len(sums) - reductions}, exits {exits}, divisions {divisions}"
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+", type=Path)
    parser.add_argument("--by-function", action="store_true")
    parser.add_argument("--compiler", nargs=argparse.REMAINDER, required=True)
    arguments = parser.parse_args()
    flags = ["-O2", "--target=x86_64-linux-gnu", "-madx", "-mbmi2", "-S", "-emit-llvm", "-o", "-"]
    flags += ["-mllvm", "-print-after=modfold-schedule"]
    for path in arguments.files:
        language = "-std=c23" if path.suffix == ".c" else "-std=c++20"
        command = [*arguments.compiler, *flags, language, path]
        ir = subprocess.run(command, capture_output=True, text=True, check=True).stderr
        functions = re.findall(r"^define .*?@(\w+)(.*?)^}", ir, re.MULTILINE | re.DOTALL)
        for name, text in functions if arguments.by_function else [(path.name, ir)]:
            print(f"{name}: {describe(text)}")


if __name__ == "__main__":
    main()
