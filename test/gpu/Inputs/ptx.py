"""Runs one thread of a PTX kernel at a time, as NVIDIA's PTX manual describes its instructions."""

import functools
import operator
import re
from fractions import Fraction

COMPARISONS = {name: getattr(operator, name) for name in ("eq", "ne", "lt", "le", "gt", "ge")}
# Each takes the width in bits, and then its operands, with their signs if the type has one.
OPERATIONS = {
    "mov": lambda n, a: a,
    "cvta": lambda n, a: a,
    "neg": lambda n, a: -a,
    "not": lambda n, a: ~a,
    "abs": lambda n, a: abs(a),
    "clz": lambda n, a: n - a.bit_length(),
    "and": lambda n, a, b: a & b,
    "or": lambda n, a, b: a | b,
    "xor": lambda n, a, b: a ^ b,
    "min": lambda n, a, b: min(a, b),
    "max": lambda n, a, b: max(a, b),
    "shl": lambda n, a, b: a << min(b % 2**32, n),
    "shr": lambda n, a, b: a >> min(b % 2**32, n),
    "div": lambda n, a, b: int(Fraction(a, b)),
    "rem": lambda n, a, b: a - b * int(Fraction(a, b)),
    "selp": lambda n, a, b, condition: a if condition else b,
    "mul.lo": lambda n, a, b: a * b,
    "mul.hi": lambda n, a, b: a * b >> n,
    "mul.wide": lambda n, a, b: a * b,
    "shf.l.wrap": lambda n, a, b, by: (b << n | a) << by % n >> n,
    "shf.r.wrap": lambda n, a, b, by: (b << n | a) >> by % n,
    "shf.l.clamp": lambda n, a, b, by: (b << n | a) << min(by, n) >> n,
    "shf.r.clamp": lambda n, a, b, by: (b << n | a) >> min(by, n),
}


@functools.cache
def width(kind):
    return 1 if kind == "pred" else int(kind[1:])


def integer(value, kind):
    bits = width(kind)
    value &= (1 << bits) - 1
    return value - (value >> bits - 1 << bits) if kind[0] == "s" else value


def initial_bytes(text, size):
    """An initialiser may leave out its trailing zeros."""
    return bytes(map(int, text.split(","))).ljust(size, b"\0")


class Module:
    """All state spaces share one memory, in which only written bytes may be read."""

    def __init__(self, text):
        self.text = re.sub(r"//.*", "", text)
        self.memory, self.registers, self.end = {}, {}, 4096
        # The hardware inverts a borrow, so an addition may not read the flag of a subtraction.
        self.flag = {}
        variable = r"\.(?:shared|const|global|local) .*?(\S+?)(?:\[(\d+)\])?(?: = \{(.*)\})?;"
        self.symbols = {
            name: self.allocate(initial_bytes(start, int(size)) if start else b"")
            for name, size, start in re.findall(r"(?m)^\s*(?:\.visible )?" + variable, self.text)
        }

    def allocate(self, data):
        self.end += 2**20
        self.write(self.end, data)
        return self.end

    def write(self, address, data):
        self.memory.update(enumerate(data, address))

    def read(self, address, size):
        return bytes(self.memory[address + i] for i in range(size))

    def value(self, operand):
        if operand[0] == "[":
            return sum(map(self.value, operand[1:-1].split("+"))) % 2**64
        return int(operand, 0) if operand[0] in "-0123456789" else self.registers[operand]

    def launch(self, name, arguments, threads):
        """Threads run one after another, so none may wait for another's result."""
        body = re.search(rf"(?s)\.entry {name}\(.*?\{{(.*?\sret;.*?)\n\}}", self.text)[1]
        code, labels = [], {}
        for statement in body.split(";"):
            for label in re.findall(r"([\w$]+):\s", statement):
                labels[label] = len(code)
            words = re.findall(r"[^\s,{}]+", re.sub(r"[\w$]+:\s", "", statement))
            if words and words[0][0] != ".":
                code.append(words if words[0][0] == "@" else [None, *words])
        parameters = {
            f"{name}_param_{i}": self.allocate(x.to_bytes(8, "little"))
            for i, x in enumerate(arguments)
        }
        for thread in range(threads):
            place = {"%tid.x": thread, "%ntid.x": threads, "%ctaid.x": 0}
            self.registers, now = self.symbols | parameters | place, 0
            while True:
                guard, mnemonic, *operands = code[now]
                now += 1
                if guard and bool(self.registers[guard.lstrip("@!")] & 1) == ("!" in guard):
                    continue
                if mnemonic == "ret":
                    break
                if mnemonic.startswith("bra"):
                    now = labels[operands[0]]
                elif not mnemonic.startswith("bar"):
                    self.execute(mnemonic.split("."), operands)

    def execute(self, parts, operands):
        name, *modifiers, kind = parts
        bits = width(kind)
        if name in ("ld", "st"):
            return self.transfer(name == "ld", kind, operands)
        if name == "mov" and len(operands) == 3:
            return self.pack_or_unpack(bits // 2, *operands)

        sources = [integer(self.value(x), kind) for x in operands[1:]]
        if name == "cvt":
            result = integer(sources[0], modifiers[0])
        elif name == "bfe":
            result = integer(sources[0] >> sources[1], f"{kind[0]}{sources[2]}")
        elif name == "setp":
            [comparison] = modifiers
            result = int(COMPARISONS[comparison](*sources))
        elif name[:3] in ("add", "sub", "mad"):
            if "wide" in modifiers:
                bits, sources[2] = 2 * bits, self.value(operands[3])
            result = self.chain(name, modifiers, bits, sources)
        else:
            key = name if name == "cvta" else ".".join(parts[:-1])
            result = OPERATIONS[key](bits, *sources)
            result = result & 1 if kind == "pred" else result
        self.registers[operands[0]] = result

    def chain(self, name, modifiers, bits, sources):
        if name.startswith("mad"):
            product = sources[0] * sources[1] >> bits * ("hi" in modifiers)
            sources = [product, sources[2]]
        a, b = (x % 2**bits for x in sources)
        sign = -1 if name.startswith("sub") else 1
        total = a + sign * (b + (self.flag[sign] if name.endswith("c") else 0))
        if "cc" in modifiers:
            self.flag = {sign: total >> bits & 1}
        return total % 2**bits

    def transfer(self, loads, kind, operands):
        size = width(kind) // 8
        address = self.value(operands[-1 if loads else 0])
        assert address % (size * (len(operands) - 1)) == 0, "misaligned access"
        for i, register in enumerate(operands[:-1] if loads else operands[1:]):
            if loads:
                data = self.read(address + i * size, size)
                self.registers[register] = integer(int.from_bytes(data, "little"), kind)
            else:
                data = (self.value(register) % 256**size).to_bytes(size, "little")
                self.write(address + i * size, data)

    def pack_or_unpack(self, half, first, second, third):
        assert half == 32
        if first.startswith("%rd"):
            self.registers[first] = self.value(second) % 2**32 | self.value(third) << 32
        else:
            self.registers[second], self.registers[first] = divmod(self.value(third), 2**32)
