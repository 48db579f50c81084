// A word program as text for the x86 assembler.

#ifndef MODFOLD_MATH_ASSEMBLY_H
#define MODFOLD_MATH_ASSEMBLY_H

#include "modfold/Math/WordProgram.h"
#include "llvm/ADT/MapVector.h"
#include <string>

namespace modfold {

/// One asm statement. Its operands are the registers, of which the first is
/// rdx, then the address of slot FrameBias of the frame, then the constants.
struct Assembly {
  /// Displacements from -128 to 127 take one byte.
  static constexpr int FrameBias = 16;

  std::string Text;
  unsigned NumRegisters = 1, NumSlots = 0;
  llvm::SmallVector<uint64_t> Constants;
  /// Registers and slots, for operand words before and result words after.
  using Places = llvm::MapVector<word::Word, unsigned>;
  Places RegistersIn, SlotsIn, RegistersOut, SlotsOut;
};

} // namespace modfold

#endif
