"""Passes over an array of wide numbers, which may lie across those of the pass before."""

from itertools import product
from random import Random

from support.cases import Case

WORDS = 96
MODULI = {128: 2**127 - 1, 192: 2**190 - 11, 256: 2**254 + 2**126 + 3}
GROUPS = {
    "stepping": "for (unsigned long s = 0; s < n; s += 2 * len)",
    "gaps": "for (unsigned long s = 0; s < n; s += 4 * len)",
}


def source(bits, groups):
    return f"""
typedef U({bits}) $T [[gnu::may_alias]];
typedef U({2 * bits}) $W;
[[gnu::noinline]] void $passes(unsigned long *words, unsigned long n, int slip) {{
  for (unsigned long len = 1; len < n; len *= 2, words += slip) {{
    $T *a = ($T *)words;
    {GROUPS[groups]}
      for (unsigned long j = 0; j < len; j++) {{
        $T u = a[s + j], v = ($W)a[s + j + len] * u % {MODULI[bits]}uwb;
        a[s + j] = (($W)u + v) % {MODULI[bits]}uwb;
        a[s + j + len] = (($W)u + {MODULI[bits]}uwb - v) % {MODULI[bits]}uwb;
      }}
  }}
}}
void $run($out *out, const $in *in) {{
  unsigned long memory[{WORDS}];
  __builtin_memcpy(memory, &in->memory, sizeof memory);
  $passes(memory + 8, in->n, (int)in->slip - 2);
  __builtin_memcpy(&out->memory, memory, sizeof memory);
}}
"""


def apply(memory, bits, groups, n, slip):
    p, mask = MODULI[bits], 2**bits - 1
    for level in range(n.bit_length() - 1):
        size, first = 2**level, 64 * (8 + level * slip)
        for start in range(0, n, size * (4 if groups == "gaps" else 2)):
            for j in range(start, start + size):
                low, high = first + bits * j, first + bits * (j + size)
                u, v = memory >> low & mask, memory >> high & mask
                for place, result in (low, u + u * v), (high, u - u * v):
                    memory = memory & ~(mask << place) | result % p << place
    return memory


def filled():
    """For little-endian targets."""
    rng, memory = Random(0), {"memory": 64 * WORDS}
    for bits, groups in product(MODULI, GROUPS):
        rows = []
        for n, slip in product([2, 4, 16], range(-2, 5)):
            for before in 2 ** (64 * WORDS) - 1, rng.getrandbits(64 * WORDS):
                after = apply(before, bits, groups, n, slip)
                rows.append(({"memory": before, "n": n, "slip": slip + 2}, {"memory": after}))
        inputs = memory | {"n": 32, "slip": 32}
        yield Case(f"{groups} {bits}", source(bits, groups), inputs, memory, rows)
