#include "tower.h"

typedef unsigned _BitInt(768) wide;

static fp add(fp a, fp b) { return ((wide)a + b) % P; }
static fp sub(fp a, fp b) { return ((wide)a + P - b) % P; }
static fp mul(fp a, fp b) { return (wide)a * b % P; }

void fp2_add(fp2 *r, const fp2 *a, const fp2 *b) {
  *r = (fp2){add(a->re, b->re), add(a->im, b->im)};
}
void fp2_sub(fp2 *r, const fp2 *a, const fp2 *b) {
  *r = (fp2){sub(a->re, b->re), sub(a->im, b->im)};
}

void fp2_mul(fp2 *r, const fp2 *a, const fp2 *b) {
  fp rr = mul(a->re, b->re), ii = mul(a->im, b->im);
  fp cross = mul(add(a->re, a->im), add(b->re, b->im));
  *r = (fp2){sub(rr, ii), sub(cross, add(rr, ii))};
}

// Multiplies by 1 + i.
static void fp2_mul_xi(fp2 *r, const fp2 *a) {
  *r = (fp2){sub(a->re, a->im), add(a->re, a->im)};
}

void fp6_add(fp6 *r, const fp6 *a, const fp6 *b) {
  for (int i = 0; i < 3; i++)
    fp2_add(&r->c[i], &a->c[i], &b->c[i]);
}

void fp6_sub(fp6 *r, const fp6 *a, const fp6 *b) {
  for (int i = 0; i < 3; i++)
    fp2_sub(&r->c[i], &a->c[i], &b->c[i]);
}

// r = a_i b_j + a_j b_i, given the products t_k = a_k b_k.
static void cross_term(fp2 *r, const fp6 *a, const fp6 *b, const fp2 t[3],
                       int i, int j) {
  fp2 x, y;
  fp2_add(&x, &a->c[i], &a->c[j]);
  fp2_add(&y, &b->c[i], &b->c[j]);
  fp2_mul(r, &x, &y);
  fp2_sub(r, r, &t[i]);
  fp2_sub(r, r, &t[j]);
}

void fp6_mul(fp6 *r, const fp6 *a, const fp6 *b) {
  fp2 t[3], c0, c1, c2, top;
  for (int i = 0; i < 3; i++)
    fp2_mul(&t[i], &a->c[i], &b->c[i]);
  cross_term(&c0, a, b, t, 1, 2);
  cross_term(&c1, a, b, t, 0, 1);
  cross_term(&c2, a, b, t, 0, 2);
  fp2_mul_xi(&c0, &c0);
  fp2_mul_xi(&top, &t[2]);
  fp2_add(&r->c[0], &c0, &t[0]);
  fp2_add(&r->c[1], &c1, &top);
  fp2_add(&r->c[2], &c2, &t[1]);
}

static void fp6_mul_v(fp6 *r, const fp6 *a) {
  fp2 top;
  fp2_mul_xi(&top, &a->c[2]);
  *r = (fp6){{top, a->c[0], a->c[1]}};
}

void fp12_mul(fp12 *r, const fp12 *a, const fp12 *b) {
  fp6 low, high, x, y;
  fp6_mul(&low, &a->c[0], &b->c[0]);
  fp6_mul(&high, &a->c[1], &b->c[1]);
  fp6_add(&x, &a->c[0], &a->c[1]);
  fp6_add(&y, &b->c[0], &b->c[1]);
  fp6_mul(&x, &x, &y);
  fp6_sub(&x, &x, &low);
  fp6_sub(&r->c[1], &x, &high);
  fp6_mul_v(&high, &high);
  fp6_add(&r->c[0], &low, &high);
}

void fp12_sqr(fp12 *r, const fp12 *a) {
  fp6 product, x, y;
  fp6_mul(&product, &a->c[0], &a->c[1]);
  fp6_add(&x, &a->c[0], &a->c[1]);
  fp6_mul_v(&y, &a->c[1]);
  fp6_add(&y, &y, &a->c[0]);
  fp6_mul(&x, &x, &y);
  fp6_sub(&x, &x, &product);
  fp6_mul_v(&y, &product);
  fp6_sub(&r->c[0], &x, &y);
  fp6_add(&r->c[1], &product, &product);
}
