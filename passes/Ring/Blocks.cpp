// A CRC is Horner's rule with a factor a that moves by one element. So n
// elements side by side, as one long polynomial D, are what n steps would add
// up:
//
//   for (i...) h = a * h + b * d[i]    =>    s = h / c
//                                            for (j...) s = a^n * s + D[j]
//                                            h = c * s
//
// Here c is b if a moves up, and b * a^(n-1) if it moves down. The planner
// leaves s as long as D, so each of its parts is an accumulator that waits for
// no other.

#include "modfold/Ring/Blocks.h"
#include "modfold/Analysis/Polynomial.h"
#include "modfold/IR/Compat.h"
#include "modfold/IR/Loops.h"
#include "modfold/IR/Operations.h"
#include "modfold/IR/Wide.h"
#include "modfold/Target/Carryless.h"
#include "llvm/Analysis/ScalarEvolutionExpressions.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"
#include "llvm/Transforms/Utils/LoopUtils.h"
#include "llvm/Transforms/Utils/ScalarEvolutionExpander.h"

using namespace llvm;

namespace modfold {

/// A pair of words has room for the product of one by a residue.
static constexpr unsigned PairBits = 128;

namespace {

class Folder {
public:
  Folder(Loop &L, ScalarEvolution &SE) : L(L), SE(SE), Body(*L.getHeader()) {}
  bool matches();
  void rewrite(unsigned LongestBits);

  CallInst *Step = nullptr;

private:
  bool matchesTerms();
  BigInt power(unsigned Exponent) const;
  Value *sum(IRBuilderBase &B, ArrayRef<BigInt> Coefficients,
             ArrayRef<Value *> Operands) const;
  Value *fold(IRBuilderBase &B, Value *Running, Value *Start, Value *Blocks,
              unsigned Bits) const;

