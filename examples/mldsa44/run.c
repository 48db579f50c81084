// The commitment of ML-DSA-44 signing: w = A y, split into high and low bits.
//   in:  A, 4 by 4 and already transformed, by rows || y, 4 polynomials; in
//        words of 4 bytes, little endian, taken modulo q
//   out: for each polynomial of w, its high bits || its low bits modulo q
#include "mldsa.h"
#include <string.h>

const size_t in_size = (K * L + L) * N * 4, out_size = 2 * K * N * 4;

static void load(poly *p, const uint8_t *in) {
  for (int i = 0; i < N; i++) {
    uint32_t w;
    memcpy(&w, in + 4 * i, 4);
    p->c[i] = w % Q;
  }
}

void run(uint8_t *out, const uint8_t *in) {
  poly A[K][L], y[L], w[K], t;
  for (int i = 0; i < K * L; i++, in += 4 * N)
    load(&A[i / L][i % L], in);
  for (int i = 0; i < L; i++, in += 4 * N) {
    load(&y[i], in);
    ntt(&y[i]);
  }
  matrix_mul(w, A, y);
  for (int i = 0; i < K; i++, out += 8 * N) {
    inv_ntt(&w[i]);
    poly_high_bits(&t, &w[i]);
    memcpy(out, &t, 4 * N);
    poly_low_bits(&t, &w[i]);
    memcpy(out + 4 * N, &t, 4 * N);
  }
}
