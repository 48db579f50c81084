#include "modfold/IR/Helpers.h"
#include "llvm/IR/Module.h"

using namespace llvm;

namespace modfold {

FunctionType *typeFor(ArrayRef<Value *> Arguments, Type *Result) {
  return FunctionType::get(
      Result ? Result : Type::getVoidTy(Arguments.front()->getContext()),
      to_vector(map_range(Arguments, std::mem_fn(&Value::getType))),
      /*isVarArg=*/false);
}

Function *Helpers::get(Function &Caller, const Twine &Name, FunctionType *Type,
                       Definition Define, StringRef Variant) {
  Environment Shared = environmentOf(Caller);
  std::string Key = (Name + " " + Variant).str();
  if (Function *Helper = Known[Key].lookup({Shared, Type}))
    return Helper;

  // Assemblers and profilers prefer a name without punctuation.
  Function *Helper = Function::Create(Type, GlobalValue::InternalLinkage,
                                      Caller.getAddressSpace(),
                                      "modfold_" + Name, Caller.getParent());
  Helper->addFnAttrs(AttrBuilder(Caller.getContext(), Shared.first));
  Helper->setSection(Shared.second);
  Helper->addFnAttr(Attribute::NoInline);
  // Stops a loop from becoming a call to memset.
  Helper->addFnAttr("no-builtins");
  Helper->setMemoryEffects(
      any_of(Type->params(), std::mem_fn(&llvm::Type::isPointerTy))
          ? MemoryEffects::argMemOnly()
          : MemoryEffects::none());
  Helper->setDoesNotThrow();
  Helper->setWillReturn();
  Helper->setUnnamedAddr(GlobalValue::UnnamedAddr::Global);
  Define(*Helper);
  assert(!Helper->isDeclaration() && "a helper has a body");

  auto [Same, IsNew] = Distinct.insert(Helper);
  if (!IsNew)
    Helper->eraseFromParent();
  return Known[Key][{Shared, Type}] = *Same;
}

} // namespace modfold
