// Reshapes the loop nests of word-size fields, so that their iterations can be
// seen to be independent, and their elements to be residues.

#ifndef MODFOLD_PREPARE_NESTS_NESTS_H
#define MODFOLD_PREPARE_NESTS_NESTS_H

#include "modfold/Prepare/Versions/Versions.h"

namespace modfold {

/// A longer modulus gains too little from lanes to repay a loop's copy.
constexpr unsigned MaxLaneBits = 32;

/// Whether the moduli of \p L are that short, and no product in it waits for an
/// earlier iteration.
bool mayGainFromLanes(const llvm::Loop &L, llvm::FunctionAnalysisManager &FAM);

/// What each iteration of \p L adds to \p V, if that is a constant.
std::optional<int64_t> constantStep(llvm::Value *V, const llvm::Loop &L,
                                    llvm::ScalarEvolution &SE);
using PhiSteps = llvm::SmallVector<std::optional<int64_t>>;
PhiSteps stepsOfPhis(const llvm::Loop &L, llvm::ScalarEvolution &SE);
/// Makes \p L go on after the \p Done iterations of its earlier runs. The
/// builder is in the header of a new loop around it, which \p Before enters and
/// \p Next repeats.
void resumeEachTime(llvm::IRBuilderBase &B, const llvm::Loop &L,
                    const PhiSteps &Steps, llvm::Value *Done,
                    llvm::BasicBlock &Before, llvm::BasicBlock &Next);

/// Stops LLVM from unrolling a loop that makes the same long call each time, as
/// a permutation's rounds do. Each copy would be inlined when a loop is opened.
bool keepRoundsRolled(llvm::Function &F, llvm::FunctionAnalysisManager &FAM);
/// Inlines the calls of a loop, and brings its local arrays into registers,
/// where its iterations can then run in lanes.
void openLoops(llvm::Module &M, llvm::FunctionAnalysisManager &FAM);
/// Takes apart the words into which LLVM has packed the members of a struct.
void unpackWords(llvm::Loop &L);
/// Whether \p I may store such a word.
bool storesPackedWord(const llvm::Instruction &I);
/// Makes two loops of one whose indices come from i / n and i % n.
bool unflattenLoops(llvm::Function &F, llvm::FunctionAnalysisManager &FAM);
/// Cuts a loop where an index wraps round, or a test of its counter changes.
bool cutLoopsIntoRuns(llvm::Function &F, llvm::FunctionAnalysisManager &FAM);
/// Lets a nest that passes over its caller's array many times work on a copy.
bool workOnCopies(llvm::Module &M, llvm::FunctionAnalysisManager &FAM);

} // namespace modfold

#endif
