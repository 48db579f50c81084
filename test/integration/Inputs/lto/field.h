typedef unsigned _BitInt(256) fe;

fe fe_add(fe a, fe b);
fe fe_sub(fe a, fe b);
fe fe_mul(fe a, fe b);
// The number of products so far.
unsigned fe_count(void);
