// A file with no field and no choice, in which LLVM would find choices.

const unsigned out_size = 6 * sizeof(unsigned);

void run(unsigned *out, const unsigned *in) {
  unsigned reaches = in[4] >= 3329;
  out[0] = in[0] % 0xfffffff0;
  out[1] = in[1] / 0xfffffff0;
  out[2] = (in[2] & 15) % 10;
  out[3] = (int)(in[3] & 15) / 9;
  out[4] = in[4] - reaches * 3329;
  out[5] = (int)in[5] % -7;
}
