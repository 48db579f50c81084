// A dependent chain of multiplications modulo a dense 256-bit prime, the one of
// brainpoolP256r1.
//   in:  x (32) || y (32) || p (32), little endian; p is there for the peers
//   out: x * y^CHAIN_LENGTH mod p (32)
#include <stdint.h>
#include <string.h>

typedef unsigned _BitInt(256) fe;
typedef unsigned _BitInt(512) wide;

static constexpr fe P =
    0xa9fb57dba1eea9bc3e660a909d838d726e3bf623d52620282013481d1f6e5377uwb;

void run(uint8_t *out, const uint8_t *in) {
  fe x, y;
  memcpy(&x, in, sizeof x);
  memcpy(&y, in + sizeof x, sizeof y);
  // The plugin would otherwise step by a power of y, with fewer products.
#pragma clang loop unroll(disable) vectorize(disable)
  for (int i = 0; i < CHAIN_LENGTH; i++)
    x = (wide)x * y % P;
  memcpy(out, &x, sizeof x);
}
