#include "modfold/Target/AVX512.h"
#include "modfold/Target/Barriers.h"
#include "llvm/IR/IntrinsicsX86.h"

using namespace llvm;
using namespace modfold::word;

namespace modfold::lanes {

unsigned wideVectorPrice(const Function &F) {
  StringRef Processor = F.getFnAttribute("tune-cpu").getValueAsString();
  if (Processor.empty())
    Processor = F.getFnAttribute("target-cpu").getValueAsString();
  unsigned Generation = 0;
  // Intel's cores lose one vector port of three, and Zen 4 takes two halves.
  if (!Processor.consume_front("znver") ||
      Processor.getAsInteger(10, Generation))
    return 135;
  return Generation >= 5 ? 100 : 200;
}

void admitVectors(Function &F, unsigned Lanes) {
  AttributeFuncs::updateMinLegalVectorWidthAttr(F, 64 * Lanes);
  Align Needed = std::max(F.getFnStackAlign().valueOrOne(), Align(8 * Lanes));
  F.addFnAttr(Attribute::getWithStackAlignment(F.getContext(), Needed));
}

/// Clearing and negating under masks is quicker than vpmullq, and LLVM would
/// blend if it knew \p Factor. \p Hidden keeps its opaque copy for the next
/// limb.
static Value *emitMultiply(IRBuilderBase &B, Value *X, Value *Factor,
                           Value *&Hidden) {
  auto *Known = dyn_cast<ConstantDataVector>(Factor);
  if (!Known || Known->isSplat())
    return B.CreateMul(X, Factor);
  auto Count = [&](int64_t Coefficient) -> unsigned {
    return count_if(seq<unsigned>(Known->getNumElements()), [&](unsigned I) {
      return int64_t(Known->getElementAsInteger(I)) == Coefficient;
    });
  };
  if (!Hidden)
    Hidden = barrier(B, Factor, 'v');
  Factor = Hidden;
  if (Count(-1) + Count(0) + Count(1) < Known->getNumElements())
    return B.CreateMul(X, Factor);
  Value *Zero = Constant::getNullValue(X->getType());
  if (Count(0))
    X = B.CreateSelect(B.CreateICmpEQ(Factor, Zero), Zero, X);
  if (Count(-1))
    X = B.CreateSelect(B.CreateICmpSLT(Factor, Zero), B.CreateNeg(X), X);
  return X;
}

Value *addHalfProduct(IRBuilderBase &B, bool IsHigh, Value *Total, Value *X,
                      Value *Y) {
  constexpr Intrinsic::ID Halves[2][2] = {
      {Intrinsic::x86_avx512_vpmadd52l_uq_256,
       Intrinsic::x86_avx512_vpmadd52h_uq_256},
      {Intrinsic::x86_avx512_vpmadd52l_uq_512,
       Intrinsic::x86_avx512_vpmadd52h_uq_512}};
  auto *Ty = cast<FixedVectorType>(X->getType());
  return B.CreateIntrinsic(Ty, Halves[Ty->getNumElements() == 8][IsHigh],
                           {Total, X, Y});
}

Pack emitInLanes(IRBuilderBase &B, const Program &P, ArrayRef<Value *> Inputs,
                 FixedVectorType *Ty) {
  std::vector<Value *> Values, Hidden(P.Words.size());
  Values.reserve(P.Words.size());
  for (const WordInfo &Info : P.Words)
    Values.push_back(ConstantInt::get(Ty, Info.IsConstant ? Info.Max : 0));
  for (const Number &Operand : P.Operands)
    for (Word W : Operand) {
      Values[W] = Inputs.front();
      Inputs = Inputs.drop_front();
    }

  for (const Operation &O : P.Operations) {
    Value *X = Values[O.In[0]], *Y = Values[O.In[1]];
    switch (O.Op) {
    case Opcode::Add:
      Values[O.Low] = B.CreateAdd(X, Y);
      break;
    case Opcode::Multiply:
      Values[O.Low] = emitMultiply(B, X, Y, Hidden[O.In[1]]);
      break;
    case Opcode::LowBits:
      Values[O.Low] = B.CreateAnd(X, maskTrailingOnes<uint64_t>(O.Shift));
      break;
    case Opcode::Extract:
      Values[O.Low] = B.CreateLShr(X, O.Shift);
      break;
    case Opcode::MultiplyLimbs:
      Values[O.Low] =
          addHalfProduct(B, /*IsHigh=*/false, Values[O.In[2]], X, Y);
      if (P.max(O.High))
        Values[O.High] =
            addHalfProduct(B, /*IsHigh=*/true, Values[O.In[3]], X, Y);
      break;
    default:
      llvm_unreachable("these lanes have no other operations");
    }
  }
  return Pack(map_range(P.Result, [&](Word W) { return Values[W]; }));
}

Value *permute(IRBuilderBase &B, Value *X, Value *Y, Value *Indices) {
  auto *Ty = cast<FixedVectorType>(X->getType());
  bool IsZmm = Ty->getNumElements() == 8;
  if (X == Y)
    return B.CreateIntrinsic(Ty,
                             IsZmm ? Intrinsic::x86_avx512_permvar_di_512
                                   : Intrinsic::x86_avx512_permvar_di_256,
                             {X, Indices});
  return B.CreateIntrinsic(Ty,
                           IsZmm ? Intrinsic::x86_avx512_vpermi2var_q_512
                                 : Intrinsic::x86_avx512_vpermi2var_q_256,
                           {X, Indices, Y});
}

} // namespace modfold::lanes
