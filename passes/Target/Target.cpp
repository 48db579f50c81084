#include "modfold/Target/Target.h"
#include "modfold/Kernel/ReducedRadix.h"
#include "modfold/Support/Functions.h"
#include "modfold/Support/Options.h"
#include "modfold/Target/AArch64.h"
#include "modfold/Target/ARM.h"
#include "modfold/Target/RISCV.h"
#include "modfold/Target/X86.h"
#include "llvm/IR/Module.h"
#include "llvm/TargetParser/ARMTargetParser.h"
#include "llvm/TargetParser/Triple.h"

using namespace llvm;

namespace modfold {

/// The assembly reaches its constants without a register, and MemorySanitizer
/// cannot see what it writes.
static bool suitsAssembly(const Function &F) {
  return hasFeature(F, "adx") && hasFeature(F, "bmi2") &&
         F.getParent()->getCodeModel() != CodeModel::Large &&
         !F.hasFnAttribute(Attribute::SanitizeMemory);
}

const Target &Target::of(const Function &F) {
  static const Target Portable32("portable", 32), Portable64("portable", 64);
  static const Target Reduced32("portable", 32, /*LimbBits=*/28),
      Reduced64("portable", 64, /*LimbBits=*/57);
  Triple Machine(F.getParent()->getTargetTriple());
  bool Tuned = options().Lowering == LoweringMode::Auto;
  bool Narrow = Machine.isArch32Bit() || Machine.isArch16Bit();
  if (Tuned && Machine.isRISCV64())
    return riscvTarget(options().Mac, options().Radix);
  if (options().Radix == RadixMode::Reduced)
    return Narrow ? Reduced32 : Reduced64;
  if (Tuned && Machine.isAArch64())
    return aarch64Target();
  if (Tuned && (Machine.isARM() || Machine.isThumb()) && hasFeature(F, "dsp") &&
      ARM::parseArchVersion(Machine.getArchName()) >= 7)
    return armTarget();
  if (Machine.getArch() == Triple::x86_64)
    return x86Target(Tuned && suitsAssembly(F));
  return Narrow ? Portable32 : Portable64;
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

word::Program Target::represent(const Recipe &R) const {
  return LimbBits < WordBits ? reducedRadix(R, WordBits, LimbBits)
                             : fullRadix(R, WordBits, Order);
}

CompiledKernel compileKernel(const KernelSpec &Spec, const Target &T) {
  Recipe Plan = buildRecipe(Spec, T.limbBits());
  word::Program Code = T.represent(Plan);
  return {std::move(Plan), std::move(Code)};
}

} // namespace modfold
