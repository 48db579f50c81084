#include "modfold/IR/Operations.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/Module.h"

using namespace llvm;

namespace modfold {

static constexpr StringLiteral Prefix = "modfold.";
static constexpr StringLiteral KernelPrefix = "kernel ";
static constexpr StringLiteral DynamicNames[] = {
    "dynamic.enter", "dynamic.leave", "dynamic.add", "dynamic.subtract",
    "dynamic.multiply"};

CallInst *createPseudoCall(IRBuilderBase &B, const Twine &Name, Type *Result,
                           ArrayRef<Value *> Operands) {
  Module &M = *B.GetInsertBlock()->getModule();
  std::string FullName = (Prefix + Name).str();
  Function *Callee = M.getFunction(FullName);
  if (!Callee) {
    Callee = Function::Create(FunctionType::get(Result, /*isVarArg=*/true),
                              GlobalValue::ExternalLinkage, FullName, M);
    Callee->setDoesNotAccessMemory();
    Callee->setDoesNotThrow();
    Callee->setWillReturn();
    Callee->setNoSync();
    Callee->setDoesNotFreeMemory();
    Callee->addFnAttr(Attribute::NoCallback);
  }
  return B.CreateCall(Callee, Operands);
}

StringRef pseudoCallName(const Value *V) {
  const auto *Call = dyn_cast<CallInst>(V);
  const Function *Callee = Call ? Call->getCalledFunction() : nullptr;
  if (!Callee || !Callee->isDeclaration())
    return {};
  StringRef Name = Callee->getName();
  return Name.consume_front(Prefix) ? Name : StringRef();
}

void eraseUnusedPseudoIntrinsics(Module &M) {
  for (Function &F : make_early_inc_range(M))
    if (F.isDeclaration() && F.use_empty() && F.getName().starts_with(Prefix))
      F.eraseFromParent();
}

CallInst *createKernel(IRBuilderBase &B, const KernelSpec &Spec,
                       ArrayRef<Value *> Operands) {
  return createPseudoCall(B, KernelPrefix + Spec.str(),
                          B.getIntNTy(std::max(Spec.Limit.bits(), 1U)),
                          Operands);
}

bool isKernel(const Value *V) {
  return pseudoCallName(V).starts_with(KernelPrefix);
}

std::optional<KernelSpec> kernelSpec(const Value *V) {
  if (!isKernel(V))
    return std::nullopt;
  return KernelSpec::parse(pseudoCallName(V).drop_front(KernelPrefix.size()));
}

CallInst *createDynamicOp(IRBuilderBase &B, DynamicOp Op,
                          ArrayRef<Value *> Operands) {
  Type *Residue = Operands.front()->getType();
  return createPseudoCall(B,
                          DynamicNames[unsigned(Op)] + ".i" +
                              Twine(Residue->getIntegerBitWidth()),
                          Residue, Operands);
}

std::optional<DynamicOp> dynamicOp(const Value *V) {
  const auto *Found = find(DynamicNames, pseudoCallName(V).rsplit('.').first);
  if (Found == std::end(DynamicNames))
    return std::nullopt;
  return DynamicOp(Found - DynamicNames);
}

} // namespace modfold
