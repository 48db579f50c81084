// Finds the loops and the unrolled runs that are products in a binary field.

#include "modfold/Prepare/Binary/Recognise.h"
#include "modfold/Analysis/Polynomial.h"
#include "modfold/IR/Diagnostics.h"
#include "modfold/IR/Loops.h"
#include "modfold/IR/Modes.h"
#include "modfold/IR/Operations.h"
#include "modfold/IR/Wide.h"
#include "modfold/Math/Binary.h"
#include "modfold/Prepare/Binary/BitRun.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/PatternMatch.h"
#include "llvm/IR/ValueMap.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"
#include "llvm/Transforms/Utils/Local.h"
#include "llvm/Transforms/Utils/LoopUtils.h"

using namespace llvm;
using namespace llvm::PatternMatch;
using namespace modfold::binary;

#define DEBUG_TYPE "modfold-binary-fields"

namespace modfold {

/// In instructions.
static constexpr unsigned MaxRun = 4096;

/// What the code after \p L reads. After a break, that may be a phi.
static SmallVector<Instruction *, 8> resultsOf(const Loop &L) {
  SmallVector<Instruction *, 8> Results =
      findDefsUsedOutsideOfLoop(const_cast<Loop *>(&L));
  if (L.getExitingBlock())
    return Results;
  BasicBlock *Exit = commonExit(L);
  erase_if(Results, [&](Instruction *I) {
    return all_of(I->users(), [&](User *U) {
      return L.contains(cast<Instruction>(U)) ||
             (isa<PHINode>(U) && cast<PHINode>(U)->getParent() == Exit);
    });
  });
  append_range(Results, make_pointer_range(Exit->phis()));
  return Results;
}

/// The values that \p L leaves, if they all match. Otherwise it may say \p Why.
static SmallVector<Match, 0> matchLoop(const Loop &L, ScalarEvolution &SE,
                                       StringRef &Why) {
  auto IsOtherWork = [](Instruction &I) {
    return !isGateWork(I) && !isa<BranchInst, DbgInfoIntrinsic>(I);
  };
  if (!L.getLoopPredecessor() || !hasInstruction(L, isXor))
    return {};
  BasicBlock *Exit = commonExit(L);
  Why = !Exit || !(L.getExitingBlock() || all_of(Exit->phis(), isGateWork))
            ? "it can be left for different places"
        : hasInstruction(L, IsOtherWork)
            ? "it reads memory, makes a call or has too long a type"
        : SE.getSmallConstantTripCount(&L) > MaxIterations + 1
            ? "it is too long"
            : "";
  SmallVector<Instruction *, 8> Results =
      Why.empty() ? resultsOf(L) : SmallVector<Instruction *, 8>();
  if (Results.empty())
    return {};
  BitRun Machine;
  if (!Machine.runLoop(L, Results)) {
    Why = Machine.Why;
    return {};
  }
  // A long product may come in two words.
  for (unsigned Order = 0; Results.size() == 2 && Order < 2; ++Order)
    if (std::optional<Match> Found =
            Machine.match({Results[Order], Results[!Order]}))
      return {std::move(*Found)};
  SmallVector<Match, 0> Matches;
  for (Instruction *Result : Results) {
    std::optional<Match> Found = Machine.match(Result);
    Why = Machine.Why;
    if (!Found)
      return {};
    Matches.push_back(std::move(*Found));
  }
  return Matches;
}

/// For a loop that was unrolled: the work in a block that serves only \p Last.
static std::optional<Match> matchRun(Instruction &Last) {
  SetVector<Instruction *> Run;
  Run.insert(&Last);
  auto IsInside = [&](User *U) { return Run.contains(cast<Instruction>(U)); };
  for (unsigned Next = 0; Next < Run.size() && Next < MaxRun; ++Next)
    for (Value *V : Run[Next]->operands())
      if (auto *I = dyn_cast<Instruction>(V);
          I && I->getParent() == Last.getParent() && isGateWork(*I) &&
          !isa<PHINode>(I) && all_of(I->users(), IsInside))
        Run.insert(I);
  if (Run.size() > MaxRun || count_if(Run, [](Instruction *I) {
                               return isXor(*I);
                             }) < BitRun::MinSteps)
    return std::nullopt;
  BitRun Machine;
  return all_of(reverse(Run), [&](Instruction *I) { return Machine.step(*I); })
             ? Machine.match(&Last)
             : std::nullopt;
}

static bool endsRun(Instruction &I) {
  return isGateWork(I) && !isa<PHINode>(I) && widthOf(&I) > 1 &&
         any_of(I.users(), [&](User *U) {
           auto &Next = *cast<Instruction>(U);
           return Next.getParent() != I.getParent() || isa<PHINode>(Next) ||
                  !isGateWork(Next);
         });
}

/// \p Low, if there is any, with \p High above it from bit \p Place.
static Value *placed(IRBuilderBase &B, Value *Low, Value *High, unsigned Place,
                     Type *Ty) {
  High = B.CreateZExt(High, Ty);
  return Low ? B.CreateOr(Low, B.CreateShl(High, Place)) : High;
}

/// Redirects the uses of the results, except those within \p L.
static void replace(const Match &Found, Instruction *Before, const Loop *L,
                    Diagnostics &Report) {
  IRBuilder<> B(Before);
  B.SetCurrentDebugLocation(Found.Location);
  const Part &Main = Found.Parts.front(), &Top = Found.Parts.back();
  Type *Whole = B.getIntNTy(Top.First + Top.Spec.Limit.bits());
  Value *Rest = nullptr;
  for (const Part &Each : Found.Parts) {
    SmallVector<Value *> Operands;
    for (auto [Slices, Max] : zip_equal(Each.Operands, Each.Spec.OperandMax)) {
      Value *&X = Operands.emplace_back();
      unsigned Place = 0;
      for (const Slice &S : Slices) {
        Value *Input = Found.Inputs[S.Input];
        Input = B.CreateTrunc(S.First ? B.CreateLShr(Input, S.First) : Input,
                              B.getIntNTy(S.Bits));
        X = placed(B, X, Input, std::exchange(Place, Place + S.Bits),
                   B.getIntNTy(Max.bits()));
      }
    }
    CallInst *Call = createKernel(B, Each.Spec, Operands);
    Call->addFnAttr(Attribute::get(B.getContext(), "call-inline-cost", "0"));
    if (&Each == &Main)
      Report.applied(
          *Call, "BinaryField",
          Main.Spec.Modulus.isPowerOfTwo()
              ? "these shifts are a product of polynomials over GF(2)"
              : "these shifts are arithmetic modulo " +
                    binary::readable(Main.Spec.Modulus));
    Rest = placed(B, Rest, Call, Each.First, Whole);
  }
  for (Instruction *Word : Found.Results) {
    Value *New = B.CreateZExtOrTrunc(Rest, Word->getType());
    for (Use &U : make_early_inc_range(Word->uses()))
      if (auto *User = cast<Instruction>(U.getUser());
          !L || !L->contains(User)) {
        // The bits that a truncation drops may have changed.
        if (isa<TruncInst>(User))
          User->dropPoisonGeneratingFlags();
        U = New;
      }
    if (Word != Found.Results.back())
      Rest = widthOf(Rest) > widthOf(Word) ? B.CreateLShr(Rest, widthOf(Word))
                                           : B.getFalse();
  }
}

/// Goes straight from the loop's predecessor to its exit.
static void replaceLoop(Loop &L, ArrayRef<Match> Matches, Diagnostics &Report) {
  Function &F = *L.getHeader()->getParent();
  auto *Short = BasicBlock::Create(F.getContext(), "field", &F, L.getHeader());
  BasicBlock *Exit = commonExit(L);
  Instruction *Onward = BranchInst::Create(Exit, Short);
  Onward->setDebugLoc(L.getStartLoc());
  for (const Match &Found : Matches)
    replace(Found, Onward, &L, Report);
  for (PHINode &Phi : Exit->phis())
    Phi.addIncoming(L.getExitingBlock()
                        ? Phi.getIncomingValueForBlock(L.getExitingBlock())
                        : PoisonValue::get(Phi.getType()),
                    Short);
  BasicBlock *Before = L.getLoopPredecessor();
  L.getHeader()->removePredecessor(Before, /*KeepOneInputPHIs=*/true);
  Before->getTerminator()->replaceSuccessorWith(L.getHeader(), Short);
  removeUnreachableBlocks(F);
  // Kernels are merged only within a block.
  MergeBlockIntoPredecessor(Exit);
  MergeBlockIntoPredecessor(Short);
}

bool mayHaveBinaryFields(const Function &F) {
  return options().BinaryFields && any_of(instructions(F), isXor);
}

/// Without \p Report, only looks for the first match.
static bool recognise(Function &F, Diagnostics *Report) {
  if (!mayHaveBinaryFields(F))
    return false;
  ValueMap<Value *, bool> Tried;
  for (bool Changed = true; std::exchange(Changed, false);) {
    LoopFacts Facts(F);
    for (Loop *L : Facts.Loops.getLoopsInPreorder()) {
      if (!Tried.insert({L->getHeader(), true}).second ||
          !L->getLoopPredecessor() ||
          !isa<BranchInst>(L->getLoopPredecessor()->getTerminator()))
        continue;
      StringRef Why;
      SmallVector<Match, 0> Matches = matchLoop(*L, Facts.Evolution, Why);
      if (Matches.empty())
        continue;
      if (!Report)
        return true;
      replaceLoop(*L, Matches, *Report);
      Changed = true;
      break;
    }
  }
  SmallVector<WeakVH> Ends(
      make_pointer_range(make_filter_range(instructions(F), endsRun)));
  for (Value *End : reverse(Ends))
    if (std::optional<Match> Found =
            End ? matchRun(*cast<Instruction>(End)) : std::nullopt) {
      if (!Report)
        return true;
      replace(*Found, Found->Results[0], nullptr, *Report);
      RecursivelyDeleteTriviallyDeadInstructions(End);
    }
  return false;
}

/// Whether \p L shifts a running value by one bit, and has an exclusive or.
static bool resemblesProduct(const Loop &L) {
  auto ShiftsByOne = [](Instruction &I) {
    Value *X;
    return match(&I, m_LogicalShift(m_Value(X), m_One())) &&
           isa<PHINode, SelectInst>(lowBitsOf(X).Source);
  };
  return L.isInnermost() && hasInstruction(L, isXor) &&
         hasInstruction(L, ShiftsByOne);
}

void explainNearMisses(Function &F, Diagnostics &Report) {
  if (!mayHaveBinaryFields(F) ||
      !F.getContext().getDiagHandlerPtr()->isMissedOptRemarkEnabled("modfold"))
    return;
  LoopFacts Facts(F);
  for (Loop *L : Facts.Loops.getLoopsInPreorder())
    if (StringRef Why; resemblesProduct(*L) &&
                       matchLoop(*L, Facts.Evolution, Why).empty() &&
                       !Why.empty())
      Report.missed(*L->getHeader()->getTerminator(), "BinaryField",
                    "as it stands here, this loop is no product in a binary "
                    "field, because " +
                        Why);
}

bool hasBinaryFields(Function &F) { return recognise(F, nullptr); }

void recogniseBinaryFields(Module &M, Diagnostics &Report) {
  for (Function &F : functionsOf(M))
    recognise(F, &Report);
}

} // namespace modfold
