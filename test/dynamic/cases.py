"""Functions in LLVM IR, each beside the Python that it must agree with."""

from random import Random

from support import moduli
from support.cases import Case, slot_bits
from support.edges import edge_limbs, edge_value
from support.integers import quotient, remainder, to_signed


def ir_case(name, inputs, outputs, body, rows, attributes=""):
    """`body` finds each input, and leaves each output, in the value of that name."""
    lines = [f"define void @$run(ptr %out, ptr %in) {attributes} {{"]
    offset = 0
    for slot, bits in inputs.items():
        lines += [
            f"%{slot}.at = getelementptr i8, ptr %in, i32 {offset}",
            f"%{slot}.slot = load i{slot_bits(bits)}, ptr %{slot}.at, align 4",
            resize(slot, f"{slot}.slot", slot_bits(bits), bits),
        ]
        offset += slot_bits(bits) // 8
    lines += body
    offset = 0
    for slot, bits in outputs.items():
        lines += [
            f"%{slot}.at = getelementptr i8, ptr %out, i32 {offset}",
            resize(f"{slot}.slot", slot, bits, slot_bits(bits)),
            f"store i{slot_bits(bits)} %{slot}.slot, ptr %{slot}.at, align 4",
        ]
        offset += slot_bits(bits) // 8
    return Case(name, "\n".join([*lines, "ret void", "}", ""]), inputs, outputs, rows)


def resize(result, source, old, new, extend="zext"):
    cast = "bitcast" if old == new else "trunc" if old > new else extend
    return f"%{result} = {cast} i{old} %{source} to i{new}"


