// Carries out the vectoriser's decisions on planned loops. It first gives each
// a shape in which whole vectors are filled.

#include "modfold/IR/Loops.h"
#include "modfold/IR/Modes.h"
#include "modfold/IR/Operations.h"
#include "modfold/Lower/Lanes/Lanes.h"
#include "modfold/Vector/Loops/Choice.h"
#include "modfold/Vector/Loops/Layers.h"
#include "modfold/Vector/Loops/Tiles.h"
#include "modfold/Vector/Loops/Widen.h"
#include "modfold/Vector/Passes.h"
#include "llvm/Transforms/Utils/Local.h"
#include "llvm/Transforms/Utils/LoopUtils.h"

using namespace llvm;

#define DEBUG_TYPE "modfold-widen"

namespace modfold {

ALWAYS_ENABLED_STATISTIC(NumWidened, "Loops run in lanes");
DEBUG_COUNTER(Counter, DEBUG_TYPE, "Which loops run in lanes");

namespace {

class LoopWriter {
public:
  LoopWriter(Function &F, KernelLibrary &Library, FunctionAnalysisManager &AM)
      : F(F), Programs(F, Library), AM(AM), Said(Programs) {}
  void run();

private:
  void tileOuterLoops();
  Attempt<unsigned> widen(Loop &L, unsigned MaxLanes = UINT_MAX);
  void widenInnerLoop(const WeakVH &Header);

  Function &F;
  LanePrograms Programs;
  FunctionAnalysisManager &AM;
  Verdicts Said;
  /// The tests for the versions in which no loop has been widened.
  SmallVector<WeakVH> Idle;
};

} // namespace

/// Passes the mark of each outer loop to the inner ones that it becomes.
void LoopWriter::tileOuterLoops() {
  for (Value *Header : markedLoops(F, AM)) {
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

/// Returns the number of lanes.
Attempt<unsigned> LoopWriter::widen(Loop &L, unsigned MaxLanes) {
  PredicatedScalarEvolution Evolution(AM.getResult<ScalarEvolutionAnalysis>(F),
                                      L);
  Attempt<LaneChoice> How =
      LaneChoice::of(L, Evolution, Programs, AM, MaxLanes);
  if (!How)
    return How.obstacle();
  // What was expected to become a sum may have stayed as it was.
  if (!all_of(How->Loops.Needed,
              [](Instruction *I) { return lowersInLanes(*I); }))
    return Obstacle::Operation;
  if (!DebugCounter::shouldExecute(Counter))
    return Obstacle::Slower;
  erase_if(Idle, [&](Value *Test) {
    auto *Branch = Test && Test->hasOneUse()
                       ? dyn_cast<BranchInst>(Test->user_back())
                       : nullptr;
    return !Branch ||
           AM.getResult<DominatorTreeAnalysis>(F).dominates(
               {Branch->getParent(), Branch->getSuccessor(0)}, L.getHeader());
  });
  std::optional<Widened> New = modfold::widen(
      How->Loops, How->Memory, How->LeastTurns, Evolution,
      AM.getResult<DominatorTreeAnalysis>(F), AM.getResult<LoopAnalysis>(F));
  if (!New)
    return Obstacle::Length;

  if (New->Flaw)
    Programs.Library.Report.fallback(
        *How->Loops.Body.back(),
        "the validator rejected a widened loop, because " + *New->Flaw +
            "; the loop stays scalar");
  NumWidened += !New->Flaw;
  // LLVM could do no more with what is left, and would make three loops of it.
  if (!New->Flaw && L.isInnermost() && How->Loops.Assumed.empty() &&
      Evolution.getPredicate().isAlwaysTrue())
    for (const char *Done :
         {"llvm.loop.isvectorized", "llvm.loop.unroll.runtime.disable"})
      addStringMetadataToLoop(&L, Done, 1);
  lowerLanes(New->Code, Programs);
  if (How->Work.vectorBits(How->Memory.Lanes) > 256 &&
      VectorUnit::of(F)->Bits > 256)
    admitVectors(F, 8);
  // LLVM may make a scalar select of lanes that are all alike.
  markAsWordArithmetic(F);
  // A function may have hundreds of loops, so it is not read anew for each.
  PreservedAnalyses Kept;
  if (!New->MayHaveDeadBlocks || !removeUnreachableBlocks(F)) {
    Kept.preserve<DominatorTreeAnalysis>();
    Kept.preserve<LoopAnalysis>();
  }
  AM.invalidate(F, Kept);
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
  Idle = shapeLayers(Programs, AM);
  for (const WeakVH &Header : markedLoops(F, AM))
    widenInnerLoop(Header);
  for (Value *Test : Idle)
    if (Test)
      Test->replaceAllUsesWith(ConstantInt::getFalse(F.getContext()));
  if (!Idle.empty())
    removeUnreachableBlocks(F);
  Said.report(/*OnlyFailures=*/false);
}

void widenLoops(Function &F, KernelLibrary &Library,
                FunctionAnalysisManager &AM) {
  if (VectorUnit::of(F))
    LoopWriter(F, Library, AM).run();
  AM.invalidate(F, PreservedAnalyses::none());
}

} // namespace modfold
