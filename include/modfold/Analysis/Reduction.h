// Finds the values of which only a residue matters.
//
// A backward worklist over UNDEF > REDUCED(M) > NOTREDUCED. A remainder by M
// asks REDUCED(M) of its dividend. Channels, and arithmetic that cannot wrap,
// pass on what is asked of them. Any other use asks for the exact value, and so
// do two uses with different moduli.
//
// The question is put per use. A value known to lie in [0, M) can be recovered
// from its residue, so an exact use of it asks nothing more of its sources.

#ifndef MODFOLD_ANALYSIS_REDUCTION_H
#define MODFOLD_ANALYSIS_REDUCTION_H

#include "modfold/Analysis/Moduli.h"
#include "modfold/Analysis/Ranges.h"
#include "llvm/ADT/MapVector.h"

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

/// A pass may want fewer residues than are legal, or more than remainders ask
/// for. Each question is about a channel's leader, or another value.
struct Preferences {
  virtual ~Preferences() = default;
  virtual bool allows(llvm::Value *V, llvm::Value *Modulus) { return true; }
  /// Whether to recover \p V, which comes from a remainder, though no use of it
  /// would do with a residue.
  virtual bool wants(llvm::Value *V, llvm::Value *Modulus) { return false; }
};

class Reductions {
public:
  Reductions(llvm::Module &M, llvm::ModuleAnalysisManager &AM, Reach Limit,
             Preferences &&Pass);

  /// M if \p V need only be computed modulo M, otherwise null.
  llvm::Value *residueOf(llvm::Value *V) const;
  Demand demandOf(const llvm::Use &U) const;
  /// The meet over the uses of \p V.
  Demand demandOn(const llvm::Value &V) const;
  /// The residues of \p F, each after its operands, phis aside.
  llvm::ArrayRef<llvm::Value *> residuesIn(const llvm::Function &F) const;

private:
  struct State {
    Demand Asked;
    /// Whether any use has asked for a mere residue.
    bool IsWanted = false;
    /// The modulus of a remainder that reaches this value unchanged.
    llvm::Value *Origin = nullptr;
    /// M while the value asks REDUCED(M) of its sources.
    llvm::Value *Residue = nullptr;
  };

  llvm::SmallVector<llvm::Use *, 2> sources(llvm::Value *Leader) const;
  llvm::SmallVector<llvm::Value *, 1> members(llvm::Value *Leader) const;
  bool isComplete(llvm::Value *V) const;
  bool canPass(llvm::Value *Leader, llvm::Value *Modulus) const;
  llvm::Value *transfer(llvm::Value *Leader, Preferences &Pass) const;
  void findOrigins(llvm::SmallVector<llvm::Value *> Reached);
  void ask(llvm::Value *Leader, const Demand &Asked);
  void solve(Preferences &Pass);

  const Channels &Flow;
  const Ranges &R;
  llvm::FunctionAnalysisManager &FAM;
  Reach Limit;
  llvm::DenseSet<llvm::Value *> Moduli;
  /// By channel leader, or by the value itself.
  llvm::MapVector<llvm::Value *, State> States;
  llvm::SmallVector<llvm::Value *> Work;
  llvm::DenseMap<const llvm::Use *, Demand> Demands;
  llvm::DenseMap<const llvm::Function *, std::vector<llvm::Value *>> Residues;
};

/// As far as the options allow.
Reach fullReach();

/// Finds all the residues that are legal, whatever they would cost.
struct ReductionAnalysis : llvm::AnalysisInfoMixin<ReductionAnalysis> {
  using Result = Reductions;
  Result run(llvm::Module &M, llvm::ModuleAnalysisManager &AM) {
    return {M, AM, fullReach(), {}};
  }
  static llvm::StringRef name() { return "reduction-analysis"; }
  static inline llvm::AnalysisKey Key;
};

} // namespace modfold

#endif
