// The second half of modfold-vectorize: packs independent modular products into
// the lanes of vectors. docs/lanes.md explains the method.
//
//   %aa = sum(%a * %a)            %x = <a, b, c, d>
//   %bb = sum(%b * %b)     ->     %y = <a, b, b, a>
//   %cb = sum(%c * %b)            %p = sum(%x * %y)
//   %da = sum(%d * %a)
//
// The regions are read twice. Only the blocks that gain are reordered between.

#include "modfold/IR/Functions.h"
#include "modfold/IR/Loops.h"
#include "modfold/IR/Modes.h"
#include "modfold/IR/Operations.h"
#include "modfold/Ring/Strategies.h"
#include "modfold/Target/VectorUnit.h"
#include "modfold/Vector/Packs/Packing.h"
#include "modfold/Vector/Packs/Rotate.h"
#include "modfold/Vector/Passes.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/Transforms/Scalar/LoopPassManager.h"
#include "llvm/Transforms/Scalar/LoopRotation.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"
#include "llvm/Transforms/Utils/Local.h"

using namespace llvm;

#define DEBUG_TYPE "modfold-vectorize"

namespace modfold {

ALWAYS_ENABLED_STATISTIC(NumVectorized, "Regions moved into lanes");
DEBUG_COUNTER(PackCounter, DEBUG_TYPE, "Which stretches move into lanes");

/// A stretch lies within one block, and keeps its state in vectors only if that
/// block is a whole loop, with the test at its end and an exit of its own.
static void lengthenBlocks(Function &F, FunctionAnalysisManager &FAM) {
  auto MergeBlocks = [&] {
    removeUnreachableBlocks(F);
    for (BasicBlock &Block : make_early_inc_range(F))
      if (!MergeBlockIntoPredecessor(&Block) && Block.getSinglePredecessor())
        FoldSingleEntryPHINodes(&Block);
    FAM.invalidate(F, PreservedAnalyses::none());
  };
  MergeBlocks();
  createFunctionToLoopPassAdaptor(LoopRotatePass()).run(F, FAM);
  MergeBlocks();
}

namespace {

struct Manner {
  unsigned Lanes;
  Products::Sharing Shared;
};

class RegionPacker {
public:
  RegionPacker(Module &M, ModuleAnalysisManager &AM)
      : M(M), AM(AM), Report(lasting<Diagnostics>(M, AM)),
        Costs(lasting<KernelCosts>(M, AM)) {}
  void run();

private:
  void findStretches(Function &F);
  SmallSetVector<const Stretch *, 4> stretchesIn(const Region &G) const;
  std::optional<Plan> draft(Region &G);
  const lanes::LaneLayout *layoutFor(const Products &Work, const Plan &Draft);
  void remark(const Products &Work, const lanes::LaneLayout &Layout,
              const Packing *Steps);
  std::optional<Manner> choose(Region &G, const Stretch &Code,
                               const Plan &Draft);
  std::optional<Plan> decide(Region &G);
  std::optional<Plan> pack(Region &G);
  void visitRegions(std::optional<Plan> (RegionPacker::*Step)(Region &));

