// A caller's array may hold any words, and must get exact residues back. So
// each layer of a transform would reduce all that it reads and all that it
// writes. Here the first pass writes to a local array instead, and the last is
// followed by a copy. In between, the planner is free to choose the form of the
// values.
//
// The indices are run at compile time, so their spelling does not matter.

#include "modfold/Analysis/Channels.h"
#include "modfold/Analysis/Lockstep.h"
#include "modfold/Analysis/Moduli.h"
#include "modfold/IR/Loops.h"
#include "modfold/IR/Modes.h"
#include "modfold/IR/Pass.h"
#include "modfold/IR/Wide.h"
#include "modfold/Prepare/Calls/Calls.h"
#include "modfold/Prepare/Interpreter.h"
#include "modfold/Prepare/Nests/Nests.h"
#include "modfold/Target/VectorUnit.h"
#include "llvm/ADT/BitVector.h"
#include "llvm/Analysis/AliasAnalysis.h"
#include "llvm/Analysis/ConstantFolding.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"
#include "llvm/Transforms/Utils/Local.h"

using namespace llvm;

#define DEBUG_TYPE "modfold-prepare"

namespace modfold {

ALWAYS_ENABLED_STATISTIC(NumCopied, "Nests that work on a copy of an array");

/// Of the stack.
static constexpr unsigned MaxBytes = 4096;
/// Enough instructions for ten layers over that array.
static constexpr unsigned MaxSteps = 1 << 19;
/// With fewer passes, the copy costs as much as it saves.
static constexpr unsigned MinPasses = 3;

/// A row that was chosen before \p L is an array of its own.
static Value *arrayOf(Instruction &Access, const Loop &L) {
  Value *Address = getLoadStorePointerOperand(&Access);
  while (auto *Element = dyn_cast_or_null<GEPOperator>(Address)) {
    if (L.isLoopInvariant(Element) && !Element->hasAllConstantIndices())
      break;
    Address = Element->getPointerOperand();
  }
  return Address;
}

namespace {

/// Null stands for data.
using Numbers = DenseMap<Value *, ConstantInt *>;

/// Runs what a nest can do without data. A pointer into the array stands as its
/// offset.
class IndexRun : Interpreter<Numbers> {
public:
  IndexRun(const Loop &L, Value *Array, unsigned Size)
      : L(L), Array(Array), Size(Size),
        DL(L.getHeader()->getParent()->getDataLayout()),
        Filled(MaxBytes / Size) {}

  /// The elements that the first pass fills, and to which the others keep.
  /// Nothing if they have a gap, or if that pass reads what it has written.
  std::optional<std::pair<unsigned, unsigned>> filled();

private:
  bool spend() override { return ++Steps <= MaxSteps; }
  bool execute(Instruction &I, Numbers &) override;
  std::optional<Edge> leave(BasicBlock &Block, Numbers &) override {
    std::optional<Edge> Next = Interpreter::leave(Block, Known);
    Passes += Next && Next->To == L.getHeader();
    return Next;
  }
  std::optional<Fact> incoming(PHINode &Phi, BasicBlock &From,
                               Numbers &) override {
    return valueOf(Phi.getIncomingValueForBlock(&From));
  }
  ConstantInt *numberOf(Value *V, Numbers &) override { return valueOf(V); }

  ConstantInt *valueOf(Value *V);
  ConstantInt *fold(Instruction &I);
  bool touch(Instruction &Access);

