// Memory that the source touches on every path may be touched in an arm too.

#ifndef MODFOLD_PREPARE_REPAIR_COVERAGE_H
#define MODFOLD_PREPARE_REPAIR_COVERAGE_H

#include "modfold/IR/Loops.h"

namespace modfold {

/// The bytes from Begin to End around a pointer operand.
struct Access {
  llvm::Use *Pointer;
  int64_t Begin, End;
  bool Writes;
  /// What it takes the pointer to have.
  llvm::Align Alignment;
  /// For a callee, which need not touch all of it: whether that may also test
  /// the pointer, or keep it.
  bool IsInCallee = false, IsInspected = false;
};

/// Those of a simple load or store, or of a copy or a fill of constant length.
/// Empty for any other instruction.
llvm::SmallVector<Access, 2> plainAccessesOf(llvm::Instruction &I);

/// Nothing, unless each run of the branch that ends \p Head has the bytes of \p
/// Wanted accessed before or after it, and written if \p Wanted writes. Nothing
/// may come between that could free them or hand them to another thread. Then
/// the alignment that those accesses show.
llvm::MaybeAlign coveredAlignment(const Access &Wanted, llvm::BasicBlock &Head,
                                  LoopFacts &Facts);

/// Whether \p Head tests a new digit of a number in each iteration of its loop.
bool testsDigit(llvm::BasicBlock &Head, const llvm::LoopInfo &Loops);

/// Whether \p Wanted reads a parameter's object after such a test, as
/// double-and-add reads its point. The caller cannot know that no digit will
/// ask for the object, so it is taken to be there unless its pointer is null.
bool isOperandOfLoop(const Access &Wanted, llvm::BasicBlock &Head,
                     LoopFacts &Facts);

} // namespace modfold

#endif
