// Reorders the multiplying kernels between one side effect and the next, so
// that a product does not closely follow one that it must wait for.
//
//   aa = a * a            aa = a * a
//   x = aa * c     ->     bb = b * b
//   bb = b * b            x = aa * c
//
// Everything else is put just before its first use, which keeps few values
// live.

#ifndef MODFOLD_RING_SCHEDULE_H
#define MODFOLD_RING_SCHEDULE_H

namespace llvm {
class Module;
} // namespace llvm

namespace modfold {

void scheduleKernels(llvm::Module &M);

} // namespace modfold

#endif
