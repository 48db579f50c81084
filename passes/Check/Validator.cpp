// Works out what each old and each new value means modulo M, and compares them
// wherever the program will go on with a new one.
//
// The outputs of a channel are unknowns that mean the same in both versions.
// That holds by induction, once its inputs and initial values are shown to.

#include "modfold/Analysis/Reduction.h"
#include "modfold/Check/Expressions.h"
#include "modfold/Check/Rewrite.h"
#include "modfold/IR/Wide.h"
#include "llvm/IR/PatternMatch.h"

using namespace llvm;
using namespace llvm::PatternMatch;

namespace modfold::check {

namespace {

using Id = Expressions::Id;

class Validator {
public:
  Validator(const Rewrite &Change, const Channels &Flow, const Ranges &R)
      : Change(Change), Flow(Flow), R(R), Ring(scalarsOf(Change.Modulus)),
        M(Ring.Modulus), E(Ring), Formats(Flow, &Change),
        IsOld(Change.Old.begin(), Change.Old.end()),
        IsNew(Change.New.begin(), Change.New.end()) {}
  Flaw run();

private:
  void require(bool Holds, StringRef Otherwise) {
    if (!Holds && !Found)
      Found = Otherwise.str();
  }
  void requireSame(Id Old, Id New, const Twine &What) {
    require(E.areEqual(Old, New),
            (What + " is not congruent to the old one").str());
  }
  Id unknown(const Value *V, const BigInt &Part = 0);
  BigInt timesR(const BigInt &X, int Power, unsigned Bits);

  Id meaning(Value *V);
  Id reading(Value *V, const Interval &Window);
  Id defineSource(Value *V);
  Id held(Value *V, int Scale, unsigned Lane = 0);
  Id sum(CallInst &Call, function_ref<Id(unsigned)> Operand);
  Id entering(CallInst &Call);
  Id enter(CallInst &Call);
  std::optional<Id> moved(Instruction &I, unsigned Lane);
  void defineHeld(Instruction &I);
  Id oldInput(Value *V, Value *Leader) {
    return reading(V, R.windowFor(V, Leader));
  }

  void checkPhi(const Rewrite::PhiPair &Pair);
  void checkChannel(const Channel &C);
  void checkExit(Value *Old, Value *New);

