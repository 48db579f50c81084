// examples/modexp.h by NTL's PowerMod, which is not constant time.
#include "peer.h"
#include <NTL/ZZ.h>
#include <algorithm>
#include <vector>

static long Size;
static NTL::ZZ Base, Exponent, Modulus, Power;

// NTL's byte strings are little endian.
void prepare(const uint8_t *In, size_t InSize) {
  Size = InSize / 3;
  std::vector<uint8_t> Reversed(InSize);
  std::reverse_copy(In, In + InSize, Reversed.begin());
  ZZFromBytes(Modulus, &Reversed[0], Size);
  ZZFromBytes(Exponent, &Reversed[Size], Size);
  ZZFromBytes(Base, &Reversed[2 * Size], Size);
}

void run(uint8_t *, const uint8_t *) {
  PowerMod(Power, Base, Exponent, Modulus);
}

void collect(uint8_t *Out) {
  BytesFromZZ(Out, Power, Size);
  std::reverse(Out, Out + Size);
}
