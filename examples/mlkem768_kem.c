// The whole of ML-KEM-768 (FIPS 203) with its own SHA-3 and SHAKE (FIPS 202),
// written as the standards' pseudocode has it. run() makes a key, encapsulates
// and decapsulates.
//   in:  d || z || m (32 each)
//   out: ciphertext (1088) || the sender's key (32) || the receiver's key (32)
#include "../include/modfold.h"
#include <stdint.h>
#include <string.h>

enum { N = 256, Q = 3329, K = 3, ETA = 2, DU = 10, DV = 4 };
enum { EK_BYTES = 384 * K + 32, CIPHERTEXT_BYTES = 32 * (DU * K + DV) };

typedef struct {
  MODFOLD_SECRET uint8_t dk_pke[384 * K];
  MODFOLD_PUBLIC uint8_t ek[EK_BYTES], ek_hash[32];
  MODFOLD_SECRET uint8_t z[32];
} decapsulation_key;

// FIPS 202.

typedef struct {
  uint64_t a[25];
  size_t rate, position;
} sponge;

static uint64_t rotate(uint64_t x, unsigned n) {
  return x << (n & 63) | x >> (-n & 63);
}

static void keccak(uint64_t a[25]) {
  static const uint8_t rho[25] = {0,  1, 62, 28, 27, 36, 44, 6,  55,
                                  20, 3, 10, 43, 25, 39, 41, 45, 15,
                                  21, 8, 18, 2,  61, 56, 14};
  uint8_t feedback = 1;
  for (int round = 0; round < 24; round++) {
    uint64_t c[5], b[25];
#pragma GCC unroll 5
    for (int x = 0; x < 5; x++)
      c[x] = a[x] ^ a[x + 5] ^ a[x + 10] ^ a[x + 15] ^ a[x + 20];
#pragma GCC unroll 25
    for (int i = 0; i < 25; i++) {
      int x = i % 5, y = i / 5;
      uint64_t theta = a[i] ^ c[(x + 4) % 5] ^ rotate(c[(x + 1) % 5], 1);
      b[y + 5 * ((2 * x + 3 * y) % 5)] = rotate(theta, rho[i]);
    }
#pragma GCC unroll 25
    for (int i = 0; i < 25; i++) {
      int row = i / 5 * 5;
      a[i] = b[i] ^ (~b[row + (i + 1) % 5] & b[row + (i + 2) % 5]);
    }
    for (int j = 0; j < 7; j++) {
      a[0] ^= (uint64_t)(feedback & 1) << ((1 << j) - 1);
      feedback = feedback << 1 ^ (feedback >> 7) * 0x71;
    }
  }
}

static void add_byte(sponge *s, size_t at, uint8_t byte) {
  s->a[at / 8] ^= (uint64_t)byte << 8 * (at % 8);
}

static void absorb(sponge *s, const uint8_t *bytes, size_t size) {
  for (size_t i = 0; i < size; i++) {
    add_byte(s, s->position++, bytes[i]);
    if (s->position == s->rate) {
      keccak(s->a);
      s->position = 0;
    }
  }
}

static void pad(sponge *s, uint8_t suffix) {
  add_byte(s, s->position, suffix);
  add_byte(s, s->rate - 1, 0x80);
  s->position = s->rate;
}

static void squeeze(sponge *s, uint8_t *bytes, size_t size) {
  for (size_t i = 0; i < size; i++, s->position++) {
    if (s->position == s->rate) {
      keccak(s->a);
      s->position = 0;
    }
    bytes[i] = s->a[s->position / 8] >> 8 * (s->position % 8);
  }
}

enum { SHA3 = 0x06, SHAKE = 0x1f };

// Hashes x || y.
static void hash(uint8_t *out, size_t size, size_t rate, uint8_t suffix,
                 const uint8_t *x, size_t x_size, const uint8_t *y,
                 size_t y_size) {
  sponge s = {.rate = rate};
  absorb(&s, x, x_size);
  absorb(&s, y, y_size);
  pad(&s, suffix);
  squeeze(&s, out, size);
}

// FIPS 203, section 4.

typedef struct {
  uint16_t c[N];
} poly;

static uint16_t add(uint32_t a, uint32_t b) { return (a + b) % Q; }
static uint16_t sub(uint32_t a, uint32_t b) { return (a + Q - b) % Q; }
static uint16_t mul(uint32_t a, uint32_t b) { return a * b % Q; }

static void byte_encode(uint8_t *bytes, const poly *f, int d) {
  uint32_t bits = 0;
  for (int i = 0, count = 0; i < N; i++) {
    bits |= (uint32_t)f->c[i] << count;
    for (count += d; count >= 8; count -= 8, bits >>= 8)
      *bytes++ = bits;
  }
}

