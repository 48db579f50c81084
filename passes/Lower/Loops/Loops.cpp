// Chooses the loops, and the number of lanes for each.

#include "modfold/Lower/Loops/Loops.h"
#include "modfold/IR/Compat.h"
#include "modfold/IR/Loops.h"
#include "modfold/IR/Modes.h"
#include "modfold/IR/Operations.h"
#include "modfold/IR/Pass.h"
#include "modfold/IR/Wide.h"
#include "modfold/Lower/Loops/Estimate.h"
#include "modfold/Lower/Loops/Tiles.h"
#include "modfold/Lower/Loops/Widen.h"
#include "modfold/Target/AVX512.h"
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

/// How a loop is to be widened.
struct Choice {
  Nest Loops;
  Layout Memory;
  Estimate Work;
};

/// What became of a loop of the source, in the best of its copies.
struct Verdict {
  DebugLoc At;
  Attempt<unsigned> Lanes;
};

class LoopWidener {
public:
  LoopWidener(Function &F, const VectorUnit &Unit, KernelLibrary &Library,
              FunctionAnalysisManager &AM, Diagnostics &Report)
      : F(F), Programs(Unit, Library), AM(AM), Report(Report) {}
  void run();

private:
  SmallVector<WeakVH> candidates();
  bool unrollLayers(Loop &L);
  void simplifyCounters();
  bool detachCounter(Loop &L);
  Attempt<Choice> choose(Loop &L, PredicatedScalarEvolution &Evolution,
                         unsigned MaxLanes);
  Attempt<unsigned> widen(Loop &L, unsigned MaxLanes = UINT_MAX);
  bool widensWell(Loop &L);
  void tileAround(Loop &Inner);
  void record(const Verdict &New);
  void recordFailure(Loop &L, Obstacle Why);
  void report();

  Function &F;
  LanePrograms Programs;
  FunctionAnalysisManager &AM;
  Diagnostics &Report;
  /// For the header of an inner loop, what became of the loop around it.
  DenseMap<Value *, Verdict> Outer;
  /// By scope, line and column.
  MapVector<std::tuple<MDNode *, unsigned, unsigned>, Verdict> Verdicts;
};

} // namespace

SmallVector<WeakVH> LoopWidener::candidates() {
  SmallVector<WeakVH> Headers;
  for (Loop *L : AM.getResult<LoopAnalysis>(F).getLoopsInPreorder())
    if (L->isInnermost() && allowsLanes(*L) &&
        any_of(L->blocks(), [](BasicBlock *Block) {
          return any_of(make_pointer_range(*Block), isKernel);
        }))
      Headers.emplace_back(L->getHeader());
  return Headers;
}

/// Unrolls the loop over a transform's layers, so that the loops inside it have
/// constant lengths.
bool LoopWidener::unrollLayers(Loop &L) {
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
         Work->fills(Work->mostLanes()) && Work->gain(Work->mostLanes()) > 0 &&
         unroll(*Layers, Trips, AM);
}

void LoopWidener::simplifyCounters() {
  FunctionPassManager Passes;
  Passes.addPass(createFunctionToLoopPassAdaptor(IndVarSimplifyPass()));
  Passes.addPass(InstSimplifyPass());
  Passes.addPass(SimplifyCFGPass());
  Passes.run(F, AM);
}

