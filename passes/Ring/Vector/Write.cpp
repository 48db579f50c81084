// A pack is a vector of integers that have one limb in each word.

#include "modfold/Ring/Vector/Write.h"
#include "modfold/Check/Rewrite.h"
#include "modfold/IR/Wide.h"
#include "llvm/IR/IRBuilder.h"

using namespace llvm;

namespace modfold::lanes {

/// A new block on the edge that leaves the loop \p Block.
static BasicBlock *splitExit(BasicBlock *Block) {
  Instruction *Branch = Block->getTerminator();
  BasicBlock *Next = Branch->getSuccessor(Branch->getSuccessor(0) == Block);
  auto *Exit = BasicBlock::Create(Block->getContext(), "modfold.lanes.exit",
                                  Block->getParent(), Block->getNextNode());
  BranchInst::Create(Next, Exit)->setDebugLoc(Branch->getDebugLoc());
  Next->replacePhiUsesWith(Block, Exit);
  Branch->replaceSuccessorWith(Next, Exit);
  return Exit;
}

namespace {

class Writer {
public:
  Writer(const Plan &P, const Region &R)
      : P(P), R(R), B(R.Block->getContext(), ConstantFolder(),
                      {[this](Instruction *I) { Change.New.push_back(I); }}) {}
  check::Flaw run();

private:
  Constant *vectorOf(ArrayRef<uint64_t> Lanes) const {
    return ConstantDataVector::get(R.Block->getContext(), Lanes);
  }
  Value *pack(const PackStep &Step);
  Value *gather(const Gather &G);
  Value *carry(const PackStep &Step);
  Value *sum(const PackStep &Step);
  void leave(const PackStep &Step, Value *Words);
  void commit(Instruction *InBlock, Instruction *AfterLoop);

  const Plan &P;
  const Region &R;
  IRBuilder<ConstantFolder, IRBuilderCallbackInserter> B;
  check::Rewrite Change{};
  std::vector<Value *> Packs;
};

} // namespace

Value *Writer::pack(const PackStep &Step) {
  Type *Whole = B.getIntNTy(64 * Step.Kernel->Code.Operands[0].size());
  Value *Pack = Constant::getNullValue(FixedVectorType::get(Whole, P.Lanes));
  for (auto [Lane, X] : enumerate(Step.Values))
    if (X && !isa<UndefValue>(X))
      Pack = B.CreateInsertElement(Pack, B.CreateZExtOrTrunc(X, Whole), Lane);
  return Pack;
}

Value *Writer::gather(const Gather &G) {
  SmallVector<uint64_t, 8> IfFalse;
  MapVector<Value *, SmallVector<uint64_t, 8>> Changes;
  for (auto [Lane, Picked] : enumerate(G.Picks)) {
    IfFalse.push_back(Picked.Index);
    if (Picked.Condition) {
      Changes[Picked.Condition].resize(P.Lanes);
      Changes[Picked.Condition][Lane] = Picked.Index ^ Picked.IndexIfTrue;
    }
  }
  if (Changes.empty() && equal(IfFalse, seq<uint64_t>(P.Lanes)))
    return Packs[G.Packs.front()];
  SmallVector<Value *> Operands = {Packs[G.Packs.front()],
                                   Packs[G.Packs.back()], vectorOf(IfFalse)};
  for (const auto &[Condition, Flipped] : Changes)
    Operands.append({Condition, vectorOf(Flipped)});
  return createGather(B, Operands);
}

Value *Writer::carry(const PackStep &Step) {
  Value *Initial = Packs[Step.Operands.front()];
  B.SetInsertPoint(R.Block, R.Block->begin());
  PHINode *Phi = B.CreatePHI(Initial->getType(), 2);
  Phi->addIncoming(Initial, R.Entering);
  for (auto [Lane, Old] : enumerate(Step.Phis))
    if (Old)
      Change.Phis.push_back({Old, Phi, unsigned(Lane)});
  return Phi;
}

Value *Writer::sum(const PackStep &Step) {
  SmallVector<Value *> Operands;
  if (Step.Op == PackStep::Enter)
    Operands.push_back(pack(Step));
  for (unsigned Operand : Step.Operands)
    Operands.push_back(Packs[Operand]);
  for (const Gather &G : Step.Gathers) {
    auto Coefficient = [](const Pick &Lane) -> uint64_t {
      return Lane.Coefficient;
    };
    Operands.append(
        {vectorOf(to_vector(map_range(G.Picks, Coefficient))), gather(G)});
  }
  RingOp Op = Step.Kernel->Claim;
  Op.Method = ringOp(R.Exits.front().Call)->Method;
  Op.Planned = true;
  Op.Lanes = P.Lanes;
  return createRingOp(B, Op, Operands);
}

void Writer::leave(const PackStep &Step, Value *Words) {
  for (auto [Lane, Call] : enumerate(Step.Values)) {
    B.SetCurrentDebugLocation(cast<Instruction>(Call)->getDebugLoc());
    Value *X = createRingOp(B, exitSum(Call, Step.Format),
                            B.CreateExtractElement(Words, Lane));
    X = B.CreateZExtOrTrunc(X, Call->getType());
    for (Use &U : Call->uses())
      if (!is_contained(R.Replaced, U.getUser()))
        Change.Uses[&U] = X;
  }
}

static void erase(ArrayRef<Instruction *> Dead) {
  for (Instruction *I : Dead)
    I->dropAllReferences();
  for (Instruction *I : Dead)
    I->eraseFromParent();
}

void Writer::commit(Instruction *InBlock, Instruction *AfterLoop) {
  for (Instruction *I : R.Postponed)
    I->moveBefore(*R.Block, InBlock->getIterator());
  for (Instruction *I : R.AfterLoop)
    I->moveBefore(*AfterLoop->getParent(), AfterLoop->getIterator());
  for (auto [U, New] : Change.Uses)
    U->set(New);
  erase(R.Replaced);
}

check::Flaw Writer::run() {
  Instruction *Places[] = {nullptr, R.Last->getNextNode(), nullptr};
  if (R.Entering) {
    Places[PackStep::BeforeLoop] = R.Entering->getTerminator();
    Places[PackStep::AfterLoop] = splitExit(R.Block)->getTerminator();
  }
  for (const PackStep &Step : P.Steps) {
    B.SetInsertPoint(Places[Step.Where]);
    B.SetCurrentDebugLocation(R.Last->getDebugLoc());
    Packs.push_back(Step.Op == PackStep::Carry ? carry(Step) : sum(Step));
    if (Step.Op == PackStep::Leave)
      leave(Step, Packs.back());
  }
  for (auto [Step, Phi] : zip(P.Steps, Packs))
    if (Step.Op == PackStep::Carry)
      cast<PHINode>(Phi)->addIncoming(Packs[Step.Operands.back()], R.Block);

  Change.Modulus = ringModulus(*R.Exits.front().Call);
  append_range(Change.Old, R.Members);
  check::Flaw Found = check::validateLanes(Change);
  if (Found)
    erase(Change.New);
  else
    commit(Places[PackStep::InBlock], Places[PackStep::AfterLoop]);
  return Found;
}

check::Flaw replaceRegion(const Plan &P, const Region &R) {
  SmallPtrSet<const LaneKernel *, 16> Proved;
  for (const PackStep &Step : P.Steps)
    if (Step.Kernel && Proved.insert(Step.Kernel.get()).second)
      if (check::Flaw Found =
              check::checkLanes(Step.Kernel->Claim, Step.Kernel->Code))
        return Found;
  return Writer(P, R).run();
}

} // namespace modfold::lanes
