#include "modfold/Pipeline.h"
#include "modfold/Analysis/Reduction.h"
#include "modfold/Dispatch.h"
#include "modfold/IR/Functions.h"
#include "modfold/IR/Operations.h"
#include "modfold/Lower/Certify.h"
#include "modfold/Lower/Lower.h"
#include "modfold/Lower/Wipe.h"
#include "modfold/Prepare/Capture.h"
#include "modfold/Prepare/Masks.h"
#include "modfold/Prepare/Passes.h"
#include "modfold/Prepare/Prepare.h"
#include "modfold/Prepare/Secrets/Marks.h"
#include "modfold/Ring/Passes.h"
#include "modfold/Target/Target.h"
#include "modfold/Vector/Passes.h"
#include "llvm/IR/Verifier.h"
#include "llvm/Passes/PassBuilder.h"
#include "llvm/Transforms/Utils/Cloning.h"

using namespace llvm;

namespace modfold {

template <typename... Passes>
static void run(Module &M, ModuleAnalysisManager &AM, Passes... InOrder) {
  ModulePassManager PM;
  (PM.addPass(std::move(InOrder)), ...);
  PM.run(M, AM);
  assert(!verifyModule(M, &errs()) && "a pass left invalid IR");
}

static void prepareAndLift(Module &M, ModuleAnalysisManager &AM) {
  run(M, AM, PreparePass(), PowersPass());
  if (options().Incomplete && options().AcrossPhis) {
    recoverResults(M, functionAnalyses(M, AM));
    freshAnalyses(M, AM);
  }
  run(M, AM, LiftPass());
}

/// A signed remainder that is still there is needed with its sign. It becomes
/// an unsigned one, which has its turn in the ring.
static bool liftSignedRemainders(Module &M, ModuleAnalysisManager &AM,
                                 std::optional<Strategy> Only) {
  if (!expandSignedRemainders(M, freshAnalyses(M, AM)))
    return false;
  prepare(M, AM);
  run(M, AM, LiftPass{{}, Only});
  return true;
}

static void reduceIncompletely(Module &M, ModuleAnalysisManager &AM,
                               std::optional<Strategy> Only = std::nullopt) {
  run(M, AM, IncompleteReductionPass{{}, Only});
  if (liftSignedRemainders(M, AM, Only))
    run(M, AM, IncompleteReductionPass{{}, Only});
}

static void vectorize(Module &M, ModuleAnalysisManager &AM) {
  run(M, AM, ChooseLoopsPass());
  // Lanes can divide only half a word with its sign.
  if (liftSignedRemainders(M, AM, std::nullopt))
    run(M, AM, IncompleteReductionPass(), CombinePass());
  run(M, AM, PackPass());
}

static void plan(Module &M, ModuleAnalysisManager &AM, bool Vectorizes) {
  run(M, AM, CombinePass(), HornerPass());
  if (Vectorizes)
    vectorize(M, AM);
  run(M, AM, ChoosePass(), CrandallReductionPass(), SolinasReductionPass(),
      MontgomeryReductionPass(), BarrettReductionPass(),
      CarrylessReductionPass());
}

static void lower(Module &M, ModuleAnalysisManager &AM) {
  prepareAndLift(M, AM);
  reduceIncompletely(M, AM);
  plan(M, AM, /*Vectorizes=*/true);
  run(M, AM, SchedulePass(), LowerPass{{}, widenLoops});
}

void runLatePasses(Module &M, ModuleAnalysisManager &AM) {
  lowerForEachTier(M, AM, lower);
}

void finish(Module &M, ModuleAnalysisManager &AM) {
  sealMasks(M);
  run(M, AM, HardenPass());
  certifySecrets(M, lasting<Diagnostics>(M, AM));
  wipeStacks(M, lasting<Diagnostics>(M, AM));
  // Any other error has its own message, and leaves work undone.
  if (!lasting<Diagnostics>(M, AM).hasFailed())
    refusePseudoCalls(M);
}

// What a name means to opt. On ring IR a reduction pass does only its own part.
// On plain IR it lifts first, and expands afterwards.

static void runAll(Module &M, ModuleAnalysisManager &AM) {
  run(M, AM, CapturePass());
  if (hasFieldArithmetic(M))
    runLatePasses(M, AM);
  finish(M, AM);
}

template <typename Pass>
static void runOne(Module &M, ModuleAnalysisManager &AM) {
  run(M, AM, Pass());
}

/// Finishes the steps that were left out. Sums with no plan would become long
/// divisions.
static void finishPlan(Module &M, ModuleAnalysisManager &AM, bool Vectorizes) {
  release(M);
  sealMasks(M);
  freshAnalyses(M, AM);
  if (hasRingOps(M, [](const RingOp &Op) { return !Op.Planned; }))
    plan(M, AM, Vectorizes);
  // A loop can still have lanes, though the plan has not priced them.
  else if (Vectorizes)
    run(M, AM, ChooseLoopsPass());
}

static void runExpand(Module &M, ModuleAnalysisManager &AM) {
  finishPlan(M, AM, /*Vectorizes=*/false);
  run(M, AM, ExpandPass());
}

/// Under opt, none of LLVM's vectorisers follows.
static void runLower(Module &M, ModuleAnalysisManager &AM) {
  finishPlan(M, AM, /*Vectorizes=*/true);
  run(M, AM, LowerPass{{}, widenLoops});
  finish(M, AM);
}

static void runIncompleteReduction(Module &M, ModuleAnalysisManager &AM) {
  if (hasRingOps(M))
    return reduceIncompletely(M, AM);
  prepare(M, AM);
  run(M, AM, LiftPass());
  reduceIncompletely(M, AM);
  plan(M, AM, /*Vectorizes=*/false);
  run(M, AM, ExpandPass());
}

template <typename Pass, Strategy Method>
static void runStrategy(Module &M, ModuleAnalysisManager &AM) {
  if (hasRingOps(M))
    return run(M, AM, Pass());
  prepare(M, AM);
  run(M, AM, LiftPass{{}, Method});
  // Montgomery form pays only over a whole region.
  if (Method == Strategy::Montgomery) {
    reduceIncompletely(M, AM, Method);
    run(M, AM, CombinePass());
  } else {
    liftSignedRemainders(M, AM, Method);
  }
  run(M, AM, Pass(), ExpandPass());
}

/// Prints a prepared copy, in which masked swaps are selects.
template <auto Print, auto Stream>
static void printCopy(Module &M, ModuleAnalysisManager &AM) {
  std::unique_ptr<Module> Copy = CloneModule(M);
  prepare(*Copy, AM);
  Print(*Copy, AM, Stream());
  AM.clear(*Copy, Copy->getName());
}

static void printLevels(Module &M, ModuleAnalysisManager &) {
  printSecrecy(M, errs());
}

namespace {

struct NamedPass : RequiredPass<NamedPass> {
  StringRef Name;
  void (*Body)(Module &, ModuleAnalysisManager &);

