// One CSIDH-512 group action.
//   in:  curve (64) || private key (74)
//   out: curve (64)
#include "../../examples/csidh/csidh.c" // NOLINT(bugprone-suspicious-include)

void run(csidh_curve *out, const csidh_curve *in) {
  csidh_act(out, in, (const csidh_private *)&in[1]);
}
