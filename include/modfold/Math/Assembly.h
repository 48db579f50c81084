// A word program as text for an assembler.

#ifndef MODFOLD_MATH_ASSEMBLY_H
#define MODFOLD_MATH_ASSEMBLY_H

#include "modfold/Math/WordProgram.h"
#include "llvm/ADT/MapVector.h"
#include <string>

namespace modfold {

/// One asm statement.
struct Assembly {
  enum Language {
    /// The operands are the registers, of which the first is rdx, then the
    /// frame of slots, then the Arrays, then the symbols of the constants.
    X86,
    /// The operands are RegistersOut and then RegistersIn, which are read-only.
    /// The text goes in a scope that declares the slots as the registers %w0,
    /// %w1 and so on, with the register %unused, the 64-bit register %pair
    /// and the predicate %choice.
    PTX,
  };

  Language In = X86;
  std::string Text;
  unsigned NumRegisters = 1, NumSlots = 0;
  /// The operands of the program that the text reads where they lie.
  llvm::SmallVector<unsigned, 2> Arrays;
  llvm::SmallVector<uint64_t> Constants;
  /// Registers and slots, for operand words before and result words after.
  using Places = llvm::MapVector<word::Word, unsigned>;
  Places RegistersIn, SlotsIn, RegistersOut, SlotsOut;
};

} // namespace modfold

#endif
