#include "modfold/Vector/Loops/Layout.h"
#include "modfold/IR/Loops.h"
#include "llvm/Analysis/AliasAnalysis.h"
#include "llvm/Analysis/ScalarEvolutionExpressions.h"
#include <map>

using namespace llvm;

namespace modfold {

/// More checks would cost more than a short loop saves.
static constexpr unsigned MaxOverlaps = 16;

ArrayRef<Run> Family::runsOf(Instruction *Access) const {
  ArrayRef<int> Elements = Accesses.find(Access)->second;
  int Least = *min_element(Elements), Most = *max_element(Elements);
  return ArrayRef(Runs)
      .drop_while([&](const Run &R) { return R.First + R.Length <= Least; })
      .take_while([&](const Run &R) { return R.First <= Most; });
}

static std::optional<int> inElements(const SCEV *Bytes, int Size) {
  const auto *Known = dyn_cast<SCEVConstant>(Bytes);
  if (!Known || !Known->getAPInt().isSignedIntN(24) ||
      Known->getAPInt().srem(Size))
    return std::nullopt;
  return Known->getAPInt().getSExtValue() / Size;
}

static bool addAccess(Layout &Into, const Nest &Loops, Instruction &Access,
                      ScalarEvolution &SE) {
  auto [Origin, Stride, Step, IsPeriodic] = Loops.Moving.find(&Access)->second;
  auto *Element = cast<IntegerType>(getLoadStoreType(&Access));
  int Size = Element->getBitWidth() / 8;
  std::optional<int> PerTurn = inElements(Stride, Size), Offset;
  assert(!(IsPeriodic && PerTurn) && "a constant step has its own field");
  if (Step % Size || (!PerTurn && Step))
    return false;

  Family *Own = nullptr;
  for (Family &Known : Into.Families)
    if (!Own && Known.Element == Element && Known.Stride == Stride &&
        Known.IsPeriodic == IsPeriodic) {
      Offset = inElements(SE.getMinusSCEV(Origin, Known.Origin), Size);
      Own = Offset && (PerTurn || !*Offset) ? &Known : nullptr;
    }
  if (!Own) {
    Own = &Into.Families.emplace_back(Family{Origin,
                                             Stride,
                                             Element,
                                             commonAlignment(Align(8), Size),
                                             {},
                                             !!PerTurn,
                                             IsPeriodic});
    Offset = 0;
  }
  for (int Turn : seq<int>(Into.Together))
    for (int Trip : seq<int>(Loops.InnerTrips))
      Own->Accesses[&Access].push_back(*Offset + Turn * PerTurn.value_or(0) +
                                       Trip * (Step / Size));
  Own->IsWritten |= isa<StoreInst>(Access);
  Own->IsMasked |= Loops.isInArm(Access);
  Own->Alignment = std::min(Own->Alignment, getLoadStoreAlignment(&Access));
  return true;
}

/// Returns false if a lane needs what another writes. It may read an element
/// that a later lane goes on to overwrite, as in a[i] = a[i] + a[i + 1].
static bool findRuns(Family &F) {
  struct Touch {
    unsigned LastReader = 0;
    std::optional<unsigned> Writer;
  };
  std::map<int, Touch> Touched;
  for (auto &[Access, Elements] : F.Accesses)
    for (auto [Lane, Index] : enumerate(Elements)) {
      Touch &T = Touched[Index];
      if (T.Writer && T.Writer != Lane)
        return false;
      if (isa<LoadInst>(Access))
        T.LastReader = std::max<unsigned>(T.LastReader, Lane);
      else if (T.Writer = Lane; T.LastReader > Lane)
        return false;
    }
  // No other element may be read, nor one written that the source only reads.
  for (auto [Index, T] : Touched) {
    Run *Last = F.Runs.empty() ? nullptr : &F.Runs.back();
    if (Last && Last->First + Last->Length == Index &&
        Last->IsWritten == T.Writer.has_value())
      ++Last->Length;
    else
      F.Runs.push_back({Index, 1, T.Writer.has_value()});
  }
  if (F.IsMasked ||
      any_of(make_first_range(F.Accesses), [&](Instruction *Access) {
        return F.runsOf(Access).size() > (isa<LoadInst>(Access) ? 2 : 1);
      }))
    F.Runs.clear();
  return true;
}

static bool areApart(const Family &A, const Family &B, const Nest &Loops,
                     AAResults &Aliases) {
  auto Overwrites = [&](Instruction *X, Instruction *Y) {
    return isa<StoreInst>(X) && mayOverwrite(*X, *Y, *Loops.Outer, Aliases);
  };
  for (Instruction *X : make_first_range(A.Accesses))
    for (Instruction *Y : make_first_range(B.Accesses))
      if (Overwrites(X, Y) || Overwrites(Y, X))
        return false;
  return true;
}

/// Whether two families are known to touch one address in the first two turns.
static bool meet(const Family &A, const Family &B, unsigned Together,
                 unsigned InnerTrips, ScalarEvolution &SE) {
  DenseMap<const SCEV *, const Family *> Owners;
  for (const Family *F : {&A, &B}) {
    auto Number = [&](int64_t N) {
      return SE.getConstant(F->Stride->getType(), N, /*isSigned=*/true);
    };
    for (unsigned Iteration : seq(2 * Together)) {
      const SCEV *Start =
          SE.getAddExpr(F->Origin, SE.getMulExpr(F->Stride, Number(Iteration)));
      for (ArrayRef<int> Elements : make_second_range(F->Accesses))
        for (int64_t Index : Elements.take_front(InnerTrips)) {
          const SCEV *At =
              SE.getAddExpr(Start, Number(Index * F->elementSize()));
          if (Owners.try_emplace(At, F).first->second != F)
            return true;
        }
    }
  }
  return false;
}

/// In a[i] = f(a[2 * i], a[2 * i + 1]), or if a caller passes one array twice,
/// no store reaches a later load. Returns two addresses that show this if they
/// are in order.
static std::optional<Layout::Order> trailing(const Family &Written,
                                             const Family &Read,
                                             const Nest &Loops,
                                             ScalarEvolution &SE) {
  // A turn then reads all that it needs before it writes.
  if (Read.IsWritten || !Read.IsRegular || !Written.IsRegular ||
      std::any_of(find_if(Loops.Body, IsaPred<StoreInst>), Loops.Body.end(),
                  IsaPred<LoadInst>))
    return std::nullopt;
  int64_t Step = cast<SCEVConstant>(Written.Stride)->getAPInt().getSExtValue(),
          Pace = cast<SCEVConstant>(Read.Stride)->getAPInt().getSExtValue();
  if (Step > 0 ? Pace < Step : !Step || Pace > Step)
    return std::nullopt;
  // The gap never narrows, so the first two iterations decide. A falling loop
  // is the mirror image of a rising one.
  int64_t Lead = INT64_MIN, Out = Written.elementSize(),
          In = Read.elementSize();
  for (ArrayRef<int> To : make_second_range(Written.Accesses))
    for (ArrayRef<int> From : make_second_range(Read.Accesses))
      for (unsigned Later : seq(2 * Loops.InnerTrips))
        for (unsigned Lane : seq(Later))
          Lead = std::max(Lead, Step > 0
                                    ? (To[Lane] + 1) * Out - From[Later] * In
                                    : (From[Later] + 1) * In - To[Lane] * Out);
  const SCEV *Low = Written.Origin, *High = Read.Origin;
  if (Step < 0)
    std::swap(Low, High);
  return {{SE.getAddExpr(Low, SE.getConstant(Written.Stride->getType(), Lead,
                                             /*isSigned=*/true)),
           High}};
}

static bool isKnownToHold(Layout::Order Wanted, ScalarEvolution &SE) {
  const auto *Gap =
      dyn_cast<SCEVConstant>(SE.getMinusSCEV(Wanted.High, Wanted.Low));
  return Gap && Gap->getAPInt().isNonNegative();
}

Attempt<Layout> Layout::of(const Nest &Loops, unsigned Lanes,
                           ScalarEvolution &SE, AAResults &Aliases) {
  assert(isPowerOf2_32(Lanes) && "accumulators are merged by halves");
  assert(Lanes % Loops.InnerTrips == 0 && "a vector holds whole inner loops");
  Layout Found{Lanes, Lanes / Loops.InnerTrips};
  for (Instruction *I : Loops.Body)
    if (isa<LoadInst, StoreInst>(I) && Loops.Needed.contains(I) &&
        !addAccess(Found, Loops, *I, SE))
      return Obstacle::Index;
  for (Family &F : Found.Families) {
    if (F.IsMasked && inElements(F.Stride, F.elementSize()) != 1)
      return Obstacle::Branch;
    if (F.IsRegular ? !findRuns(F) : F.IsWritten && Loops.Inner)
      return Obstacle::Dependence;
  }

  for (auto [Second, B] : enumerate(Found.Families))
    for (unsigned First : seq<unsigned>(Second)) {
      const Family &A = Found.Families[First];
      if (areApart(A, B, Loops, Aliases))
        continue;
      std::optional<Order> Trails =
          A.IsWritten ? trailing(A, B, Loops, SE) : trailing(B, A, Loops, SE);
      if (Trails && isKnownToHold(*Trails, SE))
        continue;
      // No check at run time would let those turns run.
      if (meet(A, B, Found.Together, Loops.InnerTrips, SE))
        return Obstacle::Dependence;
      Found.Overlaps.push_back({First, unsigned(Second), Trails});
    }
  if (Found.Overlaps.size() > MaxOverlaps)
    return Obstacle::Overlaps;
  return Found;
}

} // namespace modfold
