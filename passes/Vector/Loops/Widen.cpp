// Memory is read and written in whole runs, and shuffles deal it out.
//
//   for (s = 0; s < 256; s += 4)           x = a[s .. s + 8]
//     for (j = s; j < s + 2; j++)    =>    u = x[0, 1, 4, 5]
//       butterfly(a[j], a[j + 2])          v = x[2, 3, 6, 7]

#include "modfold/Vector/Loops/Widen.h"
#include "modfold/IR/Loops.h"
#include "modfold/IR/Operations.h"
#include "modfold/IR/Wide.h"
#include "modfold/Vector/Loops/Lookahead.h"
#include "modfold/Vector/Loops/Steps.h"
#include "llvm/Analysis/VectorUtils.h"
#include "llvm/IR/Dominators.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"

using namespace llvm;

namespace modfold {

namespace {

class Widener {
public:
  Widener(const Nest &Loops, const Layout &Memory, Lookahead &Ahead)
      : Loops(Loops), Memory(Memory), Ahead(Ahead), SE(Ahead.SE),
        Before(*Loops.Outer->getLoopPreheader()),
        B(SE.getContext(), ConstantFolder(),
          {[this](Instruction *I) { Made.push_back(I); }}) {}

  Widened run(unsigned LeastTurns, DominatorTree &DT, LoopInfo &LI);

private:
  std::pair<Value *, Value *> spread(const check::RunningProduct &Product);

  SmallVector<Value *> squarings(const Accumulator &Sum);

  Value *inLanes(const RingOp &Sum, ArrayRef<Value *> Operands, Type *Ty);
  Value *advance(const Accumulator &Sum, Value *X, Value *Power, Value *Addend);
  Value *addressOf(const Family &F, int Element, int Iteration = 0);
  Value *vectorOf(Value *V);
  Value *maskOf(BasicBlock *From, BasicBlock *To);
  Value *maskOf(BasicBlock *Arm);
  Value *join(PHINode &Phi);
  Value *repeat(ArrayRef<Value *> Scalars);
  void unrollPeriod();
  Value *counter(PHINode &Phi);
  Value *load(const Family &F, Instruction &Load);
  void store(const Family &F, Instruction &Store);
  Value *arithmetic(Instruction &I);
  void writeBody();
  Value *combine(const Accumulator &Sum, Value *X, Value *Y);
  Value *merge(const Accumulator &Sum);
  void resume(BasicBlock *After, Value *IsDone,
              const DenseMap<PHINode *, Value *> &Reached);

  const Nest &Loops;
  const Layout &Memory;
  Lookahead &Ahead;
  ScalarEvolution &SE;
  BasicBlock &Before;
  SmallVector<Instruction *, 0> Made;
  IRBuilder<ConstantFolder, IRBuilderCallbackInserter> B;

