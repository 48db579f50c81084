// Everything that the plugin says to its user.

#ifndef MODFOLD_IR_DIAGNOSTICS_H
#define MODFOLD_IR_DIAGNOSTICS_H

#include "llvm/ADT/StringSet.h"
#include "llvm/ADT/Twine.h"
#include <functional>

namespace llvm {
class DebugLoc;
class Function;
class Instruction;
class LLVMContext;
} // namespace llvm

namespace modfold {

struct SourcePlace {
  llvm::StringRef File;
  unsigned Line, Column;
};

/// Finds the number by which Clang knows a place, or zero. The front end sets
/// it, since LLVM has no other way to give a note a caret.
std::function<uint64_t(const SourcePlace &)> &sourceLocator();

/// Says each thing once per source line, however often the line was inlined.
class Diagnostics {
public:
  /// -Rpass=modfold. \p Name identifies the kind in optimisation records.
  void applied(const llvm::Instruction &At, llvm::StringRef Name,
               const llvm::Twine &Message);
  /// -Rpass-missed=modfold.
  void missed(const llvm::Instruction &At, llvm::StringRef Name,
              const llvm::Twine &Message);
  /// Either of those, on the loop of \p In that starts \p At.
  void onLoop(const llvm::Function &In, const llvm::DebugLoc &At,
              bool IsWidened, const llvm::Twine &Message);
  /// -Rpass-analysis=modfold.
  void noticed(const llvm::Instruction &At, llvm::StringRef Name,
               const llvm::Twine &Message);
  /// A warning that code stays exact but slow; an error under -modfold-strict.
  void fallback(const llvm::Instruction &At, const llvm::Twine &Message);
  /// The same for the whole module, which -Wno-backend-plugin silences.
  void fallback(llvm::LLVMContext &Context, const llvm::Twine &Message);
  /// Returns whether it is new, and so may have notes.
  bool error(const llvm::Instruction &At, const llvm::Twine &Message);
  /// The same for a place in the machine code.
  bool error(const llvm::Function &In, const llvm::DebugLoc &At,
             const llvm::Twine &Message);
  void error(llvm::LLVMContext &Context, const llvm::Twine &Message);
  /// Adds to the last error.
  void note(llvm::LLVMContext &Context, const SourcePlace &At,
            const llvm::Twine &Message);
  void note(const llvm::Instruction &At, const llvm::Twine &Message);
  /// -Rpass=modfold, on a whole function.
  void verdict(const llvm::Function &On, const llvm::Twine &Message);
  /// A missed remark that constant time makes \p What slower than LLVM would,
  /// with the ways out.
  void costlyConstantTime(const llvm::Instruction &At, const llvm::Twine &What);
  bool hasFailed() const { return Failed; }

private:
  bool isNew(const llvm::Function &In, const llvm::DebugLoc &At,
             const llvm::Twine &Message);
  template <typename Remark>
  void remark(const llvm::Instruction &At, llvm::StringRef Name,
              const llvm::Twine &Message);

  llvm::StringSet<> Said;
  bool Failed = false;
};

/// " on 4 limbs of 64 bits (x86-64)".
std::string describeLimbs(unsigned Bits, unsigned LimbBits,
                          llvm::StringRef Path);

} // namespace modfold

#endif
