// A module in ring IR, on which a test can try a rewrite of its own.

#ifndef MODFOLD_TEST_UNIT_LIFTEDMODULE_H
#define MODFOLD_TEST_UNIT_LIFTEDMODULE_H

#include "modfold/Pipeline.h"
#include "modfold/Ring/Passes.h"
#include "llvm/AsmParser/Parser.h"
#include "llvm/IR/DiagnosticHandler.h"
#include "llvm/IR/DiagnosticInfo.h"
#include "llvm/Passes/PassBuilder.h"
#include "llvm/Support/SourceMgr.h"

namespace modfold::test {

class LiftedModule {
  struct WarningCounter : llvm::DiagnosticHandler {
    unsigned Count = 0;
    bool handleDiagnostics(const llvm::DiagnosticInfo &Info) override {
      Count += Info.getSeverity() == llvm::DS_Warning;
      return true;
    }
  };

  llvm::LLVMContext Context;

public:
  std::unique_ptr<llvm::Module> M;
  llvm::LoopAnalysisManager LAM;
  llvm::FunctionAnalysisManager FAM;
  llvm::CGSCCAnalysisManager CAM;
  llvm::ModuleAnalysisManager AM;

  explicit LiftedModule(llvm::StringRef Text) {
    Context.setDiagnosticHandler(std::make_unique<WarningCounter>());
    llvm::SMDiagnostic Error;
    M = llvm::parseAssemblyString(Text, Error, Context);
    Builder.registerModuleAnalyses(AM);
    Builder.registerFunctionAnalyses(FAM);
    Builder.crossRegisterProxies(LAM, FAM, CAM, AM);
    registerAnalyses(AM);
    AM.invalidate(*M, LiftPass().run(*M, AM));
    AM.invalidate(*M, IncompleteReductionPass().run(*M, AM));
  }

  unsigned warnings() const {
    return static_cast<const WarningCounter *>(Context.getDiagHandlerPtr())
        ->Count;
  }

private:
  llvm::PassBuilder Builder;
};

} // namespace modfold::test

#endif