  check::WidenedLoop New;
  DenseMap<Value *, Value *> Vectors;
  DenseMap<const Run *, Value *> Contents;
  /// For each accumulator, its vector after a turn.
  DenseMap<PHINode *, Value *> Totals;
  /// For Horner's rule, the factor and its repeated squares.
  DenseMap<PHINode *, SmallVector<Value *>> Squares;
};

} // namespace

// Before the loop.

/// The values of the first iterations, and the factor for one turn. Each round
/// multiplies the lanes that have one bit in their number.
std::pair<Value *, Value *>
Widener::spread(const check::RunningProduct &Product) {
  unsigned Lanes = Memory.Lanes;
  Value *All = B.CreateVectorSplat(
            Lanes, Product.Phi->getIncomingValueForBlock(
                       Before.getTerminator()->getSuccessor(1))),
        *Power = B.CreateVectorSplat(Lanes, Product.Factor);
  auto Multiply = [&](Value *X) {
    return inLanes(stepperOf(*ringOp(Product.Step)), {X, Power},
                   All->getType());
  };
  for (unsigned Bit = 1; Bit < Lanes; Bit *= 2) {
    SmallVector<int> Picks;
    for (unsigned Lane : seq(Lanes))
      Picks.push_back(Lane & Bit ? Lanes + Lane : Lane);
    All = B.CreateShuffleVector(All, Multiply(All), Picks);
    Power = Multiply(Power);
  }
  return {All, Power};
}

SmallVector<Value *> Widener::squarings(const Accumulator &Sum) {
  RingOp Square = advancerOf(Sum, *ringOp(Sum.Scaling->Step), *ringOp(Sum.Sum));
  Square.Terms.pop_back();
  Square.Terms[0].Factors = {0, 0};
  Square.Operands.truncate(1);
  SmallVector<Value *> Powers = {Sum.Scaling->Factor};
  while (Powers.size() <= Log2_32(Memory.Lanes))
    Powers.push_back(createRingOp(B, Square, Powers.back()));
  return Powers;
}

// In the loop.

Value *Widener::inLanes(const RingOp &Sum, ArrayRef<Value *> Operands,
                        Type *Ty) {
  return B.CreateZExtOrTrunc(
      createRingOp(B, Sum.inLanes(Memory.Lanes), Operands), Ty);
}

Value *Widener::advance(const Accumulator &Sum, Value *X, Value *Power,
                        Value *Addend) {
  return inLanes(advancerOf(Sum, *ringOp(Sum.Scaling->Step), *ringOp(Sum.Sum)),
                 {X, B.CreateVectorSplat(Memory.Lanes, Power), Addend},
                 X->getType());
}

Value *Widener::addressOf(const Family &F, int Element, int Iteration) {
  Value *Stride = Ahead.of(F.Stride);
  Value *First =
      B.CreateMul(New.Turn, B.getInt64(F.IsPeriodic ? 0 : Memory.Together));
  Value *Moved = B.CreatePtrAdd(Ahead.of(F.Origin), B.CreateMul(First, Stride));
  return B.CreatePtrAdd(
      Moved, F.IsRegular ? B.getInt64(int64_t(Element) * F.elementSize())
                         : B.CreateMul(Stride, B.getInt64(Iteration)));
}

Value *Widener::vectorOf(Value *V) {
  if (Value *Input = Loops.Merged.lookup(V))
    return vectorOf(Input);
  for (auto [Phi, Older] : New.Delays)
    if (V == Phi && !Vectors.contains(V)) {
      Value *Newer = vectorOf(Loops.nextOf(*Phi));
      Vectors[V] = B.CreateShuffleVector(
          Older, Newer,
          createSequentialMask(Memory.Lanes - 1, Memory.Lanes, 0));
    }
  Value *&Vector = Vectors[V];
  if (!Vector)
    Vector = B.CreateVectorSplat(Memory.Lanes, V);
  return Vector;
}

// Masks are made of selects, which ignore the poison in an idle lane.

/// The lanes that pass along an edge.
Value *Widener::maskOf(BasicBlock *From, BasicBlock *To) {
  auto Is = [&](BasicBlock *Next) { return vectorOf(B.getInt1(Next == To)); };
  Value *Goes = nullptr;
  if (auto *Switch = dyn_cast<SwitchInst>(From->getTerminator())) {
    Goes = Is(Switch->getDefaultDest());
    for (auto Case : Switch->cases())
      Goes = B.CreateSelect(B.CreateICmpEQ(vectorOf(Switch->getCondition()),
                                           vectorOf(Case.getCaseValue())),
                            Is(Case.getCaseSuccessor()), Goes);
  } else {
    auto *Branch = cast<BranchInst>(From->getTerminator());
    Goes = Is(Branch->getSuccessor(0));
    if (Branch->isConditional())
      Goes = B.CreateSelect(vectorOf(Branch->getCondition()), Goes,
                            Is(Branch->getSuccessor(1)));
  }
  return Loops.Arms.contains(From) ? B.CreateLogicalAnd(maskOf(From), Goes)
                                   : Goes;
}

Value *Widener::maskOf(BasicBlock *Arm) {
  if (Value *Known = Vectors.lookup(Arm))
    return Known;
  Value *Any = vectorOf(B.getFalse());
  for (BasicBlock *From : predecessors(Arm))
    Any = B.CreateLogicalOr(maskOf(From, Arm), Any);
  return Vectors[Arm] = Any;
}

Value *Widener::join(PHINode &Phi) {
  Value *Chosen = vectorOf(Phi.getIncomingValue(0));
  for (Use &Input : drop_begin(Phi.incoming_values())) {
    Value *Mask = maskOf(Phi.getIncomingBlock(Input), Phi.getParent());
    Chosen = B.CreateSelect(Mask, vectorOf(Input), Chosen);
  }
  return Chosen;
}

/// A vector that has \p Scalars as often as they fit.
Value *Widener::repeat(ArrayRef<Value *> Scalars) {
  Value *All = PoisonValue::get(
      FixedVectorType::get(Scalars[0]->getType(), Memory.Lanes));
  for (auto [Lane, X] : enumerate(Scalars))
    All = B.CreateInsertElement(All, X, Lane);
  if (Scalars.size() == Memory.Lanes)
    return All;
  SmallVector<int, 16> Picks;
  for (unsigned Lane : seq(Memory.Lanes))
    Picks.push_back(Lane % Scalars.size());
  return B.CreateShuffleVector(All, Picks);
}

/// Runs the periodic recurrences once, on scalars.
void Widener::unrollPeriod() {
  MapVector<PHINode *, SmallVector<Value *>> Values;
  DenseMap<Value *, Value *> Copies;
  auto CopyOf = [&](Value *V) {
    return Copies.try_emplace(V, V).first->second;
  };
  for (unsigned Trip : seq(Loops.InnerTrips)) {
    for (PHINode &Phi : Loops.Inner->getHeader()->phis())
      if (Loops.Periodic.contains(&Phi))
        Values[&Phi].push_back(CopyOf(Phi.getIncomingValueForBlock(
            Trip ? Loops.Inner->getLoopLatch()
                 : Loops.Inner->getLoopPreheader())));
    for (Instruction *I : Loops.Body) {
      if (!Loops.Periodic.contains(I) || Trip + 1 == Loops.InnerTrips)
        continue;
      Value *Copy = Loops.Merged.contains(I) ? CopyOf(Loops.Merged.lookup(I))
                    : isa<PHINode>(I)        ? Values[cast<PHINode>(I)].back()
                                             : B.Insert(I->clone());
      if (!isa<PHINode>(I)) {
        for (Use &Operand : cast<User>(Copy)->operands())
          Operand = CopyOf(Operand);
        New.Unrolled.insert(Copy);
      }
      Copies[I] = Copy;
    }
  }
  for (auto &[Phi, Each] : Values) {
    size_t First = Made.size();
    Vectors[Phi] = repeat(Each);
    New.Unrolled.insert(Made.begin() + First, Made.end());
  }
}

Value *Widener::counter(PHINode &Phi) {
  const Progression &Walk = Loops.Moving.find(&Phi)->second;
  APInt PerTurn = cast<SCEVConstant>(Walk.Stride)->getAPInt();
  SmallVector<Constant *> Offsets;
  for (unsigned Lane : seq(Memory.Lanes))
    Offsets.push_back(B.getInt(PerTurn * (Lane / Loops.InnerTrips) +
                               Walk.Step * (Lane % Loops.InnerTrips)));
  Value *Moved = B.CreateMul(B.CreateTrunc(New.Turn, Phi.getType()),
                             B.getInt(PerTurn * Memory.Together));
  Value *All =
      B.CreateAdd(B.CreateVectorSplat(
                      Memory.Lanes, B.CreateAdd(Ahead.of(Walk.Origin), Moved)),
                  ConstantVector::get(Offsets));
  New.Counters.insert(All);
  return All;
}

Value *Widener::load(const Family &F, Instruction &Load) {
  ArrayRef<int> Elements = F.Accesses.find(&Load)->second;
  if (F.IsMasked) {
    Type *Ty = FixedVectorType::get(F.Element, Memory.Lanes);
    Value *At = addressOf(F, Elements[0]);
    // LLVM would move the load to a select on its mask, past any store.
    if (Loops.isInArm(Load))
      return B.CreateFreeze(B.CreateMaskedLoad(Ty, At, F.Alignment,
                                               maskOf(Load.getParent()),
                                               Constant::getNullValue(Ty)));
    return B.CreateAlignedLoad(Ty, At, F.Alignment);
  }
  if (F.isScattered()) {
    SmallVector<Value *> Each;
    for (unsigned Lane : seq(F.IsPeriodic ? Loops.InnerTrips : Memory.Lanes))
      Each.push_back(B.CreateAlignedLoad(
          F.Element,
          addressOf(F, Elements[Lane],
                    F.IsPeriodic ? Lane : Lane / Loops.InnerTrips),
          F.Alignment));
    return repeat(Each);
  }
  Value *All = nullptr;
  for (const Run &R : F.runsOf(&Load)) {
    SmallVector<int, 16> Picks, Merge;
    for (auto [Lane, Index] : enumerate(Elements)) {
      bool IsHere = Index >= R.First && Index < R.First + R.Length;
      Picks.push_back(IsHere ? Index - R.First : PoisonMaskElem);
      Merge.push_back(IsHere ? Memory.Lanes + Lane : Lane);
    }
    Value *Part = B.CreateShuffleVector(Contents.at(&R), Picks);
    All = All ? B.CreateShuffleVector(All, Part, Merge) : Part;
  }
  return All;
}

void Widener::store(const Family &F, Instruction &Store) {
  ArrayRef<int> Elements = F.Accesses.find(&Store)->second;
  Value *All = vectorOf(Store.getOperand(0));
  if (F.IsMasked) {
    Value *At = addressOf(F, Elements[0]);
    if (Loops.isInArm(Store))
      B.CreateMaskedStore(All, At, F.Alignment, maskOf(Store.getParent()));
    else
      B.CreateAlignedStore(All, At, F.Alignment);
    return;
  }
  if (F.isScattered()) {
    for (auto [Lane, Index] : enumerate(Elements)) {
      Value *One = B.CreateExtractElement(All, Lane);
      B.CreateAlignedStore(One, addressOf(F, Index, Lane), F.Alignment);
    }
    return;
  }
  const Run &R = F.runsOf(&Store).front();
  SmallVector<int, 16> Spread(R.Length, PoisonMaskElem);
  auto Merge = to_vector<16>(seq(R.Length));
  for (auto [Lane, Index] : enumerate(Elements)) {
    Spread[Index - R.First] = Lane;
    Merge[Index - R.First] += R.Length;
  }
  Contents[&R] = B.CreateShuffleVector(
      Contents[&R], B.CreateShuffleVector(All, Spread), Merge);
}

Value *Widener::arithmetic(Instruction &I) {
  Type *Ty = FixedVectorType::get(I.getType(), Memory.Lanes);
  if (auto *Phi = dyn_cast<PHINode>(&I))
    return join(*Phi);
  auto *Call = dyn_cast<CallInst>(&I);
  SmallVector<Value *> Operands;
  for (Use &U : Call ? Call->args() : I.operands()) {
    Value *X = Call && Call->paramHasAttr(U.getOperandNo(), Attribute::ImmArg)
                   ? U.get()
                   : vectorOf(U);
    Operands.push_back(
        Loops.isCleared(U)
            ? B.CreateSelect(maskOf(I.getParent()), X,
                             Constant::getNullValue(X->getType()))
            : X);
  }
  if (Call)
    return isKernel(&I)
               ? inLanes(*ringOp(Call), Operands, Ty)
               : B.CreateIntrinsic(Ty, Call->getIntrinsicID(), Operands);
  Instruction *Copy = I.clone();
  Copy->mutateType(Ty);
  Copy->dropUnknownNonDebugMetadata();
  // In another order, a sum may wrap where the source's did not.
  if (Loops.Partial.contains(&I) && !isa<CastInst>(I))
    Copy->dropPoisonGeneratingFlags();
  for (auto [Operand, Vector] : zip_equal(Copy->operands(), Operands))
    Operand = Vector;
  return B.Insert(Copy);
}

void Widener::writeBody() {
  for (const Family &F : Memory.Families)
    for (const Run &R : F.Runs)
      Contents[&R] =
          B.CreateAlignedLoad(FixedVectorType::get(F.Element, R.Length),
                              addressOf(F, R.First), F.Alignment);
  for (Instruction *I : Loops.Body) {
    if (!Loops.Needed.contains(I) || Vectors.contains(I) ||
        Loops.Merged.contains(I) || is_contained(Loops.Delays, I))
      continue;
    B.SetCurrentDebugLocation(I->getDebugLoc());
    const Family *F = find_if(
        Memory.Families, [&](const Family &F) { return F.Accesses.count(I); });
    if (isa<StoreInst>(I)) {
      store(*F, *I);
      continue;
    }
    Value *All = isa<LoadInst>(I)           ? load(*F, *I)
                 : Loops.Moving.contains(I) ? counter(*cast<PHINode>(I))
                                            : arithmetic(*I);
    Vectors[I] = All;
  }
  for (const Family &F : Memory.Families)
    for (const Run &R : F.Runs)
      if (R.IsWritten)
        B.CreateAlignedStore(Contents[&R], addressOf(F, R.First), F.Alignment);
}

// After the loop.

Value *Widener::combine(const Accumulator &Sum, Value *X, Value *Y) {
  auto *Call = dyn_cast<CallInst>(Sum.Sum);
  if (!Call)
    return B.CreateBinOp(cast<BinaryOperator>(Sum.Sum)->getOpcode(), X, Y);
  if (!isKernel(Call))
    return B.CreateBinaryIntrinsic(Call->getIntrinsicID(), X, Y);
  SmallVector<Value *> Operands = {X, Y};
  if (kernelSpec(Call)->isRunTime())
    Operands.push_back(Vectors.at(ringModulus(*Call)));
  return inLanes(mergerOf(Sum, *ringOp(Call)), Operands, X->getType());
}

/// Adds the upper half of the lanes to the lower, until one is left. In
/// Horner's rule, the lower half is that many steps older.
Value *Widener::merge(const Accumulator &Sum) {
  Value *All = Totals.at(Sum.Phi);
  for (unsigned Half = Memory.Lanes / 2; Half; Half /= 2) {
    SmallVector<int> Partners;
    for (unsigned Lane : seq(Memory.Lanes))
      Partners.push_back(Lane ^ Half);
    Value *Upper = B.CreateShuffleVector(All, Partners);
    All = Sum.Scaling
              ? advance(Sum, All, Squares.at(Sum.Phi)[Log2_32(Half)], Upper)
              : combine(Sum, All, Upper);
  }
  return B.CreateZExtOrTrunc(B.CreateExtractElement(All, uint64_t(0)),
                             Sum.Phi->getType());
}

/// Goes on from \p After, with the values that the source's phis have reached.
void Widener::resume(BasicBlock *After, Value *IsDone,
                     const DenseMap<PHINode *, Value *> &Reached) {
  BasicBlock *Header = Loops.Outer->getHeader(),
             *Exit = Loops.Outer->getExitBlock();
  BasicBlock *Rest = Before.getTerminator()->getSuccessor(1);
  DenseMap<Value *, Value *> Last(New.Lasts.begin(), New.Lasts.end());
  for (const Accumulator &Sum : Loops.Accumulators)
    for (Value *Result : Sum.Results)
      Last[Result] =
          B.CreateZExtOrTrunc(Reached.at(Sum.Phi), Result->getType());
  B.CreateCondBr(IsDone, Exit, Rest);
  B.SetInsertPoint(&Rest->front());
  for (PHINode &Phi : Header->phis()) {
    PHINode *Start = B.CreatePHI(Phi.getType(), 2);
    Start->addIncoming(Phi.getIncomingValueForBlock(Rest), &Before);
    Start->addIncoming(Reached.at(&Phi), After);
    Phi.setIncomingValueForBlock(Rest, Start);
    Last[Loops.nextOf(Phi)] = Reached.at(&Phi);
  }
  for (PHINode &Phi : Exit->phis()) {
    Value *Result = Loops.nextOf(Phi);
    Phi.addIncoming(Last.try_emplace(Result, Result).first->second, After);
  }
}

/// Records a loop of one block in \p Parent, with the blocks \p Around it.
static void addLoop(LoopInfo &LI, Loop *Parent, BasicBlock *Body,
                    ArrayRef<BasicBlock *> Around) {
  Loop *New = LI.AllocateLoop();
  if (Parent) {
    Parent->addChildLoop(New);
    for (BasicBlock *Block : Around)
      Parent->addBasicBlockToLoop(Block, LI);
  } else {
    LI.addTopLevelLoop(New);
  }
  New->addBasicBlockToLoop(Body, LI);
}

Widened Widener::run(unsigned LeastTurns, DominatorTree &DT, LoopInfo &LI) {
  // LLVM's expander needs its analyses, so it works before any block is added.
  B.SetInsertPoint(Before.getTerminator());
  B.SetCurrentDebugLocation(Loops.Outer->getStartLoc());
  const SCEV *Together = SE.getConstant(B.getInt64(Memory.Together));
  const SCEV *Count = SE.getUDivExpr(Loops.Trips, Together),
             *Done = SE.getMulExpr(Count, Together);
  Value *Turns = Ahead.of(Count),
        *IsLong = B.CreateICmpUGE(Turns, B.getInt64(LeastTurns));
  if (!isa<Constant>(IsLong))
    IsLong = B.CreateFreeze(IsLong);
  Value *Holds = Ahead.guard(B, Memory), *Covered = Ahead.of(Done);
  Value *IsDone = B.CreateICmpEQ(Covered, Ahead.of(Loops.Trips));
  for (const Progression &P : make_second_range(Loops.Moving)) {
    Ahead.of(P.Origin);
    Ahead.of(P.Stride);
  }
  DenseMap<PHINode *, Value *> Reached;
  for (PHINode &Phi : Loops.Outer->getHeader()->phis())
    if (const SCEV *Walk = Loops.Evolutions.lookup(&Phi))
      Reached[&Phi] = Ahead.of(cast<SCEVAddRecExpr>(Walk)->evaluateAtIteration(
          SE.getTruncateOrNoop(Done, SE.getEffectiveSCEVType(Phi.getType())),
          SE));
  New.Formulas = Ahead.finish();

  SmallVector<Value *> Starts;
  for (const Accumulator &Each : Loops.Accumulators) {
    PHINode *Phi = Each.Phi;
    Instruction *Sum = Each.Sum;
    // Horner's rule in lanes goes round the casts that follow the phi.
    Value *First =
        B.CreateZExt(B.CreateTrunc(Phi->getIncomingValueForBlock(&Before),
                                   B.getIntNTy(Each.Bits)),
                     Phi->getType());
    Constant *Neutral =
        !isKernel(Sum) ? ConstantExpr::getIdentity(Sum, Phi->getType())
                       : constantOf(Phi->getType(),
                                    Each.IsProduct ? oneOf(*ringOp(Sum)) : 0);
    Starts.push_back(
        B.CreateInsertElement(B.CreateVectorSplat(Memory.Lanes, Neutral), First,
                              Each.Scaling ? Memory.Lanes - 1 : 0));
  }
  BasicBlock *Rest =
      SplitBlock(&Before, Before.getTerminator(), &DT, &LI, nullptr, "rest");
  auto *Start =
      BasicBlock::Create(B.getContext(), "start", Rest->getParent(), Rest);
  auto *Body =
      BasicBlock::Create(B.getContext(), "lanes", Rest->getParent(), Rest);
  auto *After =
      BasicBlock::Create(B.getContext(), "merge", Rest->getParent(), Rest);
  auto *Choice = BranchInst::Create(Start, Rest, Holds);
  ReplaceInstWithInst(Before.getTerminator(), Choice);

  B.SetInsertPoint(Start);
  SmallVector<std::pair<Value *, Value *>> Powers;
  for (const check::RunningProduct &Product : Loops.Products)
    Powers.push_back(spread(Product));
  for (const Accumulator &Sum : Loops.Accumulators)
    if (Sum.Scaling)
      Squares[Sum.Phi] = squarings(Sum);
  if (!Loops.Periodic.empty())
    unrollPeriod();
  SmallVector<Value *> Delayed;
  for (PHINode *Phi : Loops.Delays)
    Delayed.push_back(
        B.CreateVectorSplat(Memory.Lanes, Phi->getIncomingValueForBlock(Rest)));
  B.CreateBr(Body);

  B.SetInsertPoint(Body);
  New.Together = Memory.Together;
  New.Turn = B.CreatePHI(B.getInt64Ty(), 2);
  New.Turn->addIncoming(B.getInt64(0), Start);
  auto Carry = [&](PHINode *Phi, Value *First) {
    PHINode *All = B.CreatePHI(First->getType(), 2);
    All->addIncoming(First, Start);
    Vectors[Phi] = All;
    return All;
  };
  for (auto [Phi, First] : zip_equal(Loops.Delays, Delayed)) {
    New.Delays.emplace_back(Phi, Carry(Phi, First));
    Vectors.erase(Phi);
  }
  for (auto [Sum, First] : zip_equal(Loops.Accumulators, Starts)) {
    New.Phis.push_back({Sum.Phi, Carry(Sum.Phi, First), Sum.Scaling});
    // The source's own step then gives just what an iteration adds.
    if (Sum.Scaling)
      Vectors[Sum.Phi] = Constant::getNullValue(First->getType());
  }
  for (auto [Product, First] :
       zip_equal(Loops.Products, make_first_range(Powers)))
    New.Products.emplace_back(Product, Carry(Product.Phi, First));
  for (auto [Each, Power] :
       zip_equal(New.Products, make_second_range(Powers))) {
    auto [Product, All] = Each;
    All->addIncoming(
        inLanes(stepperOf(*ringOp(Product.Step)), {All, Power}, All->getType()),
        Body);
  }
  writeBody();
  for (auto [Sum, Pair] : zip_equal(Loops.Accumulators, New.Phis)) {
    Value *Next = vectorOf(Loops.nextOf(*Sum.Phi));
    if (Sum.Scaling)
      Next = advance(Sum, Pair.Vector, Squares.at(Sum.Phi).back(), Next);
    Pair.Vector->addIncoming(Totals[Sum.Phi] = Next, Body);
  }
  for (auto [Phi, Older] : New.Delays) {
    Value *Newer = vectorOf(Loops.nextOf(*Phi));
    Older->addIncoming(Newer, Body);
    Reached[Phi] = B.CreateExtractElement(Newer, Memory.Lanes - 1);
  }
  for (Value *Last : Loops.Lasts)
    New.Lasts.emplace_back(
        Last, B.CreateExtractElement(vectorOf(Last), Memory.Lanes - 1));
  Value *Next = B.CreateNUWAdd(New.Turn, B.getInt64(1));
  New.Turn->addIncoming(Next, Body);
  B.CreateCondBr(B.CreateICmpEQ(Next, Turns), After, Body)
      ->setMetadata(LLVMContext::MD_loop, keepRolled(B.getContext()));

  check::Flaw Flaw = check::validateWidening(Loops, New, SE);
  if (Flaw)
    Choice->setCondition(B.getFalse());
  B.SetInsertPoint(After);
  for (const Accumulator &Sum : Loops.Accumulators)
    Reached[Sum.Phi] = merge(Sum);
  for (auto [Product, All] : New.Products)
    Reached[Product.Phi] = B.CreateExtractElement(
        All->getIncomingValueForBlock(Body), uint64_t(0));
  resume(After, IsDone, Reached);
  DT.insertEdge(&Before, Start);
  addLoop(LI, Loops.Outer->getParentLoop(), Body, {Start, After});
  // A short loop skips the other tests.
  if (auto *Test = dyn_cast<Instruction>(IsLong)) {
    BasicBlock *Others =
        SplitBlock(&Before, Test->getNextNode(), &DT, &LI, nullptr, "long");
    ReplaceInstWithInst(Before.getTerminator(),
                        BranchInst::Create(Others, Rest, Test));
    for (PHINode &Phi : Rest->phis())
      Phi.addIncoming(Phi.getIncomingValueForBlock(Others), &Before);
    DT.insertEdge(&Before, Rest);
  } else if (IsLong == B.getFalse()) {
    Choice->setCondition(IsLong);
  }
  return {std::move(Made), Flaw,
          isa<Constant>(Choice->getCondition()) || isa<Constant>(IsDone)};
}

std::optional<Widened> widen(const Nest &Loops, const Layout &Memory,
                             unsigned LeastTurns,
                             PredicatedScalarEvolution &Evolution,
                             DominatorTree &DT, LoopInfo &LI) {
  Lookahead Ahead(Loops, Evolution);
  if (!Ahead.isPossible())
    return std::nullopt;
  return Widener(Loops, Memory, Ahead).run(LeastTurns, DT, LI);
}

} // namespace modfold
