// A masked row operation beside a recognised GF(2^8) product has no branch, as
// it has none beside a word-size modulus.
//
// RUN: %modfold -std=c23 -O3 %s -o %t
// RUN: valgrind -q --error-exitcode=1 %t

#include <stdint.h>
#include <valgrind/memcheck.h>
static uint8_t mul(uint8_t a, uint8_t b) {
  uint8_t r = 0;
  for (int i = 0; i < 8; i++) {
    r ^= -(b >> i & 1) & a;
    a = a << 1 ^ (-(a >> 7) & 0x1b);
  }
  return r;
}
[[gnu::noinline]] void pivot(uint8_t *row, const uint8_t *below, int n) {
  uint8_t empty = -(row[0] == 0);
  for (int j = 0; j < n; j++)
    row[j] ^= below[j] & empty;
  for (int j = 1; j < n; j++)
    row[j] = mul(row[j], row[0]);
}
uint8_t rows[2][64];
volatile int length = 45;
int main(void) {
  VALGRIND_MAKE_MEM_UNDEFINED(rows, sizeof rows);
  pivot(rows[0], rows[1], length);
}
