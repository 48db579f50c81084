"""Runs exponentiations against Python, and checks which of them were rewritten."""

import argparse
import sys
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory
from typing import NamedTuple

from support.cases import Case
from support.edges import edge_value
from support.moduli import is_probable_prime, random_prime
from support.powers import SPELLINGS, field
from support.targets import TARGETS
from support.toolchain import Configuration, Failure, Toolchain, add_arguments

P25519 = 2**255 - 19
P127 = 2**127 - 1
GOLDILOCKS = 2**64 - 2**32 + 1
CHAIN, DIVSTEPS, TABLE = "Exponentiation", "Inversion", "Table"


class Trial(NamedTuple):
    """`remarks` names the rewrites that must happen, and no others may."""

    case: Case
    remarks: set


def trial(name, source, modulus, results, *remarks, bits=None, rows=40):
    """`source` defines $run, from in->x to out->r0, out->r1 and so on."""
    rng, bits = Random(name), bits or modulus.bit_length()
    values = [0, 1, 2, modulus - 1, modulus, 2**bits - 1]
    values += [edge_value(rng, bits, modulus) for _ in range(rows)]
    table = [({"x": x}, {f"r{i}": r for i, r in enumerate(results(x))}) for x in values]
    outputs = dict.fromkeys(table[0][1], bits)
    return Trial(Case(name, source, {"x": bits}, outputs, table), set(remarks))


def power(spelling, modulus, exponent, *remarks, bits=None, rows=40):
    source = field(modulus, bits) + SPELLINGS[spelling](exponent)
    source += "void $run($out *out, const $in *in) { out->r0 = $power(in->x); }\n"
    name = f"{spelling}: x^{exponent:#x} mod {modulus:#x}"
    return trial(
        name, source, modulus, lambda x: [pow(x, exponent, modulus)], *remarks, bits=bits, rows=rows
    )


def spellings():
    for spelling in SPELLINGS:
        yield power(spelling, P25519, P25519 - 2, DIVSTEPS)
        yield power(spelling, P127, 2**125 - 1, CHAIN)


def exponents():
    rng = Random(1)
    for exponent in [0, 1, 2, 3, 65537]:
        yield power("left to right", P127, exponent)
    for exponent in [2**100 - 2**20, rng.getrandbits(127), rng.getrandbits(400)]:
        yield power("right to left", 10**38, exponent, CHAIN)
    yield power("ladder", P127, 2**90, CHAIN)
    # Other negative powers, and the one that is 1 for all but zero.
    yield power("left to right", P25519, P25519 - 4, DIVSTEPS)
    yield power("left to right", P25519, 2 * P25519 - 3, DIVSTEPS)
    yield power("left to right", P25519, P25519 - 1, CHAIN)
    # A base far above the modulus, and a modulus too short for divsteps to pay.
    yield power("right to left", 2**130 - 5, 2**130 - 7, DIVSTEPS, bits=192)
    yield power("right to left", GOLDILOCKS, GOLDILOCKS - 2, CHAIN)


def composites():
    # Chernick's Carmichael number, whose three factors are prime.
    k = 2**60
    while not all(is_probable_prime(n * k + 1) for n in (6, 12, 18)):
        k += 1
    carmichael = (6 * k + 1) * (12 * k + 1) * (18 * k + 1)
    # The other two are strong pseudoprimes to base 2.
    for modulus in [carmichael, 2**257 - 1, 1287836182261 * 2575672364521, 2**200 - 2]:
        yield power("right to left", modulus, modulus - 2, CHAIN)


def primes():
    rng = Random(2)
    # At 114, 115, 234 and 235 bits the limbs are just full or spill over.
    lengths = [89, 114, 115, 130, 192, 234, 235, 256, 381]
    for prime in [*(random_prime(rng, bits) for bits in lengths), 2**224 - 2**96 + 1, 2**521 - 1]:
        yield power("right to left", prime, prime - 2, DIVSTEPS, rows=300)


