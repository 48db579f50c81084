// Checks ring IR: that its formats agree, and that a new region computes what
// the old one did. Nothing here knows how a region is read, planned or written.
// docs/checker.md gives the argument.

#ifndef MODFOLD_CHECK_REWRITE_H
#define MODFOLD_CHECK_REWRITE_H

#include "modfold/Analysis/Ranges.h"
#include "modfold/Check/Check.h"
#include "modfold/IR/Operations.h"
#include "llvm/ADT/MapVector.h"

namespace modfold::check {

/// A region's new code, which stands beside the old and is not yet used.
struct Rewrite {
  llvm::Value *Modulus;
  /// Each comes after its operands, phis aside. An output of memory or of a
  /// call is old, though both versions read it.
  std::vector<llvm::Value *> Old;
  std::vector<llvm::Instruction *> New;
  /// The uses that are to take a new value.
  llvm::MapVector<llvm::Use *, llvm::Value *> Uses;
  struct PhiPair {
    llvm::PHINode *Old, *New;
    unsigned Lane = 0;
  };
  std::vector<PhiPair> Phis;
  /// What each slot is to hold in the initialisers.
  llvm::MapVector<const Slot *, std::vector<BigInt>> Tables;

  llvm::Value *valueOf(llvm::Use &U) const {
    llvm::Value *Proposed = Uses.lookup(&U);
    return Proposed ? Proposed : U.get();
  }
};

/// Follows each operand of a ring operation back to its definitions, through
/// casts and channels, and checks that they fit its format.
class FormatChecker {
public:
  /// With \p Change, checks the IR as it would be. Every definition must then
  /// be new.
  FormatChecker(const Channels &Flow, const Rewrite *Change);
  Flaw check(llvm::CallInst &Op);
  /// The scale that the users of a channel have asked for, if it has any.
  std::optional<int> scaleOf(const llvm::Value *Leader) const;

private:
  Flaw visit(llvm::Value *V, Format Wanted);
  Flaw visitChannel(llvm::Value *Leader, const Format &Wanted);

  const Channels &Flow;
  const Rewrite *Change;
  llvm::DenseSet<const llvm::Value *> Allowed;
  std::vector<std::pair<llvm::Value *, Format>> Pending;
  llvm::DenseMap<const llvm::Value *, llvm::SmallVector<Format, 1>> Seen;
  /// The first operation to read each channel, and the one that is being
  /// checked.
  llvm::DenseMap<const llvm::Value *, llvm::CallInst *> FirstReader;
  llvm::CallInst *Reader = nullptr;
};

/// Reports an error at each ring operation whose operands may not fit, and
/// returns whether there is none.
bool verifyRingOps(llvm::Module &M, llvm::ModuleAnalysisManager &AM);

/// Proves that the program does the same after \p Change, whose old code is
/// plain IR or ring IR with no plan.
Flaw validate(const Rewrite &Change, const Channels &Flow, const Ranges &R);

} // namespace modfold::check

#endif
