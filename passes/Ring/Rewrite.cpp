#include "modfold/Ring/Rewrite.h"
#include "modfold/Check/Rewrite.h"
#include "modfold/IR/Initialisers.h"
#include "modfold/IR/Modes.h"
#include "modfold/IR/Wide.h"
#include "llvm/IR/IRBuilder.h"

using namespace llvm;

#define DEBUG_TYPE "modfold-rewrite"

namespace modfold {

namespace {

/// Writes a plan as ring IR, which nothing uses yet.
class Writer {
public:
  Writer(const Region &G, const Plan &P)
      : G(G), P(P), B(G.Modulus->getContext(), ConstantFolder(),
                      {[this](Instruction *I) { Change.New.push_back(I); }}),
        Change{G.Modulus, G.Replaces} {}
  check::Rewrite run();

private:
  void moveTo(const Site &At) {
    B.SetInsertPoint(At.Before);
    B.SetCurrentDebugLocation(At.Location);
  }
  RingOp describe(RingOp::Kind Is, const Format &Result) const;
  Value *call(const RingOp &Op, SmallVector<Value *> Operands);
  Value *enter(const Plan::Item &Leaf);
  Value *sum(const Plan::Item &Sum);
  Value *join(const Plan::Item &Join);
  Value *packed(const Plan::Item &Item);
  void feed(const Sink &S, unsigned Item);

  const Region &G;
  const Plan &P;
  IRBuilder<ConstantFolder, IRBuilderCallbackInserter> B;
  check::Rewrite Change;
  std::vector<Value *> Values;
  DenseMap<const Channel *, Instruction *> Rebuilt;
};

} // namespace

RingOp Writer::describe(RingOp::Kind Is, const Format &Result) const {
  RingOp Op = G.blankOp();
  Op.Is = Is;
  Op.Planned = P.Followed.has_value();
  Op.Method = Op.Planned ? P.Followed->Method : G.Label;
  Op.Result = Result;
  return Op;
}

Value *Writer::call(const RingOp &Op, SmallVector<Value *> Operands) {
  if (Op.ModulusBits)
    Operands.push_back(G.Modulus);
  CallInst *Call = createRingOp(B, Op, Operands);
  if (G.Public)
    markPublic(*Call);
  return Call;
}

Value *Writer::enter(const Plan::Item &Leaf) {
  Value *X = Leaf.For->Source;
  RingOp Op = describe(RingOp::Enter, G.Lazy && !P.Followed
                                          ? G.blankOp().least(Role::Open)
                                          : Leaf.Held);
  Op.Operands = {Leaf.Held};
  Op.EnteringBits = widthOf(X);
  Op.Bias = Leaf.For->Bias;
  return call(Op, {X});
}

Value *Writer::sum(const Plan::Item &Sum) {
  RingOp Op = describe(RingOp::Sum, Sum.Held);
  if (P.Followed &&
      is_contained({Strategy::Plain, Strategy::Division}, Sum.Spec->Method)) {
    Op.Method = Sum.Spec->Method;
    Op.Modulus = Sum.Spec->Modulus;
  }
  Op.RBits = P.RBits;
  Op.Terms = Sum.Spec->Terms;
  SmallVector<Value *> Operands;
  for (unsigned Operand : Sum.Operands) {
    Op.Operands.push_back(P.Items[Operand].Held);
    assert(Operand < Values.size() &&
           "a plan lists operands before their sums");
    Operands.push_back(Values[Operand]);
  }
  return call(Op, std::move(Operands));
}

/// Memory and signatures keep their types, and a phi or a select is made anew.
Value *Writer::join(const Plan::Item &Join) {
  const Node &N = *Join.For;
  if (!N.Via->isRegister()) {
    BigInt Unit = BigInt::powerOfTwo(P.RBits * Join.Held.Scale);
    for (const BigInt &Meaning : N.Initial)
      Change.Tables[N.Via->Memory].push_back(Meaning * Unit % G.bound());
    return N.Source;
  }

  auto *Old = cast<Instruction>(N.Source);
  unsigned Bits = std::max(Join.Held.Max.bits(), 1U);
  if (auto *Select = dyn_cast<SelectInst>(Old)) {
    // Only a wide select is lowered without a branch.
    Value *Unset = PoisonValue::get(
        B.getIntNTy(isWide(Old) ? std::max(Bits, NarrowBits + 1) : Bits));
    // Its inputs go before the old select.
    B.SetInsertPoint(Old->getParent(), std::next(Old->getIterator()));
    B.SetCurrentDebugLocation(Old->getDebugLoc());
    return Rebuilt[N.Via] = B.Insert(
               SelectInst::Create(Select->getCondition(), Unset, Unset));
  }
  B.SetInsertPoint(Old);
  PHINode *Phi = B.CreatePHI(B.getIntNTy(Bits), Old->getNumOperands());
  for (BasicBlock *From : cast<PHINode>(Old)->blocks())
    Phi->addIncoming(PoisonValue::get(Phi->getType()), From);
  Change.Phis.push_back({cast<PHINode>(Old), Phi});
  return Rebuilt[N.Via] = Phi;
}

Value *Writer::packed(const Plan::Item &Item) {
  Handover Given{B, describe(RingOp::Sum, Item.Held), {}, Change};
  Given.Blank.RBits = P.RBits;
  for (unsigned Operand : Item.Operands)
    Given.Operands.emplace_back(Values[Operand], P.Items[Operand].Held);
  return Item.For->Write(Given);
}

void Writer::feed(const Sink &S, unsigned Item) {
  moveTo(S.At);
  Value *Result = Values[Item];
  Use *Input = S.Input;
  Instruction *Carrier = Rebuilt.lookup(S.Into);
  if (S.StandIn) {
    RingOp Op = describe(RingOp::Leave, G.blankOp().least());
    Op.Operands = {Op.Result};
    Result = call(Op, {Result});
    Input = &S.StandIn->getOperandUse(0);
  } else if (Carrier) {
    Input = &Carrier->getOperandUse(Input->getOperandNo());
  }

  Result = B.CreateZExtOrTrunc(Result, Input->get()->getType());
  if (!Carrier)
    Change.Uses[Input] = Result;
  else if (auto *Phi = dyn_cast<PHINode>(Carrier))
    Phi->setIncomingValueForBlock(Phi->getIncomingBlock(*Input), Result);
  else
    Input->set(Result);
}

check::Rewrite Writer::run() {
  for (const Plan::Item &I : P.Items) {
    moveTo(I.At);
    if (I.IsConstant)
      Values.push_back(
          constantOf(B.getIntNTy(std::max(I.Held.Max.bits(), 1U)), I.Held.Max));
    else
      Values.push_back(I.Spec         ? sum(I)
                       : I.For->Via   ? join(I)
                       : I.For->Write ? packed(I)
                                      : enter(I));
  }
  assert(G.Sinks.size() == P.Results.size() && "each sink gets a result");
  for (auto [S, Item] : zip(G.Sinks, P.Results))
    feed(S, Item);
  return std::move(Change);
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
    Load->dropPoisonGeneratingMetadata();
  } else if (auto *Parameter = dyn_cast<Argument>(Output)) {
    Forget(*Parameter->getParent(),
           AttributeList::FirstArgIndex + Parameter->getArgNo());
  } else {
    Function &Callee = *cast<CallBase>(Output)->getCalledFunction();
    Forget(Callee, AttributeList::ReturnIndex);
    for (User *Call : Callee.users())
      cast<CallBase>(Call)->dropPoisonGeneratingMetadata();
    for (Argument &Each : Callee.args())
      if (Each.hasReturnedAttr())
        Forget(Callee, AttributeList::FirstArgIndex + Each.getArgNo());
  }
}

