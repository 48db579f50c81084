#include "modfold/IR/Processor.h"
#include "modfold/IR/Options.h"
#include "llvm/IR/Module.h"
#include "llvm/TargetParser/Triple.h"
#include "llvm/TargetParser/X86TargetParser.h"

using namespace llvm;

namespace modfold {

SmallVector<StringRef> featuresOf(const Function &F) {
  SmallVector<StringRef> Features;
  F.getFnAttribute("target-features")
      .getValueAsString()
      .split(Features, ',', -1, /*KeepEmpty=*/false);
  return Features;
}

/// Clang lists all the features, but opt and rustc may name only a processor.
static StringMap<bool> resolveFeatures(const Function &F, StringRef Processor) {
  bool IsX86 = Triple(F.getParent()->getTargetTriple()).isX86();
  StringMap<bool> Enabled;
  auto Set = [&](StringRef Name, bool IsOn) {
    Enabled[Name] = IsOn;
    if (IsX86)
      X86::updateImpliedFeatures(Name, IsOn, Enabled);
  };
  SmallVector<StringRef> Usual;
  if (IsX86 && X86::parseArchX86(Processor) != X86::CK_None)
    X86::getFeaturesForCPU(Processor, Usual);
  for (StringRef Name : Usual)
    Set(Name, true);
  for (StringRef Feature : featuresOf(F))
    Set(Feature.substr(1), Feature.front() == '+');
  return Enabled;
}

bool hasFeature(const Function &F, StringRef Name) {
  static thread_local StringMap<StringMap<bool>> Resolved;
  StringRef Processor = F.getFnAttribute("target-cpu").getValueAsString();
  auto [Known, IsNew] = Resolved.try_emplace(
      (Triple(F.getParent()->getTargetTriple()).getArchName() + " " +
       Processor + " " + F.getFnAttribute("target-features").getValueAsString())
          .str());
  if (IsNew)
    Known->second = resolveFeatures(F, Processor);
  return Known->second.lookup(Name);
}

bool hasVectorRegisters(const Function &F) {
  auto IsStreaming = [](Attribute A) {
    return A.isStringAttribute() &&
           A.getKindAsString().starts_with("aarch64_pstate_sm");
  };
  return (hasFeature(F, "sse2") || hasFeature(F, "avx512ifma") ||
          hasFeature(F, "neon")) &&
         !hasFeature(F, "soft-float") &&
         !F.hasFnAttribute(Attribute::NoImplicitFloat) &&
         !F.getFnAttribute("use-soft-float").getValueAsBool() &&
         none_of(F.getAttributes().getFnAttrs(), IsStreaming);
}

bool mayUseVectors(const Function &F) {
  return options().Vectorize && options().Lowering == LoweringMode::Auto &&
         hasVectorRegisters(F) && F.getDataLayout().isLegalInteger(64);
}

bool mayUseIFMA(const Function &F) {
  return mayUseVectors(F) && hasFeature(F, "avx512ifma") &&
         !is_contained(featuresOf(F), "-evex512");
}

} // namespace modfold
