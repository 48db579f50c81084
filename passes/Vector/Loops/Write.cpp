// Carries out the vectoriser's decisions on planned loops. It first gives each
// a shape in which whole vectors are filled.

#include "modfold/IR/Compat.h"
#include "modfold/IR/Loops.h"
#include "modfold/IR/Modes.h"
#include "modfold/IR/Operations.h"
#include "modfold/Lower/Lanes/Lanes.h"
#include "modfold/Vector/Loops/Choice.h"
#include "modfold/Vector/Loops/Tiles.h"
#include "modfold/Vector/Loops/Widen.h"
#include "modfold/Vector/Passes.h"
#include "llvm/Analysis/AliasAnalysis.h"
#include "llvm/Analysis/ScalarEvolutionExpressions.h"
#include "llvm/Analysis/TargetLibraryInfo.h"
#include "llvm/Analysis/TargetTransformInfo.h"
#include "llvm/IR/Dominators.h"
#include "llvm/Transforms/Scalar/IndVarSimplify.h"
#include "llvm/Transforms/Scalar/InstSimplifyPass.h"
#include "llvm/Transforms/Scalar/LoopPassManager.h"
#include "llvm/Transforms/Scalar/SimplifyCFG.h"
#include "llvm/Transforms/Utils/Local.h"
#include "llvm/Transforms/Utils/LoopUtils.h"
#include "llvm/Transforms/Utils/ScalarEvolutionExpander.h"

using namespace llvm;

#define DEBUG_TYPE "modfold-widen"

namespace modfold {

ALWAYS_ENABLED_STATISTIC(NumWidened, "Loops run in lanes");
DEBUG_COUNTER(Counter, DEBUG_TYPE, "Which loops run in lanes");

/// Enough for a transform of 4,096 points, with a butterfly of one word.
static constexpr unsigned MaxLayers = 12, MaxLayerCost = 80;
/// A flat index leaves a fourth, for the butterflies that fill no block.
static constexpr unsigned MaxLayerLoops = 4;

namespace {

class LoopWriter {
public:
  LoopWriter(Function &F, KernelLibrary &Library, FunctionAnalysisManager &AM)
      : F(F), Programs(F, Library), AM(AM), Said(Programs) {}
  void run();

private:
  SmallVector<WeakVH> marked();
  void tileOuterLoops();
  bool unrollLayers(Loop &L);
  void simplifyCounters();
  bool detachCounter(Loop &L);
  void shapeLayers();
  Attempt<unsigned> widen(Loop &L, unsigned MaxLanes = UINT_MAX);
  void widenInnerLoop(const WeakVH &Header);

