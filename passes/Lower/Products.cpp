// Gives ordinary wide multiplications the same tuned code as modular ones.
//
//   zext(a) * zext(b) + c   ->   sum plain x0*x1 + x2 (a, b, c)
//
// A kernel's operands are no wider than their known bits need.

#include "modfold/IR/Operations.h"
#include "modfold/IR/Signs.h"
#include "modfold/IR/Wide.h"
#include "modfold/Lower/Basics.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Module.h"
#include "llvm/IR/PatternMatch.h"
#include "llvm/Support/KnownBits.h"

using namespace llvm;
using namespace llvm::PatternMatch;

namespace modfold {
namespace {

class Product {
public:
  explicit Product(Instruction &Mul)
      : Mul(Mul), Root(&Mul), DL(Mul.getModule()->getDataLayout()), B(&Mul),
        Width(widthOf(&Mul)) {}

  void convert() {
    Value *Left = Mul.getOperand(0), *Right = Mul.getOperand(1);
    if (Value *X = nullptr;
        match(Left, m_ZExtOrSExt(m_Value(X))) && isa<Instruction>(Right) &&
        cast<Instruction>(Left)->isIdenticalTo(cast<Instruction>(Right)))
      Right = Left;
    addFactor(Left);
    if (Left == Right && !isa<ConstantInt>(Left)) {
      Terms.front().Factors.push_back(0);
      Sign = nullptr;
    } else {
      addFactor(Right);
    }
    if (!Sign)
      absorbAddend();

    KernelSpec Spec = KernelSpec::plain(resultBits(), Maxima, Terms);
    Value *Result =
        B.CreateZExt(createKernel(B, Spec, Operands), Mul.getType());
    Root->replaceAllUsesWith(Sign ? negateIf(B, Sign, Result) : Result);
    if (Root != &Mul)
      Root->eraseFromParent();
    Mul.eraseFromParent();
  }

private:
  unsigned addOperand(Value *V, unsigned Bits) {
    Operands.push_back(B.CreateTrunc(V, B.getIntNTy(Bits)));
    Maxima.push_back(BigInt::ones(Bits));
    return Operands.size() - 1;
  }

  void addFactor(Value *V) {
    if (auto *C = dyn_cast<ConstantInt>(V)) {
      Terms.front().Coefficient *= BigInt::fromSigned(C->getValue());
      return;
    }
    // The magnitude of a short signed factor has fewer words than the factor.
    unsigned Bits = activeBits(V, DL);
    unsigned SignedBits = ComputeMaxSignificantBits(V, DL);
    if (3 * SignedBits <= 2 * Bits) {
      Value *Negative = B.CreateAShr(V, Width - 1);
      Sign = Sign ? B.CreateXor(Sign, Negative) : Negative;
      V = negateIf(B, Negative, V);
      Bits = SignedBits;
    }
    Terms.front().Factors.push_back(addOperand(V, Bits));
  }

  void absorbAddend() {
    auto *Add = dyn_cast_or_null<Instruction>(Mul.hasOneUse() ? Mul.user_back()
                                                              : nullptr);
    Value *Addend = nullptr;
    if (!Add || Add->getParent() != Mul.getParent() ||
        !match(Add, m_c_Add(m_Specific(&Mul), m_Value(Addend))))
      return;
    Root = Add;
    B.SetInsertPoint(Add);
    Terms.push_back({1, {addOperand(Addend, activeBits(Addend, DL))}});
  }

  unsigned resultBits() const {
    if (Terms.front().Coefficient.isNegative())
      return Width;
    KernelSpec Unwrapped = KernelSpec::plain(2 * Width + 1, Maxima, Terms);
    return std::clamp(Unwrapped.evaluate(Maxima).bits(), 1U, Width);
  }

  Instruction &Mul, *Root;
  const DataLayout &DL;
  IRBuilder<> B;
  unsigned Width;
  SmallVector<Value *> Operands;
  SmallVector<BigInt> Maxima;
  SmallVector<Term, 2> Terms = {Term{1, {}}};
  /// All ones when the product of the magnitudes must be negated.
  Value *Sign = nullptr;
};

} // namespace

void convertProducts(Function &F, unsigned NativeBits) {
  SmallVector<Instruction *> Products;
  for (Instruction &I : instructions(F))
    if (I.getOpcode() == Instruction::Mul && isWide(&I) &&
        widthOf(&I) > NativeBits)
      Products.push_back(&I);
  for (Instruction *Mul : Products)
    Product(*Mul).convert();
}

} // namespace modfold
