// The core of homomorphic encryption: a product in Z_q[X] / (X^2048 + 1), with
// the modulus in a context that is kept between calls.
//   in:  a || b || q || psi, in words of 8 bytes, little endian; q is a
//        prime below 2^62, and psi a primitive 4096th root of unity modulo q
//   out: a b
#include "../../include/modfold.h"
#include "ring.h"
#include <string.h>

enum { N = 2048 };
const size_t in_size = 8 * (2 * N + 2), out_size = 8 * N;

void run(uint8_t *out, MODFOLD_SECRET const uint8_t *in) {
  static ring context;
  uint64_t words[2 * N + 2];
  memcpy(words, in, in_size);
  modfold_declassify_memory(words + 2 * N, 2 * sizeof *words);
  if (context.q != words[2 * N]) {
    ring_free(&context);
    ring_init(&context, N, words[2 * N], words[2 * N + 1]);
  }
  ring_multiply(&context, words, words + N);
  memcpy(out, words, out_size);
}
