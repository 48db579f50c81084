// Works out the lanes of one loop, and keeps what there is to say about it.

#ifndef MODFOLD_VECTOR_LOOPS_CHOICE_H
#define MODFOLD_VECTOR_LOOPS_CHOICE_H

#include "modfold/Vector/Loops/Estimate.h"

namespace modfold {

/// How a loop is to be widened.
struct LaneChoice {
  Nest Loops;
  Layout Memory;
  Estimate Work;
  /// The turns that repay the guard, and the merging of the accumulators.
  unsigned LeastTurns;

  static Attempt<LaneChoice> of(llvm::Loop &L,
                                llvm::PredicatedScalarEvolution &Evolution,
                                LanePrograms &Programs,
                                llvm::FunctionAnalysisManager &AM,
                                unsigned MaxLanes = UINT_MAX);
};

/// Whether \p L is an innermost loop with modular arithmetic.
bool isCandidate(const llvm::Loop &L);

/// The loop around \p L, if \p L is so short that they may share a vector.
llvm::Loop *partnerOf(llvm::Loop &L, llvm::FunctionAnalysisManager &AM);

/// What became of each loop of the source, in the best of its copies.
class Verdicts {
public:
  explicit Verdicts(LanePrograms &Programs) : Programs(Programs) {}

  void record(const llvm::DebugLoc &At, Attempt<unsigned> Lanes);
  /// Gives advice only where it could help, on the loop that starts \p At.
  void recordFailure(const llvm::Loop &L, const llvm::DebugLoc &At,
                     Obstacle Why);
  void report(bool OnlyFailures) const;

private:
  LanePrograms &Programs;
  /// By scope, line and column.
  llvm::MapVector<std::tuple<llvm::MDNode *, unsigned, unsigned>,
                  std::pair<llvm::DebugLoc, Attempt<unsigned>>>
      Best;
};

} // namespace modfold

#endif
