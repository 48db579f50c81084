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
};

/// The modulus of a wide remainder, or null. A constant has the narrowest type
/// that holds it, so equal moduli are the same value.
llvm::Value *modulusOf(const llvm::Value *V);

/// Whether the source has divided by \p Modulus before \p At, so that new code
/// may too.
bool isNonZeroAt(llvm::Value *Modulus, llvm::Instruction *At,
                 const llvm::DominatorTree &DT);

/// The integers that a remainder takes its dividend's bits to stand for.
Interval dividendWindow(const llvm::Instruction &Remainder);

/// "2^255 - 19", or the name of a run-time value.
std::string describeModulus(const llvm::Value *Modulus);

class ReductionAnalysis {
public:
  /// Looks only at the moduli that \p Wanted accepts.
  ReductionAnalysis(llvm::Module &M, const Channels &Flow, const Ranges &R,
                    llvm::FunctionAnalysisManager &FAM, Reach Limit,
                    llvm::function_ref<bool(llvm::Value *)> Wanted);

  /// M if \p V need only be computed modulo M, otherwise null.
  llvm::Value *residueOf(llvm::Value *V) const;
  /// M if \p U needs only a residue modulo M, otherwise null.
  llvm::Value *demandOf(const llvm::Use &U) const { return Reduced.lookup(&U); }
  /// Whether \p V, a residue, is known to be the least one.
  bool isCanonical(llvm::Value *V) const;
  /// The residues of \p F, each after its operands, phis aside.
  llvm::ArrayRef<llvm::Value *> residuesIn(const llvm::Function &F) const;

  /// "UNDEF", "REDUCED(M)" or "NOTREDUCED".
  std::string state(llvm::Value *V) const;

private:
  struct State {
    /// The modulus of the first use that asked for a residue.
    llvm::Value *Asked = nullptr;
    /// Whether some use needs the exact value.
    bool Exact = false;
    /// The modulus of a remainder that reaches this value unchanged.
    llvm::Value *Origin = nullptr;
    /// M while the value may still be computed modulo M alone.
    llvm::Value *Residue = nullptr;
  };

  llvm::SmallVector<llvm::Use *, 2> sources(llvm::Value *Leader) const;
  llvm::SmallVector<llvm::Value *, 1> members(llvm::Value *Leader) const;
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

} // namespace modfold

#endif
