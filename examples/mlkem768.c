// The ring arithmetic of ML-KEM-768 encryption, as FIPS 203 states it:
// u = Compress_10(A y + e) over Z_q[X] / (X^256 + 1), with q = 3329.
//   in:  A (9 polynomials, by rows) || y (3) || e (3); a coefficient is two
//   bytes,
//        little endian, of which the low 12 bits are taken modulo q
//   out: u (3 polynomials), two bytes a coefficient
#include "../include/modfold.h"
#include <stddef.h>
#include <stdint.h>

enum { N = 256, K = 3, Q = 3329, POLY_BYTES = 2 * N };
const size_t in_size = (K * K + 2 * K) * POLY_BYTES, out_size = K * POLY_BYTES;

typedef struct {
  uint16_t c[N];
} poly;

// 17^BitRev7(i) and 17^(2 BitRev7(i) + 1).
static const uint16_t ZETAS[128] = {
    1,    1729, 2580, 3289, 2642, 630,  1897, 848,  1062, 1919, 193,  797,
    2786, 3260, 569,  1746, 296,  2447, 1339, 1476, 3046, 56,   2240, 1333,
    1426, 2094, 535,  2882, 2393, 2879, 1974, 821,  289,  331,  3253, 1756,
    1197, 2304, 2277, 2055, 650,  1977, 2513, 632,  2865, 33,   1320, 1915,
    2319, 1435, 807,  452,  1438, 2868, 1534, 2402, 2647, 2617, 1481, 648,
    2474, 3110, 1227, 910,  17,   2761, 583,  2649, 1637, 723,  2288, 1100,
    1409, 2662, 3281, 233,  756,  2156, 3015, 3050, 1703, 1651, 2789, 1789,
    1847, 952,  1461, 2687, 939,  2308, 2437, 2388, 733,  2337, 268,  641,
    1584, 2298, 2037, 3220, 375,  2549, 2090, 1645, 1063, 319,  2773, 757,
    2099, 561,  2466, 2594, 2804, 1092, 403,  1026, 1143, 2150, 2775, 886,
    1722, 1212, 1874, 1029, 2110, 2935, 885,  2154,
};
static const uint16_t GAMMAS[128] = {
    17,   3312, 2761, 568,  583,  2746, 2649, 680,  1637, 1692, 723,  2606,
    2288, 1041, 1100, 2229, 1409, 1920, 2662, 667,  3281, 48,   233,  3096,
    756,  2573, 2156, 1173, 3015, 314,  3050, 279,  1703, 1626, 1651, 1678,
    2789, 540,  1789, 1540, 1847, 1482, 952,  2377, 1461, 1868, 2687, 642,
    939,  2390, 2308, 1021, 2437, 892,  2388, 941,  733,  2596, 2337, 992,
    268,  3061, 641,  2688, 1584, 1745, 2298, 1031, 2037, 1292, 3220, 109,
    375,  2954, 2549, 780,  2090, 1239, 1645, 1684, 1063, 2266, 319,  3010,
    2773, 556,  757,  2572, 2099, 1230, 561,  2768, 2466, 863,  2594, 735,
    2804, 525,  1092, 2237, 403,  2926, 1026, 2303, 1143, 2186, 2150, 1179,
    2775, 554,  886,  2443, 1722, 1607, 1212, 2117, 1874, 1455, 1029, 2300,
    2110, 1219, 2935, 394,  885,  2444, 2154, 1175,
};

static uint16_t add(uint16_t a, uint16_t b) { return ((uint32_t)a + b) % Q; }
static uint16_t sub(uint16_t a, uint16_t b) {
  return ((uint32_t)a + Q - b) % Q;
}
static uint16_t mul(uint16_t a, uint16_t b) { return (uint32_t)a * b % Q; }

static void ntt(poly *f) {
  for (int len = 128, i = 1; len >= 2; len /= 2)
    for (int start = 0; start < N; start += 2 * len) {
      uint16_t zeta = ZETAS[i++];
      for (int j = start; j < start + len; j++) {
        uint16_t t = mul(zeta, f->c[j + len]);
        f->c[j + len] = sub(f->c[j], t);
        f->c[j] = add(f->c[j], t);
      }
    }
}

static void inverse_ntt(poly *f) {
  for (int len = 2, i = 127; len <= 128; len *= 2)
    for (int start = 0; start < N; start += 2 * len) {
      uint16_t zeta = ZETAS[i--];
      for (int j = start; j < start + len; j++) {
        uint16_t t = f->c[j];
        f->c[j] = add(t, f->c[j + len]);
        f->c[j + len] = mul(zeta, sub(f->c[j + len], t));
      }
    }
  for (int j = 0; j < N; j++)
    f->c[j] = mul(f->c[j], 3303);
}

// h += f g, all three transformed.
static void multiply_add(poly *h, const poly *f, const poly *g) {
  for (int i = 0; i < N / 2; i++) {
    uint16_t a0 = f->c[2 * i], a1 = f->c[2 * i + 1], b0 = g->c[2 * i],
             b1 = g->c[2 * i + 1];
    h->c[2 * i] =
        add(h->c[2 * i], add(mul(a0, b0), mul(mul(a1, b1), GAMMAS[i])));
    h->c[2 * i + 1] = add(h->c[2 * i + 1], add(mul(a0, b1), mul(a1, b0)));
  }
}

static uint16_t compress(uint16_t x) {
  return (((uint32_t)x << 10) + Q / 2) / Q % 1024;
}

static void load(poly *f, const uint8_t *bytes) {
  for (int i = 0; i < N; i++)
    f->c[i] = ((bytes[2 * i] | bytes[2 * i + 1] << 8) & 0xfff) % Q;
}

void run(uint8_t *out, MODFOLD_SECRET const uint8_t *in) {
  poly y[K], a, e;
  for (int j = 0; j < K; j++) {
    load(&y[j], in + (K * K + j) * POLY_BYTES);
    ntt(&y[j]);
  }
  for (int i = 0; i < K; i++, out += POLY_BYTES) {
    poly u = {};
    for (int j = 0; j < K; j++) {
      load(&a, in + (K * i + j) * POLY_BYTES);
      ntt(&a);
      multiply_add(&u, &a, &y[j]);
    }
    inverse_ntt(&u);
    load(&e, in + (K * K + K + i) * POLY_BYTES);
    for (int j = 0; j < N; j++) {
      uint16_t c = compress(add(u.c[j], e.c[j]));
      out[2 * j] = (uint8_t)c;
      out[2 * j + 1] = c >> 8;
    }
  }
}
