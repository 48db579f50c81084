// A back end passes a long integer through a pointer of its own, which could
// have no certificate. So that pointer is spelt out.

#include "modfold/Analysis/Storage.h"
#include "modfold/Lower/Certify.h"
#include "llvm/IR/IRBuilder.h"

using namespace llvm;

namespace modfold {

static void passInMemory(Function &Old, function_ref<bool(Type *)> IsLong) {
  LLVMContext &Context = Old.getContext();
  IRBuilder<> B(Context);
  Type *Result = Old.getReturnType();
  SmallVector<Type *> Types;
  AttributeList Attributes = Old.getAttributes();
  for (Argument &Parameter : Old.args()) {
    bool Moves = IsLong(Parameter.getType());
    Types.push_back(Moves ? B.getPtrTy() : Parameter.getType());
    Attributes =
        Moves ? Attributes.removeParamAttributes(Context, Parameter.getArgNo())
              : Attributes.removeParamAttribute(Context, Parameter.getArgNo(),
                                                Attribute::Returned);
  }
  if (IsLong(Result)) {
    Types.push_back(B.getPtrTy());
    Attributes =
        Attributes.removeAttributesAtIndex(Context, AttributeList::ReturnIndex);
  }
  Function *New = Function::Create(
      FunctionType::get(IsLong(Result) ? B.getVoidTy() : Result, Types, false),
      Old.getLinkage(), Old.getAddressSpace(), "", Old.getParent());
  New->copyAttributesFrom(&Old);
  New->setAttributes(Attributes.removeFnAttribute(Context, Attribute::Memory)
                         .removeFnAttribute(Context, Attribute::Speculatable));
  New->setComdat(Old.getComdat());
  New->copyMetadata(&Old, 0);
  New->takeName(&Old);
  New->splice(New->end(), &Old);

  B.SetInsertPoint(New->getEntryBlock().getFirstNonPHIOrDbgOrAlloca());
  for (auto [Parameter, Own] : zip(Old.args(), New->args()))
    Parameter.replaceAllUsesWith(IsLong(Parameter.getType())
                                     ? B.CreateLoad(Parameter.getType(), &Own)
                                     : static_cast<Value *>(&Own));
  for (BasicBlock &Block : *New)
    if (auto *Return = dyn_cast<ReturnInst>(Block.getTerminator());
        Return && IsLong(Result)) {
      B.SetInsertPoint(Return);
      B.CreateStore(Return->getReturnValue(), New->getArg(Old.arg_size()));
      B.CreateRetVoid();
      Return->eraseFromParent();
    }

  for (User *U : make_early_inc_range(Old.users())) {
    auto *Call = cast<CallInst>(U);
    BasicBlock &Entry = Call->getFunction()->getEntryBlock();
    auto Slot = [&](Type *Ty) {
      return IRBuilder<>(&Entry, Entry.begin()).CreateAlloca(Ty);
    };
    B.SetInsertPoint(Call);
    SmallVector<Value *> Arguments(Call->args());
    for (Value *&Given : Arguments)
      if (Value *Whole = Given; IsLong(Whole->getType()))
        B.CreateStore(Whole, Given = Slot(Whole->getType()));
    if (IsLong(Result))
      Arguments.push_back(Slot(Result));
    SmallVector<OperandBundleDef> Bundles;
    Call->getOperandBundlesAsDefs(Bundles);
    CallInst *Direct = B.CreateCall(New, Arguments, Bundles);
    Direct->setCallingConv(New->getCallingConv());
    Direct->setAttributes(Attributes.removeFnAttributes(Context));
    Call->replaceAllUsesWith(IsLong(Result)
                                 ? B.CreateLoad(Result, Arguments.back())
                                 : static_cast<Value *>(Direct));
    Call->eraseFromParent();
  }
  Old.eraseFromParent();
}

void passLongIntegersInMemory(Module &M) {
  auto IsLong = [&](Type *Ty) {
    return Ty->isIntegerTy() &&
           Ty->getIntegerBitWidth() >
               2 * M.getDataLayout().getPointerSizeInBits();
  };
  for (Function *F : to_vector(make_pointer_range(M)))
    if (any_of(F->getFunctionType()->subtypes(), IsLong) && isPrivate(*F) &&
        all_of(F->users(), IsaPred<CallInst>))
      passInMemory(*F, IsLong);
}

} // namespace modfold
