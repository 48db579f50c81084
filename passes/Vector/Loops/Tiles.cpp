#include "modfold/Vector/Loops/Tiles.h"
#include "modfold/IR/Loops.h"
#include "modfold/IR/Pass.h"
#include "modfold/IR/Wide.h"
#include "modfold/Vector/Loops/Estimate.h"
#include "llvm/Analysis/ScalarEvolutionExpressions.h"

using namespace llvm;

#define DEBUG_TYPE "modfold-widen"

namespace modfold {

ALWAYS_ENABLED_STATISTIC(NumTiled, "Outer loops turned inside out");

/// The arrays of a tile share this much of the stack, unless one vector of each
/// is more. They then stay in the first cache.
static constexpr unsigned TileBytes = 4096;
/// Each test runs for a tile, and in each turn of an inner loop.
static constexpr unsigned MaxTests = 32;

namespace {

/// The accesses of one block that keep their distances from each other.
struct Span {
  Instruction *First;
  /// In bytes from the address of the first.
  int64_t Begin, End;
};

class Tiler {
public:
  Tiler(Loop &L, const Lockstep &Values, FunctionAnalysisManager &AM)
      : L(L), Values(Values), F(*L.getHeader()->getParent()),
        Loops(AM.getResult<LoopAnalysis>(F)),
        SE(AM.getResult<ScalarEvolutionAnalysis>(F)), B(F.getContext()) {}
  Attempt<unsigned> plan(LanePrograms &Programs);
  /// Returns the headers of the loops over lanes, or none if it fails.
  SmallVector<BasicBlock *> run(unsigned Chosen);

private:
  void need(Value *V);
  Attempt<unsigned> chooseLanes(LanePrograms &Programs);
  void addTo(SmallVectorImpl<Span> &Spans, Instruction &Access);
  bool isReadElsewhere(Instruction &I) const;
  unsigned allocateArrays();

  BasicBlock *newBlock(const Twine &Name);
  Instruction *copy(Instruction &I, function_ref<Value *(Value *)> Operand);
  Value *inFirstLane(Value *V) const;
  Value *early(Value *V, DenseMap<Value *, Value *> &Known);
  void testForOverlap(BasicBlock &Block);
  void emitLanes(function_ref<void(Value *Lane)> Body);
  void writeLane(BasicBlock &Block, Value *Lane);
  void writeBlock(BasicBlock &Block);
  void write(Value *Trips, unsigned MaxGroups);

  Loop &L;
  const Lockstep &Values;
  Function &F;
  LoopInfo &Loops;
  ScalarEvolution &SE;
  IRBuilder<> B;

  /// The data that the stores depend on.
  SmallPtrSet<Instruction *, 32> Needed;
  SmallVector<Span> Read, Written;
  /// Where a value waits for other blocks, and where a phi gets its input.
  MapVector<Instruction *, AllocaInst *> Kept, Passed;
  unsigned Lanes = 0;

