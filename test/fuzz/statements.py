"""Statements. Each prints as C and executes on a frame."""

from dataclasses import dataclass
from textwrap import indent

from fuzz.expressions import Call, Expression, Int, Node, Place, Variable, require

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


@dataclass(frozen=True)
class Loop(Statement):
    """A `for` with any start, condition and step."""

    target: Place
    start: Expression
    condition: Expression
    following: Expression
    body: tuple

    def __str__(self):
        i = self.target
        header = f"{i} = {self.start}; {self.condition}; {i} = {self.following}"
        return f"for ({header}) {block(self.body)}"

    def execute(self, frame):
        self.target.store(frame, self.start.cells(frame))
        for _ in range(MAX_ITERATIONS):
            if not self.condition.evaluate(frame):
                return
            execute(self.body, frame)
            self.target.store(frame, self.following.cells(frame))
        require(False)


def packed_bits(array):
    """The bits of an element, when all of `array` is one input or output."""
    return 1 << (array.type.bits - 1).bit_length()


@dataclass(frozen=True)
class Transfer(Statement):
    """Fills `array` from the digits of an input, or an output's digits from `array`."""

    array: Variable
    slot: Variable

    def __str__(self):
        digit, count = Int(packed_bits(self.array)), self.array.count
        place = f"(__BYTE_ORDER__ == 1234 ? at : {count - 1} - at)"
        address = f"(char *)&{self.slot} + sizeof digit * {place}"
        copy = (
            f"__builtin_memcpy(&digit, {address}, sizeof digit); {self.array}[at] = digit;"
            if self.slot.storage == "in"
            else f"digit = {self.array}[at]; __builtin_memcpy({address}, &digit, sizeof digit);"
        )
        loop = f"for (int at = 0; at < {count}; at++) {{ {digit} digit; {copy} }}"
        return f'_Pragma("clang loop unroll(disable) vectorize(disable)") {loop}'

    def execute(self, frame):
        (elements, _), (whole, _) = frame[self.array.name], frame[self.slot.name]
        bits = packed_bits(self.array)
        if self.slot.storage == "in":
            elements[:] = [self.array.type.wrap(whole[0] >> bits * i) for i in range(len(elements))]
        else:
            whole[0] = sum(element % 2**bits << bits * i for i, element in enumerate(elements))
