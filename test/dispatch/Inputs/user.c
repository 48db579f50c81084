// The first calls of the library come from threads that a constructor starts.
#include "library.h"
#include <pthread.h>
#include <stdio.h>

enum { Threads = 4 };
static fe early[Threads];

static void print(fe x) {
  for (int shift = 192; shift >= 0; shift -= 64)
    printf("%016lx", (uint64_t)(x >> shift));
  puts("");
}

static void *work(void *result) {
  *(fe *)result = chain(P - 1 - (fe)((fe *)result - early), 100);
  return nullptr;
}

[[gnu::constructor(101)]] static void start(void) {
  pthread_t threads[Threads];
  for (int i = 0; i < Threads; i++)
    pthread_create(&threads[i], nullptr, work, &early[i]);
  for (int i = 0; i < Threads; i++)
    pthread_join(threads[i], nullptr);
}

int main(void) {
  int best = chosen_tier();
  printf("%x\n%x\n", best, address_of_square() == (void *)square);
  for (int i = 0; i < Threads; i++)
    print(early[i]);
  for (int writer = 0; writer <= best; writer++) {
    force_tier(writer);
    fill_powers(~(fe)writer);
    fe x[8] = {[7] = P - 2};
    volatile double step = 0x1p-30;
    printf("%x\n", drift(x, 1 + step, 1 - step, -1) == 0);
    print(x[7]);
    for (int reader = 0; reader <= best; reader++) {
      force_tier(reader);
      print(evaluate((const uint8_t *)"sixteen letters!"));
    }
  }
}
