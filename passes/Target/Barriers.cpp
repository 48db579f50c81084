#include "modfold/Target/Barriers.h"
#include "modfold/IR/Compat.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/Module.h"
#include "llvm/MC/MCAsmInfo.h"
#include "llvm/MC/MCRegisterInfo.h"
#include "llvm/MC/MCTargetOptions.h"
#include "llvm/MC/TargetRegistry.h"

using namespace llvm;

namespace modfold {

static bool writesIntelSyntax(const Module &M) {
  std::string Error;
  const Triple &Name = Triple(M.getTargetTriple());
  const llvm::Target *Machine =
      TargetRegistry::lookupTarget(MODFOLD_REGISTRY_TRIPLE(Name), Error);
  if (!Machine || !Name.isX86())
    return false;
  std::unique_ptr<MCRegisterInfo> Registers(
      Machine->createMCRegInfo(MODFOLD_REGISTRY_TRIPLE(Name)));
  std::unique_ptr<MCAsmInfo> Syntax(
      Machine->createMCAsmInfo(*Registers, MODFOLD_REGISTRY_TRIPLE(Name), {}));
  return Syntax->getAssemblerDialect() != 0;
}

std::string inOwnSyntax(const Module &M, const Twine &Text) {
  return writesIntelSyntax(M)
             ? (".att_syntax\n\t" + Text + "\n\t.intel_syntax noprefix").str()
             : Text.str();
}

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
