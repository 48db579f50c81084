// The first half of modfold-vectorize: gives each nest of loops its lanes. They
// come from the innermost loop if that reads whole vectors, and otherwise from
// the nearest loop around it whose iterations are independent.

#include "modfold/IR/Loops.h"
#include "modfold/IR/Modes.h"
#include "modfold/Vector/Loops/Choice.h"
#include "modfold/Vector/Loops/Tiles.h"
#include "modfold/Vector/Passes.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"

using namespace llvm;

namespace modfold {

static void chooseFor(Loop &Inner, LanePrograms &Programs,
                      FunctionAnalysisManager &AM, Verdicts &Said) {
  auto Try = [&](Loop &L) {
    PredicatedScalarEvolution Evolution(
        AM.getResult<ScalarEvolutionAnalysis>(Programs.F), L);
    return LaneChoice::of(L, Evolution, Programs, AM);
  };
  auto Give = [&](Loop &L, unsigned Lanes) {
    setHasLanes(L, true);
    Said.record(L.getStartLoc(), Lanes);
  };
  // Lanes hold no pointers, so they could not say where one has stopped.
  if (BasicBlock *Exit = Inner.getExitBlock();
      Exit && any_of(Exit->phis(),
                     [](PHINode &Phi) { return Phi.getType()->isPointerTy(); }))
    computeLastValues(Inner, AM);
  Attempt<LaneChoice> Own = Try(Inner);
  if (Own && Own->Memory.Lanes == Own->Work.mostLanes() &&
      none_of(Own->Memory.Families,
              [](const Family &Each) { return Each.isScattered(); }))
    return Give(Inner, Own->Memory.Lanes);

  std::optional<std::pair<DebugLoc, Obstacle>> Around;
  for (Loop *L = Inner.getParentLoop(); L && allowsLanes(*L);
       L = L->getParentLoop()) {
    Attempt<unsigned> Lanes = lanesOfTile(*L, Programs, AM);
    if (Lanes)
      return Give(*L, *Lanes);
    // A loop that only repeats a recurrence has no more to say than that.
    if (Lanes.obstacle() != Obstacle::Carried && !Around)
      Around = {L->getStartLoc(), Lanes.obstacle()};
  }
  if (Own)
    return Give(Inner, Own->Memory.Lanes);
  if (Loop *Partner = partnerOf(Inner, AM))
    if (Attempt<LaneChoice> Both = Try(*Partner))
      return Give(Inner, Both->Memory.Lanes);
  if (Own.obstacle() == Obstacle::Carried && Around)
    Said.recordFailure(Inner, Around->first, Around->second);
  else
    Said.recordFailure(Inner, Inner.getStartLoc(), Own.obstacle());
}

PreservedAnalyses ChooseLoopsPass::run(Module &M, ModuleAnalysisManager &MAM) {
  FunctionAnalysisManager &AM = functionAnalyses(M, MAM);
  KernelLibrary Library(lasting<Diagnostics>(M, MAM));
  for (Function &F : functionsOf(M)) {
    if (!VectorUnit::of(F))
      continue;
    SmallVector<WeakVH> Headers;
    for (Loop *L : AM.getResult<LoopAnalysis>(F).getLoopsInPreorder())
      if (isCandidate(*L))
        Headers.emplace_back(L->getHeader());
    if (Headers.empty())
      continue;
    LanePrograms Programs(F, Library);
    Verdicts Said(Programs);
    for (Value *Header : Headers)
      if (Loop *L = normalisedLoopAt(Header, AM); L && !runsInLanes(L))
        chooseFor(*L, Programs, AM, Said);
    Said.report(/*OnlyFailures=*/true);
    // The planner would take the phis that close a loop for places of rest.
    for (BasicBlock &Block : F)
      if (Block.getSinglePredecessor())
        FoldSingleEntryPHINodes(&Block);
    AM.invalidate(F, PreservedAnalyses::none());
  }
  return PreservedAnalyses::none();
}

} // namespace modfold
