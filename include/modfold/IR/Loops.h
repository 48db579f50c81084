// The loops that the plugin writes. Their bodies are already as large as pays,
// so LLVM is told neither to unroll nor to vectorise them.

#ifndef MODFOLD_IR_LOOPS_H
#define MODFOLD_IR_LOOPS_H

#include "llvm/IR/IRBuilder.h"

namespace modfold {

using LoopState = llvm::SmallVector<llvm::Value *>;
using LoopBody =
    llvm::function_ref<LoopState(llvm::Value *Index, const LoopState &)>;

/// Runs \p Body for each index in [Begin, End), which may be empty, and returns
/// the last state. The builder stands in front of an instruction throughout.
LoopState emitLoop(llvm::IRBuilderBase &B, llvm::Value *Begin, llvm::Value *End,
                   const LoopState &Initial, LoopBody Body);

inline LoopState emitCountedLoop(llvm::IRBuilderBase &B, llvm::Value *Count,
                                 const LoopState &Initial, LoopBody Body) {
  return emitLoop(B, llvm::ConstantInt::get(Count->getType(), 0), Count,
                  Initial, Body);
}

/// Moves the builder, which keeps its source location.
void moveTo(llvm::IRBuilderBase &B, llvm::Instruction *Before);

} // namespace modfold

#endif
