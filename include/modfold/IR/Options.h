// The plugin's command-line options. docs/options.md describes them.

#ifndef MODFOLD_IR_OPTIONS_H
#define MODFOLD_IR_OPTIONS_H

#include "modfold/Math/Modulus.h"

namespace modfold {

enum class LoweringMode { Auto, Portable, None };
enum class RISCVMac { None, Full, Reduced };
enum class LaneCount { Auto, Four = 4, Eight = 8 };
enum class RadixMode { Auto, Full, Reduced };
enum class WordModuliMode { Auto, All, Off };

struct Options {
  /// Empty leaves the choice to the cost model.
  std::optional<Strategy> ForcedStrategy;
  /// Zero folds until the reduction is complete.
  unsigned MaxFolds = 0;
  bool Incomplete = true;
  bool AcrossPhis = true;
  bool BinaryFields = true;
  WordModuliMode WordModuli = WordModuliMode::Auto;

  bool ShareReductions = true;
  bool CommonSubexpressions = true;
  bool CombineTerms = true;
  bool Exponentiation = true;
  bool Inversion = true;
  bool Schedule = true;
  bool Vectorize = true;
  LaneCount Lanes = LaneCount::Auto;

  LoweringMode Lowering = LoweringMode::Auto;
  RISCVMac Mac = RISCVMac::None;
  RadixMode Radix = RadixMode::Auto;
  bool Repair = true;
  bool Dispatch = false;
  bool Strict = false;
  bool VariableTime = false;
};

/// The values given on the command line.
Options options();

/// An integer is wide when it has more bits than this.
constexpr unsigned NarrowBits = 64;
/// Kernels for moduli and factors above this are loops.
constexpr unsigned MaxUnrolledBits = 1088;
/// Operands above this are an error.
constexpr unsigned MaxOperandBits = 16384;

} // namespace modfold

#endif
