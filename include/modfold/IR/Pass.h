// What the plugin's passes have in common.

#ifndef MODFOLD_IR_PASS_H
#define MODFOLD_IR_PASS_H

#include "modfold/IR/Diagnostics.h"
#include "modfold/IR/Options.h"
#include "llvm/ADT/Statistic.h"
#include "llvm/IR/Module.h"
#include "llvm/IR/PassManager.h"

// LLVM 19 ignores debug counters in code that is built without assertions.
#pragma push_macro("NDEBUG")
#undef NDEBUG
#include "llvm/Support/DebugCounter.h"
#pragma pop_macro("NDEBUG")

namespace modfold {

/// A pass that also runs at -O0.
// A private constructor would stop passes from being aggregates.
// NOLINTNEXTLINE(bugprone-crtp-constructor-accessibility)
template <typename Derived> struct RequiredPass : llvm::PassInfoMixin<Derived> {
  static bool isRequired() { return true; }
};

inline llvm::FunctionAnalysisManager &
functionAnalyses(llvm::Module &M, llvm::ModuleAnalysisManager &AM) {
  return AM.getResult<llvm::FunctionAnalysisManagerModuleProxy>(M).getManager();
}

/// The same, after dropping all that was known.
inline llvm::FunctionAnalysisManager &
freshAnalyses(llvm::Module &M, llvm::ModuleAnalysisManager &AM) {
  AM.invalidate(M, llvm::PreservedAnalyses::none());
  return functionAnalyses(M, AM);
}

/// An analysis whose result, a \p State, survives every change to the IR.
template <typename State>
struct Lasting : llvm::AnalysisInfoMixin<Lasting<State>> {
  struct Result : State {
    template <typename... Reasons> bool invalidate(Reasons &&...) {
      return false;
    }
  };
  Result run(llvm::Module &, llvm::ModuleAnalysisManager &) { return {}; }
  static inline llvm::AnalysisKey Key;
};

/// The one \p State that all passes over \p M share.
template <typename State>
State &lasting(llvm::Module &M, llvm::ModuleAnalysisManager &AM) {
  AM.registerPass([] { return Lasting<State>(); });
  return AM.getResult<Lasting<State>>(M);
}

} // namespace modfold

#endif
