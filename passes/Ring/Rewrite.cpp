#include "modfold/Ring/Rewrite.h"
#include "modfold/IR/Operations.h"
#include "modfold/IR/Wide.h"
#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/Analysis/ConstantFolding.h"
#include "llvm/IR/Module.h"

using namespace llvm;

namespace modfold {

void Rewriter::moveTo(const Site &At) {
  B.SetInsertPoint(At.Before);
  B.SetCurrentDebugLocation(At.Location);
}

Value *Rewriter::readLeaf(const Node &N) {
  moveTo(N.At);
  Value *Read =
      N.Bias.isZero()
          ? N.Source
          : B.CreateAdd(N.Source, constantOf(N.Source->getType(), N.Bias));
  Leaves.emplace_back(Read, N.Max);
  return Read;
}

/// Drops what LLVM knew about the canonical values that \p Output once held.
static void forgetValues(Value *Output) {
  auto Forget = [](Function &F, unsigned Index) {
    for (Attribute::AttrKind Kind : {Attribute::Range, Attribute::Returned}) {
      F.removeAttributeAtIndex(Index, Kind);
      for (User *Call : F.users())
        cast<CallBase>(Call)->removeAttributeAtIndex(Index, Kind);
    }
  };
  if (auto *Load = dyn_cast<LoadInst>(Output)) {
    Load->setMetadata(LLVMContext::MD_range, nullptr);
  } else if (auto *Parameter = dyn_cast<Argument>(Output)) {
    Forget(*Parameter->getParent(),
           AttributeList::FirstArgIndex + Parameter->getArgNo());
  } else {
    Function &Callee = *cast<CallBase>(Output)->getCalledFunction();
    Forget(Callee, AttributeList::ReturnIndex);
    for (Argument &Each : Callee.args())
      if (Each.hasReturnedAttr())
        Forget(Callee, AttributeList::FirstArgIndex + Each.getArgNo());
  }
}

/// The value that carries the residues of \p N, which need \p Bits.
Value *Rewriter::openJoin(const Node &N, unsigned Bits) {
  if (!N.Via->isRegister()) {
    if (isa<LoadInst>(N.Source) || N.Source == N.Via->leader())
      forgetValues(N.Source);
    return N.Source;
  }
  auto *Old = cast<Instruction>(N.Source);
  // Only a wide select is lowered without a branch.
  if (auto *Select = dyn_cast<SelectInst>(Old)) {
    Value *Unset = PoisonValue::get(
        B.getIntNTy(isWide(Old) ? std::max(Bits, NarrowBits + 1) : Bits));
    // Its inputs go before the old select.
    B.SetInsertPoint(Old->getParent(), std::next(Old->getIterator()));
    B.SetCurrentDebugLocation(Old->getDebugLoc());
    return Rebuilt[N.Via] = B.Insert(
               SelectInst::Create(Select->getCondition(), Unset, Unset),
               Old->getName());
  }
  B.SetInsertPoint(Old);
  PHINode *Phi =
      B.CreatePHI(B.getIntNTy(Bits), Old->getNumOperands(), Old->getName());
  for (BasicBlock *From : cast<PHINode>(Old)->blocks())
    Phi->addIncoming(PoisonValue::get(Phi->getType()), From);
  return Rebuilt[N.Via] = Phi;
}

void Rewriter::feed(const Sink &S, Value *Result) {
  Use *Input = S.Input;
  moveTo(S.At);
  if (S.StandIn) {
    Input = &S.StandIn->getOperandUse(0);
  } else if (Instruction *New = Rebuilt.lookup(S.Into)) {
    Input = &New->getOperandUse(Input->getOperandNo());
  }
  Result = B.CreateZExtOrTrunc(Result, Input->get()->getType());
  if (auto *Phi = dyn_cast<PHINode>(Input->getUser()))
    Phi->setIncomingValueForBlock(Phi->getIncomingBlock(*Input), Result);
  else
    Input->set(Result);
}

void Rewriter::leaveAlone(const Region &G) {
  for (const Sink &S : G.Sinks)
    if (S.StandIn)
      StandIns.push_back(S.StandIn);
}

void Rewriter::retire(const Region &G) {
  leaveAlone(G);
  for (Value *V : G.Replaces)
    if (!isa<Argument, LoadInst, CallBase>(V))
      Dead.push_back(cast<Instruction>(V));
}

void Rewriter::emitKernels(const Region &G, const Plan &P) {
  std::vector<Value *> Values;
  for (const Plan::Item &I : P.Items) {
    unsigned Bits = std::max(I.Max.bits(), 1U);
    if (I.IsConstant) {
      Values.push_back(constantOf(B.getIntNTy(Bits), I.Max));
    } else if (I.Spec) {
      moveTo(I.At);
      Values.push_back(createKernel(
          B, *I.Spec, map_to_vector(I.Operands, [&](unsigned Operand) {
            return Values[Operand];
          })));
    } else {
      Values.push_back(I.For->Via ? openJoin(*I.For, Bits) : readLeaf(*I.For));
    }
  }
  for (auto [S, Item] : zip(G.Sinks, P.Results))
    feed(S, Values[Item]);

  BigInt M = *G.kernelModulus();
  for (const Node &N : G.Nodes)
    for (auto [Index, Meaning] : enumerate(N.Initial)) {
      auto [Global, Offset] = N.Via->Memory->Initial[Index];
      Tables[Global].emplace(Offset,
                             (Meaning * P.Unit % M).toAPInt(widthOf(N.Source)));
    }
  retire(G);
}

ProvedBounds Rewriter::finish() {
  for (Instruction *StandIn : StandIns) {
    StandIn->replaceAllUsesWith(StandIn->getOperand(0));
    StandIn->eraseFromParent();
  }
  for (Instruction *I : Dead)
    I->dropAllReferences();
  for (Instruction *I : Dead)
    I->eraseFromParent();
  for (auto &[Global, Changes] : Tables)
    patchInitialiser(*Global, Changes);
  ProvedBounds Bounds;
  for (const auto &[Leaf, Max] : Leaves)
    if (auto [It, IsNew] = Bounds.try_emplace(Leaf, Max); Max < It->second)
      It->second = Max;
  return Bounds;
}

} // namespace modfold
