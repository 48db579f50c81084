// Runs code where the source would have skipped it, to no effect.

#ifndef MODFOLD_PREPARE_REPAIR_SPECULATION_H
#define MODFOLD_PREPARE_REPAIR_SPECULATION_H

#include "modfold/IR/Specialiser.h"
#include "modfold/Prepare/Repair/Coverage.h"
#include "modfold/Prepare/Repair/Objects.h"
#include <map>

namespace modfold {

/// What stands in the way, in words that follow "because it".
using Obstacle = std::optional<llvm::StringRef>;

constexpr llvm::StringLiteral
    UnknownLength = "has a loop of unknown length",
    SeveralExits = "has a loop that can end in several places",
    NoPublicBound = "leaves a loop that has no public bound",
    Unproved = "touches memory that may not be valid",
    NeedsFeatures =
        "calls a function that needs more features of the processor";

/// What one instruction needs before it may always run.
struct Precaution {
  llvm::Instruction *I;
  /// The pointers whose indices must be kept within their arrays.
  llvm::SmallVector<std::pair<llvm::Use *, Address>, 0> Clamped;
  /// The reads whose pointers are valid unless they are null.
  llvm::SmallVector<Access, 0> Nullable;
  /// Whether its writes may be seen, and so must depend on the condition.
  bool IsPredicated = false;
  /// Whether it is a branch that stays, and may now get poison. The test of a
  /// loop's counter never does.
  bool IsFrozen = false;
  /// For the exit of a loop that counts from data, the turns after which it is
  /// taken. Data that the source never uses might overflow.
  unsigned Turns = 0;
  /// For a load or a store, if less is known than it says.
  llvm::MaybeAlign Alignment;

  static Precaution of(llvm::Instruction &I, LoopFacts &Facts);
};

class Speculation {
public:
  /// With \p Trusts, the marks' promise stands in for proof: whatever the
  /// source may touch is there for every secret, under the same public
  /// conditions.
  explicit Speculation(Objects &Memory, bool Trusts = false)
      : Trusts(Trusts), Memory(Memory) {}

  const bool Trusts;

  /// Lists the memory that \p I touches, through its callees too, and adds the
  /// number of instructions that it runs to \p Work.
  Obstacle study(llvm::Instruction &I, llvm::SmallVectorImpl<Access> &Accesses,
                 double &Work);
  /// Whether \p I, which was studied, is a call that reads a global variable.
  bool readsVariables(llvm::Instruction &I);
  /// Whether it is a call of code for a better processor than its caller's.
  bool needsFeatures(llvm::Instruction &I);
  /// Whether \p Wanted stays within its object, once \p Step clamps its
  /// indices, if it is made whenever \p Head runs.
  bool keepInside(const Access &Wanted, llvm::BasicBlock &Head,
                  LoopFacts &Facts, Precaution &Step);

  /// Makes an instruction that was studied safe to run when \p Condition is
  /// false. This may replace it, and split its block.
  void apply(const Precaution &Step, llvm::Value *Condition);

  /// Makes plain calls of the invokes whose callees turn out never to throw.
  void removeUnwinding(llvm::Function &F);
  /// Whether that has changed any function, a callee included.
  bool hasChanged() const { return HasChanged; }
  /// Drops what was known of \p F, which has changed.
  void forget(llvm::Function &F) { Summaries.erase(&F); }

private:
  struct Summary {
    /// All that is touched through one parameter, and what lies between.
    struct Span {
      unsigned Parameter;
      int64_t Begin, End;
      bool Writes;
      llvm::Align Alignment;
      bool IsInspected = false;
    };
    Obstacle Why;
    llvm::SmallVector<Span> Spans;
    llvm::SmallVector<Precaution, 0> Steps;
    double Work = 0;
    bool ReadsVariables = false, NeedsFeatures = false;
    /// Whether it writes memory that is neither its own nor a parameter's.
    bool WritesElsewhere = false;
  };

  bool isTrustedRoutine(llvm::CallInst &Call) const;
  Summary &summaryOf(llvm::Function &F);
  Obstacle summarise(llvm::Function &F, Summary &Into);
  Obstacle place(const Access &Each, LoopFacts &Facts, Summary &Into);
  void placeOnTrust(const Access &Each, Summary &Into);
  void makeHarmless(llvm::Function &Copy, llvm::Function &F,
                    llvm::ValueToValueMapTy &Map);
  void redirect(llvm::CallInst &Call, llvm::Value *Condition);

  Objects &Memory;
  bool HasChanged = false;
  std::map<llvm::Function *, Summary> Summaries;
  /// By whether they take a predicate.
  Specialiser<bool> Copies;
};

/// How often the body of \p L runs, if that is a constant and \p L has one way
/// out. Otherwise zero.
unsigned fixedLength(const llvm::Loop &L, llvm::ScalarEvolution &SE);

/// An exit that is taken after so many turns, unless another is taken first.
struct Bound {
  llvm::BasicBlock *Exiting = nullptr;
  unsigned Turns = 0;
};

/// Empty if \p L has none.
Bound fixedBound(const llvm::Loop &L, llvm::ScalarEvolution &SE);

/// How often \p Block may run in one turn of \p Around, or with none in one
/// call. Zero unless the loops between have fixed lengths.
double turnsOf(const llvm::BasicBlock &Block, const llvm::Loop *Around,
               LoopFacts &Facts);

/// A division in an arm has its divisor raised to one. This undoes that where
/// the divisor cannot be zero, so that all its remainders name the same
/// modulus.
void dropZeroGuards(llvm::Function &F);

} // namespace modfold

#endif
