// examples/determinant by FLINT.
#include "peer.h"
#include <flint/nmod_mat.h>
#include <string.h>

enum { N = 128, P = 998244353 };
static nmod_mat_t matrix;

void prepare(const uint8_t *in, size_t) {
  nmod_mat_init(matrix, N, N, P);
  for (size_t i = 0; i < (size_t)N * N; i++) {
    uint32_t word;
    memcpy(&word, in + 4 * i, 4);
    nmod_mat_entry(matrix, i / N, i % N) = word % P;
  }
}

void run(uint8_t *out, const uint8_t *) {
  memcpy(out, &(uint32_t){nmod_mat_det(matrix)}, 4);
}
