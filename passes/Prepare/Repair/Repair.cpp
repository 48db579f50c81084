#include "modfold/Prepare/Repair/Repair.h"
#include "modfold/Analysis/Secrecy.h"
#include "modfold/IR/Functions.h"
#include "modfold/IR/Modes.h"
#include "modfold/IR/Operations.h"
#include "modfold/IR/Wide.h"
#include "modfold/Prepare/Binary/Recognise.h"
#include "modfold/Prepare/Repair/Choices.h"
#include "modfold/Prepare/Repair/Tables.h"
#include "modfold/Prepare/Repair/Writes.h"
#include "modfold/Prepare/WordModuli.h"
#include "modfold/Target/Target.h"
#include "llvm/ADT/PostOrderIterator.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"

using namespace llvm;

#define DEBUG_TYPE "modfold-repair"

namespace modfold {

DEBUG_COUNTER(Counter, DEBUG_TYPE, "Which functions are repaired");

/// Each round goes one call deeper with a pointer that depends on a secret.
static constexpr unsigned MaxRounds = 12;

bool hasFieldWords(Module &M) {
  if (any_of(functionsOf(M), hasBinaryFields))
    return true;
  return mayHaveFieldValues(M) && Secrecy(M).hasWordModuli();
}

bool hasFieldArithmetic(Module &M) {
  return hasWideArithmetic(M) || hasFieldWords(M);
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
  while (isa<ZExtInst, SExtInst, TruncInst>(V))
    V = cast<CastInst>(V)->getOperand(0);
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

/// Callees come first, so that a copy of one is already repaired.
static std::vector<Leaks> findLeaks(Module &M, Secrecy &Levels) {
  std::vector<Leaks> All;
  if (!Levels.hasFieldValues())
    return All;
  for (Function *F : calleesFirst(M)) {
    if (modeOf(*F) != Mode::ConstantTime || !keepsConstantTime(*F) ||
        callsSetjmp(*F) || F->isPresplitCoroutine())
      continue;
    Leaks Found{F};
    findLookups(*F, Levels, Found.Lookups);
    for (BasicBlock *Block : ReversePostOrderTraversal<Function *>(F))
      if (Value *Condition = conditionOf(*Block);
          Condition && Levels.isProtected(Condition) && !guardsModulus(*Block))
        Found.Choices.push_back(
            {Block->getTerminator(), Levels.of(Condition) == Level::Field});
    if (!Found.Lookups.empty() || !Found.Choices.empty())
      All.push_back(std::move(Found));
  }
  return All;
}

static bool repairOnce(Module &M, MutableArrayRef<Leaks> All, Objects &Memory,
                       Diagnostics &Report) {
  bool Changed = false;
  // An arm may call any function, so all the scans come first.
  for (Leaks &Each : All)
    for (Lookup &Wanted : Each.Lookups)
      Changed |=
          DebugCounter::shouldExecute(Counter) && repairLookup(Wanted, Memory);
  Speculation Runner(Memory);
  for (Leaks &Each : All)
    if (!Each.Choices.empty() && DebugCounter::shouldExecute(Counter)) {
      Changed |= flattenChoices(*Each.F, Each.Choices, Runner, Report);
      Runner.forget(*Each.F);
    }
  Changed |= Runner.hasChanged();
  return Memory.consultCallers(M) || Changed;
}

/// The guard of a loop, and an index from a length, are seldom secret.
static void reportLeaks(const Leaks &Left, Diagnostics &Report) {
  for (const Choice &Each : Left.Choices)
    if (Each.Branch && Each.Why &&
        (Each.IsOnFieldValue || *Each.Why != UnknownLength))
      Report.noticed(*cast<Instruction>(Each.Branch), "Branch",
                     "this choice keeps its branch, because it " + *Each.Why +
                         "; if the condition is secret, compute both values "
                         "before choosing");
  for (const Lookup &Each : Left.Lookups)
    if (Each.User && Each.Why)
      Report.noticed(
          *cast<Instruction>(Each.User), "Address",
          "this address depends on data, and stays so because it " + *Each.Why +
              "; if the data is secret, read every candidate before choosing");
}

/// Whether the back end might branch for \p I, or call a routine that does.
static bool needsHardening(const Instruction &I, const Secrecy &Levels,
                           Stage Now) {
  if (isWide(&I) || any_of(I.operands(), isWide) ||
      !I.getType()->isIntOrIntVectorTy())
    return false;
  if (isa<SelectInst>(I))
    return Levels.isProtected(I.getOperand(0)) &&
           !isa<Constant>(I.getOperand(0));
  if (isa<IntrinsicInst>(I))
    return Levels.isProtected(&I) && !I.mayReadOrWriteMemory() &&
           !is_contained({Intrinsic::bswap, Intrinsic::fshl, Intrinsic::fshr},
                         cast<IntrinsicInst>(I).getIntrinsicID());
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
          return dividesWord(I) || (modeOf(F) == Mode::ConstantTime &&
                                    needsHardening(I, Levels, Now));
        }))
      markAsWordArithmetic(F);
}

