// Gives a loop more versions, for when its run-time modulus is well behaved.
//
//   for (...) x[i] = (x[i] + y) % c->q
//
//   if (x misses &c->q)                    the modulus is loaded once
//     if (q is odd and short)              no sum of residues wraps
//       if (this function has filled x)       x[i] is a residue already
//
// The tests read addresses, and the length and the parity of the modulus. They
// read no other data.

#ifndef MODFOLD_PREPARE_VERSIONS_VERSIONS_H
#define MODFOLD_PREPARE_VERSIONS_VERSIONS_H

#include "modfold/Analysis/Polynomial.h"
#include "modfold/IR/Loops.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/IR/Instructions.h"

namespace modfold {

/// Copies the loops of one function. Each loop stays as the version that is
/// hoped for, and its copy takes the other cases.
class LoopVersions {
public:
  LoopVersions(llvm::Function &F, llvm::FunctionAnalysisManager &FAM)
      : F(F), FAM(FAM) {}

  template <typename Analysis> auto &get() const {
    return FAM.getResult<Analysis>(F);
  }

  bool prepare(llvm::Loop &L) { return prepareToCopy(L, FAM); }
  /// As addVersion.
  llvm::BranchInst *add(llvm::Loop &L);
  /// Spares the copy behind \p Branch its lanes, and the remark on why it has
  /// none.
  void keepScalar(llvm::BranchInst &Branch);
  /// The copy to which such a branch leads.
  llvm::Loop &copyAfter(const llvm::BranchInst &Test) const;
  /// All but the copies, each before the loops in it.
  llvm::SmallVector<llvm::Loop *> loops() const;

  llvm::Function &F;
  llvm::FunctionAnalysisManager &FAM;
  /// The modulus that each short one equals, where it is used.
  llvm::DenseMap<llvm::Value *, LowBits> Unshortened;

private:
  llvm::SmallPtrSet<llvm::BasicBlock *, 16> Copied;
};

/// Lets the copy of \p L, whose preheader is \p Rest, also go on where \p L has
/// stopped. The caller makes the edge from \p From.
void resumeIn(llvm::BasicBlock &Rest, llvm::BasicBlock &From,
              const llvm::Loop &L);

/// Offers each loop that \p F has now, before those in it. \p Change need not
/// keep the analyses up to date.
bool forEachLoop(llvm::Function &F, llvm::FunctionAnalysisManager &FAM,
                 llvm::function_ref<bool(llvm::Loop &, LoopVersions &)> Change);

bool versionOnAddresses(LoopVersions &Versions);
bool versionOnLengths(LoopVersions &Versions);
bool versionOnContents(LoopVersions &Versions);

bool versionLoopsOnModuli(llvm::Function &F,
                          llvm::FunctionAnalysisManager &FAM);
/// For a constant modulus, in a function that may look at its data.
bool versionOnElements(llvm::Function &F, llvm::FunctionAnalysisManager &FAM);

} // namespace modfold

#endif
