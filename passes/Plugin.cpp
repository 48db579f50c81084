// Registers the passes with opt, and places them in Clang's and lld's
// pipelines.

#include "modfold/IR/Compat.h"
#include "modfold/IR/Modes.h"
#include "modfold/LinkTime.h"
#include "modfold/Pipeline.h"
#include "modfold/Prepare/Capture.h"
#include "modfold/Prepare/Passes.h"
#include "modfold/Target/Target.h"
#include "llvm/IR/Module.h"
#include "llvm/Passes/PassBuilder.h"
#include "llvm/Transforms/IPO/GlobalDCE.h"
#include "llvm/Transforms/IPO/GlobalOpt.h"
#include "llvm/Transforms/IPO/SCCP.h"
#include MODFOLD_PASS_PLUGIN_HEADER
#include "modfold/IR/Functions.h"
#include "modfold/IR/Operations.h"
#include "modfold/IR/SourceLines.h"
#include "modfold/Lower/Lower.h"
#include "modfold/Plugin.h"
#include "modfold/Prepare/Annotations.h"
#include "modfold/Prepare/Masks.h"
#include "modfold/Prepare/Nests/Nests.h"
#include "modfold/Prepare/Prepare.h"
#include "modfold/Prepare/Repair/Repair.h"
#include "modfold/Prepare/Repair/WriteBacks.h"
#include "modfold/Prepare/Secrets/Marks.h"

using namespace llvm;
using namespace modfold;

namespace {

/// Present from the early steps to the late ones, in a module that had wide
/// arithmetic in its source. LLVM also makes wide operations of narrow code.
constexpr StringLiteral Claim = "modfold.claimed";
/// Present from the start of an optimising compile step with -flto to its end.
constexpr StringLiteral BeforeLink = "modfold.before.link";

/// A link sees IR in which LLVM has made masks of its own.
struct Origin {
  bool IsSource = false;
};

struct EarlyPass : RequiredPass<EarlyPass> {
  static StringRef name() { return "modfold-early"; }
  PreservedAnalyses run(Module &M, ModuleAnalysisManager &AM) {
    for_each(M, breakDeadCycles);
    if (!checkTargetOptions(M))
      return PreservedAnalyses::all();
    bool HadCopies = chooseVersion(M, Version::Source);
    if (survey(M, AM) || HadCopies) {
      M.getOrInsertNamedMetadata(Claim);
      lasting<WriteBacks>(M, AM).restore();
      captureFields(M, AM);
    } else {
      separateModes(M);
      restoreVariables(M);
    }
    if (lasting<Origin>(M, AM).IsSource)
      hideMasks(M);
    return PreservedAnalyses::none();
  }
};

/// Inlining and InstCombine make new selects and masks, and new constants,
/// among them the lengths of byte loops.
struct RecapturePass : PassInfoMixin<RecapturePass> {
  static StringRef name() { return "modfold-recapture"; }
  PreservedAnalyses run(Function &F, FunctionAnalysisManager &AM) {
    bool Changed = foldMasks(F);
    if (F.getParent()->getNamedMetadata(Claim) && modeOf(F) != Mode::Off) {
      breakDeadCycles(F);
      Changed |= combineByteAccesses(F, AM);
      Changed |= keepRoundsRolled(F, AM);
      Changed |= capture(F);
    }
    return Changed ? PreservedAnalyses::none() : PreservedAnalyses::all();
  }
};

struct LatePass : RequiredPass<LatePass> {
  static StringRef name() { return "modfold-late"; }
  PreservedAnalyses run(Module &M, ModuleAnalysisManager &AM) {
    for_each(M, breakDeadCycles);
    NamedMDNode *Claimed = M.getNamedMetadata(Claim);
    bool IsBeforeLink = M.getNamedMetadata(BeforeLink);
    // With -ffat-lto-objects this pass runs again, for the machine code.
    if (!Claimed && chooseVersion(M, Version::Lowered))
      return PreservedAnalyses::none();
    // LLVM also makes wide operations of narrow code, which are its own affair.
    if (!Claimed && !hasFieldWords(M))
      return sealMasks(M, IsBeforeLink) ? PreservedAnalyses::none()
                                        : PreservedAnalyses::all();
    if (Claimed)
      Claimed->eraseFromParent();
    else
      captureFields(M, AM);
    // What is to be proved must exist in one version only.
    if (IsBeforeLink && !hasMarks(M))
      addLoweredCopies(M, AM);
    else
      runLatePasses(M, AM);
    return PreservedAnalyses::none();
  }
};

/// No link runs this pass, and Clang sets the flag only with -flto.
struct StartPass : RequiredPass<StartPass> {
  static StringRef name() { return "modfold-start"; }
  PreservedAnalyses run(Module &M, ModuleAnalysisManager &AM) {
    lasting<Origin>(M, AM).IsSource = true;
    if (Optimises && M.getModuleFlag("EnableSplitLTOUnit"))
      M.getOrInsertNamedMetadata(BeforeLink);
    lasting<WriteBacks>(M, AM).note(M);
    if (readMarks(M, lasting<Diagnostics>(M, AM)))
      return PreservedAnalyses::none();
    dropUnwantedLines(M);
    return PreservedAnalyses::all();
  }
  template <typename Names> void printPipeline(raw_ostream &OS, Names) {
    OS << name() << (Optimises ? "" : "<O0>");
  }
  bool Optimises = true;
};

struct EndPass : RequiredPass<EndPass> {
  static StringRef name() { return "modfold-end"; }
  PreservedAnalyses run(Module &M, ModuleAnalysisManager &AM) {
    if (NamedMDNode *Marker = M.getNamedMetadata(BeforeLink)) {
      Marker->eraseFromParent();
      release(M);
      defineKernels(M);
      freshAnalyses(M, AM);
    }
    finish(M, AM);
    return PreservedAnalyses::none();
  }
};

/// A full LTO link has no hook between its inliner and its vectorisers, so the
/// plugin brings an inliner of its own.
struct FullLinkPass : RequiredPass<FullLinkPass> {
  ModulePassManager Rest;
  OptimizationLevel Level;
  static std::string nameAt(OptimizationLevel Level) {
    return std::string("modfold-link<O") +
           (Level.getSizeLevel() ? " sz"[Level.getSizeLevel()]
                                 : "0123"[Level.getSpeedupLevel()]) +
           ">";
  }
  template <typename Names> void printPipeline(raw_ostream &OS, Names) {
    OS << nameAt(Level);
  }
  FullLinkPass(PassBuilder &PB, OptimizationLevel Level) : Level(Level) {
    if (Level != OptimizationLevel::O0) {
      Rest.addPass(IPSCCPPass());
      Rest.addPass(GlobalOptPass());
      Rest.addPass(PB.buildInlinerPipeline(Level, ThinOrFullLTOPhase::None));
    }
    Rest.addPass(GlobalDCEPass());
    Rest.addPass(LatePass());
  }
  PreservedAnalyses run(Module &M, ModuleAnalysisManager &AM) {
    AM.invalidate(M, EarlyPass().run(M, AM));
    if (!M.getNamedMetadata(Claim))
      return PreservedAnalyses::all();
    Rest.run(M, AM);
    // LLVM's own inliner is still to come, and would take their choices out of
    // the reach of modfold-harden.
    for (Function &F : M)
      if (isWordArithmetic(F)) {
        F.removeFnAttr(Attribute::AlwaysInline);
        F.addFnAttr(Attribute::NoInline);
      }
    return PreservedAnalyses::none();
  }
};

template <typename Pass, typename Manager>
bool parse(StringRef Name, Manager &PM) {
  if (Name == Pass::name())
    PM.addPass(Pass());
  return Name == Pass::name();
}

bool isWorthRunning(StringRef Pass, const Any &IR) {
  const auto *F = any_cast<const Function *>(&IR);
  return !(F && Pass == "SLPVectorizerPass" && (*F)->hasFnAttribute(SkipsSLP));
}

/// With both -fplugin and -fpass-plugin, Clang asks twice.
bool isFirstRequest(PassBuilder &PB) {
  // The builder owns the token, since a later one may get the same address.
  static thread_local std::weak_ptr<PassBuilder *> Served;
  if (std::shared_ptr<PassBuilder *> Last = Served.lock(); Last && *Last == &PB)
    return false;
  auto Token = std::make_shared<PassBuilder *>(&PB);
  Served = Token;
  PB.registerPipelineStartEPCallback([Token](auto &&...) {});
  return true;
}

} // namespace

