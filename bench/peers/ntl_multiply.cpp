// programs/multiply.c by NTL's ZZ.
#include "peer.h"
#include <NTL/ZZ.h>

static long Size;
static NTL::ZZ Factors[2 * PRODUCTS], Products[PRODUCTS];

void prepare(const uint8_t *In, size_t InSize) {
  Size = InSize / std::size(Factors);
  for (int I = 0; I < 2 * PRODUCTS; I++)
    ZZFromBytes(Factors[I], In + I * Size, Size);
}

void run(uint8_t *, const uint8_t *) {
  for (int I = 0; I < PRODUCTS; I++)
    mul(Products[I], Factors[2 * I], Factors[2 * I + 1]);
}

void collect(uint8_t *Out) {
  for (int I = 0; I < PRODUCTS; I++)
    BytesFromZZ(Out + 2 * I * Size, Products[I], 2 * Size);
}
