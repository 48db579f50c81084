// Keeps track of where each word of a program is while its assembly is written:
// in a register, in a frame of spill slots, or among the constants. Nothing
// written here changes the flags.

#ifndef MODFOLD_TARGET_X86REGISTERS_H
#define MODFOLD_TARGET_X86REGISTERS_H

#include "modfold/Math/Assembly.h"
#include "modfold/Math/WordProgram.h"
#include "llvm/ADT/MapVector.h"

namespace modfold::x86 {

using word::Word;

class Registers {
public:
  static constexpr unsigned RDX = 0, Never = ~0U;

  /// \p Operations are the live ones of \p P. The operand words \p InFrame
  /// start in the first slots, and the operands \p Arrays stay where they are.
  Registers(const word::Program &P, llvm::ArrayRef<word::Operation> Operations,
            unsigned Count, llvm::ArrayRef<Word> InFrame,
            llvm::ArrayRef<unsigned> Arrays);

  /// Ends the current operation, and frees the words that it used last.
  void advance();
  Assembly finish();

  /// The first operation after the current one that reads \p W. A result is
  /// read just past the end.
  unsigned nextUse(Word W) const;
  bool isDying(Word W) const { return nextUse(W) == Never; }
  std::optional<unsigned> find(Word W) const;
  bool isPlaced(Word W) const { return find(W) || isInMemory(W); }

  // A register that these give out is kept until the operation ends.

  /// A register, memory or, if allowed, immediate operand that holds \p W.
  std::string source(Word W, bool AllowImmediate = false);
  unsigned load(Word W);
  /// A register that holds \p W and may be overwritten.
  unsigned destination(Word W);
  /// Makes rdx hold \p W. A \p Scratch copy may be overwritten.
  void loadRDX(Word W, bool Scratch = false);
  /// An empty register, made by spilling if need be.
  unsigned allocate();
  /// An empty register that has been used before, if there is one.
  std::optional<unsigned> spare() const;
  /// Frees the register of \p W if this operation is the last to read it.
  void release(Word W);
  void define(unsigned Register, Word W) { Holds[Register] = W; }

  /// \p Size is an operand modifier: q, k or b.
  static std::string name(unsigned Register, char Size = 'q');
  void write(llvm::StringRef Mnemonic, llvm::ArrayRef<std::string> Operands);

private:
  bool isInMemory(Word W) const {
    return Slots.contains(W) || InArrays.contains(W);
  }
  unsigned pin(unsigned Register);
  std::optional<unsigned> locate(Word W);
  unsigned newSlot();
  std::string slot(Word W) const;
  void copy(Word W, unsigned Register);
  void evict(unsigned Register);
  unsigned victim() const;

  const word::Program &P;
  llvm::ArrayRef<word::Operation> Operations;
  unsigned Now = 0;
  std::vector<llvm::SmallVector<unsigned, 2>> Uses;
  llvm::SmallVector<std::optional<Word>, 12> Holds;
  llvm::BitVector Pinned;
  bool UsedRDX = false;
  llvm::DenseMap<Word, unsigned> Slots;
  llvm::SmallVector<unsigned> FreeSlots;
  llvm::DenseMap<Word, std::string> InArrays;
  Assembly Out;
};

} // namespace modfold::x86

#endif
