// Turns byte-by-byte loads and stores of wide integers into single accesses.
//
//   for (i = 0; i < 32; i++)         x = load i256, ptr %bytes
//     x = x << 8 | bytes[i];   ->    x = bswap x
//
// Loops of that shape are unrolled, and straight-line code is then combined by
// tracing each byte, so the spelling and the size of an element do not matter.

#include "modfold/IR/Loops.h"
#include "modfold/IR/Wide.h"
#include "modfold/Prepare/Prepare.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/Analysis/ScalarEvolutionExpressions.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/Module.h"
#include "llvm/IR/PatternMatch.h"
#include "llvm/Transforms/Utils/Local.h"

using namespace llvm;
using namespace llvm::PatternMatch;

namespace modfold {
namespace {

int64_t constantPart(const SCEV *Address) {
  // A sum's constant comes first, and so does a recurrence's start.
  return isa<SCEVAddExpr, SCEVAddRecExpr>(Address)
             ? constantPart(Address->operands().front())
             : smallConstant(Address, 32).value_or(0);
}

/// Bytes that are neighbours both in memory and in an integer.
struct Run {
  /// The lowest address, which is Base + Offset.
  Value *Pointer;
  const SCEV *Base;
  int64_t Offset;
  unsigned Bytes;
  /// The place of the least significant byte in the integer, in bits.
  unsigned Position;
  /// Means nothing for a single byte.
  bool BigEndian;
  /// The last of the loads or stores.
  Instruction *Last;

  unsigned end() const { return Position + 8 * Bytes; }

  static std::optional<Run> of(Instruction &Access, unsigned Position,
                               ScalarEvolution &SE) {
    Type *Ty = getLoadStoreType(&Access);
    const DataLayout &DL = Access.getModule()->getDataLayout();
    if (!Ty->isIntegerTy() || !DL.typeSizeEqualsStoreSize(Ty) ||
        Access.isVolatile() || Access.isAtomic())
      return std::nullopt;
    Value *Pointer = getLoadStorePointerOperand(&Access);
    const SCEV *Address = SE.getSCEV(Pointer);
    int64_t Offset = constantPart(Address);
    const SCEV *Base = SE.getAddExpr(
        Address, SE.getConstant(SE.getEffectiveSCEVType(Pointer->getType()),
                                -Offset, /*isSigned=*/true));
    unsigned Bytes = Ty->getIntegerBitWidth() / 8;
    return Run{Pointer,          Base,   Offset, Bytes, Position,
               DL.isBigEndian(), &Access};
  }

  bool mayOverlap(const Run &Other) const {
    return Base != Other.Base || (Offset < Other.Offset + Other.Bytes &&
                                  Other.Offset < Offset + Bytes);
  }

  /// Grows by \p Other, if that continues this run at either end.
  bool absorb(const Run &Other) {
    bool IsLow = Position < Other.Position;
    const Run &Low = IsLow ? *this : Other, &High = IsLow ? Other : *this;
    bool Big = High.Offset + High.Bytes == Low.Offset;
    auto Agrees = [&](const Run &R) {
      return R.Bytes == 1 || R.BigEndian == Big;
    };
    if (Base != Other.Base || Low.end() != High.Position ||
        (!Big && Low.Offset + Low.Bytes != High.Offset) || !Agrees(Low) ||
        !Agrees(High))
      return false;
    *this = {Big ? High.Pointer : Low.Pointer,
             Base,
             std::min(Offset, Other.Offset),
             Bytes + Other.Bytes,
             Low.Position,
             Big,
             Last->comesBefore(Other.Last) ? Other.Last : Last};
    return true;
  }

  /// Converts between the run's byte order and the target's.
  Value *reorder(IRBuilderBase &B, Value *V) const {
    if (BigEndian == Last->getModule()->getDataLayout().isBigEndian())
      return V;
    unsigned Padding = Bytes % 2 * 8;
    Value *Swapped = B.CreateUnaryIntrinsic(
        Intrinsic::bswap, B.CreateZExt(V, B.getIntNTy(8 * Bytes + Padding)));
    return Padding ? B.CreateTrunc(B.CreateLShr(Swapped, Padding), V->getType())
                   : Swapped;
  }
};

/// Keeps the work linear.
constexpr unsigned MaxRuns = 32;

using Garbage = SmallVector<WeakTrackingVH>;

/// Traces loaded bytes forward through code that writes no memory.
class LoadCombiner {
public:
  LoadCombiner(ScalarEvolution &SE, Garbage &Dead) : SE(SE), Dead(Dead) {}

  void visit(Instruction &I) {
    if (I.mayWriteToMemory() || !isGuaranteedToTransferExecutionToSuccessor(&I))
      finish();
    else if (std::optional<Contents> C = trace(I))
      Traced[&I] = std::move(*C);
  }

