"""Expressions of a small subset of C. Each prints as C and evaluates on Python integers.

A frame maps each variable's name to (cells, offset): a list of integers and where the
variable starts in it. Pointers alias by sharing a list.
"""

import operator
from dataclasses import dataclass
from functools import cached_property

from support.integers import quotient, remainder, to_signed

OPERATORS = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": quotient,
    "%": remainder,
    "&": operator.and_,
    "|": operator.or_,
    "^": operator.xor,
    "<<": operator.lshift,
    ">>": operator.rshift,
}
COMPARISONS = {
    "==": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}
BUILTINS = {
    "popcountg": lambda value, _bits: value.bit_count(),
    "clzg": lambda value, bits: bits - value.bit_length(),
    "ctzg": lambda value, _bits: (value & -value).bit_length() - 1,
}


class Undefined(Exception):
    """C does not define the program on this input."""


def require(condition):
    if not condition:
        raise Undefined


@dataclass(frozen=True)
class Int:
    bits: int
    signed: bool = False

    def __str__(self):
        return f"{'S' if self.signed else 'U'}({self.bits})"

    def __post_init__(self):
        object.__setattr__(self, "ones", (1 << self.bits) - 1)

    def wrap(self, value):
        return to_signed(value, self.bits) if self.signed else value & self.ones

    def __call__(self, value):
        """Converts an expression or a number to this type."""
        if isinstance(value, int):
            return Constant(self, self.wrap(value))
        return value if value.type == self else Cast(self, value)


BYTE, WORD = Int(8), Int(32)


class Node:
    """Anything that the shrinker may look inside."""


def binary(symbol):
    def build(left, right):
        return Binary(symbol, left, (WORD if symbol in ("<<", ">>") else left.type)(right))

    return build


class Expression(Node):
    """Operators convert their right operand to the type of their left."""

    __add__, __sub__, __mul__, __floordiv__, __mod__ = map(binary, "+-*/%")
    __and__, __or__, __xor__, __lshift__, __rshift__ = map(binary, ["&", "|", "^", "<<", ">>"])

    def __neg__(self):
        return self.type(0) - self

    def __invert__(self):
        return self ^ -1

    def test(self, symbol, other):
        return Comparison(symbol, self, self.type(other))

    def cells(self, frame):
        return [self.evaluate(frame)]


@dataclass(frozen=True)
class Constant(Expression):
    type: Int
    value: int

    def __str__(self):
        return f"({self.type}){self.value % 2**self.type.bits:#x}uwb"

    def evaluate(self, _frame):
        return self.value


@dataclass(frozen=True)
class Cast(Expression):
    type: Int
    operand: Expression

    def __str__(self):
        return f"({self.type}){self.operand}"

    def evaluate(self, frame):
        return self.type.wrap(self.operand.evaluate(frame))


@dataclass(frozen=True)
class Binary(Expression):
    symbol: str
    left: Expression
    right: Expression

    def __post_init__(self):
        object.__setattr__(self, "type", self.left.type)

    def __str__(self):
        return f"({self.left} {self.symbol} {self.right})"

    def evaluate(self, frame):
        left, right = self.left.evaluate(frame), self.right.evaluate(frame)
        symbol, type_ = self.symbol, self.type
        if symbol in ("/", "%"):
            require(right != 0 and (right != -1 or type_.wrap(-left) == -left))
        elif symbol in ("<<", ">>"):
            require(right < type_.bits and (symbol == ">>" or left >= 0))
        exact = OPERATORS[symbol](left, right)
        if not type_.signed:
            return exact & type_.ones
        require(type_.wrap(exact) == exact)
        return exact


@dataclass(frozen=True)
class Comparison(Expression):
    symbol: str
    left: Expression
    right: Expression
    type = WORD

    def __str__(self):
        return f"({WORD})({self.left} {self.symbol} {self.right})"

    def evaluate(self, frame):
        return int(COMPARISONS[self.symbol](self.left.evaluate(frame), self.right.evaluate(frame)))


@dataclass(frozen=True)
class Logical(Expression):
    """`symbol` is && or ||."""

    symbol: str
    left: Expression
    right: Expression
    type = WORD

    def __str__(self):
        return f"({WORD})({self.left} {self.symbol} {self.right})"

    def evaluate(self, frame):
        left = bool(self.left.evaluate(frame))
        return int(left if left == (self.symbol == "||") else bool(self.right.evaluate(frame)))


