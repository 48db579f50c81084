// The changes that let studied code run out of turn. A call goes to a private
// copy that takes the condition:
//
//   if (c) add(&r, &q);   =>   add.always(&r, &q, c);

#include "modfold/Analysis/Pointers.h"
#include "modfold/IR/Functions.h"
#include "modfold/IR/Initialisers.h"
#include "modfold/IR/Modes.h"
#include "modfold/IR/Wide.h"
#include "modfold/Prepare/Prepare.h"
#include "modfold/Prepare/Repair/Speculation.h"
#include "modfold/Prepare/Repair/Spellings.h"
#include "modfold/Prepare/Repair/Writes.h"
#include "llvm/IR/AttributeMask.h"
#include "llvm/IR/Module.h"
#include "llvm/IR/PatternMatch.h"
#include "llvm/Transforms/Utils/Local.h"

using namespace llvm;
using namespace llvm::PatternMatch;

namespace modfold {

/// The access is within its arrays whenever the source makes it.
static void clamp(Use &Pointer, const Address &Where) {
  IRBuilder<> B(cast<Instruction>(Pointer.getUser()));
  SmallVector<Value *> Positions = Where.positions(B);
  for (auto [Position, Array] : zip_equal(Positions, Where.Indices))
    Position = B.CreateBinaryIntrinsic(
        Intrinsic::umin, B.CreateFreeze(Position),
        ConstantInt::get(Position->getType(), Array.Count - 1));
  Pointer.set(Where.at(B, Positions));
}

static void avoidNull(const Access &Read) {
  auto &I = *cast<Instruction>(Read.Pointer->getUser());
  IRBuilder<> B(&I);
  APInt Offset(
      I.getDataLayout().getIndexTypeSizeInBits(Read.Pointer->get()->getType()),
      0);
  Value *Base = Read.Pointer->get()->stripAndAccumulateConstantOffsets(
      I.getDataLayout(), Offset, /*AllowNonInbounds=*/true);
  Type *Ty = ArrayType::get(B.getInt8Ty(), Offset.getSExtValue() + Read.End);
  GlobalVariable *Zeros =
      addConstant(*I.getModule(), Constant::getNullValue(Ty), "modfold_absent");
  Zeros->setAlignment(std::max(Read.Alignment, Align(16)));
  Read.Pointer->set(B.CreatePtrAdd(
      B.CreateSelect(B.CreateIsNull(Base), Zeros, Base), B.getInt(Offset)));
}

/// The guard does not depend on the arm's condition, since the time of a
/// division may depend on its divisor.
static void guardDivisor(Instruction &Division) {
  IRBuilder<> B(&Division);
  Value *Divisor = Division.getOperand(1);
  auto *Extension =
      isa<ZExtInst, SExtInst>(Divisor) ? cast<CastInst>(Divisor) : nullptr;
  Value *Short = Extension ? Extension->getOperand(0) : Divisor;
  Value *Raised = B.CreateBinaryIntrinsic(
      Intrinsic::umax, Short, ConstantInt::get(Short->getType(), 1));
  Division.setOperand(1, Extension ? B.CreateCast(Extension->getOpcode(),
                                                  Raised, Division.getType())
                                   : Raised);
  // The least number over -1 fits the type in which a taken division is done.
  if (isSignedDivision(Division))
    Division.setMetadata(TakenMark, MDNode::get(B.getContext(), {}));
}

void dropZeroGuards(Function &F) {
  SmallVector<std::pair<Instruction *, Value *>> Guarded;
  // A number whose type has padding is cut to length in several spellings.
  DenseMap<std::pair<Value *, unsigned>, SmallVector<Instruction *>> Plain;
  auto PlainDivisionsBy = [&](Value *Divisor) -> auto & {
    auto [Source, Bits] = significantBits(without<ZExtInst, SExtInst>(Divisor),
                                          F.getDataLayout());
    return Plain[{Source, Bits}];
  };
  for (Instruction &I : instructions(F))
    if (Value *Divisor = I.isIntDivRem() && I.getType()->isIntegerTy()
                             ? without<ZExtInst, SExtInst>(I.getOperand(1))
                             : nullptr) {
      Value *Raw;
      if (match(Divisor, m_Intrinsic<Intrinsic::umax>(m_Value(Raw), m_One())))
        Guarded.emplace_back(&I, Raw);
      else
        PlainDivisionsBy(Divisor).push_back(&I);
    }
  if (Guarded.empty())
    return;
  DominatorTree DT(F);
  for (auto [Division, Raw] : Guarded) {
    auto RunsToo = [&, Own = Division](Instruction *Other) {
      return DT.dominates(Other, Own) ||
             (Other->getParent() == Own->getParent() &&
              isGuaranteedToTransferExecutionToSuccessor(
                  Own->getIterator(), Other->getIterator(), 1024));
    };
    if (!isKnownNonZero(Raw, F.getDataLayout()) &&
        none_of(PlainDivisionsBy(Raw), RunsToo))
      continue;
    IRBuilder<> B(Division);
    Value *Old = Division->getOperand(1);
    SmallVector<CastInst *> Extensions;
    for (Value *V = Old; isa<CastInst>(V); V = Extensions.back()->getOperand(0))
      Extensions.push_back(cast<CastInst>(V));
    Value *New = Raw;
    for (CastInst *Extension : reverse(Extensions))
      New = B.CreateCast(Extension->getOpcode(), New, Extension->getType());
    Division->setOperand(1, New);
    RecursivelyDeleteTriviallyDeadInstructions(Old);
  }
}

void Speculation::makeHarmless(Function &Copy, Function &F,
                               ValueToValueMapTy &Map) {
  bool IsPredicated = Copy.arg_size() > F.arg_size();
  Copy.setName(F.getName() + ".always");

  // What the source promised of its arguments held only where it called.
  AttributeMask Promises = AttributeFuncs::getUBImplyingAttributes();
  for (Attribute::AttrKind Kind :
       {Attribute::NonNull, Attribute::Range, Attribute::NoFPClass})
    Promises.addAttribute(Kind);
  Copy.removeRetAttrs(Promises);
  for (Argument &Parameter : Copy.args())
    Parameter.removeAttrs(Promises);
  forgetAccessPatterns(Copy);
  forgetRestrict(Copy);

  auto Translate = [&](WeakTrackingVH &V) {
    if (Value *Own = Map.lookup(V))
      V = Own;
  };
  for (Precaution Step : summaryOf(F).Steps) {
    Step.I = cast<Instruction>(Map[Step.I]);
    for (auto &[Pointer, Where] : Step.Clamped) {
      Pointer = &Step.I->getOperandUse(Pointer->getOperandNo());
      Translate(Where.Base);
      for (Address::Index &Array : Where.Indices)
        Translate(Array.V);
    }
    Step.IsPredicated &= IsPredicated;
    apply(Step, IsPredicated ? Copy.getArg(F.arg_size()) : nullptr);
  }
}

void Speculation::redirect(CallInst &Call, Value *Condition) {
  Function &F = *Call.getCalledFunction();
  SmallVector<Type *, 1> Predicate(Condition != nullptr,
                                   Type::getInt1Ty(F.getContext()));
  Function *Copy = Copies.copyFor(
      F, Condition != nullptr,
      [&](Function &New, ValueToValueMapTy &Map) { makeHarmless(New, F, Map); },
      Predicate);
  SmallVector<Value *> Arguments(Call.args());
  if (Condition)
    Arguments.push_back(Condition);
  CallInst *New = IRBuilder<>(&Call).CreateCall(Copy, Arguments);
  New->setCallingConv(Copy->getCallingConv());
  New->setAttributes(
      Copy->getAttributes().removeFnAttributes(Call.getContext()));
  if (Call.getAttributes().hasFnAttr(Attribute::NoInline))
    New->setIsNoInline();
  New->takeName(&Call);
  Call.replaceAllUsesWith(New);
  Call.eraseFromParent();
}

void Speculation::apply(const Precaution &Step, Value *Condition) {
  Instruction &I = *Step.I;
  if (isHint(I) && !I.isDebugOrPseudoInst())
    return static_cast<void>(I.eraseFromParent());
  I.dropPoisonGeneratingAnnotations();
  if (!I.isTerminator())
    I.dropUBImplyingAttrsAndUnknownMetadata(
        {LLVMContext::MD_annotation, I.getContext().getMDKindID(PiecesMark),
         I.getContext().getMDKindID(TakenMark),
         I.getContext().getMDKindID(PublicMark)});

  if (auto *Load = dyn_cast<LoadInst>(&I); Load && Step.Alignment)
    Load->setAlignment(*Step.Alignment);
  else if (Step.Alignment)
    cast<StoreInst>(I).setAlignment(*Step.Alignment);
  for (const auto &[Pointer, Where] : Step.Clamped)
    clamp(*Pointer, Where);
  for (const Access &Each : Step.Nullable)
    avoidNull(Each);

  if (auto *Exit = dyn_cast<BranchInst>(&I); Exit && Step.Turns) {
    LoopInfo Loops{DominatorTree(*I.getFunction())};
    endAfter(*Loops.getLoopFor(I.getParent()), *Exit, Step.Turns);
  }

  auto *Call = dyn_cast<CallInst>(&I);
  if (Step.IsFrozen)
    I.setOperand(0, IRBuilder<>(&I).CreateFreeze(I.getOperand(0)));
  else if (I.isIntDivRem() && !isSafeToSpeculativelyExecute(&I))
    guardDivisor(I);
  else if (bodyCalledBy(Call) && !isTrustedRoutine(*Call))
    redirect(*Call, Step.IsPredicated ? Condition : nullptr);
  else if (Step.IsPredicated)
    predicate(I, Condition);
}

} // namespace modfold
