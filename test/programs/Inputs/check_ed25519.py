"""Checks examples/ed25519 against RFC 8032 and libsodium. The arguments compile it."""

import ctypes
import sys
from random import Random

from support.program_checks import expect, load
from support.rfc8032 import VECTORS

P, L = 2**255 - 19, 2**252 + 27742317777372353535851937790883648493

library = load(sys.argv[1:])
library.ed25519_verify.restype = ctypes.c_bool
sodium = ctypes.CDLL("libsodium.so")


def sized(message):
    return message, ctypes.c_size_t(len(message))


def little(x):
    return x.to_bytes(32, "little")


def check(seed, public_key, message, signature):
    key, ours = ctypes.create_string_buffer(64), ctypes.create_string_buffer(64)
    library.ed25519_expand(key, seed)
    expect(key.raw[32:], public_key, f"the public key of {seed.hex()}")
    library.ed25519_sign(ours, *sized(message), key)
    expect(ours.raw, signature, f"the signature of {message.hex()} by {seed.hex()}")
    assert library.ed25519_verify(signature, *sized(message), public_key)

    assert not library.ed25519_verify(signature, *sized(message + b"."), public_key)
    unreduced = signature[:32] + little(int.from_bytes(signature[32:], "little") + L)
    assert not library.ed25519_verify(unreduced, *sized(message), public_key)
    assert not library.ed25519_verify(signature, *sized(message), seed)


for vector in VECTORS:
    check(*map(bytes.fromhex, vector))

rng = Random(1)
for size in range(300):
    seed, message = rng.randbytes(32), rng.randbytes(size)
    public_key, key, signature = (ctypes.create_string_buffer(n) for n in (32, 64, 64))
    sodium.crypto_sign_seed_keypair(public_key, key, seed)
    sodium.crypto_sign_detached(signature, None, *sized(message), key)
    check(seed, public_key.raw, message, signature.raw)

# The neutral point signs everything, but only in its canonical encoding.
trivial = little(1) + little(0)
for encoding, is_valid in {1: True, P + 1: False, 2**255 + 1: False}.items():
    assert library.ed25519_verify(trivial, *sized(b""), little(encoding)) == is_valid
