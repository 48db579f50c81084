#include "modfold/Prepare/Annotations.h"
#include "modfold/IR/Functions.h"
#include "modfold/IR/Marks.h"
#include "modfold/IR/Modes.h"
#include "modfold/IR/Operations.h"
#include "modfold/IR/Wide.h"
#include "modfold/Target/Target.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"

using namespace llvm;

namespace modfold {

static constexpr StringLiteral ListName = "llvm.global.annotations",
                               VariableTime = "modfold.variable_time";

static StringRef textOf(const Constant *Entry) {
  StringRef Text;
  return isa<ConstantStruct>(Entry) &&
                 getConstantStringInfo(Entry->getOperand(1), Text)
             ? Text
             : "";
}

/// A function that has been used may yet become an alias, as constructors do.
static Value &annotatedBy(Constant &Entry) {
  Value *Named = Entry.getOperand(0)->stripPointerCasts();
  Value *Body = Named->stripPointerCastsAndAliases();
  return *(isa<Function>(Body) ? Body : Named);
}

void takeAnnotations(Module &M, function_ref<bool(Value &, StringRef)> Takes) {
  GlobalVariable *Old = M.getNamedGlobal(ListName);
  if (!Old || !Old->hasInitializer())
    return;
  SmallVector<Constant *> Kept;
  for (Constant *Entry :
       only<Constant>(Old->getInitializer()->operand_values()))
    if (textOf(Entry).empty() || !Takes(annotatedBy(*Entry), textOf(Entry)))
      Kept.push_back(Entry);
  if (Kept.size() == Old->getInitializer()->getNumOperands())
    return;

  Old->eraseFromParent();
  if (!Kept.empty()) {
    auto *Ty = ArrayType::get(Kept.front()->getType(), Kept.size());
    auto *List = new GlobalVariable(M, Ty, /*isConstant=*/false,
                                    GlobalValue::AppendingLinkage,
                                    ConstantArray::get(Ty, Kept), ListName);
    List->setSection("llvm.metadata");
  }
  for (GlobalObject &G : M.global_objects())
    G.removeDeadConstantUsers();
}

void dropAnnotations(Module &M) {
  takeAnnotations(M,
                  [](Value &, StringRef Text) { return Text == VariableTime; });
}

static DenseMap<Function *, Mode> readAnnotations(Module &M) {
  DenseMap<Function *, Mode> Modes;
  takeAnnotations(M, [&](Value &Annotated, StringRef Text) {
    auto *F = dyn_cast<Function>(&Annotated);
    if (F && Text == "modfold.off")
      Modes[F] = Mode::Off;
    else if (F && Text == VariableTime)
      Modes.try_emplace(F, Mode::VariableTime);
    else if (Text.starts_with(ContractNote) &&
             !hasMarks(Text.split(' ').second))
      return true;
    else if (Text.starts_with(ContractNote) || Text == SecretNote ||
             Text == PublicNote)
      M.getContext().emitError(
          "modfold: '" + Annotated.getName() +
          "' has marks, so this file must include modfold.h");
    else if (Text.starts_with("modfold."))
      M.getContext().emitError("modfold: '" + Annotated.getName() +
                               "' has the annotation '" + Text +
                               "', but only functions can be annotated, with " +
                               "'modfold.variable_time' or 'modfold.off'");
    return false;
  });
  return Modes;
}

static bool isOversized(const Instruction &I) {
  if (!isa<BinaryOperator, ICmpInst, SelectInst, IntrinsicInst>(I))
    return false;
  Type *Ty = I.getOperand(isa<SelectInst>(I))->getType();
  return Ty->isIntOrIntVectorTy() &&
         Ty->getScalarSizeInBits() > 2 * MaxOperandBits;
}

static void refuseOversized(Function &F, Diagnostics &Report) {
  auto Found = find_if(instructions(F), isOversized);
  if (Found == inst_end(F))
    return;
  Report.error(
      *Found, "these operands are wider than the limit of " +
                  Twine(MaxOperandBits) +
                  " bits; to leave the function to LLVM, whose code is slow to "
                  "compile and not constant time, give it "
                  "[[clang::annotate(\"modfold.off\")]]");
  // The compile has failed, but LLVM would go on to spend minutes on this.
  setMode(F, Mode::Off);
  F.dropAllReferences();
  new UnreachableInst(F.getContext(),
                      BasicBlock::Create(F.getContext(), "", &F));
}

/// The functions into which a wanted one may be inlined, and those themselves.
static FunctionSet findReaders(Module &M,
                               function_ref<bool(Function &)> IsWanted) {
  FunctionSet Readers;
  for (Function &F : M)
    if (IsWanted(F))
      Readers.insert(&F);
  addCallers(Readers);
  // LLVM may find out where a pointer leads.
  if (any_of(Readers, [](Function *F) { return F->hasAddressTaken(); }))
    for (Function &F : M)
      for (CallBase *Call : instructionsOf<CallBase>(F))
        if (Call->isIndirectCall())
          Readers.insert(&F);
  addCallers(Readers);
  return Readers;
}

static bool mayHoldSecrets(Function &F) {
  return modeOf(F) == Mode::ConstantTime &&
         (touchesWideValues(F) || isWordArithmetic(F) ||
          any_of(instructions(F), isLeftToDivide));
}

void separateModes(Module &M) {
  if (none_of(M, hasMode))
    return;
  for (Function *F : findReaders(M, mayHoldSecrets))
    if (modeOf(*F) == Mode::VariableTime)
      setMode(*F, Mode::ConstantTime);
  FunctionSet Readers = findReaders(
      M, [](Function &F) { return mayHoldSecrets(F) || hasKernels(F); });
  for (Function &F : M) {
    bool IsOff = modeOf(F) == Mode::Off;
    for (CallBase *Call : instructionsOf<CallBase>(F)) {
      Function *Callee = Call->getCalledFunction();
      bool CallsOff = Callee && modeOf(*Callee) == Mode::Off;
      bool MayCallReader =
          Callee ? Readers.contains(Callee) : Call->isIndirectCall();
      if (IsOff ? MayCallReader && !CallsOff : CallsOff) {
        Call->removeFnAttr(Attribute::AlwaysInline);
        Call->setIsNoInline();
      }
    }
  }
}

/// At a link, callers from other files may inline what is to have versions.
static void requestVersions(Module &M) {
  FunctionSet Asking;
  for (Function &F : functionsOf(M))
    if (options().Dispatch || F.hasFnAttribute(Dispatches))
      Asking.insert(&F);
  addCallers(Asking);
  for (Function *F : Asking)
    F->addFnAttr(Dispatches);
}

void assignModes(Module &M, Diagnostics &Report) {
  requestVersions(M);
  DenseMap<Function *, Mode> Annotated = readAnnotations(M);
  Mode Default =
      options().VariableTime ? Mode::VariableTime : Mode::ConstantTime;
  for (Function &F : functionsOf(M)) {
    // A linker keeps the modes that the compiler gave.
    Mode Wanted = Annotated.contains(&F) ? Annotated[&F] : Default;
    if (!hasMode(F) && Wanted != Mode::ConstantTime)
      setMode(F, Wanted);
    if (modeOf(F) == Mode::Off)
      continue;
    for (Instruction &I : instructions(F))
      if (I.isIntDivRem() && isPublic(I))
        markPublic(I);
    refuseOversized(F, Report);
  }
}

void leaveUnsupportedTargets(Module &M, Diagnostics &Report) {
  for (Function &F : functionsOf(M))
    if (!Target::of(F).canLower()) {
      if (touchesWideValues(F))
        checkConstantTime(F, Report);
      setMode(F, Mode::Off);
    }
}

} // namespace modfold
