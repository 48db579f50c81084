// An instruction may run out of turn if it cannot trap, and touches only memory
// that is there anyway. A call may if all of its callee may, and then goes to a
// private copy that takes the condition:
//
//   if (c) add(&r, &q);   =>   add.always(&r, &q, c);

#include "modfold/Prepare/Repair/Speculation.h"
#include "modfold/Analysis/DataFlow.h"
#include "modfold/Analysis/Pointers.h"
#include "modfold/IR/Functions.h"
#include "modfold/IR/Initialisers.h"
#include "modfold/IR/Marks.h"
#include "modfold/IR/Modes.h"
#include "modfold/IR/Operations.h"
#include "modfold/IR/Processor.h"
#include "modfold/IR/Wide.h"
#include "modfold/Prepare/Prepare.h"
#include "modfold/Prepare/Repair/Writes.h"
#include "llvm/ADT/PostOrderIterator.h"
#include "llvm/Analysis/CFG.h"
#include "llvm/Analysis/ScalarEvolutionExpressions.h"
#include "llvm/IR/AttributeMask.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Module.h"
#include "llvm/Transforms/Utils/Cloning.h"
#include "llvm/Transforms/Utils/Local.h"

using namespace llvm;
using namespace llvm::PatternMatch;

namespace modfold {

static constexpr StringLiteral Unproved =
    "touches memory that may not be valid";

unsigned fixedLength(const Loop &L, ScalarEvolution &SE) {
  return L.getExitingBlock() && L.getExitBlock()
             ? SE.getSmallConstantTripCount(&L)
             : 0;
}

Precaution Precaution::of(Instruction &I, const LoopInfo &Loops) {
  const Loop *L = Loops.getLoopFor(I.getParent());
  return {&I,
          {},
          {},
          /*IsPredicated=*/false,
          I.isTerminator() && conditionOf(*I.getParent()) &&
              !(L && L->isLoopExiting(I.getParent()))};
}

/// The plugin's own division never traps, and any other is kept from zero.
static bool canDivide(const Instruction &I) {
  return I.getType()->isIntegerTy() &&
         (!isSignedDivision(I) ||
          (!isPublic(I) &&
           (isWide(&I) || options().WordModuli != WordModuliMode::Off)));
}

/// Whether \p Call is known by its name, whatever its body may be.
bool Speculation::isTrustedRoutine(CallInst &Call) const {
  return Trusts && (routineOf(Call) == Routine::Compare ||
                    (isa<MemCpyInst, MemSetInst>(Call)
                         ? !Call.isVolatile()
                         : isWipe(Call) && Call.arg_size() == 2));
}

Obstacle Speculation::study(Instruction &I, SmallVectorImpl<Access> &Accesses,
                            double &Work) {
  ++Work;
  if (SmallVector<Access, 2> Plain = plainAccessesOf(I); !Plain.empty()) {
    if (isa<MemMoveInst>(I) && piecesOf(cast<MemIntrinsic>(I)).empty())
      return "moves a long block of memory";
    Accesses.append(Plain);
    return std::nullopt;
  }
  auto *Call = dyn_cast<CallInst>(&I);
  if (Call && isTrustedRoutine(*Call)) {
    if (routineOf(*Call) != Routine::Compare)
      Accesses.push_back({&Call->getArgOperandUse(0), 0, 0, /*Writes=*/true});
    return std::nullopt;
  }
  if (I.isVolatile() || I.isAtomic())
    return "has a volatile or atomic access";
  if (isDeclassification(&I))
    return "declassifies";
  if (isa<BranchInst, SwitchInst, PHINode>(I) || isHint(I) ||
      I.isLifetimeStartOrEnd() || !pseudoCallName(&I).empty() || isBarrier(I) ||
      (I.isIntDivRem() && canDivide(I)) ||
      (!I.mayReadOrWriteMemory() && isSafeToSpeculativelyExecute(&I)))
    return std::nullopt;
  if (!isa<CallBase>(I))
    return "can trap or throw";
  if (cast<CallBase>(I).isInlineAsm())
    return "has inline assembly";
  Function *Callee = bodyCalledBy(&I);
  if (isa<MemIntrinsic>(I))
    return "copies a block of unknown length";
  if (!Callee || !canCopy(*Callee))
    return "calls a function whose body is not known";
  Summary &Inner = summaryOf(*Callee);
  if (Inner.Why)
    return Inner.Why;
  if (!Call || Call->isMustTailCall() || Call->hasOperandBundles() ||
      Call->isConvergent() ||
      Call->getCallingConv() != Callee->getCallingConv())
    return "has a call that cannot be moved";
  Work += Inner.Work;
  for (const Summary::Span &Each : Inner.Spans)
    Accesses.push_back(
        {&Call->getArgOperandUse(Each.Parameter), Each.Begin, Each.End,
         Each.Writes,
         std::max(Each.Alignment,
                  Call->getParamAlign(Each.Parameter).valueOrOne()),
         /*IsInCallee=*/true,
         !Call->isByValArgument(Each.Parameter) &&
             !isUnshared(Callee->getArg(Each.Parameter),
                         /*MayCompare=*/false)});
  if (Inner.WritesElsewhere)
    Accesses.push_back({&Call->getCalledOperandUse(), 0, 0, /*Writes=*/true});
  return std::nullopt;
}

bool Speculation::readsVariables(Instruction &I) {
  Function *Callee = bodyCalledBy(dyn_cast<CallInst>(&I));
  return Callee && summaryOf(*Callee).ReadsVariables;
}

bool Speculation::needsFeatures(Instruction &I) {
  Function *Callee = bodyCalledBy(dyn_cast<CallInst>(&I));
  return Callee && (summaryOf(*Callee).NeedsFeatures ||
                    any_of(featuresOf(*Callee), [&](StringRef Name) {
                      return Name.consume_front("+") &&
                             !hasFeature(*I.getFunction(), Name);
                    }));
}

/// Whether a clamp leaves alone every pointer that the source would use.
static bool canClamp(const Access &Each, const Address &Where,
                     LoopFacts &Facts) {
  if (!Each.IsInCallee || Where.Indices.empty())
    return true;
  bool IsOneElement = Where.Tail + Each.Begin >= 0 &&
                      Where.Tail + Each.End <= Where.Indices.back().Stride;
  return (IsOneElement && !Each.IsInspected) ||
         Where.isInside(Facts.Evolution,
                        *cast<Instruction>(Each.Pointer->getUser()));
}

bool Speculation::isInsideObject(const Access &Wanted, LoopFacts &Facts) {
  std::optional<Address> Where =
      Memory.locate(*Wanted.Pointer, Wanted.Begin, Wanted.End);
  bool IsInside = Where && (Wanted.Writes ? Where->IsOwned : Where->IsValid) &&
                  Where->Alignment >= Wanted.Alignment &&
                  canClamp(Wanted, *Where, Facts);
  if (!IsInside)
    Memory.ask(*Wanted.Pointer, /*NeedsSize=*/!Where);
  return IsInside;
}

// What a callee does.

/// The parameter that \p Each walks along in loops of fixed length, if any,
/// with the bytes that it then reaches.
static Argument *sweep(const Access &Each, LoopFacts &Facts, int64_t &Begin,
                       int64_t &End) {
  ScalarEvolution &SE = Facts.Evolution;
  BasicBlock *Block = cast<Instruction>(Each.Pointer->getUser())->getParent();
  const SCEV *Whole = SE.getSCEV(*Each.Pointer);
  const auto *Base = dyn_cast<SCEVUnknown>(SE.getPointerBase(Whole));
  const SCEV *Rest = SE.removePointerBase(Whole);
  constexpr unsigned SmallBits = MaxOffsetBits / 2 + 8;
  Begin = Each.Begin;
  End = Each.End;
  while (const auto *Walk = dyn_cast<SCEVAddRecExpr>(Rest)) {
    const Loop *L = Walk->getLoop();
    std::optional<int64_t> Step =
        smallConstant(Walk->getStepRecurrence(SE), SmallBits);
    if (!Step)
      return nullptr;
    // What follows the exit's test misses the last iteration.
    bool IsAfterTest = L->contains(Block) && Facts.Dominators.properlyDominates(
                                                 L->getExitingBlock(), Block);
    int64_t Turns =
        std::max<int64_t>(int64_t(fixedLength(*L, SE)) - 1 - IsAfterTest, 0);
    (*Step < 0 ? Begin : End) += *Step * Turns;
    Rest = Walk->getStart();
  }
  std::optional<int64_t> Start = smallConstant(Rest, SmallBits);
  if (!Base || !Start)
    return nullptr;
  Begin += *Start;
  End += *Start;
  return dyn_cast<Argument>(Base->getValue());
}

/// The callee's own variables and the constant tables are checked here, and
/// what its parameters point to at each call.
Obstacle Speculation::place(const Access &Each, LoopFacts &Facts,
                            Summary &Into) {
  Precaution &Step = Into.Steps.back();
  int64_t Begin, End;
  Argument *Parameter = sweep(Each, Facts, Begin, End);
  if (!Parameter || Parameter->hasByValAttr()) {
    std::optional<Address> Where =
        Memory.locate(*Each.Pointer, Each.Begin, Each.End);
    // A clamp moves the pointer by whole elements, which must keep it aligned.
    if (!Where || !canClamp(Each, *Where, Facts) ||
        any_of(Where->Indices, [&](const Address::Index &Array) {
          return !isAligned(Each.Alignment, Array.Stride);
        }))
      return Unproved;
    if (!Where->Indices.empty())
      Step.Clamped.push_back(Each);
    Parameter = dyn_cast<Argument>(Where->Base);
    Into.ReadsVariables |= !Parameter && mayBeRestricted(Where->Base);
    if (!Parameter || Parameter->hasByValAttr())
      return Where->IsValid && Where->Alignment >= Each.Alignment &&
                     !(Each.Writes && isa<Constant>(Where->Base))
                 ? Obstacle()
                 : Unproved;
    Begin = Where->reach().first + Each.Begin;
    End = Where->reach().second + Each.End;
  }
  if (!isInt<MaxOffsetBits>(Begin) || !isInt<MaxOffsetBits>(End))
    return Unproved;
  Step.IsPredicated |= Each.Writes;
  auto *Known = find_if(Into.Spans, [&](const Summary::Span &Other) {
    return Other.Parameter == Parameter->getArgNo();
  });
  if (Known == Into.Spans.end())
    Known = &Into.Spans.emplace_back(
        Summary::Span{Parameter->getArgNo(), Begin, End, /*Writes=*/false});
  Known->Begin = std::min(Known->Begin, Begin);
  Known->End = std::max(Known->End, End);
  Known->Writes |= Each.Writes;
  Known->Alignment =
      std::max(Known->Alignment, commonAlignment(Each.Alignment, Begin));
  return std::nullopt;
}

void Speculation::placeOnTrust(const Access &Each, Summary &Into) {
  Into.ReadsVariables = true;
  SmallVector<const Value *> Bases;
  if (Each.Writes)
    getUnderlyingObjects(*Each.Pointer, Bases, nullptr, /*MaxLookup=*/0);
  for (const Value *Base : Bases) {
    const auto *Parameter = dyn_cast<Argument>(Base);
    if (isa<AllocaInst>(Base) || (Parameter && Parameter->hasByValAttr()))
      continue;
    Into.Steps.back().IsPredicated = true;
    if (!Parameter)
      Into.WritesElsewhere = true;
    else if (none_of(Into.Spans, [&](const Summary::Span &Known) {
               return Known.Parameter == Parameter->getArgNo();
             }))
      Into.Spans.push_back({Parameter->getArgNo(), 0, 0, /*Writes=*/true});
  }
}

Obstacle Speculation::summarise(Function &F, Summary &Into) {
  if (modeOf(F) == Mode::Off || (!Trusts && modeOf(F) != Mode::ConstantTime))
    return "calls a function that is not constant time";
  if (inspectsFrame(F) || F.hasFnAttribute(Attribute::StrictFP) ||
      any_of(F.args(), [](Argument &Parameter) {
        return Parameter.hasPassPointeeByValueCopyAttr() &&
               !Parameter.hasByValAttr();
      }))
    return "has a call that cannot be moved";
  removeUnwinding(F);
  LoopFacts Facts(F);
  ReversePostOrderTraversal<Function *> Order(&F);
  if (containsIrreducibleCFG<BasicBlock *>(Order, Facts.Loops))
    return UnknownLength;
  for (Argument &Parameter : F.args())
    if (Parameter.hasByValAttr()) {
      auto Size =
          int64_t(Parameter.getPassPointeeByValueCopySize(F.getDataLayout()));
      Into.Spans.push_back({Parameter.getArgNo(), 0, Size, /*Writes=*/false});
    }
  for (BasicBlock *Block : Order) {
    double Work = 0;
    for (Instruction &I : *Block) {
      if (isa<ReturnInst>(I) ||
          (isa<AllocaInst>(I) && cast<AllocaInst>(I).isStaticAlloca()))
        continue;
      SmallVector<Access> Accesses;
      if (Obstacle Why = study(I, Accesses, Work))
        return Why;
      Into.ReadsVariables |= readsVariables(I);
      Into.NeedsFeatures |= needsFeatures(I);
      Into.Steps.push_back(Precaution::of(I, Facts.Loops));
      for (const Access &Each : Accesses)
        if (Trusts)
          placeOnTrust(Each, Into);
        else if (Obstacle Why = place(Each, Facts, Into))
          return Why;
    }
    for (Loop *L = Facts.Loops.getLoopFor(Block); L; L = L->getParentLoop())
      Work *= fixedLength(*L, Facts.Evolution);
    if (!Trusts && !Work && Facts.Loops.getLoopFor(Block))
      return UnknownLength;
    Into.Work += Work;
  }
  return std::nullopt;
}

Speculation::Summary &Speculation::summaryOf(Function &F) {
  auto [Entry, IsNew] = Summaries.try_emplace(&F, Summary{"has recursion"});
  if (IsNew)
    Entry->second.Why = summarise(F, Entry->second);
  return Entry->second;
}

void Speculation::removeUnwinding(Function &F) {
  bool Changed = false;
  for (BasicBlock &Block : F)
    if (auto *Invoke = dyn_cast<InvokeInst>(Block.getTerminator()))
      if (Function *Callee = Invoke->getCalledFunction();
          Callee && Callee != &F && canCopy(*Callee) &&
          !summaryOf(*Callee).Why) {
        changeToCall(Invoke);
        Changed = true;
      }
  if (Changed)
    removeUnreachableBlocks(F);
  HasChanged |= Changed;
}

// The changes.

/// The access is within its arrays whenever the source makes it.
void Speculation::clamp(const Access &Each) {
  std::optional<Address> Where =
      Memory.locate(*Each.Pointer, Each.Begin, Each.End);
  assert(Where && "the access was located when it was studied");
  IRBuilder<> B(cast<Instruction>(Each.Pointer->getUser()));
  SmallVector<Value *> Positions;
  for (auto [Which, Array] : enumerate(Where->Indices)) {
    Value *Position = B.CreateFreeze(Where->position(B, Which));
    Positions.push_back(B.CreateBinaryIntrinsic(
        Intrinsic::umin, Position,
        ConstantInt::get(Position->getType(), Array.Count - 1)));
  }
  Each.Pointer->set(Where->at(B, Positions));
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

  for (auto [Old, New] : zip(F.args(), Copy.args()))
    Memory.shareExtent(Old, New);
  for (Precaution Step : summaryOf(F).Steps) {
    Step.I = cast<Instruction>(Map[Step.I]);
    for (Access &Each : Step.Clamped)
      Each.Pointer = &Step.I->getOperandUse(Each.Pointer->getOperandNo());
    Step.IsPredicated &= IsPredicated;
    apply(Step, IsPredicated ? Copy.getArg(F.arg_size()) : nullptr);
  }
  for (Argument &Parameter : Copy.args())
    Memory.forget(Parameter);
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
  for (const Access &Each : Step.Clamped)
    clamp(Each);
  for (const Access &Each : Step.Nullable)
    avoidNull(Each);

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
