// Every idiom of the constant-time tests, one after another.
// NOLINTBEGIN(bugprone-suspicious-include)
#include "../../constant-time/Inputs/idioms.c"
#include "../../constant-time/Inputs/drafts.c"
#include "../../constant-time/Inputs/library.c"
// NOLINTEND(bugprone-suspicious-include)

static void (*const Idioms[])(u256 *, const u256 *) = {
    choose,         compare,    chained,        costly_arms,
    minimum,        correct,    swap,           scan,
    shift,          bit_times,  invariant_mask, divide,
    signed_residue, sign_masks, two_words,      count_bits,
    overflow,       long_shift, long_scan,      square_and_multiply,
    across_files,   power,      window,         double_and_add,
    ladder,         negate,     cases};
enum { Count = sizeof Idioms / sizeof *Idioms };
const unsigned out_size = 2 * sizeof(u256) * Count;

void run(u256 *out, const u256 *in) {
  for (int i = 0; i < Count; i++)
    Idioms[i](out + 2 * i, in);
}
