// A prover's 4096-point transform on the heap: out[k] = sum of in[j] * w^(jk).
//   in:  4096 values of 32 bytes, little endian, taken modulo r
//   out: the same
#include "../../include/modfold.h"
#include "fr.h"
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

enum { LOG_N = 12, N = 1 << LOG_N };
const size_t in_size = 32 * N, out_size = 32 * N;

// 7^((r - 1) / N)
static constexpr fr W =
    0x2f6122bbf1d35fdaa9953f60087a423238aa810773efee2a251aa6161f2e6ee6uwb;

void run(uint8_t *out, MODFOLD_SECRET const uint8_t *in) {
  fr *a = malloc(N * sizeof *a), *twiddles = malloc(N / 2 * sizeof *twiddles);
  for (uint32_t i = 0; i < N; i++) {
    fr x;
    memcpy(&x, in + 32 * i, 32);
    a[__builtin_bitreverse32(i) >> (32 - LOG_N)] = x % R;
  }
  powers(twiddles, N / 2, W);
  ntt(a, N, twiddles);
  memcpy(out, a, 32 * N);
  free(a);
  free(twiddles);
}
