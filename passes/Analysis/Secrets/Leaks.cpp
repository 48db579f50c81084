#include "modfold/Analysis/Secrets/Leaks.h"
#include "modfold/Analysis/DataFlow.h"
#include "modfold/IR/Functions.h"
#include "modfold/IR/Operations.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/Analysis/ValueTracking.h"

using namespace llvm;

namespace modfold {

static bool computesWithFloats(const Instruction &I) {
  auto IsFloat = [](const Value *V) {
    return V->getType()->isFPOrFPVectorTy();
  };
  bool Computes = isa<BinaryOperator, CmpInst, IntrinsicInst>(I) ||
                  (isa<CastInst>(I) && !isa<BitCastInst>(I));
  return Computes && (IsFloat(&I) || any_of(I.operand_values(), IsFloat));
}

static void visitCall(CallBase &Call,
                      function_ref<void(Value *, Exposure)> Visit) {
  Routine Kind = routineOf(Call);
  if (Call.isIndirectCall())
    Visit(Call.getCalledOperand(), Exposure::Address);
  if (Kind == Routine::Compare)
    Visit(&Call, Exposure::Comparison);
  bool IsKnown =
      Kind != Routine::Unknown || isWipe(Call) || isDeclassification(&Call);
  bool IsOperation = (isa<IntrinsicInst>(Call) || Call.isInlineAsm()) &&
                     !Call.onlyAccessesInaccessibleMemory() &&
                     !isAssumeLikeIntrinsic(&Call);
  for (auto [Index, Given] : enumerate(Call.args())) {
    Type *Ty = Given->getType();
    bool IsFollowed = Ty->isPtrOrPtrVectorTy() &&
                      (IsKnown || IsOperation || Call.isByValArgument(Index));
    // A mask chooses the addresses that are touched.
    bool IsMask = IsOperation && Ty->isVectorTy() && Ty->isIntOrIntVectorTy(1);
    if (IsFollowed || IsMask)
      Visit(Given, Exposure::Address);
    else if (IsKnown && !(Kind == Routine::Fill && Index == 1))
      Visit(Given, Exposure::Length);
  }
}

void visitSinks(Instruction &I, function_ref<void(Value *, Exposure)> Visit) {
  if (Value *Condition =
          I.isTerminator() ? conditionOf(*I.getParent()) : nullptr)
    Visit(Condition, Exposure::Branch);
  else if (isa<IndirectBrInst>(I))
    Visit(I.getOperand(0), Exposure::Branch);
  else if (isa<LoadInst, StoreInst, AtomicRMWInst, AtomicCmpXchgInst>(I))
    Visit(I.getOperand(isa<StoreInst>(I)), Exposure::Address);
  else if (isa<AllocaInst>(I))
    Visit(I.getOperand(0), Exposure::Length);
  else if (I.isIntDivRem())
    for (Use &U : I.operands())
      Visit(U, U.getOperandNo() ? Exposure::Divisor : Exposure::Dividend);
  else if (computesWithFloats(I))
    for (Value *Operand : I.operand_values())
      Visit(Operand, Exposure::Float);
  else if (auto *Call = dyn_cast<CallBase>(&I))
    visitCall(*Call, Visit);
}

static void noteMark(const Mark *Is, LLVMContext &Context,
                     Diagnostics &Report) {
  if (Is && !Is->File.empty())
    Report.note(Context, {Is->File, Is->Line, Is->Column},
                (Is->Name.empty() ? "this" : "'" + Is->Name + "'") +
                    " is marked " + (Is->IsSecret ? "secret" : "public") +
                    " here");
}

static void noteCalls(const Context *Within, Diagnostics &Report) {
  constexpr unsigned MaxCalls = 6;
  for (unsigned Count = 0; Within->Caller && Count < MaxCalls;
       Within = Within->Caller, ++Count)
    Report.note(*Within->Site, "in this call of '" + sourceNameOf(*Within->F) +
                                   "' by '" + sourceNameOf(*Within->Caller->F) +
                                   "'");
}

/// The load or the call that brings \p Secret into its function, if any.
static Instruction *sourceOf(Value *Secret, const Context &Within) {
  SmallSetVector<Value *, 16> Parts;
  Parts.insert(Secret);
  for (unsigned Next = 0; Next < Parts.size(); ++Next) {
    auto *I = dyn_cast<Instruction>(Parts[Next]);
    if (!I || !Within.Values.lookup(I).From)
      continue;
    if (isa<LoadInst>(I) || (isa<CallBase>(I) && !isa<IntrinsicInst>(I) &&
                             pseudoCallName(I).empty()))
      return I;
    Parts.insert(I->value_op_begin(), I->value_op_end());
  }
  return nullptr;
}

void reportSecret(const Secrets &Marks, Instruction &At, Value *Secret,
                  const Twine &Message, Diagnostics &Report, Instruction *Noted,
                  const Twine &Note) {
  if (!Report.error(At, Message))
    return;
  if (Noted)
    Report.note(*Noted, Note);
  for (const Context *Within :
       Marks.contextsOf(*(Noted ? *Noted : At).getFunction()))
    if (const Mark *From =
            Secret ? Within->Values.lookup(Secret).From : Within->Holds) {
      Instruction *Source = Secret ? sourceOf(Secret, *Within) : nullptr;
      if (Source && Source->getDebugLoc() && At.getDebugLoc() &&
          Source->getDebugLoc().getLine() != At.getDebugLoc().getLine())
        Report.note(*Source, "the secret comes from here");
      noteCalls(Within, Report);
      return noteMark(From, At.getContext(), Report);
    }
}

static StringRef adviceFor(Exposure Is) {
  switch (Is) {
  case Exposure::Branch:
    return "this branch depends on a secret; compute both values and then "
           "choose, or declassify the condition";
  case Exposure::Address:
    return "this address depends on a secret; index an array of known size, so "
           "that it can be scanned";
  case Exposure::Length:
    return "this length depends on a secret; work on a public length, and "
           "choose the result afterwards";
  case Exposure::Dividend:
    return "this divides a secret in a way that cannot be repaired; use scalar "
           "integers, in a function that is not 'modfold.off'";
  case Exposure::Divisor:
    return "this divides by a secret in a way that cannot be repaired; use "
           "scalar integers, in a function that is not 'modfold.off'";
  case Exposure::Float:
    return "floating-point arithmetic on a secret may take varying time; use "
           "integers";
  case Exposure::Comparison:
    return "this comparison of secrets stops at the first difference; give it "
           "a public length";
  }
  llvm_unreachable("covered switch");
}

void reportLeak(const Secrets &Marks, Instruction &At, Value *Secret,
                Exposure Is, Diagnostics &Report) {
  reportSecret(Marks, At, Secret, adviceFor(Is), Report);
}

void reportBreaches(const Secrets &Marks, Diagnostics &Report) {
  for (const Context *Within : reverse(Marks.contexts()))
    for (const auto &[At, What] : Within->Breaches)
      if (What.Secret && Report.error(*At, What.Message)) {
        noteCalls(Within, Report);
        noteMark(What.Secret, At->getContext(), Report);
        noteMark(What.Public, At->getContext(), Report);
      }
}

} // namespace modfold
