// Moves loads down to their first use. The back end moves no load past a store
// or assembly, so an early one takes a register and is often spilled again.

#ifndef MODFOLD_LOWER_SINK_H
#define MODFOLD_LOWER_SINK_H

namespace llvm {
class BasicBlock;
} // namespace llvm

namespace modfold {

void sinkLoads(llvm::BasicBlock &Block);

} // namespace modfold

#endif