  const Rewrite &Change;
  const Channels &Flow;
  const Ranges &R;
  Scalars Ring;
  /// Zero for a run-time modulus.
  BigInt M;
  /// That of all the new sums.
  std::optional<unsigned> RBits;
  std::map<int, BigInt> PowersOfTwo;
  Expressions E;
  FormatChecker Formats;
  DenseSet<const Value *> IsOld, IsNew;
  /// By value and lane.
  DenseMap<std::pair<const Value *, unsigned>, Id> Meanings;
  std::map<std::pair<const Value *, BigInt>, Id> Unknowns;
  Flaw Found;
};

} // namespace

Id Validator::unknown(const Value *V, const BigInt &Part) {
  auto [Entry, IsFirst] = Unknowns.try_emplace({V, Part});
  return IsFirst ? Entry->second = E.unknown() : Entry->second;
}

/// X * 2^(Bits * Power). The R of a run-time modulus is no constant, so it must
/// have cancelled.
BigInt Validator::timesR(const BigInt &X, int Power, unsigned Bits) {
  if (!Power || X.isZero())
    return X;
  int Exponent = Power * int(Bits);
  if (Ring.IsBinary) {
    require(M.isOdd() || !Exponent, "a factor of R is left over");
    return binary::reduce(X << std::max(Exponent, 0), M,
                          std::max(-Exponent, 0));
  }
  if (M.isZero() || M.bits() > MaxUnrolledBits || (Exponent && !M.isOdd())) {
    require(false, "a factor of R is left over");
    return X;
  }
  auto [Entry, IsFirst] = PowersOfTwo.try_emplace(Exponent);
  if (IsFirst) {
    BigInt Factor = BigInt::powerOfTwo(std::abs(Exponent));
    Entry->second = Exponent > 0 ? Factor % M : *inverseModulo(Factor, M);
  }
  return X * Entry->second;
}

// The old code, where it is plain IR or has no plan.

/// The integer in the range of \p V that has its bits.
Id Validator::meaning(Value *V) {
  if (auto Known = Meanings.find({V, 0}); Known != Meanings.end())
    return Known->second;
  Interval Range = Ring.IsBinary ? R.unsignedOf(V) : R.of(V);
  if (Range.isPoint() || isa<UndefValue>(V))
    return E.constant(Range.Min);
  if (stripExtensions(V) == Change.Modulus && !Range.Min.isNegative())
    return E.constant(0);
  // The sign of a number near zero says whether its unsigned reading wraps.
  if (auto *Test = dyn_cast<ICmpInst>(V);
      Test && Test->getPredicate() == ICmpInst::ICMP_SLT &&
      match(Test->getOperand(1), m_Zero()) && isWide(Test->getOperand(0)) &&
      Interval::signedBits(widthOf(Test->getOperand(0)))
          .contains(R.of(Test->getOperand(0))))
    return unknown(Test->getOperand(0), 1);
  return unknown(V);
}

/// The integer in \p Window that has the bits of \p V.
Id Validator::reading(Value *V, const Interval &Window) {
  if (isa<UndefValue>(V))
    return E.constant(0);
  if (Ring.IsBinary)
    return meaning(V);
  unsigned Bits = widthOf(V);
  Expressions::Combination Sum{{meaning(V), 1}};
  if (std::optional<BigInt> Offset = offsetBetween(R.of(V), Window, Bits))
    Sum[E.One] += *Offset;
  else
    Sum[unknown(V, 1 - std::min<BigInt>(Window.Min, 0))] +=
        BigInt::powerOfTwo(Bits);
  return E.linear(std::move(Sum));
}

Id Validator::defineSource(Value *V) {
  auto *I = dyn_cast<Instruction>(V);
  auto Operand = [&](unsigned Index) {
    return reading(I->getOperand(Index), windowOf(I->getOperandUse(Index)));
  };
  if (auto *Select = dyn_cast<SelectInst>(V)) {
    Id IfTrue = oldInput(Select->getTrueValue(), V);
    return E.choice(Select->getCondition(), IfTrue,
                    oldInput(Select->getFalseValue(), V));
  }
  if (Flow.behind(V))
    return unknown(V);
  if (const RingOp *Op = ringOp(V); Op && Op->Is != RingOp::Leave)
    return Op->Is == RingOp::Sum ? sum(*cast<CallInst>(V), Operand)
                                 : entering(*cast<CallInst>(V));
  if (modulusOf(V) == Change.Modulus)
    return Operand(0);

  std::optional<modfold::Polynomial> Definition =
      R.definition(V, Ring.IsBinary);
  if (!Definition) {
    require(false, "an old value is not a polynomial of its operands");
    return E.One;
  }
  Expressions::Combination Sum{{E.One, Definition->Constant}};
  for (const Monomial &Term : Definition->Monomials) {
    Id Product = E.One;
    for (Value *Factor : Term.Factors)
      Product = E.product(Product, meaning(Factor));
    E.add(Sum, Product, Term.Coefficient);
  }
  return E.linear(std::move(Sum));
}

// Ring values. The format checker has shown that their scales are as their
// users say, and that no cast changes them.

/// The x of which \p V holds x * R^Scale.
Id Validator::held(Value *V, int Scale, unsigned Lane) {
  if (auto Known = Meanings.find({V, Lane}); Known != Meanings.end())
    return Known->second;
  if (isa<UndefValue>(V))
    return E.constant(0);
  if (std::optional<BigInt> Known = constantValue(V))
    return E.constant(timesR(*Known, -Scale, RBits.value_or(0)));
  if (auto *Vector = dyn_cast<Constant>(V);
      Vector && V->getType()->isVectorTy())
    return held(Vector->getAggregateElement(Lane), Scale);
  if (isa<CastInst, FreezeInst>(V) && (IsNew.contains(V) || IsOld.contains(V)))
    return held(cast<Instruction>(V)->getOperand(0), Scale);
  require(false, "a new value depends on one that did not enter");
  return unknown(V, Lane);
}

Id Validator::sum(CallInst &Call, function_ref<Id(unsigned)> Operand) {
  const RingOp &Op = *ringOp(&Call);
  // A product that is not reduced is plain, and must not wrap.
  BigInt Max;
  for (const Term &T : Op.Terms) {
    BigInt Product = T.Coefficient.isNegative() ? Op.Modulus : T.Coefficient;
    for (unsigned Factor : T.Factors)
      Product *= Op.Operands[Factor].Max;
    Max += Product;
  }
  bool IsExact =
      Ring.IsBinary
          ? isBinaryKernel(&Call) && kernelSpec(&Call)->isExactProduct()
          : Op.Method == Strategy::Plain && Max < Op.Modulus;
  require(!Op.Quotient && (IsExact || ringModulus(Call) == Change.Modulus),
          "a sum has another modulus");

  Expressions::Combination Sum;
  for (const Term &T : Op.Terms) {
    Id Product = E.One;
    int Power = T.TimesR - T.OverR - Op.Result.Scale;
    for (unsigned Factor : T.Factors) {
      Product = E.product(Product, Operand(Factor));
      Power += Op.Operands[Factor].Scale;
    }
    E.add(Sum, Product, timesR(T.Coefficient, Power, Op.RBits));
  }
  return E.linear(std::move(Sum));
}

Id Validator::entering(CallInst &Call) {
  Expressions::Combination Sum{
      {reading(Call.getArgOperand(0), windowOf(Call.getArgOperandUse(0))), 1}};
  require(!Ring.IsBinary || ringOp(&Call)->Bias.isZero(),
          "a polynomial enters with carries");
  E.add(Sum, E.One, ringOp(&Call)->Bias);
  return E.linear(std::move(Sum));
}

Id Validator::enter(CallInst &Call) {
  const RingOp &Op = *ringOp(&Call);
  Value *V = Call.getArgOperand(0);
  const Format &Claimed = Op.Operands[0];
  bool Fits =
      Claimed.Is == Role::Number
          ? R.within(V, windowOf(Call.getArgOperandUse(0))).Max + Op.Bias <=
                Claimed.Max
          : R.modulusAbove(V) == Change.Modulus && Op.Bias.isZero() &&
                Claimed.contains(Op.least());
  require(!IsOld.contains(V) && !Op.Result.Scale && Fits,
          "an integer may pass the bound with which it enters");
  return entering(Call);
}

/// For an instruction that only chooses, or moves numbers between lanes.
std::optional<Id> Validator::moved(Instruction &I, unsigned Lane) {
  std::optional<int> Scale = Formats.scaleOf(&I);
  if (!Scale)
    return std::nullopt;
  auto Operand = [&](unsigned Index, unsigned From) {
    Value *V = I.getOperand(Index);
    return held(V, *Scale, V->getType()->isVectorTy() ? From : 0);
  };
  if (isa<SelectInst>(I) && !I.getOperand(0)->getType()->isVectorTy()) {
    Id IfTrue = Operand(1, Lane);
    return E.choice(I.getOperand(0), IfTrue, Operand(2, Lane));
  }
  if (auto *Shuffle = dyn_cast<ShuffleVectorInst>(&I);
      Shuffle && !Shuffle->changesLength() && Shuffle->getMaskValue(Lane) >= 0)
    return Operand(Shuffle->getMaskValue(Lane) / lanesIn(&I),
                   Shuffle->getMaskValue(Lane) % lanesIn(&I));
  uint64_t Index = 0;
  if (match(&I, m_InsertElt(m_Value(), m_Value(), m_ConstantInt(Index))))
    return Operand(Index == Lane, Lane);
  if (match(&I, m_ExtractElt(m_Value(), m_ConstantInt(Index))))
    return Operand(0, Index);
  return std::nullopt;
}

void Validator::defineHeld(Instruction &I) {
  const RingOp *Op = ringOp(&I);
  for (unsigned Lane : seq(lanesIn(&I))) {
    auto Operand = [&](unsigned Index) {
      return held(I.getOperand(Index), Op->Operands[Index].Scale, Lane);
    };
    // A lane that carries no old phi may hold anything.
    if (isa<PHINode>(I))
      Meanings.try_emplace({&I, Lane}, unknown(&I, Lane));
    else if (std::optional<Id> Meaning =
                 !Op                       ? moved(I, Lane)
                 : Op->Is == RingOp::Sum   ? sum(cast<CallInst>(I), Operand)
                 : Op->Is == RingOp::Enter ? enter(cast<CallInst>(I))
                                           : Operand(0))
      Meanings[{&I, Lane}] = *Meaning;
  }
}

// What must be shown.

void Validator::checkPhi(const Rewrite::PhiPair &Pair) {
  std::optional<int> Scale = Formats.scaleOf(Pair.New);
  if (!Scale)
    return;
  require(Pair.New->getParent() == Pair.Old->getParent(), "a phi has moved");
  for (auto [From, Input] :
       zip(Pair.New->blocks(), Pair.New->incoming_values()))
    if (!Found)
      requireSame(oldInput(Pair.Old->getIncomingValueForBlock(From), Pair.Old),
                  held(Input, *Scale, Pair.Lane), "the input of a phi");
}

void Validator::checkChannel(const Channel &C) {
  require(!C.Memory || !C.Memory->Exposed,
          "other code may read a copy of a channel");
  // Whatever reads the channel must know its new format.
  for (Value *Output : C.Outputs)
    require(IsOld.contains(Output) &&
                all_of(Output->uses(),
                       [&](Use &U) {
                         User *Reader = U.getUser();
                         return Change.Uses.count(&U) ||
                                IsNew.contains(Reader) ||
                                (IsOld.contains(Reader) &&
                                 (!isa<CallBase>(Reader) || ringOp(Reader)));
                       }),
            "old code still reads a channel");
  std::optional<int> Scale = Formats.scaleOf(C.leader());
  if (!Scale)
    return;
  for (Use *Input : C.Inputs)
    requireSame(oldInput(*Input, C.leader()),
                held(Change.valueOf(*Input), *Scale),
                "a value that is stored or passed");
  if (!C.Memory)
    return;
  std::vector<BigInt> Table = Change.Tables.lookup(C.Memory);
  for (unsigned Index = 0; Index < C.Memory->Initial.size(); ++Index) {
    Constant *Old = constantOf(C.Memory->Ty, initialValue(*C.Memory, Index));
    Constant *New =
        Index < Table.size() ? constantOf(C.Memory->Ty, Table[Index]) : Old;
    requireSame(oldInput(Old, C.leader()), held(New, *Scale),
                "an entry of a table");
  }
}

/// Two congruent least residues are equal.
void Validator::checkExit(Value *Old, Value *New) {
  Value *Source = New;
  while (isa<ZExtInst, TruncInst>(Source) && widthOf(Source) >= widthOf(Old))
    Source = cast<Instruction>(Source)->getOperand(0);
  const RingOp *Op = ringOp(Source);
  require(Op && Op->Is == RingOp::Leave &&
              ringModulus(*cast<CallInst>(Source)) == Change.Modulus,
          "a result does not leave the ring");
  Value *Leader = Flow.leader(Old);
  require(M.isZero() ? R.modulusAbove(Leader) == Change.Modulus
                     : Interval{0, Ring.bound() - 1}.contains(R.of(Leader)),
          "an old result may not be the least residue");
  requireSame(meaning(Old), held(New, 0), "a result");
}

Flaw Validator::run() {
  for (Instruction *I : Change.New)
    if (const RingOp *Op = ringOp(I)) {
      if (Flaw Unfit = Formats.check(*cast<CallInst>(I)))
        return Unfit;
      if (Op->Is == RingOp::Sum)
        require(std::exchange(RBits, Op->RBits).value_or(Op->RBits) ==
                    Op->RBits,
                "the sums disagree on R");
    }

  for (Value *V : Change.Old)
    Meanings.try_emplace({V, 0}, defineSource(V));
  for (const Rewrite::PhiPair &Pair : Change.Phis)
    Meanings[{Pair.New, Pair.Lane}] = unknown(Pair.Old);
  for (Instruction *I : Change.New)
    defineHeld(*I);

  for (const Rewrite::PhiPair &Pair : Change.Phis)
    checkPhi(Pair);
  for (Value *V : Change.Old) {
    const Channel *C = Flow.behind(V);
    if (!C)
      continue;
    require(IsOld.contains(C->leader()), "old code still reads a channel");
    if (V != C->leader())
      continue;
    require(!M.isZero() || R.isFixedAlong(Change.Modulus, *C),
            "the modulus may change along a channel");
    if (!C->isRegister())
      checkChannel(*C);
  }
  for (auto [U, New] : Change.Uses)
    if (const Channel *Into = Flow.fedBy(*U);
        !Into || !IsOld.contains(Into->leader()))
      checkExit(*U, New);
  return Found;
}

Flaw validate(const Rewrite &Change, const Channels &Flow, const Ranges &R) {
  return Validator(Change, Flow, R).run();
}

} // namespace modfold::check
