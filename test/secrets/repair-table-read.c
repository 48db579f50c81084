// An S-box of known size is read without an address that depends on the secret.
//
// RUN: %check timing %s
// RUN: %check timing %s --targets aarch64,armv7,riscv64 --levels O2

#include <modfold.h>
#include <stdint.h>

#define S1(x) (uint8_t)((x) * (x) * (x) * 29 + (x) * 77 + ((x) >> 3) ^ 0x63)
#define S4(x) S1(x), S1((x) + 1), S1((x) + 2), S1((x) + 3)
#define S16(x) S4(x), S4((x) + 4), S4((x) + 8), S4((x) + 12)
#define S64(x) S16(x), S16((x) + 16), S16((x) + 32), S16((x) + 48)
static const uint8_t sbox[256] = {S64(0), S64(64), S64(128), S64(192)};

static uint8_t substitute(uint8_t x) { return sbox[x]; }

void run(MODFOLD_SECRET uint8_t *out, MODFOLD_SECRET const uint8_t *key,
         MODFOLD_PUBLIC const uint8_t *in) {
  for (int i = 0; i < 16; i++)
    out[i] = substitute(substitute(in[i] ^ key[i]) ^ key[16 + i]);
}
