#include "modfold/Vector/Packs/Stretch.h"
#include "modfold/IR/Operations.h"
#include "modfold/IR/Processor.h"
#include "modfold/IR/Wide.h"
#include "llvm/IR/CFG.h"
#include "llvm/IR/Instructions.h"

using namespace llvm;

namespace modfold {

/// These keep the search linear in the length of a block.
static constexpr unsigned MaxProducts = 128, MaxGap = 512, MaxOvertaken = 32;

bool mayBePacked(const Value *V) {
  const RingOp *Op = ringOp(V);
  // A multiplier of half words gains nothing on a dense modulus.
  return Op && Op->Is == RingOp::Sum && !Op->Planned &&
         Op->Method != Strategy::Carryless && Op->Modulus.bits() > NarrowBits &&
         (mayUseIFMA(*cast<Instruction>(V)->getFunction()) ||
          options().Lanes != LaneCount::Auto ||
          !obstacle(Strategy::Crandall, Op->Modulus));
}

unsigned productsIn(const Value *V) {
  return mayBePacked(V)
             ? count_if(ringOp(V)->Terms,
                        [](const Term &T) { return T.Factors.size() == 2; })
             : 0;
}

BasicBlock *enteringBlock(BasicBlock &Block) {
  auto *Branch = dyn_cast<BranchInst>(Block.getTerminator());
  if (!Branch || !Branch->isConditional() || !Block.hasNPredecessors(2) ||
      count(successors(&Block), &Block) != 1)
    return nullptr;
  BasicBlock *Entering = *find_if(
      predecessors(&Block), [&](BasicBlock *From) { return From != &Block; });
  return isa<BranchInst>(Entering->getTerminator()) ? Entering : nullptr;
}

/// Whether \p I must keep its place among others of its kind.
static bool isOrdered(const Instruction &I) {
  return I.mayReadOrWriteMemory() ||
         !(ringOp(&I) || isSafeToSpeculativelyExecute(&I));
}

namespace {

class StretchFinder {
public:
  explicit StretchFinder(AAResults &Aliases) : Aliases(Aliases) {}
  /// Moves what must wait behind the first stretch of \p Code, and returns all
  /// that then follows it.
  MutableArrayRef<Instruction *> run(MutableArrayRef<Instruction *> Code);

  Stretch Found;
  unsigned Products = 0;

private:
  bool mustWait(const Instruction &I) const;
  bool belongs(const Instruction &I) const;

  AAResults &Aliases;
  /// The members that depend on a product, and the other instructions that do.
  SmallPtrSet<const Value *, 32> Late, Waiting;
  SmallVector<const Instruction *> WaitingInOrder;
};

} // namespace

bool StretchFinder::mustWait(const Instruction &I) const {
  if (any_of(I.operands(), [&](Value *X) { return Waiting.contains(X); }))
    return true;
  if (WaitingInOrder.empty() || !isOrdered(I))
    return false;
  // A load may overtake the stores that cannot touch it.
  const auto *Load = dyn_cast<LoadInst>(&I);
  return !Load || !Load->isSimple() || WaitingInOrder.size() > MaxOvertaken ||
         any_of(WaitingInOrder, [&](const Instruction *Earlier) {
           return !isGuaranteedToTransferExecutionToSuccessor(Earlier) ||
                  isModSet(Aliases.getModRefInfo(Earlier,
                                                 MemoryLocation::get(Load)));
         });
}

bool StretchFinder::belongs(const Instruction &I) const {
  auto IsOurs = [&](const Value *X) {
    return Found.Members.contains(X) ||
           (isa<PHINode>(X) && cast<PHINode>(X)->getParent() == I.getParent());
  };
  return mayBePacked(&I) ||
         (isWide(&I) && isa<SelectInst, ZExtInst, TruncInst>(I) &&
          any_of(I.operands(), IsOurs));
}

MutableArrayRef<Instruction *>
StretchFinder::run(MutableArrayRef<Instruction *> Code) {
  size_t End = 0;
  for (auto [Index, I] : enumerate(Code)) {
    if (Products >= MaxProducts || (End && Index > End + MaxGap))
      break;
    bool Waits = mustWait(*I);
    bool IsLate =
        any_of(I->operands(), [&](Value *X) { return Late.contains(X); });
    if (!Waits && belongs(*I)) {
      Found.Members.insert(I);
      Products += productsIn(I);
      if (IsLate || productsIn(I))
        Late.insert(I);
      Found.Last = I;
      End = Index + 1;
    } else if (Waits || IsLate) {
      Waiting.insert(I);
      if (isOrdered(*I))
        WaitingInOrder.push_back(I);
    }
  }
  if (!End)
    return {};
  auto Waits = [&](Value *V) { return Waiting.contains(V); };
  SmallVector<Instruction *> Moved(
      make_filter_range(Code.take_front(End), Waits));
  Instruction **Rest = std::remove_if(Code.begin(), Code.begin() + End, Waits);
  copy(Moved, Rest);
  return {Rest, Code.end()};
}

Stretches::Stretches(BasicBlock &Block, AAResults &Aliases) : Block(&Block) {
  append_range(Order, make_pointer_range(make_range(Block.getFirstInsertionPt(),
                                                    std::prev(Block.end()))));
  for (MutableArrayRef<Instruction *> Rest = Order; !Rest.empty();) {
    StretchFinder Next(Aliases);
    Rest = Next.run(Rest);
    if (Next.Products)
      All.push_back(std::move(Next.Found));
  }
}

void Stretches::reorder() const {
  for (Instruction *I : Order)
    I->moveBeforePreserving(*Block, Block->getTerminator()->getIterator());
}

} // namespace modfold
