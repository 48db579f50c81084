// Decides each function's mode, before LLVM inlines anything.
//
// The mode belongs to the code as it was written. So a variable-time function
// that could take in constant-time code keeps only its own divisions public,
// a function that is off is never inlined, and constant-time code is never
// inlined into it.

#ifndef MODFOLD_PREPARE_ANNOTATIONS_H
#define MODFOLD_PREPARE_ANNOTATIONS_H

#include "modfold/IR/Diagnostics.h"
#include "llvm/IR/Module.h"

namespace modfold {

/// Reads the annotations and -modfold-variable-time, and refuses arithmetic
/// that is too wide.
void assignModes(llvm::Module &M, Diagnostics &Report);

/// Turns off the functions for a back end that cannot take the lowering.
void leaveUnsupportedTargets(llvm::Module &M, Diagnostics &Report);

/// Keeps inlining from taking constant-time work into a function of another
/// mode. That work must have been found by now.
void separateModes(llvm::Module &M);

/// Removes from Clang's list the annotations for which \p Takes is true.
void takeAnnotations(
    llvm::Module &M,
    llvm::function_ref<bool(llvm::Value &On, llvm::StringRef Text)> Takes);

/// Clang's list of annotations takes each function's address, which would keep
/// a variable-time one from being private. Its mode says the same by now.
void dropAnnotations(llvm::Module &M);

} // namespace modfold

#endif