def divisors(rng, bits):
    """Odd, even, tiny, short, powers of two and all ones."""
    sizes = [bits, bits, bits - 1, bits // 2, rng.randint(8, bits), min(bits, 64), 33]
    families = [moduli.dense, moduli.sparse, moduli.even]
    values = [1, 2, 3, 2**bits - 1, 2**bits - 2, 2 ** (bits - 1), 2 ** (bits - 1) + 1]
    values += [family(rng, size) for size in sizes for family in families]
    return values + [edge_limbs(rng, size) % 2**size or 1 for size in sizes * 2]


def dividend(rng, bits, divisor):
    """Often just beside a multiple, where a digit's estimate is too large or saturates."""
    if rng.randrange(4) == 0:
        return edge_value(rng, bits, divisor)
    factor = edge_limbs(rng, bits) % (2**bits // divisor + 1)
    factor >>= rng.choice([0, 0, rng.randrange(factor.bit_length() + 1)])
    return (factor * divisor + rng.choice([-1, 0, divisor - 1, divisor // 2])) % 2**bits


SUMS = {
    "enter": "1*x0*R",
    "leave": "1*x0/R",
    "multiply": "1*x0*x1/R",
    "square": "1*x0*x0/R",
    "add": "1*x0 + 1*x1",
    "subtract": "1*x0 + -1*x1",
}


def residues(bits, constant=None, rows_each=4, attributes="", unrolled=512):
    """Every kind of sum, inside a loop and outside it, entered from three widths."""
    t, wide = f"i{bits}", min(2 * bits + 7, 32768)
    m = constant or "%m"

    def op(result, name, *operands):
        typed = [x if " " in x else f"{t} %{x}" for x in operands]
        widths = [int(x.split()[0][1:]) for x in typed]
        formats = [f"{2**width - 1:#x}" if name == "enter" else "least@1" for width in widths]
        limit = "least" if name == "leave" else "least@1"
        radix = f" rbits {-(-bits // 64) * 64}" if bits <= unrolled else ""
        callee = f"sum montgomery {SUMS[name]} mod {t}{radix} max {' '.join(formats)} limit {limit}"
        return f'%{result} = call {t} (...) @"modfold.{callee}"({", ".join(typed)}, {t} {m})'

    body = [
        op("x", "enter", f"i{wide} %a"),
        op("y", "enter", "b"),
        "br label %start",
        "start:",
        "br label %loop",
        "loop:",
        "%i = phi i32 [ 0, %start ], [ %next, %loop ]",
        f"%r = phi {t} [ %x, %start ], [ %sum, %loop ]",
        op("square", "square", "r"),
        op("product", "multiply", "square", "y"),
        op("k", "enter", "i32 %i"),
        op("sum", "add", "product", "k"),
        "%next = add i32 %i, 1",
        "%more = icmp ult i32 %next, 3",
        "br i1 %more, label %loop, label %done",
        "done:",
        op("chain", "leave", "sum"),
        op("xy", "multiply", "x", "y"),
        op("times", "leave", "xy"),
        op("s", "add", "x", "y"),
        op("plus", "leave", "s"),
        op("d", "subtract", "x", "y"),
        op("minus", "leave", "d"),
        op("zero", "leave", f"{t} 0"),
        f"%same = icmp eq {t} %d, 0",
        f"%below = icmp ult {t} %xy, {m}",
    ]

    def expected(a, b, m):
        if m == 0:
            return {"zero": 0}
        chain = a
        for i in range(3):
            chain = (chain * chain * b + i) % m
        return {
            "chain": chain,
            "times": a * b % m,
            "plus": (a + b) % m,
            "minus": (a - b) % m,
            "same": (a - b) % m == 0,
            "below": 1,
            "zero": 0,
        }

    rng = Random(bits)
    samples = [
        {"a": dividend(rng, wide, m or 1), "b": edge_value(rng, bits, m or 1), "m": m}
        for m in ([constant] * 8 if constant else [0, *divisors(rng, bits)])
        for _ in range(rows_each)
    ]
    outputs = dict.fromkeys(["chain", "times", "plus", "minus", "zero"], bits) | {
        "same": 1,
        "below": 1,
    }
    rows = [(sample, expected(**sample)) for sample in samples]
    return ir_case(
        f"residues of {bits} bits",
        {"a": wide, "b": bits, "m": bits},
        outputs,
        body,
        rows,
        attributes,
    )


def division(
    bits, dividend_bits, divisor_bits, *, signed=False, constant=None, rows_each=12, attributes=""
):
    """Operands that are extended from their own widths to that of the division."""
    sign, extend = ("s", "sext") if signed else ("u", "zext")
    y = constant or "%y"
    body = [
        resize("x", "a", dividend_bits, bits, extend),
        resize("y", "d", divisor_bits, bits, extend),
        f"%r = {sign}rem i{bits} %x, {y}",
        f"%q = {sign}div i{bits} %x, {y}",
    ]
    rng = Random(bits + divisor_bits)
    rows = []
    for size in [constant] * 8 if constant else divisors(rng, divisor_bits):
        for _ in range(rows_each):
            a, d = dividend(rng, dividend_bits, abs(size)), size
            if signed:
                a = to_signed(a * rng.choice([1, -1]), dividend_bits)
                d = constant or to_signed(d * rng.choice([1, -1]), divisor_bits)
            if (a, d) != (-(2 ** (bits - 1)), -1):
                rows.append(
                    (
                        {"a": a, "d": d},
                        {"q": quotient(a, d) % 2**bits, "r": remainder(a, d) % 2**bits},
                    )
                )
    name = f"{sign}div i{bits} of {dividend_bits} bits by {divisor_bits}"
    inputs = {"a": dividend_bits, "d": divisor_bits}
    return ir_case(name, inputs, {"q": bits, "r": bits}, body, rows, attributes)


def signed_remainder(dividend_bits, divisor_bits, extend="sext"):
    """With no quotient beside it, a word keeps its sign."""
    body = [
        resize("x", "a", dividend_bits, 128, "sext"),
        resize("y", "d", divisor_bits, 128, extend),
        "%r = srem i128 %x, %y",
    ]
    rng, half = Random(dividend_bits + divisor_bits), 2 ** (dividend_bits - 1)
    rows = []
    for size in [1, 2, 3, 2 ** (divisor_bits - 1), *divisors(rng, divisor_bits)]:
        d = to_signed(size * rng.choice([1, -1]), divisor_bits) if extend == "sext" else size
        multiples = [0, d, half // d * d, dividend(rng, dividend_bits, abs(d))]
        near = [sign * x + step for x in multiples for sign in (1, -1) for step in (-1, 0, 1)]
        for a in (to_signed(x, dividend_bits) for x in [half, half - 1, *near]):
            rows.append(({"a": a, "d": d}, {"r": remainder(a, d) % 2**128}))
    name = f"srem of {dividend_bits} bits by {divisor_bits}, {extend}"
    return ir_case(name, {"a": dividend_bits, "d": divisor_bits}, {"r": 128}, body, rows)


def product(bits, left_bits, right_bits):
    body = [
        resize("x", "a", left_bits, bits),
        resize("y", "b", right_bits, bits),
        f"%p = mul i{bits} %x, %y",
        f"%s = mul i{bits} %x, %x",
    ]
    rng = Random(bits)
    pairs = [(2**left_bits - 1, 2**right_bits - 1)]
    pairs += [(edge_value(rng, left_bits, 3), edge_value(rng, right_bits, 3)) for _ in range(40)]
    rows = [({"a": a, "b": b}, {"p": a * b % 2**bits, "s": a * a % 2**bits}) for a, b in pairs]
    name = f"mul i{bits} of {left_bits} bits by {right_bits}"
    return ir_case(name, {"a": left_bits, "b": right_bits}, {"p": bits, "s": bits}, body, rows)


def kernel(terms, operator, m, limit, oracle, bits=1200):
    """A kernel of two operands; `terms` starts with its strategy."""
    top = 2**bits - 1
    rbits = " rbits 1216" if "/R" in terms else ""
    spec = f"{terms} {operator} {m:#x}{rbits} max {top:#x} {top:#x} limit {limit:#x}"
    width = limit.bit_length()
    body = [f'%r = call i{width} (...) @"modfold.sum {spec}"(i{bits} %a, i{bits} %b)']
    rng = Random(terms)
    pairs = [(edge_value(rng, bits, m), edge_value(rng, bits, m)) for _ in range(40)]
    rows = [({"a": a, "b": b}, {"r": oracle(a, b)}) for a, b in [(top, top), *pairs]]
    return ir_case(terms, {"a": bits, "b": bits}, {"r": width}, body, rows)


def large_kernels():
    m, p = moduli.dense(Random(0), 1200), 2**255 - 19
    over_r = pow(2, -1216, m)
    return [
        kernel(
            "montgomery 1*x0*x1/R + -3*x1 + 5",
            "mod",
            m,
            m - 1,
            lambda a, b: (a * b * over_r - 3 * b + 5) % m,
        ),
        kernel("crandall 1*x0*x0 + -1*x1", "mod", p, p - 1, lambda a, b: (a * a - b) % p),
        kernel("barrett 1*x0*x1", "div", m, 2**1201 - 1, lambda a, b: a * b // m),
        kernel(
            "plain -2*x0*x1 + 1*x0",
            "mod",
            2**2000,
            2**2000 - 1,
            lambda a, b: (a - 2 * a * b) % 2**2000,
        ),
    ]


def constants():
    rng = Random(1)
    return [
        residues(1279, 2**1279 - 1),
        residues(1100, moduli.dense(rng, 700)),
        residues(1536, moduli.dense(rng, 1500) << 3),
        residues(200, moduli.dense(rng, 200)),
        division(2300, 2300, 1200, constant=moduli.dense(rng, 1151)),
        division(1300, 1300, 64, constant=10),
        division(1300, 1300, 128, constant=2**100, signed=True),
        division(128, 128, 128, constant=-(10**19), signed=True),
        division(128, 70, 128, constant=2**90),
    ]


SUITES = {
    "small": lambda: [
        *(residues(bits) for bits in (33, 64, 65, 95, 128, 192, 256)),
        *(residues(bits, attributes="optsize") for bits in (64, 95, 256)),
        *(
            division(*widths)
            for widths in [(65, 65, 65), (128, 128, 128), (128, 128, 64), (128, 60, 100)]
        ),
        *(division(*widths) for widths in [(256, 256, 40), (190, 190, 95), (512, 512, 256)]),
        *(division(*widths, signed=True) for widths in [(128, 128, 128), (200, 130, 64)]),
        *(
            division(200, 200, 130, signed=signed, attributes='"modfold-mode"="variable-time"')
            for signed in (False, True)
        ),
        *(signed_remainder(*widths) for widths in [(64, 64), (64, 33), (40, 64), (65, 64)]),
        *(signed_remainder(64, bits, "zext") for bits in (63, 64)),
    ],
    "medium": lambda: [
        *(residues(bits) for bits in (320, 512, 521)),
        residues(1000, unrolled=1024),
        division(1100, 1100, 521),
        division(700, 700, 700, signed=True),
        division(1200, 300, 1200),
        product(1100, 1100, 1100),
        product(1300, 1200, 10),
    ],
    "large": lambda: [
        *(residues(bits, rows_each=2) for bits in (1100, 2048)),
        division(4096, 4096, 2048),
        product(4096, 2048, 2048),
        product(2600, 2000, 700),
        *large_kernels(),
    ],
    "constants": constants,
    # 832 and 1664 bits fill whole vectors, so the spare bit takes another.
    "vectors": lambda: [residues(bits, rows_each=2) for bits in (768, 832, 1024, 1664, 2048, 3072)],
    "limit": lambda: [residues(16384, rows_each=1), division(32768, 32768, 16384, rows_each=1)],
}
