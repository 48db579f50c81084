// Spells carries and signs as comparisons of exact values, which is the form in
// which conditional corrections are recognised.
//
//   s = a + b; s < a || s >= p    =>   (wider)a + b >= p
//   sub_overflow(a, b)            =>   a - b, a < b
//   d >> (width - 1) & p          =>   (d < 0 ? -1 : 0) & p

#include "modfold/IR/Wide.h"
#include "modfold/Prepare/Prepare.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/PatternMatch.h"
#include "llvm/Transforms/Utils/Local.h"

using namespace llvm;
using namespace llvm::PatternMatch;

namespace modfold {

template <unsigned Index, Intrinsic::ID Id, typename Left, typename Right>
static auto m_Checked(const Left &A, const Right &B) {
  return m_ExtractValue<Index>(m_Intrinsic<Id>(A, B));
}

/// The predicate of \p V read as a comparison of \p X with \p Other, which it
/// sets, when V equals \p Outcome.
static CmpInst::Predicate relation(Value *V, bool Outcome, Value *X,
                                   Value *&Other) {
  auto *Compare = dyn_cast<ICmpInst>(V);
  if (!Compare || !is_contained(Compare->operands(), X))
    return CmpInst::BAD_ICMP_PREDICATE;
  bool IsLeft = Compare->getOperand(0) == X;
  Other = Compare->getOperand(IsLeft);
  CmpInst::Predicate P =
      IsLeft ? Compare->getPredicate() : Compare->getSwappedPredicate();
  return Outcome ? P : CmpInst::getInversePredicate(P);
}

/// Whether \p V equals \p Outcome just when A + B, which is \p Sum, wraps.
static bool isCarry(Value *V, bool Outcome, Value *Sum, Value *A, Value *B) {
  auto Flag =
      m_Checked<1, Intrinsic::uadd_with_overflow>(m_Specific(A), m_Specific(B));
  Value *Other = nullptr;
  return (Outcome ? match(V, Flag) : match(V, m_Not(Flag))) ||
         (relation(V, Outcome, Sum, Other) == CmpInst::ICMP_ULT &&
          (Other == A || Other == B));
}

/// Merges two conditions, either of which being \p Outcome makes \p I so.
static Value *mergeCarry(Instruction &I, bool Outcome, Value *Carry,
                         Value *Test) {
  auto *Compare = dyn_cast<ICmpInst>(Test);
  if (!Compare)
    return nullptr;
  for (Value *Sum : Compare->operands()) {
    Value *A, *B, *Limit;
    if (!isWide(Sum) || widthOf(Sum) > MaxOperandBits ||
        !match(Sum, m_CombineOr(m_Add(m_Value(A), m_Value(B)),
                                m_Checked<0, Intrinsic::uadd_with_overflow>(
                                    m_Value(A), m_Value(B)))) ||
        !isCarry(Carry, Outcome, Sum, A, B))
      continue;
    CmpInst::Predicate P = relation(Test, Outcome, Sum, Limit);
    if (P != CmpInst::ICMP_UGE && P != CmpInst::ICMP_UGT)
      continue;
    IRBuilder<> Builder(&I);
    Type *Ty = Builder.getIntNTy(widthOf(Sum) + 1);
    Value *Left = Builder.CreateZExt(A, Ty);
    Value *Exact = Builder.CreateAdd(Left, Builder.CreateZExt(B, Ty));
    if (isa<ExtractValueInst>(Sum))
      Sum->replaceAllUsesWith(
          IRBuilder<>(cast<Instruction>(Sum)).CreateAdd(A, B));
    return Builder.CreateICmp(Outcome ? P : CmpInst::getInversePredicate(P),
                              Exact, Builder.CreateZExt(Limit, Ty));
  }
  return nullptr;
}

static bool isUsedAsMask(Value *V, unsigned Depth = 3) {
  return Depth && any_of(V->users(), [&](User *U) {
           if (isa<CastInst>(U) || match(U, m_Neg(m_Value())))
             return isUsedAsMask(U, Depth - 1);
           return isWide(U) && match(U, m_And(m_Value(), m_Value()));
         });
}

static Value *spellSign(Instruction &I) {
  Value *X;
  const APInt *Amount;
  if (!isWide(&I) || !match(&I, m_Shr(m_Value(X), m_APInt(Amount))) ||
      Amount->uge(widthOf(X)) || !isUsedAsMask(&I) ||
      Amount->getZExtValue() + 1 <
          ComputeMaxSignificantBits(X, I.getDataLayout()))
    return nullptr;
  APInt Ones = APInt::getAllOnes(widthOf(X));
  IRBuilder<> B(&I);
  return B.CreateSelect(
      B.CreateIsNeg(X),
      B.getInt(I.isArithmeticShift() ? Ones : Ones.lshr(*Amount)),
      Constant::getNullValue(X->getType()));
}

static Value *spell(Instruction &I) {
  Value *A, *B;
  constexpr Intrinsic::ID Subtract = Intrinsic::usub_with_overflow;
  if (match(&I, m_Checked<0, Subtract>(m_Value(A), m_Value(B))) && isWide(A))
    return IRBuilder<>(&I).CreateSub(A, B);
  if (match(&I, m_Checked<1, Subtract>(m_Value(A), m_Value(B))) && isWide(A))
    return IRBuilder<>(&I).CreateICmpULT(A, B);

  bool IsOr = match(&I, m_LogicalOr(m_Value(A), m_Value(B)));
  if (!IsOr && !match(&I, m_LogicalAnd(m_Value(A), m_Value(B))))
    return spellSign(I);
  Value *Merged = mergeCarry(I, IsOr, A, B);
  return Merged ? Merged : mergeCarry(I, IsOr, B, A);
}

void spellCarries(Function &F) {
  SmallVector<WeakTrackingVH> Replaced;
  for (Instruction &I : instructions(F))
    if (Value *New = spell(I)) {
      I.replaceAllUsesWith(New);
      Replaced.emplace_back(&I);
    }
  RecursivelyDeleteTriviallyDeadInstructionsPermissive(Replaced);
}

} // namespace modfold
