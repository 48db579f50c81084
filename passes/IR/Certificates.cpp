#include "modfold/IR/Certificates.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/Module.h"
#include "llvm/TargetParser/Triple.h"

using namespace llvm;

namespace modfold {

uint64_t outsideFrame(const Module &M) {
  // A dynamic linker saves all the vector registers below the first call of a
  // library function. Without one, this is for memcpy and its like.
  return Triple(M.getTargetTriple()).getOS() == Triple::UnknownOS ? 64 : 4096;
}

static unsigned membersOf(Type *Ty) {
  return Ty->isArrayTy() ? Ty->getArrayNumElements()
                         : Ty->getStructNumElements();
}

void splitIntoWords(IRBuilderBase &B, Value *V,
                    SmallVectorImpl<Value *> &Words) {
  const DataLayout &DL = B.GetInsertBlock()->getDataLayout();
  Type *Ty = V->getType();
  if (Ty->isPointerTy())
    return Words.push_back(V);
  if (Ty->isAggregateType()) {
    for (unsigned Index : seq(membersOf(Ty)))
      splitIntoWords(B, B.CreateExtractValue(V, Index), Words);
    return;
  }
  if (Ty->isPtrOrPtrVectorTy())
    V = B.CreatePtrToInt(V, DL.getIntPtrType(Ty));
  unsigned Bits = DL.getTypeSizeInBits(Ty), Word = DL.getPointerSizeInBits();
  V = B.CreateBitCast(V, B.getIntNTy(Bits));
  for (unsigned At = 0; At < Bits; At += Word)
    Words.push_back(
        B.CreateZExtOrTrunc(At ? B.CreateLShr(V, At) : V, B.getIntNTy(Word)));
}

Value *joinWords(IRBuilderBase &B, Type *Ty, ArrayRef<Value *> &Words) {
  const DataLayout &DL = B.GetInsertBlock()->getDataLayout();
  auto Next = [&] { return std::exchange(Words, Words.drop_front()).front(); };
  if (Ty->isPointerTy())
    return Next();
  Value *Whole = PoisonValue::get(Ty);
  if (Ty->isAggregateType()) {
    for (unsigned Index : seq(membersOf(Ty)))
      Whole = B.CreateInsertValue(
          Whole,
          joinWords(B, ExtractValueInst::getIndexedType(Ty, Index), Words),
          Index);
    return Whole;
  }
  unsigned Bits = DL.getTypeSizeInBits(Ty);
  for (unsigned At = 0; At < Bits; At += DL.getPointerSizeInBits()) {
    Value *Part = B.CreateZExtOrTrunc(Next(), B.getIntNTy(Bits));
    Whole = At ? B.CreateOr(Whole, B.CreateShl(Part, At)) : Part;
  }
  return Ty->isPtrOrPtrVectorTy()
             ? B.CreateIntToPtr(B.CreateBitCast(Whole, DL.getIntPtrType(Ty)),
                                Ty)
             : B.CreateBitCast(Whole, Ty);
}

Value *certify(IRBuilderBase &B, Value *V) {
  if (isa<Constant>(V))
    return V;
  SmallVector<Value *, 2> Words;
  splitIntoWords(B, V, Words);
  for (Value *&Word : Words) {
    auto *Ty = FunctionType::get(Word->getType(), Word->getType(), false);
    CallInst *Call =
        B.CreateCall(InlineAsm::get(Ty, CertificateText, "=r,0", false), Word);
    Call->setDoesNotAccessMemory();
    Call->setDoesNotThrow();
    Call->addFnAttr(Attribute::WillReturn);
    Word = Call;
  }
  ArrayRef<Value *> Certified = Words;
  return joinWords(B, V->getType(), Certified);
}

bool isCertificate(const Value *V) {
  const auto *Call = dyn_cast<CallInst>(V);
  return Call && Call->isInlineAsm() &&
         cast<InlineAsm>(Call->getCalledOperand())->getAsmString() ==
             CertificateText;
}

} // namespace modfold