void modfold::registerPasses(PassBuilder &PB) {
  if (!isFirstRequest(PB))
    return;
  PB.registerAnalysisRegistrationCallback(registerAnalyses);
  if (PassInstrumentationCallbacks *Callbacks =
          PB.getPassInstrumentationCallbacks()) {
    registerNames(*Callbacks);
    Callbacks->registerShouldRunOptionalPassCallback(isWorthRunning);
  }
  PB.registerPipelineParsingCallback(
      [&PB](StringRef Name, ModulePassManager &PM,
            ArrayRef<PassBuilder::PipelineElement>) {
        using O = OptimizationLevel;
        for (O Level : {O::O0, O::O1, O::O2, O::O3, O::Os, O::Oz})
          if (Name == FullLinkPass::nameAt(Level)) {
            PM.addPass(FullLinkPass(PB, Level));
            return true;
          }
        if (Name == (StartPass::name() + "<O0>").str()) {
          PM.addPass(StartPass{{}, /*Optimises=*/false});
          return true;
        }
        return addNamedPass(Name, PM) || parse<EarlyPass>(Name, PM) ||
               parse<LatePass>(Name, PM) || parse<StartPass>(Name, PM) ||
               parse<EndPass>(Name, PM) || parse<HardenPass>(Name, PM);
      });
  PB.registerPipelineParsingCallback(
      [](StringRef Name, FunctionPassManager &PM,
         ArrayRef<PassBuilder::PipelineElement>) {
        return parse<RecapturePass>(Name, PM);
      });
  PB.registerPipelineEarlySimplificationEPCallback(
      [](ModulePassManager &PM, auto...) { PM.addPass(EarlyPass()); });
  PB.registerPeepholeEPCallback(
      [](FunctionPassManager &PM, auto...) { PM.addPass(RecapturePass()); });
  PB.registerOptimizerEarlyEPCallback(
      [](ModulePassManager &PM, auto...) { PM.addPass(LatePass()); });

  PB.registerPipelineStartEPCallback(
      [](ModulePassManager &PM, OptimizationLevel Level) {
        PM.addPass(StartPass{{}, Level != OptimizationLevel::O0});
      });
  auto AddEnd = [](ModulePassManager &PM, auto...) { PM.addPass(EndPass()); };
  PB.registerOptimizerLastEPCallback(AddEnd);
  PB.registerFullLinkTimeOptimizationLastEPCallback(AddEnd);
  PB.registerFullLinkTimeOptimizationEarlyEPCallback(
      [&PB](ModulePassManager &PM, OptimizationLevel Level) {
        PM.addPass(FullLinkPass(PB, Level));
      });
}

extern "C" [[gnu::visibility("default")]] PassPluginLibraryInfo
llvmGetPassPluginInfo() {
  noteEntry();
  return {LLVM_PLUGIN_API_VERSION, "ModFold", LLVM_VERSION_STRING,
          registerPasses};
}
