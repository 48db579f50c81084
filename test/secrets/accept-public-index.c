// A table of field values is scanned for a secret index. The same code reads
// just one entry for a public index.
//
// RUN: %check indexes %s
// RUN: %check timing %s --verdict

#include <modfold.h>

typedef unsigned _BitInt(256) fe;
typedef unsigned _BitInt(512) wide;
static constexpr fe P = ((wide)1 << 255) - 19;

static fe power(fe x, unsigned e) {
  fe table[16] = {1};
  for (int i = 1; i < 16; i++)
    table[i] = (wide)table[i - 1] * x % P;
  return table[e & 15];
}

void run(MODFOLD_SECRET fe *out, MODFOLD_SECRET const unsigned *key,
         MODFOLD_PUBLIC const fe *in) {
  *out = power(*in, *key);
}

void verify(MODFOLD_PUBLIC fe *out, const void *, MODFOLD_PUBLIC const fe *in) {
  *out = power(in[0], in[1]);
}
