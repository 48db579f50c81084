// An index that is made from the quotient and the remainder of a counter does
// not advance by equal steps. In a nest that counts those two, it does.
//
//   for (i = 0; i < n; i++)            for (q = 0; q < n / d; q++)
//     f(x[i], y[i / d]);         =>      for (r = 0; r < d; r++)
//                                          f(x[q * d + r], y[q]);
//
// A copy of the source takes the iterations that are left.

#include "modfold/IR/Loops.h"
#include "modfold/IR/Modes.h"
#include "modfold/IR/Pass.h"
#include "modfold/IR/Wide.h"
#include "modfold/Prepare/Nests/Nests.h"
#include "modfold/Target/VectorUnit.h"
#include "llvm/Analysis/ScalarEvolutionExpressions.h"
#include "llvm/IR/PatternMatch.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"
#include "llvm/Transforms/Utils/Local.h"

using namespace llvm;
using namespace llvm::PatternMatch;

#define DEBUG_TYPE "modfold-prepare"

namespace modfold {

ALWAYS_ENABLED_STATISTIC(NumUnflattened,
                         "Loops split by the parts of a counter");

/// A mask with fewer bits is meant to wrap an index round.
static constexpr unsigned LeastCut = 12;

namespace {

/// What an instruction takes from the counter, which is q * d + r.
enum class Part { Quotient, Remainder, Multiple };

/// The instruction's first operand is the counter, times 2^Scale.
struct Split {
  Part Is;
  unsigned Scale;
};

class Unflattener {
public:
  Unflattener(Loop &L, LoopVersions &Versions)
      : L(L), Versions(Versions), SE(Versions.get<ScalarEvolutionAnalysis>()),
        B(SE.getContext()) {}
  bool run();

private:
  std::optional<Split> splitOf(Instruction &I) const;
  bool isLinear(Value *V, unsigned Depth = 12);
  Value *divisorOf(Instruction &I, const Split &How, Value *Trips);
  void nest(Value *Trips, Value *Divisor, Value *Blocks);

