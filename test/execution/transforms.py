"""Transforms modulo a run-time word, on memory in which anything may overlap."""

from contextlib import suppress
from dataclasses import dataclass
from random import Random

from support.cases import Case

WORDS = 128
LAYERS = {
    "rising": "for (long len = 1; 2 * len <= n; len *= 2)",
    "falling": "for (long len = n / 2; len > 0; len /= 2)",
}
GROUPS = {
    "start": "for (long s = 0, g = 0; s + 2 * len <= n; s += 2 * len, g++)"
    " for (long j = s; j < s + len; j++)",
    "index": "for (unsigned long g = 0; g < count; g++)"
    " for (unsigned long j = 2 * g * len; j < (2 * g + 1) * len; j++)",
    # Only every other group, so the array is not filled.
    "gaps": "for (unsigned long g = 0; g < count / 2; g++)"
    " for (unsigned long j = 4 * g * len; j < (4 * g + 1) * len; j++)",
}


@dataclass(frozen=True)
class Transform:
    """Two calls on one memory, with the modulus in it or passed by value."""

    bits: int
    layers: str
    groups: str
    widened: bool
    inverse: bool
    reloads: bool
    reduces_first: bool
    spoils: bool

    def source(self):
        q, wide = "*m" if self.reloads else "q", "($W)" * self.widened
        plus, minus = f"({wide}u + v) % {q}", f"({wide}u + {q} - v) % {q}"
        butterfly = (
            f"v = a[j + len]; a[j] = {plus}; a[j + len] = ($W)($T)({minus}) * w[g] % {q};"
            if self.inverse
            else f"v = ($W)a[j + len] * w[g] % {q}; a[j + len] = {minus}; a[j] = {plus};"
        )
        return f"""
typedef unsigned {"long long" if self.bits == 64 else "int"} $T;
typedef U({2 * self.bits}) $W;
[[gnu::noinline]] void $transform($T *a, const $T *w, const $T *m, long n) {{
  $T q = *m;
  {f"for (long i = 0; i < n; i++) a[i] %= {q};" * self.reduces_first}
  {LAYERS[self.layers]} {{
    unsigned long count = n >> __builtin_ctzl(len) >> 1;
    {GROUPS[self.groups]} {{ $T u = a[j], {butterfly} }}
    {"if (len == 2) a[1] = -1;" * self.spoils}
  }}
}}
void $run($out *out, const $in *in) {{
  $T memory[{WORDS}];
  __builtin_memcpy(memory, &in->memory, sizeof memory);
  for (int i = 0; i < 2; i++)
    $transform(memory + i * (int)in->step, memory + (int)in->w, memory + (int)in->m, in->n);
  __builtin_memcpy(&out->memory, memory, sizeof memory);
}}
"""

    def apply(self, x, a, w, m, n):
        first, wrap = x[m], 2 ** (self.bits * (1 + self.widened))

        def q():
            return x[m] if self.reloads else first

        for i in range(n * self.reduces_first):
            x[a + i] %= q()
        lengths = [1 << k for k in range(n.bit_length() - 1)]
        for size in lengths[:: 1 if self.layers == "rising" else -1]:
            apart = 4 * size if self.groups == "gaps" else 2 * size
            for g in range(n // apart):
                for j in range(a + g * apart, a + g * apart + size):
                    u, v = x[j], x[j + size]
                    if self.inverse:
                        x[j] = (u + v) % wrap % q()
                        x[j + size] = (u + q() - v) % wrap % q() * x[w + g] % q()
                    else:
                        v = v * x[w + g] % q()
                        x[j + size] = (u + q() - v) % wrap % q()
                        x[j] = (u + v) % wrap % q()
            if self.spoils and size == 2:
                x[a + 1] = 2**self.bits - 1

    def rows(self, rng):
        top = 2**self.bits
        moduli = [1, 3, 12289, 2**20, top // 4 - 57, top // 4 + 1, top // 2 - 1, top - 1, top - 2]
        for q in moduli * 6:
            edges = [0, 1, q - 1, q, top - 1, top - q, top // 2]
            x = [rng.choice([*edges, *[rng.randrange(top)] * 7]) for _ in range(WORDS)]
            n = rng.choice([2, 8, 32, 64, 64])
            places = {"step": rng.choice([0, 1, 3]), "n": n}
            places |= {
                "w": rng.choice([80, 80, 80, 5, n - 1]),
                "m": rng.choice([127] * 3 + [n - 1, n]),
            }
            x[places["m"]] = q
            before = self.pack(x)
            # A modulus that is overwritten may become zero.
            with suppress(ZeroDivisionError):
                for a in (0, places["step"]):
                    self.apply(x, a, places["w"], places["m"], n)
                yield {"memory": before, **places}, {"memory": self.pack(x)}

    def pack(self, words):
        return sum(word << self.bits * place for place, word in enumerate(words))


def transforms(count, seed=0):
    """For little-endian targets."""
    rng = Random(seed)
    for _ in range(count):
        flags = (rng.random() < chance for chance in (0.3, 0.5, 0.6, 0.4, 0.2))
        shape = rng.choice([32, 64, 64]), rng.choice([*LAYERS]), rng.choice([*GROUPS, "index"])
        each = Transform(*shape, *flags)
        memory = {"memory": WORDS * each.bits}
        inputs = memory | dict.fromkeys(["step", "w", "m", "n"], 32)
        yield Case(str(each), each.source(), inputs, memory, list(each.rows(rng)))
