// Loops as textbooks and reference implementations write them.
#include <stddef.h>
#include <stdint.h>

typedef unsigned __int128 u128;

enum { Kem = 3329, Dsa = 8380417, BabyBear = 2013265921 };
static constexpr uint64_t Goldilocks = 0xffffffff00000001;
static constexpr uint64_t Prime50 = (1ULL << 50) - (1 << 14) + 1;

void kem_pointwise(uint16_t *r, const uint16_t *a, const uint16_t *b) {
  for (unsigned i = 0; i < 256; i++)
    r[i] = (uint32_t)a[i] * b[i] % Kem;
}

void kem_transform(uint16_t *r, const uint16_t *zetas) {
  unsigned j = 0, k = 1;
  for (unsigned len = 128; len >= 2; len >>= 1)
    for (unsigned start = 0; start < 256; start = j + len) {
      uint32_t zeta = zetas[k++];
      for (j = start; j < start + len; j++) {
        uint16_t t = zeta * r[j + len] % Kem;
        r[j + len] = (r[j] + Kem - t) % Kem;
        r[j] = (r[j] + t) % Kem;
      }
    }
}

void kem_signed_pointwise(int16_t *r, const int16_t *a, const int16_t *b) {
  for (int i = 0; i < 256; i++)
    r[i] = a[i] * b[i] % Kem;
}

void dsa_transform(int32_t *a, const int32_t *zetas) {
  int k = 0;
  for (int len = 128; len > 0; len >>= 1)
    for (int start = 0; start < 256; start += 2 * len) {
      int32_t zeta = zetas[++k];
      for (int j = start; j < start + len; j++) {
        int32_t t = (int64_t)zeta * a[j + len] % Dsa;
        a[j + len] = (a[j] - t) % Dsa;
        a[j] = (a[j] + t) % Dsa;
      }
    }
}

void babybear_layer(uint32_t *a, const uint32_t *w, size_t half) {
  for (size_t j = 0; j < half; j++) {
    uint64_t u = a[j], t = (uint64_t)w[j] * a[j + half] % BabyBear;
    a[j] = (u + t) % BabyBear;
    a[j + half] = (u + BabyBear - t) % BabyBear;
  }
}

void running_twiddle(uint32_t *a, uint32_t step, size_t half) {
  uint64_t w = 1;
  for (size_t j = 0; j < half; j++, w = w * step % BabyBear) {
    uint64_t u = a[j], t = w * a[j + half] % BabyBear;
    a[j] = (u + t) % BabyBear;
    a[j + half] = (u + BabyBear - t) % BabyBear;
  }
}

uint32_t babybear_dot(const uint32_t *a, const uint32_t *b, size_t n) {
  uint32_t sum = 0;
  for (size_t i = 0; i < n; i++)
    sum = (sum + (uint64_t)a[i] * b[i]) % BabyBear;
  return sum;
}

void interleaved(uint32_t *r, const uint32_t *a, size_t n) {
  for (size_t i = 0; i < n; i++)
    r[i] = (uint64_t)a[2 * i] * a[2 * i + 1] % BabyBear;
}

void neighbours(uint32_t *c, size_t n) {
  for (size_t j = n; j > 0; j--)
    c[j] = (c[j] + c[j - 1]) % BabyBear;
}

void run_time_pointwise(uint32_t *r, const uint32_t *a, const uint32_t *b,
                        size_t n, uint32_t m) {
  for (size_t i = 0; i < n; i++)
    r[i] = (uint64_t)a[i] * b[i] % m;
}

uint32_t run_time_dot(const uint32_t *a, const uint32_t *b, size_t n,
                      uint32_t m) {
  uint32_t sum = 0;
  for (size_t i = 0; i < n; i++)
    sum = (sum + (uint64_t)a[i] * b[i]) % m;
  return sum;
}

void goldilocks_pointwise(uint64_t *r, const uint64_t *a, const uint64_t *b,
                          size_t n) {
  for (size_t i = 0; i < n; i++)
    r[i] = (u128)a[i] * b[i] % Goldilocks;
}

void prime50_pointwise(uint64_t *r, const uint64_t *a, const uint64_t *b,
                       size_t n) {
  for (size_t i = 0; i < n; i++)
    r[i] = (u128)a[i] * b[i] % Prime50;
}
