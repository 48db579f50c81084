// A choice is protected if it fills a local buffer from which an operand is
// then cut or put together.
//
// RUN: %modfold -std=c23 -O0 %s -o %t && valgrind -q --error-exitcode=1 %t
// RUN: %modfold -std=c23 -O2 %s -o %t && valgrind -q --error-exitcode=1 %t

#include <assert.h>
#include <stdint.h>
#include <valgrind/memcheck.h>

typedef unsigned __int128 u128;

[[gnu::noinline]] static void pick_word(uint32_t *word, unsigned key) {
  if (key & 1)
    *word = 0x1005;
  else
    *word = key * 77 / 3;
}
static uint64_t masked(unsigned key, uint32_t x) {
  uint32_t word;
  pick_word(&word, key);
  return (word & 0xfff) * x % 3329;
}

[[gnu::noinline]] static void pick_bytes(uint8_t *bytes, unsigned key) {
  for (int i = 0; i < 16; i++)
    if (key & 1)
      bytes[i] = i == 8;
    else
      bytes[i] = i ? 0 : key / 3;
}
static uint64_t joined(unsigned key, uint32_t x) {
  uint8_t bytes[16];
  pick_bytes(bytes, key);
  u128 whole = 0;
  for (int i = 0; i < 16; i++)
    whole |= (u128)bytes[i] << 8 * i;
  return whole * x % ((1UL << 61) - 1);
}

static uint64_t run(uint64_t (*volatile f)(unsigned, uint32_t), unsigned key) {
  VALGRIND_MAKE_MEM_UNDEFINED(&key, sizeof key);
  uint64_t r = f(key, 2);
  VALGRIND_MAKE_MEM_DEFINED(&r, sizeof r);
  return r;
}

int main(void) {
  assert(run(masked, 1) == 10 && run(masked, 6) == 308);
  assert(run(joined, 1) == 16 && run(joined, 6) == 4);
}
