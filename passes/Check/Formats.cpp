// The verifier of ring IR. Around a loop, it is an induction: a channel's
// outputs are in a format because all its inputs are.

#include "modfold/Check/Rewrite.h"
#include "modfold/IR/Modes.h"
#include "modfold/IR/Pass.h"
#include "modfold/IR/Processor.h"
#include "modfold/IR/Wide.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/PatternMatch.h"

using namespace llvm;
using namespace llvm::PatternMatch;

namespace modfold::check {

FormatChecker::FormatChecker(const Channels &Flow, const Rewrite *Change)
    : Flow(Flow), Change(Change) {
  if (!Change)
    return;
  Allowed.insert(Change->New.begin(), Change->New.end());
  for (Value *V : Change->Old)
    if (const Channel *C = Flow.behind(V); C && !C->isRegister())
      Allowed.insert(V);
}

/// The R of loops depends on the modulus's length and on the processor.
static bool haveSameR(const CallInst &A, const CallInst &B) {
  const RingOp &Op = *ringOp(&A);
  if (Op.RBits != ringOp(&B)->RBits)
    return false;
  return (!Op.ModulusBits && !ringOp(&B)->ModulusBits) ||
         (ringModulus(A) == ringModulus(B) &&
          (Op.RBits ||
           mayUseIFMA(*A.getFunction()) == mayUseIFMA(*B.getFunction())));
}

Flaw FormatChecker::check(CallInst &Call) {
  const RingOp &Op = *ringOp(&Call);
  Reader = &Call;
  if (Op.Is == RingOp::Leave &&
      (Op.Operands[0].Scale || !Op.least().contains(Op.Operands[0])))
    return "a value leaves the ring without being the least residue";
  if (Op.Is == RingOp::Enter)
    return std::nullopt;
  for (auto [Operand, Wanted] : zip(Call.args(), Op.Operands))
    Pending.emplace_back(Operand, Wanted);
  while (!Pending.empty()) {
    auto [V, Wanted] = std::move(Pending.back());
    Pending.pop_back();
    if (Flaw Found = visit(V, std::move(Wanted))) {
      Pending.clear();
      return Found;
    }
  }
  return std::nullopt;
}

std::optional<int> FormatChecker::scaleOf(const Value *Leader) const {
  auto Found = Seen.find(Leader);
  return Found == Seen.end() ? std::nullopt
                             : std::optional(Found->second[0].Scale);
}

/// The operands of which \p V is one, or has lanes. Empty if it computes.
static SmallVector<Value *, 2> choicesOf(Value *V) {
  if (!isa<PHINode, SelectInst, ShuffleVectorInst, InsertElementInst,
           ExtractElementInst>(V))
    return {};
  SmallVector<Value *, 2> Choices(
      drop_begin(cast<User>(V)->operand_values(), isa<SelectInst>(V)));
  Choices.pop_back_n(isa<InsertElementInst, ExtractElementInst>(V));
  return Choices;
}

static Flaw require(bool Fits) {
  return Fits ? std::nullopt
              : Flaw("an operand may pass the bound of its format");
}

Flaw FormatChecker::visit(Value *V, Format Wanted) {
  auto Follow = [&](Value *Source, Format Needed) {
    Pending.emplace_back(Source, std::move(Needed));
    return std::nullopt;
  };
  auto *I = dyn_cast<Instruction>(V);
  if (isa<UndefValue>(V))
    return std::nullopt;
  if (std::optional<BigInt> Known = constantValue(V))
    return require(Wanted.contains({*Known}));
  if (auto *Ty = dyn_cast<FixedVectorType>(V->getType());
      Ty && isa<Constant>(V)) {
    for (unsigned Lane = 0; Lane < Ty->getNumElements(); ++Lane)
      Follow(cast<Constant>(V)->getAggregateElement(Lane), Wanted);
    return std::nullopt;
  }

  // Outside a region, a plain sum takes any integers that fit.
  if (!Change && !Wanted.Scale && ringOp(Reader)->Method == Strategy::Plain &&
      Wanted.Max >= BigInt::ones(activeBits(V, Reader->getDataLayout())))
    return std::nullopt;
  if (Change && !Allowed.contains(V))
    return "an operand does not come from its region";
  if (const RingOp *Op = ringOp(V)) {
    if (Op->Result.Scale != Wanted.Scale ||
        (Wanted.Scale && !haveSameR(*cast<CallInst>(V), *Reader)))
      return "an operand is held at another scale than its user expects";
    return require(Wanted.contains(Op->Is == RingOp::Enter ? Op->Operands[0]
                                                           : Op->Result));
  }
  if (const APInt *Mask;
      !Change && match(V, m_And(m_Value(), m_LowBitMask(Mask)))) {
    Wanted.Max = std::min(Wanted.Max, BigInt::fromUnsigned(*Mask));
    return Follow(I->getOperand(0), Wanted);
  }
  if (isa<ZExtInst, TruncInst, FreezeInst>(V) && I->getType()->isIntegerTy()) {
    // A truncation must lose nothing.
    if (isa<TruncInst>(V))
      Wanted.Max = std::min(Wanted.Max, BigInt::ones(widthOf(V)));
    return Follow(I->getOperand(0), Wanted);
  }
  if (const Channel *C = Flow.behind(V); C || !choicesOf(V).empty())
    return visitChannel(C ? C->leader() : V, Wanted);
  // Only IR that was written by hand has an integer that did not enter.
  return require(!Change && !Wanted.Scale);
}

Flaw FormatChecker::visitChannel(Value *Leader, const Format &Wanted) {
  if (Wanted.Scale &&
      !haveSameR(*FirstReader.try_emplace(Leader, Reader).first->second,
                 *Reader))
    return "the users of a value disagree on R";
  for (const Format &Known : Seen[Leader]) {
    if (Wanted.Scale != Known.Scale)
      return "the users of a value disagree on its scale";
    if (Wanted.contains(Known))
      return std::nullopt;
  }
  Seen[Leader].push_back(Wanted);
  if (SmallVector<Value *, 2> Choices = choicesOf(Leader); !Choices.empty()) {
    for (Value *Input : Choices)
      Pending.emplace_back(Input, Wanted);
    return std::nullopt;
  }

  const Channel &C = *Flow.behind(Leader);
  for (Use *Input : C.Inputs)
    Pending.emplace_back(Change ? Change->valueOf(*Input) : Input->get(),
                         Wanted);
  if (!C.Memory)
    return std::nullopt;
  std::vector<BigInt> Table =
      Change ? Change->Tables.lookup(C.Memory) : std::vector<BigInt>();
  for (unsigned Index = Table.size(); Index < C.Memory->Initial.size(); ++Index)
    Table.push_back(initialValue(*C.Memory, Index));
  return require(all_of(Table, [&](const BigInt &X) {
    return !X.isNegative() && X.bits() <= widthOf(Leader) &&
           Wanted.contains({X});
  }));
}

bool verifyRingOps(Module &M, ModuleAnalysisManager &AM) {
  if (!hasRingOps(M))
    return true;
  FormatChecker Formats(AM.getResult<ChannelAnalysis>(M), nullptr);
  bool IsValid = true;
  for (Function &F : functionsOf(M))
    for (Instruction &I : instructions(F))
      // Without a plan every value is the least residue, whatever is done to
      // it.
      if (const RingOp *Op = ringOp(&I);
          Op && Op->Planned && !isBinaryKernel(&I))
        if (Flaw Found = Formats.check(cast<CallInst>(I))) {
          lasting<Diagnostics>(M, AM).error(I, "invalid ring IR: " + *Found);
          IsValid = false;
        }
  return IsValid;
}

} // namespace modfold::check
