// Questions about the user's functions: what each holds and calls, and what may
// be done to it without changing its meaning.

#ifndef MODFOLD_IR_FUNCTIONS_H
#define MODFOLD_IR_FUNCTIONS_H

#include "llvm/ADT/SetVector.h"
#include "llvm/IR/Function.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/Transforms/Utils/ValueMapper.h"

namespace modfold {

/// Those of \p Values that are a \p T.
template <typename T, typename Range>
llvm::SmallVector<T *> only(Range &&Values) {
  llvm::SmallVector<T *> Found;
  for (auto *V : Values)
    if (auto *Match = llvm::dyn_cast<T>(V))
      Found.push_back(Match);
  return Found;
}

template <typename T> auto instructionsOf(llvm::Function &F) {
  return only<T>(llvm::make_pointer_range(llvm::instructions(F)));
}

llvm::SmallVector<llvm::ReturnInst *> returnsOf(llvm::Function &F);

/// Null unless \p V is a direct call. It may be null itself.
llvm::Function *functionCalledBy(const llvm::Value *V);
/// The same, but null for a declaration too.
llvm::Function *bodyCalledBy(const llvm::Value *V);
/// Makes direct calls of those that go through an alias, as the calls of
/// constructors do.
void bypassAliases(llvm::Module &M);
/// The direct calls of \p F, each once, though it may be an argument too.
llvm::SmallVector<llvm::CallBase *> callsOf(const llvm::Function &F);

/// The attributes and the section that must also hold for code that works for
/// a function: its processor, its hardening, and whatever else is not known to
/// describe only its own body.
using Environment = std::pair<llvm::AttributeSet, llvm::StringRef>;
Environment environmentOf(const llvm::Function &F);

/// Whether \p F may exist twice, and be called like any other function.
bool canDuplicate(const llvm::Function &F);
/// Whether a call to a copy of \p F does what a call to \p F does.
inline bool canCopy(const llvm::Function &F) {
  return !F.isInterposable() && canDuplicate(F);
}
/// Whether the body of \p F can be an ordinary callee of a wrapper, and will
/// not notice the extra frame.
bool canWrap(const llvm::Function &F);
/// Whether a copy of it can be.
inline bool canForward(const llvm::Function &F) {
  return canDuplicate(F) && canWrap(F);
}
void makeInternal(llvm::Function &F);
/// A private copy of \p F, with \p More parameters after its own.
llvm::Function *internalCopy(llvm::Function &F,
                             llvm::ArrayRef<llvm::Type *> More,
                             llvm::ValueToValueMapTy &Map);
/// Calls such a copy in place of \p Call.
llvm::CallBase *replaceCall(llvm::CallBase &Call, llvm::Function &Copy,
                            llvm::ArrayRef<llvm::Value *> Arguments);
/// Leaves \p F empty, and returns a private function with its body. That is in
/// no comdat, since a link may inline \p F and then discard the rest of its
/// own.
llvm::Function *moveBody(llvm::Function &F, llvm::StringRef Suffix);
/// Calls \p Callee, which has the signature of the function that \p B is in.
llvm::CallInst *callWithOwnArguments(llvm::IRBuilderBase &B,
                                     llvm::Function &Callee);
void returnResultOf(llvm::IRBuilderBase &B, llvm::CallInst &Call);
/// \p Changed may now touch any memory, and so may its callers.
void forgetMemoryEffects(llvm::Function &Changed);
/// \p Changed may now read what it only wrote before, and so may its callers.
void forgetAccessPatterns(llvm::Function &Changed);
/// \p Changed may now touch memory that it, or a caller, also reaches through a
/// restrict pointer.
void forgetRestrict(llvm::Function &Changed);
/// Whether \p Call clears memory in a way that the compiler must keep.
bool isWipe(const llvm::CallBase &Call);
/// The routines that are known by name, with or without -fno-builtin.
enum class Routine { Unknown, Copy, Fill, Compare, Allocate, Free };
Routine routineOf(const llvm::CallBase &Call);
/// Whether a call of \p F is sure to run the body that is here, on the
/// parameters that it names.
bool isFollowed(const llvm::Function &F);
/// Whether \p F has callers that the module does not show.
inline bool isCalledFromOutside(const llvm::Function &F) {
  return !F.isDiscardableIfUnused() || F.hasAddressTaken();
}
/// The name that the user wrote, for messages.
std::string sourceNameOf(const llvm::Function &F);
/// Makes \p Slot live for as long as its function runs.
void dropLifetime(llvm::Value *Slot);
/// Whether \p F asks for its own frame or return address.
bool inspectsFrame(const llvm::Function &F);
bool hasMustTailCall(const llvm::Function &F);
/// Whether a call in \p F may return twice.
bool callsSetjmp(const llvm::Function &F);

/// In an unreachable block an instruction may use itself, and a search through
/// its operands would never end. This gives it poison instead.
void breakDeadCycles(llvm::Function &F);

using FunctionSet = llvm::SetVector<llvm::Function *>;
/// Copies, bit-fields and packed arguments have wide types too, and do not
/// count.
bool hasWideArithmetic(const llvm::Function &F);
bool hasWideArithmetic(const llvm::Module &M);
bool touchesWideValues(const llvm::Function &F);
bool hasKernels(const llvm::Function &F);
/// Adds every function that leads to one of \p Functions by direct calls.
void addCallers(FunctionSet &Functions);
/// Adds every definition that one of \p Functions leads to by direct calls.
void addCallees(FunctionSet &Functions);
/// Each function after those that it calls, as far as recursion allows. Those
/// that lead back to themselves are also added to \p Recursive.
llvm::SmallVector<llvm::Function *>
calleesFirst(llvm::Module &M, bool WithOff = false,
             FunctionSet *Recursive = nullptr);

} // namespace modfold

#endif
