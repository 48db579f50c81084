#include "modfold/Prepare/Prepare.h"
#include "modfold/IR/Modes.h"
#include "modfold/IR/Operations.h"
#include "modfold/IR/Pass.h"
#include "modfold/IR/Wide.h"
#include "modfold/Prepare/Repair/Choices.h"
#include "llvm/ADT/PostOrderIterator.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Module.h"
#include "llvm/IR/PatternMatch.h"
#include "llvm/Transforms/Scalar/LoopLoadElimination.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"
#include "llvm/Transforms/Utils/Local.h"

using namespace llvm;
using namespace llvm::PatternMatch;

#define DEBUG_TYPE "modfold-prepare"

namespace modfold {

ALWAYS_ENABLED_STATISTIC(NumSimplified,
                         "Idioms spelt as selects, remainders or constants");
DEBUG_COUNTER(Counter, DEBUG_TYPE, "Which idioms are respelt");

/// Each round sees the ranges that the one before made provable.
static constexpr unsigned MaxRounds = 6;

static bool hasFieldValue(const Function &F) {
  return isWordArithmetic(F) ||
         any_of(instructions(F), [](const Instruction &I) {
           return isWide(&I) || isBinaryKernel(&I);
         });
}

/// Leaves room for a conversion on each edge where one may belong: after an
/// invoke, and on the way out of a loop.
static void tidyControlFlow(Function &F, FunctionAnalysisManager &FAM) {
  flattenShortChoices(F);
  FAM.invalidate(F, PreservedAnalyses::none());
  const LoopInfo &Loops = FAM.getResult<LoopAnalysis>(F);
  SmallVector<std::pair<Instruction *, unsigned>> Edges;
  for (BasicBlock &Block : F) {
    if (Block.getSinglePredecessor())
      FoldSingleEntryPHINodes(&Block);
    const Loop *L = Loops.getLoopFor(&Block);
    Instruction *Exit = Block.getTerminator();
    for (auto [Index, Next] : enumerate(successors(&Block)))
      if (isa<InvokeInst>(Exit)
              ? Index == 0 && Exit->getType()->isIntegerTy()
              : isa<BranchInst, SwitchInst>(Exit) && L && !L->contains(Next) &&
                    !Next->phis().empty())
        Edges.emplace_back(Exit, Index);
  }
  for (auto [Exit, Index] : Edges)
    SplitCriticalEdge(Exit, Index);
  FAM.invalidate(F, PreservedAnalyses::none());
}

/// They would count as exact uses.
static void removeDeadValues(Function &F) {
  // A repaired store to a temporary may go round a loop, and never be read.
  SetVector<Instruction *> Live;
  for (Instruction &I : instructions(F))
    if (!isWide(&I) || !wouldInstructionBeTriviallyDead(&I))
      Live.insert(&I);
  for (size_t Next = 0; Next < Live.size(); ++Next)
    for (Value *Part : Live[Next]->operands())
      if (isa<Instruction>(Part))
        Live.insert(cast<Instruction>(Part));
  SmallVector<WeakTrackingVH> Unused;
  for (Instruction &I : instructions(F))
    if (!Live.contains(&I)) {
      if (isa<PHINode>(I))
        I.replaceAllUsesWith(PoisonValue::get(I.getType()));
      Unused.emplace_back(&I);
    }
  RecursivelyDeleteTriviallyDeadInstructionsPermissive(Unused);
}

/// Copies field by field, so that each can change form on the way.
static void splitCopy(const BoundaryCopy &Boundary) {
  MemTransferInst &Copy = *Boundary.Copy;
  IRBuilder<> B(&Copy);
  uint64_t Done = 0;
  auto At = [&](Value *Base) {
    return B.CreateConstInBoundsGEP1_64(B.getInt8Ty(), Base, Done);
  };
  auto Aligned = [&](MaybeAlign Base) {
    return commonAlignment(Base.valueOrOne(), Done);
  };
  auto CopyUpTo = [&](uint64_t End) {
    // A clone keeps the kind of the copy, which may be one that is never a
    // call.
    if (Done < End) {
      auto *Part = cast<MemTransferInst>(Copy.clone());
      Part->setDest(At(Copy.getRawDest()));
      Part->setSource(At(Copy.getRawSource()));
      Part->setLength(
          ConstantInt::get(Copy.getLength()->getType(), End - Done));
      Part->setAttributes(Copy.getAttributes()
                              .removeParamAttributes(B.getContext(), 0)
                              .removeParamAttributes(B.getContext(), 1));
      Part->setDestAlignment(Aligned(Copy.getDestAlign()));
      Part->setSourceAlignment(Aligned(Copy.getSourceAlign()));
      Part->setAAMetadata(Copy.getAAMetadata().shift(Done));
      Part->setMetadata(LLVMContext::MD_DIAssignID, nullptr);
      B.Insert(Part);
    }
    Done = End;
  };
  for (auto [Offset, Ty] : Boundary.Fields) {
    CopyUpTo(Offset);
    Value *Field = B.CreateAlignedLoad(Ty, At(Copy.getRawSource()),
                                       Aligned(Copy.getSourceAlign()));
    B.CreateAlignedStore(Field, At(Copy.getRawDest()),
                         Aligned(Copy.getDestAlign()));
    Done += Ty->getBitWidth() / 8;
  }
  CopyUpTo(cast<ConstantInt>(Copy.getLength())->getZExtValue());
  Copy.eraseFromParent();
}

/// What \p V is on one \p Side of \p Outer, if it comes from a select that the
/// same condition decides. Otherwise null.
static Value *decidedBy(SelectInst &Outer, unsigned Side, Value *V,
                        unsigned Depth = 4) {
  auto *I = dyn_cast<Instruction>(V);
  if (auto *Inner = dyn_cast<SelectInst>(V)) {
    std::optional<bool> Holds =
        isImpliedCondition(Outer.getCondition(), Inner->getCondition(),
                           Outer.getDataLayout(), /*LHSIsTrue=*/Side == 1);
    return Holds ? Inner->getOperand(*Holds ? 1 : 2) : nullptr;
  }
  // A number whose type has padding is cut to length as it is read back.
  bool IsCut = isa<TruncInst, ZExtInst, SExtInst>(V) ||
               (I && I->getOpcode() == Instruction::And &&
                isa<Constant>(I->getOperand(1)));
  Value *Decided = IsCut && Depth
                       ? decidedBy(Outer, Side, I->getOperand(0), Depth - 1)
                       : nullptr;
  if (!Decided)
    return nullptr;
  Instruction *Copy = IRBuilder<>(&Outer).Insert(I->clone());
  Copy->setOperand(0, Decided);
  return Copy;
}

/// Arms that write to one place in turn leave a select of a select.
static Value *skipDecidedSelect(Instruction &I) {
  auto *Outer = dyn_cast<SelectInst>(&I);
  for (unsigned Side : {1, 2})
    if (Value *Decided =
            Outer ? decidedBy(*Outer, Side, I.getOperand(Side)) : nullptr) {
      Instruction *Shorter = IRBuilder<>(&I).Insert(I.clone());
      Shorter->setOperand(Side, Decided);
      return Shorter;
    }
  return nullptr;
}

/// LLVM spells a truncation and a sign extension as two shifts.
static Value *simplifyShifts(Instruction &I) {
  constexpr unsigned LeastKept = 8;
  Value *X;
  const APInt *Left, *Right;
  if (!match(&I, m_AShr(m_Shl(m_Value(X), m_APInt(Left)), m_APInt(Right))) ||
      *Left != *Right || Left->isZero() ||
      Left->getLimitedValue(widthOf(&I)) + LeastKept > widthOf(&I))
    return nullptr;
  IRBuilder<> B(&I);
  return B.CreateSExt(
      B.CreateTrunc(X, B.getIntNTy(widthOf(&I) - Left->getZExtValue())),
      I.getType());
}

static bool simplifyValues(Module &M, ArrayRef<Function *> Functions,
                           FunctionAnalysisManager &FAM) {
  Channels Flow(M);
  Ranges R(M, Flow, FAM);
  SelectFinder Selects(R, FAM);
  WordSet Taken = takenConstants(M);
  auto Simpler = [&](Instruction &I) -> Value * {
    // This finds a modulus that is passed or stored but never changes.
    if (isWide(&I) && R.of(&I).isPoint())
      return constantOf(I.getType(), R.of(&I).Min);
    if (Value *Remainder = simplifyCorrection(I, R, Taken, FAM))
      return Remainder;
    if (Value *Extension = simplifyShifts(I))
      return Extension;
    // A word that was widened only to be divided needs no wide type after.
    if (auto *Extension = dyn_cast_or_null<SExtInst>(
            isa<TruncInst>(I) ? I.getOperand(0) : nullptr);
        Extension && isWide(Extension) && isGuarded(I) && !isWide(&I))
      return IRBuilder<>(&I).CreateSExtOrTrunc(Extension->getOperand(0),
                                               I.getType());
    if (!isWide(&I))
      return nullptr;
    if (I.isIntDivRem()) {
      if (Value *Unsigned = simplifyDivision(I, R))
        return Unsigned;
      Value *Shorter = simplifyWrappedDifference(I, R, FAM);
      return Shorter ? Shorter : simplifyQuotient(I, R, FAM);
    }
    if (Value *Shorter = skipDecidedSelect(I))
      return Shorter;
    Value *Half = simplifyHalving(I, R);
    return Half ? Half : Selects.simplify(I);
  };

  // The ranges are kept by address, so nothing is erased until the end.
  SmallVector<WeakTrackingVH> Replaced;
  for (Function *F : Functions)
    for (BasicBlock *Block : ReversePostOrderTraversal<Function *>(F))
      for (Instruction &I : *Block)
        if (Value *New = R.order(&I) && !I.use_empty() ? Simpler(I) : nullptr;
            New && DebugCounter::shouldExecute(Counter)) {
          assert(New != &I && New->getType() == I.getType() &&
                 "an idiom gives another value of the same type");
          LLVM_DEBUG(dbgs() << "Respelt" << I << " as " << *New << "\n");
          if (isa<Instruction>(New) && !R.order(New))
            New->takeName(&I);
          if (auto *Division = dyn_cast<BinaryOperator>(New);
              Division && Division->isIntDivRem() && I.isIntDivRem() &&
              isPublic(I))
            markPublic(*Division);
          I.replaceAllUsesWith(New);
          Replaced.emplace_back(&I);
          ++NumSimplified;
        }
  bool Changed = !Replaced.empty();
  RecursivelyDeleteTriviallyDeadInstructionsPermissive(Replaced);
  return Changed;
}

void prepare(Module &M, ModuleAnalysisManager &AM) {
  FunctionAnalysisManager &FAM = freshAnalyses(M, AM);
  for (const BoundaryCopy &Boundary : findPrivateMemory(M).BoundaryCopies)
    splitCopy(Boundary);
  SmallVector<Function *> Functions;
  for (Function &F : functionsOf(M)) {
    if (!hasFieldValue(F))
      continue;
    Functions.push_back(&F);
    // In t[i] = t[i - 1] * x % P, the value then goes round in a phi.
    if (!F.hasOptNone())
      FAM.invalidate(F, LoopLoadEliminationPass().run(F, FAM));
    tidyControlFlow(F, FAM);
    dropZeroGuards(F);
    raiseModuli(F, FAM.getResult<AAManager>(F));
    spellCarries(F);
    if (isWordArithmetic(F))
      spellExtremes(F);
  }
  for (unsigned Round = 0; Round < MaxRounds; ++Round) {
    for (Function *F : Functions) {
      removeDeadValues(*F);
      unifyModuli(*F);
    }
    if (!simplifyValues(M, Functions, FAM))
      break;
  }
  freshAnalyses(M, AM);
}

} // namespace modfold
