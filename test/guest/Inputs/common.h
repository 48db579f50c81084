#include <assert.h>
#include <string.h>

typedef unsigned long u64;
typedef unsigned __int128 u128;

#define P ((1UL << 61) - 1)
#define KEEP __attribute__((noinline))

// Keeps the compiler from knowing an argument.
static volatile int zero;