  template <typename Names> void printPipeline(raw_ostream &OS, Names) {
    OS << Name;
  }
  PreservedAnalyses run(Module &M, ModuleAnalysisManager &AM) {
    for_each(M, breakDeadCycles);
    bool HadMarks = readMarks(M, lasting<Diagnostics>(M, AM));
    // Only the whole pipeline has work in a file without fields.
    if (!checkTargetOptions(M) || !(Body == runAll || hasFieldArithmetic(M)))
      return HadMarks ? PreservedAnalyses::none() : PreservedAnalyses::all();
    Body(M, AM);
    return PreservedAnalyses::none();
  }
};

} // namespace

static constexpr std::pair<StringLiteral, decltype(NamedPass::Body)>
    NamedPasses[] = {
        {"modfold", runAll},
        {"modfold-capture", runOne<CapturePass>},
        {"modfold-prepare", runOne<PreparePass>},
        {"modfold-powers", runOne<PowersPass>},
        {"modfold-lift", prepareAndLift},
        {"incomplete-reduction", runIncompleteReduction},
        {"modfold-combine", runOne<CombinePass>},
        {"modfold-horner", runOne<HornerPass>},
        {"modfold-vectorize", vectorize},
        {"modfold-choose", runOne<ChoosePass>},
        {"crandall-reduction",
         runStrategy<CrandallReductionPass, Strategy::Crandall>},
        {"solinas-reduction",
         runStrategy<SolinasReductionPass, Strategy::Solinas>},
        {"montgomery-reduction",
         runStrategy<MontgomeryReductionPass, Strategy::Montgomery>},
        {"barrett-reduction",
         runStrategy<BarrettReductionPass, Strategy::Barrett>},
        {"carryless-reduction", runOne<CarrylessReductionPass>},
        {"modfold-schedule", runOne<SchedulePass>},
        {"modfold-lower", runLower},
        {"modfold-expand", runExpand},
        {"print<secrecy>", printLevels},
        {"print<reduction-analysis>", printCopy<printStates, errs>},
        {"dot<reduction-analysis>", printCopy<printGraphs, outs>},
};

template <typename Analysis>
static bool addUtilityPass(StringRef Name, ModulePassManager &PM) {
  return parseAnalysisUtilityPasses<Analysis>(Analysis::name(), Name, PM);
}

bool addNamedPass(StringRef Name, ModulePassManager &PM) {
  for (auto [Known, Body] : NamedPasses)
    if (Name == Known) {
      PM.addPass(NamedPass{{}, Known, Body});
      return true;
    }
  return addUtilityPass<ChannelAnalysis>(Name, PM) ||
         addUtilityPass<RangeAnalysis>(Name, PM) ||
         addUtilityPass<ReductionAnalysis>(Name, PM);
}

void registerNames(PassInstrumentationCallbacks &Callbacks) {
  for (StringRef Name : make_first_range(NamedPasses))
    Callbacks.addClassToPassName(Name, Name);
}

void registerAnalyses(ModuleAnalysisManager &AM) {
  AM.registerPass([] { return ChannelAnalysis(); });
  AM.registerPass([] { return RangeAnalysis(); });
  AM.registerPass([] { return ReductionAnalysis(); });
}

} // namespace modfold
