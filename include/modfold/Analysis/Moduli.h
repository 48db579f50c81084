// The moduli of the IR's remainders. Equal moduli are the same value: an
// integer of the narrowest type that holds it, or what ringModulus makes of a
// polynomial.

#ifndef MODFOLD_ANALYSIS_MODULI_H
#define MODFOLD_ANALYSIS_MODULI_H

#include "llvm/IR/Instruction.h"

namespace llvm {
class DominatorTree;
} // namespace llvm

namespace modfold {

/// The modulus of a wide remainder, of a binary kernel that reduces fully, or
/// of a sum or a leave that is not planned. Otherwise null.
llvm::Value *modulusOf(const llvm::Value *V);

/// The length of a least residue's type.
unsigned residueBits(const llvm::Value *Modulus);

/// Whether the source has divided by \p Modulus before \p At, so that new code
/// may too.
bool isNonZeroAt(llvm::Value *Modulus, llvm::Instruction *At,
                 const llvm::DominatorTree &DT);

/// "2^255 - 19", or the name of a run-time value.
std::string describeModulus(const llvm::Value *Modulus);

} // namespace modfold

#endif
