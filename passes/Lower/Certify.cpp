#include "modfold/Lower/Certify.h"
#include "modfold/Analysis/Secrets/Leaks.h"
#include "modfold/IR/Certificates.h"
#include "modfold/IR/Functions.h"
#include "modfold/IR/Modes.h"
#include "modfold/IR/Operations.h"
#include "modfold/IR/Processor.h"
#include "modfold/Target/Respell.h"
#include "modfold/Target/Target.h"
#include "modfold/Timing/Instructions.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"

using namespace llvm;

namespace modfold {

static std::optional<std::string> objectionTo(CallBase &Call,
                                              const Secrets &Marks) {
  const auto &Assembly = *cast<InlineAsm>(Call.getCalledOperand());
  SmallVector<bool> IsAddress;
  unsigned Next = 0;
  for (const InlineAsm::ConstraintInfo &Each : Assembly.ParseConstraints())
    IsAddress.push_back(Each.hasArg() &&
                        !Marks.isSecret(Call.getArgOperand(Next++)) &&
                        !isDigit(Each.Codes.front().front()));
  return timing::objectionTo(Triple(Call.getModule()->getTargetTriple()),
                             Assembly.getAsmString(), [&](unsigned Operand) {
                               return Operand < IsAddress.size() &&
                                      IsAddress[Operand];
                             });
}

static void reportLeaks(Function &F, const Secrets &Marks,
                        Diagnostics &Report) {
  for (Instruction &I : instructions(F)) {
    visitSinks(I, [&](Value *V, Exposure Is) {
      // The back end multiplies, and the proof sees that it does.
      bool IsReciprocal =
          Is == Exposure::Dividend && isa<Constant>(I.getOperand(1));
      if (Marks.isSecret(V) && !IsReciprocal)
        reportLeak(Marks, I, V, Is, Report);
    });
    auto *Call = dyn_cast<CallBase>(&I);
    if (!Call || !Call->isInlineAsm() ||
        none_of(Marks.contextsOf(F), [&](const Context *Each) {
          return Each->Reads.lookup(Call).From;
        }))
      continue;
    if (std::optional<std::string> Why = objectionTo(*Call, Marks))
      reportSecret(Marks, I, nullptr,
                   "a secret enters this inline assembly, which " + *Why +
                       "; write it in C, or declassify its operands",
                   Report);
  }
}

namespace {

/// Walks back from each sink through plain arithmetic, which the proof can
/// follow, to the values that it must be told of.
class Certifier {
public:
  Certifier(Function &F, const Secrets &Marks) : F(F), Marks(Marks) {}
  void plan();
  void run();

private:
  void want(Value *V) {
    if (isa<Instruction, Argument>(V) && !Marks.isSecret(V) &&
        V->getType()->isSized() && !V->getType()->isScalableTy())
      Wanted.insert(V);
  }
  void wantOperands(Instruction &I);
  bool isFollowed(const Instruction &I) const;

