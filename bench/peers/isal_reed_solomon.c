// examples/reed_solomon by ISA-L.
#include "peer.h"
#include <isa-l/erasure_code.h>

enum { K = 10, M = 4, LENGTH = 4096 };
static uint8_t tables[32 * K * M];

void prepare(const uint8_t *, size_t) {
  uint8_t matrix[K + M][K];
  gf_gen_cauchy1_matrix(matrix[0], K + M, K);
  ec_init_tables(K, M, matrix[K], tables);
}

void run(uint8_t *out, const uint8_t *in) {
  uint8_t *shards[K + M];
  for (size_t i = 0; i < K + M; i++)
    shards[i] = i < K ? (uint8_t *)in + i * LENGTH : out + (i - K) * LENGTH;
  ec_encode_data(LENGTH, K, M, tables, shards, shards + K);
}
