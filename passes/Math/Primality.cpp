#include "modfold/Math/Primality.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/Sequence.h"

using namespace llvm;

namespace modfold {

/// The Jacobi symbol (A / N), for odd positive N.
static int jacobi(BigInt A, BigInt N) {
  int Sign = 1;
  for (A = A % N; !A.isZero(); A = A % N) {
    unsigned Twos = A.trailingZeros();
    A = A >> Twos;
    if (Twos % 2 && (N.low(3) == 3 || N.low(3) == 5))
      Sign = -Sign;
    if (A.low(2) == 3 && N.low(2) == 3)
      Sign = -Sign;
    std::swap(A, N);
  }
  return N == 1 ? Sign : 0;
}

static bool isSquare(const BigInt &N) {
  BigInt Root = BigInt::powerOfTwo((N.bits() + 1) / 2);
  while (Root * Root > N)
    Root = (Root + N / Root) >> 1;
  return Root * Root == N;
}

bool isStrongProbablePrime(const BigInt &N) {
  BigInt Even = N - 1, X = 1;
  unsigned Twos = Even.trailingZeros();
  for (unsigned Bit : reverse(seq(Twos, Even.bits())))
    X = (X * X << (Even >> Bit).isOdd()) % N;
  if (X == 1)
    return true;
  for (unsigned I = 0; I < Twos; ++I, X = X * X % N)
    if (X == Even)
      return true;
  return false;
}

bool isStrongLucasProbablePrime(const BigInt &N) {
  // No discriminant has the symbol -1 over a square.
  if (isSquare(N))
    return false;
  int64_t D = 5;
  for (int Symbol; (Symbol = jacobi(D, N)) != -1; D = D > 0 ? -D - 2 : 2 - D)
    if (Symbol == 0 && !(BigInt(D) % N).isZero())
      return false;

  // U(k), V(k) and Q^k of the Lucas sequences with P = 1.
  BigInt Q = (1 - D) / 4, U = 0, V = 2, QPower = 1;
  auto Half = [&](const BigInt &X) { return (X.isOdd() ? X + N : X) >> 1; };
  auto DoubleIndex = [&] {
    U = U * V % N;
    V = (V * V - 2 * QPower) % N;
    QPower = QPower * QPower % N;
  };

  BigInt Even = N + 1;
  unsigned Twos = Even.trailingZeros();
  for (unsigned Bit : reverse(seq(Twos, Even.bits()))) {
    DoubleIndex();
    if ((Even >> Bit).isOdd()) {
      std::tie(U, V) = std::pair(Half(U + V) % N, Half(D * U + V) % N);
      QPower *= Q;
    }
  }
  if (U.isZero())
    return true;
  for (unsigned I = 0; I < Twos; ++I, DoubleIndex())
    if (V.isZero())
      return true;
  return false;
}

bool isPrime(const BigInt &N) {
  if (N < 3 || !N.isOdd())
    return N == 2;
  return isStrongProbablePrime(N) && isStrongLucasProbablePrime(N);
}

} // namespace modfold
