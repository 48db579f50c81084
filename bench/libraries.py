"""The peers: established libraries, behind the adapters in peers/."""

from typing import NamedTuple

from bench.harness import BENCH, Case, Entry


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


# By example. No library does what the other examples do.
PEERS = {
    "x25519": sodium("sodium_x25519.c"),
    "x448": openssl("openssl_x448.c"),
    "poly1305": sodium("sodium_poly1305.c"),
    "p256": openssl("openssl_nist.c"),
    "secp256k1": Peer("libsecp256k1", "libsecp256k1.c", ("-lsecp256k1",)),
    "p384": openssl("openssl_nist.c"),
    "p521": openssl("openssl_nist.c"),
    "bls12_381": gmp("gmp_bls12_381.c"),
    "csidh512": gmp("gmp_csidh512.c"),
    "rsa2048": openssl("openssl_modexp.c"),
    "rsa95": gmp("gmp_modexp.c", "-DPOWM=mpz_powm_sec"),
    "zq_matrix": ntl("ntl_matrix.cpp"),
}
