"""C's integer operations where Python's differ."""


def to_signed(value, bits):
    half = 1 << bits - 1
    return (value + half) % (2 * half) - half


def quotient(a, b):
    return abs(a) // abs(b) * (1 if (a < 0) == (b < 0) else -1)


def remainder(a, b):
    return a - b * quotient(a, b)
