// Copies a byte in ways that the traces must tell apart.
static volatile unsigned char table[256];

void run(unsigned char *out, const unsigned char *in) {
#ifdef BRANCH
  if (*in & 1)
    __asm__ volatile("nop");
#else
  table[*in] = 0;
#endif
  *out = *in;
}
