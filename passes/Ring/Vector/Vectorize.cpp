// modfold-vectorize: packs independent modular products into the lanes of
// AVX-512 IFMA vectors. docs/ifma.md explains the method.
//
//   %aa = sum(%a * %a)            %x = <a, b, c, d>
//   %bb = sum(%b * %b)     ->     %y = <a, b, b, a>
//   %cb = sum(%c * %b)            %p = %x * %y, limb by limb
//   %da = sum(%d * %a)
//
// What the cost model does not give to the vectors stays as scalar sums.

#include "modfold/IR/Diagnostics.h"
#include "modfold/IR/Functions.h"
#include "modfold/IR/Modes.h"
#include "modfold/IR/Operations.h"
#include "modfold/IR/Options.h"
#include "modfold/Ring/Passes.h"
#include "modfold/Ring/Vector/Cost.h"
#include "modfold/Ring/Vector/Rotate.h"
#include "modfold/Ring/Vector/Write.h"
#include "llvm/ADT/SmallPtrSet.h"
#include "llvm/Analysis/AssumptionCache.h"
#include "llvm/Analysis/BasicAliasAnalysis.h"
#include "llvm/Analysis/TargetLibraryInfo.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Instructions.h"
#include "llvm/IR/Module.h"
#include "llvm/Transforms/Scalar/LoopPassManager.h"
#include "llvm/Transforms/Scalar/LoopRotation.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"
#include "llvm/Transforms/Utils/Local.h"

using namespace llvm;

#define DEBUG_TYPE "modfold-vectorize"

ALWAYS_ENABLED_STATISTIC(NumVectorized, "Regions moved into lanes");
DEBUG_COUNTER(Counter, DEBUG_TYPE, "Which regions move into lanes");

namespace modfold {
namespace lanes {
namespace {

class Vectorizer {
public:
  Vectorizer(Diagnostics &Diags, KernelCosts &Scalars)
      : Diags(Diags), Costs(Scalars) {}

  void run(BasicBlock &Block, AAResults &Aliases);

private:
  const LaneField *fieldOf(const RingGraph &Graph);
  std::optional<Plan> choosePlan(const Region &R, const LaneField &Field);
  bool run(const Region &R, const Instruction &At);

