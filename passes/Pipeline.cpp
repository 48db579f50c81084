#include "modfold/Pipeline.h"
#include "modfold/IR/Modes.h"
#include "modfold/IR/Options.h"
#include "modfold/Lower/Expand.h"
#include "modfold/Lower/Lower.h"
#include "modfold/Lower/RunTime/Dynamic.h"
#include "modfold/Prepare/Annotations.h"
#include "modfold/Prepare/Calls/Features.h"
#include "modfold/Prepare/Calls/Pairs.h"
#include "modfold/Prepare/Capture.h"
#include "modfold/Prepare/Idioms/Bytes.h"
#include "modfold/Prepare/Powers/Exponentiation.h"
#include "modfold/Prepare/Prepare.h"
#include "modfold/Ring/Lift.h"
#include "modfold/Ring/Schedule.h"
#include "modfold/Ring/Vector/Vectorize.h"
#include "llvm/IR/Module.h"
#include "llvm/Transforms/Utils/Cloning.h"

using namespace llvm;

namespace modfold {

/// Drops what was known before the last step.
static FunctionAnalysisManager &fresh(Module &M, ModuleAnalysisManager &AM) {
  AM.invalidate(M, PreservedAnalyses::none());
  return AM.getResult<FunctionAnalysisManagerModuleProxy>(M).getManager();
}

static Reach lazyReach() {
  if (!options().Incomplete)
    return Reach::Expression;
  return options().AcrossPhis ? Reach::Module : Reach::Block;
}

static void reduce(Module &M, ModuleAnalysisManager &AM, Diagnostics &Report,
                   Reach Limit, std::optional<Strategy> Only = std::nullopt) {
  if (options().MaxFolds &&
      Only.value_or(Strategy::Crandall) == Strategy::Crandall)
    foldPartly(M, fresh(M, AM), options().MaxFolds);
  lift(M, fresh(M, AM), Report, Limit, Only);
  // What is left of these is needed with its sign.
  if (expandSignedRemainders(M)) {
    prepare(M, fresh(M, AM), Report);
    lift(M, fresh(M, AM), Report, Limit, Only);
  }
  if (Only.value_or(Strategy::Barrett) == Strategy::Barrett)
    liftQuotients(M, fresh(M, AM));
}

static void liftModule(Module &M, ModuleAnalysisManager &AM,
                       Diagnostics &Report) {
  release(M);
  specializeCalls(M, fresh(M, AM));
  FunctionAnalysisManager &FAM = fresh(M, AM);
  for (Function &F : functionsOf(M)) {
    passByReference(F);
    combineByteAccesses(F, FAM);
  }
  prepare(M, fresh(M, AM), Report);
  // These two need to know which moduli are constants.
  bool Inlined = inlineModularHelpers(M, fresh(M, AM), Report);
  if (useRangeChecks(M) || Inlined)
    prepare(M, fresh(M, AM), Report);
  fresh(M, AM);
  rewriteExponentiations(M, AM, Report);
  if (lazyReach() == Reach::Module)
    separateStartingValues(M, fresh(M, AM));
  reduce(M, AM, Report, lazyReach());
  scheduleKernels(M);
  fresh(M, AM);
}

void runEarlySteps(Module &M, ModuleAnalysisManager &AM) {
  Diagnostics Report;
  assignModes(M, Report);
  joinPairs(M);
  inheritFeatures(M);
  requestInlining(M);
  for (Function &F : functionsOf(M)) {
    flattenBranches(F, Report);
    capture(F);
  }
}

void runLateSteps(Module &M, ModuleAnalysisManager &AM) {
  Diagnostics Report;
  liftModule(M, AM, Report);
  vectorize(M, AM, Report);
  lowerDynamic(M, AM, Report);
  lowerModule(M, AM, Report);
}

void runLift(Module &M, ModuleAnalysisManager &AM) {
  Diagnostics Report;
  liftModule(M, AM, Report);
}

void runDynamic(Module &M, ModuleAnalysisManager &AM) {
  Diagnostics Report;
  lowerDynamic(M, AM, Report);
}

void runLowering(Module &M, ModuleAnalysisManager &AM) {
  Diagnostics Report;
  lowerDynamic(M, AM, Report);
  lowerModule(M, AM, Report);
}

void runVectorize(Module &M, ModuleAnalysisManager &AM) {
  Diagnostics Report;
  vectorize(M, AM, Report);
}

static void reduceAlone(Module &M, ModuleAnalysisManager &AM, Reach Limit,
                        std::optional<Strategy> Only) {
  Diagnostics Report;
  prepare(M, fresh(M, AM), Report);
  reduce(M, AM, Report, Limit, Only);
  lowerResidues(M, AM, Report);
  expandKernels(M);
}

void runStrategy(Module &M, ModuleAnalysisManager &AM, Strategy Method) {
  // Montgomery form pays only over a whole region.
  reduceAlone(M, AM,
              Method == Strategy::Montgomery ? lazyReach() : Reach::Expression,
              Method);
}

void runIncompleteReduction(Module &M, ModuleAnalysisManager &AM) {
  reduceAlone(M, AM, lazyReach(), std::nullopt);
}

/// Prints a prepared copy, in which masked swaps are selects.
template <typename Printer>
static void printCopy(Module &M, ModuleAnalysisManager &AM, Printer Print,
                      raw_ostream &OS) {
  std::unique_ptr<Module> Copy = CloneModule(M);
  FunctionAnalysisManager &FAM = fresh(M, AM);
  Diagnostics Report;
  prepare(*Copy, FAM, Report);
  Print(*Copy, FAM, OS);
  FAM.clear();
}

void printReductionStates(Module &M, ModuleAnalysisManager &AM) {
  printCopy(M, AM, printStates, errs());
}

void printReductionGraphs(Module &M, ModuleAnalysisManager &AM) {
  printCopy(M, AM, printGraphs, outs());
}

} // namespace modfold
