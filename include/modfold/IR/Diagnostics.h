// Everything that the plugin says to its user.

#ifndef MODFOLD_IR_DIAGNOSTICS_H
#define MODFOLD_IR_DIAGNOSTICS_H

#include "llvm/ADT/StringSet.h"
#include "llvm/ADT/Twine.h"

namespace llvm {
class Instruction;
class LLVMContext;
} // namespace llvm

namespace modfold {

/// Says each thing once per source line, however often the line was inlined.
class Diagnostics {
public:
  /// -Rpass=modfold. \p Name identifies the kind in optimisation records.
  void applied(const llvm::Instruction &At, llvm::StringRef Name,
               const llvm::Twine &Message);
  /// -Rpass-missed=modfold.
  void missed(const llvm::Instruction &At, llvm::StringRef Name,
              const llvm::Twine &Message);
  /// -Rpass-analysis=modfold.
  void noticed(const llvm::Instruction &At, llvm::StringRef Name,
               const llvm::Twine &Message);
  /// A warning that code stays exact but slow; an error under -modfold-strict.
  void fallback(const llvm::Instruction &At, const llvm::Twine &Message);
  /// The same for the whole module, which -Wno-backend-plugin silences.
  void fallback(llvm::LLVMContext &Context, const llvm::Twine &Message);
  void error(const llvm::Instruction &At, const llvm::Twine &Message);
  /// A missed remark that constant time makes \p What slower than LLVM would,
  /// with the ways out.
  void costlyConstantTime(const llvm::Instruction &At, const llvm::Twine &What);
  bool hasFailed() const { return Failed; }

private:
  bool isNew(const llvm::Instruction &At, const llvm::Twine &Message);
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
