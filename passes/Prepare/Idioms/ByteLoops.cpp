// Finds the loops that assemble or take apart a wide integer, and unrolls them.

#include "modfold/IR/Compat.h"
#include "modfold/IR/Loops.h"
#include "modfold/IR/Wide.h"
#include "modfold/Prepare/Prepare.h"
#include "llvm/Analysis/AssumptionCache.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/OptimizationRemarkEmitter.h"
#include "llvm/Analysis/ScalarEvolutionExpressions.h"
#include "llvm/Analysis/TargetTransformInfo.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/PatternMatch.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"
#include "llvm/Transforms/Utils/LoopSimplify.h"
#include "llvm/Transforms/Utils/LoopUtils.h"
#include "llvm/Transforms/Utils/ScalarEvolutionExpander.h"
#include "llvm/Transforms/Utils/UnrollLoop.h"

using namespace llvm;
using namespace llvm::PatternMatch;

namespace modfold {
namespace {

/// Marks the loop that is left to handle short blocks.
constexpr const char *ShortBlocks = "modfold.short.blocks";
/// A loop that tests at its top makes one more trip than it has elements.
constexpr unsigned MaxTrips = MaxOperandBits / 8 + 1;
constexpr unsigned MaxBlockTrips = 128 + 1;

bool isWideShift(const Instruction &I) { return I.isShift() && isWide(&I); }

class ByteLoops {
public:
  ByteLoops(Function &F, FunctionAnalysisManager &AM)
      : F(F), AM(AM), LI(AM.getResult<LoopAnalysis>(F)),
        DT(AM.getResult<DominatorTreeAnalysis>(F)),
        SE(AM.getResult<ScalarEvolutionAnalysis>(F)),
        AC(AM.getResult<AssumptionAnalysis>(F)) {}

  bool run() {
    bool Changed = false;
    for (Loop *L : LI.getLoopsInPreorder()) {
      if (!isByteLoop(*L))
        continue;
      unsigned Trips = SE.getSmallConstantMaxTripCount(L);
      bool Fixed = SE.getSmallConstantTripCount(L);
      if (Trips < 2 || Trips > (Fixed ? MaxTrips : MaxBlockTrips))
        continue;
      Changed |= simplifyLoop(L, &DT, &LI, &SE, &AC, nullptr, false);
      if (!L->isLoopSimplifyForm())
        continue;
      Changed = true;
      formLCSSARecursively(*L->getOutermostLoop(), DT, &LI, &SE);
      if (Loop *Whole = Fixed ? L : copyForWholeBlocks(*L, Trips))
        unroll(*Whole, Trips);
    }
    return Changed;
  }

private:
  const SCEV *onTrip(Value *V, const Loop &L, unsigned Trip) {
    LoopToScevMapT Trips;
    Trips[&L] = SE.getConstant(APInt(32, Trip));
    return SCEVLoopAddRecRewriter::rewrite(SE.getSCEV(V), Trips, SE);
  }

  bool isSequential(Instruction &Access, const Loop &L) {
    Type *Element = getLoadStoreType(&Access);
    if (Access.isVolatile() || Access.isAtomic() || !Element->isIntegerTy())
      return false;
    Value *Address = getLoadStorePointerOperand(&Access);
    const auto *Step = dyn_cast<SCEVConstant>(
        SE.getMinusSCEV(onTrip(Address, L, 1), onTrip(Address, L, 0)));
    return Step && Element->getIntegerBitWidth() <= NarrowBits &&
           Step->getAPInt().abs() * 8 == Element->getIntegerBitWidth();
  }

  /// Whether \p I only moves whole bytes.
  bool movesBytes(Instruction &I, const Loop &L) {
    if (I.isShift()) {
      const auto *Bits = dyn_cast<SCEVConstant>(onTrip(I.getOperand(1), L, 1));
      return Bits && Bits->getAPInt().countr_zero() >= 3;
    }
    if (isa<PHINode, CastInst>(I))
      return !isa<SExtInst>(I);
    auto IsElement = [](Value *V) {
      auto Element = m_ZExt(m_Load(m_Value()));
      return match(V, m_CombineOr(Element, m_Shl(Element, m_Value())));
    };
    // A shift register has the same operations, but feeds on itself.
    return is_contained({Instruction::Or, Instruction::Add, Instruction::Xor},
                        I.getOpcode()) &&
           count_if(I.operands(), IsElement) == 1;
  }

