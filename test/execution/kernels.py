"""Small C functions, each beside the Python that it must agree with."""

from random import Random

from support.cases import Case
from support.edges import edge_value
from support.integers import quotient, remainder, to_signed

ROWS = 150


def expressions_case(name, declarations, bits, results, samples):
    """`results` maps a C expression to its width and to a function of one sample."""
    inputs = dict.fromkeys(samples[0], bits)
    outputs = {f"r{index}": width for index, (width, _) in enumerate(results.values())}
    lines = [f"U({bits}) {variable} = in->{variable};" for variable in inputs]
    lines += [f"out->{output} = {text};" for output, text in zip(outputs, results, strict=True)]
    source = (
        declarations + "void $run($out *out, const $in *in) {\n  " + "\n  ".join(lines) + "\n}\n"
    )
    oracles = dict(zip(outputs, (oracle for _, oracle in results.values()), strict=True))
    rows = [
        (sample, {output: oracle(**sample) for output, oracle in oracles.items()})
        for sample in samples
    ]
    return Case(name, source, inputs, outputs, rows)


def edge_pairs(bits, modulus, count=ROWS):
    rng = Random(modulus)
    return [{name: edge_value(rng, bits, modulus) for name in "ab"} for _ in range(count)]


def field(p):
    """A lone reduction of any value, a lone product, and a loop that can stay lazy."""
    n = max(p.bit_length(), 65)
    declarations = f"""\
typedef U({n}) $fe;
typedef U({2 * n}) $wide;
static constexpr $fe $P = {p:#x}uwb;
static $fe $chain($fe a, $fe b, unsigned steps) {{
  for (unsigned i = 0; i < steps; i++) {{
    $fe square = ($wide)a * a % $P;
    a = (($wide)b + $P - square) % $P;
    b = (($wide)b + square) % $P;
  }}
  return a;
}}
"""

    def chain(a, b):
        for _ in range(b % 8):
            a, b = (b - a * a) % p, (b + a * a) % p
        return a

    results = {
        f"(($wide)a << {n} | b) % $P": (n, lambda a, b: (a << n | b) % p),
        "($wide)a * b % $P": (n, lambda a, b: a * b % p),
        "$chain(a, b, (unsigned)b % 8)": (n, chain),
    }
    return expressions_case(f"modulo {p:#x}", declarations, n, results, edge_pairs(n, p))