/// A helper that only wipes, such as a destructor, does so for its caller.
static void markWipers(Module &M, const Secrecy &Levels) {
  FunctionSet Wipers, Holders;
  for (Function &F : M)
    if (any_of(instructions(F), [](Instruction &I) {
          return isa<CallBase>(I) && isWipe(cast<CallBase>(I));
        }))
      Wipers.insert(&F);
  for (Function &F : M)
    if (!Wipers.empty() && any_of(instructions(F), [&](Instruction &I) {
          return Levels.of(&I) == Level::Field;
        }))
      Holders.insert(&F);
  addCallers(Holders);
  for (unsigned Next = 0; Next < Wipers.size(); ++Next) {
    Function &F = *Wipers[Next];
    if (!Holders.contains(&F)) {
      for (User *U : F.users())
        if (auto *Call = dyn_cast<CallBase>(U))
          Wipers.insert(Call->getFunction());
    } else if (modeOf(F) == Mode::ConstantTime && keepsConstantTime(F)) {
      // Its frame must be dead when it returns.
      F.addFnAttr(WipesStack);
      F.removeFnAttr(Attribute::AlwaysInline);
      F.addFnAttr(Attribute::NoInline);
    }
  }
}

/// Code that opts out may be inlined into code that does not. So it says of
/// each condition and index that it is public, until the last repair is over.
static void declarePublic(Module &M, Secrecy &Levels) {
  SmallVector<Use *> Deciders;
  for (Function &F : functionsOf(M)) {
    if (modeOf(F) != Mode::VariableTime)
      continue;
    for (Instruction &I : instructions(F)) {
      bool Chooses = I.isTerminator()
                         ? conditionOf(*I.getParent()) &&
                               !Levels.flow().endsLoop(*I.getParent())
                         : isa<SelectInst>(I) && I.getType()->isPointerTy();
      if (Chooses && Levels.isProtected(I.getOperand(0)))
        Deciders.push_back(&I.getOperandUse(0));
      if (isa<GetElementPtrInst>(I) && Levels.holdsWideResidues(&I))
        for (Use &Index : drop_begin(I.operands()))
          if (Index->getType()->isIntegerTy() &&
              Levels.of(Index) != Level::Public)
            Deciders.push_back(&Index);
    }
  }
  for (Use *U : Deciders) {
    IRBuilder<> B(cast<Instruction>(U->getUser()));
    U->set(createPublic(B, *U));
  }
}

/// An original that is no longer called would still count as a caller.
static void eraseOrphans(Module &M) {
  for (bool Changed = true; std::exchange(Changed, false);)
    for (Function &F : make_early_inc_range(M))
      if (F.hasLocalLinkage() && F.use_empty() && !F.hasComdat()) {
        F.eraseFromParent();
        Changed = true;
      }
}

void repair(Module &M, Stage Now, Diagnostics &Report) {
  std::optional<Secrecy> Levels(M);
  Objects Memory;
  for (unsigned Round = 1;; ++Round) {
    std::vector<Leaks> All = findLeaks(M, *Levels);
    if (All.empty())
      break;
    recordPieces(M, *Levels);
    bool Changed = repairOnce(M, All, Memory, Report);
    LLVM_DEBUG(dbgs() << "Round " << Round << " had leaks in " << All.size()
                      << " functions\n");
    forgetPieces(M);
    bool IsLast = !Changed || Round == MaxRounds;
    for (const Leaks &Left : All)
      if (IsLast && Now == Stage::Inlined)
        reportLeaks(Left, Report);
    if (Changed) {
      eraseOrphans(M);
      Levels.emplace(M);
    }
    if (IsLast)
      break;
  }
  markWordArithmetic(M, *Levels, Now);
  if (Now == Stage::Source)
    markWipers(M, *Levels);
  if (Now == Stage::Source && !options().VariableTime)
    declarePublic(M, *Levels);
  takeWordModuli(Levels->takenDivisions(), Now, Report);
}

} // namespace modfold
