#include "modfold/Prepare/Repair/Repair.h"
#include "modfold/Analysis/Secrecy.h"
#include "modfold/IR/Functions.h"
#include "modfold/IR/Modes.h"
#include "modfold/IR/Operations.h"
#include "modfold/IR/Wide.h"
#include "modfold/Prepare/Binary/Recognise.h"
#include "modfold/Prepare/Calls/Calls.h"
#include "modfold/Prepare/Prepare.h"
#include "modfold/Prepare/Repair/Choices.h"
#include "modfold/Prepare/Repair/Exits.h"
#include "modfold/Prepare/Repair/Spellings.h"
#include "modfold/Prepare/Repair/Tables.h"
#include "modfold/Prepare/Repair/Wipers.h"
#include "modfold/Prepare/Repair/Writes.h"
#include "modfold/Prepare/Secrets/Marks.h"
#include "modfold/Prepare/Secrets/Repairs.h"
#include "modfold/Prepare/WordModuli.h"
#include "modfold/Target/Target.h"
#include "llvm/ADT/PostOrderIterator.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"

using namespace llvm;

#define DEBUG_TYPE "modfold-repair"

namespace modfold {

DEBUG_COUNTER(Counter, DEBUG_TYPE, "Which functions are repaired");

/// Each round goes one call deeper with a pointer that depends on a secret.
/// What a marked secret still reaches after the last is an error.
static constexpr unsigned MaxRounds = 24, MaxRoundsWithMarks = 100;

bool hasFieldWords(Module &M) {
  if (any_of(functionsOf(M), hasBinaryFields))
    return true;
  return mayHaveFieldValues(M) && Secrecy(M).hasWordModuli();
}

bool hasFieldArithmetic(Module &M) {
  return hasMarks(M) || hasWideArithmetic(M) || hasFieldWords(M);
}

namespace {

struct Leaks {
  Function *F;
  SmallVector<Lookup> Lookups;
  SmallVector<Choice> Choices;
};

} // namespace

/// A value, or the place that it was loaded from.
static std::pair<Value *, int64_t> originOf(Value *V) {
  V = without<ZExtInst, SExtInst, TruncInst>(V);
  int64_t Offset = 0;
  if (auto *Load = dyn_cast<LoadInst>(V))
    V = GetPointerBaseWithConstantOffset(Load->getPointerOperand(), Offset,
                                         Load->getDataLayout());
  return {V, Offset};
}

/// As in m ? x % m : 0. The length of a modulus is public.
static bool guardsModulus(BasicBlock &Block) {
  auto *Test = dyn_cast<ICmpInst>(conditionOf(Block));
  if (!Test || !Test->isEquality() || !isa<BranchInst>(Block.getTerminator()) ||
      constantValue(Test->getOperand(1)) != BigInt(0))
    return false;
  BasicBlock *Arm = Block.getTerminator()->getSuccessor(Test->getPredicate() ==
                                                        CmpInst::ICMP_EQ);
  for (Instruction &I : *Arm)
    if (I.mayWriteToMemory() || I.isIntDivRem())
      return I.isIntDivRem() &&
             originOf(I.getOperand(1)) == originOf(Test->getOperand(0));
  return false;
}

/// MemorySanitizer would report the idle arm of a repair, and the padding that
/// passes through a wipe.
static bool isProtected(const Function &F) {
  return modeOf(F) == Mode::ConstantTime && keepsConstantTime(F) &&
         !F.hasFnAttribute(Attribute::SanitizeMemory);
}

/// Callees come first, so that a copy of one is already repaired.
static SmallVector<Function *> repairable(Module &M, const Secrecy &Levels) {
  if (!(Levels.hasFieldValues() || hasMarks(M)) || !options().Repair)
    return {};
  SmallVector<Function *> Functions = calleesFirst(M);
  erase_if(Functions, [](Function *F) {
    return !isProtected(*F) || callsSetjmp(*F) || F->isPresplitCoroutine();
  });
  return Functions;
}

static std::vector<Leaks> findLeaks(Module &M, Secrecy &Levels) {
  std::vector<Leaks> All;
  for (Function *F : repairable(M, Levels)) {
    Leaks Found{F};
    findLookups(*F, Levels, Found.Lookups);
    for (BasicBlock *Block : ReversePostOrderTraversal<Function *>(F))
      if (Value *Condition = conditionOf(*Block);
          Condition && Levels.isProtected(Condition) &&
          (Levels.of(Condition) == Level::Secret || !guardsModulus(*Block)))
        Found.Choices.push_back({Block->getTerminator(),
                                 Levels.of(Condition) == Level::Field,
                                 Levels.of(Condition) == Level::Secret,
                                 Levels.flow().endsLoop(*Block)});
    if (!Found.Lookups.empty() || !Found.Choices.empty())
      All.push_back(std::move(Found));
  }
  return All;
}

static bool repairOnce(Module &M, MutableArrayRef<Leaks> All, Secrecy &Levels,
                       Objects &Memory, Diagnostics &Report) {
  bool Changed = false;
  for (Leaks &Each : All)
    Changed |= respellExits(*Each.F, Each.Choices, [&](Value *V) {
      return Levels.of(V) == Level::Field;
    });
  if (Changed)
    return true;
  recordPieces(M, Levels);
  // An arm may call any function, so all the scans come first.
  for (Leaks &Each : All)
    for (Lookup &Wanted : Each.Lookups)
      Changed |=
          DebugCounter::shouldExecute(Counter) && repairLookup(Wanted, Memory);
  Speculation Runner(Memory), Trusting(Memory, /*Trusts=*/true);
  for (Leaks &Each : All)
    if (!Each.Choices.empty() && DebugCounter::shouldExecute(Counter)) {
      Changed |=
          delayExits(*Each.F, Each.Choices, Trusting) ||
          delayExits(*Each.F, Each.Choices, Runner) ||
          flattenChoices(*Each.F, Each.Choices, Runner, Trusting, Report) ||
          (hasMarks(M) && joinExits(*Each.F, Each.Choices, Trusting));
      Runner.forget(*Each.F);
      Trusting.forget(*Each.F);
    }
  Changed |= Runner.hasChanged() || Trusting.hasChanged();
  Changed |= Memory.consultCallers(M);
  forgetPieces(M);
  return Changed;
}

static bool inlineRanges(ArrayRef<Leaks> All) {
  bool Changed = false;
  for (const Leaks &Left : All)
    if (Function &F = *Left.F; F.isDiscardableIfUnused() && isAccessor(F) &&
                               walksRange(F, Left.Choices) &&
                               any_of(F.args(), [](Argument &End) {
                                 return any_of(End.users(), IsaPred<ICmpInst>);
                               }))
      for (CallBase *Call : callsOf(F))
        Changed |= forceInline(*Call);
  return Changed;
}

/// The guard of a loop, and an index from a length, are seldom secret.
static void reportLeaks(const Leaks &Left, Diagnostics &Report) {
  for (const Choice &Each : Left.Choices)
    if (Each.Branch && Each.Why && !Each.IsSecret &&
        (Each.IsOnFieldValue || *Each.Why != UnknownLength))
      Report.noticed(*cast<Instruction>(Each.Branch), "Branch",
                     "this choice keeps its branch, because it " + *Each.Why +
                         "; if the condition is secret, compute both values "
                         "before choosing");
  for (const Lookup &Each : Left.Lookups)
    if (Each.User && Each.Why && !Each.IsSecret)
      Report.noticed(
          *cast<Instruction>(Each.User), "Address",
          "this address depends on data, and stays so because it " + *Each.Why +
              "; if the data is secret, read every candidate before choosing");
}

/// Whether the back end might branch for \p I, or call a routine that does.
static bool needsHardening(const Instruction &I, const Secrecy &Levels,
                           Stage Now) {
  if (isWide(&I) || any_of(I.operands(), isWide) ||
      !(I.getType()->isIntOrIntVectorTy() ||
        (isa<SelectInst>(I) && I.getType()->isFPOrFPVectorTy())))
    return false;
  // LLVM may make a choice of any of these.
  if (Levels.of(&I) == Level::Secret &&
      (isa<ICmpInst>(I) || I.isArithmeticShift() ||
       I.getType()->isIntegerTy(1)))
    return true;
  if (isa<SelectInst>(I))
    return Levels.isProtected(I.getOperand(0)) &&
           !isa<Constant>(I.getOperand(0));
  if (isa<IntrinsicInst>(I))
    return Levels.isProtected(&I) && !I.mayReadOrWriteMemory() &&
           (mayBranchOnShortWords(I) ||
            !is_contained({Intrinsic::bswap, Intrinsic::fshl, Intrinsic::fshr},
                          cast<IntrinsicInst>(I).getIntrinsicID()));
  // Clang extends a condition just to store it, and LLVM will undo most of
  // that.
  if (Now == Stage::Source || !Levels.isProtected(&I))
    return false;
  return (isa<ZExtInst, SExtInst>(I) &&
          I.getOperand(0)->getType()->isIntegerTy(1)) ||
         mayBranchOnShortWords(I);
}

static void markWordArithmetic(Module &M, const Secrecy &Levels, Stage Now) {
  for (Function &F : functionsOf(M))
    if (any_of(instructions(F), [&](Instruction &I) {
          return dividesWord(I) ||
                 (modeOf(F) == Mode::ConstantTime && options().Repair &&
                  needsHardening(I, Levels, Now));
        }))
      markAsWordArithmetic(F);
}

/// Hardening cannot tell such a choice from the public ones between addresses.
static SmallVector<SelectInst *> choicesOfPointers(Module &M,
                                                   const Secrecy &Levels) {
  SmallVector<SelectInst *> Choices;
  for (Function &F : functionsOf(M))
    if (getsRepairs(F))
      for (SelectInst *Select : instructionsOf<SelectInst>(F))
        if (Select->getType()->isPointerTy() &&
            Levels.isProtected(Select->getCondition()))
          Choices.push_back(Select);
  return Choices;
}

static void mask(SelectInst &Choice) {
  IRBuilder<> B(&Choice);
  Choice.replaceAllUsesWith(
      Piece{0, Choice.getType(), /*IsField=*/false}.choose(
          B, Choice.getCondition(), Choice.getTrueValue(),
          Choice.getFalseValue()));
  Choice.eraseFromParent();
}

static void markWipers(Module &M, const Secrecy &Levels) {
  for (Function *F : findWipers(M, Levels))
    if (isProtected(*F)) {
      // Its frame must be dead when it returns.
      F->addFnAttr(WipesStack);
      F->removeFnAttr(Attribute::AlwaysInline);
      F->addFnAttr(Attribute::NoInline);
    }
}

/// Code that opts out may be inlined into code that does not, and a public mark
/// may be lost. So each such condition and index says that it is public, until
/// the last repair is over.
static void declarePublic(Module &M, Secrecy &Levels) {
  SmallVector<Use *> Deciders;
  for (Function &F : functionsOf(M)) {
    bool OptsOut = modeOf(F) == Mode::VariableTime && !options().VariableTime;
    if (!OptsOut && !hasMarks(M))
      continue;
    for (Instruction &I : instructions(F)) {
      bool Chooses = I.isTerminator()
                         ? conditionOf(*I.getParent()) &&
                               !Levels.flow().endsLoop(*I.getParent())
                         : isa<SelectInst>(I) && I.getType()->isPointerTy();
      if (Chooses &&
          ((OptsOut && Levels.isProtected(I.getOperand(0))) ||
           (Levels.isExcused(I.getOperand(0)) && Levels.hasFieldValues())))
        Deciders.push_back(&I.getOperandUse(0));
      if (isa<GetElementPtrInst>(I) && Levels.holdsWideResidues(&I))
        for (Use &Index : drop_begin(I.operands()))
          if (Index->getType()->isIntegerTy() &&
              ((OptsOut && Levels.of(Index) != Level::Public) ||
               Levels.isExcused(Index)))
            Deciders.push_back(&Index);
    }
  }
  for (Use *U : Deciders) {
    IRBuilder<> B(cast<Instruction>(U->getUser()));
    U->set(createPublic(B, *U));
  }
}

/// Returns whether that changed anything, after which the marks are stale.
static bool prepareSecrets(Module &M, const Secrets &Marks,
                           Diagnostics &Report) {
  if (separateContexts(M, Marks))
    return true;
  bool Changed = false;
  for (Function &F : functionsOf(M))
    Changed |=
        Marks.heldBy(F) && options().Repair && respellSecrets(F, Marks, Report);
  return Changed;
}

/// An original that is no longer called would still count as a caller.
static void eraseOrphans(Module &M) {
  for (bool Changed = true; std::exchange(Changed, false);)
    for (Function &F : make_early_inc_range(M))
      if (F.use_empty() &&
          (F.hasLocalLinkage() ? !F.hasComdat()
                               : hasMarks(M) && F.hasLinkOnceODRLinkage() &&
                                     (!F.hasComdat() ||
                                      F.getComdat()->getUsers().size() == 1))) {
        F.eraseFromParent();
        Changed = true;
      }
}

namespace {

/// All that is known of a module's values, until it changes.
struct Knowledge {
  std::optional<Secrets> Marks;
  std::optional<Secrecy> Levels;

