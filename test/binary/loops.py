"""Random shift-and-XOR loops and near misses, each in C and as a Python function."""

from dataclasses import dataclass

CHOICES = {
    "mask": "({value}) & -({type})({bit})",
    "ternary": "({bit}) ? ({type})({value}) : 0",
    "product": "({value}) * ({type})({bit})",
}
MISSES = ("short", "or", "plus", "bit")
SHAPES = ("low first", "high first", "until zero", "separate", "reflected", "crc", "reflected crc")


@dataclass(frozen=True)
class Loop:
    """Computes mul(a, b) modulo x^bits + tail. A CRC absorbs the low byte of b into a."""

    bits: int
    tail: int
    shape: str
    choice: str
    miss: str = ""

    @property
    def steps(self):
        return (8 if "crc" in self.shape else self.bits) - (self.miss == "short")

    def add_if(self, total, bit, value, kind="$T"):
        operator = {"or": "|", "plus": "+"}.get(self.miss, "^")
        if self.choice == "if":
            return f"if ({bit}) {total} {operator}= {value};"
        return (
            f"{total} {operator}= {CHOICES[self.choice].format(type=kind, bit=bit, value=value)};"
        )

    def source(self):
        n, tail, place = self.bits, f"($T){self.tail}uwb", int(self.miss == "bit")
        count = f"for (int i = 0; i < {self.steps}; i++)"

        def left(x):
            return f"{{ $T top = {x} >> {n - 1 - place} & 1; {x} <<= 1; {self.add_if(x, 'top', tail)} }}"

        def right(x):
            return f"{{ $T low = {x} >> {place} & 1; {x} >>= 1; {self.add_if(x, 'low', tail)} }}"

        rising, falling = (self.add_if("r", f"b >> {i} & 1", "a") for i in ("i", f"({n - 1} - i)"))
        whole = f"(($W)1 << {n} | {tail}) << (i - {n})"
        body = {
            "low first": f"{count} {{ {rising} {left('a')} }}",
            "high first": f"{count} {{ {left('r')} {falling} }}",
            "until zero": f"for (; b; b >>= 1) {{ {self.add_if('r', 'b & 1', 'a')} {left('a')} }}",
            "reflected": f"{count} {{ {falling} {right('a')} }}",
            "separate": f"$W w = 0; {count} {self.add_if('w', 'b >> i & 1', '($W)a << i', '$W')}"
            f" for (int i = {2 * n - 2}; i >= {n}; i--)"
            f" {self.add_if('w', f'w >> (i - {place}) & 1', whole, '$W')} r = w;",
            "crc": f"r = a ^ (b & 255) << {n - 8}; {count} {left('r')}",
            "reflected crc": f"r = a ^ (b & 255); {count} {right('r')}",
        }[self.shape]
        kind = {8: "unsigned char", 16: "unsigned short", 32: "unsigned"}
        return (
            f"typedef {kind.get(n, f'unsigned _BitInt({n})')} $T;\n"
            f"typedef unsigned _BitInt({2 * n}) $W;\n"
            f"static $T $mul($T a, $T b) {{ $T r = 0; {body} return r; }}\n"
        )

    def combine(self, x, bit, y, bits):
        y *= bit & 1
        return {"or": x | y, "plus": x + y}.get(self.miss, x ^ y) % 2**bits

    def __call__(self, a, b):
        n, place, r = self.bits, int(self.miss == "bit"), 0

        def left(x):
            return self.combine(2 * x, x >> n - 1 - place, self.tail, n)

        def right(x):
            return self.combine(x >> 1, x >> place, self.tail, n)

        if "crc" in self.shape:
            r = a ^ b % 256 << (n - 8 if self.shape == "crc" else 0)
        for i in range(b.bit_length() if self.shape == "until zero" else self.steps):
            match self.shape:
                case "low first" | "until zero":
                    r, a = self.combine(r, b >> i, a, n), left(a)
                case "high first":
                    r = self.combine(left(r), b >> n - 1 - i, a, n)
                case "reflected":
                    r, a = self.combine(r, b >> n - 1 - i, a, n), right(a)
                case "separate":
                    r = self.combine(r, b >> i, a << i, 2 * n)
                case _:
                    r = left(r) if self.shape == "crc" else right(r)
        if self.shape == "separate":
            for i in reversed(range(n, 2 * n - 1)):
                r = self.combine(r, r >> i - place, (2**n + self.tail) << i - n, 2 * n)
        return r % 2**n


def random_loop(rng, widest, may_miss):
    bits = min(widest, rng.choice([8, 8, 8, 13, 16, 32, 63, 64, 65, 82, 128, 163, 233, 571]))
    sparse = 1 | sum({1 << rng.randrange(1, bits // 2) for _ in range(rng.choice([1, 3]))})
    tail = rng.choice([sparse, rng.getrandbits(bits) | 1, 0x1B, 0x1D])
    shape = rng.choice(SHAPES)
    if "reflected" in shape:
        tail = int(f"{tail:0{bits}b}"[::-1], 2)
    miss = rng.choice(MISSES) if may_miss and rng.random() < 0.3 else ""
    return Loop(bits, tail, shape, rng.choice([*CHOICES, "if"]), miss)