static void byte_decode(poly *f, const uint8_t *bytes, int d) {
  uint32_t bits = 0;
  for (int i = 0, count = 0; i < N; i++, count -= d, bits >>= d) {
    for (; count < d; count += 8)
      bits |= (uint32_t)*bytes++ << count;
    f->c[i] = bits & ((1 << d) - 1);
    if (f->c[i] >= Q)
      f->c[i] -= Q;
  }
}

static void compress(uint8_t *bytes, poly f, int d) {
  for (int i = 0; i < N; i++)
    f.c[i] = (((uint32_t)f.c[i] << d) + Q / 2) / Q & ((1 << d) - 1);
  byte_encode(bytes, &f, d);
}

static void decompress(poly *f, const uint8_t *bytes, int d) {
  byte_decode(f, bytes, d);
  for (int i = 0; i < N; i++)
    f->c[i] = ((uint32_t)f->c[i] * Q + (1 << (d - 1))) >> d;
}

static void sample_ntt(poly *a, const uint8_t rho[32], uint8_t j, uint8_t i) {
  sponge s = {.rate = 168};
  absorb(&s, rho, 32);
  absorb(&s, (uint8_t[]){j, i}, 2);
  pad(&s, SHAKE);
  for (int count = 0; count < N;) {
    uint8_t c[3];
    squeeze(&s, c, 3);
    uint16_t d1 = c[0] + 256 * (c[1] % 16), d2 = c[1] / 16 + 16 * c[2];
    if (d1 < Q)
      a->c[count++] = d1;
    if (d2 < Q && count < N)
      a->c[count++] = d2;
  }
}

static void sample_noise(poly *f, const uint8_t seed[32], uint8_t nonce) {
  uint8_t b[64 * ETA];
  hash(b, sizeof b, 136, SHAKE, seed, 32, &nonce, 1);
  for (int i = 0; i < N; i++) {
    int bits = b[i / 2] >> 4 * (i % 2);
    int x = (bits & 1) + (bits >> 1 & 1), y = (bits >> 2 & 1) + (bits >> 3 & 1);
    f->c[i] = x >= y ? x - y : x - y + Q;
  }
}

// 17 to the power of each number of seven bits, read backwards (appendix A).
static const uint16_t zetas[128] = {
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
    1722, 1212, 1874, 1029, 2110, 2935, 885,  2154};

static void ntt(poly *f) {
  for (int len = 128, i = 1; len >= 2; len /= 2)
    for (int start = 0; start < N; start += 2 * len) {
      uint16_t zeta = zetas[i++];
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
      uint16_t zeta = zetas[i--];
      for (int j = start; j < start + len; j++) {
        uint16_t t = f->c[j];
        f->c[j] = add(t, f->c[j + len]);
        f->c[j + len] = mul(zeta, sub(f->c[j + len], t));
      }
    }
  for (int j = 0; j < N; j++)
    f->c[j] = mul(f->c[j], 3303);
}

static poly dot_product(const poly f[K], const poly g[K]) {
  poly h = {};
  for (int k = 0; k < K; k++)
    for (int i = 0; i < N / 2; i++) {
      uint16_t gamma = i % 2 ? Q - zetas[64 + i / 2] : zetas[64 + i / 2];
      uint16_t a0 = f[k].c[2 * i], a1 = f[k].c[2 * i + 1];
      uint16_t b0 = g[k].c[2 * i], b1 = g[k].c[2 * i + 1];
      h.c[2 * i] = add(h.c[2 * i], add(mul(a0, b0), mul(mul(a1, b1), gamma)));
      h.c[2 * i + 1] = add(h.c[2 * i + 1], add(mul(a0, b1), mul(a1, b0)));
    }
  return h;
}

static void add_to(poly *f, const poly *g) {
  for (int i = 0; i < N; i++)
    f->c[i] = add(f->c[i], g->c[i]);
}

// FIPS 203, section 5.

static void pke_generate(uint8_t *ek, uint8_t *dk, const uint8_t d[32]) {
  uint8_t seeds[64], *rho = seeds, *sigma = seeds + 32;
  hash(seeds, 64, 72, SHA3, d, 32, (uint8_t[]){K}, 1);
  modfold_declassify_memory(rho, 32);
  poly s[K], row[K], e;
  for (int i = 0; i < K; i++) {
    sample_noise(&s[i], sigma, i);
    ntt(&s[i]);
    byte_encode(dk + 384 * i, &s[i], 12);
  }
  for (int i = 0; i < K; i++) {
    for (int j = 0; j < K; j++)
      sample_ntt(&row[j], rho, j, i);
    sample_noise(&e, sigma, K + i);
    ntt(&e);
    poly t = dot_product(row, s);
    add_to(&t, &e);
    modfold_declassify_memory(&t, sizeof t);
    byte_encode(ek + 384 * i, &t, 12);
  }
  memcpy(ek + 384 * K, rho, 32);
}

