// Arithmetic modulo the P-256 prime's group order, which has no special form.

#include "field.h"

typedef unsigned _BitInt(512) wide;

static constexpr fe P =
    0xffffffff00000000ffffffffffffffffbce6faada7179e84f3b9cac2fc632551uwb;

// Both versions of a function must share this.
static unsigned products;

fe fe_add(fe a, fe b) { return ((wide)a + b) % P; }
fe fe_sub(fe a, fe b) { return ((wide)a + 2 * (wide)P - b) % P; }

fe fe_mul(fe a, fe b) {
  ++products;
  return (wide)a * b % P;
}

unsigned fe_count(void) { return products; }
