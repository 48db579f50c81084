#include "modfold/Target/Barriers.h"
#include "llvm/IR/InlineAsm.h"

using namespace llvm;

namespace modfold {

CallInst *callAssembly(IRBuilderBase &B, const Twine &Text,
                       const Twine &Constraints, ArrayRef<Value *> Operands,
                       Type *Result, unsigned Count, bool KeepsOrder) {
  SmallVector<Type *> Inputs(map_range(Operands, std::mem_fn(&Value::getType)));
  if (Count > 1)
    Result =
        StructType::get(B.getContext(), SmallVector<Type *>(Count, Result));
  CallInst *Call =
      B.CreateCall(InlineAsm::get(FunctionType::get(Result, Inputs, false),
                                  Text.str(), Constraints.str(), KeepsOrder),
                   Operands);
  Call->setDoesNotAccessMemory();
  Call->setDoesNotThrow();
  Call->addFnAttr(Attribute::WillReturn);
  return Call;
}

SmallVector<Value *, 10> resultsOf(IRBuilderBase &B, CallInst *Call) {
  if (!Call->getType()->isStructTy())
    return {Call};
  SmallVector<Value *, 10> Results;
  for (unsigned I = 0; I < Call->getType()->getStructNumElements(); ++I)
    Results.push_back(B.CreateExtractValue(Call, I));
  return Results;
}

Value *barrier(IRBuilderBase &B, Value *V, char Constraint) {
  return callAssembly(B, "", "=" + Twine(Constraint) + ",0", V, V->getType(),
                      1);
}

} // namespace modfold