  Function &F;
  LanePrograms Programs;
  FunctionAnalysisManager &AM;
  Verdicts Said;
};

} // namespace

SmallVector<WeakVH> LoopWriter::marked() {
  SmallVector<WeakVH> Headers;
  for (Loop *L : AM.getResult<LoopAnalysis>(F).getLoopsInPreorder())
    if (hasLanes(*L))
      Headers.emplace_back(L->getHeader());
  return Headers;
}

/// Passes the mark of each outer loop to the inner ones that it becomes.
void LoopWriter::tileOuterLoops() {
  for (Value *Header : marked()) {
    Loop *L = normalisedLoopAt(Header, AM);
    if (!L || L->isInnermost())
      continue;
    setHasLanes(*L, false);
    DebugLoc At = L->getStartLoc();
    SmallVector<BasicBlock *> LaneLoops;
    Said.record(At, tile(*L, Programs, AM, LaneLoops));
    for (BasicBlock *Lane : LaneLoops)
      setHasLanes(*AM.getResult<LoopAnalysis>(F).getLoopFor(Lane), true);
  }
}

/// Unrolls the loop over a transform's layers, so that the loops inside it have
/// constant lengths.
bool LoopWriter::unrollLayers(Loop &L) {
  ScalarEvolution &SE = AM.getResult<ScalarEvolutionAnalysis>(F);
  Loop *Layers =
      L.getParentLoop() ? L.getParentLoop()->getParentLoop() : nullptr;
  if (!Layers || Layers->getLoopsInPreorder().size() > MaxLayerLoops ||
      hasUnrollTransformation(Layers) != TM_Unspecified ||
      SE.getSmallConstantTripCount(&L))
    return false;
  unsigned Trips = SE.getSmallConstantTripCount(Layers);
  PredicatedScalarEvolution Evolution(SE, L);
  Attempt<Nest> Found = Nest::find(L, Evolution);
  if (!Trips || Trips > MaxLayers || !Found)
    return false;
  Attempt<Estimate> Work = Estimate::of(*Found, Programs);
  return Work && Work->scalarCost() <= MaxLayerCost &&
         unroll(*Layers, Trips, AM);
}

void LoopWriter::simplifyCounters() {
  // Nothing will be left of a loop with one iteration, nor of its mark.
  for (Value *Header : marked())
    if (Loop *L = normalisedLoopAt(Header, AM); L && isCandidate(*L))
      if (Loop *Parent = L->getParentLoop(); Parent && allowsLanes(*Parent))
        setHasLanes(*Parent, true);
  FunctionPassManager Passes;
  Passes.addPass(createFunctionToLoopPassAdaptor(IndVarSimplifyPass()));
  Passes.addPass(InstSimplifyPass());
  Passes.addPass(SimplifyCFGPass());
  Passes.run(F, AM);
}

/// Computes the counter's last value without \p L. The loop around it may step
/// by that value, as in start = j + len, and then has no trip count until now.
bool LoopWriter::detachCounter(Loop &L) {
  ScalarEvolution &SE = AM.getResult<ScalarEvolutionAnalysis>(F);
  if (!L.getParentLoop() || !SE.getSmallConstantTripCount(&L) ||
      !L.isLoopSimplifyForm())
    return false;
  SCEVExpander Expander(MODFOLD_SCEV_EXPANDER_ARGUMENTS(SE, "last"));
  SmallVector<WeakTrackingVH, 16> Unused;
  int Replaced = rewriteLoopExitValues(
      &L, &AM.getResult<LoopAnalysis>(F),
      &AM.getResult<TargetLibraryAnalysis>(F), &SE,
      &AM.getResult<TargetIRAnalysis>(F), Expander,
      &AM.getResult<DominatorTreeAnalysis>(F), AlwaysRepl, Unused);
  SE.forgetTopmostLoop(&L);
  return Replaced;
}

void LoopWriter::shapeLayers() {
  for (auto Step : {&LoopWriter::unrollLayers, &LoopWriter::detachCounter}) {
    bool Changed = false;
    for (Value *Header : marked())
      if (Loop *L = normalisedLoopAt(Header, AM); L && isCandidate(*L))
        Changed |= (this->*Step)(*L);
    if (!Changed)
      return;
    simplifyCounters();
  }
}

/// Returns the number of lanes.
Attempt<unsigned> LoopWriter::widen(Loop &L, unsigned MaxLanes) {
  PredicatedScalarEvolution Evolution(AM.getResult<ScalarEvolutionAnalysis>(F),
                                      L);
  Attempt<Choice> How = Choice::of(L, Evolution, Programs, AM, MaxLanes);
  if (!How)
    return How.obstacle();
  if (!DebugCounter::shouldExecute(Counter))
    return Obstacle::Slower;
  std::optional<Widened> New =
      modfold::widen(How->Loops, How->Memory, How->LeastTurns, Evolution);
  if (!New)
    return Obstacle::Length;

  if (New->Flaw)
    Programs.Library.Report.fallback(
        **find_if(How->Loops.Body, [](Instruction *I) { return isKernel(I); }),
        "the validator rejected a widened loop, because " + *New->Flaw +
            "; the loop stays scalar");
  NumWidened += !New->Flaw;
  lowerLanes(New->Code, Programs);
  if (How->Work.vectorBits(How->Memory.Lanes) > 256 &&
      VectorUnit::of(F)->Bits > 256)
    admitVectors(F, 8);
  // LLVM may make a scalar select of lanes that are all alike.
  markAsWordArithmetic(F);
  removeUnreachableBlocks(F);
  AM.invalidate(F, PreservedAnalyses::none());
  return New->Flaw ? 0 : How->Memory.Lanes;
}

void LoopWriter::widenInnerLoop(const WeakVH &Header) {
  Loop *L = normalisedLoopAt(Header, AM);
  if (!L)
    return;
  setHasLanes(*L, false);
  if (!isCandidate(*L))
    return;
  DebugLoc At = L->getStartLoc();
  if (Loop *Partner = partnerOf(*L, AM))
    if (Attempt<unsigned> Lanes = widen(*Partner))
      return Said.record(At, Lanes);
  Attempt<unsigned> Lanes = widen(*L);
  if (!Lanes)
    return Said.recordFailure(*L, At, Lanes.obstacle());
  Said.record(At, Lanes);
  // What is left over may still fill half a vector.
  if (Loop *Rest = *Lanes >= 8 ? normalisedLoopAt(Header, AM) : nullptr)
    widen(*Rest, *Lanes / 2);
}

void LoopWriter::run() {
  tileOuterLoops();
  shapeLayers();
  for (const WeakVH &Header : marked())
    widenInnerLoop(Header);
  Said.report(/*OnlyFailures=*/false);
}

void widenLoops(Function &F, KernelLibrary &Library,
                FunctionAnalysisManager &AM) {
  if (VectorUnit::of(F))
    LoopWriter(F, Library, AM).run();
  AM.invalidate(F, PreservedAnalyses::none());
}

} // namespace modfold
