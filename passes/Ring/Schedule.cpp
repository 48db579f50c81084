// modfold-schedule: reorders the multiplying kernels between one side effect
// and the next, so that a product does not closely follow one that it must wait
// for.
//
//   aa = a * a            aa = a * a
//   x = aa * c     ->     bb = b * b
//   bb = b * b            x = aa * c
//
// Everything else is put just before its first use, which keeps few values
// live.

#include "modfold/IR/Modes.h"
#include "modfold/IR/Operations.h"
#include "modfold/IR/Options.h"
#include "modfold/Ring/Passes.h"
#include "llvm/ADT/DepthFirstIterator.h"
#include "llvm/IR/CFG.h"
#include "llvm/IR/Instructions.h"
#include "llvm/IR/Module.h"

using namespace llvm;

#define DEBUG_TYPE "modfold-schedule"

namespace modfold {

ALWAYS_ENABLED_STATISTIC(NumReordered, "Runs of sums that were reordered");
DEBUG_COUNTER(Counter, DEBUG_TYPE, "Which runs are reordered");

namespace {

/// A product overtakes fewer than this many others. That bounds both the extra
/// values that are live and the time spent choosing.
constexpr unsigned Window = 16;
/// A result is ready for the product that starts this many places later.
constexpr unsigned Latency = 3;
/// The wait that a new order must save for each product. Smaller gains measure
/// as nothing, or lose to the extra spills.
constexpr double MinGain = 0.5;

struct Product {
  CallInst *Call;
  /// Bit k is set if this needs the product that is k + 1 places before it.
  uint32_t Needs;
  /// The length of the longest path of products that starts here.
  int Height;
  /// Its place in the order, from 1, or zero while it has none.
  unsigned Time;
};

} // namespace

static bool multiplies(const Instruction &I) {
  const KernelSpec *Spec = kernelSpec(&I);
  return Spec && Spec->multiplies();
}

static bool needs(ArrayRef<Product> Products, unsigned Later,
                  unsigned Earlier) {
  unsigned Distance = Later - Earlier - 1;
  return Earlier < Later && Distance < Window &&
         Products[Later].Needs >> Distance & 1;
}

static std::vector<Product> findProducts(ArrayRef<Instruction *> Region) {
  std::vector<Product> Products;
  // The number of products up to each value, and the last few that it needs.
  DenseMap<const Value *, std::pair<unsigned, uint32_t>> History;
  for (Instruction *I : Region) {
    uint32_t Needs = 0;
    for (const Value *Operand : I->operands())
      if (auto [Count, Mask] = History.lookup(Operand);
          Products.size() - Count < Window)
        Needs |= Mask << (Products.size() - Count);
    if (multiplies(*I)) {
      Products.push_back(
          {cast<CallInst>(I), Needs, 1, unsigned(Products.size() + 1)});
      Needs = Needs << 1 | 1;
    }
    History[I] = {Products.size(), Needs};
  }

  for (unsigned Later = Products.size(); Later--;)
    for (unsigned I = Later - std::min(Later, Window); I < Later; ++I)
      if (needs(Products, Later, I))
        Products[I].Height =
            std::max(Products[I].Height, Products[Later].Height + 1);
  return Products;
}

/// How long product \p I would wait if it ran at time \p Now, or nothing if an
/// operand has no time yet.
static std::optional<unsigned> stall(ArrayRef<Product> Products, unsigned I,
                                     unsigned Now) {
  unsigned Start = Now;
  for (unsigned J = I - std::min(I, Window); J < I; ++J) {
    if (!needs(Products, I, J))
      continue;
    if (!Products[J].Time)
      return std::nullopt;
    Start = std::max(Start, Products[J].Time + Latency);
  }
  return Start - Now;
}

static unsigned totalStall(ArrayRef<Product> Products) {
  unsigned Total = 0;
  for (auto [I, P] : enumerate(Products))
    Total += *stall(Products, I, P.Time);
  return Total;
}

/// List scheduling. Prefers the shortest wait, then the longest path, then the
/// kernel that has just run and is still in the cache.
static void assignTimes(MutableArrayRef<Product> Products) {
  for (Product &P : Products)
    P.Time = 0;
  const Value *LastKernel = nullptr;
  for (unsigned Now = 1, First = 0; Now <= Products.size(); ++Now) {
    while (Products[First].Time)
      ++First;
    SmallVector<std::tuple<unsigned, int, bool, unsigned>, Window> Ready;
    for (auto [Offset, P] : enumerate(Products.slice(First).take_front(Window)))
      if (auto Wait = stall(Products, First + Offset, Now); Wait && !P.Time)
        Ready.emplace_back(*Wait, -P.Height,
                           P.Call->getCalledOperand() != LastKernel,
                           First + Offset);
    Product &Chosen = Products[std::get<3>(*min_element(Ready))];
    Chosen.Time = Now;
    LastKernel = Chosen.Call->getCalledOperand();
  }
}

static void reorder(ArrayRef<Instruction *> Region, Instruction &End) {
  std::vector<Product> Products = findProducts(Region);
  unsigned Before = totalStall(Products);
  assignTimes(Products);
  if (Products.empty() ||
      totalStall(Products) + MinGain * Products.size() > Before ||
      !DebugCounter::shouldExecute(Counter))
    return;
  ++NumReordered;

  SmallPtrSet<const Value *, 32> Unplaced(Region.begin(), Region.end());
  auto IsUnplaced = [&](const Value *V) { return Unplaced.contains(V); };
  SmallVector<Instruction *> Stack(reverse(Region));
  Stack.resize(Region.size() + Products.size());
  for (const Product &P : Products)
    Stack[Stack.size() - P.Time] = P.Call;
  while (!Stack.empty()) {
    Instruction *I = Stack.back();
    if (Use *Operand = find_if(I->operands(), IsUnplaced);
        Operand != I->op_end())
      Stack.push_back(cast<Instruction>(*Operand));
    else if (Unplaced.erase(Stack.pop_back_val()))
      I->moveBefore(*End.getParent(), End.getIterator());
  }
}

static void schedule(BasicBlock &Block) {
  SmallVector<Instruction *> Region;
  for (Instruction &I : Block) {
    if (!I.mayHaveSideEffects() && !I.isTerminator() && !I.isEHPad() &&
        !isa<PHINode, AllocaInst>(I)) {
      Region.push_back(&I);
      continue;
    }
    reorder(Region, I);
    Region.clear();
  }
}

PreservedAnalyses SchedulePass::run(Module &M, ModuleAnalysisManager &) {
  if (!options().Schedule)
    return PreservedAnalyses::all();
  for (Function &F : functionsOf(M))
    if (!F.hasOptNone())
      // An instruction in an unreachable block may use itself.
      for (BasicBlock *Block : depth_first(&F))
        schedule(*Block);
  return PreservedAnalyses::none();
}

} // namespace modfold
