// The arithmetic that no kernel covers, because it divides by a variable or is
// too long to unroll. It stays a call on whole numbers until those are split
// into words, and then lives in the same frame as any kernel that is not
// inlined.

#ifndef MODFOLD_LOWER_RUNTIME_PROCEDURES_H
#define MODFOLD_LOWER_RUNTIME_PROCEDURES_H

#include "modfold/Lower/Kernels.h"
#include "modfold/Lower/Words.h"

namespace modfold {

struct Procedure {
  enum Kind {
    /// From a divisor, the table that a division takes.
    PrepareShort,
    Prepare,
    /// From a dividend and a table, the remainder. Above it comes the quotient,
    /// if the result has room.
    DivideShort,
    Divide,
    /// The product of two numbers, or the square of one, cut to the result.
    Multiply,
    /// From a modulus and its table, R^2. For an even modulus R is 1.
    Radix,
    /// From those two and -1 / m, the product of two residues or the square of
    /// one, over R.
    Montgomery,
  } Is;
  /// The lengths of the operands, and last of the result.
  llvm::SmallVector<unsigned, 6> Words;

  /// Nothing for any other value.
  static std::optional<Procedure> of(const llvm::Value *V);
  /// The operands are taken to have as many words as their types.
  static llvm::Value *create(llvm::IRBuilderBase &B, Kind Is,
                             unsigned ResultWords,
                             llvm::ArrayRef<llvm::Value *> Operands);

  /// Whether it works in registers, and so may be inlined.
  bool isShort() const { return Is == PrepareShort || Is == DivideShort; }
  WordValues emit(WordBuilder &W, llvm::ArrayRef<WordValues> Operands) const;
  /// As a function: f(result, operands...), each an array of words.
  llvm::Function *outlined(llvm::CallInst &Call, llvm::FunctionType *Type,
                           KernelLibrary &Library) const;
};

} // namespace modfold

#endif
