// Registers the passes with opt, and places them in Clang's and lld's
// pipelines.

#include "modfold/IR/Compat.h"
#include "modfold/IR/Modes.h"
#include "modfold/LinkTime.h"
#include "modfold/Pipeline.h"
#include "modfold/Prepare/Capture.h"
#include "modfold/Prepare/Idioms/Bytes.h"
#include "modfold/Target/Target.h"
#include "llvm/IR/Module.h"
#include "llvm/Passes/PassBuilder.h"
#include "llvm/Transforms/IPO/GlobalDCE.h"
#include "llvm/Transforms/IPO/GlobalOpt.h"
#include "llvm/Transforms/IPO/SCCP.h"
#include MODFOLD_PASS_PLUGIN_HEADER

using namespace llvm;
using namespace modfold;

namespace {

using Step = void (*)(Module &, ModuleAnalysisManager &);

/// Present from the early steps to the late ones, in a module that had wide
/// arithmetic in its source. LLVM also makes wide operations of narrow code.
constexpr StringLiteral Claim = "modfold.claimed";
/// Present from the start of an optimising compile step with -flto to its end.
constexpr StringLiteral BeforeLink = "modfold.before.link";

struct ModFoldPass : PassInfoMixin<ModFoldPass> {
  StringRef Name;
  Step Body;
  ModFoldPass(StringRef Name, Step Body) : Name(Name), Body(Body) {}
  template <typename Names> void printPipeline(raw_ostream &OS, Names) {
    OS << Name;
  }
  static bool isRequired() { return true; }
  PreservedAnalyses run(Module &M, ModuleAnalysisManager &AM) {
    if (!checkTargetOptions(M) || !hasWideArithmetic(M))
      return PreservedAnalyses::all();
    Body(M, AM);
    return PreservedAnalyses::none();
  }
};

struct ModFoldEarlyPass : PassInfoMixin<ModFoldEarlyPass> {
  static StringRef name() { return "modfold-early"; }
  static bool isRequired() { return true; }
  PreservedAnalyses run(Module &M, ModuleAnalysisManager &AM) {
    if (!checkTargetOptions(M) ||
        (!chooseVersion(M, Version::Source) && !hasWideArithmetic(M)))
      return PreservedAnalyses::all();
    M.getOrInsertNamedMetadata(Claim);
    runEarlySteps(M, AM);
    return PreservedAnalyses::none();
  }
};

/// Inlining and InstCombine make new selects and masks, and new constants,
/// among them the lengths of byte loops.
struct ModFoldCapturePass : PassInfoMixin<ModFoldCapturePass> {
  static StringRef name() { return "modfold-recapture"; }
  PreservedAnalyses run(Function &F, FunctionAnalysisManager &AM) {
    if (!F.getParent()->getNamedMetadata(Claim) || modeOf(F) == Mode::Off)
      return PreservedAnalyses::all();
    bool Combined = combineByteAccesses(F, AM);
    return capture(F) || Combined ? PreservedAnalyses::none()
                                  : PreservedAnalyses::all();
  }
};

struct ModFoldLatePass : PassInfoMixin<ModFoldLatePass> {
  static StringRef name() { return "modfold-late"; }
  static bool isRequired() { return true; }
  PreservedAnalyses run(Module &M, ModuleAnalysisManager &AM) {
    NamedMDNode *Claimed = M.getNamedMetadata(Claim);
    // With -ffat-lto-objects this pass runs again, for the machine code.
    if (!Claimed)
      return chooseVersion(M, Version::Lowered) ? PreservedAnalyses::none()
                                                : PreservedAnalyses::all();
    Claimed->eraseFromParent();
    if (M.getNamedMetadata(BeforeLink))
      addLoweredCopies(M, AM);
    else
      runLateSteps(M, AM);
    return PreservedAnalyses::none();
  }
};

/// No link runs this pass, and Clang sets the flag only with -flto.
struct ModFoldStartPass : PassInfoMixin<ModFoldStartPass> {
  static StringRef name() { return "modfold-start"; }
  PreservedAnalyses run(Module &M, ModuleAnalysisManager &) {
    if (M.getModuleFlag("EnableSplitLTOUnit"))
      M.getOrInsertNamedMetadata(BeforeLink);
    return PreservedAnalyses::all();
  }
};

struct ModFoldEndPass : PassInfoMixin<ModFoldEndPass> {
  static StringRef name() { return "modfold-end"; }
  static bool isRequired() { return true; }
  PreservedAnalyses run(Module &M, ModuleAnalysisManager &) {
    NamedMDNode *Marker = M.getNamedMetadata(BeforeLink);
    if (!Marker)
      return PreservedAnalyses::all();
    Marker->eraseFromParent();
    return release(M) ? PreservedAnalyses::none() : PreservedAnalyses::all();
  }
};

/// A full LTO link has no hook between its inliner and its vectorisers, so the
/// plugin brings an inliner of its own.
struct ModFoldFullLinkPass : PassInfoMixin<ModFoldFullLinkPass> {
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
  ModFoldFullLinkPass(PassBuilder &PB, OptimizationLevel Level) : Level(Level) {
    if (Level != OptimizationLevel::O0) {
      Rest.addPass(IPSCCPPass());
      Rest.addPass(GlobalOptPass());
      Rest.addPass(PB.buildInlinerPipeline(Level, ThinOrFullLTOPhase::None));
    }
    Rest.addPass(GlobalDCEPass());
    Rest.addPass(ModFoldLatePass());
  }
  static bool isRequired() { return true; }
  PreservedAnalyses run(Module &M, ModuleAnalysisManager &AM) {
    AM.invalidate(M, ModFoldEarlyPass().run(M, AM));
    return M.getNamedMetadata(Claim) ? Rest.run(M, AM)
                                     : PreservedAnalyses::all();
  }
};

void runAllSteps(Module &M, ModuleAnalysisManager &AM) {
  runEarlySteps(M, AM);
  runLateSteps(M, AM);
}

template <Strategy Method> void runOnly(Module &M, ModuleAnalysisManager &AM) {
  runStrategy(M, AM, Method);
}

constexpr std::pair<StringLiteral, Step> NamedPasses[] = {
    {"modfold", runAllSteps},
    {"modfold-lift", runLift},
    {"modfold-vectorize", runVectorize},
    {"modfold-dynamic", runDynamic},
    {"modfold-lower", runLowering},
    {"incomplete-reduction", runIncompleteReduction},
    {"crandall-reduction", runOnly<Strategy::Crandall>},
    {"solinas-reduction", runOnly<Strategy::Solinas>},
    {"montgomery-reduction", runOnly<Strategy::Montgomery>},
    {"barrett-reduction", runOnly<Strategy::Barrett>},
    {"print<reduction-analysis>", printReductionStates},
    {"dot<reduction-analysis>", printReductionGraphs},
};

template <typename Pass, typename Manager>
bool parse(StringRef Name, Manager &PM) {
  if (Name == Pass::name())
    PM.addPass(Pass());
  return Name == Pass::name();
}

void registerCallbacks(PassBuilder &PB) {
  PB.registerPipelineParsingCallback(
      [&PB](StringRef Name, ModulePassManager &PM,
            ArrayRef<PassBuilder::PipelineElement>) {
        using O = OptimizationLevel;
        for (O Level : {O::O0, O::O1, O::O2, O::O3, O::Os, O::Oz})
          if (Name == ModFoldFullLinkPass::nameAt(Level)) {
            PM.addPass(ModFoldFullLinkPass(PB, Level));
            return true;
          }
        for (auto [PassName, Body] : NamedPasses)
          if (Name == PassName) {
            PM.addPass(ModFoldPass(PassName, Body));
            return true;
          }
        return parse<ModFoldEarlyPass>(Name, PM) ||
               parse<ModFoldLatePass>(Name, PM) ||
               parse<ModFoldStartPass>(Name, PM) ||
               parse<ModFoldEndPass>(Name, PM);
      });
  PB.registerPipelineParsingCallback(
      [](StringRef Name, FunctionPassManager &PM,
         ArrayRef<PassBuilder::PipelineElement>) {
        return parse<ModFoldCapturePass>(Name, PM);
      });
  PB.registerPipelineEarlySimplificationEPCallback(
      [](ModulePassManager &PM, auto...) { PM.addPass(ModFoldEarlyPass()); });
  PB.registerPeepholeEPCallback([](FunctionPassManager &PM, auto...) {
    PM.addPass(ModFoldCapturePass());
  });
  PB.registerOptimizerEarlyEPCallback(
      [](ModulePassManager &PM, auto...) { PM.addPass(ModFoldLatePass()); });

  PB.registerPipelineStartEPCallback(
      [](ModulePassManager &PM, OptimizationLevel Level) {
        if (Level != OptimizationLevel::O0)
          PM.addPass(ModFoldStartPass());
      });
  PB.registerOptimizerLastEPCallback(
      [](ModulePassManager &PM, auto...) { PM.addPass(ModFoldEndPass()); });
  PB.registerFullLinkTimeOptimizationEarlyEPCallback(
      [&PB](ModulePassManager &PM, OptimizationLevel Level) {
        PM.addPass(ModFoldFullLinkPass(PB, Level));
      });
}

} // namespace

extern "C" PassPluginLibraryInfo llvmGetPassPluginInfo() {
  return {LLVM_PLUGIN_API_VERSION, "ModFold", LLVM_VERSION_STRING,
          registerCallbacks};
}
