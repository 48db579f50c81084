// Finds the values of which only a residue matters.
//
// A backward worklist over UNDEF > REDUCED(M) > NOTREDUCED. A remainder by M
// asks REDUCED(M) of its dividend. Channels, and arithmetic that cannot wrap,
// pass on what is asked of them. Any other use, or a second modulus, asks for
// the exact value.
//
// The question is put per use. A value known to lie in [0, M) can be recovered
// from its residue, so an exact use of it asks nothing more of its sources.

#ifndef MODFOLD_ANALYSIS_REDUCTION_H
#define MODFOLD_ANALYSIS_REDUCTION_H

#include "modfold/Analysis/Frequencies.h"
#include "modfold/Analysis/Ranges.h"
#include "llvm/ADT/MapVector.h"

namespace llvm {
class DominatorTree;
} // namespace llvm

namespace modfold {

/// How far facts travel.
enum class Reach {
  /// Only within the dividend of one remainder.
  Expression,
  /// Also through remainders and selects.
  Block,
  /// Also through phis, calls and memory.
  Module,
  /// Just as far as ring values go already.
  Ring,
};

/// The modulus of a wide remainder, or of a sum or a leave that is not planned.
/// Otherwise null. A constant has the narrowest type
/// that holds it, so equal moduli are the same value.
llvm::Value *modulusOf(const llvm::Value *V);

/// Whether the source has divided by \p Modulus before \p At, so that new code
/// may too.
bool isNonZeroAt(llvm::Value *Modulus, llvm::Instruction *At,
                 const llvm::DominatorTree &DT);

/// The integers that a remainder or a ring operation takes the bits of
/// \p Operand to stand for.
Interval windowOf(const llvm::Use &Operand);

/// "2^255 - 19", or the name of a run-time value.
std::string describeModulus(const llvm::Value *Modulus);

/// What is asked of a value.
struct Demand {
  enum State { UNDEF, REDUCED, NOTREDUCED };
  State Is = UNDEF;
  /// Null unless REDUCED.
  llvm::Value *Modulus = nullptr;

  static Demand reduced(llvm::Value *Modulus) { return {REDUCED, Modulus}; }
  static Demand exact() { return {NOTREDUCED}; }
  /// What is asked by two uses together.
  Demand meet(const Demand &Other) const;
  std::string str() const;
};

class Reductions {
public:
  Reductions(llvm::Module &M, const Channels &Flow, const Ranges &R,
             llvm::FunctionAnalysisManager &FAM, Reach Limit);

  /// M if \p V need only be computed modulo M, otherwise null.
  llvm::Value *residueOf(llvm::Value *V) const;
  Demand demandOf(const llvm::Use &U) const;
  /// The meet over the uses of \p V.
  Demand demandOn(const llvm::Value &V) const;
  /// Whether \p V, a residue, is known to be the least one.
  bool isCanonical(llvm::Value *V) const;
  /// The residues of \p F, each after its operands, phis aside.
  llvm::ArrayRef<llvm::Value *> residuesIn(const llvm::Function &F) const;

private:
  struct State {
    Demand Asked;
    /// The modulus of a remainder that reaches this value unchanged.
    llvm::Value *Origin = nullptr;
    /// M while the value may still be computed modulo M alone.
    llvm::Value *Residue = nullptr;
  };

  llvm::SmallVector<llvm::Use *, 2> sources(llvm::Value *Leader) const;
  llvm::SmallVector<llvm::Value *, 1> members(llvm::Value *Leader) const;
  bool isComplete(llvm::Value *V) const;
  bool canPass(llvm::Value *Leader, llvm::Value *Modulus) const;
  void findOrigins(llvm::ArrayRef<llvm::Value *> Remainders);
  void spreadResidues(llvm::SmallVector<llvm::Value *> Work);
  llvm::SmallVector<llvm::Value *> adoptRarelyRead();
  void spreadExactness();

  const Channels &Flow;
  const Ranges &R;
  llvm::FunctionAnalysisManager &FAM;
  Reach Limit;
  llvm::DenseSet<llvm::Value *> Moduli;
  /// By channel leader, or by the value itself.
  llvm::MapVector<llvm::Value *, State> States;
  llvm::DenseMap<const llvm::Use *, llvm::Value *> Reduced;
  llvm::DenseMap<const llvm::Function *, std::vector<llvm::Value *>> Residues;
};

/// Reaches as far as the options allow.
struct ReductionAnalysis : llvm::AnalysisInfoMixin<ReductionAnalysis> {
  using Result = Reductions;
  Result run(llvm::Module &M, llvm::ModuleAnalysisManager &AM);
  static llvm::StringRef name() { return "reduction-analysis"; }
  static inline llvm::AnalysisKey Key;
};

/// The same analysis with another reach, which is not cached.
Reductions findReductions(llvm::Module &M, llvm::ModuleAnalysisManager &AM,
                          Reach Limit);

} // namespace modfold

#endif
