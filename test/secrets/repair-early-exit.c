// A loop with a public bound runs to that bound, whatever its secret `return`
// or `break` says. `memcmp` does too, and keeps the sign of its result.
//
// RUN: %check timing %s

#include <modfold.h>
#include <stdint.h>
#include <string.h>

static bool equal(const uint8_t *a, const uint8_t *b, size_t n) {
  for (size_t i = 0; i < n; i++)
    if (a[i] != b[i])
      return false;
  return true;
}

static int length_without_zeros(const uint8_t *block) {
  int n;
  for (n = 16; n > 0; n--)
    if (block[n - 1])
      break;
  return n;
}

// Clang leaves the scope of `value` through a block that all ways share.
static int decode(uint8_t *out, const uint8_t *text, size_t bits) {
  static const char *digits = "0123456789abcdef";
  for (size_t i = 0; i < bits / 8; i++) {
    int value = text[i] - 9;
    if (value < 0)
      return -1;
    *out++ = digits[value & 15];
  }
  return 0;
}

static void increment(uint8_t *copy, uint8_t *counter, size_t bits) {
  for (size_t i = 0; i < bits / 8; i++)
    if (++counter[i])
      break;
  memcpy(copy, counter, bits / 8);
}

#ifdef __OPTIMIZE__
static void halve(size_t *half, size_t i) { *half = i / 2; }
#else // An index that a callee writes after the exit is refused at -O0.
#define halve(half, i) (*(half) = (i) / 2)
#endif

static int scattered(const uint8_t *key, const uint8_t *in) {
  int sum = 0;
  for (size_t i = 0; i < 8;) {
    size_t half;
    halve(&half, i++);
    if (key[half] > 240)
      return sum;
    if (key[i] & 1)
      continue;
    if (in[i] == 2)
      break;
    sum += key[i];
  }
  return -sum;
}

void run(MODFOLD_SECRET uint8_t *out, MODFOLD_SECRET const uint8_t *key,
         MODFOLD_PUBLIC const uint8_t *in) {
  size_t n = 12 + (in[0] & 15);
  for (int i = 0; i < 256; i += 32) {
    int order = memcmp(key + i, in + i, n);
    out[i] = equal(key + i, in + i, n);
    out[i + 1] = length_without_zeros(key + i);
    out[i + 2] = (order > 0) - (order < 0);
  }
  out[257] = scattered(key, in);
  out[256] = decode(out + 300, key, 8 * n);
  increment(out + 400, out + 300, 8 * n);
}
