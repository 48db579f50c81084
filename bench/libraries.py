"""The peers: established libraries, behind the adapters in peers/."""

import shutil
from pathlib import Path
from typing import NamedTuple

from bench.harness import BENCH, Case, Entry, execute
from bench.machine import TIERS


class Peer(NamedTuple):
    name: str
    adapter: str
    flags: tuple[str, ...]

    def entry(self, case: Case, *flags: str) -> Entry:
        return Entry(BENCH / "peers" / self.adapter, case, [*self.flags, *flags], plugin=False)


def gmp(adapter: str, *flags: str) -> Peer:
    return Peer("GMP", adapter, ("-lgmp", *flags))


def ntl(adapter: str) -> Peer:
    return Peer("NTL", adapter, ("-lntl",))


def openssl(adapter: str) -> Peer:
    return Peer("OpenSSL", adapter, ("-lcrypto",))


def sodium(adapter: str) -> Peer:
    return Peer("libsodium", adapter, ("-lsodium",))


# By example, from Debian. No library there does what the other examples do.
PEERS = {
    "x25519": sodium("sodium_x25519.c"),
    "x448": openssl("openssl_x448.c"),
    "poly1305": openssl("openssl_poly1305.c"),
    "p256": openssl("openssl_nist.c"),
    "secp256k1": Peer("libsecp256k1", "libsecp256k1.c", ("-lsecp256k1",)),
    "p384": openssl("openssl_nist.c"),
    "p521": openssl("openssl_nist.c"),
    "p256_jacobian": openssl("openssl_nist.c"),
    "p384_jacobian": openssl("openssl_nist.c"),
    "p521_jacobian": openssl("openssl_nist.c"),
    "bls12_381": gmp("gmp_bls12_381.c"),
    "csidh512": gmp("gmp_csidh512.c"),
    "rsa2048": openssl("openssl_modexp.c"),
    "rsa_crt": openssl("openssl_rsa_crt.c"),
    "rsa95": gmp("gmp_modexp.c", "-DPOWM=mpz_powm_sec"),
    "zq_matrix": ntl("ntl_matrix.cpp"),
    "ghash": openssl("openssl_ghash.c"),
    "b233": openssl("openssl_b233.c"),
    "determinant": Peer("FLINT", "flint_determinant.c", ("-lflint",)),
    "reed_solomon": Peer("ISA-L", "isal_reed_solomon.c", ("-lisal",)),
}

# By example: the library, and its function in crates/.
NIST_EXAMPLES = [f"p{bits}{formulas}" for bits in (256, 384, 521) for formulas in ("", "_jacobian")]
CRATES = {
    "x25519": ("AWS-LC", "awslc_x25519"),
    **dict.fromkeys(NIST_EXAMPLES, ("AWS-LC", "awslc_nist")),
    "ecdsa_p256": ("AWS-LC", "awslc_ecdsa"),
    "bls12_381": ("blst", "blst_fp2_chain"),
    "bls12_381_fp12": ("blst", "blst_fp12_chain"),
    "mlkem768": ("PQClean", "pqclean_mlkem"),
    "mlkem768_kem": ("PQClean", "pqclean_mlkem_kem"),
    "mldsa44": ("PQClean", "pqclean_mldsa"),
    "poseidon2_merkle": ("Plonky3", "plonky3_merkle"),
    "sumcheck_fold": ("Plonky3", "plonky3_fold"),
    "babybear_ntt": ("Plonky3", "plonky3_babybear"),
    "goldilocks_ntt": ("Plonky3", "plonky3_goldilocks"),
    "fhe_product": ("TFHE-rs", "tfhe_product"),
    "bn254_ntt": ("halo2curves", "halo2curves_ntt"),
}


def strongest_peers(build: Path) -> dict[str, Peer]:
    """Builds the crates in `build`, or reuses an earlier build there, if cargo is present."""
    # PQClean's assembly needs AVX2, and that of halo2curves needs ADX.
    if not shutil.which("cargo") or "ADX" not in TIERS:
        return PEERS
    manifest = BENCH / "crates/Cargo.toml"
    # Plonky3 chooses its vector instructions when it is compiled.
    cargo = ["env", "RUSTFLAGS=-C target-cpu=native", "cargo"]
    execute([*cargo, "build", "--release", "--manifest-path", manifest, "--target-dir", build])
    flags = (str(build / "release/libpeers.a"), "-Wl,-z,noexecstack")
    return PEERS | {
        example: Peer(name, "crate.c", (f"-DFUNCTION={function}", *flags))
        for example, (name, function) in CRATES.items()
    }
