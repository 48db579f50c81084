#include "modfold/Prepare/Masks.h"
#include "modfold/IR/Functions.h"
#include "modfold/IR/Modes.h"
#include "modfold/IR/Operations.h"
#include "modfold/IR/Pass.h"
#include "modfold/IR/Wide.h"
#include "modfold/Target/Target.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/PatternMatch.h"

using namespace llvm;
using namespace llvm::PatternMatch;

#define DEBUG_TYPE "modfold-capture"

namespace modfold {

ALWAYS_ENABLED_STATISTIC(NumMasks, "Masks of words hidden from LLVM");

static constexpr unsigned MaxDepth = 4;

static bool isAllAlike(const Value *V, const DataLayout &DL) {
  return ComputeMaxSignificantBits(V, DL) == 1;
}

/// Whether \p V is 0 or 1, or will be seen to be once something is inlined.
static bool mayBeBit(const Value *V, const DataLayout &DL) {
  // With their distances.
  SmallMapVector<const Value *, unsigned, 8> Sources;
  Sources.insert({V, 0});
  for (unsigned Next = 0; Next < Sources.size(); ++Next) {
    unsigned Depth = Sources.begin()[Next].second;
    auto Follow = [&](const Value *Source) {
      Sources.insert({Source, Depth + 1});
    };
    if (V = Sources.begin()[Next].first;
        !isa<Constant>(V) && activeBits(V, DL) == 1)
      return true;
    if (isa<Constant>(V) || Depth == MaxDepth)
      continue;
    if (Value *Other; match(V, m_ZExtOrSExt(m_Value(Other))) ||
                      match(V, m_Trunc(m_Value(Other))) ||
                      match(V, m_Xor(m_Value(Other), m_One())) ||
                      match(V, m_Sub(m_One(), m_Value(Other))))
      Follow(Other);
    else if (const auto *Parameter = dyn_cast<Argument>(V))
      for (CallBase *Call : callsOf(*Parameter->getParent()))
        Follow(Call->getArgOperand(Parameter->getArgNo()));
    else if (Function *Callee = functionCalledBy(V))
      for (ReturnInst *Return : returnsOf(*Callee))
        Follow(Return->getReturnValue());
  }
  return false;
}

/// Whether \p V reaches a bitwise operation, or else \p MayLeave its function.
static bool isApplied(const Value *V, bool MayLeave,
                      unsigned Depth = MaxDepth) {
  return any_of(V->users(), [&](const User *U) {
    if (isa<ZExtInst, SExtInst, TruncInst, PHINode>(U) ||
        match(U, m_Not(m_Value())))
      return Depth && !isWide(U) && isApplied(U, MayLeave, Depth - 1);
    // x & -x is the lowest bit of x.
    if (match(U, m_BitwiseLogic(m_Value(), m_Value())))
      return !isa<SubOperator>(V) ||
             !is_contained(U->operand_values(), cast<User>(V)->getOperand(1));
    return MayLeave && isa<ReturnInst, StoreInst, CallBase>(U);
  });
}

/// Whether \p I makes a mask out of a bit or a sign.
static bool makesMask(const Instruction &I) {
  const DataLayout &DL = I.getDataLayout();
  Value *X;
  if (match(&I, m_Neg(m_Value(X))))
    return isApplied(&I, /*MayLeave=*/mayBeBit(X, DL));
  if (match(&I, m_CombineOr(m_Add(m_Value(X), m_AllOnes()),
                            m_Sub(m_Value(X), m_One()))))
    return mayBeBit(X, DL) && isApplied(&I, /*MayLeave=*/true);
  // c ? 0 : -1 is more often a status than a mask.
  if (I.isArithmeticShift() || isa<SelectInst>(I))
    return isAllAlike(&I, DL) &&
           isApplied(&I, /*MayLeave=*/I.isArithmeticShift());
  return false;
}

static void hideMask(Instruction &Mask) {
  IRBuilder<> B(Mask.getNextNode());
  B.SetCurrentDebugLocation(Mask.getDebugLoc());
  SmallVector<Use *> Uses(make_pointer_range(Mask.uses()));
  Value *Plain = &Mask, *Condition;
  // At -O0, even a select of two constants is a branch.
  if (match(&Mask, m_Select(m_Value(Condition), m_AllOnes(), m_Zero())))
    Plain = B.CreateSExt(Condition, Mask.getType());
  else if (match(&Mask, m_Select(m_Value(Condition), m_Zero(), m_AllOnes())))
    Plain = B.CreateSExt(B.CreateNot(Condition), Mask.getType());
  Value *Hidden = createMask(B, Plain);
  for (Use *U : Uses)
    U->set(Hidden);
  if (Plain != &Mask)
    Mask.eraseFromParent();
}

bool hideMasks(Module &M) {
  SmallVector<Instruction *> Masks;
  SmallVector<Use *> Bits;
  for (Function &F : M) {
    if (F.isDeclaration() || modeOf(F) != Mode::ConstantTime ||
        !keepsConstantTime(F) || !options().Repair)
      continue;
    for (Instruction &I : instructions(F)) {
      if (!I.getType()->isIntegerTy() || widthOf(&I) == 1 ||
          widthOf(&I) > NarrowBits)
        continue;
      if (makesMask(I))
        Masks.push_back(&I);
      // A product by a bit is a mask too.
      if (isa<MulOperator>(I) && none_of(I.operands(), IsaPred<Constant>))
        for (Use &Factor : I.operands())
          if (mayBeBit(Factor, M.getDataLayout()))
            Bits.push_back(&Factor);
    }
  }
  for (Use *Factor : Bits) {
    IRBuilder<> B(cast<Instruction>(Factor->getUser()));
    Factor->set(createMask(B, *Factor));
  }
  for (Instruction *Mask : Masks)
    hideMask(*Mask);
  NumMasks += Masks.size() + Bits.size();
  return !Masks.empty() || !Bits.empty();
}

static bool isVeil(const Value *V) { return isMask(V) || isDeclaredPublic(V); }

static SmallVector<CallInst *> veilsIn(Module &M) {
  SmallVector<CallInst *> Masks;
  for (Function &F : M)
    if (!F.use_empty() && isVeil(F.user_back()))
      for (User *U : F.users())
        Masks.push_back(cast<CallInst>(U));
  return Masks;
}

bool foldMasks(Function &F) {
  bool Changed = false;
  for (Instruction &I : make_early_inc_range(instructions(F)))
    if (isVeil(&I) && isa<Constant>(I.getOperand(0))) {
      I.replaceAllUsesWith(I.getOperand(0));
      I.eraseFromParent();
      Changed = true;
    }
  return Changed;
}

bool sealMasks(Module &M, bool IsBeforeLink) {
  // All are judged first, since one that is freed would show through the next.
  SmallVector<std::pair<CallInst *, bool>> Verdicts;
  DenseMap<Function *, bool> HasField;
  for (CallInst *Call : veilsIn(M)) {
    Value *Mask = Call->getArgOperand(0);
    Function &F = *Call->getFunction();
    bool IsReal = isMask(Call) && !isa<Constant>(Mask) &&
                  (IsBeforeLink ||
                   ComputeMaxSignificantBits(Mask, M.getDataLayout()) <= 2);
    auto [Known, IsNew] = HasField.try_emplace(&F);
    if (IsNew)
      Known->second = modeOf(F) == Mode::ConstantTime &&
                      (isWordArithmetic(F) || hasWideArithmetic(F));
    if (IsReal && Known->second)
      markAsWordArithmetic(F);
    Verdicts.emplace_back(Call, IsReal && !Known->second);
  }
  unsigned Salt = 0;
  for (auto [Call, IsSealed] : Verdicts) {
    Value *Mask = Call->getArgOperand(0);
    if (IsSealed) {
      BasicBlock &Entry = Call->getFunction()->getEntryBlock();
      IRBuilder<> B(&Entry, Entry.getFirstNonPHIOrDbgOrAlloca());
      // Two equal zeros would cancel in an exclusive or of two masks.
      bool MayCancel = any_of(Call->users(), [](User *U) {
        return match(U, m_Xor(m_Value(), m_Value())) &&
               !match(U, m_Not(m_Value()));
      });
      Value *Zero =
          createHiddenZero(B, Mask->getType(), MayCancel ? ++Salt : 0);
      B.SetInsertPoint(Call);
      Mask = B.CreateXor(Mask, Zero);
    }
    Call->replaceAllUsesWith(Mask);
    Call->eraseFromParent();
  }
  eraseUnusedPseudoIntrinsics(M);
  return !Verdicts.empty();
}

} // namespace modfold
