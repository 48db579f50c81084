#include "modfold/Vector/Loops/Layers.h"
#include "modfold/IR/Compat.h"
#include "modfold/IR/Initialisers.h"
#include "modfold/IR/Loops.h"
#include "modfold/IR/Wide.h"
#include "modfold/Vector/Loops/Choice.h"
#include "llvm/Analysis/ScalarEvolutionExpressions.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/Transforms/Scalar/IndVarSimplify.h"
#include "llvm/Transforms/Scalar/InstSimplifyPass.h"
#include "llvm/Transforms/Scalar/LoopPassManager.h"
#include "llvm/Transforms/Scalar/SimplifyCFG.h"
#include "llvm/Transforms/Utils/LoopUtils.h"
#include "llvm/Transforms/Utils/ScalarEvolutionExpander.h"

using namespace llvm;

namespace modfold {

/// Enough for a transform of 4,096 points, with a butterfly of one word.
static constexpr unsigned MaxLayers = 12, MaxLayerCost = 80;
/// A flat index leaves a fourth, for the butterflies that fill no block.
static constexpr unsigned MaxLayerLoops = 4;
/// The entries of a table that is copied for one layer.
static constexpr unsigned MaxCompacted = 1 << (MaxLayers - 1);

SmallVector<WeakVH> markedLoops(Function &F, FunctionAnalysisManager &AM) {
  SmallVector<WeakVH> Headers;
  for (Loop *L : AM.getResult<LoopAnalysis>(F).getLoopsInPreorder())
    if (hasLanes(*L))
      Headers.emplace_back(L->getHeader());
  return Headers;
}

namespace {

class LayerShaper {
public:
  LayerShaper(LanePrograms &Programs, FunctionAnalysisManager &AM)
      : F(Programs.F), Programs(Programs), AM(AM) {}
  SmallVector<WeakVH> run();

private:
  bool forEachInnerLoop(bool (LayerShaper::*Step)(Loop &));
  bool dropAssumptions(Loop &L);
  bool fixLengths(Loop &L);
  bool addVersions(Loop &L, unsigned Lanes);
  bool passMarkOutwards(Loop &L);
  bool detachCounter(Loop &L);
  bool compactTables(Loop &L);

