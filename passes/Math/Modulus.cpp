#include "modfold/Math/Modulus.h"
#include "llvm/ADT/STLExtras.h"

using namespace llvm;

namespace modfold {

static constexpr StringLiteral StrategyNames[] = {
    "plain",   "crandall",  "solinas", "montgomery",
    "barrett", "carryless", "division"};

/// Each digit of a Solinas modulus costs one addition in every fold.
static constexpr unsigned MaxSolinasDigits = 8;

StringRef strategyName(Strategy S) { return StrategyNames[unsigned(S)]; }

std::optional<Strategy> parseStrategy(StringRef Name) {
  const auto *Found = find(StrategyNames, Name);
  if (Found == std::end(StrategyNames))
    return std::nullopt;
  return Strategy(Found - StrategyNames);
}

SmallVector<SignedDigit> signedDigits(BigInt X) {
  SmallVector<SignedDigit> Digits;
  for (unsigned Position = 0; !X.isZero();) {
    Position += X.trailingZeros();
    X = X >> X.trailingZeros();
    bool Negative = X.lowWord() & 2;
    Digits.push_back({Position, Negative});
    X += Negative ? 1 : -1;
  }
  return Digits;
}

unsigned halvingsIn(const BigInt &X, const BigInt &M) {
  constexpr unsigned MaxHalvings = 4, SmallBits = 8;
  for (unsigned K = 0; M.isOdd() && M.bits() > 32 && K <= MaxHalvings; ++K)
    if (BigInt Up = (X << K) % M; std::min(Up, M - Up).bits() <= SmallBits)
      return K;
  return 0;
}

std::optional<StringRef> obstacle(Strategy S, const BigInt &M) {
  if (M < 1)
    return "it is not positive";
  unsigned N = (M - 1).bits();
  BigInt C = BigInt::powerOfTwo(N) - M;
  switch (S) {
  case Strategy::Plain:
    if (!C.isZero())
      return "it is not a power of two";
    break;
  case Strategy::Crandall:
    if (C.bits() > std::min(64U, N / 2))
      return "it is not 2^n - c with c of at most 64 and at most n/2 bits";
    break;
  case Strategy::Solinas:
    // A fold removes N - bits(C) bits, so a C near 2^N would take too many.
    if (signedDigits(C).size() > MaxSolinasDigits || C.bits() + N / 16 >= N)
      return "it is not 2^n minus a few much smaller signed powers of two";
    break;
  case Strategy::Montgomery:
    if (!M.isOdd() || M == 1)
      return "it is not an odd number above 1";
    break;
  case Strategy::Barrett:
  case Strategy::Carryless:
  case Strategy::Division:
    break;
  }
  return std::nullopt;
}

std::string readable(const BigInt &X) {
  constexpr unsigned DecimalBits = 24, MaxPowers = 6;
  if (X.isNegative() || X.bits() <= 32)
    return X.str();

  std::string Text;
  BigInt Rest = X;
  unsigned Powers = 0;
  SmallVector<SignedDigit> Digits = signedDigits(X);
  for (SignedDigit Digit : reverse(Digits)) {
    if (Digit.Position < DecimalBits)
      break;
    if (++Powers > MaxPowers)
      return X.str();
    if (!Text.empty())
      Text += Digit.Negative ? " - " : " + ";
    Text += "2^" + std::to_string(Digit.Position);
    Rest -= BigInt(Digit.Negative ? -1 : 1) << Digit.Position;
  }
  if (!Rest.isZero())
    Text += (Rest.isNegative() ? " - " : " + ") + Rest.abs().str();
  return Text;
}

} // namespace modfold
