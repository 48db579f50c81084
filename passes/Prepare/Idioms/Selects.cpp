// Finds the selects that constant-time code hides.
//
//   x & mask, x * bit                =>   c ? x : 0
//   (c ? x : 0) | (c ? 0 : y)        =>   c ? x : y
//   a ^ (c ? a ^ b : 0)              =>   c ? b : a
//   total | (i == key ? entry : 0)   =>   i == key ? entry : total

#include "modfold/IR/Wide.h"
#include "modfold/Prepare/Prepare.h"
#include "llvm/Analysis/ConstantFolding.h"
#include "llvm/Analysis/InstructionSimplify.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/Module.h"
#include "llvm/IR/PatternMatch.h"

using namespace llvm;
using namespace llvm::PatternMatch;

namespace modfold {

static constexpr unsigned MaxDepth = 8;

namespace {

/// One of two constants, chosen by the lowest bit of Root.
struct TwoValued {
  Value *Root;
  std::array<Constant *, 2> ByBit;
};

/// Low bits of a value when Condition equals Outcome, and otherwise zero.
struct Masked {
  Value *Condition;
  bool Outcome;
  LowBits Part;
};

} // namespace

static std::optional<TwoValued> asTwoValued(Value *V, const Ranges &R,
                                            unsigned Depth = MaxDepth);

/// Folds \p I for both values of its only variable operand.
static std::optional<TwoValued> foldBothWays(Instruction &I, const Ranges &R,
                                             unsigned Depth) {
  auto Variables = make_filter_range(
      I.operand_values(), [](Value *V) { return !isa<ConstantInt>(V); });
  if (!isa<BinaryOperator, CastInst, ICmpInst, SelectInst>(I) ||
      !hasSingleElement(Variables))
    return std::nullopt;
  std::optional<TwoValued> Result = asTwoValued(*Variables.begin(), R, Depth);
  if (!Result)
    return std::nullopt;
  for (Constant *&Known : Result->ByBit) {
    SmallVector<Constant *, 3> Operands;
    for (Value *Operand : I.operands())
      Operands.push_back(isa<ConstantInt>(Operand) ? cast<Constant>(Operand)
                                                   : Known);
    Known = dyn_cast_or_null<ConstantInt>(
        ConstantFoldInstOperands(&I, Operands, I.getModule()->getDataLayout()));
    if (!Known)
      return std::nullopt;
  }
  return Result;
}

static std::optional<TwoValued> asTwoValued(Value *V, const Ranges &R,
                                            unsigned Depth) {
  if (isa<Constant>(V) || !V->getType()->isIntegerTy())
    return std::nullopt;
  // The deepest root shows that two masks are complements.
  if (auto *I = dyn_cast<Instruction>(V); I && Depth)
    if (std::optional<TwoValued> Folded = foldBothWays(*I, R, Depth - 1))
      return Folded;
  Interval Range = R.of(V);
  if (Range.Max != Range.Min + 1 || !pointAfter(V))
    return std::nullopt;
  if (Range.Min.isOdd())
    std::swap(Range.Min, Range.Max);
  return TwoValued{V,
                   {constantOf(V->getType(), Range.Min),
                    constantOf(V->getType(), Range.Max)}};
}

static std::optional<Masked> asMasked(Value *V) {
  LowBits Low = lowBitsOf(V);
  auto *Select = dyn_cast<SelectInst>(Low.Source);
  if (!Select || !isWide(Select))
    return std::nullopt;
  for (bool Outcome : {true, false})
    if (match(Select->getOperand(Outcome ? 2 : 1), m_Zero()))
      return Masked{Select->getCondition(),
                    Outcome,
                    {Select->getOperand(Outcome ? 1 : 2), Low.Bits}};
  return std::nullopt;
}

static Value *materialise(IRBuilderBase &B, const LowBits &Low, Type *Ty) {
  return B.CreateZExt(B.CreateZExtOrTrunc(Low.Source, B.getIntNTy(Low.Bits)),
                      Ty);
}

static Value *choose(IRBuilderBase &B, Value *Condition, bool Outcome,
                     Value *Then, Value *Else) {
  return B.CreateSelect(Condition, Outcome ? Then : Else,
                        Outcome ? Else : Then);
}

Value *SelectFinder::fromMask(BinaryOperator &I, Value *X, Value *Mask) {
  std::optional<TwoValued> Choice = asTwoValued(Mask, R);
  if (!Choice || none_of(Choice->ByBit, std::mem_fn(&Constant::isNullValue)))
    return nullptr;
  bool Outcome = Choice->ByBit[0]->isNullValue();
  const APInt &Kept = Choice->ByBit[Outcome]->getUniqueInteger();
  bool IsProduct = I.getOpcode() == Instruction::Mul;
  if (IsProduct ? !Kept.isOne()
                : !Kept.isMask() || Kept.getActiveBits() <= NarrowBits)
    return nullptr;

  Value *&Condition = Conditions[Choice->Root];
  if (!Condition) {
    IRBuilder<> B(pointAfter(Choice->Root));
    Condition = B.CreateTrunc(Choice->Root, B.getInt1Ty());
  }
  IRBuilder<> B(&I);
  unsigned Bits = IsProduct ? widthOf(X) : Kept.getActiveBits();
  return choose(B, Condition, Outcome, materialise(B, {X, Bits}, I.getType()),
                Constant::getNullValue(I.getType()));
}

/// Adds the low bits of a value to a set in which equal members cancel.
static void toggle(SmallVectorImpl<LowBits> &Set, LowBits Low, const Ranges &R,
                   unsigned Depth) {
  LowBits Inner = lowBitsOf(Low.Source);
  Low = {Inner.Source, std::min(Low.Bits, Inner.Bits)};
  Value *A, *B;
  if (Depth && match(Low.Source, m_Xor(m_Value(A), m_Value(B)))) {
    toggle(Set, {A, Low.Bits}, R, Depth - 1);
    toggle(Set, {B, Low.Bits}, R, Depth - 1);
    return;
  }
  Low.Bits = std::clamp(R.unsignedOf(Low.Source).Max.bits(), 1U, Low.Bits);
  if (is_contained(Set, Low))
    erase(Set, Low);
  else
    Set.push_back(Low);
}

/// Base ^ Part, if it is there already.
static Value *simplifyXor(IRBuilderBase &B, Value *Base, const LowBits &Part,
                          const Ranges &R) {
  // Constants may have been merged already: 1 ^ x.
  for (unsigned Depth : {0, 1}) {
    SmallVector<LowBits> Set;
    toggle(Set, {Base, widthOf(Base)}, R, Depth);
    toggle(Set, Part, R, 1);
    APInt Known(widthOf(Base), 0);
    erase_if(Set, [&](const LowBits &Low) {
      std::optional<BigInt> Value = constantValue(Low.Source);
      Known ^= Value.value_or(0).low(Low.Bits).toAPInt(widthOf(Base));
      return Value.has_value();
    });
    if (Set.empty())
      return B.getInt(Known);
    if (Set.size() == 1 && Known.isZero())
      return materialise(B, Set[0], Base->getType());
  }
  return nullptr;
}

Value *SelectFinder::fromMerge(BinaryOperator &I, Value *Base, Value *Part) {
  std::optional<Masked> Added = asMasked(Part);
  if (!Added)
    return nullptr;
  IRBuilder<> B(&I);
  auto Choose = [&](Value *Then, Value *Else) {
    return choose(B, Added->Condition, Added->Outcome, Then, Else);
  };
  if (I.getOpcode() == Instruction::Xor)
    if (Value *Other = simplifyXor(B, Base, Added->Part, R))
      return Choose(Other, Base);
  if (Added->Part.Source->getType() == I.getType() &&
      Added->Part.Bits == widthOf(&I))
    if (Value *Other = simplifyBinOp(I.getOpcode(), Base, Added->Part.Source,
                                     {I.getModule()->getDataLayout()}))
      return Choose(Other, Base);
  if (I.getOpcode() == Instruction::Sub)
    return nullptr;

  std::optional<Masked> Rest = asMasked(Base);
  if (Rest && Rest->Condition == Added->Condition &&
      Rest->Outcome != Added->Outcome)
    return Choose(materialise(B, Added->Part, I.getType()),
                  materialise(B, Rest->Part, I.getType()));
  if (isEmptyWhenChosen(Base, I, Added->Condition, Added->Outcome, R, FAM))
    return Choose(materialise(B, Added->Part, I.getType()), Base);
  return nullptr;
}

Value *SelectFinder::simplify(Instruction &I) {
  auto *Operation = dyn_cast<BinaryOperator>(&I);
  if (!Operation || I.isShift())
    return nullptr;
  bool Masks =
      is_contained({Instruction::And, Instruction::Mul}, I.getOpcode());
  for (unsigned First = 0; First <= unsigned(I.isCommutative()); ++First) {
    Value *A = I.getOperand(First), *B = I.getOperand(!First);
    if (Value *Select =
            Masks ? fromMask(*Operation, A, B) : fromMerge(*Operation, A, B))
      return Select;
  }
  return nullptr;
}

} // namespace modfold
