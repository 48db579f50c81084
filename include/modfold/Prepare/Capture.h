// Hides wide divisions, selects and masks from LLVM's simplifiers, which would
// reshape them or turn them into branches on secrets.
//
//   %r = urem i512 %x, P   <->   %r = call i512 @modfold.urem.i512(%x, P)
//
// The calls are pure, so LLVM still inlines, hoists and deletes them.

#ifndef MODFOLD_PREPARE_CAPTURE_H
#define MODFOLD_PREPARE_CAPTURE_H

namespace llvm {
class Function;
class Instruction;
class Module;
} // namespace llvm

namespace modfold {

/// Replaces \p I if it is x - x / P * P. LLVM would find that remainder, if it
/// could see the quotient. Returns the remainder, or null.
llvm::Instruction *spellRemainder(llvm::Instruction &I);

/// Hides the operations, and folds hidden ones whose operands are now known.
bool capture(llvm::Function &F);

bool isHiddenWordOperation(const llvm::Instruction &I);

/// Turns every hidden operation back into its instruction.
bool release(llvm::Module &M);

} // namespace modfold

#endif
