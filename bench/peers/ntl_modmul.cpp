// programs/modmul.c by NTL's ZZ_p.
#include "peer.h"
#include <NTL/ZZ_p.h>

constexpr long Size = 32;
static NTL::ZZ_p X, Y, Product;

void prepare(const uint8_t *In, size_t) {
  NTL::ZZ_p::init(NTL::ZZFromBytes(In + 2 * Size, Size));
  conv(X, NTL::ZZFromBytes(In, Size));
  conv(Y, NTL::ZZFromBytes(In + Size, Size));
}

void run(uint8_t *, const uint8_t *) {
  Product = X;
  for (int I = 0; I < CHAIN_LENGTH; I++)
    Product *= Y;
}

void collect(uint8_t *Out) { BytesFromZZ(Out, rep(Product), Size); }