  Function &F;
  LanePrograms &Programs;
  FunctionAnalysisManager &AM;
  SmallVector<WeakVH> Tests;
};

} // namespace

/// \p V as it is if \p Length is \p Known, computed ahead of \p Before.
static Value *given(Value *V, Value *Length, Constant *Known,
                    Instruction &Before, unsigned Depth = 6) {
  auto *I = dyn_cast<Instruction>(V);
  if (V == Length || !I || !Depth || isa<PHINode>(I) ||
      I->mayReadFromMemory() || !isSafeToSpeculativelyExecute(I))
    return V == Length ? Known : V;
  SmallVector<Value *> Operands;
  for (Value *Part : I->operands())
    Operands.push_back(given(Part, Length, Known, Before, Depth - 1));
  if (equal(Operands, I->operand_values()))
    return V;
  Instruction *Copy = IRBuilder<>(&Before).Insert(I->clone());
  for (auto [Old, New] : zip_equal(Copy->operands(), Operands))
    Old = New;
  return Copy;
}

bool LayerShaper::addVersions(Loop &L, unsigned Lanes) {
  ScalarEvolution &SE = AM.getResult<ScalarEvolutionAnalysis>(F);
  Loop *Groups = L.getParentLoop();
  // The first group stands for all, as the start of each may not cancel yet.
  LoopToScevMapT First = {
      {Groups, SE.getZero(Type::getInt64Ty(F.getContext()))}};
  const SCEV *Again =
      SCEVLoopAddRecRewriter::rewrite(SE.getBackedgeTakenCount(&L), First, SE);
  // The length must follow from one value, which each layer has its own of.
  SmallSetVector<Value *, 2> Unknowns;
  SCEVExprContains(Again, [&](const SCEV *Part) {
    if (const auto *Unknown = dyn_cast<SCEVUnknown>(Part))
      Unknowns.insert(Unknown->getValue());
    return false;
  });
  Value *Length = Unknowns.size() == 1 ? Unknowns[0] : nullptr;
  if (!Length || !Length->getType()->isIntegerTy() ||
      Length->getType()->getIntegerBitWidth() < 16 ||
      Groups->getSubLoops().size() != 1 || !allowsLanes(*Groups) ||
      !Groups->isLoopInvariant(Length) ||
      Groups->getParentLoop()->isLoopInvariant(Length))
    return false;
  std::map<uint64_t, Constant *> ByTrips;
  for (unsigned Power = 1; Power <= 2 * Lanes; Power *= 2) {
    auto *Known = cast<ConstantInt>(ConstantInt::get(Length->getType(), Power));
    ValueToSCEVMapTy Map = {{Length, SE.getConstant(Known)}};
    if (const auto *Count = dyn_cast<SCEVConstant>(
            SCEVParameterRewriter::rewrite(Again, SE, Map));
        Count && Count->getAPInt().ult(Lanes / 2) &&
        isPowerOf2_64(Count->getValue()->getZExtValue() + 1))
      ByTrips[Count->getValue()->getZExtValue()] = Known;
  }

  size_t Before = Tests.size();
  for (Constant *Known : make_second_range(ByTrips)) {
    if (!prepareToCopy(*Groups, AM))
      break;
    BranchInst *Branch = addVersion(*Groups, AM);
    IRBuilder<> B(Branch);
    // The freeze also keeps LLVM from making a switch of these tests.
    Branch->setCondition(B.CreateFreeze(B.CreateICmpEQ(Length, Known)));
    Branch->setMetadata(LLVMContext::MD_prof, nullptr);
    Tests.emplace_back(Branch->getCondition());
    Instruction &Entry = *Groups->getLoopPreheader()->getTerminator();
    for (Instruction *I : codeOf(*Groups))
      for (Use &U : I->operands())
        if (Groups->isLoopInvariant(U))
          U = given(U, Length, Known, Entry);
    Groups = AM.getResult<LoopAnalysis>(F).getLoopFor(
        Branch->getSuccessor(1)->getSingleSuccessor());
  }
  AM.invalidate(F, PreservedAnalyses::none());
  return Tests.size() > Before;
}

bool LayerShaper::fixLengths(Loop &L) {
  ScalarEvolution &SE = AM.getResult<ScalarEvolutionAnalysis>(F);
  Loop *Layers =
      L.getParentLoop() ? L.getParentLoop()->getParentLoop() : nullptr;
  if (!Layers || SE.getSmallConstantTripCount(&L))
    return false;
  PredicatedScalarEvolution Evolution(SE, L);
  Attempt<Nest> Found = Nest::find(L, Evolution);
  Attempt<Estimate> Work =
      Found ? Estimate::of(*Found, Programs) : Found.obstacle();
  if (!Work || !Work->fills(Work->mostLanes()) ||
      Work->gain(Work->mostLanes()) <= 0)
    return false;
  unsigned Trips = SE.getSmallConstantTripCount(Layers);
  if (Trips && Trips <= MaxLayers && Work->scalarCost() <= MaxLayerCost &&
      Layers->getLoopsInPreorder().size() <= MaxLayerLoops &&
      hasUnrollTransformation(Layers) == TM_Unspecified)
    return unroll(*Layers, Trips, AM);
  return !isa<SCEVCouldNotCompute>(SE.getBackedgeTakenCount(&L)) &&
         addVersions(L, Work->mostLanes());
}

/// Nothing will be left of a loop with one iteration, nor of its mark.
bool LayerShaper::passMarkOutwards(Loop &L) {
  if (Loop *Parent = L.getParentLoop(); Parent && allowsLanes(*Parent))
    setHasLanes(*Parent, true);
  return false;
}

/// Computes the counter's last value without \p L. The loop around it may step
/// by that value, as in start = j + len, and then has no trip count until now.
bool LayerShaper::detachCounter(Loop &L) {
  ScalarEvolution &SE = AM.getResult<ScalarEvolutionAnalysis>(F);
  return L.getParentLoop() && SE.getSmallConstantTripCount(&L) &&
         computeLastValues(L, AM);
}

/// Each layer reads every so many of a table's twiddles. If the table and the
/// length are constants, a table of just those can be read in whole vectors.
bool LayerShaper::compactTables(Loop &L) {
  ScalarEvolution &SE = AM.getResult<ScalarEvolutionAnalysis>(F);
  unsigned Trips = SE.getSmallConstantTripCount(&L);
  bool Changed = false;
  for (LoadInst *Load : only<LoadInst>(codeOf(L))) {
    const auto *Walk =
        dyn_cast<SCEVAddRecExpr>(SE.getSCEV(Load->getPointerOperand()));
    if (!Walk || Walk->getLoop() != &L || !Load->isSimple() ||
        !Load->getType()->isIntegerTy() || Load->getPointerAddressSpace())
      continue;
    auto *Base = dyn_cast<SCEVUnknown>(SE.getPointerBase(Walk));
    auto *Table = Base ? dyn_cast<GlobalVariable>(Base->getValue()) : nullptr;
    std::optional<int64_t> First = smallConstant(
                               SE.removePointerBase(Walk->getStart()), 32),
                           Step =
                               smallConstant(Walk->getStepRecurrence(SE), 32);
    int64_t Size = F.getDataLayout().getTypeAllocSize(Load->getType());
    if (!Table || !Table->isConstant() || !Table->hasDefinitiveInitializer() ||
        !First || !Step || std::abs(*Step) <= Size || Trips < 4 ||
        Trips > MaxCompacted)
      continue;
    Patches Entries;
    for (unsigned Trip : seq(Trips))
      if (auto Entry =
              readInitialiser(*Table, *First + Trip * *Step, widthOf(Load)))
        Entries.emplace_back(Trip * Size, *Entry);
    if (Entries.size() < Trips)
      continue;
    Align Alignment = commonAlignment(Align(64), Size);
    Value *Dense = addTable(*F.getParent(), Trips * Size, Align(64), Entries);
    const SCEV *At = SE.getAddRecExpr(
        SE.getSCEV(Dense),
        SE.getConstant(Walk->getStepRecurrence(SE)->getType(), Size), &L,
        SCEV::FlagAnyWrap);
    Load->setOperand(0,
                     SCEVExpander(MODFOLD_SCEV_EXPANDER_ARGUMENTS(SE, "dense"))
                         .expandCodeFor(At, nullptr, Load));
    Load->setAlignment(Alignment);
    Changed = true;
  }
  return Changed;
}

bool LayerShaper::forEachInnerLoop(bool (LayerShaper::*Step)(Loop &)) {
  bool Changed = false;
  for (Value *Header : markedLoops(F, AM))
    if (Loop *L = normalisedLoopAt(Header, AM); L && isCandidate(*L))
      Changed |= (this->*Step)(*L);
  return Changed;
}

/// The plan has used them. To LLVM they are effects, with which a loop need not
/// end, so it could not count the loop around \p L.
bool LayerShaper::dropAssumptions(Loop &L) {
  for (Instruction *I : codeOf(L))
    if (isa<AssumeInst>(I))
      I->eraseFromParent();
  AM.getResult<ScalarEvolutionAnalysis>(F).forgetTopmostLoop(&L);
  return false;
}

SmallVector<WeakVH> LayerShaper::run() {
  forEachInnerLoop(&LayerShaper::dropAssumptions);
  for (auto Step : {&LayerShaper::fixLengths, &LayerShaper::detachCounter}) {
    if (!forEachInnerLoop(Step))
      break;
    forEachInnerLoop(&LayerShaper::passMarkOutwards);
    FunctionPassManager Passes;
    if (!Tests.empty())
      Passes.addPass(InstSimplifyPass());
    Passes.addPass(createFunctionToLoopPassAdaptor(IndVarSimplifyPass()));
    Passes.addPass(InstSimplifyPass());
    Passes.addPass(SimplifyCFGPass());
    Passes.run(F, AM);
  }
  forEachInnerLoop(&LayerShaper::compactTables);
  return Tests;
}

SmallVector<WeakVH> shapeLayers(LanePrograms &Programs,
                                FunctionAnalysisManager &AM) {
  return LayerShaper(Programs, AM).run();
}

} // namespace modfold
