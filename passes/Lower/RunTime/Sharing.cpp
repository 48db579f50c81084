#include "modfold/Lower/RunTime/Sharing.h"
#include "modfold/Analysis/Storage.h"
#include "modfold/IR/Certificates.h"
#include "modfold/IR/Functions.h"
#include "modfold/IR/Loops.h"
#include "modfold/IR/Marks.h"
#include "modfold/IR/Modes.h"
#include "modfold/IR/Operations.h"
#include "modfold/IR/Signs.h"
#include "modfold/IR/Wide.h"
#include "modfold/Lower/RunTime/Procedures.h"
#include "modfold/Lower/RunTime/Reloads.h"
#include "modfold/Lower/RunTime/Setup.h"
#include "llvm/ADT/PostOrderIterator.h"
#include "llvm/Analysis/AliasAnalysis.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"
#include "llvm/Transforms/Utils/Local.h"
#include "llvm/Transforms/Utils/LoopUtils.h"
#include <map>

using namespace llvm;

namespace modfold {

/// Longer set-up is dearer to pass than calls can repay.
static constexpr unsigned MaxPassedBits = 1536;
/// The instructions between a parameter and its copy.
static constexpr unsigned MaxSteps = 6;

static User::op_range inputsOf(Instruction &I) {
  return isa<CallInst>(I) ? cast<CallInst>(I).args() : I.operands();
}

static bool isRunTimeCall(const Instruction &I) {
  return Procedure::of(&I) || (ringOp(&I) && ringOp(&I)->ModulusBits);
}

/// The source too may compute with a constant's remainder, and go on to divide
/// by it or to index with it.
static bool mayRunAnywhere(Instruction &I) {
  if (isRunTimeCall(I) || isCertificate(&I))
    return true;
  if (I.mayReadOrWriteMemory() || I.mayHaveSideEffects())
    return false;
  if (I.isIntDivRem() && !isSignedDivision(I))
    return isKnownNonZero(I.getOperand(1), I.getDataLayout());
  return !pseudoCallName(&I).empty() || isBarrier(I) ||
         isSafeToSpeculativelyExecute(&I);
}

static bool isSetup(Instruction &I, const SetupCode &Known) {
  auto IsKnown = [&](Value *V) {
    return Known.contains(dyn_cast<Instruction>(V));
  };
  if (isCopy(&I) ||
      (ringOp(&I) && ringOp(&I)->ModulusBits && ringOp(&I)->Quotient))
    return true;
  return (isRunTimeCall(I) || any_of(inputsOf(I), IsKnown)) &&
         all_of(inputsOf(I),
                [&](Value *V) { return isa<Constant>(V) || IsKnown(V); }) &&
         mayRunAnywhere(I);
}

/// Moves \p I out of each loop that defines none of its operands.
static void hoist(Instruction &I, DominatorTree &DT, LoopInfo &Loops) {
  while (Loop *L = Loops.getLoopFor(I.getParent())) {
    if (!L->hasLoopInvariantOperands(&I))
      return;
    BasicBlock *Preheader = L->getLoopPreheader();
    if (!Preheader && L->getHeader()->canSplitPredecessors() &&
        !L->getHeader()->isEHPad())
      Preheader = InsertPreheaderForLoop(L, &DT, &Loops, nullptr, false);
    if (!Preheader)
      return;
    I.moveBefore(*Preheader, Preheader->getTerminator()->getIterator());
  }
}

SetupCode shareSetup(Function &F) {
  DominatorTree DT(F);
  LoopInfo Loops(DT);
  SetupCode Code;
  SmallVector<Instruction *> Movable;
  std::map<std::pair<Type *, SmallVector<Value *, 4>>,
           SmallVector<Instruction *, 1>>
      Alike;
  for (BasicBlock *Block : ReversePostOrderTraversal<Function *>(&F))
    for (Instruction &I : make_early_inc_range(*Block)) {
      if (!isSetup(I, Code)) {
        // A loop may also convert a value that it does not change.
        if (isRunTimeCall(I) && ringOp(&I) && !ringOp(&I)->IsReady)
          Movable.push_back(&I);
        continue;
      }
      auto &Earlier =
          Alike[{I.getType(), SmallVector<Value *, 4>(I.operand_values())}];
      auto *Same = find_if(Earlier, [&](Instruction *Other) {
        return (isa<CallInst>(I) ? isa<CallInst>(Other)
                                 : Other->isIdenticalTo(&I)) &&
               !DT.findNearestCommonDominator(Other, &I)->isEHPad();
      });
      if (Same == Earlier.end()) {
        Earlier.push_back(&I);
        Code.insert(&I);
        Movable.push_back(&I);
        continue;
      }
      if (Instruction *Place = DT.findNearestCommonDominator(*Same, &I);
          Place != *Same)
        (*Same)->moveBefore(*Place->getParent(), Place->getIterator());
      if (auto *Call = dyn_cast<CallInst>(&I);
          Call && !Call->hasFnAttr(Attribute::Cold))
        cast<CallInst>(*Same)->removeFnAttr(Attribute::Cold);
      I.replaceAllUsesWith(*Same);
      I.eraseFromParent();
    }
  for (Instruction *I : Movable)
    hoist(*I, DT, Loops);
  return Code;
}

namespace {

/// The set-up of a function that follows from its parameters alone.
class PassedSetup {
public:
  PassedSetup(Function &F, const SetupCode &Code);
  /// Makes it parameters of a private copy, which the function's callers then
  /// call. Returns that copy, or null if there is no gain.
  Function *moveToCallers();

private:
  bool addStep(Value *V, unsigned Depth);
  bool repeatsArguments(CallBase &Call) const;
  void redirect(CallBase &Call, Function &Copy, bool IsInCopy);

