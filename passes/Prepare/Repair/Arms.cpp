#include "modfold/Prepare/Repair/Arms.h"
#include "modfold/Analysis/DataFlow.h"
#include "modfold/Prepare/Repair/Writes.h"
#include "llvm/Analysis/PostDominators.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"
#include "llvm/Transforms/Utils/Local.h"

using namespace llvm;

namespace modfold {

Obstacle Arms::collect(const PostDominatorTree &PDT,
                       function_ref<bool(Instruction &)> Admits) {
  Merge = PDT[Head]->getIDom()->getBlock();
  if (!Merge || !conditionOf(*Head))
    return "can trap or throw";
  Blocks.clear();
  auto Follow = [&](BasicBlock *From) {
    for (BasicBlock *Next : successors(From))
      if (Next != Merge)
        Blocks.insert(Next);
  };
  Follow(Head);
  for (unsigned Next = 0; Next < Blocks.size(); ++Next) {
    BasicBlock *Block = Blocks[Next];
    if (Block == Head)
      return "leaves a loop";
    if (Block->hasAddressTaken() ||
        !isa<BranchInst, SwitchInst>(Block->getTerminator()))
      return "can trap or throw";
    if (Admits && !all_of(*Block, Admits))
      return "is too long";
    Follow(Block);
  }
  return std::nullopt;
}

Obstacle Arms::sort(LoopFacts &Facts) {
  for (BasicBlock *Block : Blocks) {
    ArmOf[Block] = Block;
    for (Loop *L = Facts.Loops.getLoopFor(Block); L && !L->contains(Head);
         L = L->getParentLoop()) {
      if (L->contains(Merge) ||
          !(Runner->Trusts || fixedLength(*L, Facts.Evolution)))
        return UnknownLength;
      ArmOf[Block] = L->getHeader();
    }
  }
  for (BasicBlock *Block : Blocks)
    if (Loop *L = Facts.Loops.getLoopFor(Block);
        ArmOf[Block] == Block && Facts.Loops.isLoopHeader(Block)) {
      if (L->contains(Head))
        return "leaves a loop";
      if (!L->getUniqueExitBlock())
        return SeveralExits;
      L->getExitEdges(Exits[Block]);
    }

  DenseMap<BasicBlock *, unsigned> Waiting;
  for (BasicBlock *Block : Blocks)
    if (ArmOf[Block] == Block)
      Waiting[Block] = count_if(predecessors(Block), [&](BasicBlock *From) {
        return armOf(From) != Block;
      });
  Order = {Head};
  for (unsigned Next = 0; Next < Order.size(); ++Next) {
    SmallVector<BasicBlock *> Onward(successors(Order[Next]));
    if (Exits.count(Order[Next]))
      Onward = to_vector(make_second_range(Exits[Order[Next]]));
    for (BasicBlock *To : Onward)
      if (armOf(To) == To && To != Order[Next] && !--Waiting[To])
        Order.push_back(To);
  }
  // What is left over is a cycle with two ways in.
  return Order.size() > Waiting.size() ? Obstacle() : UnknownLength;
}

Obstacle Arms::find(BasicBlock &Branch, LoopFacts &Facts,
                    const PostDominatorTree &PDT,
                    function_ref<bool(Instruction &)> Admits) {
  for (BasicBlock *Above = &Branch; Above != Head;) {
    Head = Above;
    if (Obstacle Why = collect(PDT, Admits))
      return Why;
    for (BasicBlock *Block : Blocks)
      Above = Facts.Dominators.findNearestCommonDominator(Above, Block);
  }
  if (Obstacle Why = sort(Facts))
    return Why;
  bool IsInLoop =
      Head != &Branch && (!armOf(&Branch) || Exits.count(armOf(&Branch)));
  return IsInLoop ? "leaves a loop" : Obstacle();
}

SmallVector<Arms::Way, 2> Arms::waysFrom(BasicBlock &Block) {
  Instruction *Last = Block.getTerminator();
  SmallVector<Way, 2> All;
  if (auto *Switch = dyn_cast<SwitchInst>(Last)) {
    IRBuilder<> B(Switch);
    for (auto Case : Switch->cases())
      All.push_back(
          {B.CreateICmpEQ(Switch->getCondition(), Case.getCaseValue()),
           Case.getCaseSuccessor()});
    All.push_back({nullptr, Switch->getDefaultDest()});
    return All;
  }
  for (BasicBlock *To : successors(Last))
    All.push_back({All.empty() ? conditionOf(Block) : nullptr, To});
  return All;
}

/// What \p Phi receives, as selects that follow the branches from Head.
Value *Arms::selectFor(IRBuilderBase &B, PHINode &Phi,
                       ArrayRef<BasicBlock *> Earlier) {
  // Null for an arm that does not lead to the phi.
  SmallDenseMap<BasicBlock *, Value *> From;
  for (BasicBlock *Arm : reverse(Earlier)) {
    B.SetCurrentDebugLocation(lastOf(Arm)->getTerminator()->getDebugLoc());
    Value *Chosen = nullptr;
    for (auto [Condition, To] : reverse(Ways[Arm]))
      if (Value *Along = To == Phi.getParent()
                             ? Phi.getIncomingValueForBlock(lastOf(Arm))
                             : From.lookup(To))
        Chosen = Chosen ? choose(B, Condition, Along, Chosen) : Along;
    From[Arm] = Chosen;
  }
  return From[Head];
}

/// Whether the source comes to \p Next, or with \p IsPublic, whether it may.
Value *Arms::conditionFor(IRBuilderBase &B, BasicBlock *Next,
                          ArrayRef<BasicBlock *> Earlier, bool IsPublic) {
  ConditionMap &Known = IsPublic ? Reachable : Conditions;
  Value *Runs = nullptr;
  for (BasicBlock *Arm : Earlier) {
    if (none_of(Ways[Arm], [&](const Way &Each) { return Each.To == Next; }))
      continue;
    Value *Taken = B.getFalse();
    for (auto [Condition, To] : reverse(Ways[Arm])) {
      Value *Leads =
          B.getInt1(To == Next || (IsPublic && Hidden.contains(Arm)));
      Taken = !Condition || Taken == Leads ? Leads
              : Taken == B.getFalse()      ? Condition
              : Taken == B.getTrue() ? B.CreateNot(Condition)
                                     : B.CreateSelect(Condition, Leads, Taken);
    }
    // The condition of an arm that the source skips may be poison.
    if (Arm != Head && Known[Arm] != B.getTrue())
      Taken = Taken == B.getTrue() ? &*Known[Arm]
                                   : B.CreateLogicalAnd(Known[Arm], Taken);
    Runs =
        Runs && Taken != B.getTrue() ? B.CreateLogicalOr(Runs, Taken) : Taken;
    if (Runs == B.getTrue())
      break;
  }
  return Runs;
}

/// Makes \p Next follow the last of \p Earlier.
void Arms::enter(BasicBlock *Next, ArrayRef<BasicBlock *> Earlier) {
  BasicBlock *Before = lastOf(Earlier.back());
  IRBuilder<> B(Before->getTerminator());
  if (Next != Merge) {
    Value *Runs = conditionFor(B, Next, Earlier, /*IsPublic=*/false);
    Conditions[Next] = Runs;
  }
  if (Next != Merge && Runner->Trusts) {
    Value *MayRun = conditionFor(B, Next, Earlier, /*IsPublic=*/true);
    Reachable[Next] = MayRun;
  }

  SmallVector<Value *> Chosen;
  for (PHINode &Phi : Next->phis())
    Chosen.push_back(selectFor(B, Phi, Earlier));
  for (auto [Phi, V] : zip_equal(Next->phis(), Chosen)) {
    for (unsigned Index = Phi.getNumIncomingValues(); Index--;)
      if (BasicBlock *From = Phi.getIncomingBlock(Index);
          From == Head || (armOf(From) && armOf(From) != Next))
        Phi.removeIncomingValue(Index, /*DeletePHIIfEmpty=*/false);
    Phi.addIncoming(V, Before);
  }
}

void Arms::addTail(BasicBlock *Arm, BasicBlock *Tail) {
  Tails[Arm] = Tail;
  ArmOf[Tail] = Arm;
  Blocks.insert(Tail);
}

/// Lets \p Before go straight to the tail of \p Arm.
void Arms::guard(BasicBlock *Arm, BasicBlock *Before) {
  BasicBlock *Tail = lastOf(Arm);
  SmallVector<BasicBlock *> Leaving(predecessors(Tail));
  auto IsGuarded = [&](BasicBlock *Block) {
    return Block != Tail && armOf(Block) == Arm;
  };
  for (PHINode &Phi : Tail->phis())
    Phi.addIncoming(Constant::getNullValue(Phi.getType()), Before);
  for (BasicBlock *Block : make_filter_range(Blocks, IsGuarded))
    for (Instruction &I : *Block) {
      SmallVector<Use *> Later;
      for (Use &U : I.uses())
        if (auto *User = cast<Instruction>(U.getUser());
            !IsGuarded(User->getParent()) &&
            !(isa<PHINode>(User) && User->getParent() == Tail))
          Later.push_back(&U);
      if (Later.empty())
        continue;
      PHINode *Phi = IRBuilder<>(Tail, Tail->begin()).CreatePHI(I.getType(), 2);
      for (BasicBlock *From : Leaving)
        Phi->addIncoming(&I, From);
      Phi->addIncoming(Constant::getNullValue(I.getType()), Before);
      for (Use *U : Later)
        U->set(Phi);
      for (ConditionMap *Known : {&Conditions, &Reachable})
        for (WeakTrackingVH &Held : make_second_range(*Known))
          if (Held == &I)
            Held = Phi;
    }
  IRBuilder<> B(Before->getTerminator());
  B.CreateCondBr(B.CreateFreeze(Reachable[Arm]), Arm, Tail);
  Before->getTerminator()->eraseFromParent();
}

void Arms::linearise(const SmallPtrSetImpl<BasicBlock *> &Secret) {
  for (BasicBlock *Arm : Order) {
    if (Exits.count(Arm)) {
      SmallSetVector<BasicBlock *, 2> Exiting;
      for (const Loop::Edge &Each : Exits[Arm])
        Exiting.insert(Each.first);
      addTail(Arm, SplitBlockPredecessors(Exits[Arm].front().second,
                                          Exiting.getArrayRef(), ".tail"));
    } else if (Secret.contains(Arm)) {
      Hidden.insert(Arm);
    }
    if (Runner->Trusts && Arm != Head && !Exits.count(Arm))
      addTail(Arm, Arm->splitBasicBlock(Arm->getTerminator()));
  }
  for (BasicBlock *Arm : Order)
    Ways[Arm] = waysFrom(*lastOf(Arm));
  for (unsigned Count = 1; Count <= Order.size(); ++Count)
    enter(Count < Order.size() ? Order[Count] : Merge,
          ArrayRef(Order).take_front(Count));

  MDNode *Loop = nullptr;
  for (auto [Index, Arm] : enumerate(Order)) {
    Instruction *Old = lastOf(Arm)->getTerminator();
    if (MDNode *Own = Old->getMetadata(LLVMContext::MD_loop))
      Loop = Own;
    bool IsLast = Index + 1 == Order.size();
    Instruction *New =
        IRBuilder<>(Old).CreateBr(IsLast ? Merge : Order[Index + 1]);
    New->setMetadata(LLVMContext::MD_loop, IsLast ? Loop : nullptr);
    erase_if(Steps, [&](const Precaution &Step) { return Step.I == Old; });
    Old->eraseFromParent();
  }
  for (auto [Before, Arm] : zip(Order, drop_begin(Order)))
    if (Runner->Trusts && !isa<Constant>(Reachable[Arm]))
      guard(Arm, lastOf(Before));
}

void Arms::speculate() {
  // A step may split its block, so the arms are looked up first.
  SmallVector<BasicBlock *> Homes;
  for (const Precaution &Step : Steps)
    Homes.push_back(armOf(Step.I->getParent()));
  for (auto [Step, Arm] : zip_equal(Steps, Homes)) {
    Step.I->dropDbgRecords();
    Runner->apply(Step, Conditions[Arm]);
  }
}

void Arms::listLeftovers(SmallVectorImpl<WeakTrackingVH> &Values) const {
  for (BasicBlock *Arm : drop_begin(Order))
    Values.push_back(Conditions.lookup(Arm));
}

} // namespace modfold