static void pke_encrypt(uint8_t *c, const uint8_t *ek, const uint8_t m[32],
                        const uint8_t r[32]) {
  poly y[K], row[K], e;
  for (int i = 0; i < K; i++) {
    sample_noise(&y[i], r, i);
    ntt(&y[i]);
  }
  for (int i = 0; i < K; i++) {
    for (int j = 0; j < K; j++)
      sample_ntt(&row[j], ek + 384 * K, i, j);
    poly u = dot_product(row, y);
    inverse_ntt(&u);
    sample_noise(&e, r, K + i);
    add_to(&u, &e);
    compress(c + 32 * DU * i, u, DU);
  }
  for (int i = 0; i < K; i++)
    byte_decode(&row[i], ek + 384 * i, 12);
  poly v = dot_product(row, y);
  inverse_ntt(&v);
  sample_noise(&e, r, 2 * K);
  add_to(&v, &e);
  decompress(&e, m, 1);
  add_to(&v, &e);
  compress(c + 32 * DU * K, v, DV);
}

static void pke_decrypt(uint8_t m[32], const uint8_t *dk, const uint8_t *c) {
  poly u[K], s[K], v;
  for (int i = 0; i < K; i++) {
    decompress(&u[i], c + 32 * DU * i, DU);
    ntt(&u[i]);
    byte_decode(&s[i], dk + 384 * i, 12);
  }
  decompress(&v, c + 32 * DU * K, DV);
  poly w = dot_product(s, u);
  inverse_ntt(&w);
  for (int i = 0; i < N; i++)
    w.c[i] = sub(v.c[i], w.c[i]);
  compress(m, w, 1);
}

// FIPS 203, section 6. The caller supplies the random bytes d, z and m, and
// makes the input checks of section 7.

void mlkem_generate(decapsulation_key *dk, MODFOLD_SECRET const uint8_t d[32],
                    MODFOLD_SECRET const uint8_t z[32]) {
  pke_generate(dk->ek, dk->dk_pke, d);
  hash(dk->ek_hash, 32, 136, SHA3, dk->ek, EK_BYTES, nullptr, 0);
  memcpy(dk->z, z, 32);
}

void mlkem_encapsulate(MODFOLD_SECRET uint8_t key[32],
                       uint8_t c[CIPHERTEXT_BYTES],
                       MODFOLD_PUBLIC const uint8_t ek[EK_BYTES],
                       MODFOLD_SECRET const uint8_t m[32]) {
  uint8_t ek_hash[32], key_and_r[64];
  hash(ek_hash, 32, 136, SHA3, ek, EK_BYTES, nullptr, 0);
  hash(key_and_r, 64, 72, SHA3, m, 32, ek_hash, 32);
  pke_encrypt(c, ek, m, key_and_r + 32);
  modfold_declassify_memory(c, CIPHERTEXT_BYTES);
  memcpy(key, key_and_r, 32);
}

void mlkem_decapsulate(MODFOLD_SECRET uint8_t key[32],
                       const decapsulation_key *dk,
                       MODFOLD_PUBLIC const uint8_t c[CIPHERTEXT_BYTES]) {
  uint8_t m[32], key_and_r[64], rejection[32], again[CIPHERTEXT_BYTES];
  pke_decrypt(m, dk->dk_pke, c);
  hash(key_and_r, 64, 72, SHA3, m, 32, dk->ek_hash, 32);
  hash(rejection, 32, 136, SHAKE, dk->z, 32, c, CIPHERTEXT_BYTES);
  pke_encrypt(again, dk->ek, m, key_and_r + 32);
  if (memcmp(c, again, CIPHERTEXT_BYTES) != 0)
    memcpy(key_and_r, rejection, 32);
  memcpy(key, key_and_r, 32);
}

const size_t in_size = 96, out_size = CIPHERTEXT_BYTES + 64;

void run(uint8_t *out, MODFOLD_SECRET const uint8_t *in) {
  decapsulation_key dk;
  uint8_t c[CIPHERTEXT_BYTES];
  mlkem_generate(&dk, in, in + 32);
  mlkem_encapsulate(out + CIPHERTEXT_BYTES, c, dk.ek, in + 64);
  mlkem_decapsulate(out + CIPHERTEXT_BYTES + 32, &dk, c);
  memcpy(out, c, CIPHERTEXT_BYTES);
}
