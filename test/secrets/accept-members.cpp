// Members without a mark stay usable in a long array, and behind a void pointer
// that has several meanings.
//
// RUN: %modfold -std=c++20 -O2 -I%root/include -Rpass=modfold -c %s -o %t.o 2>&1 | FileCheck %s

#include <modfold.h>

extern "C" {
void report(int);

struct Slot {
  int used;
  MODFOLD_SECRET unsigned key[4];
} slots[100];

// CHECK-DAG: list is constant time
void list() {
  for (Slot &each : slots)
    if (each.used)
      report(each.used);
}

// The time to compile does not grow with the number of elements.
// CHECK-DAG: first_used is constant time
int first_used(const Slot (*table)[512][512]) { return (*table)[0][0].used; }

struct Pools {
  Slot first[256], second[256], third[4];
};
// CHECK-DAG: last_used is constant time
void last_used(const Pools *pools) {
  if (pools->third[3].used)
    report(0);
}

struct Key {
  MODFOLD_SECRET unsigned word;
};
struct Settings {
  int verbose;
};
MODFOLD_SECRET unsigned kept;

// CHECK-DAG: control is constant time
void control(int request, void *argument) {
  if (request)
    kept = static_cast<Key *>(argument)->word;
  else if (static_cast<Settings *>(argument)->verbose)
    report(0);
}

int second(void *pair) {
  auto read = [&](auto first) {
    struct Pair {
      decltype(first) a;
      int b;
    };
    return static_cast<Pair *>(pair)->b;
  };
  return read(1);
}
}
