"""The variables of the function being generated, and expressions over them."""

from support.edges import edge_value

from fuzz.expressions import COMPARISONS, WORD, BitCount, Int, Logical, Select, Variable
from fuzz.foreign import Foreign, SetForeign, foreign_members
from fuzz.statements import For, assign


class Scope:
    """`elements` hold field elements, `word` steers control flow and `counters` index arrays.

    `tally` is a hash of the foreign members that were read, or None if there were none.
    """

    def __init__(self, field, elements, word, divides):
        self.field, self.rng, self.type = field, field.rng, field.type
        self.elements, self.word, self.divides = elements, word, divides
        self.counters = []
        self.latest = elements[0]
        self.names = 0
        self.tally = None

    def variable(self, prefix, *properties, **shape):
        self.names += 1
        return Variable(f"{prefix}{self.names}", *properties, **shape)

    def loop(self, count, make_body):
        counter = self.variable("i", WORD)
        self.counters.append(counter.at())
        body = tuple(make_body(counter.at()))
        self.counters.pop()
        return For(counter, WORD(count), body)

    def foreign(self, members):
        """Foreign members for a struct of `members` field elements."""
        types = self.rng.choices(self.field.machine.foreign_types, k=self.rng.randint(1, 3))
        return tuple(Foreign(type_, self.rng.randint(0, members)) for type_ in types)

    def write_foreign(self, struct, salt=0):
        return [
            SetForeign(member, (self.word >> self.rng.randrange(8)) + salt)
            for member in foreign_members(struct)
        ]

    def read_foreign(self, struct):
        statements = []
        for member in foreign_members(struct):
            self.tally = self.tally or self.variable("tally", WORD).at()
            statements.append(assign(self.tally, self.tally * 31 + member))
        return statements

    def place(self):
        return self.rng.choice(self.elements)

    def target(self):
        """A place to write, which the next statement is likely to read."""
        self.latest = self.place()
        return self.latest

    def constant(self):
        edge = edge_value(self.rng, self.field.bits, self.field.values[0])
        return self.type(self.rng.choice([0, 1, 2, 3, 8, 121665, 2**32 - 1, edge, edge, edge]))

    def operand(self):
        return self.constant() if self.rng.random() < 0.15 else self.place()

    def combine(self, a, b):
        operation = self.field.random_operation()
        if a == b and operation == self.field.sub:  # Zero would hide all that came before.
            operation = self.field.mul
        return self.field.apply(operation, a, b)

    def value(self):
        """A field operation, or two, on the latest result."""
        left = self.latest
        if self.rng.random() < 0.25:
            left = self.combine(left, self.operand())
        return self.combine(*self.rng.sample([left, self.operand()], 2))

    def small(self, limit):
        shifted = self.word >> self.rng.randrange(24)
        if self.counters and self.rng.random() < 0.7:
            shifted = self.word >> self.counters[-1]
        return shifted % limit

    def bit(self):
        kind = self.rng.randrange(8)
        if kind == 0:
            return self.place().test(
                self.rng.choice(["==", "!="]), self.rng.choice([0, self.place()])
            )
        if kind == 1:
            return self.place().test(self.rng.choice(list(COMPARISONS)), self.operand())
        if kind == 2:
            return WORD(self.place() >> self.small(self.type.bits)) & 1
        return self.small(2)

    def condition(self, depth=2):
        """A bit, or several joined by && and ||."""
        if depth == 0 or self.rng.random() < 0.6:
            return self.bit()
        symbol = self.rng.choice(["&&", "||"])
        return Logical(symbol, self.condition(depth - 1), self.condition(depth - 1))

    def arm(self):
        """A value that a ?: computes only if it is chosen."""
        rng, ring = self.rng, Int(self.type.bits)
        a, b = rng.choice([self.latest, self.place()]), self.operand()
        if rng.random() < 0.2:
            return self.combine(a, b)
        amount = rng.choice([1, rng.randrange(ring.bits), self.small(ring.bits)])
        spellings = [a, b, ring(a) + b, ring(a) - b, ring(a) * b, ring(a) << amount, a >> amount]
        return self.type(rng.choice(spellings))

    def conditional(self, count):
        """A tree of `count` ?: operators, which is most often a chain."""
        if count == 0:
            return self.arm()
        nested = self.rng.choice([0, self.rng.randrange(count)])
        compared = self.place().test(self.rng.choice(list(COMPARISONS)), self.operand())
        condition = self.rng.choice([compared, self.condition(), self.condition()])
        return Select(condition, self.conditional(nested), self.conditional(count - 1 - nested))

    def mask(self, bit):
        if self.field.slips():
            misses = [
                -self.type(self.small(3)),
                self.type(bit),
                self.type(-bit),
                -self.type(bit) ^ 1,
            ]
            return self.rng.choice(misses)
        spellings = [-self.type(bit), self.type(bit ^ 1) - 1, self.type(-Int(32, True)(bit))]
        return self.rng.choice([*spellings, Select(bit, self.type(-1), self.type(0))])

    def choice(self, a, b):
        bit = self.bit()
        mask = self.mask(bit)
        factor = self.type(self.small(3) if self.field.slips() else bit)
        other_mask = self.mask(self.bit()) if self.field.slips() else ~mask
        spellings = [
            Select(bit, a, b),
            a & mask | b & other_mask,
            b ^ (mask & (a ^ b)),
            factor * a + (self.type(1) - factor) * b,
            self.field.apply(self.field.add, b, self.rng.choice([a & mask, factor * a])),
        ]
        return self.rng.choice(spellings)

    def plain(self, type_, depth):
        """Any operation at all, with no regard for the modulus."""
        rng = self.rng
        if depth == 0:
            return type_(self.operand())
        a, b = self.plain(type_, depth - 1), self.plain(type_, rng.randrange(depth))
        amount = rng.choice([rng.randrange(type_.bits), self.small(type_.bits)])
        unsigned = Int(type_.bits)
        other = Int(rng.randint(2, 2 * self.type.bits), rng.random() < 0.5)
        ring = unsigned if rng.random() < 0.8 else type_
        spellings = [
            ring(a) + b,
            ring(a) - b,
            ring(a) * b,
            ring(a) * a,
            -ring(a),
            ~a,
            a & b,
            a | b,
            a ^ b,
        ]
        spellings += [ring(a) << amount, a >> amount, other(a), other(a) >> other.bits // 2]
        spellings += [
            unsigned(a) << amount | unsigned(a) >> (WORD(type_.bits) - amount) % type_.bits,
            Select(a.test(rng.choice(list(COMPARISONS)), b), a, b),
            Select(a.test("<", 0), -a, a),
            Select(a.test("<", b), type_(0), a - b),
            (ring(a) + b).test("<", a),
            BitCount(rng.choice(["popcountg", "clzg", "ctzg"]), unsigned(a)),
        ]
        if self.divides:
            spellings += [a // b, a % b]
        return type_(rng.choice(spellings))
