// A choice that depends on a field value has no branch, whatever the type of
// what is chosen.
//
// DEFINE: %{scan} = %wide -std=c23 -S %s -o - | FileCheck %s
// RUN: %modfold -O2 --target=x86_64-linux-gnu %{scan}
// RUN: %modfold -O0 --target=riscv64-linux-gnu %{scan}
// RUN: %modfold -O2 --target=riscv64-linux-gnu %{scan}
// RUN: %modfold -O2 --target=thumbv6m-none-eabi %{scan}
// CHECK-NOT: {{^[[:space:]]+(j(n?[eszab]|[abgl]e)|b(eq|ne|lt|ge)[zu]?|cbn?z)[[:space:]]}}

typedef unsigned _BitInt(256) fe;

double weight(const fe *a, const fe *b, double x) { return *a < *b ? -x : x; }

typedef struct {
  fe value;
  const char *name;
} entry;

void keep_less(entry *r, const fe *a, const char *name) {
  entry old = *r, new = {*a, name};
  *r = new.value < old.value ? new : old;
}

const char *name(const fe *a, const fe *b, const char *x, const char *y) {
  return *a < *b ? x : y;
}
