// Rebuilds modular arithmetic as calls to kernels, reduced no further than the
// uses need.
//
//   %p = mul i512 %a, %b          %r = kernel "x0*x1 mod P limit 2^256"(a, b)
//   %r = urem i512 %p, P     =>   %s = kernel "x0*x0 mod P limit P - 1"(r)
//   %q = mul i512 %r, %r
//   %s = urem i512 %q, P

#ifndef MODFOLD_RING_LIFT_H
#define MODFOLD_RING_LIFT_H

#include "modfold/IR/Diagnostics.h"
#include "modfold/Ring/Plan.h"

namespace modfold {

/// Takes every remainder by a constant, or with \p Only those that suit that
/// strategy, and the remainders by run-time moduli that are worth it.
void lift(llvm::Module &M, llvm::FunctionAnalysisManager &FAM,
          Diagnostics &Report, Reach Limit,
          std::optional<Strategy> Only = std::nullopt);

/// Replaces wide unsigned divisions by constants with Barrett's method.
void liftQuotients(llvm::Module &M, llvm::FunctionAnalysisManager &FAM);

/// Reduces by each modulus 2^n - c with at most \p MaxFolds folds, and leaves a
/// narrower remainder where that is not enough.
void foldPartly(llvm::Module &M, llvm::FunctionAnalysisManager &FAM,
                unsigned MaxFolds);

/// Confirms that every operand of a kernel is within its bound, given only the
/// bounds of the source's values that enter the regions. Where that fails, it
/// warns and takes a kernel that accepts any operand of that type.
void checkOperandBounds(llvm::Module &M, llvm::FunctionAnalysisManager &FAM,
                        Diagnostics &Report, ProvedBounds Entering);

/// Remarks on arithmetic that may wrap, and on exact uses inside loops.
void explain(const Region &G, const Ranges &R,
             llvm::FunctionAnalysisManager &FAM, Diagnostics &Report);

/// These two describe a prepared module.
void printStates(llvm::Module &M, llvm::FunctionAnalysisManager &FAM,
                 llvm::raw_ostream &OS);
/// Leaves stand-ins behind in \p M.
void printGraphs(llvm::Module &M, llvm::FunctionAnalysisManager &FAM,
                 llvm::raw_ostream &OS);

/// The analyses of a module, each built on those before it.
struct Analyses {
  Analyses(llvm::Module &M, llvm::FunctionAnalysisManager &FAM, Reach Limit,
           std::optional<Strategy> Only = std::nullopt);

  Channels Flow;
  Ranges Bounds;
  ReductionAnalysis Reductions;
  Frequencies Often;
};

/// The strategies that the cost model may choose from for \p M.
llvm::SmallVector<Strategy> candidateStrategies(const BigInt &M,
                                                std::optional<Strategy> Forced);

} // namespace modfold

#endif
