#include "modfold/Prepare/Binary/BitRun.h"
#include "modfold/Analysis/Polynomial.h"
#include "modfold/IR/Operations.h"
#include "modfold/IR/Wide.h"
#include "modfold/Math/Binary.h"
#include "llvm/IR/ConstantFold.h"
#include "llvm/IR/PatternMatch.h"

using namespace llvm;
using namespace llvm::PatternMatch;

namespace modfold::binary {

static constexpr size_t MaxGates = 1 << 23;
static constexpr unsigned MaxBits = 2 * MaxUnrolledBits;

bool isGateWork(const Instruction &I) {
  return I.getType()->isIntegerTy() && widthOf(&I) <= MaxBits &&
         all_of(isa<CallInst>(I) ? cast<CallInst>(I).args() : I.operands(),
                [](const Value *V) {
                  return V->getType()->isIntegerTy() && widthOf(V) <= MaxBits;
                }) &&
         (isa<BinaryOperator, CastInst, ICmpInst, SelectInst, FreezeInst,
              PHINode>(I) ||
          isMask(&I) || match(&I, m_FShl(m_Value(), m_Value(), m_Value())));
}

/// The last block on the way out of \p L from \p Exiting.
static BasicBlock *lastOnWayOut(BasicBlock *Exiting, const Loop &L) {
  BasicBlock *Next = *find_if(successors(Exiting),
                              [&](BasicBlock *To) { return !L.contains(To); });
  return Next->getSinglePredecessor() && isa<BranchInst>(Next->front()) &&
                 Next->getSingleSuccessor()
             ? Next
             : Exiting;
}

BasicBlock *commonExit(const Loop &L) {
  if (L.getExitingBlock())
    return L.getUniqueExitBlock();
  SmallVector<BasicBlock *> Exiting;
  L.getExitingBlocks(Exiting);
  SmallPtrSet<BasicBlock *, 2> Exits;
  for (BasicBlock *Block : Exiting)
    for (BasicBlock *To : successors(lastOnWayOut(Block, L)))
      if (!L.contains(To))
        Exits.insert(To);
  return Exits.size() == 1 && (*Exits.begin())->hasNPredecessors(Exiting.size())
             ? *Exits.begin()
             : nullptr;
}

const Bits &BitRun::bitsOf(Value *V) {
  auto [Entry, IsNew] = Values.try_emplace(V);
  if (!IsNew)
    return Entry->second;
  if (auto *Known = dyn_cast<ConstantInt>(V))
    return Entry->second = Circuit::constant(Known->getValue());
  // Two casts of one value are one input.
  auto [Source, Kept] = lowBitsOf(V);
  Bits X;
  if (Source != V && widthOf(Source) <= MaxBits) {
    X = bitsOf(Source);
    X.resize(Kept, False);
  } else {
    auto *I = dyn_cast<Instruction>(V);
    X = Gates.input(I ? activeBits(V, I->getDataLayout()) : widthOf(V));
    Inputs.push_back(V);
  }
  X.resize(widthOf(V), False);
  return Entry->second = X;
}

bool BitRun::execute(Instruction &I, BitFrame &) {
  SmallVector<const Bits *, 3> Operands;
  for (Value *V : isa<CallInst>(I) ? cast<CallInst>(I).args() : I.operands())
    Operands.push_back(&bitsOf(V));
  std::optional<Bits> Result;
  // Counters may be multiplied and divided.
  if (std::optional<APInt> X =
          isa<BinaryOperator>(I) && (I.isIntDivRem() || isa<MulOperator>(I))
              ? Circuit::valueOf(*Operands[0])
              : std::nullopt)
    if (std::optional<APInt> Y = Circuit::valueOf(*Operands[1]))
      if (auto *Known =
              dyn_cast_or_null<ConstantInt>(ConstantFoldBinaryInstruction(
                  I.getOpcode(), ConstantInt::get(I.getType(), *X),
                  ConstantInt::get(I.getType(), *Y))))
        Result = Circuit::constant(Known->getValue());
  if (isMask(&I))
    Result = *Operands[0];
  if (!Result)
    Result = Gates.apply(I, Operands);
  if (!Result || Gates.size() > MaxGates)
    return false;
  Steps += isXor(I) && !Circuit::valueOf(*Result);
  Values[&I] = std::move(*Result);
  return true;
}

std::optional<Bits> BitRun::incoming(PHINode &Phi, BasicBlock &From,
                                     BitFrame &) {
  Bits X = bitsOf(Phi.getIncomingValueForBlock(&From));
  if (Other)
    for (auto [Chosen, IfFalse] :
         zip_equal(X, bitsOf(Phi.getIncomingValueForBlock(Other))))
      Chosen = Gates.choose(Chooses, Chosen, IfFalse);
  return X;
}

ConstantInt *BitRun::numberOf(Value *V, BitFrame &) {
  std::optional<APInt> Known = Circuit::valueOf(bitsOf(V));
  return Known ? ConstantInt::get(V->getContext(), *Known) : nullptr;
}

/// Runs both arms of an if, up to the block where they meet.
std::optional<BitRun::Edge> BitRun::takeBothWays(BranchInst &Branch,
                                                 Bit Condition) {
  Edge Ways[2];
  for (auto [Index, Way] : enumerate(Ways)) {
    Way = {Branch.getParent(), Branch.getSuccessor(Index)};
    if (!Way.To->getSinglePredecessor())
      continue;
    if (!enter(Way, Values))
      return std::nullopt;
    Way = {Way.To, Way.To->getSingleSuccessor()};
  }
  if (!Ways[0].To || Ways[0].To != Ways[1].To)
    return std::nullopt;
  Other = Ways[1].From;
  Chooses = Condition;
  return Ways[0];
}

/// Whether, had the loop ended at its last chance, its results would be these.
bool BitRun::keepsResults() {
  for (const Bits &Zeros : Reasons)
    for (auto [Before, Result] : zip(Early, Results))
      for (auto [Earlier, Later] : zip_equal(Before, Values[Result]))
        if (!Gates.agreeIfZero(Earlier, Later, Zeros))
          return false;
  return true;
}

/// A loop may end when a factor is zero, if that stays so and going on changes
/// nothing.
bool BitRun::mayGoOn(Bit Ends) {
  std::vector<Bits> Now = Gates.zerosBehind(Ends);
  auto Lasts = [&](const Bits &Zeros) {
    return any_of(Now, [&](const Bits &Next) {
      return all_of(Next, [&](Bit X) { return Gates.vanishes(X, Zeros); });
    });
  };
  if (!keepsResults() || !all_of(Reasons, Lasts))
    return false;
  Reasons = std::move(Now);
  Early.clear();
  for (Instruction *Result : Results)
    Early.push_back(Values[Result]);
  return true;
}

/// What the users after \p L drop may be left over from the work.
static unsigned usedBits(Instruction &Result, const Loop *L) {
  unsigned Used = 1;
  for (User *U : Result.users())
    if (!L || !L->contains(cast<Instruction>(U))) {
      bool Cuts = U->getType()->isIntegerTy() &&
                  lowBitsOf(U).Source == lowBitsOf(&Result).Source;
      Used = std::max(Used, Cuts ? lowBitsOf(U).Bits : widthOf(&Result));
    }
  return std::min(Used, widthOf(&Result));
}

/// Whether \p Result has a higher degree than any product, as a sum with
/// carries soon has. It is not worth waiting for that to cancel.
bool BitRun::isPastProducts(Instruction &Result) {
  return any_of(ArrayRef(Values[&Result]).take_front(usedBits(Result, L)),
                [&](Bit X) { return Gates.degree(X) > 2; });
}

std::optional<BitRun::Edge> BitRun::leave(BasicBlock &Block, BitFrame &) {
  Other = nullptr;
  auto &Branch = *cast<BranchInst>(Block.getTerminator());
  bool MayEnd = L->isLoopExiting(&Block);
  if (MayEnd && !L->getExitingBlock())
    for (PHINode &Phi : commonExit(*L)->phis())
      Values[&Phi] =
          Bits(bitsOf(Phi.getIncomingValueForBlock(lastOnWayOut(&Block, *L))));
  std::optional<Edge> Next = Interpreter::leave(Block, Values);
  if (!Next) {
    Bit Condition = bitsOf(Branch.getCondition()).front();
    if (!MayEnd)
      return takeBothWays(Branch, Condition);
    Bit Stays = L->contains(Branch.getSuccessor(0));
    if (!mayGoOn(Condition ^ Stays)) {
      Why = "it may end early, for another reason than that a factor is zero";
      return std::nullopt;
    }
    Next = {&Block, Branch.getSuccessor(!Stays)};
  }
  if (Next->To == L->getHeader() && any_of(Results, [&](Instruction *Result) {
        return Values.count(Result) && isPastProducts(*Result);
      })) {
    Why = TooHighDegree;
    return std::nullopt;
  }
  return Next;
}

bool BitRun::runLoop(const Loop &Whole, ArrayRef<Instruction *> Read) {
  L = &Whole;
  Results = Read;
  for (BasicBlock *Block : L->blocks())
    Budget += (MaxIterations + 1) * Block->size();
  return run({L->getLoopPredecessor(), L->getHeader()}, Values, L) &&
         keepsResults();
}

std::optional<Match> BitRun::match(ArrayRef<Instruction *> Words) {
  Bits Output;
  for (Instruction *Word : Words.drop_back())
    append_range(Output, Values[Word]);
  append_range(
      Output,
      ArrayRef(Values[Words.back()]).take_front(usedBits(*Words.back(), L)));
  Why = {};
  std::vector<Part> Parts =
      Steps >= MinSteps ? fit(Gates, Output, Why) : std::vector<Part>();
  if (Parts.empty())
    return std::nullopt;
  // Shifts and rotations are linear modulo x^n or x^n + 1, and need no kernel.
  if (const KernelSpec &Spec = Parts.front().Spec;
      binary::weight(Spec.Modulus) <= 2 &&
      all_of(Spec.Terms, [](const Term &T) { return T.Factors.size() == 1; })) {
    Why = {};
    return std::nullopt;
  }
  return Match{SmallVector<Instruction *, 2>(Words), std::move(Parts), Inputs,
               L ? L->getStartLoc() : Words[0]->getDebugLoc()};
}

} // namespace modfold::binary
