// A wide bit-field shares its word with other members, which may have no value.
//
// RUN: %modfold -std=gnu23 -O0 %s -o %t && %t
// RUN: %modfold -std=gnu23 -O2 %s -o %t && %t

#include "Inputs/common.h"

struct shared {
  u128 a : 100, b : 28;
};
static struct shared cleared;

KEEP static void set_all(struct shared *s) { s->a = ~(u128)0; }
KEEP static u64 get_all(struct shared *s) { return (u128)s->a % P; }
KEEP u64 all_ones(int twice) {
  struct shared s;
  set_all(&s);
  if (twice)
    set_all(&cleared);
  return get_all(&s) + get_all(&cleared);
}

static struct shared other;
KEEP static void set(struct shared *s, u128 x, int raw) {
  if (raw)
    s->a = x;
  else
    s->a = x * x % P;
}
KEEP static u64 get(struct shared *s) { return (u128)s->a % P; }
KEEP u64 chosen(int x) {
  struct shared s;
  set(&s, x, x);
  if (x > 5)
    set(&other, x, x - 6);
  return get(&s) + get(&other);
}

KEEP void soil_stack(void) {
  volatile char bytes[512];
  for (int i = 0; i < 512; i++)
    bytes[i] = 0x5a;
}

struct tagged {
  u128 a : 72;
  char tag;
};
KEEP void start(struct tagged *s) { *s = (struct tagged){0, 42}; }
KEEP int tag_of(struct tagged s) { return s.tag; }
KEEP int by_value(u128 x) {
  struct tagged s;
  start(&s);
  s.a = x * x % 1000000007;
  return tag_of(s);
}

int main(void) {
  soil_stack();
  assert(all_ones(zero) == (1UL << 39) - 1);
  soil_stack();
  assert(chosen(zero + 1) == 1);
  assert(by_value(zero + 123456) == 42);
}