  Loop &L;
  LoopVersions &Versions;
  ScalarEvolution &SE;
  IRBuilder<> B;
  MapVector<Instruction *, Split> Splits;
  /// The masks on quotients that LLVM adds when it widens a counter.
  SmallSetVector<Instruction *, 2> Cuts;
  /// What must hold for each of them to be that part.
  SmallVector<Value *> Holds;
};

} // namespace

std::optional<Split> Unflattener::splitOf(Instruction &I) const {
  if (I.getOpcode() == Instruction::And && L.isLoopInvariant(I.getOperand(0)))
    cast<BinaryOperator>(I).swapOperands();
  if (!isa<BinaryOperator>(I) || !L.isLoopInvariant(I.getOperand(1)))
    return std::nullopt;
  Value *Counter = I.getOperand(0), *By = I.getOperand(1);
  int64_t Step = constantStep(Counter, L, SE).value_or(0);
  if (Step <= 0 || !isPowerOf2_64(Step) || widthOf(Counter) > 64 ||
      !SE.getSCEV(Counter)->operands().front()->isZero())
    return std::nullopt;
  // LLVM spells (i >> 1) << 2 as (i << 1) & ~3.
  if (unsigned Scale = Log2_64(Step); I.getOpcode() == Instruction::And) {
    auto *Mask = dyn_cast<ConstantInt>(By);
    bool IsLow =
        Mask ? Mask->getValue()[Scale]
             : match(By, m_CombineOr(m_Add(m_Value(), m_AllOnes()),
                                     m_Not(m_Shl(m_AllOnes(), m_Value()))));
    return Split{IsLow ? Part::Remainder : Part::Multiple, Scale};
  }
  if (Step != 1 || !(I.isIntDivRem() || isa<LShrOperator, AShrOperator>(I)))
    return std::nullopt;
  return Split{isRemainder(I) ? Part::Remainder : Part::Quotient, 0};
}

/// Whether \p V is a linear function of counters and their parts.
bool Unflattener::isLinear(Value *V, unsigned Depth) {
  if (L.isLoopInvariant(V) || constantStep(V, L, SE))
    return true;
  auto &I = *cast<Instruction>(V);
  if (std::optional<Split> How = splitOf(I)) {
    Splits.insert({&I, *How});
    return true;
  }
  Instruction *Quotient;
  if (const APInt *Mask;
      match(&I, m_And(m_Instruction(Quotient), m_LowBitMask(Mask))) &&
      Mask->getActiveBits() >= LeastCut && isa<LShrOperator>(Quotient) &&
      splitOf(*Quotient)) {
    Cuts.insert(&I);
    return isLinear(Quotient);
  }
  auto IsFixed = [&](unsigned Place) {
    return L.isLoopInvariant(I.getOperand(Place));
  };
  return Depth &&
         (isa<GetElementPtrInst, ZExtInst, SExtInst, TruncInst, AddOperator,
              SubOperator, PossiblyDisjointInst>(I) ||
          (isa<ShlOperator>(I) && IsFixed(1)) ||
          (isa<MulOperator>(I) && (IsFixed(0) || IsFixed(1)))) &&
         all_of(I.operands(),
                [&](Value *Part) { return isLinear(Part, Depth - 1); });
}

/// In 64 bits.
Value *Unflattener::divisorOf(Instruction &I, const Split &How, Value *Trips) {
  auto IsPowerOfTwo = [&](Value *X) {
    return B.CreateIsNull(B.CreateAnd(X, B.CreateSub(X, B.getInt64(1))));
  };
  // The counter then neither wraps nor looks negative.
  Holds.push_back(B.CreateICmpULE(
      Trips, B.getInt64(uint64_t(maxIntN(widthOf(&I))) >> How.Scale)));
  Value *By = I.getOperand(1);
  By = B.CreateZExt(isa<ConstantInt>(By) ? By : B.CreateFreeze(By),
                    B.getInt64Ty());
  if (I.isIntDivRem())
    return By;
  if (I.isShift()) {
    Holds.push_back(B.CreateICmpULT(By, B.getInt64(widthOf(&I))));
    return B.CreateShl(B.getInt64(1), B.CreateAnd(By, 63));
  }
  Value *Mask = B.CreateLShr(By, How.Scale);
  if (How.Is == Part::Remainder) {
    Value *Divisor = B.CreateAdd(Mask, B.getInt64(1));
    Holds.push_back(IsPowerOfTwo(Divisor));
    return Divisor;
  }
  // The mask has no gap, and reaches as high as the counter does.
  Value *Lowest = B.CreateAnd(Mask, B.CreateNeg(Mask));
  Holds.append(
      {IsPowerOfTwo(B.CreateAdd(Mask, Lowest)),
       B.CreateICmpULE(B.CreateSub(Trips, B.getInt64(1)),
                       B.CreateOr(Mask, B.CreateSub(Lowest, B.getInt64(1))))});
  return Lowest;
}

void Unflattener::nest(Value *Trips, Value *Divisor, Value *Blocks) {
  auto Steps = stepsOfPhis(L, SE);
  BasicBlock *Header = L.getHeader(), *Latch = L.getLoopLatch(),
             *Exit = L.getExitBlock();
  Value *HasBlocks = B.CreateIsNotNull(Blocks);
  BranchInst *Choice = Versions.add(L);
  Choice->setCondition(HasBlocks);
  BasicBlock *Before = L.getLoopPreheader(), *Rest = Choice->getSuccessor(1);
  auto NewBlock = [&](const Twine &Name, BasicBlock *Next) {
    return BasicBlock::Create(B.getContext(), Name, &Versions.F, Next);
  };
  BasicBlock *Outer = NewBlock("block", Header), *Next = NewBlock("next", Exit),
             *After = NewBlock("blocked", Exit);
  resumeIn(*Rest, *After, L);
  Before->getTerminator()->setSuccessor(0, Outer);
  Header->replacePhiUsesWith(Before, Outer);
  Exit->replacePhiUsesWith(Latch, After);

  // Both counters have the shortest type, so that LLVM sees no cast wrap.
  Type *Ty = min_element(Splits, [](auto &X, auto &Y) {
               return widthOf(X.first) < widthOf(Y.first);
             })->first->getType();
  B.SetInsertPoint(Before->getTerminator());
  Value *Length = B.CreateTrunc(Divisor, Ty), *End = B.CreateTrunc(Blocks, Ty);
  B.SetInsertPoint(Outer);
  PHINode *Quotient = B.CreatePHI(Ty, 2);
  Value *Multiple = B.CreateMul(Quotient, Length, "", true, true);
  resumeEachTime(B, L, Steps, B.CreateZExt(Multiple, B.getInt64Ty()), *Before,
                 *Next);
  B.CreateBr(Header);
  B.SetInsertPoint(Next);
  Quotient->addIncoming(ConstantInt::get(Ty, 0), Before);
  countTo(B, Quotient, End, After);
  B.SetInsertPoint(After);
  B.CreateCondBr(B.CreateICmpEQ(B.CreateMul(Blocks, Divisor), Trips), Exit,
                 Rest);

  PHINode *Remainder = IRBuilder<>(&Header->front()).CreatePHI(Ty, 2);
  Instruction *Back = Latch->getTerminator();
  B.SetInsertPoint(Back);
  Remainder->addIncoming(ConstantInt::get(Ty, 0), Outer);
  countTo(B, Remainder, Length, Next)
      ->copyMetadata(*Back, LLVMContext::MD_loop);
  Back->eraseFromParent();
  for (Instruction *Cut : Cuts) {
    Cut->replaceAllUsesWith(Cut->getOperand(0));
    Cut->eraseFromParent();
  }
  for (auto [I, How] : Splits) {
    B.SetInsertPoint(I);
    Value *Own = B.CreateZExt(How.Is == Part::Quotient    ? Quotient
                              : How.Is == Part::Remainder ? Remainder
                                                          : Multiple,
                              I->getType());
    I->replaceAllUsesWith(B.CreateShl(Own, How.Scale, "", true, true));
    I->eraseFromParent();
  }
}

bool Unflattener::run() {
  SmallVector<Instruction *, 0> Code = codeOf(L);
  if (!mayGainFromLanes(L, Versions.FAM) ||
      !all_of(Code,
              [&](Instruction *I) {
                Value *Address = getLoadStorePointerOperand(I);
                return Address ? isLinear(Address)
                               : isHint(*I) || !I->mayHaveSideEffects();
              }) ||
      Splits.empty() || !Versions.prepare(L) ||
      L.getExitingBlock() != L.getLoopLatch() ||
      !isa<BranchInst>(L.getLoopLatch()->getTerminator()))
    return false;
  Value *Trips = expandTrips(L, SE), *Divisor = nullptr;
  if (!Trips)
    return false;
  B.SetInsertPoint(L.getLoopPreheader()->getTerminator());
  for (auto [I, How] : Splits) {
    Value *Own = divisorOf(*I, How, Trips);
    if (Divisor)
      Holds.push_back(B.CreateICmpEQ(Own, Divisor));
    else
      Divisor = Own;
  }
  for (Instruction *Cut : Cuts)
    Holds.push_back(B.CreateICmpULE(
        Trips, B.CreateZExt(Cut->getOperand(1), B.getInt64Ty())));
  Holds.push_back(B.CreateIsNotNull(Divisor));
  if (is_contained(Holds, B.getFalse()))
    return false;
  ++NumUnflattened;
  // No block fits if one of the conditions fails.
  Value *Blocks = B.CreateUDiv(
      Trips, B.CreateBinaryIntrinsic(Intrinsic::umax, Divisor, B.getInt64(1)));
  if (auto *Division = dyn_cast<BinaryOperator>(Blocks))
    markPublic(*Division);
  nest(Trips, Divisor,
       B.CreateSelect(B.CreateAnd(Holds), Blocks, B.getInt64(0)));
  return true;
}

bool unflattenLoops(Function &F, FunctionAnalysisManager &FAM) {
  if (!VectorUnit::of(F))
    return false;
  return forEachLoop(F, FAM, [](Loop &L, LoopVersions &Versions) {
    return L.isInnermost() && Unflattener(L, Versions).run();
  });
}

} // namespace modfold
