// What the two programs for 95-bit RSA share. Numbers are three 32-bit words,
// little endian, and a fourth of zero.
#include <stdint.h>

typedef struct {
  alignas(16) uint32_t words[4];
} number;

// The modulus is odd and above the base, and the exponent is not zero.
typedef struct {
  number base, exponent, modulus;
} request;

static bool bit(const number *x, int i) {
  return x->words[i / 32] >> i % 32 & 1;
}

static int top_bit(const number *x) {
  int word = 2;
  while (!x->words[word])
    word--;
  return 32 * word + 31 - __builtin_clz(x->words[word]);
}
