// Kernels and divisions by a run-time value, with the constants that they need.
//
// Each use writes its own constants, as ordinary IR on a copy of that value.
// All that follows from copies and constants alone is *set-up*. It cannot trap,
// so Sharing.h is free to merge it and to move it.

#ifndef MODFOLD_LOWER_RUNTIME_SETUP_H
#define MODFOLD_LOWER_RUNTIME_SETUP_H

#include "modfold/Math/KernelSpec.h"
#include "modfold/Target/Target.h"
#include "llvm/IR/IRBuilder.h"

namespace modfold {

struct Division {
  llvm::Value *Quotient, *Remainder;
};

/// Its moduli and divisors are unsigned, and are copies or set-up.
class RunTimeBuilder : public llvm::IRBuilder<> {
public:
  using Value = llvm::Value;

  /// If it \p KeepsWide, it leaves all divisions to LLVM, and makes no
  /// procedure.
  RunTimeBuilder(llvm::Instruction *Before, bool KeepsWide = false);

  /// The low \p Bits of \p V, frozen, because set-up may branch on them and may
  /// run where the source did not divide.
  Value *copy(Value *V, unsigned Bits);
  Value *isOdd(Value *M);
  /// R^2 modulo M, for R = 2^RBits.
  Value *square(Value *M, unsigned RBits);
  /// Adds to \p Operands those that follow from the roles in \p Spec.
  llvm::CallInst *kernel(const KernelSpec &Spec,
                         llvm::SmallVector<Value *> Operands, Value *M);

  /// The results are as wide as \p X and \p D.
  Division divide(Value *X, Value *D, bool WantsQuotient);
  Value *remainder(Value *X, Value *D) { return divide(X, D, false).Remainder; }
  /// C's remainder of a signed \p X, by a \p D that may be the magnitude of a
  /// signed number. Null unless both came from signed words of 64 bits.
  Value *signedRemainder(Value *X, Value *D, bool IsMagnitude);
  /// X * Y, in at most \p Bits or a little more.
  Value *multiply(Value *X, Value *Y, unsigned Bits);
  /// The product of two residues over the R of loops. No \p Y stands for R^2.
  Value *multiplyResidues(Value *X, Value *Y, Value *M);

  const Target &T;
  const bool KeepsWide;

private:
  unsigned wordsOf(const Value *V) const;
  Value *fit(Value *V, unsigned Words) {
    return CreateZExtOrTrunc(V, getIntNTy(Words * T.wordBits()));
  }
  Value *inTiles(Value *V);
  Value *table(Value *D, bool IsShort);
  Value *inverse(Value *M, unsigned Bits);
  Value *ratio(Value *M, unsigned Bits);
  Value *quotient(Value *Factor, Value *M, unsigned Bits);
};

/// Whether \p V is what RunTimeBuilder::copy made.
bool isCopy(const llvm::Value *V);
/// Makes ordinary IR of those.
void expandCopies(llvm::Function &F);

} // namespace modfold

#endif
