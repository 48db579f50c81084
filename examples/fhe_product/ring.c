#include "ring.h"
#include <stdlib.h>

static uint64_t add(uint64_t a, uint64_t b, uint64_t q) { return (a + b) % q; }
static uint64_t sub(uint64_t a, uint64_t b, uint64_t q) {
  return (a + q - b) % q;
}
static uint64_t mul(uint64_t a, uint64_t b, uint64_t q) {
  return (unsigned __int128)a * b % q;
}

// The exponent is public.
static uint64_t power(uint64_t base, uint64_t exponent, uint64_t q) {
  uint64_t r = 1;
  for (; exponent != 0; exponent >>= 1) {
    if (exponent & 1)
      r = mul(r, base, q);
    base = mul(base, base, q);
  }
  return r;
}

void ring_init(ring *r, size_t n, uint64_t q, uint64_t psi) {
  *r = (ring){n, q, power(n, q - 2, q), malloc(8 * n), malloc(8 * n)};
  for (uint64_t i = 0; i < n; i++) {
    uint64_t exponent = __builtin_bitreverse64(i) >> (64 - __builtin_ctzll(n));
    r->roots[i] = power(psi, exponent, q);
    r->inverse_roots[i] = power(psi, 2 * n - exponent, q);
  }
}

void ring_free(ring *r) {
  free(r->roots);
  free(r->inverse_roots);
}

static void forward(const ring *r, uint64_t *a) {
  for (size_t i = 0; i < r->n; i++)
    a[i] %= r->q;
  for (size_t groups = 1, half = r->n / 2; half > 0; groups *= 2, half /= 2)
    for (size_t i = 0; i < groups; i++) {
      uint64_t w = r->roots[groups + i], *x = a + 2 * i * half;
      for (size_t j = 0; j < half; j++) {
        uint64_t u = x[j], v = mul(x[j + half], w, r->q);
        x[j] = add(u, v, r->q);
        x[j + half] = sub(u, v, r->q);
      }
    }
}

static void backward(const ring *r, uint64_t *a) {
  for (size_t groups = r->n / 2, half = 1; groups > 0; groups /= 2, half *= 2)
    for (size_t i = 0; i < groups; i++) {
      uint64_t w = r->inverse_roots[groups + i], *x = a + 2 * i * half;
      for (size_t j = 0; j < half; j++) {
        uint64_t u = x[j], v = x[j + half];
        x[j] = add(u, v, r->q);
        x[j + half] = mul(sub(u, v, r->q), w, r->q);
      }
    }
  for (size_t i = 0; i < r->n; i++)
    a[i] = mul(a[i], r->n_inverse, r->q);
}

void ring_multiply(const ring *r, uint64_t *a, uint64_t *b) {
  forward(r, a);
  forward(r, b);
  for (size_t i = 0; i < r->n; i++)
    a[i] = mul(a[i], b[i], r->q);
  backward(r, a);
}
