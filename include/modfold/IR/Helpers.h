// The one place where the plugin adds functions to a module.

#ifndef MODFOLD_IR_HELPERS_H
#define MODFOLD_IR_HELPERS_H

#include "modfold/IR/Functions.h"
#include "llvm/Transforms/Utils/FunctionComparator.h"
#include <map>
#include <set>

namespace modfold {

/// A helper is internal, is never inlined, and has its callers' environment. It
/// touches no memory but its own and what its parameters point to. Helpers must
/// not change while this object lives.
class Helpers {
public:
  using Definition = llvm::function_ref<void(llvm::Function &)>;

  /// The helper "modfold_<Name>" for \p Caller, which \p Define fills in on
  /// first use. \p Name, \p Variant and \p Type must settle the body. Helpers
  /// that come out the same are merged.
  llvm::Function *get(llvm::Function &Caller, const llvm::Twine &Name,
                      llvm::FunctionType *Type, Definition Define,
                      llvm::StringRef Variant = {});

private:
  struct ByCode {
    llvm::GlobalNumberState *Globals;
    bool operator()(const llvm::Function *A, const llvm::Function *B) const {
      return llvm::FunctionComparator(A, B, Globals).compare() < 0;
    }
  };

  llvm::StringMap<llvm::SmallDenseMap<std::pair<Environment, llvm::Type *>,
                                      llvm::Function *, 2>>
      Known;
  llvm::GlobalNumberState Globals;
  std::set<llvm::Function *, ByCode> Distinct{ByCode{&Globals}};
};

/// The type of a helper that takes \p Arguments, and by default returns
/// nothing.
llvm::FunctionType *typeFor(llvm::ArrayRef<llvm::Value *> Arguments,
                            llvm::Type *Result = nullptr);

} // namespace modfold

#endif
