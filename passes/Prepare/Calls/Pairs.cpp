// Clang passes integers of 65 to 128 bits as two words on x86-64. Left alone,
// LLVM carries the halves around loops and no analysis sees the whole value.
//
//   {i64, i64} @f(i64 %low, i64 %high)   ->   i128 @f(i128 %x)
//
// A function that others can see keeps its signature, and calls from this
// module go to a copy.

#include "modfold/IR/Functions.h"
#include "modfold/IR/Modes.h"
#include "modfold/IR/Wide.h"
#include "modfold/Prepare/Calls/Calls.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Module.h"
#include "llvm/IR/PatternMatch.h"
#include "llvm/Transforms/Utils/Local.h"

using namespace llvm;
using namespace llvm::PatternMatch;

namespace modfold {

constexpr unsigned HalfBits = 64, PairBits = 2 * HalfBits;

static Value *half(IRBuilderBase &B, Value *Whole, bool High) {
  return B.CreateTrunc(High ? B.CreateLShr(Whole, HalfBits) : Whole,
                       B.getIntNTy(HalfBits));
}

static Value *join(IRBuilderBase &B, Value *Low, Value *High) {
  Type *Ty = B.getIntNTy(PairBits);
  Value *Upper = B.CreateShl(B.CreateZExt(High, Ty), HalfBits);
  return B.CreateOr(Upper, B.CreateZExt(Low, Ty));
}

static bool isJoin(Value *V, Value *&Low, Value *&High) {
  return V->getType()->isIntegerTy(PairBits) &&
         match(V, m_c_Or(m_Shl(m_ZExt(m_Value(High)), m_SpecificInt(HalfBits)),
                         m_ZExt(m_Value(Low)))) &&
         widthOf(Low) == HalfBits && widthOf(High) == HalfBits;
}

/// Whether all that follows a \p Ty in \p Slot is padding. A bit-field may have
/// another member there.
static bool holdsOnly(AllocaInst &Slot, Type *Ty) {
  return all_of(Slot.users(), [&](User *U) {
    if (auto *Store = dyn_cast<StoreInst>(U))
      return Store->getValueOperand()->getType() == Ty;
    return isa<GetElementPtrInst>(U)
               ? all_of(U->users(), IsaPred<LoadInst>)
               : isa<LoadInst>(U) ||
                     cast<Instruction>(U)->isLifetimeStartOrEnd();
  });
}

/// Clang splits an odd-sized result by storing it and loading two words, which
/// SROA leaves alone.
static void forwardHalves(StoreInst &Store, const DataLayout &DL) {
  Value *Whole = Store.getValueOperand();
  auto *Slot = dyn_cast<AllocaInst>(Store.getPointerOperand());
  if (!Slot || !Store.isSimple() || !isWide(Whole) ||
      widthOf(Whole) >= PairBits || !holdsOnly(*Slot, Whole->getType()))
    return;
  Value *Padded = nullptr;
  for (Instruction *I = Store.getNextNode(); I && !I->mayWriteToMemory();
       I = I->getNextNode()) {
    auto *Load = dyn_cast<LoadInst>(I);
    if (!Load || !Load->getType()->isIntegerTy(HalfBits))
      continue;
    APInt Offset(DL.getIndexTypeSizeInBits(Load->getPointerOperandType()), 0);
    if (Load->getPointerOperand()->stripAndAccumulateConstantOffsets(
            DL, Offset, true) != Slot ||
        (Offset != 0 && Offset != HalfBits / 8))
      continue;
    IRBuilder<> B(Load);
    if (!Padded)
      Padded = B.CreateZExt(Whole, B.getIntNTy(PairBits));
    Load->replaceAllUsesWith(half(B, Padded, Offset != 0));
  }
}

static bool isHighHalf(Value *V, Value *&Whole) {
  return match(V, m_Trunc(m_LShr(m_Value(Whole), m_SpecificInt(HalfBits)))) &&
         Whole->getType()->isIntegerTy(PairBits);
}

/// The value whose own halves \p V joins, or null.
static Value *wholeOfJoin(Value *V) {
  Value *Low, *High, *Whole;
  return isJoin(V, Low, High) && isHighHalf(High, Whole) &&
                 match(Low, m_Trunc(m_Specific(Whole)))
             ? Whole
             : nullptr;
}

namespace {

/// Which parts of a function's signature are pairs.
struct Signature {
  bool Result = false;
  /// Whether each parameter is a low half, whose high half is the next.
  SmallVector<bool> Starts;

