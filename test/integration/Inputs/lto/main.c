#include "field.h"
#include <stdio.h>
#include <stdlib.h>

int main(int argc, char **argv) {
  fe x = 2, y = 3;
  for (long i = strtol(argv[1], nullptr, 10); i > 0; --i) {
    fe sum = fe_add(x, y), difference = fe_sub(x, y);
    x = fe_mul(fe_mul(sum, sum), y);
    y = fe_mul(fe_mul(difference, x), sum);
  }
  printf("%016llx %u\n", (unsigned long long)x, fe_count());
}
