#include "modfold/IR/Modes.h"
#include "modfold/IR/Wide.h"
#include "llvm/IR/InstrTypes.h"

using namespace llvm;

namespace modfold {

static constexpr StringLiteral ModeAttribute = "modfold-mode",
                               PublicMark = "modfold.public";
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

bool isPublic(const Instruction &I) {
  return I.getMetadata(PublicMark) ||
         modeOf(*I.getFunction()) == Mode::VariableTime;
}

bool isQuickInLLVM(const Instruction &Division) {
  std::optional<BigInt> D = constantValue(Division.getOperand(1));
  return widthOf(&Division) <= 2 * NarrowBits && D && !D->isZero() &&
         is_contained({Instruction::UDiv, Instruction::URem},
                      Division.getOpcode()) &&
         Division.getDataLayout().isLegalInteger(NarrowBits) &&
         isPublic(Division) &&
         (BigInt::ones(NarrowBits) % (*D >> D->trailingZeros())).isZero();
}

void markPublic(Instruction &I) {
  I.setMetadata(PublicMark, MDNode::get(I.getContext(), {}));
}

} // namespace modfold
