"""Statements. Each prints as C and executes on a frame."""

from dataclasses import dataclass
from textwrap import indent

from fuzz.expressions import Call, Expression, Node, Place, Variable, require

MAX_ITERATIONS = 300


class Statement(Node):
    pass


def block(statements):
    return "{\n" + indent("".join(f"{statement}\n" for statement in statements), "  ") + "}"


def execute(statements, frame):
    for statement in statements:
        statement.execute(frame)


@dataclass(frozen=True)
class Assign(Statement):
    target: Expression
    value: Expression

    def __str__(self):
        return f"{self.target} = {self.value};"

    def execute(self, frame):
        self.target.store(frame, self.value.cells(frame))


def assign(target, value):
    return Assign(target, target.type(value))


@dataclass(frozen=True)
class Copy(Statement):
    target: Place
    source: Place
    count: int

    def __str__(self):
        size = f"{self.count} * sizeof {self.target}"
        return f"__builtin_memmove(&{self.target}, &{self.source}, {size});"

    def execute(self, frame):
        size = self.count * self.target.size
        (cells, start), (into, offset) = self.source.address(frame), self.target.address(frame)
        require(start + size <= len(cells) and offset + size <= len(into))
        self.target.store(frame, cells[start : start + size])


@dataclass(frozen=True)
class Fill(Statement):
    """Sets every bit of an element to `bit`. Ones need plain integers without padding."""

    target: Place
    bit: int

    def __str__(self):
        return f"__builtin_memset(&{self.target}, {-self.bit}, sizeof {self.target});"

    def execute(self, frame):
        self.target.store(frame, [self.target.variable.type.wrap(-self.bit)] * self.target.size)


@dataclass(frozen=True)
class Invoke(Statement):
    call: Call

    def __str__(self):
        return f"{self.call};"

    def execute(self, frame):
        self.call.cells(frame)


@dataclass(frozen=True)
class If(Statement):
    condition: Expression
    body: tuple
    otherwise: tuple = ()

    def __str__(self):
        return (
            f"if ({self.condition}) {block(self.body)}"
            + f" else {block(self.otherwise)}" * bool(self.otherwise)
        )

    def execute(self, frame):
        execute(self.body if self.condition.evaluate(frame) else self.otherwise, frame)


@dataclass(frozen=True)
class For(Statement):
    counter: Variable
    count: Expression
    body: tuple

    def __str__(self):
        i = self.counter
        return f"for ({i} = 0; {i} < {self.count}; {i}++) {block(self.body)}"

    def execute(self, frame):
        counter, _ = frame[self.counter.name]
        counter[0] = 0
        while counter[0] < self.count.evaluate(frame):
            require(counter[0] < MAX_ITERATIONS)
            execute(self.body, frame)
            counter[0] += 1
