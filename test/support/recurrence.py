"""Reference results and test inputs for test/spellings/recurrence; field.h there defines it."""

import math
import re
from pathlib import Path

from support.edges import edge_value
from support.programs import Program, boundary, pack, unpack

FOLDER = Path(__file__).resolve().parents[1] / "spellings/recurrence"
MODULI = {
    name: int(digits, 16)
    for name, digits in re.findall(
        r"#define (\w+)[\s\\]+(0x\w+)", (FOLDER / "moduli.h").read_text()
    )
}
ROUNDS = 256


def step(x, y, k, p):
    return (x * x - y * y) * k % p, (x * y + k * (x + y)) % p


def plain(x, y, ks, p):
    if p == 0:
        return 0, 0
    for k in ks:
        x, y = step(x, y, k, p)
    return x, y


def zero_test(x, y, ks, p):
    for k in ks:
        x, y = (x + y) * ((x - y) % p or 1) * k % p, step(x, y, k, p)[1]
    return x, y


def constant_table(x, y, ks, p):
    constants = [0, 1, p - 1, p // 3, p // 7]
    return plain(x, y, [k + constants[i % 5] for i, k in enumerate(ks)], p)


def several_moduli(x, y, ks, p):
    u, v = plain(x % p, y % p, [k % p for k in ks[1::2]], p - 2)
    x, y = plain(x, y, ks[::2], p)
    return (x + u) % p, (y + v) % (p - 2)


def escaping_memory(x, y, ks, p):
    digest = 0, 0
    for k in ks:
        x, y = step(x, y, k, p)
        digest = digest[0] ^ x, digest[1] ^ y
    return digest


def runtime_rewritten(x, y, ks, p, bits):
    for start in range(0, ROUNDS, 64):
        if p:
            x, y = plain(x, y, ks[start : start + 64], p)
        p = (p - 2) % 2**bits
    return x, y


def steered(rng, p):
    """Yields (x, y, a, b, choices) that reach rare values in mid-loop and in the last round."""
    for round_ in (100, ROUNDS - 1):
        x, y, a = (rng.randrange(p) for _ in range(3))
        u, v = plain(x, y, [a] * round_, p)
        # That round alone uses b, and gives (b * slope, u * v + b * s).
        slope, s = u * u - v * v, u + v
        equations = [(slope, target) for target in (0, 1, -1)]  # x = target
        equations += [(s, target - u * v) for target in (0, 1, -1)]  # y = target
        equations += [(slope - s, u * v), (slope + s, -u * v)]  # x = y, x = -y
        for factor, product in equations:
            if math.gcd(factor, p) == 1:
                yield x, y, a, product * pow(factor, -1, p) % p, 2**ROUNDS - 1 - 2**round_


def recurrence(spelling: str, modulus: str) -> Program:
    p = MODULI[modulus]
    bits = p.bit_length()
    size = (bits + 7) // 8
    function = {
        "zero_test": zero_test,
        "constant_table": constant_table,
        "several_moduli": several_moduli,
        "escaping_memory": escaping_memory,
        "runtime_rewritten": lambda *operands: runtime_rewritten(*operands, bits),
    }.get(spelling, plain)

    def encode(x, y, a, b, choices, n=p):
        return pack([x, y, a, b, n], size) + pack([choices], ROUNDS // 8)

    def reference(data):
        x, y, a, b, n = (value % 2**bits for value in unpack(data[: 5 * size], size))
        choices = int.from_bytes(data[5 * size :], "little")
        return pack(function(x, y, [a if choices >> i & 1 else b for i in range(ROUNDS)], n), size)

    def edge_case(rng, n):
        values = [edge_value(rng, bits, n or 1) for _ in range(4)]
        return encode(*values, rng.getrandbits(ROUNDS), n)

    def sample(rng, n=p):
        return encode(*(rng.getrandbits(8 * size) for _ in range(4)), rng.getrandbits(ROUNDS), n)

    def edges(rng):
        cases = [encode(v, v, v, v, 0) for v in boundary(p, size)]
        cases += [encode(*case) for case in steered(rng, p)]
        cases += [edge_case(rng, p) for _ in range(16)]
        if spelling.startswith("runtime_"):
            moduli = [0, 1, 2, 3, 4, 2**64 - 1, 2**64, 2**64 + 1, p - 1, p >> bits // 2 | 1]
            moduli += [2 ** (bits - 1), 2 ** (bits - 1) + 1, 2**bits - 1]
            cases += [make(rng, n) for n in moduli for make in (edge_case, sample)]
        return cases

    return Program(reference, edges, sample)
