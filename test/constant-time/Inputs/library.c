// Only inlining at link time shows that this bit is 0 or 1.
typedef unsigned _BitInt(256) u256;

void keep_if(u256 *x, unsigned bit) { *x &= -(u256)bit; }
