// examples/zq_matrix.cpp by NTL's mat_ZZ_p.
#include "peer.h"
#include <NTL/mat_ZZ_p.h>

constexpr long N = 6, Size = 32;
static NTL::mat_ZZ_p A, B, Product;

static void load(NTL::mat_ZZ_p &M, const uint8_t *Bytes) {
  M.SetDims(N, N);
  for (long I = 0; I < N * N; I++)
    conv(M[I / N][I % N], NTL::ZZFromBytes(Bytes + I * Size, Size));
}

void prepare(const uint8_t *In, size_t) {
  NTL::ZZ_p::init(NTL::conv<NTL::ZZ>("21888242871839275222246405745257275088548"
                                     "364400416034343698204186575808495617"));
  load(A, In);
  load(B, In + N * N * Size);
}

void run(uint8_t *, const uint8_t *) { mul(Product, A, B); }

void collect(uint8_t *Out) {
  for (long I = 0; I < N * N; I++)
    BytesFromZZ(Out + I * Size, rep(Product[I / N][I % N]), Size);
}
