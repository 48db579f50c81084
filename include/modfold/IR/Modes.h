// What the plugin may do to each function, and to each division.

#ifndef MODFOLD_IR_MODES_H
#define MODFOLD_IR_MODES_H

#include "llvm/IR/Module.h"

namespace modfold {

enum class Mode {
  ConstantTime,
  /// The function has no secrets, and nothing with secrets can be inlined into
  /// it.
  VariableTime,
  /// The function is left to LLVM.
  Off,
};

/// Constant time, unless setMode said otherwise.
Mode modeOf(const llvm::Function &F);
bool hasMode(const llvm::Function &F);
void setMode(llvm::Function &F, Mode New);

/// The definitions that the plugin works on. One that is added to the end of
/// the module has its turn too.
inline auto functionsOf(llvm::Module &M) {
  return llvm::make_filter_range(M, [](const llvm::Function &F) {
    return !F.isDeclaration() && modeOf(F) != Mode::Off;
  });
}

/// Metadata on a division of words: it may keep its divide instruction, or the
/// plugin has taken it.
constexpr llvm::StringLiteral PublicMark = "modfold.public",
                              TakenMark = "modfold.taken";
/// The attribute of a function whose dead stack is to be cleared.
constexpr llvm::StringLiteral WipesStack = "modfold-wipes-stack";
/// The attribute of a function that divides field values of one word, or
/// chooses between such words or on them.
constexpr llvm::StringLiteral WordArithmetic = "modfold-word-arithmetic";
/// The lowering gives both this value, for the last pass to act on. The source
/// version of an LTO object never gets it.
constexpr llvm::StringLiteral Lowered = "lowered";
/// From the lowering to modfold-harden, on word arithmetic that is little but
/// kernels. LLVM's SLP vectoriser takes long over those, and makes them slower.
constexpr llvm::StringLiteral SkipsSLP = "modfold-skips-slp";
/// The value of WipesStack on an entry that handles a marked secret.
constexpr llvm::StringLiteral Entered = "entry";
/// The attribute by which an object records -modfold-dispatch for its link.
constexpr llvm::StringLiteral Dispatches = "modfold-dispatch";
/// The attributes of a function that does nothing but choose a version, and of
/// a version. The value of the second names its processors.
constexpr llvm::StringLiteral ChoosesVersion = "modfold-chooses",
                              VersionFor = "modfold-version";
inline bool isWordArithmetic(const llvm::Function &F) {
  return F.hasFnAttribute(WordArithmetic);
}
inline void markAsWordArithmetic(llvm::Function &F) {
  F.addFnAttr(WordArithmetic);
}
/// Whether a choice of \p I is kept free of branches: it is wide, or it is a
/// word in such a function.
bool isGuarded(const llvm::Instruction &I);

bool isCalledFromOff(const llvm::Function &F);

/// Whether the time of \p I may depend on its operands.
bool isPublic(const llvm::Instruction &I);
/// Whether \p Division is public, has two words, and has a divisor for which
/// LLVM's code beats a reduction.
bool isQuickInLLVM(const llvm::Instruction &Division);
/// Keeps \p I public wherever it is inlined. LLVM may drop the mark, which only
/// costs time.
void markPublic(llvm::Instruction &I);

} // namespace modfold

#endif
