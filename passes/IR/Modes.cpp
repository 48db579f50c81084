#include "modfold/IR/Modes.h"
#include "modfold/IR/Wide.h"
#include "llvm/IR/InstrTypes.h"

using namespace llvm;

namespace modfold {

static constexpr StringLiteral ModeAttribute = "modfold-mode";
static constexpr StringLiteral ModeNames[] = {"constant-time", "variable-time",
                                              "off"};

Mode modeOf(const Function &F) {
  const auto *Found =
      find(ModeNames, F.getFnAttribute(ModeAttribute).getValueAsString());
  return Found == std::end(ModeNames) ? Mode::ConstantTime
                                      : Mode(Found - ModeNames);
}

bool hasMode(const Function &F) { return F.hasFnAttribute(ModeAttribute); }

void setMode(Function &F, Mode New) {
  F.addFnAttr(ModeAttribute, ModeNames[unsigned(New)]);
}

bool isCalledFromOff(const Function &F) {
  return any_of(F.users(), [](const User *U) {
    const auto *Call = dyn_cast<CallBase>(U);
    return Call && modeOf(*Call->getFunction()) == Mode::Off;
  });
}

bool isGuarded(const Instruction &I) {
  return isWide(&I) ||
         (I.getType()->isIntegerTy() && widthOf(&I) > 1 &&
          widthOf(&I) <= NarrowBits && isWordArithmetic(*I.getFunction()));
}

bool isPublic(const Instruction &I) {
  return I.getMetadata(PublicMark) ||
         modeOf(*I.getFunction()) == Mode::VariableTime;
}

bool isQuickInLLVM(const Instruction &Division) {
  const DataLayout &DL = Division.getDataLayout();
  if (widthOf(&Division) > 2 * NarrowBits || !DL.isLegalInteger(NarrowBits) ||
      !isPublic(Division))
    return false;
  std::optional<BigInt> D = constantValue(Division.getOperand(1));
  if (!D || D->isZero())
    return activeBits(Division.getOperand(1), DL) <= NarrowBits;
  // A dense word with no spare bit takes two products for one divide
  // instruction. Where 2^64 leaves 1, LLVM just adds the two words.
  bool IsUnsigned = is_contained({Instruction::UDiv, Instruction::URem},
                                 Division.getOpcode());
  return (D->bits() > NarrowBits - 2 && D->bits() <= NarrowBits &&
          obstacle(Strategy::Crandall, *D) &&
          obstacle(Strategy::Solinas, *D)) ||
         (IsUnsigned &&
          (BigInt::ones(NarrowBits) % (*D >> D->trailingZeros())).isZero());
}

void markPublic(Instruction &I) {
  I.setMetadata(PublicMark, MDNode::get(I.getContext(), {}));
}

} // namespace modfold
