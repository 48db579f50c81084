#include "modfold/Prepare/Repair/Objects.h"
#include "modfold/Analysis/Channels.h"
#include "modfold/Analysis/Pointers.h"
#include "modfold/Analysis/Storage.h"
#include "modfold/IR/Functions.h"
#include "modfold/IR/Loops.h"
#include "modfold/IR/Marks.h"
#include "modfold/IR/Modes.h"
#include "modfold/IR/Specialiser.h"
#include "modfold/IR/Wide.h"
#include "llvm/Analysis/MemoryBuiltins.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Module.h"

using namespace llvm;

namespace modfold {

std::pair<int64_t, int64_t> Address::reach() const {
  int64_t Least = Tail, Way = 0;
  for (const Index &Each : Indices) {
    Least += Each.Lead;
    Way += (Each.Count - 1) * Each.Stride;
  }
  return {Least, Least + Way};
}

bool Address::isInside(ScalarEvolution &SE, const Instruction &At) const {
  return all_of(Indices, [&](const Address::Index &Each) {
    auto Number = [&](int64_t N) {
      return SE.getConstant(Each.V->getType(), N, /*isSigned=*/true);
    };
    const SCEV *V = SE.getSCEV(Each.V);
    return SE.isKnownPredicateAt(CmpInst::ICMP_SGE, V, Number(-Each.Shift),
                                 &At) &&
           SE.isKnownPredicateAt(CmpInst::ICMP_SLT, V,
                                 Number(Each.Count - Each.Shift), &At);
  });
}

SmallVector<Value *>
Address::positions(IRBuilderBase &B, ArrayRef<WeakTrackingVH> Secrets) const {
  Type *Ty = B.GetInsertBlock()->getDataLayout().getIndexType(Base->getType());
  auto Plus = [&](Value *V, int64_t N) {
    return N ? B.CreateAdd(V, ConstantInt::getSigned(Ty, N)) : V;
  };
  SmallVector<Value *> All;
  for (const Index &Each : Indices)
    All.push_back(Plus(B.CreateSExtOrTrunc(Each.V, Ty), Each.Shift));
  bool Overruns = false;
  for (unsigned Which = Indices.size(); Which-- > 1;) {
    const Index &Row = Indices[Which], &Rows = Indices[Which - 1];
    Overruns = (Overruns || Row.MayOverrun) && Rows.Stride % Row.Stride == 0 &&
               (!is_contained(Secrets, Row.V) || is_contained(Secrets, Rows.V));
    if (!Overruns)
      continue;
    // Enough rows to make the position positive, whatever LLVM has moved
    // between the indices.
    int64_t Length = Rows.Stride / Row.Stride,
            Before = maxIntN(Ty->getIntegerBitWidth() - 1) / Length;
    Value *Along = Plus(All[Which], Before * Length);
    Value *Divisor = ConstantInt::get(Ty, Length);
    All[Which] = B.CreateURem(Along, Divisor);
    All[Which - 1] = B.CreateAdd(All[Which - 1],
                                 Plus(B.CreateUDiv(Along, Divisor), -Before));
  }
  return All;
}

Value *Address::at(IRBuilderBase &B, ArrayRef<Value *> Positions) const {
  Type *Ty = B.GetInsertBlock()->getDataLayout().getIndexType(Base->getType());
  auto Skip = [&](Value *From, int64_t Bytes) {
    return Bytes ? B.CreatePtrAdd(From, ConstantInt::getSigned(Ty, Bytes))
                 : From;
  };
  Value *Pointer = Base;
  // The types keep the sizes for whoever locates the pointer again, where they
  // tell the whole size.
  for (auto [Each, Position] : zip_equal(Indices, Positions)) {
    Type *Element = ArrayType::get(B.getInt8Ty(), Each.Stride);
    Pointer = Skip(Pointer, Each.Lead);
    Pointer = Each.IsCut && &Each == &Indices.back()
                  ? B.CreateGEP(Element, Pointer, Position)
                  : B.CreateGEP(ArrayType::get(Element, Each.Count), Pointer,
                                {ConstantInt::get(Ty, 0), Position});
  }
  return Skip(Pointer, Tail);
}

/// Whether \p Cast only serves to subtract two addresses in \p Object, as a
/// std::vector does to find its size.
static bool onlyMeasures(Instruction &Cast, Value *Object) {
  auto IsInside = [&](Value *Side) {
    SmallVector<const Value *> Bases;
    if (auto *Other = dyn_cast<PtrToIntInst>(Side))
      getUnderlyingObjects(Other->getPointerOperand(), Bases);
    return Bases.size() == 1 && Bases[0] == Object;
  };
  return isa<PtrToIntInst>(Cast) && all_of(Cast.users(), [&](User *U) {
           return isa<SubOperator>(U) && all_of(U->operand_values(), IsInside);
         });
}

namespace {

/// All that is seen to take an address in one object.
struct Holders {
  SmallVector<Instruction *> Users;
  /// Whether one may be stored, or kept by unknown code.
  bool Escapes = false;
};

} // namespace

/// A callee that keeps no address is entered only if \p IsDeep.
static Holders holdersOf(Value *Object, bool IsDeep) {
  SmallVector<Instruction *> Users;
  bool Escapes = false;
  SmallSetVector<Value *, 16> Pointers;
  Pointers.insert(Object);
  for (unsigned Next = 0; Next < Pointers.size(); ++Next)
    for (Use &U : Pointers[Next]->uses()) {
      auto *I = Users.emplace_back(cast<Instruction>(U.getUser()));
      auto *Call = dyn_cast<CallBase>(I);
      Function *Callee = bodyCalledBy(I);
      unsigned Place = U.getOperandNo();
      if (isa<GetElementPtrInst, PHINode, SelectInst>(I)) {
        Pointers.insert(I);
      } else if (isa<ReturnInst>(I)) {
        for (CallBase *Site : only<CallBase>(I->getFunction()->users()))
          Pointers.insert(Site);
      } else if (!Call) {
        Escapes |= !isa<LoadInst, ICmpInst>(I) &&
                   !(isa<StoreInst>(I) && Place) && !onlyMeasures(*I, Object);
      } else if (!Call->isArgOperand(&U)) {
        Escapes = true;
      } else if ((!Call->doesNotCapture(Place) || (Callee && IsDeep)) &&
                 !Call->isByValArgument(Place) && !isWipe(*Call) &&
                 routineOf(*Call) != Routine::Free && !describedMemory(Call) &&
                 !isDeclassification(Call)) {
        if (!Callee || Callee->isInterposable() || Place >= Callee->arg_size())
          Escapes = true;
        else
          Pointers.insert(Callee->getArg(Place));
      } else if (isWipe(*Call) && Call->getType()->isPointerTy()) {
        Pointers.insert(Call);
      }
    }
  return {Users, Escapes};
}

bool isUnshared(Value *Object, bool MayCompare) {
  auto [Users, Escapes] = holdersOf(Object, /*IsDeep=*/!MayCompare);
  return !Escapes &&
         (MayCompare ||
          none_of(Users, IsaPred<ICmpInst, PtrToIntInst, ReturnInst>));
}

/// As by delete this. LLVM itself takes a reference to outlive its function.
bool Objects::isFreed(Argument &Reference) {
  auto [Entry, IsNew] = Freed.insert({&Reference, false});
  if (IsNew)
    for (CallBase *Call :
         only<CallBase>(holdersOf(&Reference, /*IsDeep=*/true).Users))
      Entry->second |= routineOf(*Call) == Routine::Free;
  return Entry->second;
}

/// Whether \p Allocation is freed only by its own function, when that has no
/// more use for it.
static bool outlivesUses(CallBase &Allocation) {
  auto [Users, Escapes] = holdersOf(&Allocation, /*IsDeep=*/true);
  if (Escapes || callsSetjmp(*Allocation.getFunction()))
    return false;
  SmallPtrSet<Instruction *, 4> Frees;
  SmallSetVector<BasicBlock *, 8> After;
  for (CallBase *Call : only<CallBase>(Users))
    if (routineOf(*Call) == Routine::Free &&
        Call->getArgOperand(0) == &Allocation) {
      Frees.insert(Call);
      After.insert(succ_begin(Call->getParent()), succ_end(Call->getParent()));
    } else if (!bodyCalledBy(Call) && !isWipe(*Call) &&
               !Call->hasFnAttr(Attribute::NoFree)) {
      return false;
    }
  // A path through the allocation comes to a new object.
  for (unsigned Next = 0; Next < After.size(); ++Next)
    if (After[Next] != Allocation.getParent())
      After.insert(succ_begin(After[Next]), succ_end(After[Next]));
  After.remove(Allocation.getParent());
  return all_of(Users, [&](Instruction *I) {
    return Frees.contains(I) || (!After.contains(I->getParent()) &&
                                 none_of(Frees, [&](Instruction *Free) {
                                   return Free->getParent() == I->getParent() &&
                                          Free->comesBefore(I);
                                 }));
  });
}

bool Address::isAllocated(LoopFacts &Facts, Instruction &At) const {
  if (!isa<CallBase>(Base) ||
      isKnownNonZero(Base, {At.getDataLayout(), &Facts.Dominators,
                            &Facts.Assumptions, &At}))
    return true;
  return any_of(instructions(At.getFunction()), [&](Instruction &I) {
    Value *Pointer = getLoadStorePointerOperand(&I);
    return Pointer && getUnderlyingObject(Pointer) == Base &&
           Facts.Dominators.dominates(&I, &At);
  });
}

bool mayBeRestricted(const Value *Pointer) {
  const Value *Object = getUnderlyingObject(Pointer, 0);
  const auto *Global = dyn_cast<GlobalVariable>(Object);
  return Global ? !Global->isConstant() : !isa<AllocaInst>(Object);
}

static Extent extentOfAllocation(CallBase &Call) {
  std::optional<APInt> Size = getAllocSize(&Call, nullptr);
  Extent Found;
  if (!Size || !Size->isIntN(MaxOffsetBits))
    return Found;
  Found.End = int64_t(Size->getZExtValue());
  Found.IsWhole = true;
  Found.IsValid = Found.IsOwned = outlivesUses(Call);
  // Every allocator aligns to two words, though few say so.
  const DataLayout &DL = Call.getDataLayout();
  Found.Alignment =
      std::max(Call.getPointerAlignment(DL), Align(2 * DL.getPointerSize()));
  return Found;
}

Extent Objects::extentOf(Value *Base) {
  if (auto Entry = Known.find(Base); Entry != Known.end())
    return Entry->second;
  auto *Global = dyn_cast<GlobalVariable>(Base);
  auto *Parameter = dyn_cast<Argument>(Base);
  if (auto *Call = dyn_cast<CallBase>(Base);
      Call && routineOf(*Call) == Routine::Allocate)
    return Known[Base] = extentOfAllocation(*Call);
  // What another instruction says of its result holds only where it runs.
  if (!Global && !Parameter && !isa<AllocaInst>(Base))
    return {};
  const DataLayout &DL =
      Global ? Global->getDataLayout() : functionOf(Base)->getDataLayout();
  bool MayBeNull, MayBeFreed;
  uint64_t Size =
      Base->getPointerDereferenceableBytes(DL, MayBeNull, MayBeFreed);
  Extent Found;
  Found.Alignment = Base->getPointerAlignment(DL);
  // A temporary of an odd width is written with its padding.
  if (auto *Slot = dyn_cast<AllocaInst>(Base); Slot && Size)
    Size = Slot->getAllocationSize(DL)->getKnownMinValue();
  Contract Terms = Parameter ? contractOf(*Parameter->getParent()) : Contract();
  if (Parameter && Parameter->getArgNo() < Terms.Arguments.size())
    if (int64_t Bytes = Terms.Arguments[Parameter->getArgNo()].ArrayBytes;
        Bytes && isUInt<MaxOffsetBits>(Bytes)) {
      Found.End = Bytes;
      Found.IsValid =
          !MayBeNull && int64_t(Size) >= Bytes && !isFreed(*Parameter);
      Found.IsWhole = Found.IsDeclared = true;
      return Found;
    }
  if (MayBeNull || !Size || !isUInt<MaxOffsetBits>(Size) ||
      (Parameter && isFreed(*Parameter)))
    return {};
  bool IsLocal =
      Parameter ? Parameter->hasByValAttr() || Parameter->hasStructRetAttr()
                : !Global;
  // A declared struct may end in an array of any length.
  Found.IsWhole =
      Global ? !Global->isDeclaration() || Global->getValueType()->isArrayTy()
             : IsLocal;
  Found.End = int64_t(Size);
  Found.IsValid = true;
  Found.IsOwned = IsLocal && isUnshared(Base);
  // A parameter is asked of the callers only while it is not known.
  if (Found.IsWhole)
    Known[Base] = Found;
  return Found;
}

std::optional<SmallVector<PathStep, 3>> stepsTo(Value *&Pointer,
                                                const DataLayout &DL) {
  SmallVector<GEPOperator *> Chain;
  for (; isa<GEPOperator>(Pointer); Pointer = Chain.back()->getPointerOperand())
    Chain.push_back(cast<GEPOperator>(Pointer));
  SmallVector<PathStep, 3> Steps(1);
  for (GEPOperator *GEP : reverse(Chain)) {
    Type *Outer = nullptr;
    for (auto It = gep_type_begin(GEP); It != gep_type_end(GEP); ++It) {
      auto *Array = dyn_cast_or_null<ArrayType>(
          std::exchange(Outer, It.getIndexedType()));
      auto *Fixed = dyn_cast<ConstantInt>(It.getOperand());
      if (StructType *Struct = It.getStructTypeOrNull()) {
        Steps.back().add(1,
                         int64_t(DL.getStructLayout(Struct)->getElementOffset(
                             Fixed->getZExtValue())));
        continue;
      }
      TypeSize Size = It.getSequentialElementStride(DL);
      auto Stride = int64_t(Size.getKnownMinValue());
      if (Size.isScalable() || !Stride || !isUInt<MaxOffsetBits>(Stride) ||
          (Fixed && !Fixed->getValue().isSignedIntN(MaxOffsetBits)))
        return std::nullopt;
      if (Fixed) {
        Steps.back().add(Stride, Fixed->getSExtValue());
        continue;
      }
      // An array of one element at the end of a struct may really be longer.
      uint64_t Count = Array ? Array->getNumElements() : 0;
      bool GivesRow = Outer->isArrayTy() && Outer->getArrayNumElements() > 1;
      Steps.back() = {
          Steps.back().Bytes,
          It.getOperand(),
          Stride,
          Count > 1 && isUInt<MaxOffsetBits>(Count) ? int64_t(Count) : 0,
          GivesRow ? Stride / int64_t(Outer->getArrayNumElements()) : 0,
          Steps.back().Unit};
      Steps.emplace_back();
    }
  }
  return Steps;
}

static const DataLayout *layoutOf(Value *Pointer) {
  if (isa<Instruction, Argument>(Pointer))
    return &functionOf(Pointer)->getDataLayout();
  auto *Global = dyn_cast<GlobalValue>(getUnderlyingObject(Pointer));
  return Global ? &Global->getDataLayout() : nullptr;
}

static bool staysWithin(const Address::Index &Array, const DataLayout &DL) {
  Value *V = without<ZExtInst>(Array.V);
  ConstantRange Range = computeConstantRangeIncludingKnownBits(
      V, /*ForSigned=*/false, SimplifyQuery(DL));
  return Array.Shift >= 0 && Array.Count > Array.Shift &&
         Range.getUnsignedMax().ult(Array.Count - Array.Shift);
}

/// What overruns an element may overrun the array of those too. Returns false
/// if the indices could then miss a place in \p Object.
static bool passOnOverruns(MutableArrayRef<Address::Index> Indices,
                           const Extent &Object, const DataLayout &DL) {
  bool Overruns = false, LeavesRow = false;
  for (unsigned Which = Indices.size(); Which--;) {
    Address::Index &Array = Indices[Which];
    if (Array.IsCut &&
        (Which + 1 == Indices.size() ? Array.MayOverrun
                                     : Overruns || !staysWithin(Array, DL)))
      return false;
    if (LeavesRow) {
      if (Which ? Array.Count * Array.Stride != Indices[Which - 1].Stride
                : Object.IsDeclared || Object.RowElement)
        return false;
      Array.MayOverrun = Which;
      Array.IsRow = false;
    }
    Overruns |= Array.MayOverrun;
    LeavesRow |= Array.MayOverrun && !Array.IsRow;
  }
  return true;
}

/// Whether the constant of \p Step leaves a pointer in the row that the source
/// named. LLVM adds up the constants of rows and of elements, and a pointer to
/// bytes may go anywhere.
bool Objects::keepsRow(const PathStep &Step, int64_t Element) const {
  return IsSource && Element > 1 && (!Step.Unit || Step.Unit == Element);
}

std::optional<Address> Objects::locate(Value *Pointer, int64_t Begin,
                                       int64_t End) {
  const DataLayout *DL = layoutOf(Pointer);
  auto Steps = DL ? stepsTo(Pointer, *DL) : std::nullopt;
  if (!Steps)
    return std::nullopt;
  // As in (t + i)[-1], whole elements after an index may as well come before.
  if (Steps->size() > 1 && !Steps->end()[-2].Count) {
    PathStep &Last = Steps->end()[-2];
    int64_t Whole =
        divideFloorSigned(Steps->back().Bytes + Begin, Last.Stride) *
        Last.Stride;
    Last.Bytes += Whole;
    Steps->back().Bytes -= Whole;
  }
  Extent Room = extentOf(Pointer);
  Address Found{Pointer, {}, Steps->back().Bytes, Room.IsValid, Room.IsOwned};
  Found.Alignment = commonAlignment(Room.Alignment, Found.Tail);
  for (const PathStep &Each : drop_end(*Steps)) {
    bool IsLast = &Each == &Steps->end()[-2];
    // What is needed of each element.
    int64_t First = IsLast ? Found.Tail + Begin : 0,
            Last = IsLast ? Found.Tail + End : Each.Stride;
    Address::Index Array{Each.Bytes, Each.V, 0, Each.Stride, Each.Count};
    if (!Each.Count) {
      if (!Room.IsWhole && Found.Indices.empty())
        return std::nullopt;
      Array.Shift =
          divideFloorSigned(Each.Bytes + First - Room.Begin, Each.Stride);
      Array.Lead -= Array.Shift * Each.Stride;
      Array.Count =
          divideFloorSigned(Room.End - Array.Lead - Last, Each.Stride) + 1;
      bool IsInElement = !Found.Indices.empty();
      Array.MayOverrun = (Room.IsDeclared || Room.RowElement || IsInElement) &&
                         !staysWithin(Array, *DL);
      Array.IsRow =
          Room.RowElement == Each.Stride && keepsRow(Each, Each.Stride);
      if (Array.MayOverrun && !Array.IsRow &&
          !(IsInElement && Array.Count * Each.Stride == Room.End))
        return std::nullopt;
    } else if (First < 0 || Last > Each.Stride) {
      return std::nullopt;
    }
    bool Fits = Array.Lead + First >= Room.Begin &&
                Array.Lead + (Array.Count - 1) * Each.Stride + Last <= Room.End;
    // An allocation may be shorter than its type says.
    bool IsExact = Room.IsWhole && !Room.IsDeclared && !Room.RowElement;
    if (Array.Count < 1 || (!Fits && (IsExact || !Found.Indices.empty())))
      return std::nullopt;
    Array.IsCut = !Each.Count &&
                  (Array.Lead - Each.Stride + Last > Room.Begin ||
                   Array.Lead + Array.Count * Each.Stride + First < Room.End);
    Found.IsValid &= Fits;
    Found.Indices.push_back(Array);
    Found.RowElement = Each.RowElement;
    Found.Alignment =
        commonAlignment(Found.Alignment, Each.Bytes | Each.Stride);
    Room = {0, Each.Stride, Room.IsValid, Room.IsOwned};
    Room.RowElement = Each.RowElement;
  }
  if (!passOnOverruns(Found.Indices, extentOf(Pointer), *DL))
    return std::nullopt;
  if (Found.Indices.empty())
    Found.IsValid &=
        Found.Tail + Begin >= Room.Begin && Found.Tail + End <= Room.End;
  Found.IsOwned &= Found.IsValid;
  return Found;
}

void Objects::ask(Value *Pointer, bool NeedsSize) {
  auto *Parameter = dyn_cast<Argument>(getUnderlyingObject(Pointer, 0));
  if (!Parameter || Known.count(Parameter))
    return;
  auto [Entry, IsNew] = Asked.insert({Parameter, NeedsSize});
  if (!IsNew && (Entry->second || !NeedsSize))
    return;
  Entry->second = NeedsSize;
  Function *F = Parameter->getParent();
  for (CallBase *Call : callsOf(*F))
    ask(Call->getArgOperand(Parameter->getArgNo()), NeedsSize);
}

Extent Objects::extentOfArgument(CallBase &Call, unsigned Index,
                                 LoopFacts &Caller) {
  std::optional<Address> Given = locate(Call.getArgOperand(Index), 0, 1);
  if (!Given)
    return {};
  bool IsThere = Given->isAllocated(Caller, Call);
  Value *Base = Call.getArgOperand(Index);
  PathStep Tail = stepsTo(Base, Call.getDataLayout())->back();
  if (Given->Indices.empty()) {
    Extent Room = extentOf(Base);
    Room.IsValid &= IsThere;
    Room.IsOwned &= IsThere;
    Room.IsWhole &=
        !Room.RowElement || !Tail.Unit || keepsRow(Tail, Room.RowElement);
    Room.Begin -= Given->Tail;
    Room.End -= Given->Tail;
    Room.Alignment = Given->Alignment;
    return Room;
  }
  // The end of one row is not the start of the next.
  if (Tail.Bytes != Given->Tail)
    return {};
  // The pointer may be one past the end of its array, if nothing reads it.
  bool IsInside = IsThere && Given->isInside(Caller.Evolution, Call);
  int64_t Begin = -Given->Tail,
          End = Given->Indices.back().Stride - Given->Tail;
  std::optional<Address> Element =
      locate(Call.getArgOperand(Index), Begin, End);
  if (!Element || Begin > 0 || End <= 0 ||
      Element->Indices.back().Count != Given->Indices.back().Count ||
      Element->Indices.back().Shift != Given->Indices.back().Shift)
    return {};
  Extent Room{Begin, End};
  Room.IsValid = IsInside && Element->IsValid;
  Room.IsOwned = IsInside && Element->IsOwned;
  Room.IsWhole = Element->RowElement &&
                 (!Tail.Unit || keepsRow(Tail, Element->RowElement));
  Room.RowElement = Element->RowElement;
  Room.Alignment = Element->Alignment;
  return Room;
}

bool Objects::consultCallersOf(Function &F) {
  SmallVector<Argument *> Wanted;
  for (Argument &Parameter : F.args())
    if (Asked.count(&Parameter))
      Wanted.push_back(&Parameter);
  if (Wanted.empty())
    return false;
  struct Group {
    SmallVector<CallBase *> Calls;
    SmallVector<Extent> Answers;
  };
  MapVector<SmallVector<int64_t>, Group,
            std::map<SmallVector<int64_t>, unsigned>>
      Groups;
  std::map<Function *, LoopFacts> Callers;
  for (CallBase *Call : callsOf(F)) {
    Function &Caller = *Call->getFunction();
    SmallVector<int64_t> Key;
    SmallVector<Extent> Answers;
    for (Argument *Parameter : Wanted) {
      Extent &Given = Answers.emplace_back();
      if (modeOf(Caller) != Mode::Off && !Call->isMustTailCall())
        Given = extentOfArgument(
            *Call, Parameter->getArgNo(),
            Callers.try_emplace(&Caller, Caller).first->second);
      Given.IsWhole &= Asked[Parameter];
      Key.append({Given.IsValid, Given.IsOwned, Given.IsDeclared,
                  Given.IsWhole ? Given.RowElement : 0,
                  Given.IsWhole ? Given.Begin : 0,
                  Given.IsWhole ? Given.End : 0});
    }
    Group &Alike = Groups[Key];
    for (auto [Given, Earlier] : zip(Answers, Alike.Answers)) {
      Given.Begin = std::max(Given.Begin, Earlier.Begin);
      Given.End = std::min(Given.End, Earlier.End);
      Given.Alignment = std::min(Given.Alignment, Earlier.Alignment);
    }
    Alike.Calls.push_back(Call);
    Alike.Answers = Answers;
  }

  auto IsKnown = [](const Extent &Each) {
    return Each.IsValid || Each.IsWhole;
  };
  bool IsOwn = Groups.size() == 1 && isPrivate(F);
  bool Answered = false;
  using ByExtents = Specialiser<SmallVector<int64_t>>;
  ByExtents Copies(ByExtents::Few);
  for (const auto &[Key, Alike] : Groups) {
    Function *Own = none_of(Alike.Answers, IsKnown) ? nullptr
                    : IsOwn                         ? &F
                                                    : Copies.copyFor(F, Key);
    if (!Own)
      continue;
    Answered = true;
    for (auto [Old, New] : zip_equal(F.args(), Own->args()))
      if (auto Found = Known.find(&Old); !IsOwn && Found != Known.end())
        Known.insert({&New, Extent(Found->second)});
    for (auto [Parameter, Answer] : zip_equal(Wanted, Alike.Answers))
      if (IsKnown(Answer))
        Known[Own->getArg(Parameter->getArgNo())] = Answer;
    for (CallBase *Call : Alike.Calls)
      Call->setCalledFunction(Own);
    if (any_of(Alike.Answers, std::mem_fn(&Extent::IsOwned)))
      forgetRestrict(*Own);
  }
  return Answered;
}

bool Objects::consultCallers(Module &M) {
  if (Asked.empty())
    return false;
  bool Learnt = false;
  SmallVector<Function *> Order = calleesFirst(M);
  for (Function *F : reverse(Order))
    Learnt |= consultCallersOf(*F);
  Asked.clear();
  return Learnt;
}

} // namespace modfold
