// A dependent chain of one operation on the CSIDH-512 field.
//   in:  x (64) || y (64) || length of the chain (8), little endian
//   out: the last x (64)
#include <stdint.h>

typedef unsigned _BitInt(512) fp;
typedef unsigned _BitInt(1024) wide;

static constexpr fp P =
    0x65b48e8f740f89bffc8ab0d15e3e4c4ab42d083aedc88c425afbfcc69322c9cda7aac6c567f35507516730cc1f0b4f25c2721bf457aca8351b81b90533c6c87buwb;

[[maybe_unused]] static fp add(fp x, fp y) { return (x + y) % P; }
[[maybe_unused]] static fp subtract(fp x, fp y) { return (x + P - y) % P; }
[[maybe_unused]] static fp multiply(fp x, fp y) { return (wide)x * y % P; }
[[maybe_unused]] static fp square(fp x, fp) { return (wide)x * x % P; }

void run(fp *out, const fp *in) {
  fp x = in[0] % P, y = in[1] % P;
#pragma nounroll
  for (uint64_t left = *(const uint64_t *)&in[2]; left; left--)
    x = OPERATION(x, y);
  *out = x;
}