def surroundings():
    p = P127

    def case(name, body, results, *remarks):
        source = field(p) + SPELLINGS["right to left"](p - 2)
        source += f"void $run($out *out, const $in *in) {{ $fe x = in->x, r = 1; {body} }}\n"
        return trial(name, source, p, results, *remarks)

    def inverse(x, k=1):
        return pow(x, k * (p - 2), p)

    def repeat(step, r=1):
        for _ in range(100):
            r = step(r)
        return r

    loop = "for (int i = 0; i < 100; i++)"
    yield case(
        "powers of an inverse",
        "r = $power(x); out->r0 = $mul(r, r); out->r1 = $mul($mul(r, r), r);",
        lambda x: [inverse(x, 2), inverse(x, 3)],
        DIVSTEPS,
    )
    yield case(
        "inverse of a square", "out->r0 = $power($mul(x, x));", lambda x: [inverse(x, 2)], DIVSTEPS
    )
    yield case(
        "inversions in a loop",
        f"{loop} r = $power(r ^ x); out->r0 = r;",
        lambda x: [repeat(lambda r: inverse(r ^ x))],
        DIVSTEPS,
    )
    yield trial(
        "a base beside memory that is cleared",
        field(p)
        + SPELLINGS["right to left"](p - 2)
        + """
struct $state { $fe x; long rest[20]; };
[[gnu::noinline]] static $fe $start(struct $state *s, $fe x) {
  s->x = x;
  __builtin_memset(s->rest, 0, sizeof s->rest);
  return *(U(128) *)&s->x;
}
void $run($out *out, const $in *in) { struct $state s; out->r0 = $power($start(&s, in->x)); }
""",
        p,
        lambda x: [inverse(x)],
        DIVSTEPS,
    )
    yield case("constant base", "out->r0 = $power(7) ^ x;", lambda x: [inverse(7) ^ x], CHAIN)
    yield case(
        "two results",
        f"$fe s = 1; {loop} r = $mul($mul(r, r), x), s = $mul(s, x); out->r0 = r; out->r1 = s;",
        lambda x: [pow(x, 2**100 - 1, p), pow(x, 100, p)],
        CHAIN,
    )
    yield case(
        "a side effect",
        f"{loop} *(volatile U(128) *)&out->r0 = r = $mul($mul(r, r), x);",
        lambda x: [pow(x, 2**100 - 1, p)],
    )
    yield case(
        "every value used",
        f"$fe s = 0; {loop} s ^= r = $mul($mul(r, r), x); out->r0 = r; out->r1 = s;",
        lambda x: repeat(lambda v: ((r := v[0] ** 2 * x % p), v[1] ^ r), (1, 0)),
    )
    yield case(
        "a product that wraps",
        f"{loop} r = (U(253))$mul(r, r) * x % $P; out->r0 = r;",
        lambda x: [repeat(lambda r: r * r % p * x % 2**253 % p)],
    )
    yield case(
        "a residue that is cut",
        f"{loop} r = (U(126))$mul($mul(r, r), x); out->r0 = r;",
        lambda x: [repeat(lambda r: r * r * x % p % 2**126)],
    )
    yield case(
        "two moduli",
        f"{loop} r = (U(254))$mul(r, r) * x % ($P - 24); out->r0 = r;",
        lambda x: [repeat(lambda r: r * r % p * x % (p - 24))],
    )
    yield case(
        "two parts of one base",
        f"{loop} r = $mul($mul($mul(r, r), x), (U(100))x); out->r0 = r;",
        lambda x: [repeat(lambda r: r * r * x * (x % 2**100) % p)],
    )
    yield case(
        "a factor other than one",
        f"r = 2; {loop} r = $mul($mul(r, r), x); out->r0 = r;",
        lambda x: [repeat(lambda r: r * r * x % p, 2)],
    )
    yield case(
        "a base that is overwritten",
        f"$fe t[2] = {{x, x}}; {loop} t[i % 3 == 0] = $mul(t[0], t[1]); out->r0 = t[1];",
        lambda x: [overwritten(x, p)],
        CHAIN,
    )


def overwritten(x, p):
    t = [x, x]
    for i in range(100):
        t[i % 3 == 0] = t[0] * t[1] % p
    return t[1]