/// Computes the counter's last value without \p L. The loop around it may step
/// by that value, as in start = j + len, and then has no trip count until now.
bool LoopWidener::detachCounter(Loop &L) {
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

Attempt<Choice> LoopWidener::choose(Loop &L,
                                    PredicatedScalarEvolution &Evolution,
                                    unsigned MaxLanes) {
  ScalarEvolution &SE = *Evolution.getSE();
  Attempt<Nest> Found = Nest::find(L, Evolution);
  if (!Found)
    return Found.obstacle();
  Attempt<Estimate> Work = Estimate::of(*Found, Programs);
  if (!Work)
    return Work.obstacle();
  unsigned Lanes = std::min(Work->mostLanes(), MaxLanes);
  if (!Work->fills(Lanes))
    return Obstacle::Slower;
  if (unsigned Most = SE.getSmallConstantMaxTripCount(&L))
    Lanes = std::min<uint64_t>(Lanes,
                               bit_floor(uint64_t(Most) * Found->InnerTrips));
  if (!Work->fills(Lanes) || Lanes % Found->InnerTrips ||
      Lanes == Found->InnerTrips)
    return Obstacle::Short;
  Attempt<Layout> Memory =
      Layout::of(*Found, Lanes, SE, AM.getResult<AAManager>(F));
  if (!Memory)
    return Memory.obstacle();
  Work->addTransfers(*Memory);
  LLVM_DEBUG(dbgs() << Lanes << " lanes save " << Work->gain(Lanes) << " of "
                    << Work->scalarCost() << " in " << L);
  if (Work->gain(Lanes) <= 0)
    return Obstacle::Slower;
  return Choice{std::move(*Found), std::move(*Memory), *Work};
}

/// The turns that repay the guard, and the merging of the accumulators.
static unsigned leastTurns(const Choice &How) {
  constexpr double Entry = 12, Overlap = 8;
  double Around =
      Entry + Overlap * How.Memory.Overlaps.size() +
      Entry * (How.Loops.Accumulators.size() + How.Loops.Products.size());
  return std::ceil(Around /
                   (How.Memory.Lanes * How.Work.gain(How.Memory.Lanes)));
}

/// Returns the number of lanes.
Attempt<unsigned> LoopWidener::widen(Loop &L, unsigned MaxLanes) {
  PredicatedScalarEvolution Evolution(AM.getResult<ScalarEvolutionAnalysis>(F),
                                      L);
  Attempt<Choice> How = choose(L, Evolution, MaxLanes);
  if (!How)
    return How.obstacle();
  if (!DebugCounter::shouldExecute(Counter))
    return Obstacle::Slower;
  bool IsCounted = isa<SCEVConstant>(How->Loops.Trips);
  std::optional<Widened> New = modfold::widen(
      How->Loops, How->Memory, IsCounted ? 1 : leastTurns(*How), Evolution);
  if (!New)
    return Obstacle::Length;

  if (New->Flaw)
    Report.fallback(
        **find_if(How->Loops.Body, [](Instruction *I) { return isKernel(I); }),
        "the validator rejected a widened loop, because " + *New->Flaw +
            "; the loop stays scalar");
  NumWidened += !New->Flaw;
  lowerVectors(New->Code, Programs);
  if (How->Work.vectorBits(How->Memory.Lanes) > 256 && Programs.Unit.Bits > 256)
    lanes::admitVectors(F, 8);
  // LLVM may make a scalar select of lanes that are all alike.
  markAsWordArithmetic(F);
  removeUnreachableBlocks(F);
  AM.invalidate(F, PreservedAnalyses::none());
  return New->Flaw ? 0 : How->Memory.Lanes;
}

/// Whether \p L has lanes of its own, which take their elements in whole
/// vectors.
bool LoopWidener::widensWell(Loop &L) {
  PredicatedScalarEvolution Evolution(AM.getResult<ScalarEvolutionAnalysis>(F),
                                      L);
  Attempt<Choice> How = choose(L, Evolution, UINT_MAX);
  return How && How->Memory.Lanes == How->Work.mostLanes() &&
         none_of(How->Memory.Families,
                 [](const Family &Each) { return Each.Runs.empty(); });
}

/// Takes lanes from the nearest loop around \p Inner that has them.
void LoopWidener::tileAround(Loop &Inner) {
  if (!Inner.getParentLoop() || Outer.contains(Inner.getHeader()) ||
      widensWell(Inner))
    return;
  for (Loop *L = Inner.getParentLoop(); L && allowsLanes(*L);
       L = L->getParentLoop()) {
    SmallVector<BasicBlock *> Blocks(L->blocks());
    DebugLoc At = L->getStartLoc();
    Attempt<unsigned> Lanes = tile(*L, Programs, AM);
    if (Lanes) {
      for (BasicBlock *Block : Blocks)
        Outer.insert_or_assign(Block, Verdict{At, Lanes});
      return;
    }
    // A loop that only repeats a recurrence has no more to say than that.
    if (Lanes.obstacle() != Obstacle::Carried)
      Outer.try_emplace(Inner.getHeader(), Verdict{At, Lanes});
  }
}

void LoopWidener::record(const Verdict &New) {
  const DebugLoc &At = New.At;
  auto Key = At ? std::tuple(At.getScope(), At.getLine(), At.getCol())
                : std::tuple<MDNode *, unsigned, unsigned>();
  Verdict &Best = Verdicts.insert({Key, New}).first->second;
  if (New.Lanes.value_or(0) > Best.Lanes.value_or(0))
    Best = New;
}

/// Gives advice only where it could help. Nobody expects lanes of long numbers.
void LoopWidener::recordFailure(Loop &L, Obstacle Why) {
  Estimate Work(Programs);
  bool HasPrograms = true;
  for (BasicBlock *Block : L.blocks())
    for (Instruction &I : *Block)
      if (const KernelSpec *Spec = kernelSpec(&I)) {
        if (Spec->Limit.bits() > NarrowBits)
          return;
        HasPrograms &= Work.add(I);
      }
  if (!HasPrograms || !Work.fills(Work.mostLanes()) ||
      Work.gain(Work.mostLanes()) <= 0)
    Why = Obstacle::Slower;
  auto Around = Outer.find(L.getHeader());
  record(Why == Obstacle::Carried && Around != Outer.end()
             ? Around->second
             : Verdict{L.getStartLoc(), Why});
}

void LoopWidener::report() {
  for (auto &[At, Lanes] : make_second_range(Verdicts))
    if (!Lanes)
      Report.onLoop(F, At, /*IsWidened=*/false,
                    "this loop stays scalar, because " +
                        explain(Lanes.obstacle()));
    else if (*Lanes)
      Report.onLoop(F, At, /*IsWidened=*/true,
                    "this loop runs in " + Twine(*Lanes) + " lanes");
}

void LoopWidener::run() {
  bool Unrolled = false;
  for (Value *Header : candidates())
    if (Loop *L = normalisedLoopAt(Header, AM))
      Unrolled |= unrollLayers(*L);
  if (Unrolled) {
    simplifyCounters();
    bool Detached = false;
    for (Value *Header : candidates())
      if (Loop *L = normalisedLoopAt(Header, AM))
        Detached |= detachCounter(*L);
    if (Detached)
      simplifyCounters();
  }

  for (Value *Header : candidates())
    if (Loop *L = normalisedLoopAt(Header, AM))
      tileAround(*L);
  for (const WeakVH &Header : candidates()) {
    Loop *L = normalisedLoopAt(Header, AM);
    if (!L)
      continue;
    DebugLoc At = L->getStartLoc();
    bool IsShort =
        AM.getResult<ScalarEvolutionAnalysis>(F).getSmallConstantTripCount(L);
    if (Loop *Parent = L->getParentLoop();
        IsShort && Parent && allowsLanes(*Parent))
      if (Attempt<unsigned> Lanes = widen(*Parent)) {
        record({At, Lanes});
        continue;
      }
    Attempt<unsigned> Lanes = widen(*L);
    if (auto Around = Outer.find(Header);
        Around != Outer.end() && Around->second.Lanes)
      record(Around->second);
    else if (Lanes)
      record({At, Lanes});
    else
      recordFailure(*L, Lanes.obstacle());
    // What is left over may still fill half a vector.
    if (Loop *Rest =
            Lanes.value_or(0) >= 8 ? normalisedLoopAt(Header, AM) : nullptr)
      widen(*Rest, *Lanes / 2);
  }
  report();
}

void widenLoops(Function &F, KernelLibrary &Library,
                FunctionAnalysisManager &AM, Diagnostics &Report) {
  if (std::optional<VectorUnit> Unit = VectorUnit::of(F))
    LoopWidener(F, *Unit, Library, AM, Report).run();
}

} // namespace modfold
