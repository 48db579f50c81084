#include "modfold/Target/X86.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/IntrinsicsX86.h"

using namespace llvm;

namespace modfold {
namespace {

/// Ordinary IR, with the intrinsics that reliably become adc and sbb.
class X86 : public Target {
public:
  using Target::Target;

  ValuePair add(IRBuilderBase &B, Value *X, Value *Y,
                Value *Carry) const override {
    return chain(B, Intrinsic::x86_addcarry_64, X, Y, Carry);
  }
  ValuePair subtract(IRBuilderBase &B, Value *X, Value *Y,
                     Value *Borrow) const override {
    return chain(B, Intrinsic::x86_subborrow_64, X, Y, Borrow);
  }

private:
  static ValuePair chain(IRBuilderBase &B, Intrinsic::ID Id, Value *X, Value *Y,
                         Value *Carry) {
    Value *Both = B.CreateIntrinsic(
        Id, ArrayRef<Type *>(), {B.CreateTrunc(Carry, B.getInt8Ty()), X, Y});
    return {B.CreateExtractValue(Both, 1),
            B.CreateZExt(B.CreateExtractValue(Both, 0), X->getType())};
  }
};

} // namespace

const Target &x86Target(bool HasADX) {
  static const X86 Baseline("x86-64", 64);
  return Baseline;
}

} // namespace modfold
