"""The operations that Bouman's "Multiprecision Arithmetic for Cryptology in C++" measures."""

from pathlib import Path
from random import Random

from support.examples import rsa_program
from support.programs import pack
from support.recurrence import MODULI

from bench.harness import BENCH, Case, Entry, Harness, Race, Times, sample
from bench.libraries import gmp, ntl
from bench.machine import TIERS
from bench.tables import table

LIBRARIES = ["GMP", "NTL"]

# Operations in one call, enough to hide the cost of the call.
PRODUCTS = 32
CHAIN_LENGTH = 1000


def on_each_tier(program: str, case: Case, *macros: str) -> Race:
    source = BENCH / "programs" / program
    return {tier: Entry(source, case, [*flags, *macros]) for tier, flags in TIERS.items()}


def multiplication(limbs: int) -> Race:
    rng = Random(1)
    factors = [rng.getrandbits(64 * limbs) for _ in range(2 * PRODUCTS)]
    products = [a * b for a, b in zip(factors[::2], factors[1::2], strict=True)]
    case = Case(pack(factors, 8 * limbs), pack(products, 16 * limbs))
    macros = [f"-DLIMBS={limbs}", f"-DPRODUCTS={PRODUCTS}"]
    return on_each_tier("multiply.c", case, *macros) | {
        "GMP": gmp("gmp_multiply.c").entry(case, *macros),
        "NTL": ntl("ntl_multiply.cpp").entry(case, *macros),
    }


def modular_multiplication() -> Race:
    rng, p = Random(1), MODULI["BRAINPOOL256"]
    x, y = rng.randrange(p), rng.randrange(p)
    case = Case(pack([x, y, p], 32), pack([x * pow(y, CHAIN_LENGTH, p) % p], 32))
    macro = f"-DCHAIN_LENGTH={CHAIN_LENGTH}"
    return on_each_tier("modmul.c", case, macro) | {
        "GMP": gmp("gmp_modmul.c").entry(case, macro),
        "NTL": ntl("ntl_modmul.cpp").entry(case, macro),
    }


def exponentiation() -> Race:
    case = sample(rsa_program(256))
    return on_each_tier("modexp256.c", case) | {
        "GMP `mpz_powm_sec`": gmp("gmp_modexp.c").entry(case, "-DPOWM=mpz_powm_sec"),
        "GMP `mpz_powm`": gmp("gmp_modexp.c").entry(case, "-DPOWM=mpz_powm"),
        "NTL": ntl("ntl_modexp.cpp").entry(case),
    }


def scaled_table(results: dict[str, Times], divisor: int) -> str:
    labels = next(iter(results.values()))
    rows: list[list[str | float]] = [
        [name, *(time / divisor for time in times.values())] for name, times in results.items()
    ]
    return table(["Size", *labels], rows)


def report(harness: Harness, _folder: Path) -> list[str]:
    sizes = {f"{limbs} limbs": multiplication(limbs) for limbs in range(2, 9)}
    products = harness.races("multiplication", sizes)
    chain = harness.races("modular multiplication", {"4 limbs": modular_multiplication()})
    powers = harness.races("exponentiation", {"256 bits": exponentiation()})
    return [
        "Full multiplication of 64-bit limbs, in nanoseconds per independent product. "
        "GMP is `mpn_mul_n` and NTL is `ZZ`.",
        scaled_table(products, PRODUCTS),
        "Multiplication modulo a dense prime, in nanoseconds per product of a dependent chain. "
        "GMP is Montgomery multiplication on `mpn` and NTL is `ZZ_p`.",
        scaled_table(chain, CHAIN_LENGTH),
        "Exponentiation with a run-time modulus, in microseconds. "
        "`mpz_powm` and NTL's `PowerMod` are not constant time.",
        scaled_table(powers, 1000),
    ]
