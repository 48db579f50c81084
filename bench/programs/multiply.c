// Full products of independent pairs of integers, LIMBS words each.
//   in:  PRODUCTS pairs, little endian
//   out: their products
#include <stdint.h>
#include <string.h>

typedef unsigned _BitInt(64 * LIMBS) factor;
typedef unsigned _BitInt(128 * LIMBS) product;

void run(uint8_t *out, const uint8_t *in) {
  for (int i = 0; i < PRODUCTS; i++) {
    factor a, b;
    memcpy(&a, in + 2 * i * sizeof a, sizeof a);
    memcpy(&b, in + (2 * i + 1) * sizeof b, sizeof b);
    product ab = (product)a * b;
    memcpy(out + i * sizeof ab, &ab, sizeof ab);
  }
}
