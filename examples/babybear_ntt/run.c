// A STARK prover's transform of a trace, 512 rows by 64 columns, on the heap:
// out[k][c] = sum of in[j][c] * w^(jk), where w = 31^((p - 1) / 512).
//   in:  the matrix by rows, in words of 4 bytes, little endian, taken modulo p
//   out: the same
#include "../../include/modfold.h"
#include "babybear.h"
#include <stdlib.h>
#include <string.h>

enum { LOG_ROWS = 9, ROWS = 1 << LOG_ROWS, COLUMNS = 64 };
const size_t in_size = 4 * ROWS * COLUMNS, out_size = 4 * ROWS * COLUMNS;

void run(uint8_t *out, MODFOLD_SECRET const uint8_t *in) {
  uint32_t *matrix = malloc(in_size);
  for (uint32_t i = 0; i < ROWS; i++) {
    uint32_t *row =
        matrix + (__builtin_bitreverse32(i) >> (32 - LOG_ROWS)) * COLUMNS;
    memcpy(row, in + 4 * COLUMNS * i, 4 * COLUMNS);
    for (size_t c = 0; c < COLUMNS; c++)
      row[c] %= P;
  }
  ntt_columns(matrix, ROWS, COLUMNS);
  memcpy(out, matrix, out_size);
  free(matrix);
}
