"""The Poly1305 vectors of RFC 8439 (2.5.2 and A.3), and libsodium at every short length."""

import ctypes
from random import Random

from support.program_checks import expect

CONTRIBUTION = (
    b"Any submission to the IETF intended by the Contributor for publication as all or part of an "
    b"IETF Internet-Draft or RFC and any statement made within the context of an IETF activity is "
    b'considered an "IETF Contribution". Such statements include oral statements in IETF '
    b"sessions, as well as written and electronic communications made at any time or place, which "
    b"are addressed to"
)
JABBERWOCKY = (
    b"'Twas brillig, and the slithy toves\nDid gyre and gimble in the wabe:\n"
    b"All mimsy were the borogoves,\nAnd the mome raths outgrabe."
)


def blocks(*starts):
    """Joins 16-byte blocks, each given in hexadecimal without its trailing zeros."""
    return b"".join(bytes.fromhex(start).ljust(16, b"\0") for start in starts)


ONES = "ff" * 16
HALF_KEY = "36e5f6b5c5e06070f0efca96227a863e"
CARRY_KEY = blocks("010000000000000004", "")
CARRY_MESSAGE = blocks("e33594d7505e43b9", "3394d7505e4379cd01", "")

# (key, message, tag without its trailing zeros)
VECTORS = [
    (
        blocks("85d6be7857556d337f4452fe42d506a8", "0103808afb0db2fd4abff6af4149f51b"),
        b"Cryptographic Forum Research Group",
        "a8061dc1305136c6c22b8baf0c0127a9",
    ),
    (bytes(32), bytes(64), ""),
    (blocks("", HALF_KEY), CONTRIBUTION, HALF_KEY),
    (blocks(HALF_KEY, ""), CONTRIBUTION, "f3477e7cd95417af89a6b8794c310cf0"),
    (
        blocks("1c9240a5eb55d38af333888604f6b5f0", "473917c1402b80099dca5cbc207075c0"),
        JABBERWOCKY,
        "4541669a7eaaee61e708dc7cbcc5eb62",
    ),
    (blocks("02", ""), blocks(ONES), "03"),
    (blocks("02", ONES), blocks("02"), "03"),
    (blocks("01", ""), blocks(ONES, "f0" + "ff" * 15, "11"), "05"),
    (blocks("01", ""), blocks(ONES, "fb" + "fe" * 15, "01" * 16), ""),
    (blocks("02", ""), blocks("fd" + "ff" * 15), "fa" + "ff" * 15),
    (CARRY_KEY, CARRY_MESSAGE + blocks("01"), "140000000000000055"),
    (CARRY_KEY, CARRY_MESSAGE, "13"),
]


def check(example):
    def authenticate(key, message):
        tag = ctypes.create_string_buffer(16)
        example.library.poly1305(tag, key, message, ctypes.c_size_t(len(message)))
        return tag.raw

    for key, message, tag in VECTORS:
        expect(authenticate(key, message), blocks(tag), f"message {message.hex()}")

    sodium, rng, tag = ctypes.CDLL("libsodium.so"), Random(3), ctypes.create_string_buffer(16)
    assert sodium.sodium_init() >= 0
    for length in range(200):
        key, message = rng.randbytes(32), rng.randbytes(length)
        sodium.crypto_onetimeauth(tag, message, ctypes.c_ulonglong(length), key)
        expect(authenticate(key, message), tag.raw, f"libsodium on {length} bytes")
