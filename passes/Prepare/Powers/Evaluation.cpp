#include "modfold/Prepare/Powers/Evaluation.h"
#include "modfold/Analysis/Channels.h"
#include "modfold/IR/Modes.h"
#include "modfold/Prepare/Interpreter.h"
#include "llvm/ADT/PostOrderIterator.h"
#include "llvm/Analysis/ConstantFolding.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/Module.h"
#include "llvm/IR/PatternMatch.h"
#include "llvm/Transforms/Utils/LoopUtils.h"
#include <map>

using namespace llvm;

namespace modfold {
namespace {

/// A unit is given up after this many instructions without a reduction, or
/// after this many in all.
constexpr unsigned MaxIdleSteps = 1 << 12, MaxUnitSteps = 1 << 17;
constexpr unsigned MaxCallDepth = 8, MaxCopyBytes = 4096;

using Frame = DenseMap<const Value *, Fact>;

struct Cell {
  Type *Ty;
  Fact Content;
};

class Evaluator : Interpreter<Frame> {
public:
  Evaluator(Function &F, int64_t Budget)
      : F(F), DL(F.getParent()->getDataLayout()), Dominators(F),
        Loops(Dominators), Budget(Budget) {}
  Evaluation evaluate();

private:
  void begin(Instruction &Entry);
  void commit();
  bool visitLoop(Loop &L);
  void visitInstruction(Instruction &I, BasicBlock *From);

  std::optional<Fact> factOf(Value *V, const Frame &Facts) const;
  Pointer addressOf(Value *V, const Frame &Facts) const;
  bool spend() override {
    return --Budget >= 0 && ++Steps <= MaxUnitSteps &&
           ++IdleSteps <= MaxIdleSteps;
  }
  std::optional<Fact> incoming(PHINode &Phi, BasicBlock &From,
                               Frame &Facts) override {
    return factOf(Phi.getIncomingValueForBlock(&From), Facts);
  }
  ConstantInt *numberOf(Value *V, Frame &Facts) override {
    Fact Known = *factOf(V, Facts);
    auto *Number = std::get_if<ConstantInt *>(&Known);
    return Number ? *Number : nullptr;
  }
  bool execute(Instruction &I, Frame &Facts) override;
  bool call(CallInst &Call, Frame &Facts);

  std::optional<Patches> &storesTo(Value *Object) {
    return Current.Written.insert({Object, Patches()}).first->second;
  }
  bool overlapsCell(const Pointer &At, Type *Ty);
  std::optional<Fact> read(const Pointer &At, Type *Ty);
  bool write(const Pointer &At, Type *Ty, const Fact &Content);
  bool copy(const Pointer &To, const Pointer &From, uint64_t Bytes);
  bool clear(MemSetInst &Fill, const Frame &Facts);

  Function &F;
  const DataLayout &DL;
  DominatorTree Dominators;
  LoopInfo Loops;
  int64_t Budget;
  Evaluation Result;