@dataclass(frozen=True)
class BitCount(Expression):
    builtin: str
    operand: Expression
    type = WORD

    def __str__(self):
        return f"({WORD})__builtin_{self.builtin}({self.operand})"

    def evaluate(self, frame):
        value = self.operand.evaluate(frame)
        require(value != 0 or self.builtin == "popcountg")
        return BUILTINS[self.builtin](value, self.operand.type.bits)


@dataclass(frozen=True)
class Select(Expression):
    condition: Expression
    chosen: Expression
    otherwise: Expression

    @property
    def type(self):
        return self.chosen.type

    def __str__(self):
        return f"({self.condition} ? {self.chosen} : {self.otherwise})"

    def evaluate(self, frame):
        return (self.chosen if self.condition.evaluate(frame) else self.otherwise).evaluate(frame)


@dataclass(frozen=True)
class Variable:
    """An integer or a struct of `members` integers; with `count`, an array of those.

    `storage` is local, pointer (a parameter), in, out, or a file-scope specifier.
    A struct may have `foreign` members too, whose cells follow those of the integers.
    """

    name: str
    type: Int
    storage: str = "local"
    members: int = 0
    count: int = 0
    initial: tuple = ()
    foreign: tuple = ()

    @cached_property
    def stride(self):
        return self.members + len(self.foreign) or 1

    @property
    def at_file_scope(self):
        return self.storage not in ("local", "pointer", "in", "out")

    @property
    def element_type(self):
        if not self.members:
            return str(self.type)
        others = "".join(f"_{each.position}{each.type.name}" for each in self.foreign)
        return f"$struct{self.members}_{self.type.bits}{others}"

    def __str__(self):
        prefix = "$" if self.at_file_scope else {"in": "in->", "out": "out->"}.get(self.storage, "")
        return prefix + self.name

    def declarator(self):
        pointer = "*" if self.storage == "pointer" else ""
        return f"{self.element_type} {pointer}{self}" + (f"[{self.count}]" if self.count else "")

    def allocate(self):
        return list(self.initial) or [0] * self.stride * (self.count or 1), 0

    def at(self, index=0, member=None):
        return Place(self, WORD(index) if self.count or self.storage == "pointer" else None, member)


@dataclass(frozen=True)
class Place(Expression):
    variable: Variable
    index: Expression | None
    member: int | None

    @property
    def type(self):
        """None for a whole struct."""
        return None if self.variable.members and self.member is None else self.variable.type

    @property
    def size(self):
        return 1 if self.type else self.variable.stride

    def __str__(self):
        index = "" if self.index is None else f"[{self.index}]"
        return f"{self.variable}{index}" + ("" if self.member is None else f".m{self.member}")

    def address(self, frame):
        cells, offset = frame[self.variable.name]
        if self.index is not None:
            offset += self.index.evaluate(frame) * self.variable.stride
            require(0 <= offset < len(cells))
        return cells, offset + (self.member or 0)

    def evaluate(self, frame):
        # Most places are plain variables, and this is the interpreter's hottest path.
        is_plain = self.index is None and self.member is None
        cells, offset = frame[self.variable.name] if is_plain else self.address(frame)
        return cells[offset]

    def cells(self, frame):
        cells, offset = self.address(frame)
        return cells[offset : offset + self.size]

    def store(self, frame, values):
        cells, offset = self.address(frame)
        cells[offset : offset + len(values)] = values


@dataclass(frozen=True)
class Byte(Expression):
    target: Place
    index: Expression
    type = BYTE

    def __str__(self):
        return f"BYTE({self.target}, {self.index})"

    def shift(self, frame):
        shift = 8 * self.index.evaluate(frame)
        require(shift + 8 <= self.target.type.bits - self.target.type.signed)
        return shift

    def evaluate(self, frame):
        return self.target.evaluate(frame) >> self.shift(frame) & 255

    def store(self, frame, values):
        shift = self.shift(frame)
        self.target.store(
            frame, [self.target.evaluate(frame) & ~(255 << shift) | values[0] << shift]
        )


@dataclass(frozen=True)
class Address(Node):
    target: Place

    def __str__(self):
        return f"&{self.target}"


@dataclass(frozen=True)
class Call(Expression):
    """A call nested in an expression has no side effect, so C's order of evaluation is free."""

    type: Int | None
    name: str
    arguments: tuple

    def __str__(self):
        return f"${self.name}({', '.join(map(str, self.arguments))})"

    def cells(self, frame):
        bound = [
            argument.target.address(frame)
            if isinstance(argument, Address)
            else (argument.cells(frame), 0)
            for argument in self.arguments
        ]
        return frame[self.name].call(frame, bound)

    def evaluate(self, frame):
        return self.cells(frame)[0]
