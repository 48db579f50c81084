// The whole product of two 512-bit integers, or with -DOTHER=0 a square.
typedef unsigned _BitInt(512) factor;
typedef unsigned _BitInt(1024) product;

void run(product *out, const factor *in) { *out = (product)in[0] * in[OTHER]; }
