// Calls: of bodies, which are followed, and of other code, whose declarations
// are believed.

#include "modfold/Analysis/Secrets/Interpreter.h"
#include "modfold/IR/Certificates.h"
#include "modfold/IR/Functions.h"
#include "modfold/IR/Operations.h"
#include "llvm/Analysis/MemoryBuiltins.h"
#include "llvm/IR/InlineAsm.h"

using namespace llvm;

namespace modfold::secrets {

static std::string nameOf(const CallBase &Call) {
  const Function *Callee = Call.getCalledFunction();
  return Callee ? "'" + sourceNameOf(*Callee) + "'" : "an indirect call";
}

void Interpreter::mayThrow(CallBase &Call, const State &Memory) {
  if (auto *Invoke = dyn_cast<InvokeInst>(&Call))
    follow(*Call.getParent(), *Invoke->getUnwindDest(), Memory);
  else if (!Call.doesNotThrow() && End.Thrown)
    join(*End.Thrown, Memory);
  else if (!Call.doesNotThrow())
    End.Thrown = Memory;
}

/// Lists the memory that code outside gets through \p Address. With no
/// \p Size, that is one record, or else the rest of an array.
void Interpreter::lend(const Fact &Address, const Shape::Link *Link,
                       int64_t Size, SmallVectorImpl<Lent> &Into) {
  const Shape *Layout = Link ? Link->To : nullptr;
  if (!Size)
    Size = Layout && Layout->IsRecord && Layout->Size ? Layout->Size : Far;
  for (const Pointer &P : Address.To) {
    if (!P.Object || any_of(Into, [&](const Lent &Earlier) {
          return Earlier.Address == P && Earlier.Layout == Layout;
        }))
      continue;
    Into.push_back({P, Layout, Size, Link && Link->IsConst});
    for (const auto &[Begin, End, Is] : runsOf(Into.back())) {
      const Shape::Link *Inner = Layout ? Layout->linkAt(Begin) : nullptr;
      // Past the links that are written down, the mark of the whole goes on.
      Shape::Link Same{0, false, Layout};
      if (!Inner && Layout && Layout->Whole)
        Inner = Layout->Links.empty() ? &Same : &Layout->Links.front();
      if (!Layout || !Layout->IsPlain)
        lend(Is, Inner, 0, Into);
    }
  }
}

/// Their places count from the start of their element, and none of them spans
/// two parts of the layout.
SmallVector<Contents::Run, 2> Interpreter::runsOf(const Lent &Memory) {
  SmallVector<Contents::Run, 2> All;
  const Pointer &P = Memory.Address;
  for (Extent Whole : extentsOf(P, Memory.Size, Objects[P.Object])) {
    SmallVector<int64_t> Cuts = {Whole.Begin};
    if (Memory.Layout)
      for (const Shape::Part &Each :
           Memory.Layout->partsIn(0, Whole.End - Whole.Begin))
        Cuts.append({Whole.Begin + Each.Begin, Whole.Begin + Each.End});
    Cuts.push_back(Whole.End);
    for (const auto &[Begin, End] : zip(Cuts, drop_begin(Cuts)))
      for (Contents::Run &Each : Now[P.Object].runsIn({Begin, End}))
        All.push_back({Each.Begin - Whole.Begin, Each.End - Whole.Begin,
                       std::move(Each.Is)});
  }
  return All;
}

static const Mark *markAt(const Shape *Layout, int64_t Offset) {
  SmallVector<Shape::Part> Parts;
  if (Layout)
    Parts = Layout->partsIn(Offset, Offset + 1);
  return Parts.empty() ? nullptr : Parts.front().Is;
}

/// The first byte of \p Given that is secret, and whose mark \p Fails.
static std::optional<const Mark *>
offendingMark(const Fact &Given, const Contract::Piece &Piece, int64_t Size,
              function_ref<bool(const Mark *)> Fails) {
  for (int64_t Byte : seq(std::min<int64_t>(Size, 64)))
    if (const Mark *Is = markAt(Piece.Of, Piece.Offset + Byte);
        Given.Bytes >> Byte & 1 &&
        (!Piece.Of || Piece.Offset + Byte < Piece.Of->Size) && Fails(Is))
      return Is;
  return std::nullopt;
}

void Interpreter::checkPublicParameters(CallBase &Call,
                                        MutableArrayRef<Fact> Arguments) {
  Contract Terms = contractOf(*Call.getCalledFunction());
  auto IsPublic = [](const Mark *Is) { return Is && !Is->IsSecret; };
  auto Refuse = [&](const Mark *Secret, const Mark *Public) {
    breach(Call,
           {"this passes a secret to a public parameter of " + nameOf(Call) +
                "; declassify it first, or remove the mark",
            Secret, Public});
  };
  for (auto [Piece, Given, V] : zip(Terms.Arguments, Arguments, Call.args())) {
    if (std::optional<const Mark *> Public = offendingMark(
            Given, Piece, int64_t(DL.getTypeStoreSize(V->getType())),
            IsPublic)) {
      Refuse(Given.Secret, *Public);
      Given = Given.withBytes(0);
    }
    // Whatever else the callee reads is checked as it reads it.
    if (!Piece.Pointee || !IsPublic(Piece.Pointee->To->Whole) ||
        !Piece.Pointee->IsConst || !isExact(Given))
      continue;
    const Shape *Layout = Piece.Pointee->To;
    for (const auto &[Begin, End, Is] :
         runsOf({Given.To.front(), Layout,
                 std::max<int64_t>({Piece.ArrayBytes, Layout->Size, 1})}))
      if (Is.Secret && IsPublic(markAt(Layout, Begin)))
        Refuse(Is.Secret, Layout->Whole);
  }
}

bool Interpreter::callBody(CallBase &Call, Function &Callee) {
  SmallVector<Fact> Arguments;
  SmallVector<Span> Numbers;
  for (Value *Given : Call.args())
    Arguments.push_back(pointerAt(Given, Call));
  if (Shared.IsSource)
    checkPublicParameters(Call, Arguments);
  bool HasMemory =
      any_of(Arguments, [](const Fact &Given) { return !Given.To.empty(); });
  for (auto [Index, Given] : enumerate(Call.args())) {
    Span Number = HasMemory && !Arguments[Index].Secret
                      ? Spans.of(Given, *Call.getParent())
                      : Span::any();
    Numbers.push_back(Number.Lo >= -INT16_MAX && Number.Hi < INT32_MAX
                          ? Number
                          : Span::any());
    // The callee gets a copy.
    if (Type *Ty = Call.getParamByValType(Index)) {
      auto Size = int64_t(DL.getTypeAllocSize(Ty));
      unsigned Copy =
          objectFor(Call, ~Index, [&] { return add({nullptr, Size, true}); });
      bool IsExact = isExact(Arguments[Index]);
      Now[Copy] = Contents();
      for (const auto &[Begin, End, Is] : read(Call, Arguments[Index], Size))
        Now[Copy].write(IsExact ? Extent{Begin, End} : Extent{0, Size}, Is,
                        /*Replaces=*/IsExact);
      Findings.Reads.erase(&Call);
      Arguments[Index] = Fact::pointingAt({Copy});
    }
  }

  SetVector<unsigned> Given;
  const Outcome &After = Shared.call(Callee, *this, Arguments, Numbers, Given);
  Findings.Callees[&Call] = After.Findings;
  // What the callee made and let out is one object here for each there.
  SmallVector<unsigned> Fresh;
  auto Number = [&](unsigned Theirs) {
    if (Theirs < Given.size())
      return Given[Theirs];
    if (!is_contained(Fresh, Theirs))
      Fresh.push_back(Theirs);
    return objectFor(Call, Theirs - Given.size(), [&] {
      return add({nullptr, Far,
                  After.Objects[Theirs].IsSingle &&
                      !Own.Facts.Loops.getLoopFor(Call.getParent())});
    });
  };
  auto Apply = [&](const State &Theirs) {
    for (auto [Index, Ours] : enumerate(Given)) {
      Contents New = renumbered(Theirs[Index], Number);
      Now[Ours] = New;
    }
    for (unsigned Next = 0; Next < Fresh.size(); ++Next) {
      unsigned Ours = Number(Fresh[Next]);
      Contents New = renumbered(Theirs[Fresh[Next]], Number);
      Now[Ours].join(New);
    }
  };
  if (After.Thrown && !Call.doesNotThrow()) {
    Apply(*After.Thrown);
    mayThrow(Call, Now);
  }
  if (!After.Returned)
    return false;
  Fact Result = renumbered(After.Result, Number);
  Apply(*After.Returned);
  define(Call, Result);
  return true;
}

/// Returns false for a function that is not known.
bool Interpreter::callLibrary(CallBase &Call) {
  auto Address = [&](unsigned Index) {
    return pointerAt(Call.getArgOperand(Index), Call);
  };
  bool IsCertain;
  switch (routineOf(Call)) {
  case Routine::Copy:
    copy(Call);
    break;
  case Routine::Fill: {
    int64_t Size = lengthOf(Call, 2, IsCertain);
    write(Call, Address(0), Size, factOf(Call.getArgOperand(1)).number(),
          IsCertain);
    break;
  }
  case Routine::Compare: {
    int64_t Size = lengthOf(Call, 2, IsCertain);
    Fact Order = load(Call, Address(0), Size);
    Order.join(load(Call, Address(1), Size));
    Findings.Reads.erase(&Call);
    define(Call, Order.number().smeared());
    return true;
  }
  case Routine::Allocate:
    define(Call, Fact::pointingAt({objectFor(Call, 0, [&] {
             return add(
                 {nullptr, Far, !Own.Facts.Loops.getLoopFor(Call.getParent())});
           })}));
    mayThrow(Call, Now);
    return true;
  case Routine::Free:
    return true;
  case Routine::Unknown:
    if (!isWipe(Call) && !isDeclassification(&Call))
      return false;
    int64_t Size = lengthOf(Call, Call.arg_size() == 2 ? 1 : 2, IsCertain);
    Fact Start = Address(0);
    if (isWipe(Call)) {
      write(Call, Start, Size, {}, IsCertain && Call.arg_size() == 2);
      break;
    }
    // An object that stands for several is declassified in none.
    Findings.MeetsMark = true;
    if (!isExact(Start) || !Objects[Start.To[0].Object].IsSingle) {
      breach(Call, {"it is not known which bytes this declassifies; copy the "
                    "secret to a local variable, and declassify that",
                    load(Call, Start, Size).Secret});
      break;
    }
    Contents &Bytes = Now[Start.To[0].Object];
    for (Extent Range :
         extentsOf(Start.To[0], Size, Objects[Start.To[0].Object]))
      for (const auto &[Begin, End, Is] : Bytes.runsIn(Range))
        Bytes.write({Begin, End}, {nullptr, 0, false, true, Is.To}, true);
  }
  if (!Call.getType()->isVoidTy())
    define(Call, Call.getType()->isPointerTy() ? Address(0) : Fact());
  return true;
}

/// An intrinsic, or assembly. All that it gives depends on all that it takes.
void Interpreter::callOperation(CallBase &Call) {
  if (Call.isLifetimeStartOrEnd()) {
    Fact Slot = factOf(Call.getArgOperand(Call.arg_size() - 1));
    if (isExact(Slot) && Objects[Slot.To[0].Object].IsSingle)
      Now[Slot.To[0].Object] = Contents();
    return;
  }
  if (const Mark *Is = markOfValue(&Call)) {
    Fact Given = factOf(Call.getArgOperand(0));
    Findings.MeetsMark = true;
    if (Given.Secret && !Is->IsSecret)
      breach(Call, {"this gives a secret to something public; declassify it "
                    "first, or remove the mark",
                    Given.Secret, Is});
    Given.IsUnmarked = false;
    Given = Given.withBytes(0);
    Given.join(Fact::secret(Is->IsSecret ? Is : nullptr));
    return define(Call, Given);
  }
  if (isCertificate(&Call))
    return define(Call,
                  {nullptr, 0, false, false, factOf(Call.getArgOperand(0)).To});

  const auto *Assembly = dyn_cast<InlineAsm>(Call.getCalledOperand());
  bool IsBarrier = Assembly && StringRef(Assembly->getAsmString()).empty();
  bool Touches = !IsBarrier && !Call.onlyAccessesInaccessibleMemory() &&
                 !isAssumeLikeIntrinsic(&Call);
  bool Forwards = IsBarrier || Call.getType()->isPtrOrPtrVectorTy();
  // A target's own store may write several operands in a row, or scatter them.
  const Function *Callee = Call.getCalledFunction();
  bool IsTargets = Callee && Callee->isTargetIntrinsic();
  bool Scatters = IsTargets && (Callee->getName().contains("gather") ||
                                Callee->getName().contains("scatter"));
  int64_t Longest = Assembly ? Far : 0;
  for (Value *V : concat<Value *const>(SmallVector<Value *>{&Call},
                                       SmallVector<Value *>(Call.args())))
    if (Type *Ty = V->getType(); Ty->isSized()) {
      int64_t Own = Ty->isScalableTy() ? Far : int64_t(DL.getTypeStoreSize(Ty));
      Longest = IsTargets && Ty->isVectorTy() ? std::min(Longest + Own, Far)
                                              : std::max(Longest, Own);
    }
  auto AddressIn = [&](Value *V) {
    Fact Address = pointerAt(V, Call);
    for (Pointer &P : Address.To)
      P.Inner = Scatters && P.Object ? Span::any() : P.Inner;
    return Address;
  };
  auto IsAddress = [&](Value *V) {
    return V->getType()->isPtrOrPtrVectorTy() ||
           (Assembly && !factOf(V).To.empty());
  };
  auto SizeOf = [&](unsigned Index) {
    Type *Element = Call.getParamElementType(Index);
    return Element && DL.getTypeStoreSize(Element)
               ? int64_t(DL.getTypeStoreSize(Element))
               : Longest;
  };
  Fact All;
  for (auto [Index, Given] : enumerate(Call.args())) {
    All.join(IsAddress(Given) && !Forwards ? factOf(Given).number()
                                           : factOf(Given));
    if (IsAddress(Given) && Touches && !Call.onlyWritesMemory())
      All.join(load(Call, AddressIn(Given), SizeOf(Index)));
  }
  Findings.Reads.erase(&Call);
  if (Assembly && All.Secret)
    Findings.Reads[&Call] = {Level::Secret, All.Secret};
  Findings.Promoted.erase(&Call);
  All.IsUnmarked |= Assembly ? !IsBarrier && Call.mayHaveSideEffects()
                             : Call.arg_empty() && Call.mayReadFromMemory();
  All = All.smeared();
  for (Pointer &P : All.To)
    P = IsBarrier || !P.Object ||
                Call.getIntrinsicID() == Intrinsic::threadlocal_address
            ? P
            : P.loose(Span::any());
  for (auto [Index, Given] : enumerate(Call.args()))
    if (IsAddress(Given) && Touches && !Call.onlyReadsMemory() &&
        !Call.onlyReadsMemory(Index))
      write(Call, AddressIn(Given), SizeOf(Index), All, false);
  if (isDeclaredPublic(&Call))
    All.IsUnmarked = false;
  if (!Call.getType()->isVoidTy())
    define(Call, All);
}

/// A pointer that \p Call gives back. Unless \p Link has a mark, it leads to
/// whatever \p Secret the call was given.
Fact Interpreter::fromOutside(CallBase &Call, const Shape::Link *Link,
                              const Mark *Secret) {
  unsigned Fresh = objectFor(Call, uintptr_t(Link ? Link->To : nullptr), [&] {
    return addOutside(Link ? Link->To : nullptr, /*IsSingle=*/false);
  });
  if (Secret && !(Link && Link->To->Whole))
    Now[Fresh].write({-Far, Far}, Fact::secret(Secret), /*Replaces=*/false);
  return Fact::pointingAt({Fresh});
}

void Interpreter::callOutside(CallBase &Call) {
  const Function *Callee = Call.getCalledFunction();
  Contract Terms = Callee ? contractOf(*Callee) : Contract();
  const Mark *Secret = nullptr;
  auto Pass = [&](const Mark *Given, const Mark *Wanted) {
    Secret = Secret ? Secret : Given;
    if (!Given || (Wanted && Wanted->IsSecret))
      return;
    std::string Why =
        Callee && !Callee->isDeclaration() &&
                Shared.outlineOf(*Call.getCalledFunction()).IsRunning
            ? "in a recursion, whose stack has no known size; write a loop"
        : Wanted ? "whose parameter is public; declassify it first"
        : Callee ? "which does not declare it secret; mark that parameter "
                   "MODFOLD_SECRET in the declaration, or declassify the data"
                 : "whose target cannot be checked; call the function by name, "
                   "or declassify the data";
    breach(Call, {"this passes a secret to " + nameOf(Call) + ", " + Why, Given,
                  Wanted});
  };

  SmallVector<Lent> Memory;
  Terms.Arguments.resize(Call.arg_size());
  for (auto [Index, Piece] : enumerate(Terms.Arguments)) {
    Value *V = Call.getArgOperand(Index);
    Fact Given = pointerAt(V, Call);
    Findings.MeetsMark |= Piece.Of && Piece.Of->hasMarks();
    Secret = Secret ? Secret : Given.Secret;
    if (std::optional<const Mark *> Wanted = offendingMark(
            Given, Piece,
            int64_t(DL.getTypeStoreSize(V->getType()).getKnownMinValue()),
            [](const Mark *Is) { return !Is || !Is->IsSecret; }))
      Pass(Given.Secret, *Wanted);
    // A difference of pointers is only a length.
    if (V->getType()->isIntegerTy() && !isa<PtrToIntOperator>(V) &&
        !Piece.Pointee)
      continue;
    size_t First = Memory.size();
    lend(Given, Piece.Pointee ? &*Piece.Pointee : nullptr, Piece.ArrayBytes,
         Memory);
    for (Lent &Each : drop_begin(Memory, First))
      Each.IsConst |= Call.onlyReadsMemory() || Call.onlyReadsMemory(Index);
    if (Call.paramHasAttr(Index, Attribute::StructRet) && First < Memory.size())
      Now[Memory[First].Address.Object].write(
          {Memory[First].Address.offset().Lo,
           Memory[First].Address.offset().Lo +
               int64_t(DL.getTypeAllocSize(Call.getParamStructRetType(Index)))},
          {}, isExact(Given) && Objects[Memory[First].Address.Object].IsSingle);
  }
  for (const Lent &Each : Memory)
    for (const auto &[Begin, End, Is] : runsOf(Each))
      Pass(Is.Secret, markAt(Each.Layout, Begin));
  if (Callee && !Callee->isDeclaration())
    for (auto [Index, Each] : enumerate(Objects))
      if (Each.Global)
        Pass(secretIn(unsigned(Index)), nullptr);
  Findings.Holds = Findings.Holds ? Findings.Holds : Secret;
  for (auto [Each, Held] : zip_equal(Objects, Now))
    if (auto Left = Shared.LeftByOthers.find(Each.Global);
        Left != Shared.LeftByOthers.end() &&
        !Call.onlyAccessesInaccessibleMemOrArgMem() && !Call.onlyReadsMemory())
      Held.join(Left->second);

  auto Promise = [&](const Mark *Is) {
    if (Is && Is->IsSecret && !Findings.Holds)
      Findings.Holds = Is;
    return Is       ? Fact::secret(Is->IsSecret ? Is : nullptr)
           : Secret ? Fact::secret(Secret)
                    : Fact::unmarked();
  };
  auto PointerIn = [&](const Shape *Layout, int64_t Offset) {
    const Shape::Link *Link = Layout ? Layout->linkAt(Offset) : nullptr;
    return fromOutside(Call, Link, Secret);
  };
  for (const Lent &Each : Memory) {
    if (Each.IsConst)
      continue;
    int64_t Done = 0;
    auto WriteUpTo = [&](int64_t End, const Fact &New) {
      Pointer Start = Each.Address;
      Start.Inner = Start.Inner + Span::exactly(Done);
      if (Done < End)
        write(Call, Fact::pointingAt(Start), End == Far ? Far : End - Done, New,
              /*IsCertain=*/false);
      Done = End;
    };
    Fact Rest = Promise(nullptr);
    if (!Each.Layout || !Each.Layout->IsPlain)
      Rest.To = fromOutside(Call, nullptr, Secret).To;
    if (Each.Layout)
      for (const auto &[Begin, End, Is] : Each.Layout->partsIn(0, Each.Size)) {
        WriteUpTo(Begin, Rest);
        WriteUpTo(End, Is ? Promise(Is) : PointerIn(Each.Layout, Begin));
      }
    WriteUpTo(Each.Size, Rest);
  }
  mayThrow(Call, Now);
  if (Call.getType()->isVoidTy())
    return;

  if (!Callee && !Secret)
    Secret = Shared.GivenByOthers.lookup(Call.getFunctionType());
  Fact Result = Promise(Terms.Result ? Terms.Result->Whole : nullptr);
  if (Terms.Result) {
    for (const auto &[Begin, End, Is] : Terms.Result->Parts)
      if (Is && Is->IsSecret)
        Result.join(Promise(Is).withBytes(bytesBetween(Begin, End)));
      else
        Result = Result.withBytes(Result.Bytes & ~bytesBetween(Begin, End));
  }
  if (!Terms.Result || !Terms.Result->IsPlain) {
    if (Call.getType()->isPointerTy())
      Result = {};
    if (Call.getType()->isPointerTy() || Terms.Result)
      Result.join(PointerIn(Terms.Result, 0));
    if (Terms.Result)
      for (const Shape::Link &Link : Terms.Result->Links)
        Result.join(fromOutside(Call, &Link, Secret));
    // As with strchr, it may point into an argument.
    if (Call.getType()->isPointerTy() && !Call.returnDoesNotAlias())
      for (const Lent &Each : Memory)
        Result.join(Fact::pointingAt(Each.Address.loose(Span::any())));
  }
  if (std::optional<Tag> Said = tagOf(Call); Said && Said != Tag::Secret)
    Result = Result.withBytes(0);
  Findings.Reads[&Call] = {Result.Secret ? Level::Secret : Level::Unmarked,
                           Result.Secret};
  define(Call, Result);
}

bool Interpreter::call(CallBase &Call) {
  Function *Callee = Call.getCalledFunction();
  if (Callee && isFollowed(*Callee) && !Shared.outlineOf(*Callee).IsRunning)
    return callBody(Call, *Callee);
  if (describedMemory(&Call) || isa<DbgInfoIntrinsic>(Call) ||
      callLibrary(Call))
    return true;
  if (Call.isInlineAsm() || isa<IntrinsicInst>(Call) ||
      !pseudoCallName(&Call).empty())
    callOperation(Call);
  else
    callOutside(Call);
  return !Call.doesNotReturn();
}

} // namespace modfold::secrets
