"""Packs random blocks and loops of modular sums, runs them, and compares with Python."""

import argparse
import ctypes
import re
import subprocess
import sys
from math import prod
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory

from support.edges import edge_value
from support.moduli import crandall, dense, even, friendly, solinas
from support.toolchain import Toolchain, add_arguments

SLOTS, ROWS = 8, 12
INTRINSICS = ["vpmadd52l", "vpmadd52h", "permvar", "vpermi2var"]
AVX512 = ",+avx512f,+avx512ifma,+avx512vl"
UNITS = {"ifma": AVX512, "avx512": ",+avx2,+avx512f,+avx512bw,+avx512vl", "avx2": ",+avx2"}


class Program:
    """Builds IR and, beside each instruction, a Python function that computes it."""

    def __init__(self, name, unit):
        self.name, self.unit, self.rng = name, unit, Random(name)
        rng = self.rng
        bits = rng.choice([rng.randint(150, 420), rng.randint(150, 260), 255, 256])
        family = rng.choice([crandall, solinas, dense, friendly] * 2 + [even])
        self.modulus = family(rng, bits)
        self.bits = bits + rng.choice([0, 0, 1, 3])
        self.type, self.wide = f"i{self.bits}", f"i{2 * self.bits + 8}"
        self.top, self.stride = 2**self.bits - 1, -(-self.bits // 128) * 16
        self.lines, self.steps = [], []
        self.is_loop = rng.random() < 0.6
        self.text = self.build()

    def define(self, instruction, compute=None):
        name = f"%v{len(self.lines)}"
        self.lines.append(f"  {name} = {instruction}")
        if compute:
            self.steps.append((name, compute))
        return name

    def address(self, base, slot):
        return self.define(f"getelementptr i8, ptr %{base}, i64 {slot * self.stride}")

    def load(self, base, slot):
        return self.define(
            f"load {self.type}, ptr {self.address(base, slot)}", lambda state: state[base, slot]
        )

    def store(self, value, slot):
        self.lines.append(f"  store {self.type} {value}, ptr {self.address('out', slot)}")
        self.steps.append((("out", slot), lambda state: state[value]))

    def product_of(self, factors, modulus):
        """A remainder of the wide type."""
        total = factors[0] if factors else 1
        for x in factors[1:]:
            total = self.define(f"mul {self.wide} {total}, {x}")
        return self.define(f"urem {self.wide} {total}, {modulus}")

    def kernel(self, terms, modulus=None):
        """Each term is a coefficient and a list of values."""
        modulus, total = modulus or self.modulus, 0
        for coefficient, factors in terms:
            factors = [self.define(f"zext {self.type} {x} to {self.wide}") for x in factors]
            product = self.product_of(factors, modulus)
            term = self.product_of([product, coefficient % modulus], modulus)
            total = self.define(f"add {self.wide} {total}, {term}")

        def compute(state):
            return sum(c * prod(state[x] for x in factors) for c, factors in terms) % modulus

        total = self.product_of([total], modulus)
        return self.define(f"trunc {self.wide} {total} to {self.type}", compute)

    def coefficient(self):
        rng = self.rng
        if rng.random() < 0.06:
            return rng.choice(
                [21, 127, -128, 121665, self.modulus - 2, rng.randrange(self.modulus)]
            )
        return rng.choice([1, 1, 1, 1, -1, -1, 2, -3])

    def linear_term(self, pool):
        rng = self.rng
        return self.coefficient(), [rng.choice(pool)] * (rng.random() < 0.95)

    def product(self, pool):
        rng = self.rng
        factors = rng.choice(
            [[rng.choice(pool)] * 2, rng.choices(pool, k=2), rng.choices(pool, k=2)]
        )
        terms = [(self.coefficient(), factors)]
        terms += [(self.coefficient(), rng.choices(pool, k=2))] * (rng.random() < 0.2)
        return self.kernel(terms + [self.linear_term(pool)] * (rng.random() < 0.2))

    def shared_product(self, pool):
        """Two sums that have one product."""
        factors = self.rng.sample(pool, 2)
        return [self.kernel([(sign, factors), self.linear_term(pool)]) for sign in (1, -1)]

    def select(self, condition, a, b):
        instruction = f"select i1 {condition}, {self.type} {a}, {self.type} {b}"
        return self.define(instruction, lambda state: state[a if state[condition] else b])

    def condition(self):
        place = self.rng.randrange(8)
        shifted = self.define(f"lshr i64 %bits, {self.define(f'add i64 %i, {place}')}")
        return self.define(
            f"trunc i64 {shifted} to i1", lambda state: state["bits"] >> state["i"] + place & 1
        )

    def disturb(self, pool):
        """A use that vector code cannot serve, and a value that comes of it."""
        rng, kind = self.rng, self.rng.randrange(4)
        if kind == 0:
            self.store(rng.choice(pool), 0)
            return self.load(*rng.choice([("out", 0), ("in", 0)]))
        x = self.kernel([(1, [rng.choice(pool)])])
        if kind == 1:
            return self.kernel([(1, [x, x])], 10**30)
        if kind == 2:
            odd = self.define(f"trunc {self.type} {x} to i1", lambda state: state[x] & 1)
            return self.select(odd, *rng.choices(pool, k=2))
        low = self.define(f"trunc {self.type} {x} to i100")
        return self.define(f"zext i100 {low} to {self.type}", lambda state: state[x] % 2**100)

    def body(self, pool):
        rng = self.rng
        for _ in range(rng.randint(1, 3)):
            for _ in range(rng.randrange(3)):
                condition, (a, b) = self.condition(), rng.choices(pool, k=2)
                pool += [self.select(condition, a, b), self.select(condition, b, a)]
            for _ in range(rng.randrange(4)):
                pool.append(
                    self.kernel(
                        [self.linear_term(pool) for _ in range(rng.choice([1, 2, 2, 2, 3, 7]))]
                    )
                )
            products = [self.product(pool) for _ in range(rng.randint(4, 9))]
            products += self.shared_product(pool) if rng.random() < 0.3 else []
            sums = [
                self.kernel([(self.coefficient(), [x]) for x in products[i::3]]) for i in range(3)
            ]
            pool = rng.sample(pool, 2) + rng.sample(products, 2) + sums
            if rng.random() < 0.25:
                pool.append(self.disturb(pool))
        return pool

    def build(self):
        rng = self.rng
        inputs = [self.load("in", slot) for slot in range(rng.randint(2, 5))]
        self.lines += ["  br label %body", "body:"]
        self.before, self.steps, start = self.steps, [], len(self.lines)
        phis = [f"%p{i}" for i in range(rng.randint(2, 5) * self.is_loop)]
        self.lines.append("  %i = phi i64 [0, %entry]" + ", [%next, %body]" * self.is_loop)
        varying = [self.load("in", SLOTS - 1)] * (rng.random() < 0.3)
        results = self.body(phis + inputs[: 2 if phis else None] + varying)
        self.phis = {phi: (rng.choice(inputs), rng.choice(results * 2 + phis)) for phi in phis}
        self.lines[start:start] = [
            f"  {phi} = phi {self.type} [{first}, %entry], [{then}, %body]"
            for phi, (first, then) in self.phis.items()
        ]
        if self.is_loop:
            self.lines += ["  %next = add i64 %i, 1", "  %more = icmp ult i64 %next, %count"]
            self.lines += ["  br i1 %more, label %body, label %exit", "exit:"]
        self.inside, self.steps = self.steps, []
        for slot, value in enumerate(
            results[-3:] + rng.sample(results + phis, rng.randrange(2)), 1
        ):
            self.store(value, slot)
        processor = rng.choice(["", '"tune-cpu"="znver5"'])
        parameters = "ptr noalias %out, ptr %in, i64 %count, i64 %bits"
        features = f'"target-features"="+sse2{UNITS[self.unit]}"'
        head = f"define void @{self.name}({parameters}) {features} {processor} {{"
        return "\n".join([head, "entry:", *self.lines, "  ret void", "}"])

    def evaluate(self, inputs, count, bits):
        state = {("in", slot): x for slot, x in enumerate(inputs)} | {"bits": bits}

        def run(steps):
            for name, compute in steps:
                state[name] = compute(state)

        run(self.before)
        for i in range(count if self.is_loop else 1):
            state |= {phi: state[incoming[i > 0]] for phi, incoming in self.phis.items()} | {"i": i}
            run(self.inside)
        run(self.steps)
        return {slot: state["out", slot] for slot in range(SLOTS) if ("out", slot) in state}

    def is_right(self, function):
        rng, stride = self.rng, self.stride
        for _ in range(ROWS):
            inputs = [edge_value(rng, self.bits, self.modulus) for _ in range(SLOTS)]
            count, bits = rng.choice([1, 2, 9]), rng.getrandbits(63)
            out = ctypes.create_string_buffer(SLOTS * stride)
            data = b"".join(x.to_bytes(stride, "little") for x in inputs)
            function(out, data, ctypes.c_uint64(count), ctypes.c_uint64(bits))
            for slot, expected in self.evaluate(inputs, count, bits).items():
                actual = int.from_bytes(out.raw[slot * stride :][:stride], "little") & self.top
                if actual != expected:
                    print(f"{self.name}: result {slot} is {actual:#x}, not {expected:#x}")
                    return False
        return True


def emulation(name, vector, count):
    """Defines an intrinsic's stand-in, which calls intrinsics.c with its vectors in memory."""
    numbers = range(count)
    pointers = "".join(f", ptr %m{i}" for i in numbers)
    return [
        f"define {vector} @{name}({', '.join(f'{vector} %a{i}' for i in numbers)}) {{",
        *(f"  %m{i} = alloca {vector}\n  store {vector} %a{i}, ptr %m{i}" for i in numbers),
        f"  call void @{name.split('.')[0]}(i32 {vector[1]}{pointers})",
        f"  %r = load {vector}, ptr %m0\n  ret {vector} %r\n}}",
    ]


def without_avx512(module):
    declaration = r"declare (<\d x i64>) @llvm\.x86\.avx512\.([\w.]+)\((.*)\).*"
    lines = [f"declare void @{name}(i32, ...)" for name in INTRINSICS]
    for vector, name, parameters in re.findall(declaration, module):
        lines += emulation(name, vector, parameters.count(",") + 1)
    module = re.sub(declaration, "", module).replace("@llvm.x86.avx512.", "@")
    module = re.sub(r'call (<\d x i64>) asm "", "=v,0"\(\1 (.*)\).*', r"freeze \1 \2", module)
    return module.replace(AVX512, "").replace("x86_regcallcc", "") + "\n".join(lines)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    add_arguments(parser)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--count", type=int, default=12)
    parser.add_argument("--level", default="2")
    parser.add_argument("--lanes", default="auto")
    parser.add_argument("--unit", choices=UNITS, default="ifma")
    parser.add_argument("--emulate", action="store_true", help="run without AVX-512")
    arguments = parser.parse_args()
    tools = Toolchain(arguments)

    names = [f"region{arguments.seed}_{i}" for i in range(arguments.count)]
    programs = [Program(name, arguments.unit) for name in names]
    module = "\n".join(['target triple = "x86_64-linux-gnu"', *(p.text for p in programs), ""])
    opt = [
        tools.clang.with_name("opt"),
        f"-load-pass-plugin={tools.plugin}",
        "-S",
        "-pass-remarks=modfold",
    ]
    opt.append(f"-modfold-lanes={arguments.lanes}")
    result = subprocess.run(
        [*opt, "-modfold-strict", "-passes=modfold"],
        input=module,
        capture_output=True,
        text=True,
        check=False,
    )
    if result.returncode:
        return result.stderr
    regions = result.stderr.count("lanes, on")

    with TemporaryDirectory() as folder:
        source, library = Path(folder) / "regions.ll", Path(folder) / "regions.so"
        source.write_text(without_avx512(result.stdout) if arguments.emulate else result.stdout)
        sources = [source] + [Path(__file__).with_name("intrinsics.c")] * arguments.emulate
        flags = [f"-O{arguments.level}", "-w", "-shared", "-fPIC", "-Wl,-Bsymbolic"]
        subprocess.run([tools.clang, *flags, *sources, "-o", library], check=True)
        functions = ctypes.CDLL(str(library))
        wrong = sum(not program.is_right(functions[program.name]) for program in programs)
    print(f"{len(programs)} programs, {regions} vector regions, {wrong} wrong")
    return 1 if wrong or 2 * regions < len(programs) else 0


if __name__ == "__main__":
    sys.exit(main())