  Function &F;
  const Secrets &Marks;
  SetVector<Value *> Wanted;
  SmallVector<Value *> Frontier;
  SmallVector<Use *> Undefined;
};

} // namespace

static bool isScalar(const Value *V) { return V->getType()->isIntOrPtrTy(); }

/// The back end may branch, or call a routine, for more than the sinks of IR.
void Certifier::wantOperands(Instruction &I) {
  visitSinks(I, [&](Value *V, Exposure Is) {
    if (Is != Exposure::Comparison)
      want(V);
  });
  auto *Call = dyn_cast<CallBase>(&I);
  bool IsPublic = !Marks.isSecret(&I);
  if (isa<SelectInst, ExtractElementInst, InsertElementInst>(I) ||
      I.isShift()) {
    Value *Chooser =
        I.getOperand(isa<SelectInst>(I) ? 0 : I.getNumOperands() - 1);
    if (isScalar(Chooser))
      want(Chooser);
  }
  if (auto *Rotation = dyn_cast<IntrinsicInst>(&I);
      Rotation && isScalar(&I) &&
      is_contained({Intrinsic::fshl, Intrinsic::fshr},
                   Rotation->getIntrinsicID()))
    want(I.getOperand(2));
  bool IsLong = isScalar(&I) && !F.getDataLayout().fitsInLegalInteger(
                                    I.getType()->getPrimitiveSizeInBits());
  bool WantsAll =
      IsPublic && (isa<ICmpInst>(I) ? isScalar(I.getOperand(0))
                                    : IsLong && isa<BinaryOperator>(I));
  if (auto *Intrinsic = dyn_cast<IntrinsicInst>(&I))
    WantsAll = IsPublic && !Intrinsic->isAssumeLikeIntrinsic() &&
               !isa<MemIntrinsic>(I) &&
               !(isa<WithOverflowInst>(I) &&
                 cast<WithOverflowInst>(I).getBinaryOp() != Instruction::Mul) &&
               !(Intrinsic->getCalledFunction()->isTargetIntrinsic() &&
                 I.getType()->isStructTy());
  else if (Call)
    WantsAll = Call->isIndirectCall() ||
               (Call->isInlineAsm() && objectionTo(*Call, Marks));
  for (Value *Operand : I.operand_values())
    if (WantsAll ||
        (Call && Call->isInlineAsm() && Operand->getType()->isPointerTy()))
      want(Operand);
}

bool Certifier::isFollowed(const Instruction &I) const {
  bool IsArithmetic =
      isa<BinaryOperator, CastInst, GetElementPtrInst, PHINode, SelectInst,
          ICmpInst, FreezeInst, MinMaxIntrinsic>(I) ||
      (isa<AllocaInst>(I) && cast<AllocaInst>(I).isStaticAlloca());
  // After a call, the proof knows nothing.
  bool MayCall =
      I.isIntDivRem() || (isa<BinaryOperator>(I) && mayBranchOnShortWords(I));
  return IsArithmetic && !MayCall &&
         all_of(I.operand_values(), [&](const Value *V) {
           return isScalar(V) && !Marks.isSecret(V);
         });
}

void Certifier::plan() {
  for (Instruction &I : instructions(F))
    wantOperands(I);
  for (unsigned Next = 0; Next < Wanted.size(); ++Next) {
    auto *I = dyn_cast<Instruction>(Wanted[Next]);
    if (!I || !isFollowed(*I)) {
      if (!isCertificate(Wanted[Next]))
        Frontier.push_back(Wanted[Next]);
      continue;
    }
    for (Use &U : I->operands()) {
      want(U);
      if (isa<UndefValue>(U))
        Undefined.push_back(&U);
    }
  }
}

void Certifier::run() {
  // Such a register holds whatever was there before.
  for (Use *U : Undefined)
    U->set(Constant::getNullValue(U->get()->getType()));
  for (Value *V : Frontier) {
    auto *I = dyn_cast<Instruction>(V);
    if (auto *Invoke = dyn_cast_or_null<InvokeInst>(I))
      SplitEdge(Invoke->getParent(), Invoke->getNormalDest());
    std::optional<BasicBlock::iterator> Place =
        I ? I->getInsertionPointAfterDef()
          : F.getEntryBlock().getFirstNonPHIOrDbgOrAlloca();
    if (!Place ||
        (isa_and_nonnull<CallInst>(I) && cast<CallInst>(I)->isMustTailCall()))
      continue;
    IRBuilder<> B((*Place)->getParent(), *Place);
    SmallVector<Use *> Uses(make_pointer_range(V->uses()));
    Value *Public = certify(B, V);
    for (Use *U : Uses)
      U->set(Public);
  }
}

/// A link optimises again, and must not move code into or out of the proof.
static void keepApart(Function &F) {
  F.removeFnAttr(Attribute::AlwaysInline);
  F.addFnAttr(Attribute::NoInline);
  F.addFnAttr("nooutline");
  for (Instruction &I : instructions(F))
    if (auto *Call = dyn_cast<CallBase>(&I);
        Call && !isa<IntrinsicInst>(Call) && !Call->isInlineAsm()) {
      Call->removeFnAttr(Attribute::AlwaysInline);
      Call->setIsNoInline();
    }
}

/// Whether \p F chooses a version, and hands it nothing secret but addresses.
static bool onlyChooses(Function &F, const Secrets &Marks) {
  return F.hasFnAttribute(ChoosesVersion) &&
         none_of(instructions(F),
                 [&](Instruction &I) { return Marks.isSecret(&I); }) &&
         none_of(F.args(), [&](Argument &Parameter) {
           return Marks.isSecret(&Parameter);
         });
}

static void requestWipes(const Secrets &Marks, Diagnostics &Report) {
  for (const Context *Each : Marks.contexts())
    if (Each->Holds && Each->F->hasFnAttribute(VersionFor))
      Each->F->addFnAttr(WipesStack, Entered);
  for (const Context *Entry : Marks.entries())
    if (Entry->Holds) {
      if (!onlyChooses(*Entry->F, Marks))
        Entry->F->addFnAttr(WipesStack, Entered);
    } else if (Entry->MeetsMark && !Entry->F->hasLocalLinkage() &&
               !Report.hasFailed())
      Report.verdict(*Entry->F, sourceNameOf(*Entry->F) +
                                    " is constant time: it handles no secret");
  // A caller may lack the instructions that clear its callee's registers.
  for (const Context *Each : Marks.contexts())
    if (Function &F = *Each->F; Each->Holds && Each->Caller &&
                                !F.hasFnAttribute(WipesStack) &&
                                featuresOf(F) != featuresOf(*Each->Caller->F))
      F.addFnAttr(WipesStack, Lowered);
}

void certifySecrets(Module &M, Diagnostics &Report) {
  if (!hasMarks(M))
    return;
  setHasMarks(M, false);
  // After an error, the secrets are still where that one found them.
  if (!Report.hasFailed()) {
    passLongIntegersInMemory(M);
    Secrets Marks(M, /*IsSource=*/false);
    std::vector<Certifier> Plans;
    for (Function &F : M)
      if (const Mark *Held = Marks.heldBy(F)) {
        reportLeaks(F, Marks, Report);
        Plans.emplace_back(F, Marks).plan();
        keepApart(F);
        keepToNEON(F);
        F.addFnAttr(ProofAttribute, (Held->File + ":" + Twine(Held->Line) +
                                     ":" + Twine(Held->Column))
                                        .str());
      }
    for_each(Plans, std::mem_fn(&Certifier::run));
    requestWipes(Marks, Report);
  }
  for (Function &F : M) {
    F.removeFnAttr(ContractAttribute);
    F.removeFnAttr(HoldsAttribute);
    if (Report.hasFailed()) {
      F.removeFnAttr(ProofAttribute);
      F.removeFnAttr(WipesStack);
    }
    for (Instruction &I : make_early_inc_range(instructions(F))) {
      if (markOfValue(&I))
        I.replaceAllUsesWith(I.getOperand(0));
      if (markOfValue(&I) || isDeclassification(&I))
        I.eraseFromParent();
    }
  }
  eraseUnusedPseudoIntrinsics(M);
}

} // namespace modfold
