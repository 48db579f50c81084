// The shape of a modulus, and the reduction strategies that it allows.

#ifndef MODFOLD_MATH_MODULUS_H
#define MODFOLD_MATH_MODULUS_H

#include "modfold/Math/BigInt.h"
#include "llvm/ADT/SmallVector.h"

namespace modfold {

enum class Strategy {
  /// Ordinary wrapping arithmetic: the modulus is a power of two.
  Plain,
  Crandall,
  Solinas,
  Montgomery,
  Barrett,
  /// The modulus and all values are polynomials over GF(2).
  Carryless,
  /// What -modfold-max-folds leaves to a remainder.
  Division,
};

llvm::StringRef strategyName(Strategy S);
std::optional<Strategy> parseStrategy(llvm::StringRef Name);

/// Plus or minus 2^Position.
struct SignedDigit {
  unsigned Position;
  bool Negative;
};

/// The non-adjacent form of \p X, lowest digit first. No sum of signed powers
/// of two that equals X is shorter.
llvm::SmallVector<SignedDigit> signedDigits(BigInt X);

/// The k for which \p X is a small number over 2^k modulo \p M, and is not
/// small itself. Zero if there is none, or if M is so short that it is chance.
unsigned halvingsIn(const BigInt &X, const BigInt &M);

/// Why \p S cannot reduce modulo \p M, or nothing if it can.
std::optional<llvm::StringRef> obstacle(Strategy S, const BigInt &M);

/// \p X as people write it, such as "2^255 - 19".
std::string readable(const BigInt &X);

} // namespace modfold

#endif