  Diagnostics &Diags;
  LaneCount Forced = options().Lanes;
  VectorCostModel Costs;
  std::map<std::pair<BigInt, unsigned>, std::optional<LaneField>> Fields;
};

const LaneField *Vectorizer::fieldOf(const RingGraph &Graph) {
  auto [Known, IsNew] = Fields.try_emplace({Graph.Modulus, Graph.RBits});
  if (IsNew)
    Known->second = LaneField::choose(Graph.Modulus, Graph.RBits);
  return Known->second ? &*Known->second : nullptr;
}

std::optional<Plan> Vectorizer::choosePlan(const Region &R,
                                           const LaneField &Field) {
  // Vectors of four lanes need a further feature.
  SmallVector<LaneCount, 2> Choices = {LaneCount::Four, LaneCount::Eight};
  if (!hasFeature(*R.Block->getParent(), "avx512vl"))
    Choices = {LaneCount::Eight};
  if (Forced != LaneCount::Auto)
    return planRegion(R, Field, unsigned(std::max(Forced, Choices[0])));

  std::optional<Plan> Best;
  unsigned BestCost = Costs.scalarCost(R);
  for (LaneCount Lanes : Choices) {
    std::optional<Plan> P = planRegion(R, Field, unsigned(Lanes));
    unsigned Cost = P ? Costs.vectorCost(*P, R) : BestCost;
    if (Cost < BestCost) {
      Best = std::move(P);
      BestCost = Cost;
    }
  }
  return Best;
}

/// Returns whether it changed the IR.
bool Vectorizer::run(const Region &R, const Instruction &At) {
  unsigned Products = 0, Depth = 0;
  for (const Round &Together :
       scheduleRounds(R.Graph, R.neededNodes(), unsigned(LaneCount::Eight)))
    if (R.Graph[Together.front()].Op == RingNode::Product) {
      Products += Together.size();
      ++Depth;
    }
  // A chain gains nothing, so spare it the search for a layout.
  bool IsCandidate = Products > (Forced == LaneCount::Auto ? Depth : 0);
  const LaneField *Field = IsCandidate ? fieldOf(R.Graph) : nullptr;
  if (!Field)
    return false;

  std::optional<Plan> Best = choosePlan(R, *Field);
  std::string Subject = std::to_string(Products) + " products modulo " +
                        readable(R.Graph.Modulus);
  if (!Best)
    Diags.noticed(At, "Scalar", Subject + " are quicker without AVX-512 IFMA");
  if (!Best || !DebugCounter::shouldExecute(Counter))
    return false;

  unsigned Rounds = count_if(Best->Steps, [](const PackStep &Step) {
    return Step.Op == PackStep::Multiply;
  });
  Diags.applied(At, "Vectorized",
                Subject + " take " + Twine(Rounds) +
                    (Rounds == 1 ? " round" : " rounds") + " of " +
                    Twine(Best->Lanes) + " AVX-512 IFMA lanes, on " +
                    Twine(Field->Layout.Limbs) + " limbs of " +
                    Twine(Field->Layout.Radix) + " bits");
  if (check::Flaw Flaw = replaceRegion(*Best, R)) {
    Diags.fallback(At, "the vector code for " + Subject +
                           " was rejected, because " + *Flaw +
                           "; they stay scalar");
    return false;
  }
  ++NumVectorized;
  return true;
}

void Vectorizer::run(BasicBlock &Block, AAResults &Aliases) {
  std::optional<Rotation> Rotated = Rotation::apply(Block);
  bool Changed = false;
  // Each kernel call is offered to one region.
  SmallPtrSet<Instruction *, 32> Free;
  std::vector<CallInst *> Seeds;
  for (Instruction &I : Block)
    if (const KernelSpec *Spec = kernelSpec(&I); Spec && !Spec->isBinary()) {
      Free.insert(&I);
      if (canSeedRegion(*Spec))
        Seeds.push_back(cast<CallInst>(&I));
    }

  auto IsFree = [&](Instruction *I) { return Free.contains(I); };
  for (CallInst *Seed : Seeds) {
    if (!IsFree(Seed))
      continue;
    Region R = findRegion(*Seed, IsFree, Aliases);
    for (Instruction *Member : R.Members)
      Free.erase(Member);
    Changed |= run(R, *Seed);
  }
  if (Rotated && !Changed)
    Rotated->undo();
}

/// A region lies within one block, and keeps its state in vectors only if that
/// block is a whole loop, with the test at its end.
void lengthenBlocks(Function &F, FunctionAnalysisManager &FAM) {
  auto MergeBlocks = [&] {
    removeUnreachableBlocks(F);
    for (BasicBlock &Block : make_early_inc_range(F))
      MergeBlockIntoPredecessor(&Block);
    FAM.invalidate(F, PreservedAnalyses::none());
  };
  MergeBlocks();
  createFunctionToLoopPassAdaptor(LoopRotatePass()).run(F, FAM);
  MergeBlocks();
}

} // namespace
} // namespace lanes

PreservedAnalyses VectorizePass::run(Module &M, ModuleAnalysisManager &AM) {
  FunctionAnalysisManager &FAM = functionAnalyses(M, AM);
  lanes::Vectorizer V(lasting<Diagnostics>(M, AM), lasting<KernelCosts>(M, AM));
  for (Function &F : functionsOf(M)) {
    if (!mayUseIFMA(F) || none_of(instructions(F), [](Instruction &I) {
          return isKernel(&I) && !isBinaryKernel(&I);
        }))
      continue;
    lanes::lengthenBlocks(F, FAM);
    // Without a dominator tree, this stays valid as blocks are added.
    const TargetLibraryInfo &Library = FAM.getResult<TargetLibraryAnalysis>(F);
    BasicAAResult Basic(M.getDataLayout(), F, Library,
                        FAM.getResult<AssumptionAnalysis>(F));
    AAResults Aliases(Library);
    Aliases.addAAResult(Basic);
    for (BasicBlock &Block : F)
      V.run(Block, Aliases);
    FAM.invalidate(F, PreservedAnalyses::none());
  }
  eraseUnusedPseudoIntrinsics(M);
  return PreservedAnalyses::none();
}

} // namespace modfold
