// The function wipes its only copy of the hash key, so the plugin's table of
// powers must go too.
//
// RUN: %modfold -std=gnu23 -O0 %s -o %t && %t
// RUN: %modfold -std=gnu23 -O2 %s -o %t && %t
// RUN: %modfold -std=gnu23 -Oz %s -o %t && %t
// RUN: %modfold -std=gnu23 -O2 -flto -fuse-ld=lld %s -o %t && %t

#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <ucontext.h>
typedef unsigned __int128 block;
uint64_t key[2];
block data[256], tag;
volatile int blocks = 256;

static block mul(block a, block b) {
  block r = 0;
  for (int i = 0; i < 128; i++) {
    r ^= -(b >> i & 1) & a;
    a = a << 1 ^ (-(a >> 127) & 0x87);
  }
  return r;
}
[[gnu::noinline]] void hash(void) {
  block h, y = 0;
  memcpy(&h, key, sizeof h);
  for (int i = 0, n = blocks; i < n; i++)
    y = mul(y ^ data[i], h);
  tag = y;
  explicit_bzero(&h, sizeof h);
}

// Runs hash() on a stack of its own with two keys, and counts the bytes there
// that differ.
alignas(64) static unsigned char stack[65536], first[65536];
static ucontext_t inside, outside;
[[gnu::noinline]] static void run(uint64_t seed) {
  for (int i = 0; i < 2; i++)
    key[i] = seed * (i + 1);
  memset(stack, 0, sizeof stack);
  makecontext(&inside, hash, 0);
  swapcontext(&outside, &inside);
}
int main(void) {
  hash(); // Binds the library's symbols first.
  getcontext(&inside);
  inside.uc_stack = (stack_t){.ss_sp = stack, .ss_size = sizeof stack};
  inside.uc_link = &outside;
  run(0x9e3779b97f4a7c15);
  memcpy(first, stack, sizeof stack);
  run(0x2545f4914f6cdd1d);
  int left = 0;
  for (int i = 0; i < sizeof stack; i++)
    left += first[i] != stack[i];
  printf("%d bytes depend on the key\n", left);
  return left >= 8;
}
