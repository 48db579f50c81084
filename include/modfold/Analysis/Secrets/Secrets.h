// Follows the marks of modfold.h through a module, byte by byte.
//
// Each function is run on facts in place of values, once for each pattern of
// secrets that it is called with. Memory is followed in program order, so a
// buffer is public again when it is declassified or overwritten. A branch on a
// secret taints little here: it is repaired, and then the selects do.

#ifndef MODFOLD_ANALYSIS_SECRETS_SECRETS_H
#define MODFOLD_ANALYSIS_SECRETS_SECRETS_H

#include "modfold/IR/Marks.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/IR/InstrTypes.h"
#include <deque>

namespace modfold {

/// A value has the highest level among those that it is computed from.
enum class Level : uint8_t {
  /// Constants, pointers, loop counters, and what is marked public.
  Public,
  /// Other data, of which nothing is known.
  Unmarked,
  /// Wide data, and the operands and results of modular arithmetic.
  Field,
  /// What is marked secret.
  Secret,
};

struct Taint {
  /// Never Field, which is not a matter of marks.
  Level Is = Level::Public;
  /// For a secret, a mark that it comes from.
  const Mark *From = nullptr;
  /// Whether it is odd and of a fixed length. The quick divisions give away
  /// just those two facts about a divisor.
  bool IsFramed = false;
};

/// A secret that goes where the marks do not let it.
struct Breach {
  std::string Message;
  const Mark *Secret;
  /// The public mark that it runs into, if any.
  const Mark *Public = nullptr;
};

/// One function, with one pattern of secrets in its arguments and its memory.
struct Context {
  explicit Context(llvm::Function &F) : F(&F) {}

  llvm::Function *F;
  /// For a load or a copy, Reads has what it reads. A pointer has the level of
  /// its indices.
  llvm::DenseMap<const llvm::Value *, Taint> Values, Reads;
  llvm::MapVector<llvm::CallBase *, Context *> Callees;
  llvm::MapVector<llvm::Instruction *, Breach> Breaches;
  /// The reads that are secret only because of a mark that will not outlast the
  /// first repair.
  llvm::DenseSet<const llvm::Instruction *> Promoted;
  /// The writes that put unmarked data in a secret local variable.
  llvm::DenseMap<const llvm::Instruction *, const Mark *> Classified;
  /// A secret that it or a callee handles, if any.
  const Mark *Holds = nullptr;
  bool MeetsMark = false;
  /// A call that leads here. An entry has none.
  Context *Caller = nullptr;
  llvm::CallBase *Site = nullptr;
};

/// The results hold until the module changes.
class Secrets {
public:
  /// Only in IR that \p IsSource does an index stay within its member, and only
  /// there are breaches sought.
  Secrets(llvm::Module &M, bool IsSource);

  bool isOfSource() const { return IsSource; }
  /// Over all contexts. Code that never runs is unmarked.
  Taint of(const llvm::Value *V) const;
  bool isSecret(const llvm::Value *V) const { return of(V).From; }
  /// The functions that can be called from outside, as they are then.
  llvm::ArrayRef<Context *> entries() const { return Entries; }
  /// Callees come first.
  llvm::ArrayRef<Context *> contexts() const { return Live; }
  llvm::ArrayRef<Context *> contextsOf(const llvm::Function &F) const;
  /// A secret that \p F or its callees handle in some context, or null.
  const Mark *heldBy(const llvm::Function &F) const;

private:
  void collect(Context &C);

  bool IsSource;
  std::deque<Context> Storage;
  llvm::SmallVector<Context *> Entries, Live;
  llvm::DenseMap<const llvm::Function *, llvm::SmallVector<Context *, 2>>
      ByFunction;
  llvm::DenseMap<const llvm::Value *, Taint> Joined;
};

} // namespace modfold

#endif
