// The front end gives every file source lines, for the errors about marks. A
// file without marks loses them again, and then has the same bytes as ever.

#ifndef MODFOLD_IR_SOURCELINES_H
#define MODFOLD_IR_SOURCELINES_H

#include "llvm/IR/Module.h"

namespace modfold {

/// Says whether the user has asked for no lines in the file that is compiled.
void setLinesAreUnwanted(bool Unwanted);
void dropUnwantedLines(llvm::Module &M);

} // namespace modfold

#endif
