// Recognises the phis of which each lane can have its own: sums, products and
// Horner's rule.

#include "modfold/Analysis/Ranges.h"
#include "modfold/IR/Operations.h"
#include "modfold/IR/Wide.h"
#include "modfold/Vector/Loops/Nest.h"

using namespace llvm;

namespace modfold {

static bool isModularSum(const Value *V) {
  return ringOp(V) && ringOp(V)->Is == RingOp::Sum;
}

/// Whether \p V changes no more than the type of a number, or its being in the
/// ring.
static bool onlyConverts(const Value *V) {
  const RingOp *Op = ringOp(V);
  return Op ? Op->Is != RingOp::Sum && Op->Bias.isZero()
            : isa<ZExtInst, TruncInst>(V);
}

BigInt oneOf(const RingOp &Product) {
  return Scalars{Product.Modulus, Product.Method == Strategy::Carryless}.reduce(
      BigInt::powerOfTwo(Product.RBits));
}

/// The term of the sum that reads \p U, if there is one and it is linear in it.
static const Term *termOf(const Use &U) {
  const RingOp &Op = *ringOp(U.getUser());
  const Term *Found = nullptr;
  for (const Term &T : Op.Terms)
    for (unsigned Factor : T.Factors)
      if (Factor == U.getOperandNo() && std::exchange(Found, &T))
        return nullptr;
  return Op.Method == Strategy::Plain || Op.Quotient ? nullptr : Found;
}

/// Whether the user of \p U adds something to it, or takes something from it.
static bool onlyAdds(const Use &U) {
  auto &I = *cast<Instruction>(U.getUser());
  if (!isModularSum(&I))
    return I.getType()->isIntegerTy() && I.isAssociative() && I.isCommutative();
  const Term *T = termOf(U);
  return T && T->Coefficient == 1 && !T->OverR && T->Factors.size() == 1;
}

/// Whether it multiplies that by something, modulo a constant.
static bool onlyMultiplies(const Use &U) {
  const RingOp *Op = ringOp(U.getUser());
  return isModularSum(U.getUser()) && termOf(U) && !Op->ModulusBits &&
         Op->Terms.size() == 1;
}

/// What the user of \p U multiplies it by, if that is the same in all of \p L.
static std::optional<check::Scaling> scalingOf(const Use &U, const Loop &L) {
  auto *Step = cast<Instruction>(U.getUser());
  const Term *T =
      isModularSum(Step) && !ringOp(Step)->ModulusBits ? termOf(U) : nullptr;
  if (!T)
    return std::nullopt;
  unsigned Place = U.getOperandNo();
  if (T->Factors.size() == 1) {
    Scalars Ring = scalarsOf(ringModulus(*cast<CallInst>(Step)));
    return {
        {Step, Place,
         constantOf(IntegerType::get(Step->getContext(), Ring.bound().bits()),
                    Ring.reduce(T->Coefficient))}};
  }
  Value *Factor = Step->getOperand(T->Factors[T->Factors[0] == Place]);
  return L.isLoopInvariant(Factor)
             ? std::optional(check::Scaling{Step, Place, Factor})
             : std::nullopt;
}

/// Equal for additions that may change places.
static std::pair<Value *, unsigned> kindOfSum(Instruction &Sum) {
  auto *Call = dyn_cast<CallInst>(&Sum);
  return {!Call          ? nullptr
          : ringOp(Call) ? ringModulus(*Call)
                         : Call->getCalledOperand(),
          Sum.getOpcode()};
}

/// Whether a total that no step has touched may be merged like any other. That
/// reduces it, so it must be reduced already, or matter only as a residue.
static bool survivesMerging(const Accumulator &Total) {
  const RingOp *Last = ringOp(Total.Sum);
  if (!Last || !Last->Planned)
    return true;
  return Total.Held.Max <= Last->Result.Max
             ? !Last->ModulusBits || Total.Held.Is == Role::Residue
             : !Last->ModulusBits && Last->Result.Max >= Last->Modulus;
}

/// Follows \p Phi round the loop. It must pass only through additions and at
/// most one scaling, or only through products, and nothing else may read it on
/// the way. An iteration may skip steps, if there is no scaling.
bool Nest::addAccumulator(PHINode &Phi) {
  Accumulator New{&Phi};
  Instruction *&Sum = New.Sum;
  SmallVector<Value *> Way = {&Phi};
  auto IsPartial = [&](Value *V) { return is_contained(Way, V); };
  SmallVector<Use *> Steps;
  // No cast may drop a bit of a sum.
  unsigned Longest = 0, Shortest = UINT_MAX;
  for (Instruction *I : Body) {
    SmallVector<Value *, 2> Choices = alternativesOf(*I);
    auto Reads = make_filter_range(I->operands(), IsPartial);
    if (isa<PHINode>(I) ? none_of(Choices, IsPartial) : Reads.empty())
      continue;
    if (!I->getType()->isIntegerTy() || !all_of(Choices, IsPartial) ||
        (!isa<PHINode>(I) &&
         range_size(Reads) != std::max<size_t>(Choices.size(), 1)))
      return false;
    Use &Read = *Reads.begin();
    Way.push_back(I);
    New.Skips |= Choices.size() > 1;
    if (Choices.empty() && !onlyConverts(I)) {
      Steps.push_back(&Read);
      if (Sum && kindOfSum(*Sum) != kindOfSum(*I))
        return false;
      if (!Sum)
        New.Bits = std::min(Shortest, widthOf(&Phi));
      if (!Sum && ringOp(I))
        New.Held = ringOp(I)->Operands[Read.getOperandNo()];
      Longest = std::max(Longest, widthOf(I));
      Sum = I;
    } else {
      Shortest = std::min(Shortest, widthOf(I));
    }
  }
  auto IsRead = [&](PHINode &Other) {
    return &Other != &Phi && any_of(Other.incoming_values(), IsPartial);
  };
  if (!Sum || Longest > Shortest ||
      any_of(Outer->getHeader()->phis(), IsRead) || Way.back() != nextOf(Phi) ||
      (ringOp(Sum) ? !Outer->isLoopInvariant(kindOfSum(*Sum).first)
                   : any_of(Way, onlyConverts)))
    return false;
  auto Others =
      to_vector(make_filter_range(Steps, [](Use *U) { return !onlyAdds(*U); }));
  if (Others.size() == 1 && !New.Skips)
    New.Scaling = scalingOf(*Others[0], *Outer);
  New.IsProduct = !Others.empty() && !New.Scaling;
  if (New.IsProduct &&
      (!all_of(Steps, [](Use *U) { return onlyMultiplies(*U); }) ||
       (ringOp(Sum)->Planned && (oneOf(*ringOp(Sum)) > New.Held.Max ||
                                 New.Held.Max.bits() > New.Bits))))
    return false;
  if (New.Skips && (Shortest < widthOf(&Phi) || !survivesMerging(New)))
    return false;
  for (Value *V = Way.back(); V;
       V = onlyConverts(V) ? cast<User>(V)->getOperand(0) : Merged.lookup(V))
    New.Results.push_back(V);
  Accumulators.push_back(New);
  Partial.insert(Way.begin(), Way.end());
  return true;
}

bool Nest::addProduct(PHINode &Phi) {
  Value *Next = nextOf(Phi);
  unsigned Shortest = UINT_MAX;
  for (; onlyConverts(Next); Next = cast<User>(Next)->getOperand(0))
    Shortest = std::min(Shortest, widthOf(Next));
  const RingOp *Op = ringOp(Next);
  if (!Op || Op->Method == Strategy::Plain || Op->Quotient ||
      Op->Method == Strategy::Carryless || Op->ModulusBits ||
      Op->Result.Max.bits() > Shortest || Op->Operands.size() != 2 ||
      Op->Terms.size() != 1 || !equal(Op->Terms[0].Factors, seq(2U)))
    return false;
  auto *Step = cast<Instruction>(Next);
  for (unsigned Place : {0, 1})
    if (stripExtensions(Step->getOperand(Place)) == &Phi &&
        Outer->isLoopInvariant(Step->getOperand(!Place))) {
      Products.push_back({&Phi, Step, Step->getOperand(!Place)});
      return true;
    }
  return false;
}

} // namespace modfold
