// The source branches on secret bits, and what replaces it does not.
//
// REQUIRES: adx
// DEFINE: %{check} = %root/scripts/check-constant-time product,checksum out:32 secret:64 -- %modfold -std=c23 %s
// RUN: %{check} -O1
// RUN: %{check} -O3 -mpclmul -mavx2
// RUN: %{check} -Oz

typedef unsigned _BitInt(163) element;

void product(element *out, const element *in) {
  element a = in[0], r = 0;
  for (element b = in[1]; b; b >>= 1) {
    if (b & 1)
      r ^= a;
    a = a << 1 ^ (a >> 162 ? 0xc9 : 0);
  }
  *out = r;
}

void checksum(unsigned *out, const unsigned char *in) {
  unsigned crc = ~0u;
  for (int i = 0; i < 64; i++) {
    crc ^= in[i];
    for (int bit = 0; bit < 8; bit++)
      crc = crc & 1 ? crc >> 1 ^ 0xedb88320 : crc >> 1;
  }
  *out = ~crc;
}
