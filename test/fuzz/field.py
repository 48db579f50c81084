"""A program's types and moduli, and the ways that people spell arithmetic on them."""

from support.moduli import is_probable_prime, random_modulus

from fuzz.expressions import Address, Call, Int, Select, Variable
from fuzz.program import Function
from fuzz.statements import Invoke, assign

# Ranges of a modulus's length, and their weights. Wide programs are slow to compile.
LENGTHS = {(33, 64): 12, (65, 130): 66, (131, 260): 17, (261, 530): 4, (531, 1100): 1}
MAX_UNROLLED_BITS = 1088
SPECIFIERS = ["static"] * 4 + ["[[gnu::noinline]] static"] * 2 + ["", "[[gnu::noinline]]"]


def random_length(rng):
    low, high = rng.choices(list(LENGTHS), LENGTHS.values())[0]
    bits = rng.randint(low, high)
    near_word = (bits + 16) // 32 * 32 + rng.choice([-2, -1, 0, 0, 1])
    return rng.choice([bits, max(low, min(high, near_word))])


class Field:
    def __init__(self, rng, strategy, machine):
        self.rng, self.machine = rng, machine
        # A forced strategy must see its modulus as a short constant, unless it is Montgomery's.
        flexible = strategy in ("auto", "montgomery")
        self.bits = random_length(rng) if flexible else min(random_length(rng), MAX_UNROLLED_BITS)
        self.sloppiness = rng.choice([0, 0, 0.05, 0.25])
        signed = rng.random() < 0.15
        self.type = Int(self.bits + signed + rng.choice([0, 0, 0, 1, -self.bits % 64]), signed)
        self.wide = Int(
            2 * self.type.bits + rng.choice([0, 0, 1, -2 * self.type.bits % 64]), signed
        )
        self.values = [
            random_modulus(rng, self.bits, strategy) for _ in range(rng.choice([1, 1, 1, 2]))
        ]
        self.inverts = 80 <= self.bits <= 130 and rng.random() < 0.05
        if self.inverts:
            candidates = (random_modulus(rng, self.bits, strategy) for _ in range(200))
            self.values[0] = next(filter(is_probable_prime, candidates), self.values[0])
        self.functions = {}

        self.moduli = [self.type(value) for value in self.values]
        self.run_time = None
        storage = rng.choice(["literal"] * 5 + ["constant", "run time"]) if flexible else "literal"
        if storage == "constant":
            specifier = rng.choice(["static", "static const"])
            self.moduli[0] = Variable("p", self.type, specifier, initial=(self.values[0],)).at()
        elif storage == "run time":
            self.run_time = Variable("p", self.type, rng.choice(["local", "local", "static", ""]))
            self.moduli[0] = self.run_time.at()
        self.context = (
            (self.run_time,) if self.run_time and self.run_time.storage == "local" else ()
        )
        self.passes_modulus = bool(self.context) or (flexible and rng.random() < 0.2)
        self.uses_macros = rng.random() < 0.2
        self.modulus = self.moduli[0]

    def slips(self):
        """Whether to make the next idiom a near miss, which must not be taken for the real one."""
        return self.rng.random() < self.sloppiness

    def wander(self):
        if self.rng.random() < 0.3:
            self.modulus = self.rng.choice(self.moduli)

    def with_room(self, extra):
        if self.slips() and not self.type.signed:
            return Int(self.type.bits + extra - 1)
        return self.rng.choice([self.wide, Int(self.type.bits + extra, self.type.signed)])

    def reduce(self, x, p):
        rest = x % p
        if self.rng.random() < 0.05:
            rest = x - x // p * (p - 1 if self.slips() else p)
        if x.type.signed and not self.slips():
            rest = self.rng.choice([(rest + p) % p, Select(rest.test("<", 0), rest + p, rest)])
        return self.type(rest)

    def correct(self, total, p):
        """Subtracts p from a sum that has reached it."""
        p = total.type(p)
        less = total - p
        if self.slips():
            tests = [total.test(">", p), total.test(">=", p - 1), total.test("<=", p)]
            return self.type(Select(self.rng.choice(tests), less, total))
        reached = total.test(">=", p)
        spellings = [
            Select(reached, less, total),
            Select(total.test("<", p), total, less),
            total - (p & -total.type(reached)),
            total - p * reached,
        ]
        return self.type(self.rng.choice(spellings))

    def add_in_place(self, a, b, p):
        """Adds in the elements' own type, and looks for the carry."""
        total = a + b
        carry = total.test("<=" if self.slips() else "<", self.rng.choice([a, b]))
        reached = total.test(self.rng.choice([">", "<", "=="]) if self.slips() else ">=", p)
        either = carry & reached if self.slips() else carry | reached
        return self.rng.choice([Select(either, total - p, total), total - (p & -self.type(either))])

    def correct_by_sign(self, difference, p):
        """Adds p to a difference whose top bit is set."""
        room = difference.type
        sign = difference >> room.bits - 1 - self.slips()
        return self.type(difference + (room(p) & (sign if room.signed else -sign)))

    def negate(self, b, p):
        zero = b.test("==", int(self.slips()))
        return self.rng.choice([Select(zero, self.type(0), p - b), (p - b) & self.type(zero) - 1])

    def add(self, a, b, p):
        if not self.type.signed and self.rng.random() < 0.08:
            return self.add_in_place(a, b, p)
        if self.rng.random() < 0.06:
            return self.correct_by_sign(self.with_room(2)(a) + b - p, p)
        total = self.with_room(1 + self.type.signed)(a) + b
        return self.correct(total, p) if self.rng.random() < 0.35 else self.reduce(total, p)

    def sub(self, a, b, p):
        room = self.with_room(1 + self.type.signed)
        if self.rng.random() < 0.2:
            spellings = [
                self.correct_by_sign(room(a) - b, p),
                self.correct(self.with_room(2)(a) + p - b, p),
                self.add(a, self.negate(b, p), p),
            ]
            return self.rng.choice(spellings)
        if self.rng.random() < 0.35:
            borrowed = a.test("<=" if self.slips() else "<", b)
            difference = room(a) - b
            spellings = [
                Select(borrowed, room(a) + p - b, difference),
                difference + (room(p) & -room(borrowed)),
            ]
            return self.type(self.rng.choice(spellings))
        if self.type.signed or self.slips():
            return self.reduce(room(a) - b, p)
        return self.reduce(
            self.rng.choice([room(a) + p - b, room(a) + (p - b), room(a) - b + p]), p
        )

    def mul(self, a, b, p):
        room = self.wide
        if self.slips() and not room.signed:
            room = Int(self.rng.choice([2 * self.bits - 1, self.type.bits]))
        return self.reduce(room(a) * b, p)

    def helper(self, operation, on_pointers):
        """The function that performs `operation`, defined on first use."""
        passed = (Variable("m", self.type),) * self.passes_modulus
        suffix = "" if passed else self.moduli.index(self.modulus)
        name = f"{operation.__name__}{suffix}{'_to' * on_pointers}"
        if name not in self.functions:
            r, a, b = (
                Variable(letter, self.type, "pointer" if on_pointers else "local")
                for letter in "rab"
            )
            value = operation(a.at(), b.at(), passed[0].at() if passed else self.modulus)
            if on_pointers:
                self.define(name, (r, a, b, *passed), [assign(r.at(), value)])
            else:
                self.define(name, (a, b, *passed), [], value)
        return name

    def define(self, name, parameters, body, result=None):
        specifiers = self.rng.choice(SPECIFIERS)
        self.functions[name] = Function(name, specifiers, tuple(parameters), tuple(body), result)

    def random_operation(self):
        return self.rng.choice([self.add, self.sub, self.mul])

    def apply(self, operation, a, b):
        if self.uses_macros:
            return operation(a, b, self.modulus)
        arguments = (a, b) + (self.modulus,) * self.passes_modulus
        return Call(self.type, self.helper(operation, on_pointers=False), arguments)

    def apply_to(self, operation, *places):
        arguments = tuple(map(Address, places)) + (self.modulus,) * self.passes_modulus
        return Invoke(Call(None, self.helper(operation, on_pointers=True), arguments))
