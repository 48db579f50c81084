// Writing loops, and reshaping those of the source.

#ifndef MODFOLD_IR_LOOPS_H
#define MODFOLD_IR_LOOPS_H

#include "llvm/ADT/SetVector.h"
#include "llvm/Analysis/AliasAnalysis.h"
#include "llvm/Analysis/AssumptionCache.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/MemoryLocation.h"
#include "llvm/Analysis/ScalarEvolution.h"
#include "llvm/Analysis/TargetLibraryInfo.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/IRBuilder.h"

namespace modfold {

/// LLVM's view of a function's loops, for code that has no analysis manager.
struct LoopFacts {
  explicit LoopFacts(llvm::Function &F);

  llvm::TargetLibraryInfoImpl NoLibrary;
  llvm::TargetLibraryInfo Library;
  llvm::AssumptionCache Assumptions;
  llvm::DominatorTree Dominators;
  llvm::LoopInfo Loops;
  llvm::ScalarEvolution Evolution;
};

/// The value of \p S, if that is a constant which fits \p Bits with its sign.
std::optional<int64_t> smallConstant(const llvm::SCEV *S, unsigned Bits);

using LoopState = llvm::SmallVector<llvm::Value *>;
using LoopBody =
    llvm::function_ref<LoopState(llvm::Value *Index, const LoopState &)>;

/// The attributes of the plugin's own loops. Their bodies are already as large
/// as pays, so LLVM is neither to unroll nor to vectorise them.
llvm::MDNode *keepRolled(llvm::LLVMContext &Context);

/// Runs \p Body for each index in [Begin, End), which may be empty, and returns
/// the last state. The builder stands in front of an instruction throughout.
LoopState emitLoop(llvm::IRBuilderBase &B, llvm::Value *Begin, llvm::Value *End,
                   const LoopState &Initial, LoopBody Body);

inline LoopState emitCountedLoop(llvm::IRBuilderBase &B, llvm::Value *Count,
                                 const LoopState &Initial, LoopBody Body) {
  return emitLoop(B, llvm::ConstantInt::get(Count->getType(), 0), Count,
                  Initial, Body);
}

/// Ends a turn of a loop that tests last, as lanes need. It is left for \p Done
/// when \p Index, a phi that has only its first value so far, reaches \p End.
llvm::BranchInst *countTo(llvm::IRBuilderBase &B, llvm::PHINode *Index,
                          llvm::Value *End, llvm::BasicBlock *Done,
                          bool HasNSW = true);

/// Whether the user's pragmas let \p L run in vector lanes.
bool allowsLanes(const llvm::Loop &L);
/// The vectoriser's decision, which a loop carries until it is lowered.
void setHasLanes(llvm::Loop &L, bool HasLanes);
bool hasLanes(const llvm::Loop &L);
/// Whether \p L, which may be null, or a loop around it has them.
bool runsInLanes(const llvm::Loop *L);

/// What \p Access touches, for comparing it with other iterations of \p L. The
/// scope of an inlined restrict parameter lasts for one iteration only.
llvm::MemoryLocation acrossIterations(const llvm::Instruction &Access,
                                      const llvm::Loop &L);

/// Whether \p Store may write what \p Access touches, in any iterations of \p
/// L.
bool mayOverwrite(const llvm::Instruction &Store,
                  const llvm::Instruction &Access, const llvm::Loop &L,
                  llvm::AAResults &Aliases);

/// From the first byte to the one past the last.
struct Swath {
  llvm::Value *Begin, *End;
};
/// Tests that no byte is in both.
llvm::Value *areApart(llvm::IRBuilderBase &B, Swath X, Swath Y);

/// Whether \p I is a call that only passes on a fact.
bool isHint(const llvm::Instruction &I);
/// Whether it is empty assembly that only hides a value.
bool isBarrier(const llvm::Instruction &I);
/// Unlike LLVM's test, this leaves the hints out.
bool writesProgramMemory(const llvm::Instruction &I);
/// Whether there is one way from \p First to \p Last, and no such writer on it.
bool nothingWritesBetween(const llvm::Instruction &First,
                          const llvm::Instruction &Last);

/// Gives \p L and the loops in it LLVM's simplified and closed form.
void normalise(llvm::Loop &L, llvm::FunctionAnalysisManager &AM);
/// Null if \p Header is gone, or heads no loop. Its whole nest gets that form.
llvm::Loop *normalisedLoopAt(llvm::Value *Header,
                             llvm::FunctionAnalysisManager &AM);
/// Computes what the counters of such a loop leave behind, without the loop.
/// Returns whether there was any.
bool computeLastValues(llvm::Loop &L, llvm::FunctionAnalysisManager &AM);
/// Counts the iterations of such a loop in its preheader, in 64 bits. Null if
/// that cannot be done.
llvm::Value *expandTrips(llvm::Loop &L, llvm::ScalarEvolution &SE);
/// Repeats the body of such a loop \p Count times, with another loop for what
/// is left. If that succeeds, the analyses of the function are dropped.
bool unroll(llvm::Loop &L, unsigned Count, llvm::FunctionAnalysisManager &AM);

/// Whether \p L can be copied. It then has that form.
bool prepareToCopy(llvm::Loop &L, llvm::FunctionAnalysisManager &AM);
/// Returns the branch that goes to \p L or else to its copy. It lacks a test.
llvm::BranchInst *addVersion(llvm::Loop &L, llvm::FunctionAnalysisManager &AM);

/// The instructions of \p L, with those of its inner loops.
llvm::SmallVector<llvm::Instruction *, 0> codeOf(const llvm::Loop &L);
/// Whether any of those \p Matches.
bool hasInstruction(const llvm::Loop &L,
                    llvm::function_ref<bool(llvm::Instruction &)> Matches);
/// Adds all that depends on \p Values within \p L.
void addUsersIn(const llvm::Loop &L, llvm::SetVector<llvm::Value *> &Values);
/// A counter or a pointer, some steps later. \p Times has 64 bits.
llvm::Value *advance(llvm::IRBuilderBase &B, llvm::Value *First, int64_t Step,
                     llvm::Value *Times);

/// Moves the builder, which keeps its source location.
void moveTo(llvm::IRBuilderBase &B, llvm::Instruction *Before);

} // namespace modfold

#endif
