#include "modfold/Ring/Vector/Region.h"
#include "modfold/IR/Operations.h"
#include "modfold/IR/Wide.h"
#include "modfold/Kernel/LaneField.h"
#include "llvm/ADT/SmallPtrSet.h"
#include "llvm/Analysis/AliasAnalysis.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/CFG.h"
#include "llvm/IR/Instructions.h"

using namespace llvm;

namespace modfold::lanes {

/// These keep the search linear in the length of a block.
static constexpr unsigned MaxProducts = 128, MaxGap = 512, MaxOvertaken = 32,
                          MaxBoundSearch = 64;

BigInt upperBound(const Value *V) {
  BigInt Max, TypeMax = BigInt::ones(widthOf(V));
  SmallPtrSet<const Value *, 8> Seen;
  SmallVector<const Value *> Pending{V};
  while (!Pending.empty()) {
    const Value *X = Pending.pop_back_val();
    if (!Seen.insert(X).second || isa<UndefValue>(X))
      continue;
    if (Seen.size() > MaxBoundSearch)
      return TypeMax;
    if (isa<PHINode, ZExtInst, TruncInst>(X))
      append_range(Pending, cast<User>(X)->operand_values());
    else if (const auto *Select = dyn_cast<SelectInst>(X))
      Pending.append({Select->getTrueValue(), Select->getFalseValue()});
    else if (const RingOp *Op = ringOp(X))
      Max = std::max(
          Max, (Op->Is == RingOp::Enter ? Op->Operands[0] : Op->Result).Max);
    else
      Max = std::max(Max, constantValue(X).value_or(BigInt::ones(widthOf(X))));
  }
  return std::min(Max, TypeMax);
}

bool canSeedRegion(const KernelSpec &Spec) {
  unsigned Bits = Spec.Modulus.bits();
  return Spec.Method != Strategy::Plain && !Spec.Quotient &&
         (Spec.Method != Strategy::Montgomery || Spec.RBits) &&
         Bits > NarrowBits && Bits <= MaxUnrolledBits;
}

std::vector<unsigned> Region::neededNodes() const {
  return Graph.reachable(
      to_vector<4>(map_range(Exits, std::mem_fn(&RegionExit::Value))));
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

namespace {

/// Where an integer is needed. Each level covers the one before.
enum class Need { Never, AfterLoop, InBlock };

struct Member {
  /// The instruction is congruent to Value * Factor.
  Combination Value;
  BigInt Factor = 1;
  /// Whether it depends on a product, and so on the vector code.
  bool IsLate = false;
  Need Needed = Need::Never;
};

class RegionFinder {
public:
  RegionFinder(CallInst &Seed, AAResults &Aliases)
      : R{RingGraph(Seed.getContext(), kernelSpec(&Seed)->Modulus,
                    kernelSpec(&Seed)->RBits),
          Seed.getParent(), enteringBlock(*Seed.getParent())},
        Aliases(Aliases) {}

  void scan(CallInst &Seed, function_ref<bool(Instruction *)> IsFree);
  Region finish();

private:
  Member *member(const Value *V) {
    auto Found = Members.find(V);
    return Found == Members.end() ? nullptr : &Found->second;
  }
  bool isLate(const Value *V) { return member(V) && member(V)->IsLate; }
  bool isOurs(const Value *V) {
    const KernelSpec *Spec = kernelSpec(V);
    return Spec && !Spec->isBinary() && Spec->Modulus == R.Graph.Modulus &&
           !Spec->Quotient;
  }
  bool canExit(const Value *V) { return isLate(V) && isOurs(V); }
  Member describeOperand(Value *V) {
    return member(V) ? *member(V) : Member{R.Graph.entry(V)};
  }
  Combination valueOf(Value *V) {
    Member X = describeOperand(V);
    return R.Graph.scale(X.Value, X.Factor);
  }
  Value *nextValue(PHINode &Phi) const {
    return Phi.getIncomingValueForBlock(R.Block);
  }

  bool isSharedProduct(CallInst &Call);
  Member describeTerm(const Term &T, CallInst &Call);
  std::optional<Member> describeKernel(CallInst &Call);
  std::optional<Member> describe(Instruction &I);
  bool mustWait(const Instruction &I) const;
  void require(Value *V, Need Needed);

  Region R;
  AAResults &Aliases;
  DenseMap<const Value *, Member> Members;
  /// Other instructions that must wait for the vector code.
  SmallPtrSet<const Value *, 16> Waiting;
  SmallVector<const Instruction *> WaitingInOrder;
};

/// Whether \p I must keep its place among others of its kind.
bool isOrdered(const Instruction &I) {
  return I.mayReadOrWriteMemory() ||
         !(ringOp(&I) || isSafeToSpeculativelyExecute(&I));
}

/// Whether \p Call is an exact product that one of our kernels reduces.
bool RegionFinder::isSharedProduct(CallInst &Call) {
  const KernelSpec &Spec = *kernelSpec(&Call);
  if (Spec.Method != Strategy::Plain || Spec.Terms.size() != 1)
    return false;
  BigInt Max = Spec.Terms[0].Coefficient;
  for (unsigned Factor : Spec.Terms[0].Factors)
    Max *= Spec.OperandMax[Factor];
  return !Max.isNegative() && Max < Spec.Modulus &&
         any_of(Call.users(), [&](User *U) { return isOurs(U); });
}

Member RegionFinder::describeTerm(const Term &T, CallInst &Call) {
  RingGraph &Graph = R.Graph;
  BigInt Factor = T.Coefficient;
  SmallVector<Combination, 2> Operands;
  for (unsigned Number : T.Factors) {
    Value *X = Call.getArgOperand(Number);
    if (std::optional<BigInt> Known = constantValue(X)) {
      Factor *= *Known;
      continue;
    }
    Member Operand = describeOperand(X);
    Factor *= Operand.Factor;
    Operands.push_back(Operand.Value);
  }
  if (Operands.size() == 2)
    Factor = Factor << Graph.RBits;
  if (T.OverR)
    Factor =
        divideByPowerOfTwo(Factor, kernelSpec(&Call)->RBits, Graph.Modulus);
  if (Operands.empty())
    return {Graph.constant(Factor)};
  return {Operands.size() == 2 ? Graph.multiply(Operands[0], Operands[1])
                               : Operands[0],
          Factor};
}

std::optional<Member> RegionFinder::describeKernel(CallInst &Call) {
  unsigned MaxBits = 2 * (R.Graph.Modulus.bits() + 64);
  if (any_of(Call.args(), [&](Value *X) { return widthOf(X) > MaxBits; }))
    return std::nullopt;
  const KernelSpec &Spec = *kernelSpec(&Call);
  Member Total;
  if (isOurs(&Call)) {
    for (const Term &T : Spec.Terms) {
      Member X = describeTerm(T, Call);
      Total.Value = R.Graph.add(Total.Value, R.Graph.scale(X.Value, X.Factor));
    }
  } else if (isSharedProduct(Call)) {
    Total = describeTerm(Spec.Terms[0], Call);
  } else {
    return std::nullopt;
  }
  Total.IsLate = Spec.multiplies();
  return Total;
}

std::optional<Member> RegionFinder::describe(Instruction &I) {
  if (kernelSpec(&I))
    return describeKernel(cast<CallInst>(I));
  if (auto *Select = dyn_cast<SelectInst>(&I)) {
    Value *IfTrue = Select->getTrueValue(), *IfFalse = Select->getFalseValue();
    if ((!member(IfTrue) && !member(IfFalse)) || isLate(Select->getCondition()))
      return std::nullopt;
    Combination First = valueOf(IfTrue);
    return Member{
        R.Graph.choose(Select->getCondition(), First, valueOf(IfFalse))};
  }
  const RingOp *Op = ringOp(&I);
  bool IsCopy =
      Op ? Op->Is != RingOp::Sum && !Op->ModulusBits && Op->Bias.isZero()
         : isa<ZExtInst, TruncInst, FreezeInst>(I);
  if (!IsCopy || !member(I.getOperand(0)))
    return std::nullopt;
  if (isa<TruncInst>(I) && upperBound(I.getOperand(0)).bits() > widthOf(&I))
    return std::nullopt;
  return describeOperand(I.getOperand(0));
}

bool RegionFinder::mustWait(const Instruction &I) const {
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

void RegionFinder::scan(CallInst &Seed,
                        function_ref<bool(Instruction *)> IsFree) {
  auto Admit = [&](Instruction &I, Member Described) {
    Members[&I] = std::move(Described);
    R.Members.push_back(&I);
  };
  if (R.Entering)
    for (PHINode &Phi : R.Block->phis())
      if (isWide(&Phi))
        Admit(Phi, {R.Graph.entry(&Phi)});
  // Swaps, sums and shared products may come before the seed.
  Instruction *Start = &Seed;
  for (unsigned Gap = 0; Gap < MaxGap; ++Gap)
    if (Start->getPrevNode() && !isa<PHINode>(Start->getPrevNode()))
      Start = Start->getPrevNode();

  unsigned Gap = 0;
  for (Instruction &I :
       make_range(Start->getIterator(), std::prev(R.Block->end()))) {
    if (R.Graph.products() >= MaxProducts || (R.Last && ++Gap > MaxGap))
      break;
    bool Waits = mustWait(I);
    bool Late = any_of(I.operands(), [&](Value *X) { return isLate(X); });
    std::optional<Member> Described;
    if (!Waits && (!isKernel(&I) || IsFree(&I)))
      Described = describe(I);
    if (Described) {
      Described->IsLate |= Late;
      Admit(I, *Described);
      R.Last = &I;
      Gap = 0;
    } else if (Waits || Late) {
      Waiting.insert(&I);
      if (isOrdered(I))
        WaitingInOrder.push_back(&I);
    }
  }
}

void RegionFinder::require(Value *V, Need Needed) {
  SmallVector<std::pair<Value *, Need>> Pending{{V, Needed}};
  while (!Pending.empty()) {
    auto [X, Where] = Pending.pop_back_val();
    Member *Described = member(X);
    if (!Described || Described->Needed >= Where)
      continue;
    auto *I = cast<Instruction>(X);
    Described->Needed = isa<PHINode>(I) ? Need::InBlock : Where;
    if (!canExit(I))
      for (Value *Operand : I->operands())
        Pending.emplace_back(Operand, Described->Needed);
  }
}

Region RegionFinder::finish() {
  for (Instruction *I : R.Members) {
    auto *Phi = dyn_cast<PHINode>(I);
    if (Phi && member(nextValue(*Phi)))
      R.Graph.carry(Phi, valueOf(nextValue(*Phi)));
    else if (Phi)
      require(Phi, Need::InBlock);
    for (User *U : I->users()) {
      bool InBlock =
          !R.Entering || cast<Instruction>(U)->getParent() == R.Block;
      if (!member(U))
        require(I, InBlock ? Need::InBlock : Need::AfterLoop);
    }
    if (auto *Select = dyn_cast<SelectInst>(I))
      require(Select->getCondition(), Need::InBlock);
  }
  if (!R.Last)
    return std::move(R);

  for (Instruction *I : R.Members) {
    const Member &Described = *member(I);
    bool AfterLoop = Described.Needed == Need::AfterLoop;
    bool IsExit = Described.Needed != Need::Never && canExit(I);
    if (IsExit)
      R.Exits.push_back({cast<CallInst>(I), Described.Value, AfterLoop});
    if (IsExit || Described.Needed == Need::Never)
      R.Replaced.push_back(I);
    else if (AfterLoop)
      R.AfterLoop.push_back(I);
  }
  for (Instruction &I : make_range(R.Members.front()->getIterator(),
                                   std::next(R.Last->getIterator())))
    if (Waiting.contains(&I) ||
        (isLate(&I) && !canExit(&I) && member(&I)->Needed == Need::InBlock))
      R.Postponed.push_back(&I);
  return std::move(R);
}

} // namespace

Region findRegion(CallInst &Seed, function_ref<bool(Instruction *)> IsFree,
                  AAResults &Aliases) {
  RegionFinder Finder(Seed, Aliases);
  Finder.scan(Seed, IsFree);
  return Finder.finish();
}

} // namespace modfold::lanes
