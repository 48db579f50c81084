"""Named lists of cases."""

from random import Random

from support import moduli

from execution import kernels
from execution.checksums import checksums
from execution.filled import filled
from execution.transforms import transforms

P25519 = 2**255 - 19
P256 = 2**256 - 2**224 + 2**192 + 2**96 - 1
BN254 = 0x30644E72E131A029B85045B68181585D97816A916871CA8D3C208C16D87CFD47

CRANDALL = [2**61 - 1, 2**127 - 1, 2**130 - 5, P25519, 2**256 - 2**32 - 977, 2**521 - 1]
SOLINAS = [
    2**64 - 2**32 + 1,
    2**192 - 2**64 - 1,
    2**224 - 2**96 + 1,
    P256,
    2**384 - 2**128 - 2**96 + 2**32 - 1,
    2**448 - 2**224 - 1,
]
EVEN_AND_TINY = [1, 2, 3, 10, 3329, 2**64, 2**64 + 2, 10**30, 3 * 2**127, 2**192 - 2]

# Lengths on each side of a word's edge, where the top limb is fullest and emptiest.
LENGTHS = [64, 65, 96, 127, 128, 129, 191, 192, 193]


def sample(family, lengths):
    return [family(Random(bits), bits) for bits in lengths]


def fields(values):
    return [kernels.field(p) for p in values]


def crandall_sweep():
    """The smallest and the largest c for each n, and one in between."""
    extremes = [2**n - c for n in LENGTHS for c in (1, 2 ** min(64, n // 2) - 1)]
    return fields(dict.fromkeys(CRANDALL + extremes + sample(moduli.crandall, range(67, 330, 29))))


def run_time(lengths):
    def values(bits):
        rng = Random(bits)
        sizes = [bits, bits, bits - 1, bits // 2, 64, 33]
        families = [moduli.dense, moduli.crandall, moduli.sparse, moduli.even]
        return [1, 2, 3, 2**bits - 1, *(family(rng, size) for size in sizes for family in families)]

    return [kernels.run_time(bits, values(bits)) for bits in lengths]


SUITES = {
    "filled": lambda: list(filled()),
    "transforms": lambda: list(transforms(16)),
    "transforms-sweep": lambda: list(transforms(100, seed=1)),
    "checksums": checksums,
    "crandall": lambda: fields([2**89 - 1, 2**130 - 5]),
    "solinas": lambda: fields([2**64 - 2**32 + 1, 2**192 - 2**64 - 1]),
    "dense": lambda: fields(sample(moduli.dense, [95, 128])),
    "even": lambda: fields([10**30]),
    "curves": lambda: fields([P25519, P256, BN254]),
    "crandall-sweep": crandall_sweep,
    "solinas-sweep": lambda: fields(SOLINAS + sample(moduli.solinas, [96, 128, 160, 255])),
    "dense-sweep": lambda: fields(
        sample(moduli.dense, [*LENGTHS, 381, 512]) + sample(moduli.friendly, [130, 256])
    ),
    "even-sweep": lambda: fields(EVEN_AND_TINY),
    "large": lambda: fields(
        [2**1279 - 1, *sample(moduli.dense, [1025, 2048]), *sample(moduli.even, [1536])]
    ),
    "quotients": lambda: [
        kernels.quotients(d) for d in (3, 10**19, 2**64, 2**64 + 1, 10**40, P25519)
    ],
    "word-quotients": lambda: [
        kernels.word_quotients(bits, d)
        for bits in (16, 32, 37, 64)
        for d in (3, 7, 14, 64, 3329, 2 ** (bits - 1) - 1, 2 ** (bits - 1) + 1, 2**bits - 2)
    ],
    "lane-quotients": lambda: [
        kernels.lane_quotients(bits, d, is_signed, operator)
        for bits in (8, 32, 64)
        for d in (7, 2 ** (bits - 1) - 5)
        for is_signed in (False, True)
        for operator in "/%"
    ],
    "run-time": lambda: run_time([65, 95, 128, 256]),
    "run-time-large": lambda: run_time([521, 1088, 2048, 8192]),
    "plain": lambda: [kernels.plain(bits) for bits in (65, 128, 191)],
    "plain-large": lambda: [kernels.plain(bits) for bits in (256, 521, 1100)],
}
