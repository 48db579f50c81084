// Chooses the loops, and the number of lanes for each.

#include "modfold/Lower/Loops/Loops.h"
#include "modfold/IR/Compat.h"
#include "modfold/IR/Loops.h"
#include "modfold/IR/Modes.h"
#include "modfold/IR/Operations.h"
#include "modfold/IR/Pass.h"
#include "modfold/Lower/Loops/VectorWords.h"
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

namespace {

/// For one iteration, in scalar instructions.
struct Estimate {
  double Scalar = 0;
  /// The instructions on registers, each times the bits of its lanes.
  double LaneBits = 0;
  unsigned Shortest = 64, Longest = 0;
  /// IFMA has no instruction on shorter vectors.
  unsigned LeastBits = 128;
};

class LoopWidener {
public:
  LoopWidener(Function &F, const VectorUnit &Unit, KernelLibrary &Library,
              FunctionAnalysisManager &AM, Diagnostics &Report)
      : F(F), Unit(Unit), Library(Library), Programs(Unit, Library), AM(AM),
        Report(Report) {}
  void run();

private:
  SmallVector<WeakVH> candidates();
  Loop *loopAt(Value *Header);
  std::optional<Estimate> estimate(const Nest &Loops);
  unsigned lanesFor(const Estimate &Work) const;
  bool pays(const Estimate &Work, const Layout &Memory) const;
  bool unrollLayers(Loop &L);
  void simplifyCounters();
  bool detachCounter(Loop &L);
  unsigned widen(Loop &L, unsigned MaxLanes);

