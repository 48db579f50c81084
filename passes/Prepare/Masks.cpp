#include "modfold/Prepare/Masks.h"
#include "modfold/IR/Functions.h"
#include "modfold/IR/Modes.h"
#include "modfold/IR/Operations.h"
#include "modfold/IR/Pass.h"
#include "modfold/IR/Wide.h"
#include "modfold/Target/Target.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/Analysis/AssumptionCache.h"
#include "llvm/Analysis/LazyValueInfo.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/PatternMatch.h"
#include "llvm/Transforms/Utils/Local.h"

using namespace llvm;
using namespace llvm::PatternMatch;

#define DEBUG_TYPE "modfold-capture"

namespace modfold {

ALWAYS_ENABLED_STATISTIC(NumMasks, "Masks of words hidden from LLVM");

static constexpr unsigned MaxDepth = 6;

static bool isAllAlike(const Value *V, const DataLayout &DL) {
  return ComputeMaxSignificantBits(V, DL) == 1;
}

/// What the callees that are given a local variable put in it, as they do a
/// borrow.
static SmallVector<const Value *> storedByCallees(const LoadInst &Load) {
  SmallVector<const Value *> Stored;
  if (isa<AllocaInst>(Load.getPointerOperand()))
    for (const Use &Given : Load.getPointerOperand()->uses())
      if (Function *Callee = bodyCalledBy(Given.getUser());
          Callee && Given.getOperandNo() < Callee->arg_size())
        for (StoreInst *Store :
             only<StoreInst>(Callee->getArg(Given.getOperandNo())->users()))
          if (Store->getAccessType() == Load.getType())
            Stored.push_back(Store->getValueOperand());
  return Stored;
}

/// Whether \p V is 0 or 1, or will be seen to be once something is inlined.
static bool mayBeBit(const Value *V, const DataLayout &DL) {
  auto IsLargeNumber = [](const Value *X) {
    return isa<Constant>(X) && !match(X, m_One());
  };
  // With their distances, and the bits that are shifted out on the way.
  SmallMapVector<const Value *, std::pair<unsigned, uint64_t>, 8> Sources;
  Sources.insert({V, {0, 0}});
  for (unsigned Next = 0; Next < Sources.size(); ++Next) {
    V = Sources.begin()[Next].first;
    std::pair<unsigned, uint64_t> Way = Sources.begin()[Next].second;
    auto Follow = [&](const Value *Source) { Sources.insert({Source, Way}); };
    if (!isa<Constant>(V) && activeBits(V, DL) == Way.second + 1)
      return true;
    if (isa<Constant>(V) || Way.first++ == MaxDepth)
      continue;
    if (uint64_t Shift; match(V, m_Shr(m_Value(), m_ConstantInt(Shift)))) {
      Way.second += Shift;
      Follow(cast<User>(V)->getOperand(0));
    } else if (isa<ZExtInst, SExtInst, TruncInst, PHINode>(V) ||
               match(V, m_Sub(m_One(), m_Value())) ||
               (match(V, m_BitwiseLogic(m_Value(), m_Value())) &&
                none_of(cast<User>(V)->operands(), IsLargeNumber)))
      for_each(cast<User>(V)->operand_values(), Follow);
    else if (const auto *Load = dyn_cast<LoadInst>(V))
      for_each(storedByCallees(*Load), Follow);
    else if (const auto *Parameter = dyn_cast<Argument>(V))
      for (CallBase *Call : callsOf(*Parameter->getParent()))
        Follow(Call->getArgOperand(Parameter->getArgNo()));
    else if (Function *Callee = functionCalledBy(V))
      for (ReturnInst *Return : returnsOf(*Callee))
        Follow(Return->getReturnValue());
  }
  return false;
}

/// What \p V is called in the functions that \p U hands it to.
static SmallVector<const Value *> receiversOf(const Value &V, const User &U) {
  SmallVector<const Value *> Receivers;
  const auto *Store = dyn_cast<StoreInst>(&U);
  if (const auto *Return = dyn_cast<ReturnInst>(&U)) {
    append_range(Receivers, callsOf(*Return->getFunction()));
  } else if (Function *Callee = bodyCalledBy(&U)) {
    for (auto [Given, Parameter] : zip(U.operand_values(), Callee->args()))
      if (Given == &V)
        Receivers.push_back(&Parameter);
  } else if (const auto *Out =
                 Store ? dyn_cast<Argument>(Store->getPointerOperand())
                       : nullptr) {
    for (CallBase *Call : callsOf(*Store->getFunction()))
      if (auto *Slot =
              dyn_cast<AllocaInst>(Call->getArgOperand(Out->getArgNo())))
        append_range(Receivers, only<LoadInst>(Slot->users()));
  }
  return Receivers;
}

/// Whether \p V reaches a bitwise operation, or else \p MayLeave its function.
static bool isApplied(const Value *V, bool MayLeave,
                      unsigned Depth = MaxDepth) {
  return any_of(V->users(), [&](const User *U) {
    if (isa<ZExtInst, SExtInst, TruncInst, PHINode>(U) ||
        match(U, m_Not(m_Value())) || match(U, m_Shr(m_Value(), m_Constant())))
      return Depth && !isWide(U) && isApplied(U, MayLeave, Depth - 1);
    // x & -x is the lowest bit of x.
    if (match(U, m_BitwiseLogic(m_Value(), m_Value())))
      return !isa<SubOperator>(V) ||
             !is_contained(U->operand_values(), cast<User>(V)->getOperand(1));
    if (!MayLeave && Depth)
      return any_of(receiversOf(*V, *U), [&](const Value *Next) {
        return isApplied(Next, MayLeave, Depth / 2);
      });
    return MayLeave && isa<ReturnInst, StoreInst, CallBase>(U);
  });
}

static bool isBytesOfOnes(const APInt &X) {
  return X.isMask() && (X.isAllOnes() || X.countr_one() % 8 == 0);
}

/// The side of \p Select that is a byte or more of ones, if its other side is
/// zero.
static std::optional<unsigned> maskChosenBy(const Instruction &Select) {
  for (unsigned Side : {1, 2})
    if (const APInt *Ones; match(Select.getOperand(Side), m_APInt(Ones)) &&
                           isBytesOfOnes(*Ones) &&
                           match(Select.getOperand(3 - Side), m_Zero()))
      return Side;
  return std::nullopt;
}

/// Whether \p I makes a mask out of a bit or a sign.
static bool makesMask(const Instruction &I) {
  const DataLayout &DL = I.getDataLayout();
  Value *X;
  if (match(&I, m_Neg(m_Value(X))) ||
      match(&I, m_Add(m_Not(m_Value(X)), m_One())) ||
      match(&I, m_ExtractValue<0>(m_Intrinsic<Intrinsic::usub_with_overflow>(
                    m_Zero(), m_Value(X)))))
    return isApplied(&I, /*MayLeave=*/mayBeBit(X, DL));
  if (match(&I, m_CombineOr(m_Add(m_Value(X), m_AllOnes()),
                            m_Sub(m_Value(X), m_One()))))
    return mayBeBit(X, DL) && isApplied(&I, /*MayLeave=*/true);
  // c ? 0 : -1 is more often a status than a mask.
  if (isa<SelectInst>(I))
    return (maskChosenBy(I) || isAllAlike(&I, DL)) &&
           isApplied(&I, /*MayLeave=*/false);
  return I.isArithmeticShift() && isAllAlike(&I, DL) &&
         isApplied(&I, /*MayLeave=*/true);
}

/// Whether \p V only goes into addresses, branches and divisors, which give it
/// away anyhow.
static bool isGivenAway(const Value *V, unsigned Depth = MaxDepth) {
  return Depth && all_of(V->uses(), [&](const Use &U) {
           const auto *I = cast<Instruction>(U.getUser());
           return isa<GetElementPtrInst, BranchInst>(I) ||
                  (I->isIntDivRem() && U.getOperandNo()) ||
                  (isa<CastInst, AddOperator, ICmpInst>(I) &&
                   isGivenAway(I, Depth - 1));
         });
}

/// Whether the user of \p Bit would spread it over a word, if it were a bit.
static bool spreads(const Use &Bit) {
  const auto &I = *cast<Instruction>(Bit.getUser());
  if (!isa<BinaryOperator>(I) || isa<Constant>(Bit))
    return false;
  Value *Other = I.getOperand(1 - Bit.getOperandNo());
  const APInt *Known = nullptr;
  match(Other, m_APInt(Known));
  switch (I.getOpcode()) {
  case Instruction::Mul:
    return !Known || isApplied(&I, /*MayLeave=*/false) ||
           !(Known->isPowerOf2() || isGivenAway(&I));
  case Instruction::Shl:
    return !Bit.getOperandNo() && any_of(I.users(), [&](const User *U) {
      return isa<BinaryOperator>(U) &&
             is_contained(U->operand_values(), Bit.get());
    });
  case Instruction::And:
    return !Known && !mayBeBit(Other, I.getDataLayout());
  // As in 0xff + bit and 0x100 - bit.
  case Instruction::Add:
    return Known && isBytesOfOnes(*Known) &&
           !(Known->isAllOnes() && !Bit.getOperandNo()) &&
           isApplied(&I, /*MayLeave=*/false);
  case Instruction::Sub:
    return Known && Bit.getOperandNo() && !Known->isZero() &&
           isBytesOfOnes(*Known - 1) && isApplied(&I, /*MayLeave=*/false);
  default:
    return false;
  }
}

/// A number that is sure to be a bit becomes a mask, of which LLVM can still
/// bound the result.
static void hideBit(Use &Bit) {
  auto &I = *cast<Instruction>(Bit.getUser());
  IRBuilder<> B(&I);
  Value *Other = I.getOperand(1 - Bit.getOperandNo());
  bool IsAnd = I.getOpcode() == Instruction::And;
  if (!(IsAnd || (isa<MulOperator>(I) && isa<Constant>(Other))) ||
      activeBits(Bit, I.getDataLayout()) != 1)
    return Bit.set(createMask(B, Bit));
  Value *Mask = createMask(B, B.CreateNeg(Bit));
  I.replaceAllUsesWith(
      B.CreateAnd(Mask, IsAnd ? B.CreateAnd(Other, 1) : Other));
}

static void hideMask(Instruction &Mask) {
  IRBuilder<> B(Mask.getNextNode());
  B.SetCurrentDebugLocation(Mask.getDebugLoc());
  SmallVector<Use *> Uses(make_pointer_range(Mask.uses()));
  Value *Plain = &Mask;
  // At -O0, even a select of two constants is a branch.
  std::optional<unsigned> Side =
      isa<SelectInst>(Mask) ? maskChosenBy(Mask) : std::nullopt;
  if (Side)
    Plain = B.CreateSExt(Side == 1U ? Mask.getOperand(0)
                                    : B.CreateNot(Mask.getOperand(0)),
                         Mask.getType());
  Value *Hidden = createMask(B, Plain);
  if (Side && !match(Mask.getOperand(*Side), m_AllOnes()))
    Hidden = B.CreateAnd(Hidden, Mask.getOperand(*Side));
  for (Use *U : Uses)
    U->set(Hidden);
  if (Plain != &Mask)
    Mask.eraseFromParent();
}

/// LLVM would make a choice of a division whose quotient is at most one.
static void maskShortDivisions(Function &F) {
  AssumptionCache Assumptions(F);
  LazyValueInfo Ranges(&Assumptions, &F.getDataLayout());
  for (BinaryOperator *I : instructionsOf<BinaryOperator>(F)) {
    const APInt *Divisor;
    if (!I->isIntDivRem() || !I->getType()->isIntegerTy() || isWide(I) ||
        isPublic(*I) || !match(I->getOperand(1), m_APInt(Divisor)) ||
        Divisor->isZero() || Divisor->isPowerOf2())
      continue;
    APInt Most =
        Ranges
            .getConstantRangeAtUse(I->getOperandUse(0), /*UndefAllowed=*/false)
            .getUnsignedMax();
    if (!Most.udiv(*Divisor).isOne() ||
        (isSignedDivision(*I) && Most.isNegative()))
      continue;
    IRBuilder<> B(I);
    Value *X = B.CreateFreeze(I->getOperand(0));
    Value *Reaches = B.CreateICmpUGE(X, I->getOperand(1));
    Value *Mask = createMask(B, B.CreateSExt(Reaches, I->getType()));
    I->replaceAllUsesWith(isRemainder(*I)
                              ? B.CreateSub(X, B.CreateAnd(Mask, *Divisor))
                              : B.CreateAnd(Mask, 1));
    I->eraseFromParent();
    ++NumMasks;
  }
}

void hideMasks(Module &M) {
  SmallVector<Instruction *> Masks;
  SmallVector<Use *> Bits;
  for (Function &F : M) {
    if (F.isDeclaration() || !getsRepairs(F))
      continue;
    if (Target::of(F).alwaysBranches())
      maskShortDivisions(F);
    for (Instruction &I : instructions(F)) {
      if (!I.getType()->isIntegerTy() || widthOf(&I) == 1 ||
          widthOf(&I) > NarrowBits)
        continue;
      if (makesMask(I))
        Masks.push_back(&I);
      for (Use &Factor : I.operands())
        if (spreads(Factor) && mayBeBit(Factor, M.getDataLayout()))
          Bits.push_back(&Factor);
    }
  }
  SmallVector<WeakTrackingVH> Replaced;
  for (Use *Bit : Bits) {
    hideBit(*Bit);
    Replaced.emplace_back(Bit->getUser());
  }
  for (Instruction *Mask : Masks)
    hideMask(*Mask);
  RecursivelyDeleteTriviallyDeadInstructionsPermissive(Replaced);
  NumMasks += Masks.size() + Bits.size();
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
