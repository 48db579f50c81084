// The algorithm of examples/csidh512.c on GMP's mpn layer.
#define LIMBS 8
#define ORDER (-1)
#define MODULUS                                                                \
  "65b48e8f740f89bffc8ab0d15e3e4c4ab42d083aedc88c425afbfcc69322c9cd"           \
  "a7aac6c567f35507516730cc1f0b4f25c2721bf457aca8351b81b90533c6c87b"
#include "gmp_field.h"

typedef struct {
  fp x, z;
} point;

void run(uint8_t *out, const uint8_t *in) {
  fp quarter, x = load(in + BYTES);
  mpn_add_1(quarter.w, P.w, LIMBS, 1);
  mpn_rshift(quarter.w, quarter.w, LIMBS, 2);
  fp a24 = mul(add(load(in + 2 * BYTES), (fp){{2}}), quarter);

  point r[2] = {{{{1}}, {}}, {x, {{1}}}};
  for (int i = 8 * BYTES - 1; i >= 0; i--) {
    int bit = in[i / 8] >> i % 8 & 1;
    point *p = &r[bit], *q = &r[!bit];
    fp a = add(p->x, p->z), aa = sqr(a), b = sub(p->x, p->z), bb = sqr(b),
       e = sub(aa, bb);
    fp da = mul(sub(q->x, q->z), a), cb = mul(add(q->x, q->z), b);
    *p = (point){mul(aa, bb), mul(e, add(bb, mul(a24, e)))};
    *q = (point){sqr(add(da, cb)), mul(x, sqr(sub(da, cb)))};
  }
  store(out, mul(r[0].x, invert(r[0].z)));
}
