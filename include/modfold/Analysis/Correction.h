// Recognises conditional corrections by algebra, whatever their spelling: once
// the comparison's outcome is assumed, the value minus the compared difference
// must cancel down to a constant, or to a multiple of a run-time modulus.

#ifndef MODFOLD_ANALYSIS_CORRECTION_H
#define MODFOLD_ANALYSIS_CORRECTION_H

#include "modfold/Analysis/Ranges.h"

namespace modfold {

/// A value that equals Left - Right + IfTrue when a comparison of Left and
/// Right holds, and Left - Right + IfFalse otherwise, as in s >= p ? s - p : s.
struct Correction {
  llvm::Value *Left, *Right;
  bool Signed;
  BigInt IfTrue, IfFalse;
  /// Of the value, and of Left - Right.
  Interval Range, Difference;
};

std::optional<Correction> findCorrection(llvm::Instruction &I, const Ranges &R);

/// A value that equals Dividend mod Modulus, for a run-time modulus.
struct RunTimeCorrection {
  llvm::Value *Modulus;
  /// Linear in the modulus and its residues, and not negative.
  Polynomial Dividend;
};

std::optional<RunTimeCorrection> findRunTimeCorrection(llvm::Instruction &I,
                                                       const Ranges &R);

/// The comparison on which such a correction would depend, if any.
llvm::ICmpInst *correctingCompare(llvm::Value *V, unsigned Depth = 3);

} // namespace modfold

#endif