  /// Unrolling any other loop would only make the code larger.
  bool isByteLoop(const Loop &L) {
    if (!L.isInnermost() || L.getNumBlocks() > 2 || !L.getExitingBlock() ||
        !hasInstruction(L, isWideShift) ||
        getBooleanLoopAttribute(&L, ShortBlocks))
      return false;
    bool Loads = false;
    SmallVector<const SCEV *> Stores;
    for (BasicBlock *Block : L.blocks())
      for (Instruction &I : *Block) {
        Loads |= isa<LoadInst>(I);
        if (auto *Store = dyn_cast<StoreInst>(&I))
          Stores.push_back(
              SE.getPointerBase(SE.getSCEV(Store->getPointerOperand())));
        if (isa<LoadInst, StoreInst>(I) ? !isSequential(I, L)
            : isWide(&I)                ? !movesBytes(I, L)
                                        : isa<CallBase>(I))
          return false;
      }
    // Accesses that may alias must keep their order.
    return Loads == Stores.empty() && all_equal(Stores);
  }

  /// A loop over a block that may be short gets a copy with a constant count,
  /// which runs when the block is whole.
  Loop *copyForWholeBlocks(Loop &L, unsigned Trips) {
    const SCEV *Repeats = SE.getBackedgeTakenCount(&L);
    BasicBlock *Choice = L.getLoopPreheader(), *Exiting = L.getExitingBlock();
    BasicBlock *Exit = L.getExitBlock();
    SCEVExpander Expander(MODFOLD_SCEV_EXPANDER_ARGUMENTS(SE, "repeats"));
    if (!Exit || !isa<BranchInst>(Exiting->getTerminator()) ||
        isa<SCEVCouldNotCompute>(Repeats) ||
        !Expander.isSafeToExpandAt(Repeats, Choice->getTerminator()))
      return nullptr;
    Type *CountType = Repeats->getType();
    Constant *Most = ConstantInt::get(CountType, Trips - 1);
    IRBuilder<> B(Choice->getTerminator());
    Value *IsWhole = B.CreateICmpEQ(
        Expander.expandCodeFor(Repeats, CountType, Choice->getTerminator()),
        Most);

    BranchInst *Test = addVersion(L, AM);
    Test->setCondition(IsWhole);
    Test->setMetadata(LLVMContext::MD_prof, nullptr);
    Test->swapSuccessors();
    BasicBlock *Entry = Test->getSuccessor(0);
    Loop *Whole = LI.getLoopFor(Entry->getSingleSuccessor());
    addStringMetadataToLoop(&L, ShortBlocks, 1);

    B.SetInsertPoint(&Whole->getHeader()->front());
    PHINode *Trip = B.CreatePHI(CountType, 2);
    B.SetInsertPoint(Whole->getLoopLatch()->getTerminator());
    Trip->addIncoming(ConstantInt::get(CountType, 0), Entry);
    Trip->addIncoming(B.CreateAdd(Trip, ConstantInt::get(CountType, 1)),
                      Whole->getLoopLatch());
    auto *Branch = cast<BranchInst>(Whole->getExitingBlock()->getTerminator());
    B.SetInsertPoint(Branch);
    Branch->setCondition(Branch->getSuccessor(0) == Exit
                             ? B.CreateICmpEQ(Trip, Most)
                             : B.CreateICmpNE(Trip, Most));
    SE.forgetAllLoops();
    formDedicatedExitBlocks(Whole, &DT, &LI, nullptr, true);
    return Whole;
  }

  void unroll(Loop &L, unsigned Trips) {
    UnrollLoopOptions Fully = {};
    Fully.Count = Trips;
    Fully.Force = true;
    OptimizationRemarkEmitter Remarks(&F, nullptr);
    UnrollLoop(&L, Fully, &LI, &SE, &DT, &AC,
               &AM.getResult<TargetIRAnalysis>(F), &Remarks, true);
  }

  Function &F;
  FunctionAnalysisManager &AM;
  LoopInfo &LI;
  DominatorTree &DT;
  ScalarEvolution &SE;
  AssumptionCache &AC;
};

} // namespace

bool unrollByteLoops(Function &F, FunctionAnalysisManager &AM) {
  if (none_of(instructions(F), isWideShift) || !ByteLoops(F, AM).run())
    return false;
  // A loop that tests at its top leaves a block for each trip.
  for (BasicBlock &Block : make_early_inc_range(F))
    MergeBlockIntoPredecessor(&Block);
  return true;
}

} // namespace modfold
