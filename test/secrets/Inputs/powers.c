// Every product here is of secrets, which mutate.py relies on.
#include <modfold.h>

typedef unsigned _BitInt(256) fe;
typedef unsigned _BitInt(512) wide;
static constexpr fe P = ((wide)1 << 255) - 19;

void run(MODFOLD_SECRET fe *x, MODFOLD_PUBLIC unsigned count) {
  fe a = x[0] % P, b = x[1] % P, c = x[2] % P, d = x[3] % P;
  while (count--) {
    a = (wide)a * a % P;
    b = (wide)b * b % P;
    c = (wide)c * c % P;
    d = (wide)d * d % P;
  }
  x[0] = a, x[1] = b, x[2] = c, x[3] = d;
}
