// What is computed before a loop is widened: its length, its addresses, and
// whether its arrays are far enough apart.

#ifndef MODFOLD_VECTOR_LOOPS_LOOKAHEAD_H
#define MODFOLD_VECTOR_LOOPS_LOOKAHEAD_H

#include "modfold/IR/Loops.h"
#include "modfold/Vector/Loops/Layout.h"
#include "llvm/Transforms/Utils/ScalarEvolutionExpander.h"

namespace modfold {

class Lookahead {
public:
  Lookahead(const Nest &Loops, llvm::PredicatedScalarEvolution &Evolution);

  /// Whether all the formulas of the nest are safe to compute there.
  bool isPossible();
  llvm::Value *of(const llvm::SCEV *Formula);
  /// Whether the new loop may run. This depends on no element.
  llvm::Value *guard(llvm::IRBuilderBase &B, const Layout &Memory);
  /// Returns what each value stands for. Blocks may now be added, and only the
  /// same formulas may be asked for.
  llvm::DenseMap<llvm::Value *, const llvm::SCEV *> finish();

  llvm::ScalarEvolution &SE;

private:
  Swath extent(llvm::IRBuilderBase &B, const Family &F,
               const llvm::SCEV *Trips);

  const Nest &Loops;
  llvm::PredicatedScalarEvolution &Evolution;
  llvm::Instruction *Before;
  llvm::SCEVExpander Expander;
  llvm::DenseMap<const llvm::SCEV *, llvm::Value *> Known;
  llvm::DenseMap<llvm::Value *, const llvm::SCEV *> Formulas;
};

} // namespace modfold

#endif
