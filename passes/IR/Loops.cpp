#include "modfold/IR/Loops.h"
#include "modfold/IR/Compat.h"
#include "llvm/Analysis/AssumptionCache.h"
#include "llvm/Analysis/ScalarEvolution.h"
#include "llvm/Analysis/ScalarEvolutionExpressions.h"
#include "llvm/Analysis/TargetTransformInfo.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/MDBuilder.h"
#include "llvm/IR/Module.h"
#include "llvm/IR/PatternMatch.h"
#include "llvm/TargetParser/Triple.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"
#include "llvm/Transforms/Utils/Cloning.h"
#include "llvm/Transforms/Utils/LoopSimplify.h"
#include "llvm/Transforms/Utils/LoopUtils.h"
#include "llvm/Transforms/Utils/ScalarEvolutionExpander.h"
#include "llvm/Transforms/Utils/UnrollLoop.h"

using namespace llvm;
using namespace llvm::PatternMatch;

namespace modfold {

LoopFacts::LoopFacts(Function &F)
    : NoLibrary(Triple(F.getParent()->getTargetTriple())), Library(NoLibrary),
      Assumptions(F), Dominators(F), Loops(Dominators),
      Evolution(F, Library, Assumptions, Dominators, Loops) {}

std::optional<int64_t> smallConstant(const SCEV *S, unsigned Bits) {
  const auto *Known = dyn_cast<SCEVConstant>(S);
  if (!Known || !Known->getAPInt().isSignedIntN(Bits))
    return std::nullopt;
  return Known->getAPInt().getSExtValue();
}

MDNode *keepRolled(LLVMContext &Context) {
  Metadata *Off = ConstantAsMetadata::get(ConstantInt::getFalse(Context));
  MDNode *Loop = MDNode::getDistinct(
      Context,
      {nullptr,
       MDNode::get(Context, MDString::get(Context, "llvm.loop.unroll.disable")),
       MDNode::get(
           Context,
           {MDString::get(Context, "llvm.loop.vectorize.enable"), Off})});
  Loop->replaceOperandWith(0, Loop);
  return Loop;
}

bool allowsLanes(const Loop &L) {
  // Clang spells vectorize(disable) as a width of one.
  std::optional<ElementCount> Width = getOptionalElementCountLoopAttribute(&L);
  return !(hasVectorizeTransformation(&L) & TM_Disable) &&
         !(Width && Width->isScalar());
}

static constexpr StringLiteral LanesMark = "modfold.lanes";

void setHasLanes(Loop &L, bool HasLanes) {
  LLVMContext &Context = L.getHeader()->getContext();
  SmallVector<MDNode *, 1> Added(
      HasLanes, MDNode::get(Context, MDString::get(Context, LanesMark)));
  L.setLoopID(
      makePostTransformationMetadata(Context, L.getLoopID(), LanesMark, Added));
}

bool hasLanes(const Loop &L) { return getBooleanLoopAttribute(&L, LanesMark); }

bool runsInLanes(const Loop *L) {
  return L && (hasLanes(*L) || runsInLanes(L->getParentLoop()));
}

MemoryLocation acrossIterations(const Instruction &Access, const Loop &L) {
  MemoryLocation Place = MemoryLocation::get(&Access);
  auto Names = [](const MDNode *List, const MDNode *Declared) {
    return List &&
           is_contained(List->operands(), Declared->getOperand(0).get());
  };
  for (const BasicBlock *Block : L.blocks())
    for (const Instruction &I : *Block)
      if (const auto *Start = dyn_cast<NoAliasScopeDeclInst>(&I);
          Start && (Names(Place.AATags.Scope, Start->getScopeList()) ||
                    Names(Place.AATags.NoAlias, Start->getScopeList())))
        Place.AATags.Scope = Place.AATags.NoAlias = nullptr;
  return Place;
}

bool mayOverwrite(const Instruction &Store, const Instruction &Access,
                  const Loop &L, AAResults &Aliases) {
  auto Anywhere = [&](const Instruction &I) {
    return acrossIterations(I, L).getWithNewSize(
        LocationSize::beforeOrAfterPointer());
  };
  return isModSet(Aliases.getModRefInfoMask(Anywhere(Access))) &&
         !Aliases.isNoAlias(Anywhere(Access), Anywhere(Store));
}

Value *areApart(IRBuilderBase &B, Swath X, Swath Y) {
  Value *IsBelow = B.CreateICmpULE(X.End, Y.Begin);
  return B.CreateOr(IsBelow, B.CreateICmpULE(Y.End, X.Begin));
}

bool isHint(const Instruction &I) {
  return isa<AssumeInst, NoAliasScopeDeclInst>(I) || I.isDebugOrPseudoInst();
}

bool isBarrier(const Instruction &I) {
  const auto *Call = dyn_cast<CallInst>(&I);
  const auto *Assembly =
      Call ? dyn_cast<InlineAsm>(Call->getCalledOperand()) : nullptr;
  return Assembly && StringRef(Assembly->getAsmString()).empty() &&
         !I.mayHaveSideEffects() && !I.mayReadOrWriteMemory();
}

bool writesProgramMemory(const Instruction &I) {
  return I.mayWriteToMemory() && !isHint(I);
}

bool nothingWritesBetween(const Instruction &First, const Instruction &Last) {
  for (const Instruction *I = &Last; I != &First;) {
    const BasicBlock *From = I->getParent()->getSinglePredecessor();
    if (!I->getPrevNode() && !From)
      return false;
    I = I->getPrevNode() ? I->getPrevNode() : From->getTerminator();
    if (writesProgramMemory(*I))
      return false;
  }
  return true;
}

/// Of i < 1024 on an int that it holds in 64 bits, LLVM makes a test of bits 10
/// to 31. It then cannot count the loop.
static void respellExitTest(Loop &L, ScalarEvolution &SE) {
  ICmpInst *Test = L.getLatchCmpInst();
  Value *Counter;
  const APInt *Mask;
  if (!Test || !Test->isEquality() || !match(Test->getOperand(1), m_Zero()) ||
      !match(Test->getOperand(0), m_And(m_Value(Counter), m_APInt(Mask))) ||
      !Mask->isShiftedMask() || Mask->getActiveBits() != 32)
    return;
  IRBuilder<> B(Test);
  SE.forgetTopmostLoop(&L);
  Test->setPredicate(Test->getPredicate() == CmpInst::ICMP_EQ
                         ? CmpInst::ICMP_ULT
                         : CmpInst::ICMP_UGE);
  Test->dropPoisonGeneratingFlags();
  Test->setOperand(0, B.CreateTrunc(Counter, B.getInt32Ty()));
  Test->setOperand(1, B.getInt32(1U << Mask->countr_zero()));
}

void normalise(Loop &L, FunctionAnalysisManager &AM) {
  Function &F = *L.getHeader()->getParent();
  LoopInfo &Loops = AM.getResult<LoopAnalysis>(F);
  DominatorTree &DT = AM.getResult<DominatorTreeAnalysis>(F);
  ScalarEvolution &SE = AM.getResult<ScalarEvolutionAnalysis>(F);
  simplifyLoop(&L, &DT, &Loops, &SE, nullptr, nullptr, false);
  for (Loop *Each : L.getLoopsInPreorder())
    respellExitTest(*Each, SE);
  formLCSSARecursively(L, DT, &Loops, &SE);
}

Loop *normalisedLoopAt(Value *Header, FunctionAnalysisManager &AM) {
  auto *Block = cast_or_null<BasicBlock>(Header);
  Loop *L =
      Block ? AM.getResult<LoopAnalysis>(*Block->getParent()).getLoopFor(Block)
            : nullptr;
  if (!L || L->getHeader() != Block)
    return nullptr;
  normalise(*L->getOutermostLoop(), AM);
  return L;
}

bool computeLastValues(Loop &L, FunctionAnalysisManager &AM) {
  if (!L.isLoopSimplifyForm())
    return false;
  Function &F = *L.getHeader()->getParent();
  ScalarEvolution &SE = AM.getResult<ScalarEvolutionAnalysis>(F);
  SCEVExpander Expander(MODFOLD_SCEV_EXPANDER_ARGUMENTS(SE, "last"));
  SmallVector<WeakTrackingVH, 16> Unused;
  int Replaced = rewriteLoopExitValues(
      &L, &AM.getResult<LoopAnalysis>(F),
      &AM.getResult<TargetLibraryAnalysis>(F), &SE,
      &AM.getResult<TargetIRAnalysis>(F), Expander,
      &AM.getResult<DominatorTreeAnalysis>(F), AlwaysRepl, Unused);
  SE.forgetTopmostLoop(&L);
  return Replaced;
}

SmallVector<Instruction *, 0> codeOf(const Loop &L) {
  SmallVector<Instruction *, 0> Code;
  for (BasicBlock *Block : L.blocks())
    append_range(Code, make_pointer_range(*Block));
  return Code;
}

bool hasInstruction(const Loop &L, function_ref<bool(Instruction &)> Matches) {
  return any_of(L.blocks(),
                [&](BasicBlock *Block) { return any_of(*Block, Matches); });
}

void addUsersIn(const Loop &L, SetVector<Value *> &Values) {
  for (unsigned Next = 0; Next < Values.size(); ++Next)
    for (User *U : Values[Next]->users())
      if (L.contains(cast<Instruction>(U)))
        Values.insert(U);
}

Value *advance(IRBuilderBase &B, Value *First, int64_t Step, Value *Times) {
  if (!Step)
    return First;
  Value *Way = B.CreateMul(Times, B.getInt64(Step));
  return First->getType()->isPointerTy()
             ? B.CreatePtrAdd(First, Way)
             : B.CreateAdd(First, B.CreateSExtOrTrunc(Way, First->getType()));
}

Value *expandTrips(Loop &L, ScalarEvolution &SE) {
  const SCEV *Again = SE.getBackedgeTakenCount(&L);
  Instruction *Before = L.getLoopPreheader()->getTerminator();
  SCEVExpander Expander(MODFOLD_SCEV_EXPANDER_ARGUMENTS(SE, "trips"));
  if (isa<SCEVCouldNotCompute>(Again) ||
      SE.getTypeSizeInBits(Again->getType()) > 64 ||
      !Expander.isSafeToExpandAt(Again, Before))
    return nullptr;
  Type *Count = Type::getInt64Ty(SE.getContext());
  return Expander.expandCodeFor(
      SE.getAddExpr(SE.getNoopOrZeroExtend(Again, Count), SE.getOne(Count)),
      Count, Before);
}

static bool isConvergent(Instruction &I) {
  return isa<CallBase>(I) && cast<CallBase>(I).isConvergent();
}

bool unroll(Loop &L, unsigned Count, FunctionAnalysisManager &AM) {
  assert(Count && "the body is kept at least once");
  Function &F = *L.getHeader()->getParent();
  ScalarEvolution &SE = AM.getResult<ScalarEvolutionAnalysis>(F);
  if (hasInstruction(L, isConvergent))
    return false;
  UnrollLoopOptions How{};
  How.Count = Count;
  How.Runtime = SE.getSmallConstantTripMultiple(&L) % Count;
  How.AllowExpensiveTripCount = true;
  if (UnrollLoop(&L, How, &AM.getResult<LoopAnalysis>(F), &SE,
                 &AM.getResult<DominatorTreeAnalysis>(F),
                 &AM.getResult<AssumptionAnalysis>(F),
                 &AM.getResult<TargetIRAnalysis>(F), /*ORE=*/nullptr,
                 /*PreserveLCSSA=*/true) == LoopUnrollResult::Unmodified)
    return false;
  AM.invalidate(F, PreservedAnalyses::none());
  return true;
}

bool prepareToCopy(Loop &L, FunctionAnalysisManager &AM) {
  constexpr unsigned MaxInstructions = 1600;
  if (codeOf(L).size() > MaxInstructions || !L.isSafeToClone() ||
      hasInstruction(L, [](Instruction &I) {
        return I.getType()->isTokenTy() || isConvergent(I);
      }))
    return false;
  normalise(L, AM);
  return L.isLoopSimplifyForm();
}

BranchInst *addVersion(Loop &L, FunctionAnalysisManager &AM) {
  Function &F = *L.getHeader()->getParent();
  BasicBlock *Test = L.getLoopPreheader();
  LoopInfo &Loops = AM.getResult<LoopAnalysis>(F);
  DominatorTree &DT = AM.getResult<DominatorTreeAnalysis>(F);
  BasicBlock *Entry = SplitBlock(Test, Test->getTerminator(), &DT, &Loops);
  SmallVector<BasicBlock *> Exits, Copies;
  L.getUniqueExitBlocks(Exits);
  ValueToValueMapTy Map;
  Loop *Copy =
      cloneLoopWithPreheader(Entry, Test, &L, Map, ".any", &Loops, &DT, Copies);
  remapInstructionsInBlocks(Copies, Map);
  for (BasicBlock *Exit : Exits)
    for (PHINode &Phi : Exit->phis())
      for (unsigned Index : seq(Phi.getNumIncomingValues())) {
        Value *Last = Phi.getIncomingValue(Index), *Twin = Map.lookup(Last);
        Phi.addIncoming(Twin ? Twin : Last,
                        cast<BasicBlock>(Map[Phi.getIncomingBlock(Index)]));
      }
  auto *Branch = BranchInst::Create(Entry, Copy->getLoopPreheader(),
                                    ConstantInt::getFalse(F.getContext()));
  Branch->setMetadata(LLVMContext::MD_prof,
                      MDBuilder(F.getContext()).createBranchWeights(15, 1));
  ReplaceInstWithInst(Test->getTerminator(), Branch);
  DT.recalculate(F);
  AM.getResult<ScalarEvolutionAnalysis>(F).forgetAllLoops();
  return Branch;
}

void moveTo(IRBuilderBase &B, Instruction *Before) {
  DebugLoc Location = B.getCurrentDebugLocation();
  B.SetInsertPoint(Before);
  B.SetCurrentDebugLocation(Location);
}

BranchInst *countTo(IRBuilderBase &B, PHINode *Index, Value *End,
                    BasicBlock *Done, bool HasNSW) {
  Value *Next = B.CreateAdd(Index, ConstantInt::get(End->getType(), 1), "",
                            /*HasNUW=*/true, HasNSW);
  Index->addIncoming(Next, B.GetInsertBlock());
  return B.CreateCondBr(B.CreateICmpEQ(Next, End), Done, Index->getParent());
}

LoopState emitLoop(IRBuilderBase &B, Value *Begin, Value *End,
                   const LoopState &Initial, LoopBody Body) {
  assert(Begin->getType() == End->getType() && "the bounds have one type");
  BasicBlock *Before = B.GetInsertBlock();
  BasicBlock *After = Before->splitBasicBlock(B.GetInsertPoint(), "done");
  auto *Header =
      BasicBlock::Create(B.getContext(), "test", After->getParent(), After);
  auto *First =
      BasicBlock::Create(B.getContext(), "body", After->getParent(), After);
  Before->getTerminator()->setSuccessor(0, Header);

  B.SetInsertPoint(Header);
  auto Carry = [&](Value *Start) {
    PHINode *Phi = B.CreatePHI(Start->getType(), 2);
    Phi->addIncoming(Start, Before);
    return Phi;
  };
  PHINode *Index = Carry(Begin);
  LoopState State(map_range(Initial, Carry));
  B.CreateCondBr(B.CreateICmpULT(Index, End), First, After);

  B.SetInsertPoint(First);
  Instruction *Back = B.CreateBr(Header);
  Back->setMetadata(LLVMContext::MD_loop, keepRolled(B.getContext()));
  moveTo(B, Back);
  LoopState Next = Body(Index, State);
  Index->addIncoming(B.CreateNUWAdd(Index, ConstantInt::get(End->getType(), 1)),
                     Back->getParent());
  for (auto [Phi, Value] : zip_equal(State, Next))
    cast<PHINode>(Phi)->addIncoming(Value, Back->getParent());
  moveTo(B, &After->front());
  return State;
}

} // namespace modfold
