// Branches, `&&` and `||` on bytes that come from a secret are removed, also
// when the secret arrives through a call and through memory.
//
// RUN: %check timing %s
// RUN: %check timing %s --targets aarch64,cortex-m4,riscv64 --levels O0,O2

#include <modfold.h>
#include <stdint.h>

struct decoder {
  uint8_t digit, errors;
};

[[gnu::noinline]] static void decode(struct decoder *d) {
  uint8_t c = d->digit;
  if (c >= '0' && c <= '9')
    d->digit = c - '0';
  else if ((c >= 'a' && c <= 'f') || (c >= 'A' && c <= 'F'))
    d->digit = (c | 32) - 'a' + 10;
  else
    d->errors++;
}

void run(MODFOLD_SECRET uint8_t *out, MODFOLD_SECRET const uint8_t *key) {
  struct decoder d = {};
  for (int i = 0; i < 64; i++) {
    d.digit = key[i];
    decode(&d);
    out[i] = d.digit;
  }
  out[64] = d.errors;
}
