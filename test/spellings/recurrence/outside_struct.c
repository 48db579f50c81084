// A library's shape: a struct is copied in, worked on by a function that is not
// inlined, and copied out. Its bit-field starts uninitialised.
//
// RUN: %check(BRAINPOOL256 POLY1305)
#include "operations.h"
#include "step.h"

typedef struct {
  fe x, y;
} pair;

typedef struct {
  unsigned spare : 3, chosen : 1;
} flags;

[[gnu::noinline]] static void set(flags *f, unsigned bit) { f->chosen = bit; }

[[gnu::noinline]] static void advance(pair *p, fe k) { step(&p->x, &p->y, k); }

static void iterate(pair *result, const pair *start, const uint8_t *in) {
  pair p = *start;
  p.x %= P;
  p.y %= P;
  fe a = load(in, A), b = load(in, B);
  for (int i = 0; i < ROUNDS; i++) {
    flags f;
    set(&f, choice(in, i));
    advance(&p, f.chosen ? a : b);
  }
  *result = p;
}

static void (*volatile from_outside)(pair *, const pair *,
                                     const uint8_t *) = iterate;

void run(uint8_t *out, const uint8_t *in) {
  pair start = {load(in, X), load(in, Y)}, result;
  from_outside(&result, &start, in);
  store(out, result.x, result.y);
}
