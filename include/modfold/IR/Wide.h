// Which values count as wide, and constants as big integers.

#ifndef MODFOLD_IR_WIDE_H
#define MODFOLD_IR_WIDE_H

#include "modfold/IR/Options.h"
#include "modfold/Math/BigInt.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/Constants.h"
#include "llvm/Support/KnownBits.h"

namespace modfold {

inline unsigned widthOf(const llvm::Value *V) {
  return V->getType()->getIntegerBitWidth();
}

/// One for a scalar.
inline unsigned lanesIn(const llvm::Value *V) {
  const auto *Vector = llvm::dyn_cast<llvm::FixedVectorType>(V->getType());
  return Vector ? Vector->getNumElements() : 1;
}

/// The limit is on operands. Their product is twice as wide, and the plugin may
/// add up a few of those.
constexpr unsigned MaxWideBits = 2 * MaxOperandBits + NarrowBits;

/// Whether \p V is a scalar integer that the plugin works on.
inline bool isWide(const llvm::Value *V) {
  return V->getType()->isIntegerTy() && widthOf(V) > NarrowBits &&
         widthOf(V) <= MaxWideBits;
}

inline bool isSignedDivision(const llvm::Instruction &I) {
  return I.getOpcode() == llvm::Instruction::SDiv ||
         I.getOpcode() == llvm::Instruction::SRem;
}

inline bool isRemainder(const llvm::Instruction &I) {
  return I.getOpcode() == llvm::Instruction::URem ||
         I.getOpcode() == llvm::Instruction::SRem;
}

/// \p V, before any chain of these \p Casts.
template <typename... Casts> llvm::Value *without(llvm::Value *V) {
  while (llvm::isa<Casts...>(V))
    V = llvm::cast<llvm::User>(V)->getOperand(0);
  return V;
}

/// How many low bits of \p V can be set, and at least one.
inline unsigned activeBits(const llvm::Value *V, const llvm::DataLayout &DL) {
  return std::max(llvm::computeKnownBits(V, DL).countMaxActiveBits(), 1U);
}

/// The value of an integer constant, read as unsigned.
inline std::optional<BigInt> constantValue(const llvm::Value *V) {
  const auto *C = llvm::dyn_cast<llvm::ConstantInt>(V);
  if (!C || !C->getType()->isIntegerTy())
    return std::nullopt;
  return BigInt::fromUnsigned(C->getValue());
}

inline llvm::Constant *constantOf(llvm::Type *Ty, const BigInt &X) {
  return llvm::ConstantInt::get(Ty, X.toAPInt(Ty->getIntegerBitWidth()));
}

} // namespace modfold

#endif
