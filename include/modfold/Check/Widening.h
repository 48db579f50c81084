// The validator of widened loops. docs/checker.md gives the argument.

#ifndef MODFOLD_CHECK_WIDENING_H
#define MODFOLD_CHECK_WIDENING_H

#include "modfold/Check/Check.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/ScalarEvolution.h"

namespace modfold::check {

/// A phi that each iteration multiplies by one factor, as in w = w * step % P.
struct RunningProduct {
  llvm::PHINode *Phi;
  /// A kernel of one term, whose operands are the phi and Factor.
  llvm::Instruction *Step;
  llvm::Value *Factor;
};

/// Where Horner's rule multiplies its running value, as in h * r + c.
struct Scaling {
  /// A sum, whose operand number Place is that value.
  llvm::Instruction *Step;
  unsigned Place;
  /// The other factor of its term, or else the coefficient.
  llvm::Value *Factor;
};

/// One path through a loop, and through the inner loop that it may have. Where
/// iterations part, it takes all their ways until they meet again.
struct LoopTrace {
  llvm::Loop *Outer = nullptr, *Inner = nullptr;
  unsigned InnerTrips = 1;
  /// In order, with the inner loop's instructions once.
  llvm::SmallVector<llvm::Instruction *, 0> Body;
  /// What each phi that heads no loop receives on this path.
  llvm::DenseMap<llvm::Value *, llvm::Value *> Merged;
  /// The blocks that only some iterations run, and the phis in and after them.
  llvm::SmallPtrSet<llvm::BasicBlock *, 4> Arms;
  llvm::SmallPtrSet<llvm::Value *, 4> Joins;
  /// LLVM's formulas for the addresses of accesses and the values of counters.
  llvm::DenseMap<llvm::Value *, const llvm::SCEV *> Evolutions;

  /// What \p Phi, in the header or the exit, takes from an iteration.
  llvm::Value *nextOf(const llvm::PHINode &Phi) const {
    return Phi.getIncomingValueForBlock(Outer->getLoopLatch());
  }
  bool isInArm(const llvm::Instruction &I) const {
    return Arms.contains(I.getParent());
  }
  /// Whether \p Operand is to be zero in the lanes that its user does not run
  /// for. A kernel that is given too large a number may spoil the next lane.
  bool isCleared(const llvm::Use &Operand) const;
  /// The values of which \p I passes one on. None if it computes, or heads a
  /// loop.
  llvm::SmallVector<llvm::Value *, 2>
  alternativesOf(llvm::Instruction &I) const;
};

/// A loop of one block, each turn of which is meant to do the work of Together
/// iterations of the source's outer loop.
struct WidenedLoop {
  llvm::PHINode *Turn;
  unsigned Together;
  /// What was computed before the loop for its addresses and counters.
  llvm::DenseMap<llvm::Value *, const llvm::SCEV *> Formulas;
  /// The vectors that stand for the source's counters.
  llvm::SmallPtrSet<llvm::Value *, 2> Counters;
  /// What was computed before the loop for the recurrences of the inner one.
  llvm::SmallPtrSet<llvm::Value *, 4> Unrolled;
  /// Each of the source's accumulators, and its vector.
  struct Total {
    llvm::PHINode *Phi, *Vector;
    /// If the source has this, each turn multiplies the vector by a power.
    std::optional<Scaling> Scaled;
  };
  llvm::SmallVector<Total, 1> Phis;
  /// Each running product and its vector, whose lanes are meant to be congruent
  /// to the values of successive iterations.
  llvm::SmallVector<std::pair<RunningProduct, llvm::PHINode *>, 1> Products;
  /// Each phi that only hands a value on to the next iteration, and the vector
  /// whose last lane does that from turn to turn.
  llvm::SmallVector<std::pair<llvm::PHINode *, llvm::PHINode *>, 1> Delays;
  /// Each value that is used after the source, and what is meant to equal it.
  llvm::SmallVector<std::pair<llvm::Value *, llvm::Value *>, 1> Lasts;
};

/// Proves that both versions leave the same in memory and in their last values,
/// that they add the same to accumulators whose order does not matter, and that
/// running products and Horner's rule take the right powers of their factors.
/// Addresses that differ by no constant are taken to be apart.
Flaw validateWidening(const LoopTrace &Old, const WidenedLoop &New,
                      llvm::ScalarEvolution &SE);

/// The part of that which concerns accumulators and running products.
Flaw validateRecurrences(const LoopTrace &Old, const WidenedLoop &New);

/// What goes round a loop of one block into \p Phi.
llvm::Value *nextOf(llvm::PHINode &Phi);

} // namespace modfold::check

#endif