  void finish() {
    for (auto &[V, C] : Traced)
      if (isWide(V) && C.Loads > C.Runs.size() &&
          any_of(V->users(), [&](User *U) { return !Traced.contains(U); }))
        rebuild(*cast<Instruction>(V), C);
    Traced.clear();
  }

private:
  /// Runs that do not overlap, a constant between them, and zeros. The highest
  /// run may pass the end of the type.
  struct Contents {
    SmallVector<Run, 1> Runs;
    APInt Fixed;
    unsigned Loads = 0;
    /// If set, the value is really (Start << StartShift) Opcode the above.
    Value *Start = nullptr;
    unsigned StartShift = 0, Opcode = 0;

    APInt occupied() const {
      APInt Bits = Fixed;
      for (const Run &R : Runs)
        Bits.setBits(R.Position, std::min(R.end(), Bits.getBitWidth()));
      return Bits;
    }
  };

  std::optional<Contents> contents(Value *V) const {
    if (auto *C = dyn_cast<ConstantInt>(V))
      return Contents{{}, C->getValue()};
    const auto *Found = Traced.find(V);
    return Found == Traced.end() ? std::nullopt : std::optional(Found->second);
  }

  std::optional<Contents> trace(Instruction &I) const {
    if (!I.getType()->isIntegerTy())
      return std::nullopt;
    unsigned Width = widthOf(&I);
    if (isa<LoadInst>(I)) {
      std::optional<Run> R = Run::of(I, 0, SE);
      if (!R || Width > NarrowBits)
        return std::nullopt;
      return Contents{{*R}, APInt::getZero(Width), 1};
    }
    // These three agree on operands with no bit in common.
    if (is_contained({Instruction::Or, Instruction::Add, Instruction::Xor},
                     I.getOpcode()))
      return merge(I);
    std::optional<Contents> C = isa<ShlOperator, ZExtInst>(I)
                                    ? contents(I.getOperand(0))
                                    : std::nullopt;
    if (!C)
      return std::nullopt;
    if (isa<ZExtInst>(I)) {
      auto IsCut = [&](const Run &R) {
        return R.end() > C->Fixed.getBitWidth();
      };
      if (C->Start || any_of(C->Runs, IsCut))
        return std::nullopt;
      C->Fixed = C->Fixed.zext(Width);
      return C;
    }
    const APInt *Amount = nullptr;
    if (!match(I.getOperand(1), m_APInt(Amount)) || Amount->uge(Width))
      return std::nullopt;
    C->Fixed <<= *Amount;
    C->StartShift += C->Start ? Amount->getZExtValue() : 0;
    for (Run &R : C->Runs) {
      R.Position += Amount->getZExtValue();
      if (R.Position >= Width)
        return std::nullopt;
    }
    return C->StartShift < Width ? C : std::nullopt;
  }

  std::optional<Contents> merge(Instruction &I) const {
    std::optional<Contents> C = contents(I.getOperand(0));
    std::optional<Contents> Other = contents(I.getOperand(1));
    Value *OtherValue = I.getOperand(1);
    if (!C || (Other && Other->Start)) {
      std::swap(C, Other);
      OtherValue = I.getOperand(0);
    }
    if (C && !Other && C->Loads == 1 && !C->Start && isWide(&I))
      return Contents{C->Runs, C->Fixed, 1, OtherValue, 0, I.getOpcode()};
    if (!C || !Other || Other->Start ||
        (C->Start && C->Opcode != I.getOpcode()) ||
        C->occupied().intersects(Other->occupied()))
      return std::nullopt;
    C->Fixed |= Other->Fixed;
    C->Loads += Other->Loads;
    for (Run R : Other->Runs) {
      erase_if(C->Runs, [&](const Run &Known) { return R.absorb(Known); });
      C->Runs.push_back(R);
    }
    return C->Runs.size() <= MaxRuns ? C : std::nullopt;
  }

  void rebuild(Instruction &Root, const Contents &C) {
    IRBuilder<> B(&Root);
    Value *Sum = B.getInt(C.Fixed);
    for (const Run &R : C.Runs) {
      Value *Part =
          B.CreateAlignedLoad(B.getIntNTy(8 * R.Bytes), R.Pointer, Align(1));
      Part = B.CreateZExtOrTrunc(R.reorder(B, Part), Root.getType());
      Sum = B.CreateOr(R.Position ? B.CreateShl(Part, R.Position) : Part, Sum);
    }
    if (C.Start)
      Sum = B.CreateBinOp(Instruction::BinaryOps(C.Opcode),
                          B.CreateShl(C.Start, C.StartShift), Sum);
    Root.replaceAllUsesWith(Sum);
    Dead.push_back(&Root);
  }

