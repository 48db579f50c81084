"""Checks examples against their references, published vectors and peer libraries."""

import ctypes
from hashlib import sha256, shake_128
from pathlib import Path
from random import Random

import rfc7748
import rfc8439
from support.examples import EXAMPLES
from support.program_checks import Compiled, call, expect, load, main

PEER_SOURCES = Path(__file__).resolve().parents[3] / "bench/peers"
# example -> (adapter, library, random inputs)
PEERS = {
    "x25519": ("sodium_x25519.c", "sodium", 1000),
    "poly1305": ("openssl_poly1305.c", "crypto", 1000),
    "x448": ("openssl_x448.c", "crypto", 100),
    "p256": ("openssl_nist.c", "crypto", 100),
    "p384": ("openssl_nist.c", "crypto", 50),
    "p521": ("openssl_nist.c", "crypto", 50),
    "p256_jacobian": ("openssl_nist.c", "crypto", 100),
    "p384_jacobian": ("openssl_nist.c", "crypto", 50),
    "p521_jacobian": ("openssl_nist.c", "crypto", 50),
    "secp256k1": ("libsecp256k1.c", "secp256k1", 100),
    "rsa2048": ("openssl_modexp.c", "crypto", 10),
    "rsa_crt": ("openssl_rsa_crt.c", "crypto", 10),
    "ghash": ("openssl_ghash.c", "crypto", 100),
    "b233": ("openssl_b233.c", "crypto", 5),
}


def check_rfc6979(sign):
    """Section A.2.5, with SHA-256 and the message "sample". The nonce is k - 1."""
    key = "c9afa9d845ba75166b5c215767b1d6934e50c3db36e89b127b8a622b120f6721"
    nonce = "a6e3c57dd01abe90086538398355dd4c3b17aa873382b0f24d6129493d8aad5f"
    r = "efd48b2aacb6a8fd1140dd9cd45e81d69d2c877b56aaf991c34d0ea84eaf3716"
    s = "f7cb1c942d657c41d436c7a1b6e29f65f3e900dbb9aff4064dc4ab2f843acda8"
    data = bytes.fromhex(key + nonce) + sha256(b"sample").digest()
    expect(sign(data), bytes.fromhex(r + s), "RFC 6979")


def check_mlkem(example):
    """The accumulated vectors of C2SP's CCTV project, which cover implicit rejection too."""
    count, size, ciphertext_size = 100, 64 + 32 + 1088, 1088
    stream, results = shake_128().digest(count * size), shake_128()
    dk, c, key = (ctypes.create_string_buffer(n) for n in (2400, ciphertext_size, 32))
    for start in range(0, count * size, size):
        d, z, m = (stream[start + at : start + at + 32] for at in (0, 32, 64))
        example.library.mlkem_generate(dk, d, z)
        ek = dk.raw[1152:2336]
        example.library.mlkem_encapsulate(key, c, ek, m)
        results.update(ek + c.raw + key.raw)
        example.library.mlkem_decapsulate(key, dk, stream[start + 96 : start + size])
        results.update(key.raw)
    published = "1114b1b6699ed191734fa339376afa7e285c9e6acf6ff0177d346696ce564415"
    expect(results.digest(32), bytes.fromhex(published), "100 accumulated vectors")


VECTORS = {
    "mlkem768_kem": check_mlkem,
    "x25519": rfc7748.check_x25519,
    "x448": rfc7748.check_x448,
    "poly1305": rfc8439.check,
    "ecdsa_p256": check_rfc6979,
}


def compare_with_peer(example, sample, adapter, library, count):
    peer = load(["clang", "-std=c23", PEER_SOURCES / adapter, f"-l{library}"])
    rng = Random(2)
    for _ in range(count):
        data = sample(rng)
        peer.prepare(data, ctypes.c_size_t(len(data)))
        expect(example(data), call(peer, data, example.out_size), f"{adapter} on {data.hex()}")


def check(source, compiler, _):
    name = source.stem
    example = Compiled(source, compiler)
    example.check(EXAMPLES[name])
    if name in VECTORS:
        VECTORS[name](example)
    if name in PEERS:
        compare_with_peer(example, EXAMPLES[name].sample, *PEERS[name])


if __name__ == "__main__":
    main(check)
