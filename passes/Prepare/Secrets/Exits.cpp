#include "modfold/Analysis/DataFlow.h"
#include "modfold/IR/Functions.h"
#include "modfold/Prepare/Repair/Writes.h"
#include "modfold/Prepare/Secrets/Repairs.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"
#include "llvm/Transforms/Utils/PromoteMemToReg.h"

using namespace llvm;

namespace modfold {

/// In instructions. More than this after an exit runs once, after the loop.
static constexpr unsigned MaxPulledIn = 100;

namespace {

class Delay {
public:
  Delay(Loop &L, LoopFacts &Facts, Speculation &Runner)
      : L(L), Facts(Facts), Runner(Runner),
        Inside(L.block_begin(), L.block_end()) {}

  Obstacle plan(ArrayRef<BasicBlock *> Secret);
  void run();

private:
  /// An edge that leaves, and the secret exit that it follows from, if any.
  struct Way {
    BasicBlock *From, *To, *Exiting;
  };

  bool isBound(BasicBlock &Exiting) const;
  void pullIn(BasicBlock &Exiting);
  bool isScratch(const Access &Write) const;
  AllocaInst *variable(Type *Ty);

  Loop &L;
  LoopFacts &Facts;
  Speculation &Runner;
  /// The loop, and what leads out of it from its secret exits.
  SmallSetVector<BasicBlock *, 16> Inside;
  SmallVector<Way> Ways;
  SmallVector<BasicBlock *> Delayed;
  SmallVector<Precaution, 0> Steps;
  SmallVector<AllocaInst *> Variables;
};

} // namespace

/// Whether each turn tests something there that the loop changes.
bool Delay::isBound(BasicBlock &Exiting) const {
  SmallVector<BasicBlock *> Latches;
  L.getLoopLatches(Latches);
  if (!conditionOf(Exiting) || !all_of(Latches, [&](BasicBlock *Latch) {
        return Facts.Dominators.dominates(&Exiting, Latch);
      }))
    return false;
  SmallSetVector<Value *, 16> Parts;
  Parts.insert(conditionOf(Exiting));
  for (unsigned Next = 0; Next < Parts.size(); ++Next)
    if (auto *I = dyn_cast<Instruction>(Parts[Next]); I && L.contains(I)) {
      if (isa<PHINode>(I) && I->getParent() == L.getHeader())
        return true;
      // An iterator that is still in memory.
      if (isa<CallBase>(I) && any_of(I->operand_values(), IsaPred<AllocaInst>))
        return true;
      Parts.insert(I->value_op_begin(), I->value_op_end());
    }
  return false;
}

/// What runs just before a break or a return uses the counter as an index, and
/// only inside the loop is that public.
void Delay::pullIn(BasicBlock &Exiting) {
  Instruction *Branch = Exiting.getTerminator();
  BasicBlock *First = Branch->getSuccessor(L.contains(Branch->getSuccessor(0)));
  SmallVector<BasicBlock *> Tail;
  if (First->getSinglePredecessor())
    Facts.Dominators.getDescendants(First, Tail);
  size_t Length = 0;
  for (BasicBlock *Block : Tail) {
    Length += Block->size();
    SmallVector<Access> Ignored;
    double Work = 0;
    if (Facts.Loops.isLoopHeader(Block) || any_of(*Block, [&](Instruction &I) {
          return Runner.study(I, Ignored, Work);
        }))
      Length += MaxPulledIn;
  }
  if (Tail.empty() || Length > MaxPulledIn)
    return Ways.push_back({&Exiting, First, &Exiting});
  Inside.insert(Tail.begin(), Tail.end());
  for (BasicBlock *Block : Tail)
    for (BasicBlock *To :
         SmallSetVector<BasicBlock *, 2>(succ_begin(Block), succ_end(Block)))
      if (!is_contained(Tail, To))
        Ways.push_back({Block, To, &Exiting});
}

/// Whether \p Write is to a variable that lives for one turn.
bool Delay::isScratch(const Access &Write) const {
  auto *Slot = dyn_cast<AllocaInst>(getUnderlyingObject(*Write.Pointer, 0));
  bool Starts = false;
  SmallVector<Value *> Pointers(Slot != nullptr, Slot);
  while (!Pointers.empty())
    for (User *U : Pointers.pop_back_val()->users()) {
      auto *I = cast<Instruction>(U);
      if (I->isLifetimeStartOrEnd())
        Starts |= L.contains(I) && cast<IntrinsicInst>(I)->getIntrinsicID() ==
                                       Intrinsic::lifetime_start;
      else if (isa<GetElementPtrInst>(I))
        Pointers.push_back(I);
      else if (!Inside.contains(I->getParent()) ||
               I->getType()->isPointerTy() ||
               (isa<StoreInst>(I) &&
                I->getOperand(0)->getType()->isPointerTy()))
        return false;
    }
  return Starts;
}

Obstacle Delay::plan(ArrayRef<BasicBlock *> Secret) {
  SmallVector<Loop::Edge> Edges;
  L.getExitEdges(Edges);
  bool IsBounded = false;
  for (auto [From, To] : SetVector<Loop::Edge>(Edges.begin(), Edges.end())) {
    if (is_contained(Secret, From)) {
      Delayed.push_back(From);
      continue;
    }
    Ways.push_back({From, To, nullptr});
    IsBounded |= isBound(*From);
  }
  if (!IsBounded)
    return NoPublicBound;
  for (BasicBlock *Exiting : Delayed)
    pullIn(*Exiting);
  double Work = 0;
  for (BasicBlock *Block : L.blocks())
    for (Instruction &I : *Block) {
      SmallVector<Access> Accesses;
      if (Obstacle Why = Runner.study(I, Accesses, Work))
        return Why;
      Steps.push_back(Precaution::of(I, Facts.Loops));
      Steps.back().IsPredicated = any_of(Accesses, [&](const Access &Each) {
        return Each.Writes && !isScratch(Each);
      });
    }
  return std::nullopt;
}

AllocaInst *Delay::variable(Type *Ty) {
  BasicBlock &Entry = L.getHeader()->getParent()->getEntryBlock();
  IRBuilder<> B(&Entry, Entry.begin());
  Variables.push_back(B.CreateAlloca(Ty));
  // What an earlier run of the loop left must not taint this one.
  for (BasicBlock *Before : predecessors(L.getHeader()))
    if (!Inside.contains(Before))
      IRBuilder<>(Before->getTerminator())
          .CreateStore(Constant::getNullValue(Ty), Variables.back());
  return Variables.back();
}

void Delay::run() {
  Function &F = *L.getHeader()->getParent();
  IRBuilder<> B(F.getContext());
  B.SetCurrentDebugLocation(Delayed[0]->getTerminator()->getDebugLoc());
  AllocaInst *IsOver = variable(B.getInt1Ty()),
             *Taken = variable(B.getInt32Ty());
  auto Read = [&](AllocaInst *Slot) {
    return B.CreateLoad(Slot->getAllocatedType(), Slot);
  };
  SmallVector<BasicBlock *> Landings;
  for (const Way &Each : Ways)
    Landings.push_back(SplitBlockPredecessors(Each.To, Each.From, ".after"));

  // All ways meet in After, which finds the values as the first one left them.
  BasicBlock *After = BasicBlock::Create(F.getContext(), "after", &F);
  B.SetInsertPoint(After);
  SmallVector<std::pair<Instruction *, AllocaInst *>> Saved;
  SmallSetVector<Value *, 4> Temporaries;
  for (BasicBlock *Block : Inside)
    for (Instruction &I : *Block) {
      auto IsOutside = [&](Use &U) {
        return !Inside.contains(cast<Instruction>(U.getUser())->getParent());
      };
      if (I.isLifetimeStartOrEnd())
        Temporaries.insert(cast<CallBase>(I).arg_end()[-1]);
      if (none_of(I.uses(), IsOutside))
        continue;
      Saved.emplace_back(&I, variable(I.getType()));
      I.replaceUsesWithIf(Read(Saved.back().second), IsOutside);
    }
  SwitchInst *Choice = B.CreateSwitch(Read(Taken), Landings.front());

  DenseMap<BasicBlock *, BasicBlock *> Onward;
  for (BasicBlock *Exiting : Delayed) {
    auto *Branch = cast<BranchInst>(Exiting->getTerminator());
    unsigned Stays = !L.contains(Branch->getSuccessor(0));
    MDNode *Hints = Branch->getMetadata(LLVMContext::MD_loop);
    Branch->setMetadata(LLVMContext::MD_loop, nullptr);
    BasicBlock *Next = BasicBlock::Create(F.getContext(), "onward", &F);
    BranchInst::Create(Branch->getSuccessor(Stays), Next)
        ->setMetadata(LLVMContext::MD_loop, Hints);
    Branch->getSuccessor(Stays)->replacePhiUsesWith(Exiting, Next);
    Branch->setSuccessor(Stays, Onward[Exiting] = Next);
    B.SetInsertPoint(Branch);
    Value *Over = Read(IsOver), *Old = Branch->getCondition();
    Branch->setCondition(Stays ? B.CreateLogicalAnd(B.CreateNot(Over), Old)
                               : B.CreateLogicalOr(Over, Old));
  }
  for (auto [Number, Each] : enumerate(Ways)) {
    BasicBlock *Save = BasicBlock::Create(F.getContext(), "leave", &F);
    Each.From->getTerminator()->replaceSuccessorWith(Landings[Number], Save);
    if (Number)
      Choice->addCase(B.getInt32(Number), Landings[Number]);
    B.SetInsertPoint(Save);
    auto Keep = [&, IsSecret = Each.Exiting](Value *V, AllocaInst *Slot) {
      B.CreateStore(IsSecret ? V : choose(B, Read(IsOver), Read(Slot), V),
                    Slot);
    };
    for (auto [V, Slot] : Saved)
      if (Facts.Dominators.dominates(V->getParent(), Each.From))
        Keep(V, Slot);
    Keep(B.getInt32(Number), Taken);
    if (Each.Exiting)
      B.CreateStore(B.getTrue(), IsOver);
    B.CreateBr(Each.Exiting ? Onward[Each.Exiting] : After);
  }

  for (const Precaution &Step : Steps) {
    B.SetInsertPoint(Step.I);
    Runner.apply(Step, Step.IsPredicated ? B.CreateNot(Read(IsOver)) : nullptr);
  }
  for_each(Temporaries, dropLifetime);
  DominatorTree DT(F);
  PromoteMemToReg(Variables, DT);
}

bool delayExits(Function &F, MutableArrayRef<Choice> Choices,
                Speculation &Runner) {
  Runner.removeUnwinding(F);
  auto BlockOf = [](const Choice &Each) {
    return Each.Branch && Each.IsSecret
               ? cast<Instruction>(Each.Branch)->getParent()
               : nullptr;
  };
  // An exit that has been delayed is no longer one, so none has two turns.
  SmallPtrSet<BasicBlock *, 8> Refused;
  for (bool Changed = false;; Changed = true) {
    LoopFacts Facts(F);
    MapVector<Loop *, SmallVector<BasicBlock *>> Exits;
    for (const Choice &Each : Choices)
      if (BasicBlock *Block = BlockOf(Each);
          Block && isa<BranchInst>(Each.Branch) && !Refused.contains(Block))
        if (Loop *L = Facts.Loops.getLoopFor(Block);
            L && L->isLoopExiting(Block))
          Exits[L].push_back(Block);
    std::optional<Delay> Next;
    for (const auto &[L, Blocks] : Exits) {
      // What an inner loop's exit becomes is not known until the next round.
      if (Next || any_of(Exits, [&, Outer = L](const auto &Other) {
            return Other.first != Outer && Outer->contains(Other.first);
          }))
        continue;
      Obstacle Why = Next.emplace(*L, Facts, Runner).plan(Blocks);
      for (Choice &Each : Choices)
        if (Why && is_contained(Blocks, BlockOf(Each))) {
          Each.Why = Why;
          Each.IsExit = true;
        }
      if (Why)
        Next.reset();
      else
        for (Loop *Outer = L->getParentLoop(); Outer;
             Outer = Outer->getParentLoop())
          Refused.insert(Outer->block_begin(), Outer->block_end());
    }
    if (!Next)
      return Changed;
    Next->run();
    forgetAccessPatterns(F);
    forgetRestrict(F);
    Runner.forget(F);
  }
}

} // namespace modfold
