// An instruction may run out of turn if it cannot trap, and touches only memory
// that is there anyway. A call may if all of its callee may.

#include "modfold/Prepare/Repair/Speculation.h"
#include "modfold/Analysis/DataFlow.h"
#include "modfold/Analysis/Pointers.h"
#include "modfold/IR/Functions.h"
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
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Module.h"
#include "llvm/IR/PatternMatch.h"
#include "llvm/Transforms/Utils/Local.h"

using namespace llvm;
using namespace llvm::PatternMatch;

namespace modfold {

unsigned fixedLength(const Loop &L, ScalarEvolution &SE) {
  return L.getExitingBlock() && L.getExitBlock()
             ? SE.getSmallConstantTripCount(&L)
             : 0;
}

Bound fixedBound(const Loop &L, ScalarEvolution &SE) {
  SmallVector<BasicBlock *> All;
  L.getExitingBlocks(All);
  for (BasicBlock *Exiting : All)
    if (unsigned Turns = SE.getSmallConstantTripCount(&L, Exiting))
      return {Exiting, Turns};
  return {};
}

double turnsOf(const BasicBlock &Block, const Loop *Around, LoopFacts &Facts) {
  double Turns = 1;
  for (Loop *L = Facts.Loops.getLoopFor(&Block); L && !L->contains(Around);
       L = L->getParentLoop())
    Turns *= fixedLength(*L, Facts.Evolution);
  return Turns;
}

/// Whether \p Test of a loop's counter needs no promise that nothing overflows.
static bool isPlainTest(Value *Test) {
  Value *Counter;
  const APInt *Limit;
  if (isa<ICmpInst>(Test) &&
      cast<User>(Test)->getOperand(0)->getType()->isPointerTy())
    return true;
  if (!isa<ICmpInst>(Test) ||
      !match(cast<User>(Test)->getOperand(1), m_APInt(Limit)))
    return false;
  Counter = without<ZExtInst, SExtInst>(cast<User>(Test)->getOperand(0));
  return Limit->getSignificantBits() + 1 < widthOf(Counter) &&
         (isa<PHINode>(Counter) ||
          (match(Counter, m_Add(m_Value(Counter), m_Constant())) &&
           isa<PHINode>(Counter)));
}

Precaution Precaution::of(Instruction &I, LoopFacts &Facts) {
  Precaution Step{&I};
  Value *Test = I.isTerminator() ? conditionOf(*I.getParent()) : nullptr;
  const Loop *L = Facts.Loops.getLoopFor(I.getParent());
  Step.IsFrozen = Test && !(L && L->isLoopExiting(I.getParent()));
  if (Test && !Step.IsFrozen && !isPlainTest(Test))
    Step.Turns = Facts.Evolution.getSmallConstantTripCount(L, I.getParent());
  return Step;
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
         /*IsInCallee=*/true, Each.IsInspected});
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
  return (IsOneElement && !Each.IsInspected && !Where.Indices.back().IsCut) ||
         Where.isInside(Facts.Evolution,
                        *cast<Instruction>(Each.Pointer->getUser()));
}

namespace {

/// The bytes that an access reaches from one pointer, as its loops go round.
struct Sweep {
  Value *Base;
  int64_t Begin, End;
  /// Of every distance that the access's own pointer has from Base.
  Align Alignment;
};

} // namespace

/// The values that \p Rest has in \p Block, with no base. Nothing unless only
/// loops with fixed bounds move it, from a constant.
static std::optional<Sweep> rangeOf(const SCEV *Rest, BasicBlock &Block,
                                    LoopFacts &Facts) {
  ScalarEvolution &SE = Facts.Evolution;
  constexpr unsigned SmallBits = MaxOffsetBits / 2 + 8;
  int64_t Begin = 0, End = 0, Steps = 0;
  while (const auto *Walk = dyn_cast<SCEVAddRecExpr>(Rest)) {
    const Loop *L = Walk->getLoop();
    std::optional<int64_t> Step =
        smallConstant(Walk->getStepRecurrence(SE), SmallBits);
    auto [Exiting, Turns] = fixedBound(*L, SE);
    if (!Step || !Turns)
      return std::nullopt;
    // What follows the exit's test misses the last iteration.
    bool IsAfterTest = L->contains(&Block) &&
                       Facts.Dominators.properlyDominates(Exiting, &Block);
    (*Step < 0 ? Begin : End) +=
        *Step * std::max<int64_t>(int64_t(Turns) - 1 - IsAfterTest, 0);
    if (!isInt<MaxOffsetBits>(Begin) || !isInt<MaxOffsetBits>(End))
      return std::nullopt;
    Steps |= *Step;
    Rest = Walk->getStart();
  }
  std::optional<int64_t> Start = smallConstant(Rest, SmallBits);
  if (!Start)
    return std::nullopt;
  return Sweep{nullptr, Begin + *Start, End + *Start,
               commonAlignment(Align(Value::MaximumAlignment), Steps | *Start)};
}

