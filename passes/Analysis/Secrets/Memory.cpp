#include "modfold/Analysis/Secrets/Memory.h"

using namespace llvm;

namespace modfold::secrets {

/// Later elements of an array of structs are not told apart by member, unless
/// their marks are.
static constexpr size_t MaxElements = 64;

static Pointer joined(const Pointer &A, const Pointer &B, bool Widens) {
  Pointer Both = A;
  if (A.Room == B.Room) {
    Both.Member = A.Member.join(B.Member, Widens);
    Both.Inner = A.Inner.join(B.Inner, Widens);
  } else {
    auto Reach = [](const Pointer &P) {
      return P.Member + (P.Room ? P.Inner.within(0, P.Room) : P.Inner);
    };
    Both = A.loose(Reach(A).join(Reach(B), Widens));
  }
  Both.IsMember = A.IsMember && B.IsMember;
  // Only a secret mark can be kept for both, and it must be.
  if (A.View != B.View && !(A.View && A.View->IsSecret))
    Both.View = B.View && B.View->IsSecret ? B.View : nullptr;
  return Both;
}

bool Fact::join(const Fact &Other, bool Widens) {
  bool Changed = (Other.Bytes & ~Bytes) || (Other.IsUnmarked && !IsUnmarked) ||
                 (IsDeclassified && !Other.IsDeclassified);
  if (!Secret)
    Secret = Other.Secret;
  Bytes |= Other.Bytes;
  IsUnmarked |= Other.IsUnmarked;
  IsDeclassified &= Other.IsDeclassified;
  for (const Pointer &New : Other.To) {
    auto *Place = partition_point(
        To, [&](const Pointer &Old) { return Old.Object < New.Object; });
    if (Place == To.end() || Place->Object != New.Object) {
      To.insert(Place, New);
      Changed = true;
    } else if (Pointer Both = joined(*Place, New, Widens); !(Both == *Place)) {
      *Place = Both;
      Changed = true;
    }
  }
  return Changed;
}

Fact Fact::withBytes(uint64_t Kept) const {
  Fact Less = *this;
  Less.Bytes = Secret ? Kept : 0;
  Less.Secret = Less.Bytes ? Secret : nullptr;
  return Less;
}

uint64_t bytesBetween(int64_t Begin, int64_t End) {
  if (End <= std::max<int64_t>(Begin, 0))
    return 0;
  return maskTrailingOnes<uint64_t>(std::min<int64_t>(End, 64)) &
         ~maskTrailingOnes<uint64_t>(std::clamp<int64_t>(Begin, 0, 63));
}

/// Adds the \p Size bytes from each member of \p Starts.
static void addEach(SmallVectorImpl<Extent> &Into, Span Starts, int64_t Size,
                    const Object &Target) {
  size_t Most =
      std::max(MaxElements, Target.Layout ? Target.Layout->Parts.size() : 0);
  if (Starts.Stride > Size && Starts.Hi >= 0) {
    int64_t At = Starts.within(0, Far).Lo;
    if (Starts.Lo < At)
      Into.push_back({Starts.Lo, At - Starts.Stride + Size});
    for (size_t Count = 0; At < Starts.Hi && Count < Most;
         At += Starts.Stride, ++Count)
      Into.push_back({At, At + Size});
    Starts.Lo = At;
  }
  Into.push_back({Starts.Lo, Starts.Hi + Size});
}

SmallVector<Extent, 1> extentsOf(const Pointer &P, int64_t Size,
                                 const Object &Target) {
  SmallVector<Extent, 1> All;
  Span Inner = P.Inner;
  // An access of known length that cannot fit is meant for the whole struct.
  bool IsConfined = P.Room && (Size >= Far / 2 || Inner.Lo + Size <= P.Room);
  if (IsConfined && Size < Far / 2)
    Inner = Inner.within(0, P.Room - Size);
  if (!IsConfined || (P.Member.isExact() && Size < Far / 2)) {
    addEach(All, P.Member + Inner, Size, Target);
  } else {
    int64_t First = std::clamp<int64_t>(Inner.Lo, 0, P.Room);
    addEach(All, P.Member + Span::exactly(First),
            std::min(Inner.Hi + Size, P.Room) - First, Target);
  }
  for (Extent &Each : All)
    Each = {std::max(Each.Begin, Target.Size == Far ? -Far : 0),
            std::min(Each.End, Target.Size)};
  erase_if(All, [](Extent Each) { return Each.Begin >= Each.End; });
  return All;
}

Contents::Contents(const Fact &Everywhere) {
  static thread_local const auto Empty =
      std::make_shared<const std::vector<Run>>(1, Run{-Far, Far, {}});
  if (Everywhere == Fact())
    Runs = Empty;
  else
    assign({{-Far, Far, Everywhere.smeared()}});
}

void Contents::assign(std::vector<Run> New) {
  size_t Count = 0;
  for (Run &Each : New)
    if (Count && !Each.Is.OddBits && New[Count - 1].Is == Each.Is)
      New[Count - 1].End = Each.End;
    else if (Run &Place = New[Count++]; &Place != &Each)
      Place = std::move(Each);
  New.resize(Count);
  if (!Runs || New != *Runs)
    Runs = std::make_shared<const std::vector<Run>>(std::move(New));
}

SmallVector<Contents::Run, 2> Contents::runsIn(Extent Range) const {
  SmallVector<Run, 2> Met;
  for (auto It = partition_point(
           *Runs, [&](const Run &Each) { return Each.End <= Range.Begin; });
       Range.Begin < Range.End && It != Runs->end() && It->Begin < Range.End;
       ++It)
    Met.push_back({std::max(It->Begin, Range.Begin),
                   std::min(It->End, Range.End), It->Is});
  return Met;
}

void Contents::write(Extent Range, const Fact &New, bool Replaces) {
  SmallVector<Run, 2> Middle = runsIn(Range);
  bool Changed = false;
  for (Run &Each : Middle)
    Changed |= Replaces ? !(std::exchange(Each.Is, New.smeared()) == Each.Is)
                        : Each.Is.merge(New.smeared());
  if (!Changed)
    return;
  std::vector<Run> All;
  append_range(All, runsIn({-Far, Range.Begin}));
  append_range(All, Middle);
  append_range(All, runsIn({Range.End, Far}));
  assign(std::move(All));
}

bool Contents::join(const Contents &Other, bool Widens) {
  if (Runs == Other.Runs)
    return false;
  std::vector<Run> All;
  bool Changed = false;
  for (const Run &Theirs : *Other.Runs)
    for (Run &Own : runsIn({Theirs.Begin, Theirs.End})) {
      Changed |= Own.Is.merge(Theirs.Is, Widens);
      All.push_back(std::move(Own));
    }
  if (Changed)
    assign(std::move(All));
  return Changed;
}

Contents Contents::transformed(function_ref<Fact(Fact)> Change) const {
  std::vector<Run> All = *Runs;
  for (Run &Each : All)
    Each.Is = Change(Each.Is);
  Contents New = *this;
  New.assign(std::move(All));
  return New;
}

bool join(State &Into, const State &Other, bool Widens) {
  bool Changed = false;
  Into.resize(std::max(Into.size(), Other.size()));
  for (auto [Own, Theirs] : zip(Into, Other))
    Changed |= Own.join(Theirs, Widens);
  return Changed;
}

Fact renumbered(const Fact &F, function_ref<unsigned(unsigned)> Number) {
  Fact New = F.number();
  for (Pointer P : F.To) {
    P.Object = Number(P.Object);
    New.join(Fact::pointingAt(P));
  }
  New.IsDeclassified = F.IsDeclassified;
  New.OddBits = F.OddBits;
  return New;
}

Contents renumbered(const Contents &C,
                    function_ref<unsigned(unsigned)> Number) {
  if (all_of(C.runs(), [](const auto &Each) { return Each.Is.To.empty(); }))
    return C;
  return C.transformed([&](const Fact &F) { return renumbered(F, Number); });
}

} // namespace modfold::secrets
