// modfold-schedule: reorders the kernels and wide selects between one side
// effect and the next, so that none closely follows one that it must wait for.
//
//   aa = a * a            aa = a * a
//   x = aa * c     ->     bb = b * b
//   bb = b * b            x = aa * c
//
// Everything else is put just before its first use.

#include "modfold/IR/Modes.h"
#include "modfold/IR/Operations.h"
#include "modfold/IR/Options.h"
#include "modfold/IR/Wide.h"
#include "modfold/Ring/Passes.h"
#include "modfold/Ring/Plan.h"
#include "llvm/ADT/DepthFirstIterator.h"
#include "llvm/IR/CFG.h"
#include "llvm/IR/Instructions.h"
#include "llvm/IR/Module.h"

using namespace llvm;

#define DEBUG_TYPE "modfold-schedule"

namespace modfold {

ALWAYS_ENABLED_STATISTIC(NumReordered, "Runs of sums that were reordered");
DEBUG_COUNTER(ScheduleCounter, DEBUG_TYPE, "Which runs are reordered");

namespace {

/// A task overtakes fewer than this many others. That bounds both the extra
/// values that are live and the time spent choosing.
constexpr unsigned Window = 32;
/// Times are in instructions. The last carries of a result take this long for
/// each of its words, and the processor looks this far past a task that waits.
constexpr int TailPerWord = 10, Lookahead = 30;

/// A kernel or a wide select.
struct Task {
  Instruction *Is;
  int Work, Latency;
  /// The tasks that it reads, among the Window before it.
  SmallVector<unsigned, 4> Needs;
  /// The latency of the longest path that starts here.
  int Height = 0;
};

/// Follows a processor through tasks, in the order in which they are given.
class Timeline {
public:
  explicit Timeline(ArrayRef<Task> Tasks) : Tasks(Tasks), Done(Tasks.size()) {}

  bool hasRun(unsigned Index) const { return Done[Index]; }
  /// How long the task would wait, or nothing if it cannot run yet.
  std::optional<int> wait(unsigned Index) const {
    int Start = Now;
    for (unsigned Needed : Tasks[Index].Needs) {
      if (!hasRun(Needed))
        return std::nullopt;
      Start = std::max(Start, Done[Needed]);
    }
    return Start - Now;
  }
  void run(unsigned Index) {
    int Wait = *wait(Index);
    Done[Index] = Now + Wait + Tasks[Index].Latency;
    End = std::max(End, Done[Index]);
    Now += Tasks[Index].Work + std::max(Wait - Lookahead, 0);
  }
  int end() const { return End; }

private:
  ArrayRef<Task> Tasks;
  std::vector<int> Done;
  int Now = 0, End = 0;
};

} // namespace

static std::vector<Task> findTasks(ArrayRef<Instruction *> Region,
                                   KernelCosts &Costs) {
  std::vector<Task> Tasks;
  // The nearest tasks behind each value.
  DenseMap<const Value *, SmallVector<unsigned, 4>> Sources;
  for (Instruction *I : Region) {
    SmallVector<unsigned, 4> Needs;
    for (const Value *Operand : I->operands())
      for (unsigned Source : Sources.lookup(Operand))
        if (Tasks.size() - Source < Window && !is_contained(Needs, Source))
          Needs.push_back(Source);
    const KernelSpec *Spec = isBinaryKernel(I) ? nullptr : kernelSpec(I);
    if (Spec || (isa<SelectInst>(I) && isWide(I))) {
      const Target &T = Target::of(*I->getFunction());
      int Words = divideCeil(widthOf(I), T.wordBits());
      int Work = std::max<int>(Spec ? Costs.lookup(*Spec, T).Cost : 0, Words);
      int Tail = std::min(3 * Work, TailPerWord * Words);
      Tasks.push_back({I, Work, Work + Tail, std::move(Needs)});
      Needs = {unsigned(Tasks.size() - 1)};
    }
    Sources[I] = std::move(Needs);
  }

  for (Task &Later : reverse(Tasks)) {
    Later.Height += Later.Latency;
    for (unsigned Needed : Later.Needs)
      Tasks[Needed].Height = std::max(Tasks[Needed].Height, Later.Height);
  }
  return Tasks;
}

/// List scheduling. Prefers the shortest wait, and then the longest path.
/// Returns nothing if the source's order is as good.
static std::vector<Instruction *> betterOrder(ArrayRef<Task> Tasks) {
  Timeline Old(Tasks), New(Tasks);
  std::vector<Instruction *> Order;
  for (unsigned First = 0; Order.size() < Tasks.size();) {
    while (New.hasRun(First))
      ++First;
    SmallVector<std::tuple<int, int, unsigned>, Window> Ready;
    for (unsigned Index :
         seq<unsigned>(First, std::min<size_t>(First + Window, Tasks.size())))
      if (std::optional<int> Wait = New.wait(Index); Wait && !New.hasRun(Index))
        Ready.emplace_back(*Wait, -Tasks[Index].Height, Index);
    unsigned Chosen = std::get<2>(*min_element(Ready));
    New.run(Chosen);
    Old.run(Order.size());
    Order.push_back(Tasks[Chosen].Is);
  }
  if (New.end() >= Old.end())
    Order.clear();
  return Order;
}

static void reorder(ArrayRef<Instruction *> Region, Instruction &End,
                    KernelCosts &Costs) {
  std::vector<Instruction *> Order = betterOrder(findTasks(Region, Costs));
  if (Order.empty() || !DebugCounter::shouldExecute(ScheduleCounter))
    return;
  ++NumReordered;

  SmallPtrSet<const Value *, 32> Unplaced(Region.begin(), Region.end());
  auto IsUnplaced = [&](const Value *V) { return Unplaced.contains(V); };
  SmallVector<Instruction *> Stack(reverse(Region));
  append_range(Stack, reverse(Order));
  while (!Stack.empty()) {
    Instruction *I = Stack.back();
    if (Use *Operand = find_if(I->operands(), IsUnplaced);
        Operand != I->op_end())
      Stack.push_back(cast<Instruction>(*Operand));
    else if (Unplaced.erase(Stack.pop_back_val()))
      I->moveBefore(*End.getParent(), End.getIterator());
  }
}

static void schedule(BasicBlock &Block, KernelCosts &Costs) {
  SmallVector<Instruction *> Region;
  for (Instruction &I : Block) {
    if (!I.mayHaveSideEffects() && !I.isTerminator() && !I.isEHPad() &&
        !isa<PHINode, AllocaInst>(I)) {
      Region.push_back(&I);
      continue;
    }
    reorder(Region, I, Costs);
    Region.clear();
  }
}

PreservedAnalyses SchedulePass::run(Module &M, ModuleAnalysisManager &AM) {
  if (!options().Schedule)
    return PreservedAnalyses::all();
  for (Function &F : functionsOf(M))
    if (!F.hasOptNone())
      // An instruction in an unreachable block may use itself.
      for (BasicBlock *Block : depth_first(&F))
        schedule(*Block, lasting<KernelCosts>(M, AM));
  return PreservedAnalyses::none();
}

} // namespace modfold