  const Loop &L;
  Value *Array;
  unsigned Size;
  const DataLayout &DL;
  Numbers Known;
  BitVector Filled;
  unsigned Passes = 1, Steps = 0;
};

} // namespace

ConstantInt *IndexRun::valueOf(Value *V) {
  if (V == Array)
    return ConstantInt::get(cast<IntegerType>(DL.getIndexType(V->getType())),
                            0);
  if (auto *Hoisted = dyn_cast<GetElementPtrInst>(V);
      Hoisted && !L.contains(Hoisted))
    return fold(*Hoisted);
  return isa<ConstantInt>(V) ? cast<ConstantInt>(V) : Known.lookup(V);
}

ConstantInt *IndexRun::fold(Instruction &I) {
  SmallVector<Constant *, 4> Operands;
  auto *Call = dyn_cast<IntrinsicInst>(&I);
  for (Value *Part : Call ? Call->args() : I.operands())
    if (!Operands.emplace_back(valueOf(Part)) ||
        (Part->getType()->isPointerTy() && !isa<GEPOperator>(I)))
      return nullptr;
  if (Call)
    Operands.push_back(Call->getCalledFunction());
  if (auto *Element = dyn_cast<GEPOperator>(&I)) {
    APInt Offset(widthOf(Operands[0]), 0);
    return Element->accumulateConstantOffset(DL, Offset,
                                             [&](Value &Index, APInt &Number) {
                                               Number =
                                                   valueOf(&Index)->getValue();
                                               return true;
                                             })
               ? ConstantInt::get(I.getContext(),
                                  Offset + Operands[0]->getUniqueInteger())
               : nullptr;
  }
  return dyn_cast_or_null<ConstantInt>(
      ConstantFoldInstOperands(&I, Operands, DL));
}

bool IndexRun::touch(Instruction &Access) {
  ConstantInt *Offset = valueOf(getLoadStorePointerOperand(&Access));
  if (!Offset || Offset->getValue().uge(MaxBytes) ||
      Offset->getZExtValue() % Size)
    return false;
  unsigned Index = Offset->getZExtValue() / Size;
  if (Passes > 1)
    return Filled[Index];
  if (isa<LoadInst>(Access))
    return !Filled[Index];
  Filled.set(Index);
  return true;
}

bool IndexRun::execute(Instruction &I, Numbers &) {
  ConstantInt *Result = fold(I);
  Known[&I] = Result;
  return arrayOf(I, L) != Array || touch(I);
}

std::optional<std::pair<unsigned, unsigned>> IndexRun::filled() {
  if (!run({L.getLoopPreheader(), L.getHeader()}, Known, &L))
    return std::nullopt;
  int First = Filled.find_first(), End = Filled.find_last() + 1;
  if (Passes < MinPasses || First < 0 || int(Filled.count()) != End - First)
    return std::nullopt;
  return {{First, End}};
}

/// A signed remainder would be needed with its sign, and so in no other form.
static bool isLeastResidue(Value *V) {
  Value *Remainder = lowBitsOf(V).Source;
  return isa_and_nonnull<Constant>(modulusOf(Remainder)) &&
         Operator::getOpcode(Remainder) != Instruction::SRem;
}

/// A store of \p L, if all of them put residues into one array, and no other
/// access can see that array.
static StoreInst *findStore(const Loop &L, AAResults &Aliases) {
  SmallVector<Instruction *, 0> Code = codeOf(L);
  const auto *Found = find_if(Code, IsaPred<StoreInst>);
  if (Found == Code.end() || !L.isLoopInvariant(arrayOf(**Found, L)))
    return nullptr;
  auto *First = cast<StoreInst>(*Found);
  auto IsSuitable = [&](Instruction *I) {
    if (arrayOf(*I, L) == arrayOf(*First, L))
      return isPlainAccess(*I) &&
             I->getAccessType() == First->getAccessType() &&
             (isa<LoadInst>(I) || isLeastResidue(I->getOperand(0)));
    if (auto *Load = dyn_cast<LoadInst>(I); Load && Load->isSimple())
      return none_of(make_filter_range(Code, IsaPred<StoreInst>),
                     [&](Instruction *Store) {
                       return mayOverwrite(*Store, *Load, L, Aliases);
                     });
    return isHint(*I) ||
           !(I->mayReadOrWriteMemory() || I->mayHaveSideEffects());
  };
  return all_of(Code, IsSuitable) ? First : nullptr;
}

static Value *rebase(Value *Address, Value *Array, Value *Copy,
                     Instruction &Access) {
  if (Address == Array)
    return Copy;
  auto *Element = cast<GEPOperator>(Address);
  Value *Base = rebase(Element->getPointerOperand(), Array, Copy, Access);
  return IRBuilder<>(&Access).CreateGEP(
      Element->getSourceElementType(), Base,
      SmallVector<Value *>(Element->indices()));
}

static bool workOnCopy(Loop &L, LoopVersions &Versions,
                       function_ref<bool(StoreInst &)> IsPrivate) {
  Function &F = Versions.F;
  StoreInst *Store = L.getLoopsInPreorder().size() > 1 && allowsLanes(L)
                         ? findStore(L, Versions.get<AAManager>())
                         : nullptr;
  if (!Store || !Versions.prepare(L) || L.getExitingBlock() != L.getLoopLatch())
    return false;
  Value *Array = arrayOf(*Store, L);
  Type *Element = Store->getAccessType();
  unsigned Size = Element->getIntegerBitWidth() / 8;
  Align Alignment = commonAlignment(Store->getAlign(), Size);
  auto Range = Size <= 8 ? IndexRun(L, Array, Size).filled() : std::nullopt;
  if (!Range || IsPrivate(*Store))
    return false;

  ++NumCopied;
  // The copy shares that loop's remark.
  DebugLoc Innermost = L.getLoopsInPreorder().back()->getStartLoc();
  IRBuilder<> B(&F.getEntryBlock().front());
  AllocaInst *Copy = B.CreateAlloca(ArrayType::get(Element, Range->second));
  Copy->setAlignment(Align(32));
  auto Redirect = [&](Instruction *Access) {
    Use &Address = Access->getOperandUse(isa<StoreInst>(Access));
    Address = rebase(Address, Array, Copy, *Access);
    Access->dropUnknownNonDebugMetadata();
    if (auto *Load = dyn_cast<LoadInst>(Access))
      Load->setAlignment(Align(Size));
    else
      cast<StoreInst>(Access)->setAlignment(Align(Size));
  };
  // The source stays as the first pass, and its twin makes the others.
  BranchInst *Choice = Versions.add(L);
  Choice->setCondition(B.getTrue());
  BasicBlock *Rest = Choice->getSuccessor(1), *Latch = L.getLoopLatch(),
             *Exit = L.getExitBlock();
  for (Instruction *I : codeOf(L))
    if (isa<StoreInst>(I))
      Redirect(I);
  Loop &Twin = Versions.copyAfter(*Choice);
  for (Instruction *I : codeOf(Twin))
    if (arrayOf(*I, Twin) == Array)
      Redirect(I);
  resumeIn(*Rest, *Latch, L);
  for (BasicBlock *Next : {Exit, L.getHeader()})
    Next->removePredecessor(Latch);
  ReplaceInstWithInst(Latch->getTerminator(), BranchInst::Create(Rest));

  // Unlike those of emitLoop, this loop ends with its test, as lanes need.
  B.SetInsertPoint(Exit, Exit->getFirstInsertionPt());
  B.SetCurrentDebugLocation(Innermost);
  BasicBlock *After = Exit->splitBasicBlock(B.GetInsertPoint(), "copied");
  auto *Body = BasicBlock::Create(B.getContext(), "copy", &F, After);
  Exit->getTerminator()->setSuccessor(0, Body);
  Exit->getTerminator()->setDebugLoc(Innermost);
  B.SetInsertPoint(Body);
  PHINode *Index = B.CreatePHI(B.getInt64Ty(), 2);
  Value *Residue =
      B.CreateLoad(Element, B.CreateInBoundsGEP(Element, Copy, Index));
  B.CreateAlignedStore(Residue, B.CreateGEP(Element, Array, Index), Alignment);
  Index->addIncoming(B.getInt64(Range->first), Exit);
  countTo(B, Index, B.getInt64(Range->second), After);
  return true;
}

bool workOnCopies(Module &M, FunctionAnalysisManager &FAM) {
  // Finding the private memory takes a walk through the module.
  std::optional<DenseSet<const StoreInst *>> Private;
  auto IsPrivate = [&](StoreInst &Store) {
    if (!Private) {
      Private.emplace();
      for (const Slot &Each : findPrivateMemory(M).Slots)
        if (!Each.Exposed)
          Private->insert(Each.Stores.begin(), Each.Stores.end());
    }
    return Private->contains(&Store);
  };
  bool Changed = false;
  for (Function &F : functionsOf(M))
    if (isWordArithmetic(F) && VectorUnit::of(F) &&
        forEachLoop(F, FAM, [&](Loop &L, LoopVersions &Versions) {
          return workOnCopy(L, Versions, IsPrivate);
        })) {
      removeUnreachableBlocks(F);
      tidyAfterInlining(F, FAM);
      Changed = true;
    }
  return Changed;
}

} // namespace modfold