  Module &M;
  ModuleAnalysisManager &AM;
  Diagnostics &Report;
  KernelCosts &Costs;
  std::list<std::pair<Stretches, std::optional<Rotation>>> Blocks;
  DenseMap<const Value *, const Stretch *> StretchOf;
  /// Each stretch and modulus that gains, and their blocks.
  DenseMap<std::pair<const Stretch *, Value *>, Manner> Chosen;
  SmallPtrSet<const BasicBlock *, 8> Gains;
};

} // namespace

void RegionPacker::findStretches(Function &F) {
  FunctionAnalysisManager &FAM = functionAnalyses(M, AM);
  lengthenBlocks(F, FAM);
  SmallVector<BasicBlock *> Busy;
  for (BasicBlock &Block : F)
    if (any_of(make_pointer_range(Block), productsIn) &&
        !runsInLanes(FAM.getResult<LoopAnalysis>(F).getLoopFor(&Block)))
      Busy.push_back(&Block);
  SmallVector<std::optional<Rotation>> Rotations;
  for (BasicBlock *Block : Busy)
    Rotations.push_back(Rotation::apply(*Block));
  FAM.invalidate(F, PreservedAnalyses::none());
  for (auto [Block, Rotated] : zip_equal(Busy, Rotations)) {
    Blocks.emplace_back(Stretches(*Block, FAM.getResult<AAManager>(F)),
                        Rotated);
    for (const Stretch &Each : Blocks.back().first.All)
      for (const Value *Member : Each.Members)
        StretchOf[Member] = &Each;
  }
}

SmallSetVector<const Stretch *, 4>
RegionPacker::stretchesIn(const Region &G) const {
  SmallSetVector<const Stretch *, 4> Found;
  for (Value *V : G.Replaces)
    if (StretchOf.contains(V) && productsIn(V))
      Found.insert(StretchOf.at(V));
  return Found;
}

/// The scalar plan that packs must beat, and whose form of values they keep.
std::optional<Plan> RegionPacker::draft(Region &G) {
  // The chooser has an error for this.
  if (auto Forced = options().ForcedStrategy;
      Forced && obstacle(*Forced, G.Modulus))
    return std::nullopt;
  // Loose limbs fold with no shifts, which scalar prices do not show.
  return cheapestDraft(G, functionAnalyses(M, AM), Costs, Strategy::Crandall);
}

const lanes::LaneLayout *RegionPacker::layoutFor(const Products &Work,
                                                 const Plan &Draft) {
  return lanes::chooseLayout(
      Work.G.Ring.Modulus, Draft.RBits,
      looseTarget(*Work.At.Before->getFunction()).limbBits());
}

/// How many products there are, and how many must follow one another.
static std::pair<unsigned, unsigned> countAndDepth(const Products &Work) {
  unsigned Count = 0, Depth = 0;
  for (const Round &Together : scheduleRounds(Work, unsigned(LaneCount::Eight)))
    if (Work[Together.front()].Is == Products::Product) {
      Count += Together.size();
      ++Depth;
    }
  return {Count, Depth};
}

static const Instruction &firstProduct(const Products &Work) {
  const Instruction *First = nullptr;
  for (unsigned Index : Work.Replaced.set_bits())
    if (!First || (!productsIn(First) && Work.G.Nodes[Index].hasProduct()))
      First = Work.G.Nodes[Index].At.Before;
  return *First;
}

/// Says that \p Work runs in \p Steps, or with none that it stays scalar.
void RegionPacker::remark(const Products &Work, const lanes::LaneLayout &Layout,
                          const Packing *Steps) {
  auto Counted = [](unsigned Count, StringRef Noun) {
    return (Twine(Count) + " " + Noun + (Count == 1 ? "" : "s")).str();
  };
  unsigned Count = countAndDepth(Work).first;
  std::string Subject =
      Counted(Count, "product") + " modulo " + readable(Layout.Modulus);
  StringRef Unit = Layout.isFused() ? "AVX-512 IFMA" : "vector";
  if (!Steps)
    return Report.noticed(firstProduct(Work), "Scalar",
                          Subject + " are quicker without " + Unit + " lanes");
  unsigned Rounds = count_if(Steps->Steps, [](const PackStep &Step) {
    return Step.Op == PackStep::Multiply;
  });
  Report.applied(firstProduct(Work), "Vectorized",
                 Subject + (Count == 1 ? " takes " : " take ") +
                     Counted(Rounds, "round") + " of " + Twine(Steps->Lanes) +
                     " " + Unit + " lanes, on " + Twine(Layout.Limbs) +
                     " limbs of " + Twine(Layout.Radix) + " bits");
}

/// Nothing if scalar code is quicker. It leaves new nodes in \p G.
std::optional<Manner> RegionPacker::choose(Region &G, const Stretch &Code,
                                           const Plan &Draft) {
  unsigned Forced = unsigned(options().Lanes);
  size_t Size = G.Nodes.size();
  std::optional<Manner> Best;
  // A forced number of lanes counts for more than time.
  std::pair<bool, unsigned> Least{true, UINT_MAX};
  for (Products::Sharing Shared : {Products::Repeat, Products::WorkOut}) {
    G.Nodes.resize(Size);
    Products Work(G, Code, Shared);
    auto [Count, Depth] = countAndDepth(Work);
    // A chain gains nothing, so spare it the search for a layout.
    const lanes::LaneLayout *Layout =
        Count > (Forced ? 0 : Depth) ? layoutFor(Work, Draft) : nullptr;
    if (!Layout)
      return Best;
    unsigned Scalar = scalarTime(Work, Draft, Costs);
    for (auto [Lanes, Percent] : packSizes(*Work.At.Before->getFunction())) {
      unsigned Time = vectorTime(Packing::of(Work, Lanes), Work, *Layout,
                                 Percent, Draft, Costs);
      LLVM_DEBUG(dbgs() << Lanes << " lanes take " << Time << " against "
                        << Scalar << "\n");
      std::pair<bool, unsigned> Rank{Forced && Lanes != Forced, Time};
      if ((Forced || Time < Scalar) && Rank < Least) {
        Best = {Lanes, Shared};
        Least = Rank;
      }
    }
    if (Shared == Products::Repeat && Work.HasSharedSums)
      continue;
    if (!Best)
      remark(Work, *Layout, nullptr);
    break;
  }
  return Best;
}

std::optional<Plan> RegionPacker::decide(Region &G) {
  auto Candidates = stretchesIn(G);
  std::optional<Plan> Draft = Candidates.empty() ? std::nullopt : draft(G);
  size_t Size = G.Nodes.size();
  for (const Stretch *Each : Candidates) {
    if (std::optional<Manner> Best =
            Draft ? choose(G, *Each, *Draft) : std::nullopt;
        Best && DebugCounter::shouldExecute(PackCounter)) {
      Chosen[{Each, G.Modulus}] = *Best;
      Gains.insert(Each->Last->getParent());
    }
    G.Nodes.resize(Size);
  }
  return std::nullopt;
}

std::optional<Plan> RegionPacker::pack(Region &G) {
  auto Candidates = stretchesIn(G);
  Candidates.remove_if(
      [&](const Stretch *Each) { return !Chosen.contains({Each, G.Modulus}); });
  std::optional<Plan> Draft = Candidates.empty() ? std::nullopt : draft(G);
  if (!Draft)
    return std::nullopt;
  for (const Stretch *Each : Candidates) {
    size_t Size = G.Nodes.size();
    auto [Lanes, Shared] = Chosen.at({Each, G.Modulus});
    Products Work(G, *Each, Shared);
    if (const lanes::LaneLayout *Layout = layoutFor(Work, *Draft);
        Layout && Work.IsInOrder) {
      Packing Steps = Packing::of(Work, Lanes);
      remark(Work, *Layout, &Steps);
      replaceStretch(Work, Steps, *Layout);
    } else {
      G.Nodes.resize(Size);
    }
  }
  findAccumulators(G, functionAnalyses(M, AM));
  return refinePlan(G, followPolicy(G, *Draft->Followed, Costs), Costs);
}

void RegionPacker::visitRegions(
    std::optional<Plan> (RegionPacker::*Step)(Region &)) {
  freshAnalyses(M, AM);
  rewriteRegions(
      M, AM, findReductions(M, AM, Reach::Ring), NumVectorized,
      [&](Region &G) { return (this->*Step)(G); },
      [&](Value *V) { return StretchOf.lookup(V); });
}

void RegionPacker::run() {
  for (Function &F : functionsOf(M))
    if (!packSizes(F).empty() &&
        any_of(make_pointer_range(instructions(F)), productsIn))
      findStretches(F);
  if (Blocks.empty())
    return;
  visitRegions(&RegionPacker::decide);
  for (const auto &[Found, Rotated] : Blocks)
    if (Gains.contains(Found.Block))
      Found.reorder();
    else if (Rotated)
      Rotated->undo();
  // Regions that only share a stretch of scalar code are better planned apart.
  StretchOf.clear();
  for (const Stretch *Each : make_first_range(make_first_range(Chosen)))
    for (const Value *Member : Each->Members)
      StretchOf[Member] = Each;
  if (!Gains.empty())
    visitRegions(&RegionPacker::pack);
}

PreservedAnalyses PackPass::run(Module &M, ModuleAnalysisManager &AM) {
  RegionPacker(M, AM).run();
  return PreservedAnalyses::none();
}

} // namespace modfold
