#include "modfold/Target/Target.h"
#include "modfold/Support/Options.h"
#include "modfold/Target/X86.h"
#include "llvm/IR/Module.h"
#include "llvm/TargetParser/Triple.h"

using namespace llvm;

namespace modfold {

/// The last mention of a feature counts.
static bool hasFeature(const Function &F, StringRef Name) {
  SmallVector<StringRef, 128> Features;
  F.getFnAttribute("target-features").getValueAsString().split(Features, ',');
  for (StringRef Feature : reverse(Features))
    if (Feature.substr(1) == Name)
      return Feature.front() == '+';
  return false;
}

/// The assembly reaches its constants without a register, and MemorySanitizer
/// cannot see what it writes.
static bool suitsAssembly(const Function &F) {
  return hasFeature(F, "adx") && hasFeature(F, "bmi2") &&
         F.getParent()->getCodeModel() != CodeModel::Large &&
         !F.hasFnAttribute(Attribute::SanitizeMemory);
}

const Target &Target::of(const Function &F) {
  static const Target Portable32("portable", 32), Portable64("portable", 64);
  Triple Machine(F.getParent()->getTargetTriple());
  bool Tuned = options().Lowering == LoweringMode::Auto;
  if (Machine.getArch() == Triple::x86_64)
    return x86Target(Tuned && suitsAssembly(F));
  return Machine.isArch32Bit() || Machine.isArch16Bit() ? Portable32
                                                        : Portable64;
}

word::Program Target::represent(const Recipe &R) const {
  return fullRadix(R, WordBits, Order);
}

CompiledKernel compileKernel(const KernelSpec &Spec, const Target &T) {
  Recipe Plan = buildRecipe(Spec, T.limbBits());
  word::Program Code = T.represent(Plan);
  return {std::move(Plan), std::move(Code)};
}

} // namespace modfold
