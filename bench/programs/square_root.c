// A square root modulo the prime of P-384, which is 3 modulo 4.
//   in:  x (48), little endian
//   out: x^((p + 1) / 4) mod p (48)
#include <stdint.h>
#include <string.h>

typedef unsigned _BitInt(384) fe;
typedef unsigned _BitInt(768) wide;

static constexpr fe P = -((fe)1 << 128) - ((fe)1 << 96) + ((fe)1 << 32) - 1;

void run(uint8_t *out, const uint8_t *in) {
  fe x, root = 1;
  memcpy(&x, in, sizeof x);
  for (fe e = (P + 1) / 4; e != 0; e >>= 1, x = (wide)x * x % P)
    if (e & 1)
      root = (wide)root * x % P;
  memcpy(out, &root, sizeof root);
}
