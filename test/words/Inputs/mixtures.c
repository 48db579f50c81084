// Loops in which sums meet other wide operations, or sums of another kind.
// check_mixtures.py has what each must compute.
#include <stddef.h>
#include <stdint.h>

typedef unsigned _BitInt(128) u128;
typedef unsigned _BitInt(256) u256;
typedef unsigned _BitInt(512) u512;
typedef unsigned _BitInt(1024) u1024;

enum { Koala = 2130706433 };
constexpr uint64_t Goldilocks = 0xffffffff00000001, Prime50 = 1125899906826241;
constexpr u256 Curve = ((u256)1 << 255) - 19;

void negative_words(int32_t *r, const int32_t *a, size_t n) {
  for (size_t i = 0; i < n; i++)
    r[i] = (uint64_t)((u128)a[i] % Koala) * (uint32_t)r[i] % Koala;
}

void negative_longs(int64_t *r, const int64_t *a, size_t n) {
  for (size_t i = 0; i < n; i++)
    r[i] = (u128)a[i] % Goldilocks * (uint64_t)r[i] % Goldilocks;
}

void negative_odd_length(int64_t *r, const int64_t *a, size_t n) {
  for (size_t i = 0; i < n; i++)
    r[i] = (u128)((unsigned _BitInt(100))a[i] % Prime50) * (uint64_t)r[i] %
           Prime50;
}

void tenths(uint64_t *r, const uint64_t *a, size_t n) {
  for (size_t i = 0; i < n; i++) {
    uint64_t x = (u128)r[i] * a[i] % Prime50;
    x = (u128)x * x % Prime50;
    x = (u128)x * x % Prime50;
    r[i] = (u128)x * a[i] / 10;
  }
}

void whole_tenths(u128 *r, const u128 *a, size_t n) {
  for (size_t i = 0; i < n; i++) {
    uint64_t x = (uint64_t)r[i];
    x = (u128)x * x % Prime50;
    x = (u128)x * x % Prime50;
    x = (u128)x * x % Prime50;
    r[i] = a[i] / 10 ^ x;
  }
}

static u128 times(u128 x, u128 y) {
  u128 product = 0;
  for (int i = 0; i < 128; i++, y >>= 1, x = x << 1 ^ (x >> 127 ? 0x87 : 0))
    product ^= y & 1 ? x : 0;
  return product;
}

void two_kinds(u128 *r, const u128 *a, size_t n) {
  for (size_t i = 0; i < n; i++) {
    uint64_t x = (uint64_t)a[i];
    x = (u128)x * x % Prime50;
    x = (u128)x * x % Prime50;
    r[i] = times(r[i], a[i]) ^ x;
  }
}

void checksums(uint32_t *r, const uint32_t *a, size_t n) {
  for (size_t i = 0; i < n; i++) {
    uint32_t c = r[i] ^ (uint8_t)a[i];
    for (int j = 0; j < 8; j++)
      c = c & 1 ? c >> 1 ^ 0xedb88320 : c >> 1;
    r[i] = c;
  }
}

// The start has a bit more than the checksum.
void short_checksum(uint16_t *r, const uint16_t *a, size_t n) {
  uint16_t c = *r | 0x8000;
  for (size_t i = 0; i < n; i++) {
    c ^= ((const uint8_t *)a)[i] << 7;
    for (int j = 0; j < 8; j++)
      c = c & 0x4000 ? c << 1 ^ 0x4599 : c << 1;
    c &= 0x7fff;
  }
  *r = c;
}

void curve_products(u256 *r, const u256 *a, size_t n) {
  for (size_t i = 0; i < n; i++)
    r[i] = (u512)r[i] * a[i] % Curve;
}

void curve_squares(u256 *r, const u256 *a, size_t n) {
  for (size_t i = 0; i < n; i++)
    r[i] = ((u512)a[i] * a[i] % Curve + 486662) % Curve;
}

void long_choice(u1024 *r, const u1024 *a, size_t n) {
  for (size_t i = 0; i < n; i++) {
    u1024 square = (u512)(u256)r[i] * (u256)r[i] % Curve;
    r[i] = (uint8_t)a[i] < 100 ? square : a[i];
  }
}