  explicit Signature(Function &F);
  bool hasPair() const { return Result || is_contained(Starts, true); }
  bool isHigh(unsigned Index) const { return Index && Starts[Index - 1]; }
  /// \p Old without the attributes of the halves.
  AttributeList adapt(AttributeList Old, LLVMContext &Context) const;
};

} // namespace

Signature::Signature(Function &F) : Starts(F.arg_size()) {
  Type *Half = Type::getIntNTy(F.getContext(), HalfBits);
  bool ReturnsTwoWords = F.getReturnType() == StructType::get(Half, Half);
  for (Instruction &I : instructions(F)) {
    Value *Low, *High, *Whole;
    if (isJoin(&I, Low, High) && isa<Argument>(Low) &&
        High == std::next(cast<Argument>(Low)) &&
        !isHigh(cast<Argument>(Low)->getArgNo()) &&
        !Starts[cast<Argument>(High)->getArgNo()])
      Starts[cast<Argument>(Low)->getArgNo()] = true;
    // A struct of two words has the same type, but is not made by splitting.
    if (auto *Insert = dyn_cast<InsertValueInst>(&I); Insert && ReturnsTwoWords)
      Result |= isHighHalf(Insert->getInsertedValueOperand(), Whole);
  }
}

AttributeList Signature::adapt(AttributeList Old, LLVMContext &Context) const {
  SmallVector<AttributeSet> Parameters;
  for (auto [Index, IsLow] : enumerate(Starts))
    if (!isHigh(Index))
      Parameters.push_back(IsLow ? AttributeSet() : Old.getParamAttrs(Index));
  return AttributeList::get(Context, Old.getFnAttrs(),
                            Result ? AttributeSet() : Old.getRetAttrs(),
                            Parameters);
}

/// Moves the body of \p Old into a function with the joined signature.
static Function *moveBody(Function &Old, const Signature &Pairs) {
  IRBuilder<> B(Old.getContext());
  Type *Whole = B.getIntNTy(PairBits);
  SmallVector<Type *> Types;
  for (auto [Index, IsLow] : enumerate(Pairs.Starts))
    if (!Pairs.isHigh(Index))
      Types.push_back(IsLow ? Whole : Old.getArg(Index)->getType());
  Function *New = Function::Create(
      FunctionType::get(Pairs.Result ? Whole : Old.getReturnType(), Types,
                        false),
      Old.getLinkage(), Old.getAddressSpace());
  Old.getParent()->getFunctionList().insert(Old.getIterator(), New);
  New->copyAttributesFrom(&Old);
  New->setAttributes(Pairs.adapt(Old.getAttributes(), B.getContext()));
  New->copyMetadata(&Old, 0);
  New->setComdat(Old.getComdat());
  New->takeName(&Old);
  New->splice(New->begin(), &Old);

  B.SetInsertPointPastAllocas(New);
  Argument *Next = New->arg_begin();
  for (auto [Index, IsLow] : enumerate(Pairs.Starts)) {
    bool IsHigh = Pairs.isHigh(Index);
    Old.getArg(Index)->replaceAllUsesWith(
        IsLow || IsHigh ? half(B, Next, IsHigh) : Next);
    Next += !IsLow;
  }
  if (Pairs.Result)
    for (ReturnInst *Return : returnsOf(*New)) {
      B.SetInsertPoint(Return);
      Value *Low = B.CreateExtractValue(Return->getReturnValue(), 0);
      Return->setOperand(
          0, join(B, Low, B.CreateExtractValue(Return->getReturnValue(), 1)));
    }
  return New;
}

static void redirect(CallInst &Old, Function &Callee, const Signature &Pairs) {
  IRBuilder<> B(&Old);
  SmallVector<Value *> Operands;
  for (auto [Index, IsLow] : enumerate(Pairs.Starts))
    if (Value *Operand = Old.getArgOperand(Index); !Pairs.isHigh(Index))
      Operands.push_back(IsLow ? join(B, Operand, Old.getArgOperand(Index + 1))
                               : Operand);
  CallInst *New = B.CreateCall(&Callee, Operands);
  New->setCallingConv(Old.getCallingConv());
  New->setTailCallKind(Old.getTailCallKind());
  New->copyMetadata(Old, {LLVMContext::MD_prof, LLVMContext::MD_nosanitize});
  New->setAttributes(Pairs.adapt(Old.getAttributes(), B.getContext()));

  Value *Result = New;
  if (Pairs.Result) {
    Result = PoisonValue::get(Old.getType());
    for (unsigned Index : {0, 1})
      Result = B.CreateInsertValue(Result, half(B, New, Index), Index);
  }
  Old.replaceAllUsesWith(Result);
  Old.eraseFromParent();
}

static bool isPlainCall(const Use &U, const Function &F) {
  const auto *Call = dyn_cast<CallInst>(U.getUser());
  return Call && Call->isCallee(&U) && Call->getCalledFunction() == &F &&
         !Call->isMustTailCall() && !Call->hasOperandBundles() &&
         modeOf(*Call->getFunction()) != Mode::Off;
}

static void joinSignature(Function &F) {
  Signature Pairs(F);
  auto IsPlain = [&](const Use &U) { return isPlainCall(U, F); };
  if (!Pairs.hasPair() || none_of(F.uses(), IsPlain))
    return;

  Function *Donor = &F;
  ValueToValueMapTy Map;
  if (!F.hasLocalLinkage() || !all_of(F.uses(), IsPlain))
    Donor = internalCopy(F, {}, Map);
  Function *Joined = moveBody(*Donor, Pairs);
  SmallVector<CallInst *> Calls;
  for (Use &U : F.uses())
    if (IsPlain(U))
      Calls.push_back(cast<CallInst>(U.getUser()));
  for (CallInst *Call : Calls)
    redirect(*Call, *Joined, Pairs);
  Donor->eraseFromParent();
}

/// Folds the joining of halves that were just split, before InstCombine can
/// narrow them apart.
static void cancelSplits(Function &F) {
  SmallVector<WeakTrackingVH> Replaced;
  for (Instruction &I : instructions(F)) {
    auto *Extract = dyn_cast<ExtractValueInst>(&I);
    Value *Same = Extract ? FindInsertedValue(Extract->getAggregateOperand(),
                                              Extract->getIndices())
                          : wholeOfJoin(&I);
    if (Same && Same != &I) {
      I.replaceAllUsesWith(Same);
      Replaced.push_back(&I);
    }
  }
  RecursivelyDeleteTriviallyDeadInstructionsPermissive(Replaced);
}

/// Only the C conventions split an integer into words. An allocator's
/// attributes and a callback's metadata name parameters by their numbers.
static bool canChangeSignature(const Function &F) {
  return canCopy(F) && !F.hasOptNone() && !hasMustTailCall(F) &&
         is_contained({CallingConv::C, CallingConv::Fast},
                      F.getCallingConv()) &&
         !F.hasFnAttribute(Attribute::AllocSize) &&
         !F.hasMetadata(LLVMContext::MD_callback);
}

void joinPairs(Module &M) {
  if (!M.getDataLayout().isLittleEndian())
    return;
  for (Function &F : functionsOf(M))
    for (StoreInst *Store : instructionsOf<StoreInst>(F))
      forwardHalves(*Store, M.getDataLayout());
  for (Function *F : to_vector(make_pointer_range(functionsOf(M))))
    if (canChangeSignature(*F))
      joinSignature(*F);
  for_each(functionsOf(M), cancelSplits);
}

} // namespace modfold
