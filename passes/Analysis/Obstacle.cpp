#include "modfold/Analysis/Obstacle.h"
#include "llvm/IR/IntrinsicInst.h"

using namespace llvm;

namespace modfold {

Obstacle obstacleIn(const Instruction &I) {
  return isa<CallBase>(I) && !isa<IntrinsicInst>(I) ? Obstacle::Call
                                                    : Obstacle::Access;
}

StringRef explain(Obstacle Why) {
  switch (Why) {
  case Obstacle::Length:
    return "its length is not known when it starts; count the iterations "
           "first, in a local variable";
  case Obstacle::Branch:
    return "its iterations take different branches; compute both values, and "
           "choose with ?:";
  case Obstacle::Call:
    return "it calls a function that was not inlined, as push_back does; "
           "define the function in this file, or call it in a loop of its own";
  case Obstacle::Access:
    return "it reads or writes something other than an ordinary integer; do "
           "that in a loop of its own";
  case Obstacle::Carried:
    return "each iteration needs a value from the one before; run it for many "
           "independent inputs, in a loop around it";
  case Obstacle::Index:
    return "an index does not advance by equal steps; copy those elements "
           "into an array first";
  case Obstacle::Operation:
    return "vectors lack one of its operations, such as a comparison of long "
           "numbers; do that in a loop of its own";
  case Obstacle::Dependence:
    return "one iteration uses an element that another writes; write to "
           "another array";
  case Obstacle::Overlaps:
    return "too many of its pointers may overlap; mark them restrict";
  case Obstacle::InnerLength:
    return "the length of its inner loop varies; give that one length, and pad "
           "the arrays with zeros";
  case Obstacle::InnerStore:
    return "it stores before its last inner loop has ended; keep those values "
           "in local variables until then";
  case Obstacle::Large:
    return "its body is too large to be copied; split it into several loops";
  case Obstacle::Short:
    return "it has too few iterations to fill a vector";
  case Obstacle::Unbounded:
    return "its elements may be any 64-bit numbers; keep residues in arrays of "
           "uint32_t";
  case Obstacle::Slower:
    return "lanes would be no quicker with these instructions; -march may "
           "allow better ones";
  }
  llvm_unreachable("every obstacle has a text");
}

} // namespace modfold
