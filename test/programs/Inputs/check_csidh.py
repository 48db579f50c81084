"""Checks the CSIDH-512 key exchange against itself and against Python."""

import ctypes
import sys

from support.csidh import P, act, encode_curve, encode_key, sparse_key
from support.program_checks import load

library = load(sys.argv[1:])
library.csidh_validate.restype = ctypes.c_bool


def compiled_act(a, key):
    out = ctypes.create_string_buffer(64)
    library.csidh_act(out, encode_curve(a), encode_key(key))
    return int.from_bytes(out.raw, "little")


alice, bob = sparse_key({3: 2, 5: -1, 101: 1, 587: -1}), sparse_key({3: -1, 7: 2, 373: 1})
from_alice, from_bob = compiled_act(0, alice), compiled_act(0, bob)
assert (from_alice, from_bob) == (act(0, alice), act(0, bob))
assert compiled_act(from_bob, alice) == compiled_act(from_alice, bob) == act(from_bob, alice)
assert compiled_act(from_alice, [-exponent for exponent in alice]) == 0

for a in 0, 6, from_alice:
    assert library.csidh_validate(encode_curve(a)), a
for a in 1, 2, P - 2, P, P + 6, from_alice + 1:
    assert not library.csidh_validate(encode_curve(a)), a
