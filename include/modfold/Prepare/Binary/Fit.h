// Finds out whether a circuit is arithmetic modulo a polynomial.

#ifndef MODFOLD_PREPARE_BINARY_FIT_H
#define MODFOLD_PREPARE_BINARY_FIT_H

#include "modfold/Math/KernelSpec.h"
#include "modfold/Prepare/Binary/Circuit.h"

namespace modfold::binary {

/// Some neighbouring bits of one of a circuit's inputs.
struct Slice {
  unsigned Input, First, Bits;
};

/// A kernel that gives the bits of an output from \p First up.
struct Part {
  KernelSpec Spec;
  /// Each operand is some slices side by side, lowest first.
  std::vector<llvm::SmallVector<Slice, 2>> Operands;
  unsigned First;
};

constexpr llvm::StringLiteral TooHighDegree =
    "it adds with carries, or multiplies more than two values";

/// The parts that make up \p Output, lowest first. Otherwise none, and \p Why.
std::vector<Part> fit(const Circuit &Gates, Bits Output, llvm::StringRef &Why);

} // namespace modfold::binary

#endif
