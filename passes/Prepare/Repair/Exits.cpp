#include "modfold/Prepare/Repair/Exits.h"
#include "modfold/Analysis/DataFlow.h"
#include "modfold/IR/Functions.h"
#include "modfold/IR/Wide.h"
#include "modfold/Prepare/Repair/Writes.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/Analysis/CFG.h"
#include "llvm/Analysis/LoopIterator.h"
#include "llvm/Analysis/PostDominators.h"
#include "llvm/Analysis/ScalarEvolutionExpressions.h"
#include "llvm/IR/PatternMatch.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"
#include "llvm/Transforms/Utils/Cloning.h"
#include "llvm/Transforms/Utils/Local.h"
#include "llvm/Transforms/Utils/PromoteMemToReg.h"

using namespace llvm;
using namespace llvm::PatternMatch;

namespace modfold {

/// In instructions. Without marks, a longer loop is more likely a search than a
/// comparison, and would take many times as long.
static constexpr double MaxDelayedWork = 1 << 16;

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

  bool ends(Value *Condition, bool Outcome, unsigned Depth = 0) const;
  bool isBound(BasicBlock &Exiting) const;
  void pullIn(BasicBlock &Exiting);
  bool isScratch(const Access &Write) const;
  Obstacle study(Instruction &I, double &Work);
  Obstacle limit(ArrayRef<double> WorkOfBlocks);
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

/// Whether \p Condition comes to have \p Outcome as something that the loop
/// steps moves on.
bool Delay::ends(Value *Condition, bool Outcome, unsigned Depth) const {
  // Phis can form a cycle that is no loop, where a goto enters it.
  if (Depth == MaxAnalysisRecursionDepth)
    return false;
  auto Ends = [&](Value *Part) { return ends(Part, Outcome, Depth); };
  Value *First, *Second;
  if (match(Condition, m_LogicalOp(m_Value(First), m_Value(Second))))
    return match(Condition, m_LogicalOr()) == Outcome
               ? Ends(First) || Ends(Second)
               : Ends(First) && Ends(Second);
  if (auto *Phi = dyn_cast<PHINode>(Condition);
      Phi && L.contains(Phi) && !Facts.Loops.isLoopHeader(Phi->getParent()))
    return all_of(Phi->incoming_values(), [&](Value *Part) {
      return Part == ConstantInt::getBool(Phi->getContext(), Outcome) ||
             ends(Part, Outcome, Depth + 1);
    });
  // Other ways of joining conditions may hide one that never changes.
  auto Joins = [&](Instruction &I) {
    return isa<SelectInst>(I) ||
           (isa<PHINode>(I) && !Facts.Loops.isLoopHeader(I.getParent())) ||
           (I.isBitwiseLogicOp() && all_of(I.operand_values(), [&](Value *V) {
              return !isa<Constant>(V) && activeBits(V, I.getDataLayout()) == 1;
            }));
  };
  SmallSetVector<Value *, 16> Parts;
  Parts.insert(Condition);
  for (unsigned Next = 0; Next < Parts.size(); ++Next)
    if (auto *I = dyn_cast<Instruction>(Parts[Next]);
        I && L.contains(I) && !Joins(*I)) {
      if (isa<PHINode>(I) && I->getParent() == L.getHeader())
        return true;
      // The comparison of an iterator that is still in memory.
      SmallVector<Access> Accesses;
      if (double Work = 0;
          isa<CallBase>(I) && any_of(I->operand_values(), IsaPred<AllocaInst>))
        return !Runner.study(*I, Accesses, Work) &&
               none_of(Accesses, std::mem_fn(&Access::Writes));
      Parts.insert(I->value_op_begin(), I->value_op_end());
    }
  return false;
}

/// Whether each turn makes such a test there. A counter that only ends by
/// wrapping is no bound.
bool Delay::isBound(BasicBlock &Exiting) const {
  SmallVector<BasicBlock *> Latches;
  L.getLoopLatches(Latches);
  if (!conditionOf(Exiting) || !all_of(Latches, [&](BasicBlock *Latch) {
        return Facts.Dominators.dominates(&Exiting, Latch);
      }))
    return false;
  const auto *Turns =
      dyn_cast<SCEVConstant>(Facts.Evolution.getExitCount(&L, &Exiting));
  return !(Turns && Turns->getAPInt().uge(INT32_MAX)) &&
         ends(conditionOf(Exiting),
              !L.contains(Exiting.getTerminator()->getSuccessor(0)));
}

static BasicBlock *exitOf(BasicBlock &Exiting, const Loop &L) {
  Instruction *Branch = Exiting.getTerminator();
  return Branch->getSuccessor(L.contains(Branch->getSuccessor(0)));
}

/// What runs just before a break or a return may use the counter as an index,
/// and only inside the loop is that public. Empty if it need not or cannot move
/// there.
static SmallVector<BasicBlock *> tailOf(BasicBlock &Exiting, const Loop &L,
                                        LoopFacts &Facts, Speculation &Runner) {
  SmallVector<BasicBlock *> Tail;
  Facts.Dominators.getDescendants(exitOf(Exiting, L), Tail);
  bool UsesLoop = false;
  for (BasicBlock *Block : Tail)
    for (Instruction &I : *Block) {
      SmallVector<Access> Ignored;
      double Work = 0;
      if (Runner.study(I, Ignored, Work))
        return {};
      UsesLoop |= !isa<PHINode>(I) && any_of(I.operand_values(), [&](Value *V) {
        return !L.isLoopInvariant(V);
      });
    }
  return UsesLoop ? Tail : SmallVector<BasicBlock *>();
}

/// After if (a || b), each test needs a tail of its own.
static bool separateTail(BasicBlock &Exiting, const Loop &L, LoopFacts &Facts,
                         Speculation &Runner) {
  BasicBlock *First = exitOf(Exiting, L);
  SmallVector<BasicBlock *> Tail, Copies;
  // What follows the end of the loop is no tail.
  if (!First->getSinglePredecessor() &&
      all_of(predecessors(First), [&](BasicBlock *From) {
        return L.contains(From) && From != L.getHeader();
      }))
    Tail = tailOf(Exiting, L, Facts, Runner);
  if (Tail.empty())
    return false;
  ValueToValueMapTy Map;
  for (BasicBlock *Block : Tail)
    Map[Block] = Copies.emplace_back(
        CloneBasicBlock(Block, Map, "", Block->getParent()));
  remapInstructionsInBlocks(Copies, Map);
  for (auto [Block, Copy] : zip_equal(Tail, Copies))
    for (BasicBlock *To : successors(Block))
      if (!Map.count(To))
        for (PHINode &Phi : To->phis()) {
          Value *Given = Phi.getIncomingValueForBlock(Block);
          Phi.addIncoming(Map.count(Given) ? &*Map[Given] : Given, Copy);
        }
  for (PHINode &Phi : Copies.front()->phis())
    Phi.removeIncomingValueIf([&](unsigned Index) {
      return Phi.getIncomingBlock(Index) != &Exiting;
    });
  First->removePredecessor(&Exiting, /*KeepOneInputPHIs=*/true);
  Exiting.getTerminator()->replaceSuccessorWith(First, Copies.front());
  return true;
}

void Delay::pullIn(BasicBlock &Exiting) {
  BasicBlock *First = exitOf(Exiting, L);
  SmallVector<BasicBlock *> Tail;
  if (First->getSinglePredecessor())
    Tail = tailOf(Exiting, L, Facts, Runner);
  if (Tail.empty())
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
  return Starts && isUnshared(Slot);
}

Obstacle Delay::study(Instruction &I, double &Work) {
  SmallVector<Access> Accesses;
  if (Obstacle Why = Runner.study(I, Accesses, Work))
    return Why;
  if (!Runner.Trusts && Runner.needsFeatures(I))
    return NeedsFeatures;
  Precaution &Step = Steps.emplace_back(Precaution::of(I, Facts));
  if (is_contained(Delayed, I.getParent()))
    Step.Turns = 0;
  for (const Access &Each : Accesses) {
    Step.IsPredicated |= Each.Writes && !isScratch(Each);
    if (!Runner.Trusts && !Runner.keepInside(Each, *L.getHeader(), Facts, Step))
      return Unproved;
  }
  return std::nullopt;
}

/// With no promise to go on, the turns that the source skips must surely end.
Obstacle Delay::limit(ArrayRef<double> WorkOfBlocks) {
  LoopBlocksRPO Order(&L);
  Order.perform(&Facts.Loops);
  if (containsIrreducibleCFG<BasicBlock *>(Order, Facts.Loops) ||
      count_if(Ways, [](const Way &Each) { return !Each.Exiting; }) > 1)
    return SeveralExits;
  double Total = 0;
  for (auto [Block, Work] : zip_equal(L.blocks(), WorkOfBlocks)) {
    double Turns = turnsOf(*Block, &L, Facts);
    if (!Turns)
      return UnknownLength;
    Total += Work * Turns * fixedBound(L, Facts.Evolution).Turns;
  }
  return Total > MaxDelayedWork ? "leaves a long loop" : Obstacle();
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
    IsBounded |= Runner.Trusts ? isBound(*From)
                               : From == fixedBound(L, Facts.Evolution).Exiting;
  }
  if (Delayed.empty())
    return std::nullopt;
  if (!IsBounded)
    return NoPublicBound;
  // What is the same in each turn must not seem to depend on the last one.
  if (BasicBlock *Before = L.getLoopPredecessor();
      Before && isa<BranchInst>(Before->getTerminator()))
    for (Instruction *I : codeOf(L))
      if (bool Moved = false; I->isUsedOutsideOfBlock(I->getParent()))
        L.makeLoopInvariant(I, Moved, Before->getTerminator());
  for (BasicBlock *Exiting : Delayed)
    pullIn(*Exiting);
  SmallVector<double> Work(L.getNumBlocks());
  for (auto [Block, Own] : zip_equal(L.blocks(), Work))
    for (Instruction &I : *Block)
      if (Obstacle Why = study(I, Own))
        return Why;
  return Runner.Trusts ? std::nullopt : limit(Work);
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
  B.SetCurrentDebugLocation((Delayed.empty() ? L.getHeader() : Delayed[0])
                                ->getTerminator()
                                ->getDebugLoc());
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
  SmallVector<BasicBlock *> Saves;
  for (auto [Number, Each] : enumerate(Ways)) {
    BasicBlock *Save =
        Saves.emplace_back(BasicBlock::Create(F.getContext(), "leave", &F));
    Each.From->getTerminator()->replaceSuccessorWith(Landings[Number], Save);
    if (Number)
      Choice->addCase(B.getInt32(Number), Landings[Number]);
    B.SetInsertPoint(Save);
    auto Keep = [&, IsSecret = Each.Exiting](Value *V, AllocaInst *Slot) {
      B.CreateStore(IsSecret || Delayed.empty()
                        ? V
                        : choose(B, Read(IsOver), Read(Slot), V),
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
  if (Delayed.empty())
    for (BasicBlock *Save : Saves)
      TryToSimplifyUncondBranchFromEmptyBlock(Save);
}

bool joinExits(Function &F, ArrayRef<Choice> Choices, Speculation &Runner) {
  LoopFacts Facts(F);
  PostDominatorTree PDT(F);
  for (Loop *L : Facts.Loops.getLoopsInPreorder()) {
    auto Guards = [&](const Choice &Each) {
      BasicBlock *Head = Each.head();
      BasicBlock *Merge = Head ? PDT[Head]->getIDom()->getBlock() : nullptr;
      SmallPtrSet<BasicBlock *, 2> Stops = {Merge};
      return Merge && Each.Why == SeveralExits && !L->contains(Head) &&
             isPotentiallyReachable(Head, L->getHeader(), &Stops);
    };
    SmallVector<BasicBlock *> Exits;
    L->getUniqueExitBlocks(Exits);
    if (Exits.size() < 2 || none_of(Choices, Guards) ||
        any_of(L->blocks(), [](BasicBlock *Block) {
          return !isa<BranchInst, SwitchInst>(Block->getTerminator());
        }))
      continue;
    Delay Funnel(*L, Facts, Runner);
    Funnel.plan({});
    Funnel.run();
    return true;
  }
  return false;
}

/// \p Block itself, if it leaves its loop. Otherwise the public exits on one of
/// its sides, as in if (secret && i > 3) break.
static SmallVector<BasicBlock *, 2> exitsDecidedBy(BasicBlock &Block,
                                                   LoopFacts &Facts) {
  const Loop *L = Facts.Loops.getLoopFor(&Block);
  if (!L)
    return {};
  auto IsDecided = [&](BasicBlock *Exiting) {
    if (L->isLoopExiting(&Block))
      return Exiting == &Block;
    return any_of(successors(&Block), [&](BasicBlock *Side) {
      return Facts.Dominators.dominates(BasicBlockEdge(&Block, Side), Exiting);
    });
  };
  SmallVector<BasicBlock *, 2> All;
  L->getExitingBlocks(All);
  erase_if(All, [&](BasicBlock *Exiting) {
    return Facts.Loops.getLoopFor(Exiting) != L ||
           !isa<BranchInst>(Exiting->getTerminator()) || !IsDecided(Exiting);
  });
  return All;
}

/// A failed assertion gives itself away however late it comes.
static bool isExitOnField(const Choice &Each) {
  return Each.IsOnFieldValue && Each.EndsLoop && Each.head() &&
         none_of(successors(Each.head()), [](BasicBlock *Next) {
           return isa<UnreachableInst>(Next->back());
         });
}

bool walksRange(Function &F, ArrayRef<Choice> Choices) {
  return any_of(Choices,
                [](const Choice &Each) {
                  return !Each.IsSecret && Each.Why == NoPublicBound;
                }) &&
         any_of(instructionsOf<ICmpInst>(F), [](ICmpInst *Test) {
           return Test->getOperand(0)->getType()->isPointerTy() &&
                  !isa<Constant>(Test->getOperand(1));
         });
}

bool respellExits(Function &F, ArrayRef<Choice> Choices, SecretTest IsField) {
  SmallVector<BasicBlock *> Exits;
  for (const Choice &Each : make_filter_range(Choices, isExitOnField))
    Exits.push_back(Each.head());
  if (Exits.empty())
    return false;
  LoopFacts Facts(F);
  erase_if(Exits, [&](BasicBlock *Block) {
    return !fixedBound(*Facts.Loops.getLoopFor(Block), Facts.Evolution).Turns &&
           !hasPublicPart(conditionOf(*Block), IsField);
  });
  bool Changed = false;
  for (BasicBlock *Block : Exits) {
    if (!Facts.Loops.isLoopHeader(Block) && threadCleanup(*Block))
      return true;
    if (auto *Switch = dyn_cast<SwitchInst>(Block->getTerminator()))
      splitSwitch(*Switch);
    else if (hasPublicPart(conditionOf(*Block), IsField))
      splitCondition(*cast<BranchInst>(Block->getTerminator()), IsField);
    else
      continue;
    Changed = true;
  }
  return Changed;
}

bool delayExits(Function &F, MutableArrayRef<Choice> Choices,
                Speculation &Runner) {
  auto BlockOf = [&](const Choice &Each) {
    return (Runner.Trusts ? Each.IsSecret : isExitOnField(Each)) ? Each.head()
                                                                 : nullptr;
  };
  if (none_of(Choices, BlockOf))
    return false;
  Runner.removeUnwinding(F);
  // The marks say nothing of a changed loop until the next round.
  SmallPtrSet<BasicBlock *, 8> Refused;
  for (bool Changed = false;; Changed = true) {
    LoopFacts Facts(F);
    MapVector<Loop *, SmallVector<BasicBlock *>> Exits;
    for (const Choice &Each : Choices)
      if (BasicBlock *Block = BlockOf(Each); Block && !Refused.contains(Block))
        for (BasicBlock *Exiting : exitsDecidedBy(*Block, Facts))
          if (auto &Own = Exits[Facts.Loops.getLoopFor(Block)];
              !is_contained(Own, Exiting))
            Own.push_back(Exiting);
    if (any_of(Exits, [&](const auto &Entry) {
          return any_of(Entry.second, [&](BasicBlock *Exiting) {
            return separateTail(*Exiting, *Entry.first, Facts, Runner);
          });
        }))
      return true;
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
        for (Loop *Outer = L; Outer; Outer = Outer->getParentLoop())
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
