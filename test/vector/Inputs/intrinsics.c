// What Intel's manual says that these instructions do. Each leaves its result
// in its first vector.
#include <stdint.h>

static const uint64_t Mask = (1ULL << 52) - 1;

static unsigned __int128 product(uint64_t A, uint64_t B) {
  return (unsigned __int128)(A & Mask) * (B & Mask);
}

void vpmadd52l(int Lanes, uint64_t *Sum, const uint64_t *A, const uint64_t *B) {
  for (int I = 0; I < Lanes; I++)
    Sum[I] += product(A[I], B[I]) & Mask;
}

void vpmadd52h(int Lanes, uint64_t *Sum, const uint64_t *A, const uint64_t *B) {
  for (int I = 0; I < Lanes; I++)
    Sum[I] += product(A[I], B[I]) >> 52;
}

void vpermi2var(int Lanes, uint64_t *First, const uint64_t *Indices,
                const uint64_t *Second) {
  uint64_t Table[16];
  for (int I = 0; I < Lanes; I++) {
    Table[I] = First[I];
    Table[Lanes + I] = Second[I];
  }
  for (int I = 0; I < Lanes; I++)
    First[I] = Table[Indices[I] & (2 * Lanes - 1)];
}

void permvar(int Lanes, uint64_t *Table, const uint64_t *Indices) {
  vpermi2var(Lanes, Table, Indices, Table);
}
