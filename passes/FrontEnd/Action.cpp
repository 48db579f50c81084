// Lets -fplugin alone run the passes. opt and lld have no Clang, whose symbols
// are weak here, so nothing below may run in them.

#include "modfold/FrontEnd/Annotator.h"
#include "modfold/IR/Diagnostics.h"
#include "modfold/IR/SourceLines.h"
#include "modfold/Plugin.h"
#include "modfold/Timing/Proof.h"
#include "clang/AST/ASTConsumer.h"
#include "clang/Frontend/CompilerInstance.h"
#include "clang/Frontend/FrontendPluginRegistry.h"
#include "clang/Lex/Pragma.h"
#include "clang/Lex/Preprocessor.h"
#include <atomic>
#include <cstdio>
#include <cstdlib>

using namespace clang;

namespace clang {
[[gnu::weak]] std::string getClangFullVersion();
} // namespace clang

namespace {

/// Clang calls no front-end plugin for a file of LLVM IR, and tells it nothing.
/// So only at the exit is it plain that -fplugin was accepted in vain.
struct EntryCheck {
  std::atomic<bool> IsExpected = false, HasHappened = false;
  ~EntryCheck() {
    if (!IsExpected || HasHappened)
      return;
    std::fputs("error: modfold: -fplugin alone cannot run the plugin on LLVM "
               "IR, as under -save-temps or -fembed-bitcode; add "
               "-fpass-plugin with the same path\n",
               stderr);
    std::_Exit(EXIT_FAILURE);
  }
} Entry;

struct RunPasses : PluginASTAction {
  /// Clang makes one as soon as it has loaded its plugins, whatever the input.
  RunPasses() { Entry.IsExpected = true; }

  ActionType getActionType() override { return AddBeforeMainAction; }

  bool ParseArgs(const CompilerInstance &Compiler,
                 const std::vector<std::string> &Arguments) override {
    DiagnosticsEngine &Report = Compiler.getDiagnostics();
    for (const std::string &Argument : Arguments)
      Report.Report(Report.getCustomDiagID(
          DiagnosticsEngine::Error,
          "modfold: '%0' is a plugin argument; give options with -Xclang "
          "-mllvm -Xclang"))
          << Argument;
    return true;
  }

  std::unique_ptr<ASTConsumer> CreateASTConsumer(CompilerInstance &Compiler,
                                                 StringRef) override {
    modfold::noteEntry();
    CodeGenOptions &Options = Compiler.getCodeGenOpts();
    Options.PassBuilderCallbacks.emplace_back(modfold::registerPasses);
    // It is too late for this by the time a file turns out to have marks.
    bool HasNoLines =
        Options.getDebugInfo() == llvm::codegenoptions::NoDebugInfo;
    if (HasNoLines)
      Options.setDebugInfo(llvm::codegenoptions::LocTrackingOnly);
    modfold::setLinesAreUnwanted(HasNoLines);
    // The bitcode of a fat object is written before the code generator runs.
    modfold::timing::expectMachineCode(
        !Options.FatLTO &&
        llvm::is_contained({frontend::EmitObj, frontend::EmitAssembly},
                           Compiler.getFrontendOpts().ProgramAction));
    modfold::sourceLocator() = [&Compiler](const modfold::SourcePlace &At) {
      OptionalFileEntryRef File =
          Compiler.getFileManager().getOptionalFileRef(At.File);
      return File && At.Line ? Compiler.getSourceManager()
                                   .translateFileLineCol(
                                       *File, At.Line, std::max(At.Column, 1U))
                                   .getRawEncoding()
                             : 0;
    };
    return modfold::createAnnotator();
  }
};

/// Each preprocessor makes one, so -E does not count as a file of IR.
struct PreprocessorWitness : EmptyPragmaHandler {
  PreprocessorWitness() : EmptyPragmaHandler("modfold_loaded") {
    modfold::noteEntry();
  }
};

[[maybe_unused]] const bool IsRegistered = [] {
  if (!&getClangFullVersion)
    return false;
  static FrontendPluginRegistry::Add<RunPasses> Action("modfold",
                                                       "Runs ModFold's passes");
  static PragmaHandlerRegistry::Add<PreprocessorWitness> Witness("modfold", "");
  return true;
}();

} // namespace

void modfold::noteEntry() { Entry.HasHappened = true; }
