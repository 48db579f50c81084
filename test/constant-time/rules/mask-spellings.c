// Each way of spreading a bit makes a mask, and none becomes a branch.
//
// RUN: %modfold -std=c23 -O1 %s -o %t && valgrind -q --error-exitcode=1 %t
// RUN: %modfold -std=c23 -O3 %s -o %t && valgrind -q --error-exitcode=1 %t

#include <assert.h>
#include <stdint.h>
#include <valgrind/memcheck.h>

static uint32_t equal(uint32_t a, uint32_t b) { return a == b; }
static uint32_t less(uint32_t a, uint32_t b) { return a < b; }
static uint32_t negate(const uint32_t *bit) { return -*bit; }
static void subtract(uint32_t *borrow, uint32_t a, uint32_t b) {
  *borrow = a < b;
}
static void spread(uint32_t *mask, uint32_t a, uint32_t b) {
  *mask = a < b ? ~0u : 0;
}
static uint8_t by_top_bit(uint32_t x) { return 0xff + (x >> 22); }
static uint8_t smear(uint8_t m) {
  m |= m << 1;
  m |= m << 2;
  return m | m << 4;
}

uint8_t out[16], first[16] = {1}, second[16] = {2};
volatile int n = 16;

// The mask is all ones if a is 1 and b is 2.
#define CHOOSE(name, mask)                                                     \
  [[gnu::noinline]] void name(uint32_t a, uint32_t b) {                        \
    uint32_t bit;                                                              \
    uint8_t m = (mask);                                                        \
    for (int i = 0, count = n; i < count; i++)                                 \
      out[i] = (first[i] & m) | (second[i] & ~m);                              \
  }

CHOOSE(complement, ~(uint32_t)(a < b) + 1)
CHOOSE(product, (a & 1) * 0xff)
CHOOSE(byte, a < b ? 0xff : 0)
CHOOSE(shifted, ((b & 1) - 1) >> 8)
CHOOSE(smeared, smear(a < b))
CHOOSE(joined, (equal(a, b) | less(b, a)) - 1)
CHOOSE(borrowed, (subtract(&bit, b, a), bit - 1))
CHOOSE(returned, (subtract(&bit, a, b), negate(&bit)))
CHOOSE(wrapped, UINT32_MAX + (a > b))
CHOOSE(raised, 0xff + (a > b))
CHOOSE(lowered, 0x100 - (a < b))
CHOOSE(written, (spread(&bit, a, b), bit))
CHOOSE(topmost, by_top_bit((b << 22) & 0x7fffff))
CHOOSE(chained, __builtin_subc(0, 0, a < b, &bit))

[[gnu::noinline]] void one_bit(uint32_t a, uint32_t b) {
  for (int i = 0, count = n; i < count; i++)
    out[i] = first[i] & (a < b);
}

// ML-KEM's decoding of a message.
[[gnu::noinline]] void scaled(uint32_t a, uint32_t b) {
  for (int i = 0, count = n; i < count; i++)
    out[i] = second[i] + (a >> i & 1) * 1665 % 256 + 126;
}

int main(void) {
  void (*const all[])(uint32_t, uint32_t) = {
      complement, product,  byte,    shifted, smeared, joined,
      borrowed,   returned, wrapped, raised,  lowered, written,
      topmost,    chained,  one_bit, scaled};
  for (unsigned i = 0; i < sizeof all / sizeof *all; i++) {
    uint32_t secret[] = {1, 2};
    VALGRIND_MAKE_MEM_UNDEFINED(secret, sizeof secret);
    all[i](secret[0], secret[1]);
    VALGRIND_MAKE_MEM_DEFINED(out, sizeof out);
    assert(out[0] == 1);
  }
}