  Function &F;
  VectorUnit Unit;
  KernelLibrary &Library;
  LanePrograms Programs;
  FunctionAnalysisManager &AM;
  Diagnostics &Report;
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

/// Null if the loop is gone.
Loop *LoopWidener::loopAt(Value *Header) {
  LoopInfo &Loops = AM.getResult<LoopAnalysis>(F);
  if (!Header || !Loops.isLoopHeader(cast<BasicBlock>(Header)))
    return nullptr;
  Loop *L = Loops.getLoopFor(cast<BasicBlock>(Header));
  normalise(*L->getOutermostLoop(), AM);
  return L;
}

std::optional<Estimate> LoopWidener::estimate(const Nest &Loops) {
  Estimate Work;
  for (Instruction *I : Loops.Needed) {
    unsigned Bits = I->getType()->getScalarSizeInBits();
    if (!isKernel(I)) {
      bool IsFree = isa<ZExtInst, TruncInst, FreezeInst, PHINode>(I);
      Work.Scalar += IsFree ? 0 : std::max(Bits / 64, 1U);
      Work.LaneBits += IsFree || isa<LoadInst>(I) ? 0 : Bits;
      continue;
    }
    const std::optional<LaneProgram> &InLanes =
        Programs.of(pseudoCallName(I), *I);
    if (!InLanes)
      return std::nullopt;
    Work.Scalar += Library.build(*kernelSpec(I), Target::of(F), F).Cost;
    Bits = InLanes->On->wordBits();
    Work.LaneBits += InLanes->Cost * Bits;
    Work.Shortest = std::min(Work.Shortest, Bits);
    Work.Longest = std::max(Work.Longest, Bits);
    if (InLanes->On->limbBits() < Bits)
      Work.LeastBits = 256;
  }
  if (!Work.Longest || Work.Scalar > Target::of(F).inliningLimits().Loop ||
      any_of(Loops.Accumulators,
             [&](const Accumulator &Sum) {
               return !Programs.of(mergerOf(Sum), *Sum.Sum);
             }) ||
      any_of(Loops.Products, [&](const check::RunningProduct &Product) {
        return !Programs.of(stepperOf(Product), *Product.Step);
      }))
    return std::nullopt;
  return Work;
}

/// The longest lanes may take two registers, unless they are IFMA's.
unsigned LoopWidener::lanesFor(const Estimate &Work) const {
  return Unit.Bits / (Work.LeastBits > 128
                          ? 64
                          : std::max(Work.Shortest, Work.Longest / 2));
}

bool LoopWidener::pays(const Estimate &Work, const Layout &Memory) const {
  unsigned Bits = std::min(Unit.Bits, Memory.Lanes * Work.Longest);
  double Cost = Work.LaneBits / Bits;
  for (const Family &Each : Memory.Families) {
    // A word takes a shuffle or two on its way between memory and its lane.
    double Words = divideCeil(Each.elementSize(), 8) * Each.Accesses.size();
    Cost += Words * (Each.Runs.empty() ? 1 : 2.0 / Memory.Lanes);
  }
  LLVM_DEBUG(dbgs() << Memory.Lanes << " lanes cost " << Cost * Unit.price()
                    << " for an iteration, against " << Work.Scalar << "\n");
  return Cost * Unit.price() < Work.Scalar;
}

/// Unrolls the loop over a transform's layers, so that the loops inside it have
/// constant lengths.
bool LoopWidener::unrollLayers(Loop &L) {
  ScalarEvolution &SE = AM.getResult<ScalarEvolutionAnalysis>(F);
  Loop *Layers =
      L.getParentLoop() ? L.getParentLoop()->getParentLoop() : nullptr;
  if (!Layers || Layers->getLoopsInPreorder().size() != 3 ||
      hasUnrollTransformation(Layers) != TM_Unspecified ||
      SE.getSmallConstantTripCount(&L))
    return false;
  unsigned Trips = SE.getSmallConstantTripCount(Layers);
  PredicatedScalarEvolution Evolution(SE, L);
  std::optional<Nest> Found = Nest::find(L, Evolution);
  std::optional<Estimate> Work = Found ? estimate(*Found) : std::nullopt;
  return Trips && Trips <= MaxLayers && Work && Work->Scalar <= MaxLayerCost &&
         pays(*Work, {lanesFor(*Work)}) && unroll(*Layers, Trips, AM);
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

/// Returns the number of lanes, or zero if \p L is left as it is.
unsigned LoopWidener::widen(Loop &L, unsigned MaxLanes) {
  ScalarEvolution &SE = AM.getResult<ScalarEvolutionAnalysis>(F);
  PredicatedScalarEvolution Evolution(SE, L);
  std::optional<Nest> Found = Nest::find(L, Evolution);
  std::optional<Estimate> Work = Found ? estimate(*Found) : std::nullopt;
  if (!Work) {
    LLVM_DEBUG(dbgs() << "No lanes for the shape or the kernels of " << L);
    return 0;
  }
  unsigned Lanes = std::min(lanesFor(*Work), MaxLanes);
  if (unsigned Most = SE.getSmallConstantMaxTripCount(&L))
    Lanes = std::min<uint64_t>(Lanes,
                               bit_floor(uint64_t(Most) * Found->InnerTrips));
  if (Lanes * Work->Longest < Work->LeastBits || Lanes % Found->InnerTrips ||
      Lanes == Found->InnerTrips)
    return 0;
  std::optional<Layout> Memory =
      Layout::of(*Found, Lanes, SE, AM.getResult<AAManager>(F));
  if (!Memory || !pays(*Work, *Memory) || !DebugCounter::shouldExecute(Counter))
    return 0;
  std::optional<Widened> New = modfold::widen(*Found, *Memory, Evolution);
  if (!New)
    return 0;

  Instruction &At =
      **find_if(Found->Body, [](Instruction *I) { return isKernel(I); });
  if (New->Flaw)
    Report.fallback(At, "the validator rejected a widened loop, because " +
                            *New->Flaw + "; the loop stays scalar");
  else
    Report.applied(At, "Widened",
                   "this loop runs in " + Twine(Lanes) + " lanes");
  NumWidened += !New->Flaw;
  lowerVectors(New->Code, Programs);
  if (Lanes * Work->Longest > 256 && Unit.Bits > 256)
    lanes::admitVectors(F, 8);
  // LLVM may make a scalar select of lanes that are all alike.
  markAsWordArithmetic(F);
  removeUnreachableBlocks(F);
  AM.invalidate(F, PreservedAnalyses::none());
  return Lanes;
}

void LoopWidener::run() {
  bool Unrolled = false;
  for (Value *Header : candidates())
    if (Loop *L = loopAt(Header))
      Unrolled |= unrollLayers(*L);
  if (Unrolled) {
    simplifyCounters();
    bool Detached = false;
    for (Value *Header : candidates())
      if (Loop *L = loopAt(Header))
        Detached |= detachCounter(*L);
    if (Detached)
      simplifyCounters();
  }

  for (const WeakVH &Header : candidates()) {
    Loop *L = loopAt(Header);
    if (!L)
      continue;
    bool IsShort =
        AM.getResult<ScalarEvolutionAnalysis>(F).getSmallConstantTripCount(L);
    if (IsShort && L->getParentLoop() && widen(*L->getParentLoop(), UINT_MAX))
      continue;
    // What is left over may still fill half a vector.
    if (unsigned Lanes = widen(*L, UINT_MAX); Lanes >= 8)
      if (Loop *Rest = loopAt(Header))
        widen(*Rest, Lanes / 2);
  }
}

void widenLoops(Function &F, KernelLibrary &Library,
                FunctionAnalysisManager &AM, Diagnostics &Report) {
  if (std::optional<VectorUnit> Unit = VectorUnit::of(F))
    LoopWidener(F, *Unit, Library, AM, Report).run();
}

} // namespace modfold
