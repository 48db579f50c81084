"""Members of a struct that are not field elements.

Whatever its type in C, each stands for one small whole number, and for 0 when its bytes are zero.
"""

from dataclasses import dataclass

from fuzz.expressions import WORD, Expression, Place
from fuzz.statements import Statement


@dataclass(frozen=True)
class Scalar:
    """Holds numbers of `bits` bits. The other fields are formats for C."""

    name: str
    bits: int
    declarator: str
    encoder: str = "{}"
    decoder: str = "{}"
    typedef = ""

    def declare(self, member):
        return self.declarator.format(member)

    def encode(self, number, _member=None):
        return self.encoder.format(number)

    def decode(self, member):
        return self.decoder.format(member)


@dataclass(frozen=True)
class Vector:
    """Each lane holds `step` bits of the number."""

    name: str
    element: str
    lanes: int
    step: int

    @property
    def bits(self):
        return self.lanes * self.step

    @property
    def shifts(self):
        return range(0, self.bits, self.step)

    @property
    def typedef(self):
        """Clang 19 takes the attribute nowhere else."""
        return f"typedef {self.element} {self.name} __attribute__((ext_vector_type({self.lanes})));"

    def declare(self, member):
        return f"{self.name} {member}"

    def encode(self, number, member=None):
        """An initialiser, or a value to assign to `member`."""
        lanes = ", ".join(f"{number} >> {shift} & {2**self.step - 1}" for shift in self.shifts)
        return f"(typeof({member})){{{lanes}}}" if member else f"{{{lanes}}}"

    def decode(self, member):
        lanes = (f"(unsigned){member}[{i}] << {shift}" for i, shift in enumerate(self.shifts))
        return " | ".join(lanes)


def half(name):
    """Holds a bit pattern, too short for a NaN, since conversions may need a library."""
    encoder = f"__builtin_bit_cast({name}, (short)({{}}))"
    return Scalar(name.strip("_"), 14, f"{name} {{}}", encoder, "__builtin_bit_cast(short, {})")


PORTABLE = [
    Scalar("bool", 1, "bool {}"),
    Scalar("char", 8, "unsigned char {}"),
    Scalar("short", 15, "short {}"),
    Scalar("bits", 5, "unsigned {} : 5"),
    Scalar("longbits", 31, "unsigned long long {} : 37"),
    Scalar("float", 24, "float {}"),
    Scalar("double", 31, "double {}"),
    Scalar("pointer", 2, "const char *{}", r'{0} ? &"\0\1\2\3"[{0}] : nullptr', "{0} ? *{0} : 0"),
    Vector("bools4", "bool", 4, 1),
    Vector("bools11", "bool", 11, 1),
    Vector("chars", "unsigned char", 2, 8),
    Vector("floats", "float", 3, 8),
    Vector("ints", "int", 4, 7),
]
LONG_DOUBLE = Scalar("longdouble", 31, "long double {}")
HALVES = [half("_Float16"), half("__bf16")]


@dataclass(frozen=True)
class Foreign:
    """A member that is declared after `position` field elements."""

    type: Scalar | Vector
    position: int


@dataclass(frozen=True)
class ForeignMember(Expression):
    """The number in a struct's foreign member."""

    target: Place
    number: int
    type = WORD

    @property
    def held_in(self):
        return self.target.variable.foreign[self.number].type

    @property
    def lvalue(self):
        return f"{self.target}.f{self.number}"

    def __str__(self):
        return f"({WORD})({self.held_in.decode(self.lvalue)})"

    def address(self, frame):
        cells, offset = self.target.address(frame)
        return cells, offset + self.target.variable.members + self.number

    def evaluate(self, frame):
        cells, offset = self.address(frame)
        return cells[offset]


@dataclass(frozen=True)
class SetForeign(Statement):
    """Stores as many low bits of `value` as fit."""

    target: ForeignMember
    value: Expression

    def __str__(self):
        type_, lvalue = self.target.held_in, self.target.lvalue
        number = f"((unsigned){self.value} & {2**type_.bits - 1})"
        return f"{lvalue} = {type_.encode(number, lvalue)};"

    def execute(self, frame):
        cells, offset = self.target.address(frame)
        cells[offset] = self.value.evaluate(frame) % 2**self.target.held_in.bits


def foreign_members(place):
    return [ForeignMember(place, number) for number in range(len(place.variable.foreign))]