  void learn(Module &M, Stage Now, Diagnostics &Report) {
    Levels.reset();
    while (hasMarks(M) &&
           prepareSecrets(M, Marks.emplace(M, Now == Stage::Source), Report))
      eraseOrphans(M);
    Levels.emplace(M, Marks ? &*Marks : nullptr);
  }
};

} // namespace

static void reportSecrets(Module &M, ArrayRef<Leaks> All, const Secrets &Marks,
                          Diagnostics &Report) {
  reportBreaches(Marks, Report);
  for (Function &F : M) {
    if (!Marks.heldBy(F) || !options().Repair)
      continue;
    const Leaks *Left =
        find_if(All, [&](const Leaks &Each) { return Each.F == &F; });
    if (!keepsConstantTime(F) || callsSetjmp(F) || F.isPresplitCoroutine())
      reportSecret(Marks, F.front().front(), nullptr,
                   keepsConstantTime(F)
                       ? "secrets cannot be followed through setjmp or a "
                         "coroutine; handle them in a function of their own"
                       : "secrets cannot be kept constant time on this target, "
                         "with these features; define MODFOLD_UNCHECKED to "
                         "build without the promise",
                   Report);
    else if (Left == All.end())
      reportSecrets(F, Marks, {}, {}, Report);
    else
      reportSecrets(F, Marks, Left->Choices, Left->Lookups, Report);
  }
}

/// The functions that a closer look may help at -O0. A variable that points to
/// residues may hide a choice.
static FunctionSet stillLeaking(Module &M, ArrayRef<Leaks> All,
                                Secrecy &Levels) {
  FunctionSet Functions;
  for (const Leaks &Left : All)
    if (!Left.Lookups.empty() || walksRange(*Left.F, Left.Choices) ||
        any_of(Left.Choices, [](const Choice &Each) {
          return Each.head() && !Each.EndsLoop;
        }))
      Functions.insert(Left.F);
  for (Function *F : repairable(M, Levels))
    if (F->hasOptNone() &&
        any_of(instructionsOf<LoadInst>(*F), [&](LoadInst *Load) {
          return Load->getType()->isPointerTy() &&
                 isa<AllocaInst>(
                     getUnderlyingObject(Load->getPointerOperand())) &&
                 Levels.holdsWideResidues(Load);
        }))
      Functions.insert(F);
  return Functions;
}

void repair(Module &M, Stage Now, ModuleAnalysisManager &AM) {
  Diagnostics &Report = lasting<Diagnostics>(M, AM);
  Knowledge Known;
  Known.learn(M, Now, Report);
  bool Respelt = false;
  for (Function *F : repairable(M, *Known.Levels))
    Respelt |= respellLeaks(*F, *Known.Levels);
  if (Respelt)
    Known.learn(M, Now, Report);
  Objects Memory(Now == Stage::Source);
  std::vector<Leaks> All;
  for (unsigned Round = 1;; ++Round) {
    All = findLeaks(M, *Known.Levels);
    bool Changed =
        !All.empty() && repairOnce(M, All, *Known.Levels, Memory, Report);
    LLVM_DEBUG(dbgs() << "Round " << Round << " had leaks in " << All.size()
                      << " functions\n");
    Changed = Changed || inlineRanges(All);
    if (!Changed && Now == Stage::Source && !hasMarks(M) &&
        any_of(M, std::mem_fn(&Function::hasOptNone)))
      Changed = openAccessors(M, stillLeaking(M, All, *Known.Levels), AM);
    bool IsLast =
        !Changed || Round == (hasMarks(M) ? MaxRoundsWithMarks : MaxRounds);
    for (const Leaks &Left : All)
      if (IsLast && Now == Stage::Inlined &&
          (Left.F->hasNUsesOrMore(1) || isCalledFromOutside(*Left.F)))
        reportLeaks(Left, Report);
    if (Changed) {
      All.clear();
      eraseOrphans(M);
      Known.learn(M, Now, Report);
    }
    if (IsLast)
      break;
  }
  Secrecy &Levels = *Known.Levels;
  bool Retires = Known.Marks && Now == Stage::Source;
  if (Retires)
    reportSecrets(M, All, *Known.Marks, Report);
  markWordArithmetic(M, Levels, Now);
  if (Now == Stage::Source) {
    markWipers(M, Levels);
    declarePublic(M, Levels);
  }
  if (Retires)
    retireMarks(M, *Known.Marks);
  SmallVector<SelectInst *> Pointers;
  if (Now == Stage::Inlined)
    Pointers = choicesOfPointers(M, Levels);
  takeWordModuli(Levels.takenDivisions(), Now, Report);
  for (SelectInst *Choice : Pointers)
    mask(*Choice);
}

} // namespace modfold
