"""Runs drafts.c on arrays that touch a guard page, and that may overlap, against plain Python."""

import ctypes
import mmap
import sys
from ctypes import c_int, c_int16, c_longlong, c_size_t, c_uint16, c_uint32, c_uint64, c_void_p
from math import prod
from pathlib import Path
from random import Random

from support.program_checks import load

KEM, FALCON, KOALA, MERSENNE, CONTEST = 3329, 12289, 2130706433, 2**31 - 1, 10**9 + 7
GOLDILOCKS = 2**64 - 2**32 + 1
SPACE = 4 * mmap.PAGESIZE


class View:
    """An array that starts somewhere in a list."""

    def __init__(self, cells, start):
        self.cells, self.start = cells, start

    def __getitem__(self, index):
        return self.cells[self.start + index]

    def __setitem__(self, index, value):
        self.cells[self.start + index] = value


def last_value(r, a, n):
    last = 0
    for i in range(n):
        r[i] = last = r[i] * a[i] % FALCON
    return last


def greatest(r, a, n):
    return max((r[i] * a[i] % KEM for i in range(n)), default=0)


def fold_in_place(r, a, n):
    x = a[0]
    for i in range(n):
        r[i] = (r[2 * i] + x * r[2 * i + 1]) % KOALA


def backwards(r, a, n):
    for i in reversed(range(n)):
        r[i] = a[i] ** 2 % KOALA


def inverses(r, a, n):
    for i in range(n):
        r[i] = pow(a[i], KEM - 2, KEM)


def grand_product(r, a, n):
    return r[0] * prod(a[i] for i in range(n)) % KOALA


def cyclic_product(r, a, n, rows):
    for i in range(rows):
        for j in range(n):
            r[(7 * i + j) % n] = (r[(7 * i + j) % n] + a[n + i] * a[j]) % KOALA


def negacyclic_product(r, a, _):
    for k in range(64):
        r[k] = sum(a[i] * a[64 + (k - i) % 64] * (1 if i <= k else -1) for i in range(64)) % KEM


def signed_accumulate(r, a, n):
    for i in range(n):
        r[i] = remainder(r[i] - a[i] * 32767, FALCON)


def signed_trits(r, a, n):
    for i in range(n):
        r[i] = int(remainder(r[i] * a[i] * -2, FALCON) / -3)