/// LLVM sees through an extension if the source promises that nothing
/// overflows, but that holds only where the source runs.
static bool mayWrap(Value *Pointer, Value *Base, LoopFacts &Facts) {
  SmallSetVector<Value *, 8> Parts;
  Parts.insert(Pointer);
  for (unsigned Next = 0; Next < Parts.size(); ++Next) {
    auto *I = dyn_cast<Instruction>(Parts[Next]);
    if (!I || I == Base || !Facts.Evolution.isSCEVable(I->getType()))
      continue;
    for (Value *Part : I->operand_values()) {
      Parts.insert(Part);
      if (!isa<SExtInst, ZExtInst, GetElementPtrInst>(I) ||
          isa<Constant>(Part) || !Part->getType()->isIntegerTy() ||
          widthOf(Part) >= Facts.Evolution.getTypeSizeInBits(I->getType()))
        continue;
      auto Range =
          rangeOf(Facts.Evolution.getSCEV(Part), *I->getParent(), Facts);
      if (!Range || !isIntN(widthOf(Part) + isa<ZExtInst>(I), Range->End) ||
          (isa<ZExtInst>(I) ? Range->Begin < 0
                            : !isIntN(widthOf(Part), Range->Begin)))
        return true;
    }
  }
  return false;
}

static std::optional<Sweep> sweepOf(const Access &Each, LoopFacts &Facts) {
  ScalarEvolution &SE = Facts.Evolution;
  const SCEV *Whole = SE.getSCEV(*Each.Pointer);
  const auto *Base = dyn_cast<SCEVUnknown>(SE.getPointerBase(Whole));
  std::optional<Sweep> Range =
      rangeOf(SE.removePointerBase(Whole),
              *cast<Instruction>(Each.Pointer->getUser())->getParent(), Facts);
  if (!Base || !Range || mayWrap(*Each.Pointer, Base->getValue(), Facts))
    return std::nullopt;
  return Sweep{Base->getValue(), Range->Begin + Each.Begin,
               Range->End + Each.End, Range->Alignment};
}

/// A sweep that stays within its object has no index to clamp.
static std::optional<Address>
locate(const Access &Each, const std::optional<Sweep> &Swept, Objects &Memory) {
  if (Swept)
    if (std::optional<Address> Where =
            Memory.locate(Swept->Base, Swept->Begin, Swept->End);
        Where && Where->IsValid && Where->Indices.empty()) {
      Where->Alignment = std::min(Where->Alignment, Swept->Alignment);
      return Where;
    }
  return Memory.locate(*Each.Pointer, Each.Begin, Each.End);
}

bool Speculation::keepInside(const Access &Wanted, BasicBlock &Head,
                             LoopFacts &Facts, Precaution &Step) {
  std::optional<Sweep> Swept = sweepOf(Wanted, Facts);
  std::optional<Address> Where = locate(Wanted, Swept, Memory);
  bool IsInside = Where && (Wanted.Writes ? Where->IsOwned : Where->IsValid) &&
                  Where->Alignment >= Wanted.Alignment &&
                  canClamp(Wanted, *Where, Facts) &&
                  Where->isAllocated(Facts, Head.back());
  if (!IsInside)
    Memory.ask(Swept ? Swept->Base : Wanted.Pointer->get(),
               /*NeedsSize=*/!Where && !Swept);
  else if (!Where->Indices.empty())
    Step.Clamped.emplace_back(Wanted.Pointer, *Where);
  return IsInside;
}

// What a callee does.

/// The callee's own variables and the constant tables are checked here, and
/// what its parameters point to at each call.
Obstacle Speculation::place(const Access &Each, LoopFacts &Facts,
                            Summary &Into) {
  Precaution &Step = Into.Steps.back();
  std::optional<Sweep> Swept = sweepOf(Each, Facts);
  auto *Parameter = Swept ? dyn_cast<Argument>(Swept->Base) : nullptr;
  int64_t Begin = Swept ? Swept->Begin : 0, End = Swept ? Swept->End : 0;
  if (!Parameter || Parameter->hasByValAttr()) {
    std::optional<Address> Where = locate(Each, Swept, Memory);
    // A clamp moves the pointer by whole elements, which must keep it aligned.
    if (!Where || !canClamp(Each, *Where, Facts) ||
        any_of(Where->Indices, [&](const Address::Index &Array) {
          return !isAligned(Each.Alignment, Array.Stride);
        }))
      return Unproved;
    if (!Where->Indices.empty())
      Step.Clamped.emplace_back(Each.Pointer, *Where);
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
      Into.Steps.push_back(Precaution::of(I, Facts));
      for (const Access &Each : Accesses)
        if (Trusts)
          placeOnTrust(Each, Into);
        else if (Obstacle Why = place(Each, Facts, Into))
          return Why;
    }
    Work *= turnsOf(*Block, nullptr, Facts);
    if (!Trusts && !Work && Facts.Loops.getLoopFor(Block))
      return UnknownLength;
    Into.Work += Work;
  }
  for (Summary::Span &Each : Into.Spans)
    Each.IsInspected =
        !F.getArg(Each.Parameter)->hasByValAttr() &&
        !isUnshared(F.getArg(Each.Parameter), /*MayCompare=*/false);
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

} // namespace modfold
