// A mask that the source wrote stays a mask, even in a file with no field
// arithmetic.
//
// RUN: %modfold -std=c23 -O1 %s -o %t && valgrind -q --error-exitcode=1 %t
// RUN: %modfold -std=c23 -Os %s -o %t && valgrind -q --error-exitcode=1 %t
// RUN: %modfold -std=c23 -O3 %s -o %t && valgrind -q --error-exitcode=1 %t

#include <stdint.h>
#include <valgrind/memcheck.h>

[[gnu::noinline]] void expand_bits(int16_t *f, const uint8_t *message) {
  for (int i = 0; i < 32; i++)
    for (int j = 0; j < 8; j++)
      f[8 * i + j] = -(int16_t)(message[i] >> j & 1) & 1665;
}

// The mask is the same in every iteration, which invites LLVM to split the loop
// in two.
[[gnu::noinline]] void add_if(uint64_t *x, const uint64_t *y, int n,
                              uint64_t borrow) {
  uint64_t mask = -(borrow >> 63), carry = 0;
  for (int i = 0; i < n; i++) {
    carry = (carry >> 52) + x[i] + (y[i] & mask);
    x[i] = carry & 0xfffffffffffff;
  }
}

[[gnu::noinline]] void scan(uint64_t *out, const uint64_t (*table)[4], int n,
                            unsigned index) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < 4; j++)
      out[j] ^= (out[j] ^ table[i][j]) & -(uint64_t)(i == index);
}

int16_t f[256];
uint64_t x[16], y[16], table[16][4];
volatile int n = 16;
int main(void) {
  struct {
    uint8_t message[32];
    uint64_t word;
  } secret = {};
  VALGRIND_MAKE_MEM_UNDEFINED(&secret, sizeof secret);
  expand_bits(f, secret.message);
  add_if(x, y, n, secret.word);
  scan(y, table, n, secret.word & 15);
}