  Function &F;
  SetupCode Steps;
  /// The steps that other code reads.
  SmallVector<Instruction *> Results;
  SmallPtrSet<Argument *, 2> Roots;
};

} // namespace

bool PassedSetup::addStep(Value *V, unsigned Depth) {
  if (auto *Parameter = dyn_cast<Argument>(V))
    Roots.insert(Parameter);
  auto *I = dyn_cast<Instruction>(V);
  if (!I || Steps.contains(I))
    return true;
  return Depth && I->getType()->isIntegerTy() && !isa<PHINode, CallBase>(I) &&
         !I->mayReadFromMemory() && isSafeToSpeculativelyExecute(I) &&
         all_of(I->operands(),
                [&](Value *Operand) { return addStep(Operand, Depth - 1); }) &&
         Steps.insert(I);
}

PassedSetup::PassedSetup(Function &F, const SetupCode &Code) : F(F) {
  for (Instruction *I : Code)
    if (all_of(inputsOf(*I),
               [&](Value *V) { return addStep(V, isCopy(I) ? MaxSteps : 0); }))
      Steps.insert(I);
  for (Instruction *I : Steps)
    if (Code.contains(I) && any_of(I->users(), [&](User *U) {
          return !Steps.contains(cast<Instruction>(U));
        }))
      Results.push_back(I);
}

/// Whether \p Call, which is recursive, passes on the parameters that matter.
bool PassedSetup::repeatsArguments(CallBase &Call) const {
  return all_of(Roots, [&](Argument *Root) {
    return Call.getArgOperand(Root->getArgNo()) ==
           Call.getFunction()->getArg(Root->getArgNo());
  });
}

void PassedSetup::redirect(CallBase &Call, Function &Copy, bool IsInCopy) {
  SmallVector<Value *> Arguments(Call.args());
  if (IsInCopy && repeatsArguments(Call)) {
    append_range(Arguments,
                 make_pointer_range(drop_begin(Copy.args(), F.arg_size())));
  } else {
    DenseMap<Value *, Value *> Made;
    for (Argument *Root : Roots)
      Made[Root] = Arguments[Root->getArgNo()];
    IRBuilder<> B(&Call);
    for (Instruction *Step : Steps) {
      Instruction *Clone = Step->clone();
      for (Use &Operand : Clone->operands())
        if (Value *New = Made.lookup(Operand))
          Operand = New;
      Made[Step] = B.Insert(Clone);
      Clone->setDebugLoc(Call.getDebugLoc());
    }
    for (Instruction *Result : Results)
      Arguments.push_back(Made.at(Result));
  }
  replaceCall(Call, Copy, Arguments);
}

Function *PassedSetup::moveToCallers() {
  auto CanRedirect = [&](Use &U) {
    auto *Call = dyn_cast<CallBase>(U.getUser());
    return Call && Call->isCallee(&U) && !Call->isMustTailCall() &&
           !isa<CallBrInst>(Call) &&
           Call->getFunctionType() == F.getFunctionType() &&
           modeOf(*Call->getFunction()) == modeOf(F) &&
           environmentOf(*Call->getFunction()) == environmentOf(F);
  };
  unsigned Bits = 0;
  for (Instruction *Result : Results)
    Bits += F.getDataLayout().getTypeSizeInBits(Result->getType());
  bool Recurs = any_of(F.uses(), [&](Use &U) {
    return CanRedirect(U) && cast<CallBase>(U.getUser())->getFunction() == &F &&
           repeatsArguments(*cast<CallBase>(U.getUser()));
  });
  if (Roots.empty() || all_of(Results, isCopy) || Bits > MaxPassedBits ||
      F.hasOptNone() || F.isVarArg() || hasMustTailCall(F) || !canCopy(F) ||
      !(Recurs || (isPrivate(F) && all_of(F.uses(), CanRedirect))))
    return nullptr;

  ValueToValueMapTy Map;
  Function *Copy = internalCopy(
      F, to_vector(map_range(Results, std::mem_fn(&Value::getType))), Map);
  SmallVector<WeakTrackingVH> Unused;
  for (auto [Result, Parameter] :
       zip_equal(Results, drop_begin(Copy->args(), F.arg_size()))) {
    Value *Own = Map[Result];
    Own->replaceAllUsesWith(&Parameter);
    Unused.emplace_back(Own);
  }
  RecursivelyDeleteTriviallyDeadInstructionsPermissive(Unused);
  for (CallBase *Call : callsOf(F))
    if (CanRedirect(Call->getCalledOperandUse()))
      redirect(*Call, *Copy, Call->getFunction() == Copy);
  return Copy;
}

/// Keeps the set-up of each modulus that a loop loads again and again.
static void guardReloads(Function &F, const SetupCode &Code,
                         FunctionAnalysisManager &FAM) {
  FAM.invalidate(F, PreservedAnalyses::none());
  SmallVector<std::pair<Instruction *, ReloadedModulus>, 1> Found;
  for (Instruction *I : Code)
    if (isCopy(I))
      if (auto Reloaded = ReloadedModulus::find(I->getOperand(0), *I,
                                                FAM.getResult<LoopAnalysis>(F),
                                                FAM.getResult<AAManager>(F)))
        Found.emplace_back(I, std::move(*Reloaded));
  for (ReloadedModulus &Reloaded : make_second_range(Found))
    Reloaded.watchWriters();
  for (auto &[Copy, Reloaded] : Found) {
    Reloaded.guard(*Copy);
    BasicBlock &Guarded = *Copy->getParent();
    for (Instruction *I : Code)
      if (I != Copy && !all_of(inputsOf(*I), IsaPred<Constant>) &&
          all_of(inputsOf(*I), [&](Value *V) {
            return isa<Constant>(V) ||
                   (isa<Instruction>(V) &&
                    cast<Instruction>(V)->getParent() == &Guarded);
          }))
        I->moveBefore(Guarded, Guarded.getTerminator()->getIterator());
  }
  for (ReloadedModulus &Reloaded : make_second_range(Found))
    Reloaded.keepResults();
}

void placeSetup(Module &M, FunctionAnalysisManager &FAM) {
  auto HasSetup = [](Function &F) {
    return any_of(instructions(F), [](Instruction &I) {
      return isCopy(&I) || isRunTimeCall(I);
    });
  };
  // What a mark says of a function's parameters would not cover new ones.
  if (!hasMarks(M))
    for (Function *F : calleesFirst(M)) {
      if (!HasSetup(*F))
        continue;
      EliminateUnreachableBlocks(*F);
      Function *Copy = PassedSetup(*F, shareSetup(*F)).moveToCallers();
      if (Copy && F->hasLocalLinkage() && F->use_empty() && !F->hasComdat()) {
        Copy->takeName(F);
        FAM.clear(*F, F->getName());
        F->eraseFromParent();
      }
    }
  for (Function &F : functionsOf(M))
    if (HasSetup(F)) {
      EliminateUnreachableBlocks(F);
      guardReloads(F, shareSetup(F), FAM);
      expandCopies(F);
    }
}

} // namespace modfold
