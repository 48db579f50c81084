// Code on secret residues, in which stock Clang finds divisions or branches.
#include <stdint.h>

enum { Q = 3329, Dsa = 8380417, N = 40 };

typedef struct {
  uint16_t a[N], b[N];
} Secrets;

typedef struct {
  uint16_t r[N];
} Result;

// KyberSlash: compression divides a secret by Q.
void compress(Result *out, const Secrets *in) {
  for (int i = 0; i < N; i++)
    out->r[i] = (((uint32_t)in->a[i] << 10) + Q / 2) / Q & 1023;
}

void encode_message(Result *out, const Secrets *in) {
  for (int i = 0; i < N / 8; i++) {
    out->r[i] = 0;
    for (int j = 0; j < 8; j++) {
      int16_t t = (int16_t)in->a[8 * i + j];
      t = (int16_t)(t + (t >> 15 & Q));
      out->r[i] |= ((t * 2 + Q / 2) / Q & 1) << j;
    }
  }
}

// Clangover: a mask spreads each bit of a message.
void decode_message(Result *out, const Secrets *in) {
  const uint8_t *message = (const uint8_t *)in->a;
  for (int i = 0; i < N / 8; i++)
    for (int j = 0; j < 8; j++) {
      int16_t mask = (int16_t)-(message[i] >> j & 1);
      out->r[8 * i + j] = mask & (Q + 1) / 2;
    }
}

void butterflies(Result *out, const Secrets *in) {
  for (int i = 0; i < N / 2; i++) {
    uint32_t u = in->a[i] % Q, t = (uint32_t)in->a[i + N / 2] * in->b[i] % Q;
    out->r[i] = u + t >= Q ? u + t - Q : u + t;
    out->r[i + N / 2] = u < t ? u + Q - t : u - t;
  }
}

void centre(Result *out, const Secrets *in) {
  for (int i = 0; i < N; i++) {
    int x = in->a[i] % Q;
    x = x > Q / 2 ? x - Q : x;
    out->r[i] = x < 0 ? -x : x;
  }
}

void signed_products(Result *out, const Secrets *in) {
  for (int i = 0; i < N; i++) {
    int32_t x = (int16_t)in->a[i] * 251, y = (int16_t)in->b[i] * 253;
    int32_t t = (int32_t)((int64_t)x * y % Dsa);
    out->r[i] = t < 0 ? t + Dsa : t;
  }
}

void fixed_mask(Result *out, const Secrets *in) {
  uint16_t mask = -(in->b[0] & 1);
  for (int i = 0; i < N; i++) {
    uint16_t x = in->a[i], product = (uint32_t)x * in->b[i] % Q;
    out->r[i] = x ^ (mask & (x ^ product));
  }
}

void fixed_select(Result *out, const Secrets *in) {
  bool negates = in->b[0] & 1;
  for (int i = 0; i < N; i++) {
    uint16_t x = (uint32_t)in->a[i] * in->b[i] % Q;
    out->r[i] = negates ? (Q - x) % Q : x;
  }
}

void dot_product(Result *out, const Secrets *in) {
  uint32_t sum = 0;
  for (int i = 0; i < N; i++)
    sum = (sum + (uint32_t)in->a[i] * in->b[i]) % Q;
  out->r[0] = sum;
}

// A loop must not be cut where its counter passes a secret.
void secret_bound(Result *out, const Secrets *in) {
  unsigned bound = in->b[1] % 64;
  for (unsigned i = 0; i < N; i++) {
    uint32_t x = in->a[i], y = in->b[i];
    if (i < bound)
      x = x * y % Q;
    out->r[i] = x;
  }
}

// The modulus is public, and the compiler does not know it.
uint32_t modulus = 40961;

void run_time(Result *out, const Secrets *in) {
  uint32_t m = modulus;
  for (int i = 0; i < N; i++) {
    uint32_t x = (uint32_t)in->a[i] * in->b[i] % m;
    out->r[i] = (x > m / 2 ? m - x : x) + in->a[i] / m;
  }
}

static void (*const Parts[])(Result *, const Secrets *) = {
    compress,    encode_message,  decode_message, butterflies,
    centre,      signed_products, fixed_mask,     fixed_select,
    dot_product, secret_bound,    run_time};
enum { Count = sizeof Parts / sizeof *Parts };
const unsigned out_size = sizeof(Result) * Count;

void run(Result *out, const Secrets *in) {
  for (int i = 0; i < Count; i++)
    Parts[i](out + i, in);
}
