// LLVM deletes a store of what the memory holds already, before the first
// repair. That store may be what shows that every path writes there:
//
//   y = *r; if (c) *r = x; else *r = y;

#ifndef MODFOLD_PREPARE_REPAIR_WRITEBACKS_H
#define MODFOLD_PREPARE_REPAIR_WRITEBACKS_H

#include "llvm/IR/Module.h"
#include "llvm/IR/ValueHandle.h"

namespace modfold {

class WriteBacks {
public:
  /// Remembers the writes of the source, and changes nothing.
  void note(llvm::Module &M);
  /// Where one has gone, loads the same bytes and stores them again.
  void restore();

private:
  struct Write {
    /// Between the two, nothing can free the memory or pass it to a thread.
    llvm::WeakVH Writer, Before;
    llvm::WeakTrackingVH Pointer;
    uint64_t Bytes;
    llvm::Align Alignment;
  };
  static void restore(const Write &Lost);

  std::vector<Write> Writes;
};

} // namespace modfold

#endif
