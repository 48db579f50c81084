#include "modfold/Analysis/Polynomial.h"
#include "modfold/IR/Wide.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/Module.h"
#include "llvm/IR/PatternMatch.h"
#include "llvm/Support/KnownBits.h"

using namespace llvm;
using namespace llvm::PatternMatch;

namespace modfold {

void Polynomial::add(BigInt Coefficient, Value *A, Value *B) {
  Monomial Product{std::move(Coefficient)};
  for (Value *Factor : {A, B}) {
    // The signed reading keeps a product with -3 small.
    if (auto *Known = dyn_cast_or_null<ConstantInt>(Factor))
      Product.Coefficient *= BigInt::fromSigned(Known->getValue());
    else if (Factor)
      Product.Factors.push_back(Factor);
  }
  if (Product.Factors.empty())
    Constant += Product.Coefficient;
  else
    Monomials.push_back(std::move(Product));
}

bool Polynomial::isLinear() const {
  return all_of(Monomials,
                [](const Monomial &M) { return M.Factors.size() == 1; });
}

Value *Polynomial::copied() const {
  bool IsCopy = Monomials.size() == 1 && isLinear() && Constant.isZero() &&
                Monomials[0].Coefficient == 1;
  return IsCopy ? Monomials[0].Factors[0] : nullptr;
}

/// How many low bits of \p Source an `and` keeps, or zero if \p V is no such
/// thing.
static unsigned maskedBits(Value *V, Value *&Source) {
  const APInt *Mask;
  if (!isa<Instruction>(V) ||
      !match(V, m_c_And(m_Value(Source), m_APInt(Mask))))
    return 0;
  // LLVM clears the bits of a mask that it knows to be zero in the source.
  APInt Dropped =
      APInt::getLowBitsSet(Mask->getBitWidth(), Mask->getActiveBits()) ^ *Mask;
  const DataLayout &DL = cast<Instruction>(V)->getModule()->getDataLayout();
  return Dropped.isZero() ||
                 Dropped.isSubsetOf(computeKnownBits(Source, DL).Zero)
             ? Mask->getActiveBits()
             : 0;
}

std::optional<WrappingPolynomial> wrappingPolynomial(Value *V) {
  if (!isa<Instruction>(V) || !V->getType()->isIntegerTy())
    return std::nullopt;
  WrappingPolynomial Result{{}, widthOf(V)};
  Polynomial &Sum = Result.Sum;
  Value *A, *B;
  const APInt *C;
  if (match(V, m_Add(m_Value(A), m_Value(B))) ||
      (match(V, m_DisjointOr(m_Value(A), m_Value(B))) && isa<ConstantInt>(B))) {
    Sum.add(1, A);
    Sum.add(1, B);
  } else if (match(V, m_Sub(m_Value(A), m_Value(B)))) {
    Sum.add(1, A);
    Sum.add(-1, B);
  } else if (match(V, m_Not(m_Value(A)))) {
    Sum.add(-1, A);
    Sum.Constant -= 1;
  } else if (match(V, m_Mul(m_Value(A), m_Value(B)))) {
    Sum.add(1, A, B);
  } else if (match(V, m_Shl(m_Value(A), m_APInt(C))) && C->ult(Result.Bits)) {
    Sum.add(BigInt::powerOfTwo(C->getZExtValue()), A);
  } else if (unsigned Kept = maskedBits(V, A)) {
    Sum.add(1, A);
    Result.Bits = Kept;
  } else if (isa<ZExtInst, SExtInst, TruncInst, FreezeInst>(V)) {
    A = cast<Instruction>(V)->getOperand(0);
    Sum.add(1, A);
    Result.Bits = std::min(Result.Bits, widthOf(A));
    Result.SignExtended = isa<SExtInst>(V);
  } else {
    return std::nullopt;
  }
  return Result;
}

LowBits lowBitsOf(Value *V) {
  LowBits Result{V, widthOf(V)};
  for (;;) {
    if (isa<ZExtInst, TruncInst>(Result.Source))
      V = cast<Instruction>(Result.Source)->getOperand(0);
    else if (unsigned Kept = maskedBits(Result.Source, V))
      Result.Bits = std::min(Result.Bits, Kept);
    else
      return Result;
    Result = {V, std::min(Result.Bits, widthOf(V))};
  }
}

} // namespace modfold
