// Keeps field values out of branches, addresses and divide instructions.

#ifndef MODFOLD_PREPARE_REPAIR_REPAIR_H
#define MODFOLD_PREPARE_REPAIR_REPAIR_H

#include "modfold/IR/Diagnostics.h"
#include "llvm/IR/Module.h"
#include "llvm/IR/PassManager.h"

namespace modfold {

/// The repairs come before LLVM's simplifiers, which would hide the sizes of
/// tables and make branches of their own. They come again after inlining, which
/// shows more.
enum class Stage { Source, Inlined };

/// Whether \p M has a word-size modulus or a binary field.
bool hasFieldWords(llvm::Module &M);
/// Whether it has those or wide arithmetic, and so is the plugin's business.
bool hasFieldArithmetic(llvm::Module &M);

/// Turns choices into selects and indices into scans, takes the divisions of
/// words, and marks the functions that need hardening or wiping. After
/// inlining, it also says what it had to leave.
void repair(llvm::Module &M, Stage Now, llvm::ModuleAnalysisManager &AM);

} // namespace modfold

#endif
