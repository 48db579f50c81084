// examples/modexp.h by GMP. POWM is mpz_powm_sec (constant time) or mpz_powm.
#include "peer.h"
#include <gmp.h>
#include <string.h>

static size_t size;
static mpz_t operands[3], result;

void prepare(const uint8_t *in, size_t in_size) {
  size = in_size / 3;
  mpz_init(result);
  for (int i = 0; i < 3; i++) {
    mpz_init(operands[i]);
    mpz_import(operands[i], size, 1, 1, 0, 0, in + i * size);
  }
}

void run(uint8_t *out, const uint8_t *) {
  POWM(result, operands[0], operands[1], operands[2]);
  memset(out, 0, size);
  mpz_export(out + size - (mpz_sizeinbase(result, 2) + 7) / 8, NULL, 1, 1, 0, 0,
             result);
}
