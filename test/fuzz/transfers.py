"""The ways that a program reads an input and writes an output."""

from fuzz.expressions import WORD, Byte, Int
from fuzz.statements import assign


def byte_order(scope, slot, size):
    """Maps a loop's counter to a byte of `slot`: upwards, downwards or, rarely, neither."""
    orders = [lambda i: i, lambda i: WORD(size - 1) - i]
    if scope.field.slips():
        orders = [lambda i: i >> 1, lambda i: (i + 1) % size]
    order = scope.rng.choice(orders)
    return lambda i: Byte(slot, order(i))


def load(scope, target, slot):
    rng, field = scope.rng, scope.field
    statements, value = [], rng.choice([scope.type, Int(slot.type.bits, scope.type.signed)])(slot)
    if rng.random() < 0.08:
        size = -(-field.bits // 8)
        byte = byte_order(scope, slot, size)
        value = scope.variable("x", Int(rng.choice([8 * size, field.bits, field.wide.bits]))).at()

        def append(i):
            source = Int(8, signed=field.slips())(byte(i))
            shifted = value.type(source) << i * 8
            spellings = [
                value | shifted,
                value + shifted,
                value << 8 | source,
                value * 256 + source,
            ]
            return [assign(value, rng.choice(spellings))]

        statements.append(scope.loop(size, append))
    if rng.random() < 0.7:
        value = field.reduce(
            value if value.type.bits >= scope.type.bits else scope.type(value), field.modulus
        )
    return [*statements, assign(target, value)]


def store(scope, slot, source):
    if scope.rng.random() >= 0.08:
        return [assign(slot, source)]
    size = -(-scope.field.bits // 8)
    byte = byte_order(scope, slot, size)
    if scope.rng.random() < 0.5:
        return [scope.loop(size, lambda i: [assign(byte(i), source >> i * 8)])]
    return [scope.loop(size, lambda i: [assign(byte(i), source), assign(source, source >> 8)])]
