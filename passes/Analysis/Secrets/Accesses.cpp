// Reads and writes of memory, under the marks of its object and of the
// declarations that its pointer came through.

#include "modfold/Analysis/Secrets/Interpreter.h"
#include "llvm/Analysis/ScalarEvolutionExpressions.h"

using namespace llvm;

namespace modfold::secrets {

Fact Interpreter::pointerAt(Value *V, const Instruction &User) {
  Fact Address = factOf(V);
  if (Address.To.size() != 1 || !V->getType()->isPointerTy())
    return Address;
  Pointer &P = Address.To.front();
  if (P.Inner.isExact() || !P.Member.isExact())
    return Address;
  ScalarEvolution &SE = Own.Facts.Evolution;
  const BasicBlock &At = *User.getParent();
  const SCEV *Whole = SE.getSCEVAtScope(V, Own.Facts.Loops.getLoopFor(&At));
  const auto *Base = dyn_cast<SCEVUnknown>(SE.getPointerBase(Whole));
  Fact Start = Base ? factOf(Base->getValue()) : Fact();
  if (Start.To.size() == 1 && Start.To.front().Object == P.Object) {
    Span Reach = Start.To.front().offset() + P.Member * -1 +
                 Spans.of(SE.removePointerBase(Whole), At);
    P.Inner = Reach.Stride < P.Inner.Stride && !Reach.isExact()
                  ? P.Inner.within(Reach.Lo, Reach.Hi)
                  : Reach.within(P.Inner.Lo, P.Inner.Hi);
  }
  return Address;
}

bool Interpreter::isExact(const Fact &Address) const {
  return Address.To.size() == 1 && Address.To.front().offset().isExact();
}

namespace {

struct MarkedBytes {
  Extent Range;
  /// The mark that counts, and the one that the object has of its own.
  const Mark *Is, *Own;
};

} // namespace

/// A member's mark wins over its struct's, and a pointer is under no mark.
static SmallVector<MarkedBytes, 2> marksIn(const Pointer &P, Extent Range,
                                           const Object &Target) {
  SmallVector<MarkedBytes, 2> All;
  int64_t Done = Range.Begin;
  auto FillUpTo = [&](int64_t End) {
    if (Done < End)
      All.push_back({{Done, End}, P.View, nullptr});
  };
  if (Target.Layout)
    for (const auto &[Begin, End, Is] :
         Target.Layout->partsIn(Range.Begin, Range.End)) {
      FillUpTo(Begin);
      bool Wins = !P.IsMember && Is && Is->IsMember && !Is->IsSecret;
      All.push_back({{Begin, End}, !Is || !P.View || Wins ? Is : P.View, Is});
      Done = End;
    }
  FillUpTo(Range.End);
  return All;
}

SmallVector<Contents::Run, 2>
Interpreter::read(Instruction &At, const Fact &Address, int64_t Size) {
  SmallVector<Contents::Run, 2> All;
  bool IsPointer = At.getType()->isPointerTy(), IsPromoted = false;
  if (Address.To.empty())
    All.push_back({0, Size, Fact::unmarked()});
  for (const Pointer &P : Address.To) {
    const Object &Target = Objects[P.Object];
    for (Extent Whole : extentsOf(P, Size, Target))
      for (auto [Range, Is, OwnMark] : marksIn(P, Whole, Target))
        for (Contents::Run &Each : Now[P.Object].runsIn(Range)) {
          Fact &Held = Each.Is;
          Findings.MeetsMark |= Is != nullptr;
          if (Is && !Is->IsSecret) {
            // Stores to marked objects are checked, and so is an exact place.
            bool IsChecked = P.IsMember && (OwnMark || !P.offset().isExact());
            if (Held.Secret && !IsChecked)
              breach(At, {"this reads a secret through a public mark; "
                          "declassify the secret first, or remove the mark",
                          Held.Secret, Is});
            if (Shared.IsSource || !Held.Secret)
              Held = {nullptr, 0, false, false, Held.To};
          } else if (Is && !IsPointer && !Held.IsDeclassified &&
                     Shared.IsSource) {
            Held.join(Fact::secret(Is));
            IsPromoted = true;
          }
          // On a pointer, a mark describes what it points to.
          for (Pointer &Inner : Held.To)
            if (P.View && Inner.Object && Shared.IsSource) {
              Inner.View = P.View;
              Inner.IsMember = false;
            }
          Each.Begin -= P.offset().Lo;
          Each.End -= P.offset().Lo;
          All.push_back(std::move(Each));
        }
  }

  static const Mark Tagged{true, false, "", "", 0, 0, ~0U};
  std::optional<Tag> Said = tagOf(At);
  Fact Any = Address.number();
  for (Contents::Run &Each : All) {
    Each.Is.join(Address.number());
    if (Said == Tag::Secret)
      Each.Is.join(Fact::secret(&Tagged));
    else if (Said)
      Each.Is = {nullptr, 0, Said == Tag::Unmarked, false, Each.Is.To};
    Any.join(Each.Is.number());
  }
  Findings.Reads[&At] = {Any.Secret       ? Level::Secret
                         : Any.IsUnmarked ? Level::Unmarked
                                          : Level::Public,
                         Any.Secret};
  Findings.Holds = Findings.Holds ? Findings.Holds : Any.Secret;
  if (IsPromoted && all_of(All, [](auto &Each) { return Each.Is.Secret; }))
    Findings.Promoted.insert(&At);
  return All;
}

Fact Interpreter::load(Instruction &At, const Fact &Address, int64_t Size) {
  Fact Result;
  SmallVector<Contents::Run, 2> Runs = read(At, Address, Size);
  Result.OddBits =
      Runs.empty() || Runs[0].Is.OddBits > 8 * Size ? 0 : Runs[0].Is.OddBits;
  for (const Contents::Run &Each : Runs) {
    Result.merge(isExact(Address)
                     ? Each.Is.withBytes(bytesBetween(Each.Begin, Each.End))
                     : Each.Is);
    Result.OddBits = Each.End - Each.Begin == Size ? Result.OddBits : 0;
  }
  return Result;
}

void Interpreter::write(Instruction &At, const Fact &Address, int64_t Size,
                        const Fact &New, bool IsCertain) {
  // A device's register is volatile, and gives back other data.
  if (New.Secret && Address.To.size() == 1 && !Address.To[0].Object &&
      !At.isVolatile() && isa<StoreInst, MemIntrinsic>(At))
    breach(At, {"this puts a secret at a fixed address, where it cannot be "
                "followed; declare a variable for that memory",
                New.Secret});
  for (const Pointer &P : Address.To) {
    const Object &Target = Objects[P.Object];
    if (!P.Object)
      continue;
    bool Replaces = IsCertain && isExact(Address) && Target.IsSingle;
    for (Extent Whole : extentsOf(P, Size, Target))
      for (auto [Range, Is, OwnMark] : marksIn(P, Whole, Target)) {
        Fact Stored = New;
        if (Address.Secret)
          Stored.join(Address.number());
        Findings.MeetsMark |= Is != nullptr;
        // An index that may be anywhere is still within its own member.
        bool IsApart = P.IsMember && Is != OwnMark && OwnMark &&
                       OwnMark->IsMember && !P.Member.isExact();
        if (IsApart)
          continue;
        for (const Mark *Each : {Is, OwnMark})
          if (Stored.Secret && Each && !Each->IsSecret) {
            breach(At, {"this puts a secret in public memory; declassify it "
                        "first, or mark the memory MODFOLD_SECRET",
                        Stored.Secret, Each});
            Stored = Stored.withBytes(0);
          }
        bool IsAddress = isa<StoreInst>(At) &&
                         At.getOperand(0)->getType()->isPtrOrPtrVectorTy();
        // What a parameter's mark says of its caller's memory ends with the
        // call.
        if (Is && Is->IsSecret && (OwnMark || P.IsMember) && !IsAddress &&
            (Shared.IsSource || Target.Global)) {
          if (Stored.IsUnmarked && !Stored.Secret && !Target.Global &&
              Target.Size != Far)
            Findings.Classified[&At] = Is;
          else if (Stored.Secret)
            Findings.Classified.erase(&At);
          Stored.join(Fact::secret(Is));
        }
        Now[P.Object].write(Range, Stored, Replaces);
      }
  }
}

static Fact advanced(Fact Address, int64_t By) {
  for (Pointer &P : Address.To)
    P.Inner = P.Inner + Span::exactly(By);
  return Address;
}

void Interpreter::store(Instruction &At, const Fact &Address, Value *V) {
  Fact New = factOf(V);
  TypeSize Whole = DL.getTypeStoreSize(V->getType());
  int64_t Size = Whole.isScalable() ? Far : int64_t(Whole);
  if (!New.Secret || New.OddBits || Size > 64 ||
      !(bytesBetween(0, Size) & ~New.Bytes))
    return write(At, Address, Size, New, Whole.isFixed());
  for (int64_t Byte : seq(Size))
    write(At, advanced(Address, Byte), 1,
          New.withBytes(New.Bytes & bytesBetween(Byte, Byte + 1)), true);
}

int64_t Interpreter::lengthOf(CallBase &Call, unsigned Index, bool &IsCertain) {
  Span Length = Spans.of(Call.getArgOperand(Index), *Call.getParent());
  IsCertain = Length.isExact() && Length.Lo >= 0;
  return Length.Lo >= 0 && Length.Hi < INT32_MAX ? Length.Hi : Far;
}

void Interpreter::copy(CallBase &Call) {
  bool IsCertain;
  int64_t Size = lengthOf(Call, 2, IsCertain);
  Fact To = pointerAt(Call.getArgOperand(0), Call),
       From = pointerAt(Call.getArgOperand(1), Call);
  SmallVector<Contents::Run, 2> Runs = read(Call, From, Size);
  // Elements of an array are alike, so their members need not be mixed.
  if (From.To.size() == 1 && !isExact(From) && IsCertain &&
      From.To.front().offset().Stride >= Size) {
    int64_t Stride = From.To.front().offset().Stride;
    Contents Element;
    for (const auto &[Begin, End, Is] : Runs)
      Element.write(End - Begin > Size
                        ? Extent{0, Size}
                        : Extent{Begin % Stride, Begin % Stride + End - Begin},
                    Is, /*Replaces=*/false);
    Runs = Element.runsIn({0, Size});
  } else if (!isExact(From) || (!IsCertain && !isExact(To)) ||
             (!IsCertain && To.To.front().Room)) {
    Fact All;
    for (const Contents::Run &Each : Runs)
      All.join(Each.Is);
    Runs = {{0, Size, All}};
  }
  if (IsCertain && To.To.size() == 1 && To.To.front().Inner.isExact() &&
      To.To.front().Inner.Lo + Size > To.To.front().Room)
    To.To.front().Room = 0;
  for (auto [Begin, End, Is] : Runs) {
    Is.IsDeclassified = false;
    // A length that is not known is that of one member at most.
    write(Call, advanced(To, Begin),
          !IsCertain && To.To.size() == 1 && To.To.front().Room &&
                  To.To.front().Inner.Lo + Size > To.To.front().Room
              ? Far
              : End - Begin,
          Is, IsCertain);
  }
}

/// Each store of a loop only may hit a given byte. Together, they must.
void Interpreter::overwrite(const Loop &L) {
  SmallVector<StoreInst *> Stores;
  for (BasicBlock *Block : L.blocks())
    for (Instruction &I : *Block)
      if (auto *Store = dyn_cast<StoreInst>(&I))
        Stores.push_back(Store);
      else if (I.mayWriteToMemory() && !I.isLifetimeStartOrEnd() &&
               !describedMemory(&I) &&
               !(isa<CallBase>(I) &&
                 none_of(cast<CallBase>(I).args(),
                         [&](Value *V) { return !factOf(V).To.empty(); }) &&
                 cast<CallBase>(I).getCalledFunction() &&
                 Shared.globalsOf(*cast<CallBase>(I).getCalledFunction())
                     .empty()))
        return;
  ScalarEvolution &SE = Own.Facts.Evolution;
  for (StoreInst *Store : Stores) {
    const auto *Walk =
        dyn_cast<SCEVAddRecExpr>(SE.getSCEV(Store->getPointerOperand()));
    Fact Address = factOf(Store->getPointerOperand()),
         New = factOf(Store->getValueOperand());
    if (New.Secret || Address.To.size() != 1 || !Walk ||
        Walk->getLoop() != &L || !Walk->isAffine() || !L.getLoopLatch() ||
        !Own.Facts.Dominators.dominates(Store->getParent(), L.getLoopLatch()) ||
        any_of(Stores, [&](StoreInst *Other) {
          return Other != Store &&
                 any_of(factOf(Other->getPointerOperand()).To,
                        [&](const Pointer &P) {
                          return P.Object == Address.To.front().Object;
                        });
        }))
      continue;
    BasicBlock &At = *Store->getParent();
    const auto *Base = dyn_cast<SCEVUnknown>(SE.getPointerBase(Walk));
    Fact Start = Base ? factOf(Base->getValue()) : Fact();
    Span First = Spans.of(SE.removePointerBase(Walk->getStart()), At),
         Step = Spans.of(Walk->getStepRecurrence(SE), At),
         Turns = Spans.turns(L, At);
    int64_t Size = int64_t(
        DL.getTypeStoreSize(getLoadStoreType(Store)).getKnownMinValue());
    if (!isExact(Start) || !First.isExact() || !Step.isExact() ||
        std::abs(Step.Lo) != Size || !Turns.Lo)
      continue;
    int64_t Begin = Start.To.front().offset().Lo + First.Lo +
                    std::min<int64_t>(Step.Lo, 0) * Turns.Lo;
    Address.To.front() = Address.To.front().loose(Span::exactly(Begin));
    write(*Store, Address, (Turns.Lo + 1) * Size, New, /*IsCertain=*/true);
  }
}

} // namespace modfold::secrets