namespace {

/// What waits for the last region, since one may still read another's code.
struct Leftovers {
  std::vector<Instruction *> Dead;
  MapVector<GlobalVariable *, Patches> Tables;

  void commit(const check::Rewrite &Change, const Channels &Flow);
  void clear(ArrayRef<Region> Regions);
};

} // namespace

void Leftovers::commit(const check::Rewrite &Change, const Channels &Flow) {
  for (auto [U, New] : Change.Uses)
    U->set(New);
  for (const check::Rewrite::PhiPair &Pair : Change.Phis)
    Pair.New->takeName(Pair.Old);
  for (Value *V : Change.Old)
    if (const Channel *C = Flow.behind(V); !C || C->isRegister())
      Dead.push_back(cast<Instruction>(V));
    else if (isa<LoadInst>(V) || V == C->leader())
      forgetValues(V);
  for (const auto &[Memory, Contents] : Change.Tables)
    for (auto [Index, X] : enumerate(Contents))
      if (auto [Global, Offset] = Memory->Initial[Index];
          X != initialValue(*Memory, Index))
        Tables[Global].emplace_back(Offset,
                                    X.toAPInt(Memory->Ty->getBitWidth()));
}

void Leftovers::clear(ArrayRef<Region> Regions) {
  for (const Region &G : Regions)
    for (const Sink &S : G.Sinks)
      if (S.StandIn) {
        S.StandIn->replaceAllUsesWith(S.StandIn->getOperand(0));
        S.StandIn->eraseFromParent();
      }
  for (Instruction *I : Dead)
    I->dropAllReferences();
  for (Instruction *I : Dead) {
    assert(I->use_empty() && "no live code reads a replaced region");
    I->eraseFromParent();
  }
  for (auto &[Global, Changes] : Tables)
    patchInitialiser(*Global, Changes);
}

PreservedAnalyses rewriteRegions(Module &M, ModuleAnalysisManager &AM,
                                 const Reductions &Found,
                                 TrackingStatistic &Replaced, RegionStep Step,
                                 Neighbours GroupOf) {
  const Channels &Flow = AM.getResult<ChannelAnalysis>(M);
  std::vector<Region> Regions = findRegions(M, AM, Found, GroupOf);
  Leftovers Rest;
  std::vector<check::Rewrite> Accepted;
  for (Region &G : Regions) {
    std::optional<Plan> P = G.Remainder ? Step(G) : std::nullopt;
    if (!P)
      continue;
    LLVM_DEBUG(dbgs() << Replaced.getDebugType() << ": " << G.Nodes.size()
                      << " values modulo " << describeModulus(G.Modulus)
                      << " in " << G.Remainder->getFunction()->getName()
                      << "\n");
    check::Rewrite Change = Writer(G, *P).run();
    if (check::Flaw Flaw =
            check::validate(Change, Flow, AM.getResult<RangeAnalysis>(M))) {
      lasting<Diagnostics>(M, AM).fallback(
          *G.Remainder, "the validator rejected a rewrite modulo " +
                            describeModulus(G.Modulus) + ", because " + *Flaw +
                            "; the slower code stays");
      append_range(Rest.Dead, Change.New);
      continue;
    }
    Accepted.push_back(std::move(Change));
    ++Replaced;
  }
  // Until now, the analyses have described the code.
  for (const check::Rewrite &Change : Accepted)
    Rest.commit(Change, Flow);
  Rest.clear(Regions);
  eraseUnusedPseudoIntrinsics(M);

  PreservedAnalyses Kept;
  Kept.preserveSet<CFGAnalyses>();
  Kept.preserve<FunctionAnalysisManagerModuleProxy>();
  return Kept;
}

} // namespace modfold