def tables():
    p = P127
    powers = [pow(3, i, p) for i in range(200)]
    fill = "t[0] = 1; for (int i = 1; i < 200; i++) t[i] = $mul(t[i - 1], 3);"
    read = "for (int i = 0; i < 200; i++) r = $mul(r ^ x, t[i]);"

    def case(name, body, entries, *remarks, declared="t[200]"):
        """`entries` gives those that are read, for each x."""
        source = field(p) + "void $run($out *out, const $in *in) {"
        source += f"$fe x = in->x, r = 1, {declared}; {body} out->r0 = r; }}\n"

        def result(x, r=1):
            for entry in entries(x):
                r = (r ^ x) * entry % p
            return [r]

        return trial(name, source, p, result, *remarks, rows=4)

    yield case("powers", fill + read, lambda x: powers, TABLE)
    yield case(
        "half of a cleared array",
        "for (int i = 1; i < 100; i++) t[2 * i] = $mul(t[2 * i - 2], 3);"
        + read.replace("t[i]", "t[i] + 1"),
        lambda x: [1 if i % 2 else powers[i // 2] + 1 for i in range(200)],
        TABLE,
        declared="t[200] = {1}",
    )
    yield case(
        "read between two writes",
        f"{fill} {read} t[7] = 5; {read}",
        lambda x: [*powers, *powers[:7], 5, *powers[8:]],
        TABLE,
    )
    yield case(
        "an entry from data", f"{fill} t[7] = x; {read}", lambda x: [*powers[:7], x, *powers[8:]]
    )
    yield case(
        "a write at an unknown place",
        f"{fill} *(volatile $fe *)&t[x % 2] = 5; {read}",
        lambda x: [5 if i == x % 2 else powers[i] for i in range(200)],
    )
    yield case(
        "a write on one path",
        f'{fill} if (x % 2) {{ __asm__ volatile(""); t[7] = 5; }} {read}',
        lambda x: [5 if i == 7 and x % 2 else powers[i] for i in range(200)],
    )
    yield case(
        "a write after the reads, in a loop",
        f"{fill} for (int k = 0; k < 2 + (int)(x % 2); k++) {{ {read} t[7] = 5; }}",
        lambda x: powers + [*powers[:7], 5, *powers[8:]] * (1 + x % 2),
    )


SUITES = {
    suite.__name__: suite
    for suite in (spellings, exponents, composites, primes, surroundings, tables)
}


def rewrites(record):
    """Maps each case's index to the kinds of remark in its functions."""
    found = {}
    for remark in record.split("--- !")[1:]:
        fields = dict(
            line.replace("'", "").split(None, 1)
            for line in remark.splitlines()
            if line.startswith(("Name: ", "Function: "))
        )
        if fields["Name:"] in (CHAIN, DIVSTEPS, TABLE):
            index = int(fields["Function:"][1:].partition("_")[0])
            found.setdefault(index, set()).add(fields["Name:"])
    return found


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    add_arguments(parser)
    parser.add_argument("suites", nargs="+", choices=SUITES)
    parser.add_argument("--target", choices=TARGETS, default="portable")
    parser.add_argument("-O", dest="level", default="2")
    arguments = parser.parse_args()

    trials = [each for suite in arguments.suites for each in SUITES[suite]()]
    record = ("-foptimization-record-file=remarks", "-foptimization-record-passes=modfold")
    configuration = Configuration(arguments.target, arguments.level, flags=record)
    with TemporaryDirectory() as folder:
        try:
            Toolchain(arguments).check_in(
                Path(folder), [each.case for each in trials], configuration
            )
        except Failure as failure:
            return str(failure)
        found = rewrites(Path(folder, "remarks").read_text())
    wrong = [
        f"{case.name}: expected {sorted(remarks)}, not {sorted(found.get(index, []))}"
        for index, (case, remarks) in enumerate(trials)
        if found.get(index, set()) != remarks
    ]
    return "\n".join(wrong) or 0


if __name__ == "__main__":
    sys.exit(main())
