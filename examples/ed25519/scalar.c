#include "scalar.h"

typedef unsigned _BitInt(512) u512;

static constexpr u256 L =
    ((u256)1 << 252) + 27742317777372353535851937790883648493uwb;

bool scalar_is_reduced(u256 s) { return s < L; }

u256 scalar_from_hash(const uint8_t hash[64]) {
  return ((u512)load(hash + 32) << 256 | load(hash)) % L;
}

u256 scalar_multiply_add(u256 a, u256 b, u256 c) {
  return ((u512)a * b + c) % L;
}
