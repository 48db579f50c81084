#include "modfold/IR/Operations.h"
#include "modfold/IR/Diagnostics.h"
#include "modfold/IR/Functions.h"
#include "modfold/IR/Wide.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/Module.h"

using namespace llvm;

namespace modfold {

static constexpr StringLiteral Prefix = "modfold.";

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
  assert(Callee->getReturnType() == Result && "the name settles the type");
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

static CallInst *createFreeCall(IRBuilderBase &B, StringRef Name, Type *Ty,
                                Value *Operand) {
  CallInst *Call = createPseudoCall(
      B, Name + ".i" + Twine(Ty->getIntegerBitWidth()), Ty, Operand);
  Call->getCalledFunction()->setSpeculatable();
  Call->addFnAttr(Attribute::get(B.getContext(), "call-inline-cost", "0"));
  return Call;
}

CallInst *createMask(IRBuilderBase &B, Value *Word) {
  return createFreeCall(B, "mask", Word->getType(), Word);
}

bool isMask(const Value *V) { return pseudoCallName(V).starts_with("mask."); }

CallInst *createPublic(IRBuilderBase &B, Value *V) {
  return createFreeCall(B, "public", V->getType(), V);
}

bool isDeclaredPublic(const Value *V) {
  return pseudoCallName(V).starts_with("public.");
}

CallInst *createHiddenZero(IRBuilderBase &B, Type *Ty, unsigned Salt) {
  return createFreeCall(B, "zero", Ty, B.getInt32(Salt));
}

bool isHiddenZero(const Value *V) {
  return pseudoCallName(V).starts_with("zero.");
}

bool isPseudoIntrinsic(const Function &F) {
  return F.getName().starts_with(Prefix);
}

void eraseUnusedPseudoIntrinsics(Module &M) {
  for (Function &F : make_early_inc_range(M))
    if (F.isDeclaration() && F.use_empty() && isPseudoIntrinsic(F))
      F.eraseFromParent();
}

void refusePseudoCalls(Module &M) {
  for (Function &F : M)
    if (F.isDeclaration() && isPseudoIntrinsic(F))
      for (Instruction *Call : only<Instruction>(F.users()))
        Diagnostics().error(*Call, "internal error: this call of '" +
                                       F.getName() + "' was not lowered");
}

CallInst *createRingOp(IRBuilderBase &B, const RingOp &Op,
                       ArrayRef<Value *> Operands) {
  assert(Operands.size() == Op.Operands.size() + (Op.ModulusBits != 0) &&
         "each operand has a format");
  Type *Result = B.getIntNTy(Op.resultBits());
  if (Op.Lanes)
    Result = FixedVectorType::get(Result, Op.Lanes);
  return createPseudoCall(B, Op.str(), Result, Operands);
}

namespace {
struct Description {
  std::optional<RingOp> Op;
  std::optional<KernelSpec> Kernel;
};
} // namespace

static const Description &describe(StringRef Name) {
  // A linker runs the plugin on several threads.
  static thread_local StringMap<Description> Parsed;
  auto [Entry, IsNew] = Parsed.try_emplace(Name);
  Description &D = Entry->second;
  if (IsNew)
    D.Op = RingOp::parse(Name);
  if (IsNew && D.Op && D.Op->isKernel())
    D.Kernel = D.Op->kernel();
  return D;
}

const RingOp *ringOp(const Value *V) {
  StringRef Name = pseudoCallName(V);
  if (Name.empty())
    return nullptr;
  const std::optional<RingOp> &Op = describe(Name).Op;
  return Op && cast<CallInst>(V)->arg_size() ==
                     Op->Operands.size() + (Op->ModulusBits != 0)
             ? &*Op
             : nullptr;
}

bool hasRingOps(const Module &M, function_ref<bool(const RingOp &)> Wanted) {
  return any_of(M, [&](const Function &F) {
    const RingOp *Op = F.use_empty() ? nullptr : ringOp(F.user_back());
    return Op && (!Wanted || Wanted(*Op));
  });
}

Value *ringModulus(const CallInst &Call) {
  const RingOp &Op = *ringOp(&Call);
  if (Op.ModulusBits)
    return Call.getArgOperand(Op.Operands.size());
  Constant *Known = ConstantInt::get(Call.getContext(),
                                     Op.Modulus.toAPInt(Op.Modulus.bits()));
  return Op.Method == Strategy::Carryless ? ConstantStruct::getAnon(Known)
                                          : Known;
}

Scalars scalarsOf(const Value *Modulus) {
  const auto *Polynomial = dyn_cast<ConstantStruct>(Modulus);
  return {constantValue(Polynomial ? Polynomial->getOperand(0) : Modulus)
              .value_or(0),
          Polynomial != nullptr};
}

CallInst *createKernel(IRBuilderBase &B, const KernelSpec &Spec,
                       ArrayRef<Value *> Operands) {
  return createRingOp(B, RingOp::of(Spec), Operands);
}

const KernelSpec *kernelSpec(const Value *V) {
  const RingOp *Op = ringOp(V);
  return Op ? kernelNamed(pseudoCallName(V)) : nullptr;
}

const KernelSpec *kernelNamed(StringRef Name) {
  const std::optional<KernelSpec> &Kernel = describe(Name).Kernel;
  return Kernel ? &*Kernel : nullptr;
}

const KernelSpec *kernelInEachLane(const Value *V) {
  const RingOp *Op = ringOp(V);
  return Op && Op->Lanes ? kernelNamed(Op->inLanes(0).str()) : nullptr;
}

} // namespace modfold