  MapVector<Value *, Contents> Traced;
  ScalarEvolution &SE;
  Garbage &Dead;
};

/// Collects stores of slices of wide integers, with no other access among them.
class StoreCombiner {
public:
  StoreCombiner(ScalarEvolution &SE, Garbage &Dead) : SE(SE), Dead(Dead) {}

  void visit(Instruction &I) {
    if (auto *Store = dyn_cast<StoreInst>(&I))
      return add(*Store);
    if (I.mayReadOrWriteMemory() ||
        !isGuaranteedToTransferExecutionToSuccessor(&I))
      return finish();
    trace(I);
  }

  void finish() {
    for (Group &G : Open)
      if (G.Stores.size() > 1)
        rebuild(G);
    Open.clear();
  }

private:
  struct Group {
    Value *Source;
    Run Bytes;
    SmallVector<StoreInst *> Stores;
  };

  /// The low Valid bits of a value are those of Source >> Position.
  struct Slice {
    Value *Source;
    unsigned Position = 0;
    unsigned Valid = All;
  };
  static constexpr unsigned All = ~0U;

  Slice slice(Value *V) const {
    auto Found = Slices.find(V);
    return Found == Slices.end() ? Slice{V} : Found->second;
  }

  void trace(Instruction &I) {
    Value *X = nullptr;
    const APInt *Amount = nullptr;
    if (!I.getType()->isIntegerTy() ||
        !match(&I, m_CombineOr(m_Trunc(m_Value(X)),
                               m_Shr(m_Value(X), m_APInt(Amount)))))
      return;
    Slice S = slice(X);
    if (!isWide(S.Source))
      return;
    if (I.getOpcode() != Instruction::LShr)
      S.Valid = std::min(S.Valid, widthOf(&I));
    unsigned Shift = Amount ? Amount->getLimitedValue(widthOf(X)) : 0;
    S.Position += Shift;
    if (S.Valid != All)
      S.Valid -= std::min(S.Valid, Shift);
    if (S.Position < widthOf(S.Source))
      Slices[&I] = S;
  }

  void add(StoreInst &Store) {
    Slice S = slice(Store.getValueOperand());
    std::optional<Run> R = Run::of(Store, S.Position, SE);
    if (!R || !isWide(S.Source) || 8 * R->Bytes > std::min(S.Valid, NarrowBits))
      return finish();
    // Earlier stores will move past this one.
    if (Open.size() > MaxRuns ||
        any_of(Open, [&](const Group &G) { return G.Bytes.mayOverlap(*R); }))
      finish();
    for (Group &G : Open)
      if (G.Source == S.Source && G.Bytes.absorb(*R))
        return G.Stores.push_back(&Store);
    Open.push_back({S.Source, *R, {&Store}});
  }

  void rebuild(const Group &G) {
    const Run &R = G.Bytes;
    IRBuilder<> B(R.Last);
    Value *Bits = R.Position ? B.CreateLShr(G.Source, R.Position) : G.Source;
    Bits = R.reorder(B, B.CreateZExtOrTrunc(Bits, B.getIntNTy(8 * R.Bytes)));
    B.CreateAlignedStore(Bits, R.Pointer, Align(1));
    for (StoreInst *Store : G.Stores) {
      Dead.append(Store->op_begin(), Store->op_end());
      Store->eraseFromParent();
    }
  }

  DenseMap<Value *, Slice> Slices;
  SmallVector<Group> Open;
  ScalarEvolution &SE;
  Garbage &Dead;
};

bool crossesWidths(const Instruction &I) {
  return isa<ZExtInst, TruncInst>(I) && isWide(&I) != isWide(I.getOperand(0));
}

template <typename Combiner>
void combine(BasicBlock &Block, ScalarEvolution &SE, Garbage &Dead) {
  Combiner C(SE, Dead);
  for (Instruction &I : Block)
    C.visit(I);
  C.finish();
}

} // namespace

bool combineByteAccesses(Function &F, FunctionAnalysisManager &AM) {
  bool Changed = unrollByteLoops(F, AM);
  if (Changed)
    AM.invalidate(F, PreservedAnalyses::none());
  Garbage Dead;
  for (BasicBlock &Block : F)
    if (count_if(Block, crossesWidths) > 1) {
      ScalarEvolution &SE = AM.getResult<ScalarEvolutionAnalysis>(F);
      combine<LoadCombiner>(Block, SE, Dead);
      combine<StoreCombiner>(Block, SE, Dead);
    }
  Changed |= !Dead.empty();
  RecursivelyDeleteTriviallyDeadInstructionsPermissive(Dead);
  if (Changed)
    AM.invalidate(F, PreservedAnalyses::none());
  return Changed;
}

} // namespace modfold
