// The sums that lanes need for a recurrence, beside those of the source.

#ifndef MODFOLD_VECTOR_LOOPS_STEPS_H
#define MODFOLD_VECTOR_LOOPS_STEPS_H

#include "modfold/Vector/Loops/Nest.h"

namespace modfold {

/// Adds two values of an accumulator whose last sum is \p Last.
RingOp mergerOf(const Accumulator &Sum, RingOp Last);
/// Multiplies any two values of a running product, or powers of its factor.
RingOp stepperOf(RingOp Step);
/// For Horner's rule, multiplies a value by such a power and adds another.
RingOp advancerOf(const Accumulator &Sum, RingOp Step, const RingOp &Last);

} // namespace modfold

#endif
