#include "modfold/Analysis/Secrets/Interpreter.h"
#include "modfold/Analysis/DataFlow.h"
#include "llvm/ADT/PostOrderIterator.h"
#include "llvm/Analysis/PostDominators.h"
#include "llvm/IR/InstIterator.h"

using namespace llvm;

namespace modfold::secrets {

Outline::Outline(Function &F) : Facts(F) {
  // A loop stands where its header does.
  DenseMap<const Loop *, SmallVector<BasicBlock *>> Members;
  for (BasicBlock *Block : ReversePostOrderTraversal<Function *>(&F)) {
    const Loop *L = Facts.Loops.getLoopFor(Block);
    Members[L].push_back(Block);
    if (L && L->getHeader() == Block)
      Members[L->getParentLoop()].push_back(Block);
  }
  auto Place = [&](const Loop *L, auto &Again) -> void {
    for (BasicBlock *Block : Members.find(L)->second)
      if (const Loop *Inner = Facts.Loops.getLoopFor(Block); Inner != L) {
        Again(Inner, Again);
      } else {
        Position[Block] = Order.size();
        Order.push_back(Block);
      }
  };
  Place(nullptr, Place);

  PostDominatorTree PDT(F);
  for (BasicBlock *Block : Order)
    if (BasicBlock *Merge = PDT[Block]->getIDom()->getBlock();
        Merge && conditionOf(*Block) && !Facts.Loops.isLoopHeader(Merge) &&
        Facts.Dominators[Merge]->getIDom()->getBlock() == Block)
      Chooser[Merge] = conditionOf(*Block);
  for (Instruction &I : instructions(F))
    if (const Shape *Layout = describedMemory(&I);
        Layout && !isa<Constant>(I.getOperand(0)))
      Described[I.getOperand(0)] = Layout;
}

Interpreter::Interpreter(Engine &Shared, Context &Findings, Scene Start,
                         ArrayRef<Span> Numbers)
    : Scene(std::move(Start)), Shared(Shared), Findings(Findings),
      Own(Shared.outlineOf(*Findings.F)), DL(Findings.F->getDataLayout()),
      Spans(Own.Facts, Numbers), Entries(Own.Order.size()), End{&Findings} {}

void Interpreter::breach(Instruction &At, const Breach &What) {
  if (Shared.IsSource)
    Findings.Breaches.insert({&At, What});
}

unsigned Interpreter::objectFor(Instruction &At, uintptr_t Which,
                                function_ref<unsigned()> Make) {
  auto [Entry, IsNew] = Made.try_emplace({&At, Which});
  size_t Before = Objects.size();
  if (IsNew) {
    Entry->second = Make();
    Pristine.resize(Before);
    Pristine.insert(Pristine.end(), Now.begin() + Before, Now.end());
  }
  return Entry->second;
}

void Interpreter::define(Value &V, Fact New, bool Widens) {
  if (const Shape *Layout = Own.Described.lookup(&V); Layout && Layout->Whole)
    for (Pointer &P : New.To) {
      P.View = Layout->Whole;
      P.IsMember = Layout->Whole->IsMember;
    }
  New.IsDeclassified = false;
  auto [Entry, IsNew] = Values.try_emplace(&V, New);
  if (!IsNew && !Entry->second.merge(New, Widens))
    return;
  // The rest of the defining block is still to run.
  auto *I = dyn_cast<Instruction>(&V);
  for (User *U : V.users()) {
    BasicBlock *Block = cast<Instruction>(U)->getParent();
    if (auto *Phi = dyn_cast<PHINode>(U)) {
      for (auto [Given, From] : zip(Phi->incoming_values(), Phi->blocks()))
        if (auto Found = Own.Position.find(From);
            Given == &V && Found != Own.Position.end() &&
            Entries[Found->second] && !(I && I->getParent() == From))
          Pending.insert(Found->second);
    } else if (auto Found = Own.Position.find(Block);
               Found != Own.Position.end() && Entries[Found->second] &&
               (!I || isa<PHINode>(I) || I->getParent() != Block)) {
      Pending.insert(Found->second);
    }
  }
}

void Interpreter::follow(BasicBlock &From, BasicBlock &To, State Memory) {
  unsigned Position = Own.Position.at(&To);
  bool GoesBack = Position <= Own.Position.at(&From);
  if (Loop *L = Own.Facts.Loops.getLoopFor(&From);
      Shared.IsSource && L && !L->contains(&To)) {
    // A loop that must go round is not left before it has.
    if (!Circled.contains(L->getHeader()) && &From == L->getHeader() &&
        Spans.turns(*L, From).Lo)
      return;
    std::swap(Now, Memory);
    overwrite(*L);
    std::swap(Now, Memory);
  }
  std::optional<State> &Entry = Entries[Position];
  if (!Entry || join(*Entry, Memory, GoesBack))
    Pending.insert(Position);
  if (GoesBack && Circled.insert(&To).second)
    Pending.insert(Position);
  if (!Entry)
    Entry = std::move(Memory);
  Value *Chooser = Own.Chooser.lookup(&To);
  for (PHINode &Phi : To.phis()) {
    Fact Given = factOf(Phi.getIncomingValueForBlock(&From));
    if (Chooser && !Phi.hasConstantOrUndefValue())
      Given.join(Fact::secret(factOf(Chooser).Secret));
    Fact Old = Values.lookup(&Phi);
    define(Phi, Given, GoesBack);
    if (!(Old == Values.at(&Phi)))
      Pending.insert(Position);
  }
}

void Interpreter::runBlock(BasicBlock &Block) {
  // An object that was made since holds what it started with.
  Now = *Entries[Own.Position.at(&Block)];
  for (size_t Index = Now.size(); Index < Objects.size(); ++Index)
    Now.push_back(Pristine[Index]);
  for (Instruction &I : Block) {
    if (auto *Call = dyn_cast<CallBase>(&I)) {
      if (!call(*Call))
        return;
    } else if (auto *Store = dyn_cast<StoreInst>(&I)) {
      store(I, pointerAt(Store->getPointerOperand(), I),
            Store->getValueOperand());
    } else if (!I.getType()->isVoidTy() && !isa<PHINode>(I)) {
      define(I, compute(I));
    }
  }
  Instruction *Last = Block.getTerminator();
  if (isa<ReturnInst, ResumeInst>(Last)) {
    std::optional<State> &Exit =
        isa<ReturnInst>(Last) ? End.Returned : End.Thrown;
    if (isa<ReturnInst>(Last) && Last->getNumOperands()) {
      Fact Result = factOf(Last->getOperand(0));
      End.Result.OddBits = Exit ? End.Result.OddBits : Result.OddBits;
      End.Result.merge(Result);
    }
    if (Exit)
      join(*Exit, Now);
    else
      Exit = Now;
  }
  for (BasicBlock *Next : successors(Last))
    if (!isa<InvokeInst>(Last) ||
        Next == cast<InvokeInst>(Last)->getNormalDest())
      follow(Block, *Next, Now);
}

Outcome Interpreter::run(ArrayRef<Fact> Arguments) {
  Function &F = *Findings.F;
  for (auto [Parameter, Given] : zip_equal(F.args(), Arguments))
    define(Parameter, Given);
  Entries.front() = Now;
  Pending = {0};
  Own.IsRunning = true;
  while (!Pending.empty())
    runBlock(*Own.Order[Pending.extract(Pending.begin()).value()]);
  Own.IsRunning = false;

  auto Record = [&](Value &V) {
    auto Found = Values.find(&V);
    if (Found == Values.end())
      return;
    const Fact &Is = Found->second;
    Findings.Values[&V] = {Is.Secret       ? Level::Secret
                           : Is.IsUnmarked ? Level::Unmarked
                                           : Level::Public,
                           Is.Secret, Is.OddBits != 0};
    Findings.Holds = Findings.Holds ? Findings.Holds : Is.Secret;
  };
  for_each(F.args(), Record);
  for_each(instructions(F), Record);
  for (Context *Callee : make_second_range(Findings.Callees)) {
    Findings.Holds = Findings.Holds ? Findings.Holds : Callee->Holds;
    Findings.MeetsMark |= Callee->MeetsMark;
  }
  Findings.MeetsMark |= Findings.Holds || !Own.Described.empty();
  for (std::optional<State> *Exit : {&End.Returned, &End.Thrown})
    while (*Exit && (*Exit)->size() < Objects.size())
      (*Exit)->push_back(Pristine[(*Exit)->size()]);
  End.Objects = std::move(Objects);
  return std::move(End);
}

} // namespace modfold::secrets
