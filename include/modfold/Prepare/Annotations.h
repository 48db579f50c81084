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

/// Reads the annotations and -modfold-variable-time. Also turns off the
/// functions that are beyond the plugin, and says so.
void assignModes(llvm::Module &M, Diagnostics &Report);

/// Forbids inlining between the functions that are off and those that have work
/// for the plugin, which must have been found by now.
void isolateOffFunctions(llvm::Module &M);

} // namespace modfold

#endif
