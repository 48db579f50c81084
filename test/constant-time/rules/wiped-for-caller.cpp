// A function wipes if a helper wipes its variable for it, and so does the target
// of its indirect call.
//
// RUN: %modfold -std=c++20 -O2 -S -emit-llvm %s -o - | FileCheck %s
// CHECK-DAG: define {{.*}} @destroyed.body(
// CHECK-DAG: define {{.*}} @finished.body(
// CHECK-DAG: define {{.*}} @in_steps.body(
// CHECK-DAG: define {{.*}} @indirect.body(
// CHECK-DAG: define {{.*}} @target.body(
//
// RUN: %modfold -std=c++20 -O2 -flto -ffat-lto-objects -fuse-ld=lld -shared -fPIC -Wl,-z,defs %s -o %t
//
// A reserved register is the program's own.
// RUN: %modfold -std=c++20 -O2 --target=riscv64-linux-gnu -ffixed-x7 -S %s -o - \
// RUN:   | FileCheck %s --check-prefix=RESERVED --implicit-check-not='li t2'
// RESERVED: li t3, 0
//
// RUN: not %modfold -std=c++20 -O2 -fsplit-stack -S %s -o %t 2>&1 | FileCheck %s --check-prefix=SPLIT
// SPLIT: its stack cannot be cleared after it

using fe = unsigned _BitInt(128);
constexpr fe P = (fe(1) << 61) - 1;
extern "C" void explicit_bzero(void *, unsigned long) noexcept;

struct Key {
  fe value;
  ~Key();
};
Key::~Key() { explicit_bzero(&value, sizeof value); }

static void finish(fe *out, fe *key) {
  *out = *key;
  explicit_bzero(key, sizeof *key);
}

extern "C" {
void destroyed(fe *x) {
  Key key{*x % P};
  *x = key.value * key.value % P;
}

void finished(fe *x) {
  fe key = *x * *x % P;
  finish(x, &key);
}

static void start(fe *key, const fe *x) { *key = *x * *x % P; }
void in_steps(fe *x) {
  fe key;
  start(&key, x);
  finish(x, &key);
}

void target(fe *out, const fe *x, int) { *out = *x * *x % P; }
auto *hook = target;
void indirect(fe *x) {
  fe key;
  hook(&key, x, 0);
  *x = key * key % P;
  explicit_bzero(&key, sizeof key);
}
}
