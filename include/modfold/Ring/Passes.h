// The passes that create or rewrite ring IR, in the order in which they run.
// Each has a file of its own, which opens with its contract.

#ifndef MODFOLD_RING_PASSES_H
#define MODFOLD_RING_PASSES_H

#include "modfold/IR/Pass.h"
#include "modfold/Math/Modulus.h"

namespace modfold {

struct LiftPass : RequiredPass<LiftPass> {
  /// If given, takes only the moduli that suit this strategy.
  std::optional<Strategy> Only;
  static llvm::StringRef name() { return "modfold-lift"; }
  llvm::PreservedAnalyses run(llvm::Module &M, llvm::ModuleAnalysisManager &AM);
};

struct IncompleteReductionPass : RequiredPass<IncompleteReductionPass> {
  /// If given, takes only the moduli that suit this strategy.
  std::optional<Strategy> Only;
  static llvm::StringRef name() { return "incomplete-reduction"; }
  llvm::PreservedAnalyses run(llvm::Module &M, llvm::ModuleAnalysisManager &AM);
};

struct CombinePass : RequiredPass<CombinePass> {
  static llvm::StringRef name() { return "modfold-combine"; }
  llvm::PreservedAnalyses run(llvm::Module &M, llvm::ModuleAnalysisManager &AM);
};

struct HornerPass : RequiredPass<HornerPass> {
  static llvm::StringRef name() { return "modfold-horner"; }
  llvm::PreservedAnalyses run(llvm::Module &M, llvm::ModuleAnalysisManager &AM);
};

struct ChoosePass : RequiredPass<ChoosePass> {
  static llvm::StringRef name() { return "modfold-choose"; }
  llvm::PreservedAnalyses run(llvm::Module &M, llvm::ModuleAnalysisManager &AM);
};

struct CrandallReductionPass : RequiredPass<CrandallReductionPass> {
  static llvm::StringRef name() { return "crandall-reduction"; }
  llvm::PreservedAnalyses run(llvm::Module &M, llvm::ModuleAnalysisManager &AM);
};

struct SolinasReductionPass : RequiredPass<SolinasReductionPass> {
  static llvm::StringRef name() { return "solinas-reduction"; }
  llvm::PreservedAnalyses run(llvm::Module &M, llvm::ModuleAnalysisManager &AM);
};

struct MontgomeryReductionPass : RequiredPass<MontgomeryReductionPass> {
  static llvm::StringRef name() { return "montgomery-reduction"; }
  llvm::PreservedAnalyses run(llvm::Module &M, llvm::ModuleAnalysisManager &AM);
};

struct BarrettReductionPass : RequiredPass<BarrettReductionPass> {
  static llvm::StringRef name() { return "barrett-reduction"; }
  llvm::PreservedAnalyses run(llvm::Module &M, llvm::ModuleAnalysisManager &AM);
};

struct CarrylessReductionPass : RequiredPass<CarrylessReductionPass> {
  static llvm::StringRef name() { return "carryless-reduction"; }
  llvm::PreservedAnalyses run(llvm::Module &M, llvm::ModuleAnalysisManager &AM);
};

struct SchedulePass : RequiredPass<SchedulePass> {
  static llvm::StringRef name() { return "modfold-schedule"; }
  llvm::PreservedAnalyses run(llvm::Module &M, llvm::ModuleAnalysisManager &AM);
};

/// These two describe a prepared module.
void printStates(llvm::Module &M, llvm::ModuleAnalysisManager &AM,
                 llvm::raw_ostream &OS);
/// Leaves stand-ins behind in \p M.
void printGraphs(llvm::Module &M, llvm::ModuleAnalysisManager &AM,
                 llvm::raw_ostream &OS);

} // namespace modfold

#endif
