"""Modular arithmetic on the elements of arrays, in the spellings that word-size code uses."""

from support.edges import edge_value

from fuzz.expressions import Int, Select

KNOWN_MODULI = [
    *(3, 17, 127, 251, 257, 3329, 7681, 12289, 32749, 65521, 65537, 8380417, 998244353),
    *(10**9 + 7, 2013265921, 2**31 - 1, 3 * 2**30 + 1, 2**32 - 5, 2**50 - 2**14 + 1, 2**61 - 1),
    *(2**62 - 2**16 + 1, 2**64 - 2**32 + 1, 2**64 - 59, 2**127 - 1, 2**130 - 5, 2**255 - 19),
]


def random_modulus(rng, bits):
    """At least 2, and of at most `bits` bits."""
    if rng.random() < 0.4:
        return rng.choice([m for m in KNOWN_MODULI if m.bit_length() <= bits][-7:])
    length = rng.choice([bits, bits, bits - 1, bits - 2, rng.randint(2, bits)])
    modulus = edge_value(rng, length, 3) | 1 << length - 1
    return modulus | (rng.random() < 0.7)


class Ring:
    """Builds expressions of the element type. A program keeps to one spelling of most things."""

    def __init__(self, rng):
        self.rng = rng
        bits = rng.choice([8, *[16, 32, 16, 32, 64] * 4, 128, 255, 256])
        self.type = Int(bits, rng.random() < 0.3)
        self.modulus_bits = bits - self.type.signed
        widths = [max(2 * bits, 32)] * 4 + [2 * bits, max(2 * bits, 64)]
        self.wide = Int(rng.choice(widths), self.type.signed)
        if rng.random() < 0.15:
            self.wide = Int(max(2 * bits, 128), rng.random() < 0.2)
        self.constant = random_modulus(rng, self.modulus_bits)
        # Contest code keeps short residues in long long, and multiplies them there.
        if bits == 64 and rng.random() < 0.4:
            self.wide, self.modulus_bits = self.type, 31
            self.constant = random_modulus(rng, 31)
        self.modulus = self.type(self.constant)
        self.corrects = rng.random() < 0.4
        self.reduces_first = rng.random() < 0.25
        self.keeps_sign = not self.type.signed or rng.random() < 0.6
        self.centres = self.type.signed and rng.random() < 0.3

    def reduce(self, x):
        m = x.type(self.modulus)
        rest = x - x // m * m if self.rng.random() < 0.1 else x % m
        if self.centres:
            return self.type(self.centre(rest, m))
        if self.keeps_sign:
            return self.type(rest)
        spellings = [
            (rest + m) % m,
            Select(rest.test("<", 0), rest + m, rest),
            rest + (rest >> x.type.bits - 1 & m),
        ]
        return self.type(self.rng.choice(spellings))

    def centre(self, rest, m):
        """The ends of the range are sometimes off by one, so that it holds no residue, or two."""
        half, least = m // 2, Select(rest.test("<", 0), rest + m, rest)
        upper = Select(rest.test(self.rng.choice([">", ">", ">="]), half), rest - m, rest)
        spellings = [
            Select(least.test(">", half), least - m, least),
            Select(upper.test(self.rng.choice(["<", "<", "<="]), -half), upper + m, upper),
            (least + half) % m - half,
        ]
        return self.rng.choice(spellings)

    def correct(self, x):
        m = x.type(self.modulus)
        if self.rng.random() < 0.15:
            x = Select(x.test(">=", m), x - m, x)
        if self.rng.random() < 0.3:
            return self.type(x - (-x.type(x.test(">=", m)) & m))
        return self.type(Select(x.test(">=", m), x - m, x))

    def enter(self, x):
        return self.reduce(self.type(x)) if self.reduces_first else self.type(x)

    def add(self, x, y):
        return (self.correct if self.corrects else self.reduce)(self.wide(x) + y)

    def subtract(self, x, y):
        raised = self.wide(x) + self.modulus - y
        if self.corrects:
            return self.type(Select(x.test("<", y), raised, self.wide(x) - y))
        return self.reduce(
            self.wide(x) - y if self.type.signed and self.rng.random() < 0.6 else raised
        )

    def multiply(self, x, y):
        return self.reduce(self.wide(x) * y)

    def multiply_add(self, x, y, z):
        if self.rng.random() < 0.5:
            return self.add(self.multiply(x, y), z)
        return self.reduce(self.wide(x) * y + z)

    def divide(self, x, y):
        product, m = self.wide(x) * y, self.wide(self.modulus)
        rounded = (self.wide(x) * 2 ** self.rng.randint(1, 6) + m // 2) // m
        both = product // m ^ product % m
        return self.type(self.rng.choice([product // m, rounded, both]))

    def choose(self, x, y):
        condition = self.rng.choice([x.test("<", y), (x & 1).test("!=", 0)])
        return Select(condition, y, self.rng.choice([x, self.type(0), self.modulus // 2]))

    def mix(self, x, y):
        return self.rng.choice([x ^ y, x & y, x >> self.rng.randrange(self.type.bits)])

    def expression(self, leaf, depth):
        if not depth:
            return self.enter(leaf())
        if self.rng.random() < 0.15:
            return self.multiply_add(*(self.expression(leaf, 0) for _ in range(3)))
        operations = [self.multiply] * 7 + [self.add, self.subtract] * 2
        operation = self.rng.choice([*operations, self.divide, self.choose, self.mix])
        return operation(
            self.expression(leaf, depth - 1), self.expression(leaf, self.rng.randrange(depth))
        )

    def edge_values(self, modulus, count):
        """Half of the time these are reduced, as real inputs are."""
        rng, is_reduced = self.rng, self.rng.random() < 0.5
        palette = [edge_value(rng, self.type.bits, modulus) for _ in range(24)]
        palette += [rng.getrandbits(self.type.bits) for _ in range(24)]
        palette = [value % modulus if is_reduced else value for value in palette]
        palette += [-value for value in palette if self.type.signed]
        return [self.type.wrap(value) for value in rng.choices(palette, k=count)]
