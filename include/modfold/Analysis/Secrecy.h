// Which values must not reach a branch, an address or a divide instruction.
// docs/constant-time.md states the rules for users.

#ifndef MODFOLD_ANALYSIS_SECRECY_H
#define MODFOLD_ANALYSIS_SECRECY_H

#include "modfold/Analysis/DataFlow.h"
#include "modfold/Analysis/Secrets/Secrets.h"
#include "modfold/IR/Pass.h"
#include "modfold/IR/Wide.h"
#include "llvm/ADT/BitVector.h"
#include <set>

namespace modfold {

using WordSet = std::set<uint64_t>;

/// The results hold until the module changes. So ask first, and rewrite after.
class Secrecy {
public:
  /// Where \p Marks know a value to be secret or public, they have the last
  /// word.
  explicit Secrecy(llvm::Module &M, const Secrets *Marks = nullptr);

  /// For a pointer, the level of its indices.
  Level of(const llvm::Value *V) const;
  Level of(const Cell &Memory) const { return Levels[Memory.Node]; }
  /// Whether \p V is a secret or a field value, or is data that helps to
  /// compute a field value.
  bool isProtected(const llvm::Value *V) const {
    return of(V) == Level::Secret ||
           (of(V) != Level::Public && Feeds[Flow.nodeOf(V)]);
  }
  /// Whether only the marks make \p V public.
  bool isExcused(const llvm::Value *V) const {
    return of(V) == Level::Public && Levels[Flow.nodeOf(V)] != Level::Public;
  }
  bool hasFieldValues() const { return Feeds.any(); }
  bool hasWordModuli() const {
    return llvm::any_of(Reducing, [](auto *I) { return !isWide(I); });
  }
  bool holdsFieldValues(llvm::Value *Pointer);
  /// Whether it has words that become field values as they are reduced.
  bool holdsOperands(llvm::Value *Pointer);
  bool holdsWideResidues(llvm::Value *Pointer);

  /// The divisions of words that belong to the plugin. Those by a constant gain
  /// from the planner, and the others must lose their divide instruction.
  llvm::ArrayRef<llvm::Instruction *> takenDivisions() const { return Taken; }

  DataFlow &flow() { return Flow; }

private:
  void raise(unsigned Node, Level To);
  void spread();
  bool reducesProduct(const llvm::Instruction &Remainder, bool OfData) const;
  bool runsInLoop(const llvm::Instruction &I, unsigned Depth = 4) const;
  void addModularOperation(llvm::Instruction &I);
  void findModuli(llvm::ArrayRef<llvm::Instruction *> Divisions);
  void addCorrections(llvm::Module &M);
  void chooseDivisions(llvm::ArrayRef<llvm::Instruction *> Divisions);
  void findResidues();
  void findOperands();
  void findFeeders();

  DataFlow Flow;
  const Secrets *Marks = nullptr;
  bool HasWideArithmetic;
  std::vector<Level> Levels;
  llvm::BitVector Feeds, Residues, Operands;
  llvm::SmallVector<unsigned, 0> Work;
  /// The constants that are taken, and those of them that are worth planning.
  WordSet Moduli, Planned;
  llvm::DenseSet<const llvm::Instruction *> Reducing;
  llvm::SmallVector<llvm::Instruction *> Taken;
};

/// Whether \p M has anything that could start a field value. This is much
/// quicker than the analysis.
bool mayHaveFieldValues(const llvm::Module &M);

/// The size of a constant divisor that fits a word and is no power of two.
/// Otherwise zero.
uint64_t wordDivisorOf(const llvm::Instruction &Division);

void printSecrecy(llvm::Module &M, llvm::raw_ostream &OS);

} // namespace modfold

#endif
