// Proves a kernel correct for all operands within their bounds. The checker
// shares only data structures and BigInt with the generator, and takes none of
// its bounds or hints on trust. docs/checker.md gives the argument.

#ifndef MODFOLD_CHECK_CHECK_H
#define MODFOLD_CHECK_CHECK_H

#include "modfold/Math/Assembly.h"
#include "modfold/Math/LooseSum.h"
#include "modfold/Math/Recipe.h"
#include "modfold/Math/RingOp.h"
#include "modfold/Math/WordProgram.h"

namespace modfold::check {

/// The first thing that could not be proved, or nothing if all of it holds.
using Flaw = std::optional<std::string>;

/// Proves that \p R meets \p Spec, and that its values stay in their ranges.
Flaw checkRecipe(const KernelSpec &Spec, const Recipe &R);

/// The part of that which differs when the modulus is an operand.
Flaw checkRunTimeSteps(const KernelSpec &Spec, const Recipe &R);

/// Proves that \p P computes every value of \p R, and that its words stay
/// within their bounds. checkRecipe must have accepted \p R.
Flaw checkProgram(const Recipe &R, const word::Program &P);

/// Proves that \p Block leaves the result of \p P where it says, given the
/// operands where it says. checkProgram must have accepted \p P.
Flaw checkAssembly(const word::Program &P, const Assembly &Block);

/// Proves that \p P meets \p Claim, with no recipe to follow, and that its
/// words stay within their bounds.
Flaw checkLanes(const LooseSum &Claim, const word::Program &P);

/// Proves that \p P meets \p Spec, which is binary, and that its words keep to
/// their lengths.
Flaw checkBinary(const KernelSpec &Spec, const word::Program &P);

inline Flaw checkKernel(const KernelSpec &Spec, const Recipe &R,
                        const word::Program &P) {
  Flaw Found = checkRecipe(Spec, R);
  return Found ? Found : checkProgram(R, P);
}

} // namespace modfold::check

#endif
