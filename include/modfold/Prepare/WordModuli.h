// Brings divisions of 64 bits or fewer to the plugin, by doing them in a wide
// type. All later passes then treat them like any other.

#ifndef MODFOLD_PREPARE_WORDMODULI_H
#define MODFOLD_PREPARE_WORDMODULI_H

#include "llvm/IR/Module.h"
#include <set>

namespace modfold {

class Diagnostics;

using WordSet = std::set<uint64_t>;

/// Only after inlining is it plain which divisors are fixed for a loop.
enum class Stage { Source, Inlined };

/// Whether takeWordModuli would change \p M.
bool hasWordModuli(llvm::Module &M, Stage Now);

/// Widens the divisions that -modfold-word-moduli asks for.
void takeWordModuli(llvm::Module &M, Stage Now, Diagnostics &Report);

/// The size of a constant divisor that fits a word and is no power of two.
/// Otherwise zero.
uint64_t wordDivisorOf(const llvm::Instruction &Division);

/// Whether \p I is a division of words that is done in a wide type.
bool dividesWord(const llvm::Instruction &I);

/// The constants by which \p M divides words in a wide type.
WordSet takenConstants(llvm::Module &M);

/// Marks the functions that work on the values of the moduli that were taken.
void markWordArithmetic(llvm::Module &M);

} // namespace modfold

#endif
