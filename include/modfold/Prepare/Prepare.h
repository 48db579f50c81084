// Brings ordinary spellings into the few forms that the analyses know: selects,
// remainders, whole loads and stores, and calls to private functions. Each step
// takes plain IR to plain IR with the same meaning.

#ifndef MODFOLD_PREPARE_PREPARE_H
#define MODFOLD_PREPARE_PREPARE_H

#include "modfold/Analysis/Ranges.h"
#include "modfold/IR/Functions.h"
#include "modfold/Prepare/WordModuli.h"
#include "llvm/Analysis/AliasAnalysis.h"

namespace modfold {

class Diagnostics;

/// Repeats the steps below that need ranges, until none applies.
void prepare(llvm::Module &M, llvm::ModuleAnalysisManager &AM);

/// Turns carry flags and sign masks into comparisons.
void spellCarries(llvm::Function &F);
/// Makes a minimum or a maximum of each such choice between a phi and a word.
void spellExtremes(llvm::Function &F);

/// Gives each caller a private copy of a function that works on wide values,
/// one for each pattern of constant arguments and of pointers to local memory.
void specializeCalls(llvm::Module &M, llvm::FunctionAnalysisManager &FAM);
/// Spares a private function the copies of wide arguments that it reads first.
void passByReference(llvm::Function &F);
/// The function that \p I calls, if its body may stand in for it.
llvm::Function *calleeOf(llvm::Instruction &I);

/// Reduces the values that a branch or an assumption shows to be below one of
/// the module's moduli.
bool useRangeChecks(llvm::Module &M);

/// Each of these returns a simpler equal of \p I, built beside it, or null.

/// Masks, products with a bit, swaps and table scans become selects.
class SelectFinder {
public:
  SelectFinder(const Ranges &R, llvm::FunctionAnalysisManager &FAM)
      : R(R), FAM(FAM) {}
  llvm::Value *simplify(llvm::Instruction &I);

private:
  llvm::Value *fromMask(llvm::BinaryOperator &I, llvm::Value *X,
                        llvm::Value *Mask);
  llvm::Value *fromMerge(llvm::BinaryOperator &I, llvm::Value *Base,
                         llvm::Value *Part);

  const Ranges &R;
  llvm::FunctionAnalysisManager &FAM;
  llvm::DenseMap<llvm::Value *, llvm::Value *> Conditions;
};

/// s >= p ? s - p : s, and the like, become remainders.
llvm::Value *simplifyCorrection(llvm::Instruction &I, const Ranges &R,
                                const WordSet &Taken,
                                llvm::FunctionAnalysisManager &FAM);
/// So does x & 1 ? (x + p) / 2 : x / 2.
llvm::Value *simplifyHalving(llvm::Instruction &I, const Ranges &R);
/// A quotient by a constant follows from a remainder that is wanted anyway.
llvm::Value *simplifyQuotient(llvm::Instruction &I, const Ranges &R,
                              llvm::FunctionAnalysisManager &FAM);
/// In (a + P - b) % P, a b that is not reduced may make the difference wrap, in
/// 64 or 128 bits. That becomes a sum of terms half as long, one of them for
/// the wrap.
llvm::Value *simplifyWrappedDifference(llvm::Instruction &I, const Ranges &R,
                                       llvm::FunctionAnalysisManager &FAM);
/// Divisions become unsigned, or shifts and masks, where they can.
llvm::Value *simplifyDivision(llvm::Instruction &I, const Ranges &R);

/// Whether \p Total is zero whenever \p Condition equals \p Outcome, in a scan
/// of a table whose step \p Next merges an entry into \p Total.
bool isEmptyWhenChosen(llvm::Value *Total, llvm::Instruction &Next,
                       llvm::Value *Condition, bool Outcome, const Ranges &R,
                       llvm::FunctionAnalysisManager &FAM);

/// Lets a loop work on residues although its result may be its unreduced
/// starting value, or may lie around zero.
void recoverResults(llvm::Module &M, llvm::FunctionAnalysisManager &FAM);
/// The part of that for results around zero.
void recentreResults(llvm::Function &F, const Ranges &R,
                     const llvm::LoopInfo &Loops);

/// Makes unsigned the remainders of signed products by run-time moduli.
bool splitSigns(llvm::Function &F);

/// Equal for the copies of one value that LLVM has made in several widths.
LowBits significantBits(llvm::Value *V, const llvm::DataLayout &DL);

/// Loads each run-time modulus as early in its block as is safe, because memory
/// can hold residues only if every store to it follows the modulus.
void raiseModuli(llvm::Function &F, llvm::AAResults &Aliases);

/// Makes the remainders by one run-time modulus name the same value.
void unifyModuli(llvm::Function &F);
/// Rewrites signed remainders by constants as unsigned ones and a sign. In
/// lanes, it shortens the divisions that LLVM does better.
bool expandSignedRemainders(llvm::Module &M,
                            llvm::FunctionAnalysisManager &FAM);
/// Makes single accesses of byte-by-byte ones, and keeps \p AM's results valid.
bool combineByteAccesses(llvm::Function &F, llvm::FunctionAnalysisManager &AM);

/// Its first step: unrolls loops that only move elements in or out of a wide
/// integer.
bool unrollByteLoops(llvm::Function &F, llvm::FunctionAnalysisManager &AM);

/// Promotes the variables of the unoptimised functions that have to do with
/// field values, and tidies their branches as -O1 does first.
void promoteVariables(llvm::Module &M, llvm::ModuleAnalysisManager &AM);

/// Goes further in the unoptimised ones among \p Functions and their callees:
/// it inlines accessors, and takes local structs and arrays apart. A debugger
/// loses sight of those, so this is for the functions that would else leak.
bool openAccessors(llvm::Module &M, FunctionSet Functions,
                   llvm::ModuleAnalysisManager &AM);

/// Gives each promoted variable a home in memory again, where a debugger finds
/// it whatever becomes of the registers.
void restoreVariables(llvm::Module &M);

} // namespace modfold

#endif