def packed_bits(r, a, n):
    for i in range(n):
        r[i] = (r[i] + (a[i // 16] >> i % 16 & 1) * (KEM + 1) // 2) % KEM


def half_index(r, a, n):
    for i in range(n):
        r[i] = r[i] * a[i // 2] % KEM


def transform(size, shortest, p):
    def run(r, zetas, _):
        for k in range(1, size // shortest):
            half = size >> k.bit_length()
            for j in range(k * 2 * half - size, k * 2 * half - size + half):
                t = zetas[k] * r[j + half]
                r[j], r[j + half] = (r[j] + t) % p, (r[j] - t) % p

    return run


def corrected_dot(r, a, n):
    return sum(r[i] * a[i] for i in range(n)) % KOALA


def columns(r, a, n, rows):
    for i in range(n):
        r[i] = sum(a[row] * a[row * n + i] for row in range(rows)) % KOALA


def evaluate(r, a, n, terms):
    for i in range(n):
        r[i] = sum(a[k] * r[i] ** (terms - 1 - k) for k in range(terms)) % MERSENNE


def hash_layer(r, a, n):
    for i in range(n):
        state = [a[8 * i + k] for k in range(8)]
        for first in range(0, 48, 8):
            cubes = [(x + first + k) ** 3 for k, x in enumerate(state)]
            state = [(x + sum(cubes)) % KOALA for x in cubes]
        r[i] = state[0]


def extension_products(r, a, n):
    for i in range(0, 5 * n, 5):
        x, y = ([v[i + k] for k in range(5)] for v in (r, a))
        for k in range(5):
            r[i + k] = sum(x[j] * y[k - j] * (1 + (j > k)) for j in range(5)) % KOALA


def through_context(r, a, n):
    for i in range(n):
        r[i] = r[i] * a[i] % KOALA


def remainder(x, p=CONTEST):
    return abs(x) % p * (-1 if x < 0 else 1)


def eliminate(r, a, n, factor):
    for i in range(n):
        r[i] = remainder(r[i] - remainder(a[i] * factor) + CONTEST)


def matrix_product(r, a, n, columns):
    for j in range(columns):
        for k in range(n):
            r[j] = (r[j] + a[k] * a[k * columns + j]) % KOALA


def neighbours(r, a, n):
    for i in range(n):
        r[i] = r[i] * r[i + 1] % KOALA


def three_taps(r, a, n):
    older, old = 5, 7
    for i in range(n):
        following = a[i] ** 2
        r[i] = (older * old + following) % KOALA
        older, old = old, following


def bit_reversed(r, a, n):
    for i in range(n):
        r[int(f"{i % 256:08b}"[::-1], 2)] = a[i] ** 2 % KOALA


def odd_ones(r, a, n):
    for i in range(n):
        if a[i] & 1:
            r[i] = r[i] * a[i] % KOALA


def either_half(r, a, n):
    for i in range(n):
        if a[i] < 1000:
            r[i] = (r[i] + a[i] * a[i]) % 2**32 % KEM
        else:
            r[n + i] = a[i] * a[n + i] % KOALA


def some_of_first(r, a, n, valid):
    for i in range(n):
        r[i] = (r[i] * (a[i] if i < valid and r[i] & 2 else 1)) ** 2 % KOALA


def exchange_some(r, a, n):
    for i in range(n):
        x = a[i] ** 2 % KOALA
        if a[i] & 1:
            r[i], x = x, r[i]
        r[n + i] = x


def sum_and_power(r, a, n, x):
    r[0] = sum(a[i] for i in range(n) if r[i]) % KOALA
    return pow(x, n, KOALA)


def by_cases(r, a, n):
    for i in range(n):
        if a[i] == 1:
            r[i] = 7
        elif a[i] & 4 and r[i] > 9:
            r[i] = r[i] * a[i] % KOALA


def by_switch(r, a, n):
    for i in range(n):
        if a[i] & 7 != 1:
            r[i] = r[i] * (r[i] if a[i] & 7 in (0, 5) else a[i]) % KOALA


def sparse_dot(r, a, n):
    return sum(r[i] * a[i] for i in range(n) if a[i] & 1) % KOALA


def rare_dot(r, a, n):
    terms = [r[i] * a[i] for i in range(n) if a[i] == 2**31]
    return (2**32 - 1 + sum(terms)) % 4294967291 if terms else 2**32 - 1


def rare_sum_modulo(r, a, n, m):
    terms = [r[i] ** 2 for i in range(n) if a[i] == 2**31]
    return (2**32 - 1 + sum(terms)) % m if terms else 2**32 - 1


def sum_but_last(r, a, n):
    return corrected_dot(r, a, n - 1)


def subset_product(r, a, n):
    return prod(r[i] for i in range(n) if a[i] % KOALA < 2**25) % KOALA


def butterflies(r, levels, half, twiddle):
    for i in range(0, 2**levels, 2 * half):
        for j in range(half):
            u, v = r[i + j], r[i + j + half] * twiddle(j)
            r[i + j], r[i + j + half] = (u + v) % KOALA, (u - v) % KOALA


def stepping_layers(r, roots, _, levels):
    for level in range(levels):
        butterflies(r, levels, 2**level, lambda j, root=roots[level]: pow(root, j, KOALA))


def striding_layers(r, powers, _, levels):
    for level in range(levels):
        butterflies(r, levels, 2**level, lambda j, bits=levels - level - 1: powers[j << bits])


def centred(x, p):
    return (x + p // 2) % p - p // 2


def centred_dot(r, a, n):
    return centred(sum(r[i] * a[i] for i in range(n)), FALCON)


def centred_products(r, a, n):
    for i in range(n):
        r[i] = centred(r[i] * a[i], KEM)


def int_layers(r, _a, _n, last):
    for level in range(last.bit_length()):
        half = 2**level
        for j in (j for j in range(2048) if not j & half):
            u, v = r[j], r[j + half] ** 2
            r[j], r[j + half] = (u + v) % KOALA, (u - v) % KOALA


def rows_from_zero(r, a, _, rows):
    for i in range(rows):
        r[i] = 0
        for j in range(64):
            r[i] = (r[i] + a[64 + 64 * i + j] * a[j]) % KOALA


def knapsack(r, a, n, weight):
    # The product would overflow if both factors had 32 bits.
    ways = a[0] % 2**31
    for j in reversed(range(weight, n)):
        r[j] = remainder(r[j] + r[j - weight] * ways)


def long_fold(r, a, n):
    x = a[0]
    for i in range(n):
        r[i] = (x * ((r[n + i] + GOLDILOCKS - r[i]) % 2**128) + r[i]) % GOLDILOCKS


def long_cyclic(r, a, n, shift):
    x = a[n]
    for j in range(n):
        r[(shift + j) % n] = (r[(shift + j) % n] + x * a[j]) % GOLDILOCKS


def long_hashes(r, a, n, rounds):
    for i in range(n):
        state = [a[2 * i], a[2 * i + 1], 7] + [0] * 9
        for _ in range(rounds):
            mixed = [sum(x * ((k + 5 * j) % 12) for j, x in enumerate(state)) for k in range(12)]
            state = [x * x % GOLDILOCKS for x in mixed]
        r[i] = state[0]


def signed_twiddles(r, a, n):
    step = a[0] % 2**31
    for i in range(n):
        r[i] = remainder(r[i] * pow(step, i, CONTEST))


def scale_words(r, a, n):
    factor = a[0] * a[1] % 2**64 % CONTEST
    for i in range(n):
        r[i] = r[i] * factor % 2**64 % CONTEST


def cubic_twists(r, _, n):
    for i in range(0, 3 * n, 3):
        x, y, z = r[i], r[i + 1], r[i + 2]
        r[i], r[i + 1], r[i + 2] = y * z % KOALA, x * z % KOALA, x * y % KOALA


class Context(ctypes.Structure):
    _fields_ = (("r", c_void_p), ("a", c_void_p), ("n", c_uint32))


# name -> reference, element, modulus, the lengths of both arrays, and the last argument
LOOPS = {
    "last_value": (last_value, c_uint16, FALCON, lambda n: (n, n), []),
    "greatest": (greatest, c_uint16, KEM, lambda n: (n, n), []),
    "fold_in_place": (fold_in_place, c_uint32, KOALA, lambda n: (2 * n, 1), []),
    "backwards": (backwards, c_uint32, KOALA, lambda n: (n, n), []),
    "inverses": (inverses, c_uint16, KEM, lambda n: (n, n), []),
    "grand_product": (grand_product, c_uint32, KOALA, lambda n: (1, n), []),
    "cyclic_product": (cyclic_product, c_uint32, KOALA, lambda n, k: (n, n + k), [0, 1, 6]),
    "negacyclic_product": (negacyclic_product, c_uint16, KEM, lambda _: (64, 128), []),
    "signed_accumulate": (signed_accumulate, c_int16, FALCON, lambda n: (n, n), []),
    "signed_trits": (signed_trits, c_int16, FALCON, lambda n: (n, n), []),
    "half_index": (half_index, c_uint16, KEM, lambda n: (n, (n + 1) // 2), []),
    "packed_bits": (packed_bits, c_uint16, KEM, lambda n: (n, (n + 15) // 16), []),
    "flat_transform": (transform(256, 2, KEM), c_uint16, KEM, lambda _: (256, 128), []),
    "shifted_transform": (transform(256, 2, KEM), c_uint16, KEM, lambda _: (256, 128), []),
    "signed_transform": (transform(512, 1, FALCON), c_int16, FALCON, lambda _: (512, 512), []),
    "corrected_dot": (corrected_dot, c_uint32, KOALA, lambda n: (n, n), []),
    "columns": (columns, c_uint32, KOALA, lambda n, k: (n, n * k + k * (n == 0)), [0, 1, 3]),
    "evaluate": (evaluate, c_uint32, MERSENNE, lambda n, k: (n, k), [0, 1, 9]),
    "hash_layer": (hash_layer, c_uint32, KOALA, lambda n: (n, 8 * n), []),
    "extension_products": (extension_products, c_uint32, KOALA, lambda n: (5 * n, 5 * n), []),
    "through_context": (through_context, c_uint32, KOALA, lambda n: (n, n), []),
    "eliminate": (eliminate, c_longlong, CONTEST, lambda n, _: (n, n), [-5, 0, 2**30 - 1, 2**30]),
    "matrix_product": (matrix_product, c_uint32, KOALA, lambda n, k: (k, n * k), [0, 1, 1, 3, 9]),
    "neighbours": (neighbours, c_uint32, KOALA, lambda n: (n + 1, 0), []),
    "three_taps": (three_taps, c_uint32, KOALA, lambda n: (n, n), []),
    "bit_reversed": (bit_reversed, c_uint32, KOALA, lambda n: (256, n), []),
    "exchange_some": (exchange_some, c_uint32, KOALA, lambda n: (2 * n, n), []),
    "sum_and_power": (sum_and_power, c_uint32, KOALA, lambda n, _: (n + 1, n), [3, KOALA + 7]),
    "odd_ones": (odd_ones, c_uint32, KOALA, lambda n: (n, n), []),
    "either_half": (either_half, c_uint32, KOALA, lambda n: (2 * n, 2 * n), []),
    "some_of_first": (some_of_first, c_uint32, KOALA, lambda n, k: (n, min(n, k)), [0, 5, 99]),
    "by_cases": (by_cases, c_uint32, KOALA, lambda n: (n, n), []),
    "by_switch": (by_switch, c_uint32, KOALA, lambda n: (n, n), []),
    "sparse_dot": (sparse_dot, c_uint32, KOALA, lambda n: (n, n), []),
    "rare_dot": (rare_dot, c_uint32, KOALA, lambda n: (n, n), []),
    "subset_product": (subset_product, c_uint32, KOALA, lambda n: (n, n), []),
    "sum_but_last": (sum_but_last, c_uint32, KOALA, lambda n: (n, n), []),
    "rare_sum_modulo": (rare_sum_modulo, c_uint32, KOALA, lambda n, _: (n, n), [KEM, KOALA]),
    "stepping_layers": (stepping_layers, c_uint32, KOALA, lambda _, k: (2**k, k), range(9)),
    "striding_layers": (striding_layers, c_uint32, KOALA, lambda _, k: (2**k, 2**k // 2), range(9)),
    "centred_dot": (centred_dot, c_int16, FALCON, lambda n: (n, n), []),
    "centred_products": (centred_products, c_int16, KEM, lambda n: (n, n), []),
    "int_layers": (int_layers, c_uint32, KOALA, lambda *_: (2048, 0), [0, 1, 4, 32]),
    "rows_from_zero": (rows_from_zero, c_uint32, KOALA, lambda _, k: (k, 64 + 64 * k), [0, 1, 5]),
    "knapsack": (knapsack, c_longlong, CONTEST, lambda n, _: (n, 1), [0, 1, 3, 8, 40]),
    "long_fold": (long_fold, c_uint64, GOLDILOCKS, lambda n: (2 * n, 1), []),
    "long_cyclic": (long_cyclic, c_uint64, GOLDILOCKS, lambda n, _: (n, n + 1), [0, 5, 77]),
    "long_hashes": (long_hashes, c_uint64, GOLDILOCKS, lambda n, _: (n, 2 * n), [0, 1, 2]),
    "signed_twiddles": (signed_twiddles, c_int, CONTEST, lambda n: (n, 1), []),
    "eliminate_ints": (eliminate, c_int, CONTEST, lambda n, _: (n, n), [-5, 0, 2**30 - 1, 2**30]),
    "scale_words": (scale_words, c_uint64, CONTEST, lambda n: (n, 2), []),
    "cubic_twists": (cubic_twists, c_uint32, KOALA, lambda n: (3 * n, 0), []),
}


def guarded_space():
    pages = mmap.mmap(-1, SPACE + 2 * mmap.PAGESIZE)
    start = ctypes.addressof(ctypes.c_char.from_buffer(pages))
    for guard in start, start + mmap.PAGESIZE + SPACE:
        assert ctypes.CDLL(None).mprotect(c_void_p(guard), c_size_t(mmap.PAGESIZE), 0) == 0
    return pages, start + mmap.PAGESIZE


def edge_values(rng, element, p, count):
    # Longer factors of eliminate() would overflow.
    top = 2**32 if element is c_longlong else 256 ** ctypes.sizeof(element)
    values = [0, 1, p - 1, p, *(rng.randrange(p) for _ in range(12))]
    if rng.random() < 0.5:
        values += [top - 1, top // 2, top // 2 - 1, -1]
    return rng.choices([element(v).value for v in values], k=count)


def check(library, name, rng, address):
    reference, element, p, lengths, extras = LOOPS[name]
    size = ctypes.sizeof(element)
    arguments = [rng.choice([0, 1, 7, 8, 16, 17, 33, 64, 100, 300])]
    arguments += [rng.choice(extras)] if extras else []
    first, second = lengths(*arguments)
    count = SPACE // size
    r, a = rng.choice([(0, count - second), (count - first, 0)])
    if "transform" not in name and rng.random() < 0.4:
        a = min(max(r + rng.choice([0, 0, -1, 1, -5, 5, 40]), 0), count - second)
    cells = edge_values(rng, element, p, count)
    if name in ("grand_product", "subset_product"):
        cells = [x + (x % p == 0) for x in cells]
    memory = (element * count).from_address(address)
    memory[:] = cells

    pointers = [c_void_p(address + size * start) for start in (r, a)]
    function = getattr(library, name)
    function.restype = element
    if name == "through_context":
        result = function(ctypes.byref(Context(*pointers, *arguments)))
    else:
        result = function(*pointers, *map(c_longlong, arguments))
    expected = reference(View(cells, r), View(cells, a), *arguments)
    assert memory[:] == cells and expected in (None, result), (name, r, a, arguments)


def main():
    library = load([*sys.argv[1:], "-std=c23", Path(__file__).with_name("drafts.c")])
    rng, (_pages, address) = Random(1), guarded_space()
    for name in LOOPS:
        print(name, flush=True)  # Names the culprit if a guard page is touched.
        for _ in range(60):
            check(library, name, rng, address)


if __name__ == "__main__":
    main()
