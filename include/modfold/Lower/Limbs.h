// Keeps values in reduced-radix limbs from one kernel to the next.

#ifndef MODFOLD_LOWER_LIMBS_H
#define MODFOLD_LOWER_LIMBS_H

namespace llvm {
class Function;
} // namespace llvm

namespace modfold {

/// Where the target's limbs are shorter than its words, makes every kernel call
/// take and return integers that have one limb in each word. Their types then
/// differ from their callees', so the splitter must run next.
void spreadIntoLimbs(llvm::Function &F);

} // namespace modfold

#endif
