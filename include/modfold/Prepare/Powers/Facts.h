// What the search for powers knows about a value, and how instructions that
// touch no memory carry that knowledge from their operands to their results.

#ifndef MODFOLD_PREPARE_POWERS_FACTS_H
#define MODFOLD_PREPARE_POWERS_FACTS_H

#include "modfold/Math/KernelSpec.h"
#include "llvm/ADT/ArrayRef.h"
#include <variant>

namespace llvm {
class ConstantInt;
class DataLayout;
class Instruction;
class Value;
} // namespace llvm

namespace modfold {

/// A value in [0, Max] that is congruent to x^Exponent, where x is the low
/// BaseBits bits of Base. With a modulus of zero it equals that power.
struct Power {
  llvm::Value *Base;
  unsigned BaseBits;
  BigInt Exponent, Modulus, Max;
  /// In a binary field, the kernel that made it.
  const KernelSpec *Binary = nullptr;

  bool isReduced() const {
    return Max < Modulus && !(Binary && Binary->isExactProduct());
  }
  bool hasBaseOf(const Power &B) const {
    return Base == B.Base && BaseBits == B.BaseBits;
  }
};

struct Pointer {
  llvm::Value *Object;
  int64_t Offset;
};

using Fact = std::variant<llvm::ConstantInt *, Power, Pointer>;

/// What \p V is on its face: a constant, or its own first power or address.
std::optional<Fact> factOnSight(llvm::Value *V, const llvm::DataLayout &DL);

/// The result of \p I, if it follows from the facts about its operands.
std::optional<Fact> transfer(llvm::Instruction &I,
                             llvm::ArrayRef<Fact> Operands,
                             const llvm::DataLayout &DL);

/// Whether \p I is a wide remainder or a binary kernel, and so the end of a
/// modular product.
bool isReduction(const llvm::Instruction &I);

} // namespace modfold

#endif