  Loop &L;
  ScalarEvolution &SE;
  BasicBlock &Body;
  PHINode *Phi = nullptr;
  LoadInst *Element = nullptr;
  Scalars Field;
  BigInt Factor, Weight;
  bool MovesUp = false;
};

} // namespace

/// \p V without the casts, and the entry into the ring, that keep its value.
static Value *sourceOf(Value *V) {
  while (isa<ZExtInst>(V) || (ringOp(V) && ringOp(V)->Is == RingOp::Enter))
    V = cast<User>(V)->getOperand(0);
  return V;
}

bool Folder::matchesTerms() {
  const RingOp &Op = *ringOp(Step);
  if (Op.Planned || Op.Method != Strategy::Carryless || Op.Terms.size() != 2 ||
      !Op.Modulus.isOdd() || binary::degree(Op.Modulus) > PairBits / 2)
    return false;
  Field = {Op.Modulus, /*IsBinary=*/true};
  for (const Term &T : Op.Terms) {
    Value *X = T.Factors.size() == 1
                   ? sourceOf(Step->getArgOperand(T.Factors[0]))
                   : nullptr;
    if (isa_and_nonnull<PHINode>(X))
      std::tie(Phi, Factor) = std::pair(cast<PHINode>(X), T.Coefficient);
    else if (isa_and_nonnull<LoadInst>(X))
      std::tie(Element, Weight) = std::pair(cast<LoadInst>(X), T.Coefficient);
  }
  if (!Phi || !Element || !isPowerOf2_32(widthOf(Element)) ||
      widthOf(Element) < 8 || widthOf(Element) >= PairBits)
    return false;
  BigInt Move = Field.reduce(BigInt::powerOfTwo(widthOf(Element)));
  MovesUp = widthOf(Element) == 8 && Field.reduce(Factor) == Move;
  return (MovesUp || Field.multiply(Factor, Move) == 1) &&
         binary::inverse(Weight, Field.Modulus);
}

bool Folder::matches() {
  for (Instruction &I : Body) {
    if (I.mayHaveSideEffects() && !isa<NoAliasScopeDeclInst>(I))
      return false;
    if (ringOp(&I) && ringOp(&I)->Is == RingOp::Sum &&
        std::exchange(Step, cast<CallInst>(&I)))
      return false;
  }
  if (!Step || !matchesTerms() || Phi->getParent() != &Body ||
      Element->getParent() != &Body ||
      sourceOf(Phi->getIncomingValueForBlock(&Body)) != Step ||
      !Body.getDataLayout().isLittleEndian() ||
      !isa<BranchInst>(Body.getTerminator()))
    return false;
  auto WalkOf = [&](Value *V) {
    const auto *Walk = SE.isSCEVable(V->getType())
                           ? dyn_cast<SCEVAddRecExpr>(SE.getSCEV(V))
                           : nullptr;
    return Walk && Walk->getLoop() == &L && Walk->isAffine() ? Walk : nullptr;
  };
  const SCEVAddRecExpr *Address = WalkOf(Element->getPointerOperand());
  const SCEV *Again = SE.getBackedgeTakenCount(&L);
  SCEVExpander Expander(MODFOLD_SCEV_EXPANDER_ARGUMENTS(SE, "blocks"));
  auto IsAhead = [&](const SCEV *Formula) {
    return Expander.isSafeToExpandAt(Formula,
                                     L.getLoopPreheader()->getTerminator());
  };
  unsigned Most = SE.getSmallConstantMaxTripCount(&L);
  return Address && !isa<SCEVCouldNotCompute>(Again) && IsAhead(Again) &&
         IsAhead(Address->getStart()) &&
         SE.getTypeSizeInBits(Again->getType()) <=
             SE.getTypeSizeInBits(Address->getOperand(1)->getType()) &&
         (!Most || Most * widthOf(Element) >= 2 * PairBits) &&
         Address->getOperand(1) ==
             SE.getConstant(Address->getOperand(1)->getType(),
                            widthOf(Element) / 8) &&
         all_of(Body.phis(),
                [&](PHINode &Other) {
                  return &Other == Phi ||
                         (WalkOf(&Other) &&
                          all_of(WalkOf(&Other)->operands(), IsAhead));
                }) &&
         all_of(L.getExitBlock()->phis(), [&](PHINode &Last) {
           return L.isLoopInvariant(Last.getIncomingValue(0)) ||
                  sourceOf(Last.getIncomingValue(0)) == Step;
         });
}

BigInt Folder::power(unsigned Exponent) const {
  BigInt Product = 1;
  while (Exponent--)
    Product = Field.multiply(Product, Factor);
  return Product;
}

Value *Folder::sum(IRBuilderBase &B, ArrayRef<BigInt> Coefficients,
                   ArrayRef<Value *> Operands) const {
  RingOp Op = *ringOp(Step);
  Op.Terms.clear();
  Op.Operands.clear();
  Op.Result = Op.least(Role::Open);
  for (auto [Index, Coefficient, X] : enumerate(Coefficients, Operands)) {
    Op.Terms.push_back({Coefficient, {unsigned(Index)}});
    Op.Operands.push_back(
        widthOf(X) >= PairBits ? Format{BigInt::ones(widthOf(X))} : Op.Result);
  }
  return createRingOp(B, Op, Operands);
}

/// What \p Running becomes after some blocks of \p Bits.
Value *Folder::fold(IRBuilderBase &B, Value *Running, Value *Start,
                    Value *Blocks, unsigned Bits) const {
  unsigned Count = Bits / widthOf(Element);
  BigInt Scale = Field.multiply(Weight, MovesUp ? 1 : power(Count - 1));
  RingOp Enter{RingOp::Enter, Strategy::Carryless, /*Planned=*/false,
               Field.Modulus};
  Enter.EnteringBits = Bits;
  Enter.Operands = {Enter.Result = {BigInt::ones(Bits)}};

  BasicBlock *Before = B.GetInsertBlock();
  Instruction *After = &*B.GetInsertPoint();
  Instruction *End = SplitBlockAndInsertIfThen(B.CreateIsNotNull(Blocks), After,
                                               /*Unreachable=*/false);
  moveTo(B, End);
  Value *First = sum(B, *binary::inverse(Scale, Field.Modulus), Running);
  Value *Last = emitCountedLoop(
      B, Blocks, {First}, [&](Value *Index, const LoopState &Now) {
        Value *Block = B.CreateAlignedLoad(
            B.getIntNTy(Bits),
            B.CreateGEP(ArrayType::get(B.getInt8Ty(), Bits / 8), Start, Index),
            Element->getAlign());
        if (MovesUp)
          Block = B.CreateUnaryIntrinsic(Intrinsic::bswap, Block);
        return LoopState{
            sum(B, {power(Count), 1}, {Now[0], createRingOp(B, Enter, Block)})};
      })[0];
  Last = B.CreateZExt(sum(B, Scale, Last), Running->getType());
  moveTo(B, After);
  PHINode *Either = B.CreatePHI(Running->getType(), 2);
  Either->addIncoming(Running, Before);
  Either->addIncoming(Last, End->getParent());
  return Either;
}

void Folder::rewrite(unsigned LongestBits) {
  BasicBlock *Ahead = L.getLoopPreheader(), *Exit = L.getExitBlock();
  IRBuilder<> B(Ahead->getTerminator());
  B.SetCurrentDebugLocation(Step->getDebugLoc());
  SCEVExpander Expander(MODFOLD_SCEV_EXPANDER_ARGUMENTS(SE, "blocks"));
  auto Expand = [&](const SCEV *Formula) {
    return Expander.expandCodeFor(Formula, nullptr, Ahead->getTerminator());
  };
  // No object has so many elements that their number could wrap.
  const auto *Address =
      cast<SCEVAddRecExpr>(SE.getSCEV(Element->getPointerOperand()));
  Type *CountTy = Address->getOperand(1)->getType();
  const SCEV *All = SE.getAddExpr(
      SE.getNoopOrZeroExtend(SE.getBackedgeTakenCount(&L), CountTy),
      SE.getOne(CountTy));
  const SCEV *InPair = SE.getConstant(CountTy, PairBits / widthOf(Element));
  const SCEV *Done = SE.getMulExpr(SE.getUDivExpr(All, InPair), InPair);
  Value *Start = Expand(Address->getStart()), *Left = Expand(All);
  SmallDenseMap<PHINode *, Value *> Reached;
  for (PHINode &Other : Body.phis())
    if (&Other != Phi)
      Reached[&Other] =
          Expand(cast<SCEVAddRecExpr>(SE.getSCEV(&Other))
                     ->evaluateAtIteration(
                         SE.getTruncateOrZeroExtend(
                             Done, SE.getEffectiveSCEVType(Other.getType())),
                         SE));
  Expander.clear();

  Value *Running = Phi->getIncomingValueForBlock(Ahead);
  unsigned Most = SE.getSmallConstantMaxTripCount(&L);
  for (unsigned Bits : {LongestBits, PairBits}) {
    unsigned Count = Bits / widthOf(Element);
    if (Most && Most < 2 * Count)
      continue;
    Value *Blocks = B.CreateLShr(Left, Log2_32(Count));
    Running = fold(B, Running, Start, Blocks, Bits);
    Start = B.CreateGEP(ArrayType::get(B.getInt8Ty(), Bits / 8), Start, Blocks);
    Left = B.CreateAnd(Left, Count - 1);
  }

  // The source's loop takes what is left, if anything is.
  Reached[Phi] = Running;
  BasicBlock *Choice = B.GetInsertBlock();
  for (PHINode &Last : Exit->phis())
    Last.addIncoming(L.isLoopInvariant(Last.getIncomingValue(0))
                         ? Last.getIncomingValue(0)
                         : B.CreateZExtOrTrunc(Running, Last.getType()),
                     Choice);
  for (auto [Other, Now] : Reached)
    Other->setIncomingValueForBlock(Choice, Now);
  Value *IsDone = B.CreateIsNull(Left);
  ReplaceInstWithInst(Choice->getTerminator(),
                      BranchInst::Create(Exit, &Body, IsDone));
  L.setLoopID(keepRolled(B.getContext()));
}

void foldBlocks(Function &F, FunctionAnalysisManager &FAM,
                Diagnostics &Report) {
  SmallVector<BasicBlock *> Headers;
  for (Loop *L : FAM.getResult<LoopAnalysis>(F).getLoopsInPreorder())
    if (L->getNumBlocks() == 1 && L->getExitBlock() &&
        !(hasUnrollTransformation(L) & TM_Disable) &&
        any_of(*L->getHeader(), [](Instruction &I) {
          return ringOp(&I) && ringOp(&I)->Method == Strategy::Carryless;
        }))
      Headers.push_back(L->getHeader());
  if (Headers.empty() || !multipliesCarryless(F) ||
      Target::of(F).wordBits() != PairBits / 2)
    return;
  for (BasicBlock *Header : Headers) {
    Loop &L = *FAM.getResult<LoopAnalysis>(F).getLoopFor(Header);
    normalise(*L.getOutermostLoop(), FAM);
    Folder Each(L, FAM.getResult<ScalarEvolutionAnalysis>(F));
    if (!L.isLoopSimplifyForm() || !Each.matches())
      continue;
    // Enough registers to hide the multiplier's latency.
    unsigned Bits = PairBits * std::max(8U, 4 * carrylessLanes(F));
    Report.applied(*Each.Step, "Horner",
                   "this loop takes " + Twine(Bits / 8) + " bytes at once");
    Each.rewrite(Bits);
    FAM.invalidate(F, PreservedAnalyses::none());
  }
}

} // namespace modfold
