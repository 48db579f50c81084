// LLVM 22's instruction selector crashes on a chain of three freezes, which the
// masks for these choices could make.
//
// RUN: %modfold -O2 --target=riscv32-linux-gnu -march=rv32gc_zbb -ffreestanding -I%root/include \
// RUN:   -c %s -o %t.o

#include <modfold.h>

typedef unsigned _BitInt(16) word;
typedef unsigned _BitInt(64) wide;
#define Q ((wide)12289)

void update(MODFOLD_SECRET word *p, MODFOLD_SECRET word *q,
            MODFOLD_SECRET word *r, MODFOLD_SECRET word factor) {
  for (unsigned i = 0; i < 8; i++)
    if (r[i] & 1)
      p[3 * i] = (wide)i * q[3 * i + 2] % Q;
    else
      p[3 * i + 2] = (wide)i * factor % Q + p[3 * i + 1] >= Q
                         ? (wide)i * factor % Q + p[3 * i + 1] - Q
                         : (wide)i * factor % Q + p[3 * i + 1];
}