  Unit Current;
  unsigned Steps = 0, IdleSteps = 0;
  /// The objects that the unit has written without leaving cells.
  SmallPtrSet<Value *, 1> Cleared;
  SmallVector<const Function *> CallStack = {&F};
  /// The known contents of each object, by offset. Cells never overlap.
  DenseMap<const Value *, std::map<int64_t, Cell>> Memory;
};

} // namespace

std::optional<Fact> Evaluator::factOf(Value *V, const Frame &Facts) const {
  auto Found = Facts.find(V);
  return Found != Facts.end() ? Found->second : factOnSight(V, DL);
}

Pointer Evaluator::addressOf(Value *V, const Frame &Facts) const {
  return std::get<Pointer>(*factOf(V, Facts));
}

bool Evaluator::overlapsCell(const Pointer &At, Type *Ty) {
  auto End = [&](int64_t Offset, Type *Held) {
    return Offset + int64_t(DL.getTypeStoreSize(Held));
  };
  auto &Cells = Memory[At.Object];
  auto After = Cells.lower_bound(End(At.Offset, Ty));
  if (After == Cells.begin())
    return false;
  const auto &[Offset, Last] = *std::prev(After);
  return End(Offset, Last.Ty) > At.Offset &&
         (Offset != At.Offset || Last.Ty != Ty);
}

std::optional<Fact> Evaluator::read(const Pointer &At, Type *Ty) {
  if (!Ty->isIntOrPtrTy() || overlapsCell(At, Ty))
    return std::nullopt;
  auto &Cells = Memory[At.Object];
  if (auto Found = Cells.find(At.Offset); Found != Cells.end())
    return Found->second.Content;

  if (auto *Global = dyn_cast<GlobalVariable>(At.Object)) {
    APInt Offset(DL.getIndexTypeSizeInBits(Global->getType()), At.Offset, true);
    if (Constant *C = ConstantFoldLoadFromConstPtr(Global, Ty, Offset, DL))
      return factOnSight(C, DL);
  }

  // The unit has not written here, unless through another name for the object.
  const Function *Owner = functionOf(At.Object);
  if ((Owner && Owner != &F) || Cleared.contains(At.Object) ||
      !(isa<AllocaInst>(At.Object) ||
        isa<Argument, GlobalVariable>(getUnderlyingObject(At.Object))))
    return std::nullopt;
  if (isa<LoadInst>(Current.Entry)) {
    Cells.insert({At.Offset, {Ty, *factOnSight(Current.Entry, DL)}});
    return std::nullopt;
  }
  IRBuilder<> B(Current.Entry);
  LoadInst *Load = B.CreateAlignedLoad(
      Ty, B.CreatePtrAdd(At.Object, B.getInt64(At.Offset)), Align(1));
  Result.AddedLoads.push_back(Load);
  Fact Content = *factOnSight(Load, DL);
  Cells.insert({At.Offset, {Ty, Content}});
  return Content;
}

bool Evaluator::write(const Pointer &At, Type *Ty, const Fact &Content) {
  // A callee's parameter is an object only when it is passed by value.
  bool IsLocal = isa<AllocaInst>(At.Object) ||
                 (isa<Argument>(At.Object) && functionOf(At.Object) != &F);
  if (!IsLocal || overlapsCell(At, Ty))
    return false;
  Memory[At.Object].insert_or_assign(At.Offset, Cell{Ty, Content});
  std::optional<Patches> &Stored = storesTo(At.Object);
  if (const auto *Number = std::get_if<ConstantInt *>(&Content);
      Number && Stored)
    Stored->emplace_back(At.Offset, (*Number)->getValue());
  else
    Stored.reset();
  return true;
}

/// Follows copies of one integer, which is how a wrapped number travels.
bool Evaluator::copy(const Pointer &To, const Pointer &From, uint64_t Bytes) {
  if (!Bytes || Bytes > MaxCopyBytes)
    return false;
  Type *Ty = Type::getIntNTy(F.getContext(), 8 * Bytes);
  std::optional<Fact> Content = read(From, Ty);
  return Content && write(To, Ty, *Content);
}

/// An initialiser such as {1} first clears the whole array.
bool Evaluator::clear(MemSetInst &Fill, const Frame &Facts) {
  auto [Object, Offset] = addressOf(Fill.getRawDest(), Facts);
  auto *Bytes = dyn_cast<ConstantInt>(Fill.getLength());
  if (!isa<AllocaInst>(Object) || !Bytes ||
      Bytes->getValue().ugt(MaxTableBytes) ||
      !PatternMatch::match(Fill.getValue(), PatternMatch::m_Zero()))
    return false;
  Memory.erase(Object);
  Cleared.insert(Object);
  if (std::optional<Patches> &Stored = storesTo(Object))
    Stored->emplace_back(Offset, APInt::getZero(8 * Bytes->getZExtValue()));
  return true;
}

bool Evaluator::call(CallInst &Call, Frame &Facts) {
  Function *Callee = Call.getCalledFunction();
  if (Callee->isDeclaration() || Callee->isInterposable() ||
      Callee->isVarArg() || modeOf(*Callee) == Mode::Off ||
      CallStack.size() > MaxCallDepth || is_contained(CallStack, Callee))
    return false;

  Frame Inner;
  for (auto [Parameter, Operand] : zip(Callee->args(), Call.args())) {
    std::optional<Fact> Passed = factOf(Operand, Facts);
    if (!Passed)
      return false;
    if (!Parameter.hasByValAttr())
      Inner.insert({&Parameter, *Passed});
    else if (!copy({&Parameter, 0}, std::get<Pointer>(*Passed),
                   DL.getTypeStoreSize(Parameter.getParamByValType())))
      return false;
  }

  CallStack.push_back(Callee);
  std::optional<Edge> Last = run({nullptr, &Callee->getEntryBlock()}, Inner);
  CallStack.pop_back();

  auto *Return = Last ? cast<ReturnInst>(Last->From->getTerminator()) : nullptr;
  if (!Return || !Return->getReturnValue())
    return Return;
  std::optional<Fact> Returned = factOf(Return->getReturnValue(), Inner);
  if (Returned)
    Facts[&Call] = *Returned;
  return Returned.has_value();
}

bool Evaluator::execute(Instruction &I, Frame &Facts) {
  if (I.isVolatile() || I.isAtomic())
    return false;
  if (auto *Alloca = dyn_cast<AllocaInst>(&I))
    return Alloca->isStaticAlloca();
  if (I.isLifetimeStartOrEnd()) {
    Value *Pointer = *std::prev(cast<CallInst>(I).arg_end());
    Value *Object = addressOf(Pointer, Facts).Object;
    storesTo(Object);
    return isa<AllocaInst>(Object);
  }
  if (auto *Store = dyn_cast<StoreInst>(&I)) {
    Value *Stored = Store->getValueOperand();
    std::optional<Fact> Content = factOf(Stored, Facts);
    return Content && write(addressOf(Store->getPointerOperand(), Facts),
                            Stored->getType(), *Content);
  }
  if (auto *Copy = dyn_cast<MemTransferInst>(&I)) {
    auto *Bytes = dyn_cast<ConstantInt>(Copy->getLength());
    return Bytes && copy(addressOf(Copy->getRawDest(), Facts),
                         addressOf(Copy->getRawSource(), Facts),
                         Bytes->getLimitedValue());
  }
  if (auto *Fill = dyn_cast<MemSetInst>(&I))
    return clear(*Fill, Facts);
  auto *Call = dyn_cast<CallInst>(&I);
  if (Call && !isa<IntrinsicInst>(I) && !isReduction(I))
    return Call->getCalledFunction() && call(*Call, Facts);
  if (I.mayHaveSideEffects() || I.isTerminator())
    return false;

  SmallVector<Fact, 3> Operands;
  for (Value *Operand : Call ? Call->args() : I.operands()) {
    std::optional<Fact> Known = factOf(Operand, Facts);
    if (!Known)
      return false;
    Operands.push_back(std::move(*Known));
  }
  std::optional<Fact> Outcome =
      isa<LoadInst>(I) ? read(std::get<Pointer>(Operands[0]), I.getType())
                       : transfer(I, Operands, DL);
  if (!Outcome)
    return false;
  if (isReduction(I)) {
    ++Current.Products;
    IdleSteps = 0;
  }
  Facts[&I] = std::move(*Outcome);
  return true;
}

void Evaluator::begin(Instruction &Entry) {
  Current = Unit();
  Current.Entry = &Entry;
  Current.Depth = Loops.getLoopDepth(Entry.getParent());
  Steps = IdleSteps = 0;
  Cleared.clear();
}

void Evaluator::commit() {
  const Unit &Done = Result.Units.emplace_back(std::move(Current));
  for (Instruction *I : Done.Body)
    Result.UnitOf[I] = &Done;
}

bool Evaluator::visitLoop(Loop &L) {
  BasicBlock *From = L.getLoopPreheader();
  if (!From)
    return false;
  begin(*From->getTerminator());
  std::optional<Edge> Last = run({From, L.getHeader()}, Result.Facts, &L);

  for (BasicBlock *Member : L.blocks())
    append_range(Current.Body, make_pointer_range(*Member));
  if (!Last) {
    for (Instruction *I : Current.Body)
      Result.Facts.erase(I);
    return false;
  }
  Current.Exiting = Last->From;
  Current.Exit = Last->To;
  commit();
  return true;
}

/// \p From is the block that control comes from, if that is known.
void Evaluator::visitInstruction(Instruction &I, BasicBlock *From) {
  if (isHint(I))
    return;
  if (auto *Phi = dyn_cast<PHINode>(&I)) {
    auto Found = From ? Result.Facts.find(Phi->getIncomingValueForBlock(From))
                      : Result.Facts.end();
    if (Found == Result.Facts.end())
      return;
    Result.Facts.insert({Phi, Fact(Found->second)});
    begin(I);
  } else if (begin(I); !execute(I, Result.Facts)) {
    if (I.mayWriteToMemory() || isa<CallInst>(I))
      Memory.clear();
    return;
  }
  Current.Body = {&I};
  commit();
}

Evaluation Evaluator::evaluate() {
  for (Loop *L : Loops.getLoopsInPreorder())
    if (!L->getLoopPreheader())
      InsertPreheaderForLoop(L, &Dominators, &Loops, nullptr, false);

  // Memory holds the state at the end of Last.
  BasicBlock *Last = nullptr;
  for (BasicBlock *Block : ReversePostOrderTraversal<Function *>(&F)) {
    if (Result.UnitOf.contains(Block->getTerminator()))
      continue;
    if (Loop *L = Loops.getLoopFor(Block); L && L->getHeader() == Block) {
      if (L->getLoopPreheader() != Last)
        Memory.clear();
      if (visitLoop(*L)) {
        Last = Result.Units.back().Exiting;
        continue;
      }
    }

    BasicBlock *From = Block->getUniquePredecessor();
    const Unit *Left =
        Last ? Result.UnitOf.lookup(Last->getTerminator()) : nullptr;
    if (Left && Left->Exit == Block &&
        all_of(predecessors(Block), [&](BasicBlock *Other) {
          return Result.UnitOf.lookup(Other->getTerminator()) == Left;
        }))
      From = Last;
    if (!From || From != Last)
      Memory.clear();
    for (Instruction &I : *Block)
      visitInstruction(I, From);
    Last = Block;
  }
  return std::move(Result);
}

Evaluation evaluate(Function &F, int64_t Budget) {
  return Evaluator(F, Budget).evaluate();
}

} // namespace modfold
