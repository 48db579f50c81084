// Chooses each function's target, and knows which of them are constant time.

#include "modfold/IR/Modes.h"
#include "modfold/IR/Processor.h"
#include "modfold/IR/Wide.h"
#include "modfold/Kernel/BuildRecipe.h"
#include "modfold/Kernel/ReducedRadix.h"
#include "modfold/Target/Targets.h"
#include "llvm/IR/Instructions.h"
#include "llvm/IR/Module.h"
#include "llvm/IR/Operator.h"
#include "llvm/IR/PatternMatch.h"
#include "llvm/TargetParser/ARMTargetParser.h"
#include "llvm/TargetParser/Triple.h"

using namespace llvm;
using namespace llvm::PatternMatch;

namespace modfold {

/// The assembly reaches its constants without a register, which a far or tagged
/// address needs. MemorySanitizer cannot see what it writes.
static bool suitsAssembly(const Function &F) {
  return hasFeature(F, "adx") && hasFeature(F, "bmi2") &&
         F.getParent()->getCodeModel() != CodeModel::Large &&
         !hasFeature(F, "tagged-globals") &&
         !F.hasFnAttribute(Attribute::SanitizeMemory) &&
         none_of(featuresOf(F), [](StringRef Feature) {
           return Feature.starts_with("+reserve-");
         });
}

static bool movesLocals(const Function &F) {
  return F.hasFnAttribute(Attribute::SanitizeAddress) ||
         F.hasFnAttribute(Attribute::SanitizeHWAddress) ||
         F.hasFnAttribute(Attribute::SafeStack) || F.isPresplitCoroutine();
}

/// IR that names no features gets them later, from the back end's options.
static bool hasMultiplier(const Triple &Machine, const Function &F) {
  return Machine.isRISCV() && (hasFeature(F, "m") || hasFeature(F, "zmmul") ||
                               !F.hasFnAttribute("target-features"));
}

static bool hasUMAAL(const Triple &Machine, const Function &F) {
  return (Machine.isARM() || Machine.isThumb()) && hasFeature(F, "dsp") &&
         ARM::parseArchVersion(Machine.getArchName()) >= 7;
}

static bool isThumb1(const Triple &Machine) {
  return is_contained({Triple::ARMSubArch_v6m, Triple::ARMSubArch_v8m_baseline},
                      Machine.getSubArch());
}

namespace {

/// For a back end with no ordinary stack, calls or 32-bit registers.
struct Unsupported : Target {
  Unsupported() : Target("unsupported", 32) {}
  bool canLower() const override { return false; }
};

} // namespace

const Target &Target::of(const Function &F) {
  static const Target Reduced32("portable",
                                {32, /*LimbBits=*/28, WithoutFlags}),
      Reduced64("portable", {64, /*LimbBits=*/57, WithoutFlags});
  static const Unsupported LeftToLLVM;

  Triple Machine(F.getParent()->getTargetTriple());
  if (Machine.isArch16Bit() || Machine.isBPF() || Machine.isSPIR() ||
      Machine.isSPIRV() || Machine.isDXIL() ||
      Machine.getArch() == Triple::r600)
    return LeftToLLVM;
  if (Machine.isNVPTX())
    return nvptxTarget(F.getFnAttribute("target-cpu").getValueAsString());
  if (Machine.isAMDGCN())
    return amdgpuTarget();

  bool Tuned = options().Lowering == LoweringMode::Auto;
  bool Narrow = Machine.isArch32Bit();
  if (Tuned && Machine.isRISCV64() && hasMultiplier(Machine, F))
    return riscvTarget(options().Mac, options().Radix);
  if (options().Radix == RadixMode::Reduced)
    return Narrow ? Reduced32 : Reduced64;
  if (Tuned && Machine.isAArch64())
    return aarch64Target();
  if (Tuned && hasUMAAL(Machine, F))
    return armTarget();
  if (Tuned && isThumb1(Machine))
    return thumb1Target();
  if (Machine.getArch() == Triple::x86_64)
    return Tuned && suitsAssembly(F) ? adxTarget(movesLocals(F)) : x86Target();
  return portableTarget(Narrow ? 32 : 64);
}

bool keepsConstantTime(const Function &F) {
  // Each of these has its traces compared by the tests. IR without a triple is
  // for no processor yet.
  Triple Machine(F.getParent()->getTargetTriple());
  return Machine.getArch() == Triple::x86_64 || Machine.isAArch64() ||
         hasUMAAL(Machine, F) || hasMultiplier(Machine, F) ||
         &Target::of(F) == &thumb1Target() || Machine.str().empty();
}

bool getsRepairs(const Function &F) {
  return modeOf(F) == Mode::ConstantTime && keepsConstantTime(F) &&
         options().Repair;
}

void checkConstantTime(const Function &F, Diagnostics &Report) {
  Triple Machine(F.getParent()->getTargetTriple());
  if (modeOf(F) == Mode::ConstantTime && !keepsConstantTime(F))
    Report.fallback(F.getContext(),
                    "constant time is not known to hold on " + Machine.str() +
                        " with these features and options; if the code has no "
                        "secrets, compile with -modfold-variable-time");
}

/// Whether the back end has no high product for the lanes of \p Ty.
static bool dividesLanes(const Function &F, VectorType *Ty) {
  bool AreLong = Ty->getScalarSizeInBits() > 32;
  if (Triple(F.getParent()->getTargetTriple()).isRISCV() &&
      hasFeature(F, "zve32x"))
    return AreLong && !hasFeature(F, "v");
  // Helium holds any pair in long lanes.
  const Target &T = Target::of(F);
  return !T.multipliesPairs() ||
         (T.wordBits() < NarrowBits &&
          (AreLong || Ty->getElementCount().getKnownMinValue() <= 2));
}

/// LLVM makes one division of several that differ only in their constants.
static bool isChoiceOfConstants(const Value *Divisor, unsigned Depth = 8) {
  if (const auto *Select = dyn_cast<SelectInst>(Divisor))
    return Depth && isChoiceOfConstants(Select->getTrueValue(), Depth - 1) &&
           isChoiceOfConstants(Select->getFalseValue(), Depth - 1);
  return !constantValue(Divisor).value_or(0).isZero();
}

bool isLeftToDivide(const Instruction &I) {
  const Function &F = *I.getFunction();
  if (!I.isIntDivRem() || I.getType()->getScalarSizeInBits() > NarrowBits ||
      isPublic(I) || !keepsConstantTime(F))
    return false;
  bool NeverMultiplies = F.hasOptNone() || F.hasMinSize();
  if (auto *Lanes = dyn_cast<VectorType>(I.getType()))
    return match(I.getOperand(1), m_CheckedInt([](const APInt &Divisor) {
                   return !Divisor.isZero();
                 })) &&
           (NeverMultiplies || dividesLanes(F, Lanes));
  if (isa<SelectInst>(I.getOperand(1)))
    return isChoiceOfConstants(I.getOperand(1));
  const Target &T = Target::of(F);
  // On AArch64, LLVM keeps a long constant in a register, and forgets its
  // value.
  bool IsHoisted = Triple(F.getParent()->getTargetTriple()).isAArch64() &&
                   widthOf(&I) > 32 &&
                   constantValue(I.getOperand(1)).value_or(0).bits() > 16;
  return isChoiceOfConstants(I.getOperand(1)) &&
         (NeverMultiplies || IsHoisted ||
          (widthOf(&I) > T.wordBits() || !T.multipliesPairs()));
}

bool mayBranchOnShortWords(const Instruction &I) {
  const Target &T = Target::of(*I.getFunction());
  if (T.wordBits() >= NarrowBits || !I.getNumOperands() ||
      !I.getOperand(0)->getType()->isIntegerTy() || isWide(I.getOperand(0)))
    return false;
  unsigned Bits = widthOf(I.getOperand(0));
  if (isa<ICmpInst>(I))
    return Bits > 1 && !all_of(I.users(), IsaPred<BranchInst>);
  if (Value *Amount;
      match(&I, m_CombineOr(m_FShl(m_Value(), m_Value(), m_Value(Amount)),
                            m_FShr(m_Value(), m_Value(), m_Value(Amount)))))
    return Bits > T.wordBits() && !isa<Constant>(Amount);
  return Bits > T.wordBits() &&
         (I.isShift() ? !isa<Constant>(I.getOperand(1))
                      : isa<MulOperator>(I) && !T.multipliesPairs());
}

bool isDividedByLLVM(const Instruction &Division) {
  return isPublic(Division) &&
         Division.getType()->getIntegerBitWidth() <=
             2 * Target::of(*Division.getFunction()).wordBits();
}

bool checkTargetOptions(Module &M) {
  Options O = options();
  if (O.Mac == RISCVMac::None)
    return true;
  const Triple &Machine = Triple(M.getTargetTriple());
  RadixMode Other =
      O.Mac == RISCVMac::Full ? RadixMode::Reduced : RadixMode::Full;
  if (!Machine.isRISCV64())
    M.getContext().emitError(
        "-modfold-riscv-mac needs a riscv64 target, not '" + Machine.str() +
        "'");
  else if (O.Radix == Other)
    M.getContext().emitError(
        "-modfold-riscv-mac and -modfold-radix ask for different radixes");
  return Machine.isRISCV64() && O.Radix != Other;
}

} // namespace modfold