  /// The vectors and the iterations of this tile.
  Value *Groups = nullptr, *Count = nullptr;
  BasicBlock *Rest = nullptr;
  DenseMap<Value *, Value *> FirstLane;
  DenseMap<BasicBlock *, BasicBlock *> Entries, Ends;
  SmallVector<Value *> WrittenAt;
  SmallVector<BasicBlock *> LaneLoops;
};

} // namespace

// Planning.

void Tiler::need(Value *V) {
  for (SmallVector<Value *> Work{V}; !Work.empty();)
    if (Value *Next = Work.pop_back_val();
        Values.isData(Next) && Needed.insert(cast<Instruction>(Next)).second)
      append_range(Work, cast<Instruction>(Next)->operand_values());
}

/// The type in which lanes store \p V.
static IntegerType *elementFor(Value *V) {
  unsigned Bits = widthOf(V);
  return IntegerType::get(V->getContext(),
                          Bits > 64 ? alignTo(Bits, 64)
                                    : PowerOf2Ceil(std::max(Bits, 8U)));
}

Attempt<unsigned> Tiler::chooseLanes(LanePrograms &Programs) {
  Estimate Work(Programs);
  for (BasicBlock *Block : Values.Blocks) {
    double Times = 1;
    for (Loop *Inner = Loops.getLoopFor(Block); Inner != &L;
         Inner = Inner->getParentLoop()) {
      unsigned Trips = SE.getSmallConstantTripCount(Inner);
      Times *= Trips ? Trips : 8;
    }
    Estimate Alone(Programs);
    for (Instruction &I : *Block) {
      if (!Needed.contains(&I))
        continue;
      bool IsAccess = isa<LoadInst, StoreInst>(I);
      if (!IsAccess && !(I.getType()->isIntegerTy() &&
                         (isa<PHINode>(I) || worksLaneByLane(I))))
        return Obstacle::Operation;
      if (!Work.add(I, Times) || !Alone.add(I))
        return Obstacle::Slower;
      if (IsAccess) {
        unsigned Size = I.getAccessType()->getIntegerBitWidth() / 8;
        Work.addTransfer(
            Size,
            std::abs(Values.stepOf(getLoadStorePointerOperand(&I))) != Size,
            Times);
      } else if (isa<PHINode>(I)) {
        Work.addTransfer(widthOf(&I) / 8 + 1, /*IsScattered=*/false, Times);
      }
    }
    if (Alone.scalarCost() > Target::of(F).inliningLimits().Loop)
      return Obstacle::Large;
  }
  // The scalar inner loops would wait for their recurrences.
  if (any_of(Needed, IsaPred<PHINode>))
    Work.slowScalars(2);
  unsigned Most = Work.mostLanes();
  if (!Work.fills(Most) || Work.gain(Most) <= 0)
    return Obstacle::Slower;
  if (unsigned Trips = SE.getSmallConstantMaxTripCount(&L);
      Trips && Trips < Most)
    return Obstacle::Short;
  return Most;
}

void Tiler::addTo(SmallVectorImpl<Span> &Spans, Instruction &Access) {
  auto AddressOf = [&](Instruction *I) {
    return SE.getSCEV(getLoadStorePointerOperand(I));
  };
  int64_t Size = F.getDataLayout().getTypeStoreSize(Access.getAccessType());
  for (Span &Known : Spans)
    if (const auto *Distance = dyn_cast<SCEVConstant>(
            SE.getMinusSCEV(AddressOf(&Access), AddressOf(Known.First)));
        Known.First->getParent() == Access.getParent() && Distance &&
        Distance->getAPInt().abs().ult(TileBytes)) {
      int64_t Offset = Distance->getAPInt().getSExtValue();
      Known.Begin = std::min(Known.Begin, Offset);
      Known.End = std::max(Known.End, Offset + Size);
      return;
    }
  Spans.push_back({&Access, 0, Size});
}

/// A phi that \p V feeds on a way out of \p Block, or null.
static PHINode *phiFedBy(Value *V, BasicBlock &Block,
                         function_ref<bool(PHINode &)> IsWanted) {
  for (BasicBlock *Next : successors(&Block))
    for (PHINode &Phi : Next->phis())
      if (Phi.getIncomingValueForBlock(&Block) == V && IsWanted(Phi))
        return &Phi;
  return nullptr;
}

bool Tiler::isReadElsewhere(Instruction &I) const {
  return any_of(I.uses(), [&](Use &U) {
    auto *Reader = cast<Instruction>(U.getUser());
    auto *Phi = dyn_cast<PHINode>(Reader);
    return Needed.contains(Reader) &&
           (Phi ? Phi->getIncomingBlock(U) : Reader->getParent()) !=
               I.getParent();
  });
}

/// Returns the most vectors in a tile.
unsigned Tiler::allocateArrays() {
  // What leaves an inner loop is already in the array that would go round it.
  SmallVector<std::pair<PHINode *, PHINode *>> Shared;
  for (BasicBlock *Block : Values.Blocks)
    for (Instruction &I : *Block) {
      if (!Needed.contains(&I))
        continue;
      if (isReadElsewhere(I))
        Kept[&I];
      auto *Phi = dyn_cast<PHINode>(&I);
      BasicBlock *From = Block->getSinglePredecessor();
      if (PHINode *Twin = Phi && From
                              ? phiFedBy(Phi->getIncomingValue(0), *From,
                                         [&](PHINode &Other) {
                                           return Passed.count(&Other);
                                         })
                              : nullptr)
        Shared.emplace_back(Phi, Twin);
      else if (Phi)
        Passed[Phi];
    }
  unsigned Bytes = 1;
  for (auto *Arrays : {&Kept, &Passed})
    for (Instruction *I : make_first_range(*Arrays))
      Bytes += elementFor(I)->getBitWidth() / 8 * Lanes;
  unsigned MaxGroups = std::max(TileBytes / Bytes, 1U);
  IRBuilder<> Entry(&F.getEntryBlock().front());
  for (auto *Arrays : {&Kept, &Passed})
    for (auto &[I, Array] : *Arrays) {
      Array =
          Entry.CreateAlloca(ArrayType::get(elementFor(I), MaxGroups * Lanes));
      Array->setAlignment(Align(std::min<uint64_t>(
          64, PowerOf2Ceil(elementFor(I)->getBitWidth() / 8) * Lanes)));
    }
  for (auto [Phi, Twin] : Shared)
    Passed.insert({Phi, Passed.lookup(Twin)});
  return MaxGroups;
}

// Writing.

BasicBlock *Tiler::newBlock(const Twine &Name) {
  return BasicBlock::Create(F.getContext(), Name, &F, Rest);
}

Instruction *Tiler::copy(Instruction &I,
                         function_ref<Value *(Value *)> Operand) {
  Instruction *Copy = I.clone();
  for (Use &U : Copy->operands())
    U = Operand(U);
  // The scope of an inlined restrict parameter lasts for one iteration only.
  Copy->dropUnknownNonDebugMetadata({LLVMContext::MD_tbaa});
  B.SetCurrentDebugLocation(I.getDebugLoc());
  return B.Insert(Copy, I.getName());
}

Value *Tiler::inFirstLane(Value *V) const {
  return L.isLoopInvariant(V) ? V : FirstLane.at(V);
}

/// Computes \p V for the first lane, ahead of its place.
Value *Tiler::early(Value *V, DenseMap<Value *, Value *> &Known) {
  if (L.isLoopInvariant(V) || isa<PHINode>(V))
    return inFirstLane(V);
  if (!Known.contains(V)) {
    Value *Copy = copy(*cast<Instruction>(V),
                       [&](Value *Part) { return early(Part, Known); });
    Known[V] = Copy;
  }
  return Known.at(V);
}

/// Leaves for the source if a store of this tile could meet a later iteration's
/// load in \p Block. Nothing has been stored yet.
void Tiler::testForOverlap(BasicBlock &Block) {
  auto StepOf = [&](const Span &S) {
    return Values.stepOf(getLoadStorePointerOperand(S.First));
  };
  auto At = [&](Value *Address, int64_t Offset) {
    return B.CreatePtrAdd(Address, B.getInt64(Offset));
  };
  SmallVector<Value *> Holds;
  auto Extent = [&](const Span &S, Value *Address) {
    Value *Last =
        advance(B, Address, StepOf(S), B.CreateSub(Count, B.getInt64(1)));
    if (StepOf(S) < 0) {
      Holds.push_back(B.CreateICmpULT(Last, Address));
      std::swap(Address, Last);
    }
    return Swath{At(Address, S.Begin), At(Last, S.End)};
  };
  for (const Span &Load : Read) {
    if (Load.First->getParent() != &Block)
      continue;
    Value *From = inFirstLane(getLoadStorePointerOperand(Load.First));
    Swath Loaded = Extent(Load, From);
    for (auto [Store, To] : zip_equal(Written, WrittenAt)) {
      Swath Stored = Extent(Store, To), Later = Loaded;
      // In x[i] = f(x[i]), each store stays behind the loads that follow.
      if (StepOf(Store) > 0 && StepOf(Load) >= StepOf(Store)) {
        Stored.End = At(To, Store.End);
        Later.Begin = At(From, Load.Begin + StepOf(Load));
      }
      Holds.push_back(areApart(B, Stored, Later));
    }
  }
  if (Holds.empty())
    return;
  BasicBlock *Apart = newBlock("apart");
  B.CreateCondBr(B.CreateAnd(Holds), Apart, Rest);
  B.SetInsertPoint(Apart);
}

/// Two loops, so that the inner one is seen to fill its vectors.
void Tiler::emitLanes(function_ref<void(Value *Lane)> Body) {
  BasicBlock *Before = B.GetInsertBlock(), *Outer = newBlock("group"),
             *Inner = newBlock("lane"), *Next = newBlock("grouped"),
             *After = newBlock("tiled");
  auto Open = [&](BasicBlock *From, BasicBlock *Header) {
    B.CreateBr(Header);
    B.SetInsertPoint(Header);
    PHINode *Index = B.CreatePHI(B.getInt64Ty(), 2);
    Index->addIncoming(B.getInt64(0), From);
    return Index;
  };
  auto Close = [&](PHINode *Index, Value *End, BasicBlock *Exit) {
    Instruction *Back = countTo(B, Index, End, Exit);
    B.SetInsertPoint(Exit);
    return Back;
  };
  B.SetCurrentDebugLocation(L.getStartLoc());
  PHINode *Group = Open(Before, Outer), *Lane = Open(Outer, Inner);
  Body(B.CreateAdd(B.CreateMul(Group, B.getInt64(Lanes), "", true, true), Lane,
                   "", true, true));
  B.SetCurrentDebugLocation(L.getStartLoc());
  Close(Lane, B.getInt64(Lanes), Next);
  LaneLoops.push_back(Inner);
  Close(Group, Groups, After)
      ->setMetadata(LLVMContext::MD_loop, keepRolled(B.getContext()));
}

void Tiler::writeLane(BasicBlock &Block, Value *Lane) {
  auto Element = [&](AllocaInst *Array) {
    return B.CreateInBoundsGEP(Array->getAllocatedType()->getArrayElementType(),
                               Array, Lane);
  };
  auto Load = [&](Instruction *I, AllocaInst *Array) {
    return B.CreateTrunc(
        B.CreateAlignedLoad(
            elementFor(I), Element(Array),
            commonAlignment(Align(8), elementFor(I)->getBitWidth() / 8)),
        I->getType(), "", /*IsNUW=*/true);
  };
  auto Store = [&](Value *V, AllocaInst *Array) {
    IntegerType *Ty = elementFor(V);
    Value *Whole = B.CreateZExt(V, Ty);
    B.CreateAlignedStore(Whole, Element(Array),
                         commonAlignment(Align(8), Ty->getBitWidth() / 8));
  };
  DenseMap<Value *, Value *> Here;
  auto ValueOf = [&](Value *V) {
    Value *&Known = Here[V];
    if (!Known)
      Known =
          Values.isData(V)
              ? Load(cast<Instruction>(V), Kept.lookup(cast<Instruction>(V)))
              : advance(B, inFirstLane(V), Values.stepOf(V), Lane);
    return Known;
  };
  for (Instruction &I : Block) {
    if (!Needed.contains(&I))
      continue;
    Value *Copy =
        isa<PHINode>(I) ? Load(&I, Passed.lookup(&I)) : copy(I, ValueOf);
    Here[&I] = Copy;
    if (AllocaInst *Array = Kept.lookup(&I))
      Store(Copy, Array);
  }
  SmallPtrSet<AllocaInst *, 16> Filled;
  for (BasicBlock *Next : successors(&Block))
    for (PHINode &Phi : Next->phis())
      if (AllocaInst *Array = Passed.lookup(&Phi);
          Array && Filled.insert(Array).second)
        Store(ValueOf(Phi.getIncomingValueForBlock(&Block)), Array);
}

void Tiler::writeBlock(BasicBlock &Block) {
  bool HasData = false;
  for (Instruction &I : Block) {
    HasData |= Needed.contains(&I);
    if (Values.isData(&I) || isHint(I) || I.isTerminator() ||
        FirstLane.contains(&I))
      continue;
    Value *Copy = isa<PHINode>(I)
                      ? B.CreatePHI(I.getType(), 2)
                      : copy(I, [&](Value *V) { return inFirstLane(V); });
    FirstLane[&I] = Copy;
  }
  testForOverlap(Block);
  for (BasicBlock *Next : successors(&Block))
    for (PHINode &Phi : Next->phis())
      HasData |= Needed.contains(&Phi);
  if (HasData)
    emitLanes([&](Value *Lane) { writeLane(Block, Lane); });
  Ends[&Block] = B.GetInsertBlock();
}

void Tiler::write(Value *Trips, unsigned MaxGroups) {
  BasicBlock *Before = L.getLoopPreheader(), *Header = L.getHeader(),
             *Latch = L.getLoopLatch(), *Exit = L.getExitBlock();
  Rest = Before->splitBasicBlock(Before->getTerminator(), "rest");
  BasicBlock *Tile = newBlock("tile");
  Before->getTerminator()->setSuccessor(0, Tile);
  for (BasicBlock *Block : Values.Blocks)
    Entries[Block] = newBlock(Block->getName());

  B.SetInsertPoint(Tile);
  B.SetCurrentDebugLocation(L.getStartLoc());
  PHINode *Done = B.CreatePHI(B.getInt64Ty(), 2);
  Done->addIncoming(B.getInt64(0), Before);
  for (PHINode &Phi : Header->phis()) {
    FirstLane[&Phi] = advance(B, Phi.getIncomingValueForBlock(Rest),
                              Values.stepOf(&Phi), Done);
    Phi.setIncomingValueForBlock(Rest, FirstLane[&Phi]);
  }
  Value *Left = B.CreateUDiv(B.CreateSub(Trips, Done), B.getInt64(Lanes));
  Groups =
      B.CreateBinaryIntrinsic(Intrinsic::umin, Left, B.getInt64(MaxGroups));
  Count = B.CreateMul(Groups, B.getInt64(Lanes));
  B.CreateCondBr(B.CreateIsNull(Groups), Rest, Entries[Header]);

  B.SetInsertPoint(Entries[Header]);
  DenseMap<Value *, Value *> Known;
  for (const Span &Store : Written)
    WrittenAt.push_back(early(getLoadStorePointerOperand(Store.First), Known));
  for (BasicBlock *Block : Values.Blocks) {
    B.SetInsertPoint(Entries[Block]);
    writeBlock(*Block);
    if (Block != Latch)
      copy(*Block->getTerminator(),
           [&](Value *V) -> Value * {
             return isa<BasicBlock>(V) ? Entries.at(cast<BasicBlock>(V))
                                       : inFirstLane(V);
           })
          ->copyMetadata(*Block->getTerminator(),
                         {LLVMContext::MD_prof, LLVMContext::MD_loop});
  }
  for (BasicBlock *Block : drop_begin(Values.Blocks))
    for (PHINode &Phi : Block->phis())
      if (auto *Copy = cast_or_null<PHINode>(FirstLane.lookup(&Phi)))
        for (auto [From, Input] : zip(Phi.blocks(), Phi.incoming_values()))
          Copy->addIncoming(inFirstLane(Input), Ends.at(From));

  B.SetInsertPoint(Ends[Latch]);
  Value *Next = B.CreateAdd(Done, Count);
  Done->addIncoming(Next, Ends[Latch]);
  B.CreateCondBr(B.CreateICmpEQ(Next, Trips), Exit, Tile)
      ->setMetadata(LLVMContext::MD_loop, keepRolled(B.getContext()));
  for (PHINode &Phi : Exit->phis())
    Phi.addIncoming(Phi.getIncomingValueForBlock(Latch), Ends[Latch]);
}

Attempt<unsigned> Tiler::plan(LanePrograms &Programs) {
  for (StoreInst *Store : Values.Stores) {
    need(Store);
    addTo(Written, *Store);
  }
  for (LoadInst *Load : Values.Exposed)
    addTo(Read, *Load);
  if (Read.size() * Written.size() > MaxTests)
    return Obstacle::Overlaps;
  return chooseLanes(Programs);
}

SmallVector<BasicBlock *> Tiler::run(unsigned Chosen) {
  Lanes = Chosen;
  if (Value *Trips = L.isLoopSimplifyForm() ? expandTrips(L, SE) : nullptr)
    write(Trips, allocateArrays());
  return LaneLoops;
}

Attempt<unsigned> lanesOfTile(Loop &L, LanePrograms &Programs,
                              FunctionAnalysisManager &AM) {
  Attempt<Lockstep> Values = Lockstep::of(L, AM);
  return Values ? Tiler(L, *Values, AM).plan(Programs) : Values.obstacle();
}

Attempt<unsigned> tile(Loop &L, LanePrograms &Programs,
                       FunctionAnalysisManager &AM,
                       SmallVectorImpl<BasicBlock *> &LaneLoops) {
  Attempt<Lockstep> Values = Lockstep::of(L, AM);
  if (!Values)
    return Values.obstacle();
  Tiler Nest(L, *Values, AM);
  Attempt<unsigned> Lanes = Nest.plan(Programs);
  if (!Lanes)
    return Lanes;
  LaneLoops = Nest.run(*Lanes);
  if (LaneLoops.empty())
    return Obstacle::Length;
  ++NumTiled;
  AM.invalidate(Programs.F, PreservedAnalyses::none());
  return Lanes;
}

} // namespace modfold
