// Prints the low word of 3^(2^100) modulo 2^255 - 19.
//
// BUILD: square.c:{{.*}} remark: {{.*}}2^255 - 19
// OUTPUT: 7f51480312932c75

#include <stdio.h>

typedef unsigned _BitInt(256) u256;
typedef unsigned _BitInt(512) u512;

#define P (((u256)1 << 255) - 19)

int main(void) {
  volatile unsigned start = 3;
  u256 x = start;
  for (int i = 0; i < 100; ++i)
    x = (u512)x * x % P;
  printf("%016llx\n", (unsigned long long)x);
}
