// The edges of the graph. Cells.cpp has made its nodes for memory.

#include "modfold/Analysis/DataFlow.h"
#include "modfold/IR/Functions.h"
#include "modfold/IR/Marks.h"
#include "modfold/IR/Operations.h"
#include "modfold/IR/Wide.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/PostDominators.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Module.h"

using namespace llvm;
using namespace llvm::PatternMatch;

namespace modfold {

/// Any cell of a longer copy is as good as these first ones.
static constexpr unsigned MaxEntryBytes = 256;

Value *conditionOf(const BasicBlock &Block) {
  const Instruction *Last = Block.getTerminator();
  if (const auto *Switch = dyn_cast<SwitchInst>(Last))
    return Switch->getCondition();
  const auto *Branch = dyn_cast<BranchInst>(Last);
  return Branch && Branch->isConditional() ? Branch->getCondition() : nullptr;
}

unsigned DataFlow::addNode(Value *V) {
  Nodes.emplace_back().V = V;
  Nodes.back().IsWide = V && isWide(V);
  return Nodes.size() - 1;
}

unsigned DataFlow::node(Value *V) {
  if (!isa<Instruction, Argument>(V))
    return 0;
  unsigned &Index = Indices[V];
  return Index ? Index : Index = addNode(V);
}

void DataFlow::connect(unsigned From, unsigned To, Kind Is) {
  if (!From || !To)
    return;
  Nodes[From].Users.push_back({To, Is});
  Nodes[To].Sources.push_back({From, Is});
}

SmallVector<unsigned> DataFlow::cellsWrittenBy(Instruction &I) {
  if (isa<StoreInst>(I))
    return {CellOf.lookup(&I)};
  SmallVector<unsigned> Written;
  if (auto *Block = dyn_cast<MemIntrinsic>(&I)) {
    auto *Length = dyn_cast<ConstantInt>(Block->getLength());
    visitCells(Block->getRawDest(),
               Length ? Length->getLimitedValue(MaxEntryBytes) : MaxEntryBytes,
               [&](int64_t, const Cell &Part) {
                 if (!is_contained(Written, Part.Node))
                   Written.push_back(Part.Node);
                 return true;
               });
  }
  return Written;
}

/// What a write leaves in memory depends on whether it \p Runs.
void DataFlow::connectWrite(Instruction &I, std::array<unsigned, 2> Runs) {
  unsigned Entry = Entries.lookup(I.getFunction());
  if (Function *Callee = bodyCalledBy(&I))
    for (unsigned Cause : {Runs[0], Entry})
      connect(Cause, Entries.lookup(Callee), Guard);
  for (unsigned Written : cellsWrittenBy(I)) {
    bool IsLocal =
        isa<AllocaInst>(getUnderlyingObject(I.getOperand(isa<StoreInst>(I))));
    connect(Runs[IsLocal], Written, Influence);
    if (!IsLocal)
      connect(Entry, Written, Guard);
  }
}

/// A pointer that is held in memory is public, unless it picks a wide number.
void DataFlow::connectAccess(Instruction &Access) {
  Value *Pointer = getLoadStorePointerOperand(&Access);
  unsigned Home = CellOf.lookup(&Access);
  if (isa<StoreInst>(Access)) {
    connect(node(Pointer), Home, Influence);
    return connect(node(Access.getOperand(0)), Home, Copy);
  }
  unsigned Own = node(&Access);
  connect(node(Pointer), Own, Influence);
  if (Access.getType()->isPointerTy()) {
    if (Home && !Nodes[Home].IsInput &&
        any_of(cellsNear(&Access),
               [&](const Cell &Each) { return Nodes[Each.Node].IsWide; }))
      connect(Home, Own, Influence);
    return;
  }
  // A constant shares its cell with whatever it is copied to.
  if (isConstantTable(getUnderlyingObject(Pointer)) && !Access.isVolatile() &&
      isa<Constant>(Pointer))
    return;
  Nodes[Own].IsInput = !Home;
  connect(Home, Own, Copy);
}

void DataFlow::connectCall(CallBase &Call) {
  unsigned Own = node(&Call);
  bool GivesData =
      !Call.getType()->isPointerTy() && !Call.getType()->isVoidTy();
  if (Function *Callee = bodyCalledBy(&Call)) {
    for (auto [Parameter, Given] : zip(Callee->args(), Call.args()))
      connect(node(Given), node(&Parameter), Copy);
    connect(Results.lookup(Callee), Own, Copy);
    Nodes[Own].IsInput = GivesData && Callee->isInterposable();
    return;
  }
  if (Call.isIndirectCall())
    connect(IndirectResults.lookup(Call.getFunctionType()), Own, Influence);
  // The copy of an entry is as secret as its index.
  if (auto *Block = dyn_cast<MemTransferInst>(&Call))
    for (unsigned Written : cellsWrittenBy(Call))
      for (Value *Pointer : {Block->getRawDest(), Block->getRawSource()})
        connect(node(Pointer), Written, Influence);
  if (auto *Fill = dyn_cast<MemSetInst>(&Call))
    for (unsigned Written : cellsWrittenBy(Call))
      connect(node(Fill->getValue()), Written, Influence);
  if (!GivesData || isDeclaredPublic(&Call))
    return;
  bool IsPure = (isa<IntrinsicInst>(Call) || Call.isInlineAsm() ||
                 !pseudoCallName(&Call).empty()) &&
                Call.doesNotAccessMemory() && !Call.arg_empty();
  Nodes[Own].IsInput = !IsPure;
  for (Value *Given : Call.args()) {
    if (!isPointer(Given))
      connect(node(Given), Own,
              isMask(&Call) || markOfValue(&Call) ? Copy : Influence);
    else if (Call.onlyReadsMemory())
      for (const Cell &Read : cellsNear(Given))
        connect(Read.Node, Own, Influence);
  }
}

static DataFlow::Kind kindOf(const Use &Operand) {
  const auto &I = *cast<Instruction>(Operand.getUser());
  unsigned Place = Operand.getOperandNo();
  if (isa<CastInst, FreezeInst, PHINode, ExtractValueInst, InsertValueInst>(
          I) ||
      (isa<SelectInst>(I) && Place))
    return DataFlow::Copy;
  if (isa<GetElementPtrInst>(I) && Place)
    return DataFlow::Index;
  return isa<AddOperator, SubOperator, MulOperator>(I) ||
                 (isa<ShlOperator>(I) && !Place)
             ? DataFlow::Arithmetic
             : DataFlow::Influence;
}

void DataFlow::connectOperands(Instruction &I) {
  if (isa<LoadInst, StoreInst>(I))
    return connectAccess(I);
  if (auto *Call = dyn_cast<CallBase>(&I))
    return connectCall(*Call);
  if (isa<ReturnInst>(I) && I.getNumOperands())
    return connect(node(I.getOperand(0)), Results.lookup(I.getFunction()),
                   Copy);
  if (I.getType()->isVoidTy() || isa<AllocaInst>(I))
    return;
  unsigned Own = node(&I);
  Nodes[Own].IsInput = I.mayReadFromMemory() && !I.getType()->isPointerTy();
  for (Use &U : I.operands())
    if (!U->getType()->isPointerTy() || I.getType()->isPointerTy())
      connect(node(U), Own, kindOf(U));
}

static bool tests(Value *Condition, ArrayRef<Value *> Counter,
                  unsigned Depth = 4) {
  auto *I = dyn_cast<Instruction>(Condition);
  if (is_contained(Counter, Condition))
    return true;
  return I && Depth &&
         (isa<ICmpInst, CastInst, FreezeInst, AddOperator, SubOperator>(I) ||
          match(I, m_LogicalOp())) &&
         any_of(I->operands(),
                [&](Value *Part) { return tests(Part, Counter, Depth - 1); });
}

/// A counter is an induction variable that its loop's exit tests. What it ends
/// at, as in while (x >= P) x -= P, is as secret as its start.
bool DataFlow::connectCounter(PHINode &Phi, const LoopInfo &Loops) {
  const Loop *L = Loops.getLoopFor(Phi.getParent());
  if (!L || L->getHeader() != Phi.getParent() || !L->getLoopLatch())
    return false;
  Value *Next = Phi.getIncomingValueForBlock(L->getLoopLatch()), *Step;
  if (!(match(Next, m_c_Add(m_Specific(&Phi), m_Value(Step))) ||
        match(Next, m_Sub(m_Specific(&Phi), m_Value(Step)))))
    return false;
  auto IsFixed = [&](Value *V) { return L->isLoopInvariant(V); };
  SmallVector<BasicBlock *> Exiting;
  L->getExitingBlocks(Exiting);
  // Until LICM has run, a step such as 2 * len is computed in the loop.
  if (!(IsFixed(Step) || (isa<BinaryOperator, CastInst>(Step) &&
                          all_of(cast<User>(Step)->operands(), IsFixed))) ||
      none_of(Exiting, [&](BasicBlock *Block) {
        return conditionOf(*Block) && tests(conditionOf(*Block), {&Phi, Next});
      }))
    return false;

  SmallVector<Value *> Origins = {Step};
  copy_if(Phi.incoming_values(), std::back_inserter(Origins),
          [&](Value *V) { return V != Next; });
  for (Value *Origin : Origins) {
    for (Value *Count : {static_cast<Value *>(&Phi), Next}) {
      connect(node(Origin), node(Count), Counting);
      for (User *Later : Count->users())
        if (!L->contains(cast<Instruction>(Later)))
          connect(node(Origin),
                  isa<ReturnInst>(Later) ? Results.lookup(Phi.getFunction())
                  : isa<StoreInst>(Later)
                      ? CellOf.lookup(cast<StoreInst>(Later))
                      : node(Later),
                  Influence);
    }
  }
  return true;
}

/// A loop's exit is left out of the choices. It gives itself away, and would
/// take all that the loop computes with it.
unsigned DataFlow::choiceAt(BasicBlock &Block) {
  Value *Condition = conditionOf(Block);
  return Condition && !endsLoop(Block) ? node(Condition) : 0;
}

/// The blocks from which \p F can still return.
static SmallSetVector<BasicBlock *, 16> returningBlocks(Function &F) {
  SmallSetVector<BasicBlock *, 16> Blocks;
  for (ReturnInst *Return : returnsOf(F))
    Blocks.insert(Return->getParent());
  for (unsigned Next = 0; Next < Blocks.size(); ++Next)
    Blocks.insert(pred_begin(Blocks[Next]), pred_end(Blocks[Next]));
  return Blocks;
}

/// Whether no local variable is read from \p Block on.
static bool onlyReturns(const BasicBlock *Block) {
  return isa<ReturnInst>(Block->getTerminator()) &&
         none_of(*Block, [](const Instruction &I) {
           return I.mayReadFromMemory() && !I.isLifetimeStartOrEnd();
         });
}

DataFlow::RunNodes DataFlow::connectControl(Function &F,
                                            const DominatorTree &DT) {
  RunNodes Runs;
  auto RunsOf = [&](BasicBlock *Block) {
    std::array<unsigned, 2> &Both = Runs[Block];
    return Both[0] ? Both : Both = {addNode(), addNode()};
  };
  PostDominatorTree PDT(F);
  auto Returning = returningBlocks(F);
  for (BasicBlock &Block : F) {
    auto Decide = [&](unsigned Choice, BasicBlock *Arm, bool IsLast) {
      for (unsigned Which : seq(IsLast ? 1 : 2)) {
        unsigned Inner = RunsOf(Arm)[Which];
        connect(Choice, Inner, Influence);
        connect(RunsOf(&Block)[Which], Inner, Influence);
      }
    };
    DomTreeNode *Merge = PDT[&Block]->getIDom();
    if (Merge->getBlock() && conditionOf(Block))
      for (BasicBlock *First : successors(&Block))
        for (DomTreeNode *Arm = PDT[First]; Arm != Merge && Arm->getBlock();
             Arm = Arm->getIDom())
          Decide(choiceAt(Block), Arm->getBlock(),
                 onlyReturns(Merge->getBlock()));
    // A way that traps or throws hides where the others meet. An arm is then
    // what only it leads to, and an assertion is no choice.
    if (!DT.isReachableFromEntry(&Block) || Returning.size() == F.size())
      continue;
    bool Forks = !Merge->getBlock() &&
                 count_if(successors(&Block), [&](BasicBlock *Next) {
                   return Returning.contains(Next);
                 }) > 1;
    for (DomTreeNode *Below : DT[&Block]->children())
      Decide(
          Forks && Below->getBlock()->getUniquePredecessor() ? choiceAt(Block)
                                                             : 0,
          Below->getBlock(), Forks && any_of(successors(&Block), onlyReturns));
  }
  return Runs;
}

void DataFlow::connectFunction(Function &F) {
  DominatorTree DT(F);
  LoopInfo Loops(DT);
  for (BasicBlock &Block : F)
    if (const Loop *L = Loops.getLoopFor(&Block))
      // A switch that covers every case has a default that is never taken.
      for (BasicBlock *Next : successors(&Block))
        if (!L->contains(Next) && !isa<UnreachableInst>(Next->front()))
          LoopExits.insert(&Block);
  RunNodes Runs = connectControl(F, DT);

  SmallPtrSet<Value *, 8> Counters;
  for (BasicBlock &Block : F)
    for (PHINode &Phi : Block.phis())
      if (connectCounter(Phi, Loops))
        Counters.insert({&Phi, Phi.getIncomingValueForBlock(
                                   Loops.getLoopFor(&Block)->getLoopLatch())});
  for (BasicBlock &Block : F) {
    if (!DT.isReachableFromEntry(&Block))
      continue;
    for (Instruction &I : Block) {
      if (!Counters.contains(&I))
        connectOperands(I);
      if (I.isIntDivRem() || isa<CallBase>(I))
        Nodes[node(&I)].IsInLoop = Loops.getLoopFor(&Block);
      connectWrite(I, Runs.lookup(&Block));
    }

    // The branches between a phi and its dominator choose its value.
    const Loop *L =
        Loops.isLoopHeader(&Block) ? Loops.getLoopFor(&Block) : nullptr;
    if (Block.phis().empty() ||
        (L && L->getLoopLatch() && L->getLoopPredecessor()))
      continue;
    unsigned Choice = addNode();
    BasicBlock *Head = DT[&Block]->getIDom()->getBlock();
    SmallSetVector<BasicBlock *, 8> Between(pred_begin(&Block),
                                            pred_end(&Block));
    for (unsigned Next = 0; Next < Between.size(); ++Next) {
      BasicBlock *From = Between[Next];
      connect(choiceAt(*From), Choice, Influence);
      if (From != Head)
        Between.insert(pred_begin(From), pred_end(From));
    }
    for (PHINode &Phi : Block.phis())
      connect(Choice, node(&Phi), Influence);
  }
}

DataFlow::DataFlow(Module &M) : PointerClasses(M), Nodes(1) {
  for (Function &F : M)
    for (Instruction &I : instructions(F))
      groupPointers(I);
  groupStoredPointers();
  addCells();

  for (Function &F : M) {
    if (F.isDeclaration())
      continue;
    Results[&F] = addNode();
    Entries[&F] = addNode();
    if (!F.getReturnType()->isPointerTy() && F.hasAddressTaken()) {
      unsigned &Any = IndirectResults[F.getFunctionType()];
      connect(Results[&F], Any ? Any : Any = addNode(), Influence);
    }
    for (Argument &Parameter : F.args())
      Nodes[node(&Parameter)].IsInput =
          !Private.contains(&F) && !Parameter.getType()->isPointerTy();
  }
  for (Function &F : M)
    if (!F.isDeclaration())
      connectFunction(F);
}

} // namespace modfold
