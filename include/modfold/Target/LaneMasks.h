// Masks on the lanes of a load or a store.

#ifndef MODFOLD_TARGET_LANEMASKS_H
#define MODFOLD_TARGET_LANEMASKS_H

#include "llvm/Analysis/TargetTransformInfo.h"

namespace modfold {

bool hasMaskedAccesses(const llvm::TargetTransformInfo &TTI, llvm::Type *Ty,
                       llvm::Align Alignment, unsigned AddressSpace = 0);

/// The back end makes a masked access of a choice between lanes and the load or
/// store beside it. The condition would then decide which bytes are touched.
/// Unless \p F \p HasField, only stores count. Returns whether it changed.
bool keepChoicesOffMemory(llvm::Function &F,
                          const llvm::TargetTransformInfo &TTI, bool HasField);

/// From LLVM 22, InstCombine moves a masked load down to a select on its mask,
/// even past a store. This shields the loads that LLVM's vectoriser may mask.
void pinConditionalLoads(llvm::Function &F, llvm::FunctionAnalysisManager &AM);

} // namespace modfold

#endif
