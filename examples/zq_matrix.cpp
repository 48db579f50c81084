// An Eigen matrix product over the scalar field of the BN254 curve.
//   in:  two 6 x 6 matrices, row by row; each entry is 32 bytes, little endian,
//        taken modulo q
//   out: their product, in the same form
#include "../include/modfold.h"
#include "zq.h"

#include <Eigen/Core>
#include <cstdint>
#include <cstring>

using Scalar = Zq<
    21888242871839275222246405745257275088548364400416034343698204186575808495617__uwb>;

template <> struct Eigen::NumTraits<Scalar> : GenericNumTraits<Scalar> {
  // In machine operations. Eigen unrolls less when these are high.
  enum { ReadCost = 4, AddCost = 12, MulCost = 100 };
};

constexpr int N = 6;
using Matrix = Eigen::Matrix<Scalar, N, N, Eigen::RowMajor>;
using Encoded = unsigned _BitInt(256);
constexpr size_t MatrixBytes = N * N * sizeof(Encoded);

static Matrix load(const uint8_t *Bytes) {
  Matrix M;
  for (int I = 0; I < N * N; I++) {
    Encoded X;
    std::memcpy(&X, Bytes + I * sizeof X, sizeof X);
    M(I) = Scalar(X);
  }
  return M;
}

static void store(uint8_t *Bytes, const Matrix &M) {
  for (int I = 0; I < N * N; I++) {
    Encoded X = M(I).value();
    std::memcpy(Bytes + I * sizeof X, &X, sizeof X);
  }
}

extern "C" const size_t in_size = 2 * MatrixBytes, out_size = MatrixBytes;

extern "C" void run(uint8_t *Out, MODFOLD_SECRET const uint8_t *In) {
  store(Out, load(In) * load(In + MatrixBytes));
}