def quotients(d):
    n = max(d.bit_length() + 1, 65)
    joined = f"((U({2 * n}))a << {n} | b)"
    signed = f"(S({2 * n})){joined}"

    def on_signed(operation, divisor):
        return 2 * n, lambda a, b: operation(to_signed(a << n | b, 2 * n), divisor)

    results = {
        f"{joined} / {d:#x}uwb": (2 * n, lambda a, b: (a << n | b) // d),
        f"{signed} / -{d:#x}wb": on_signed(quotient, -d),
        f"{signed} % {d:#x}wb": on_signed(remainder, d),
    }
    # A quotient's estimate is most often off beside a multiple of the divisor.
    samples = edge_pairs(n, d)
    multiples = [(pair["a"] * d - pair["b"] % 2) % 4**n for pair in samples]
    samples += [{"a": x >> n, "b": x % 2**n} for x in multiples]
    return expressions_case(f"divided by {d:#x}", "", n, results, samples)


def word_quotients(bits, d):
    """Divisions of a word by a constant, which are no field's."""

    def on_signed(operation, divisor):
        return bits, lambda a, b: operation(to_signed(a, bits), divisor)

    results = {
        f"a / (U({bits})){d}u": (bits, lambda a, b: a // d),
        f"a % (U({bits})){d}u": (bits, lambda a, b: a % d),
    }
    if d < 2 ** (bits - 1):
        for divisor in d, -d:
            results[f"(S({bits}))a / (S({bits})){divisor}"] = on_signed(quotient, divisor)
            results[f"(S({bits}))a % (S({bits})){divisor}"] = on_signed(remainder, divisor)
    return expressions_case(f"{bits} bits divided by {d}", "", bits, results, edge_pairs(bits, d))


def lane_quotients(bits, d, is_signed, operator):
    """The same in a loop that LLVM vectorises, and in a vector with several divisors."""
    lanes, word = 16, f"__{'INT' if is_signed else 'UINT'}{bits}_TYPE__"
    divisors = [d, 3, 8, -7 if is_signed else 7] * (lanes // 4)
    source = f"""\
typedef {word} $word;
typedef $word $vector __attribute__((vector_size({lanes * bits // 8})));
__attribute__((noinline)) void $divide($word *x, int n) {{
#pragma clang loop vectorize(enable)
  for (int i = 0; i < n; i++)
    x[i] {operator}= ($word){d}ull;
}}
void $run($out *out, const $in *in) {{
  $vector alike, each;
  __builtin_memcpy(&alike, &in->x, sizeof alike);
  each = alike {operator} ($vector){{{", ".join(f"($word){by % 2**64}ull" for by in divisors)}}};
  volatile int count = {lanes};
  $divide(($word *)&alike, count);
  __builtin_memcpy(&out->alike, &alike, sizeof alike);
  __builtin_memcpy(&out->each, &each, sizeof each);
}}
"""

    def pack(words):
        return sum(x % 2**bits << bits * lane for lane, x in enumerate(words))

    def divide(words, by):
        operation = quotient if operator == "/" else remainder
        return pack(map(operation, [to_signed(x, bits) if is_signed else x for x in words], by))

    rng = Random(d)
    samples = [[edge_value(rng, bits, d) for _ in range(lanes)] for _ in range(ROWS // 4)]
    rows = [
        ({"x": pack(x)}, {"alike": divide(x, [d] * lanes), "each": divide(x, divisors)})
        for x in samples
    ]
    size = lanes * bits
    return Case(f"{word} {operator} {d}", source, {"x": size}, {"alike": size, "each": size}, rows)


def run_time(n, moduli):
    """A one-off division, and a loop out of which the precomputation can move."""
    declarations = f"""\
typedef U({n}) $fe;
typedef U({2 * n}) $wide;
static $fe $power($fe base, unsigned exponent, $fe m) {{
  $fe result = 1 % m;
  for (; exponent; exponent >>= 1) {{
    if (exponent & 1)
      result = ($wide)result * base % m;
    base = ($wide)base * base % m;
  }}
  return result;
}}
"""
    results = {
        f"(($wide)a << {n} | b) / m": (2 * n, lambda a, b, m: (a << n | b) // m),
        "($wide)a * b % m": (n, lambda a, b, m: a * b % m),
        "$power(a, (unsigned)b % 16, m)": (n, lambda a, b, m: pow(a, b % 16, m)),
    }
    samples = [pair | {"m": m} for m in moduli for pair in edge_pairs(n, m, 6)]
    return expressions_case(f"run-time moduli of {n} bits", declarations, n, results, samples)


def plain(n):
    def signed(x):
        return to_signed(x, n)

    def wrapping(oracle):
        return n, lambda a, b: oracle(a, b) % 2**n

    amount = f"(unsigned)b % {n}"
    results = {
        "a + b": wrapping(lambda a, b: a + b),
        "a - b": wrapping(lambda a, b: a - b),
        "a * b": wrapping(lambda a, b: a * b),
        "a & ~b ^ -a": wrapping(lambda a, b: a & ~b ^ -a),
        f"(U({2 * n}))a * b": (2 * n, lambda a, b: a * b),
        f"(U({2 * n}))a * a": (2 * n, lambda a, b: a * a),
        f"(S({2 * n}))(S({n}))a * (S({n}))b": (2 * n, lambda a, b: signed(a) * signed(b)),
        f"a << {amount}": wrapping(lambda a, b: a << b % 2**32 % n),
        f"a >> {amount}": (n, lambda a, b: a >> b % 2**32 % n),
        f"(S({n}))a >> {amount}": (n, lambda a, b: signed(a) >> b % 2**32 % n),
        f"a << 37 | b >> {n - 37}": wrapping(lambda a, b: a << 37 | b >> n - 37),
        "a < b ? a : b": (n, lambda a, b: min(a, b)),
        "a == b": (1, lambda a, b: a == b),
        f"(S({n}))a <= (S({n}))b": (1, lambda a, b: signed(a) <= signed(b)),
        "__builtin_popcountg(a)": (32, lambda a, b: a.bit_count()),
        f"__builtin_clzg(a, {n})": (32, lambda a, b: n - a.bit_length()),
    }
    return expressions_case(f"plain operations on {n} bits", "", n, results, edge_pairs(n, 2**n))
