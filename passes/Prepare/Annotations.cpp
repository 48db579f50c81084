#include "modfold/Prepare/Annotations.h"
#include "modfold/IR/Functions.h"
#include "modfold/IR/Modes.h"
#include "modfold/IR/Wide.h"
#include "modfold/Target/Target.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"

using namespace llvm;

namespace modfold {

static DenseMap<Function *, Mode> readAnnotations(Module &M) {
  DenseMap<Function *, Mode> Modes;
  GlobalVariable *List = M.getNamedGlobal("llvm.global.annotations");
  if (!List || !List->hasInitializer())
    return Modes;
  for (Value *Entry : List->getInitializer()->operands()) {
    auto *Fields = dyn_cast<ConstantStruct>(Entry);
    StringRef Text;
    if (!Fields || !getConstantStringInfo(Fields->getOperand(1), Text) ||
        !Text.starts_with("modfold."))
      continue;
    Value *Annotated = Fields->getOperand(0)->stripPointerCasts();
    auto *F = dyn_cast<Function>(Annotated);
    if (F && Text == "modfold.off")
      Modes[F] = Mode::Off;
    else if (F && Text == "modfold.variable_time")
      Modes.try_emplace(F, Mode::VariableTime);
    else
      M.getContext().emitError("modfold: '" + Annotated->getName() +
                               "' has the annotation '" + Text +
                               "', but only functions can be annotated, with " +
                               "'modfold.variable_time' or 'modfold.off'");
  }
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
  Report.fallback(*Found, "these operands are wider than the limit of " +
                              Twine(MaxOperandBits) +
                              " bits, so the function is left to LLVM");
  setMode(F, Mode::Off);
  // The compile has failed, but LLVM would go on to spend minutes on this.
  if (options().Strict) {
    F.dropAllReferences();
    new UnreachableInst(F.getContext(),
                        BasicBlock::Create(F.getContext(), "", &F));
  }
}

/// The functions into which constant-time arithmetic may be inlined.
static FunctionSet findSecretReaders(Module &M) {
  FunctionSet Readers;
  for (Function &F : M)
    if (modeOf(F) == Mode::ConstantTime && touchesWideValues(F))
      Readers.insert(&F);
  addCallers(Readers);
  // LLVM may find out where a pointer leads.
  if (any_of(Readers, [](Function *F) { return F->hasAddressTaken(); }))
    for (Function &F : M)
      for (Instruction &I : instructions(F))
        if (auto *Call = dyn_cast<CallBase>(&I); Call && Call->isIndirectCall())
          Readers.insert(&F);
  addCallers(Readers);
  return Readers;
}

static void separateModes(Module &M) {
  FunctionSet Readers = findSecretReaders(M);
  for (Function &F : M) {
    if (modeOf(F) == Mode::VariableTime && Readers.contains(&F))
      setMode(F, Mode::ConstantTime);
    bool IsOff = modeOf(F) == Mode::Off;
    for (Instruction &I : instructions(F)) {
      auto *Call = dyn_cast<CallBase>(&I);
      Function *Callee = Call ? Call->getCalledFunction() : nullptr;
      bool CallsOff = Callee && modeOf(*Callee) == Mode::Off;
      bool MayCallReader =
          Callee ? Readers.contains(Callee) : Call && Call->isIndirectCall();
      if (IsOff ? MayCallReader && !CallsOff : CallsOff) {
        Call->removeFnAttr(Attribute::AlwaysInline);
        Call->setIsNoInline();
      }
    }
  }
}

void assignModes(Module &M, Diagnostics &Report) {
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
      if (I.isIntDivRem() && I.getType()->getScalarSizeInBits() > NarrowBits &&
          isPublic(I))
        markPublic(I);
    refuseOversized(F, Report);
    if (!Target::of(F).canLower()) {
      if (touchesWideValues(F))
        checkConstantTime(F, Report);
      setMode(F, Mode::Off);
    }
  }
  if (any_of(M, hasMode))
    separateModes(M);
}

} // namespace modfold
