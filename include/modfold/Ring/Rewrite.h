// Replaces regions by new code. Nothing of the old code is edited, because its
// flags and narrow types hold only for canonical values.

#ifndef MODFOLD_RING_REWRITE_H
#define MODFOLD_RING_REWRITE_H

#include "modfold/IR/Initialisers.h"
#include "modfold/Ring/Plan.h"
#include "llvm/IR/IRBuilder.h"

namespace modfold {

class Rewriter {
public:
  explicit Rewriter(llvm::LLVMContext &Context) : B(Context) {}

  void emitKernels(const Region &G, const Plan &P);
  /// Uses operations on a run-time modulus.
  void emitDynamic(const Region &G);
  void leaveAlone(const Region &G);
  /// Removes the old code. Until then, one region may still read another's.
  /// Returns the bounds of the values that enter the regions.
  ProvedBounds finish();

private:
  void moveTo(const Site &At);
  llvm::Value *readLeaf(const Node &N);
  llvm::Value *openJoin(const Node &N, unsigned Bits);
  void feed(const Sink &S, llvm::Value *Result);
  void retire(const Region &G);

  llvm::IRBuilder<> B;
  llvm::DenseMap<const Channel *, llvm::Instruction *> Rebuilt;
  std::vector<std::pair<llvm::WeakTrackingVH, BigInt>> Leaves;
  std::vector<llvm::Instruction *> Dead, StandIns;
  llvm::MapVector<llvm::GlobalVariable *, Patches> Tables;
};

/// Whether the products in \p G pay for entering and leaving a run-time form.
bool isDynamicWorthwhile(const Region &G);

} // namespace modfold

#endif
