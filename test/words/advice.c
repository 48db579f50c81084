// A loop that stays scalar gets one remark, and runs in lanes once its advice is
// taken.
//
// DEFINE: %{cc} = %modfold -std=c23 -O2 --target=x86_64-linux-gnu -march=x86-64-v3 -ffreestanding \
// DEFINE:   -fno-caret-diagnostics -Rpass=modfold -Rpass-missed=modfold -c %s -o %t
// RUN: %{cc} -DTAKEN=0 2>&1 | FileCheck %s --check-prefix=SAID --implicit-check-not="this loop"
// RUN: %{cc} -DTAKEN=1 2>&1 | FileCheck %s --check-prefix=TAKEN

#include <stddef.h>
#include <stdint.h>

static uint32_t mul(uint64_t a, uint32_t b) { return a * b % 998244353; }
void note(uint32_t x);

void length(uint32_t *r, const uint32_t *a, const char *more) {
  size_t n = 0;
  while (TAKEN && more[n])
    n++;
  // SAID: advice.c:[[@LINE+2]]:3: remark: this loop stays scalar, because its length is not known
  // TAKEN: advice.c:[[@LINE+1]]:3: remark: this loop runs in 8 lanes
  for (size_t i = 0; TAKEN ? i < n : more[i]; i++)
    r[i] = mul(r[i], a[i]);
}

void branch(uint32_t *r, const uint32_t *a, const size_t *flags, size_t n) {
  // SAID: advice.c:[[@LINE+2]]:3: remark: this loop stays scalar, because its iterations take different branches
  // TAKEN: advice.c:[[@LINE+1]]:3: remark: this loop runs in 8 lanes
  for (size_t i = 0; i < n; i++) {
    uint32_t old = r[2 * i], x = mul(old, r[2 * i + 1]);
    if (TAKEN)
      r[2 * i] = flags[i] ? x : old, r[2 * i + 1] = a[i];
    else if (r[2 * i + 1] = a[i], flags[i])
      r[2 * i] = x;
  }
}

void call(uint32_t *r, const uint32_t *a, size_t n) {
  // SAID: advice.c:[[@LINE+2]]:3: remark: this loop stays scalar, because it calls a function
  // TAKEN: advice.c:[[@LINE+1]]:3: remark: this loop runs in 8 lanes
  for (size_t i = 0; i < n; i++) {
    r[i] = mul(r[i], a[i]);
    if (!TAKEN)
      note(r[i]);
  }
  for (size_t i = 0; TAKEN && i < n; i++)
    note(r[i]);
}

extern size_t count;

void growing(uint32_t *r, const uint32_t *a) {
  // SAID: advice.c:[[@LINE+2]]:3: remark: this loop stays scalar, because it calls a function
  // TAKEN: advice.c:[[@LINE+1]]:3: remark: this loop runs in 8 lanes
  for (size_t i = 0; i < count; i++) {
    r[i] = mul(r[i], a[i]);
    if (!TAKEN)
      note(r[i]);
  }
  for (size_t i = 0; TAKEN && i < count; i++)
    note(r[i]);
}

void carried(uint32_t *r, size_t n, size_t steps) {
  // TAKEN: advice.c:[[@LINE+1]]:3: remark: this loop runs in 8 lanes
  for (size_t i = 0; i < (TAKEN ? n : 1); i++) {
    uint32_t x = r[i];
    // SAID: advice.c:[[@LINE+1]]:5: remark: this loop stays scalar, because each iteration needs a value from the one before
    for (size_t k = 0; k < steps; k++)
      x = mul(x, x);
    r[i] = x;
  }
}

void lookup(uint32_t *r, const uint32_t *a, const size_t *at, uint32_t *copy, size_t n) {
  for (size_t i = 0; TAKEN && i < n; i++)
    copy[i] = a[at[i]];
  // SAID: advice.c:[[@LINE+2]]:3: remark: this loop stays scalar, because an index does not advance by equal steps
  // TAKEN: advice.c:[[@LINE+1]]:3: remark: this loop runs in 8 lanes
  for (size_t i = 0; i < n; i++)
    r[i] = mul(r[i], TAKEN ? copy[i] : a[at[i]]);
}

void dependence(uint32_t *r, uint32_t *other, size_t n) {
  // SAID: advice.c:[[@LINE+2]]:3: remark: this loop stays scalar, because one iteration uses an element that another writes
  // TAKEN: advice.c:[[@LINE+1]]:3: remark: this loop runs in 8 lanes
  for (size_t i = 0; i < n; i++)
    (TAKEN ? other : r)[i + 3] = mul(r[i], r[i + 3]);
}

void overlaps(uint32_t *restrict r, uint32_t *restrict s, uint32_t *restrict t, uint32_t *restrict u,
              uint32_t *restrict v, uint32_t *restrict w, uint32_t *restrict x, uint32_t **any, size_t n) {
  if (!TAKEN)
    r = any[0], s = any[1], t = any[2], u = any[3], v = any[4], w = any[5], x = any[6];
  // SAID: advice.c:[[@LINE+2]]:3: remark: this loop stays scalar, because too many of its pointers may overlap
  // TAKEN: advice.c:[[@LINE+1]]:3: remark: this loop runs in 8 lanes
  for (size_t i = 0; i < n; i++)
    r[i] = s[i] = t[i] = u[i] = v[i] = w[i] = mul(r[i], x[i]);
}

void inner_store(uint32_t *r, size_t n, size_t steps, uint32_t *seen) {
  // SAID: advice.c:[[@LINE+2]]:3: remark: this loop stays scalar, because it stores before its last inner loop has ended
  // TAKEN: advice.c:[[@LINE+1]]:3: remark: this loop runs in 8 lanes
  for (size_t i = 0; i < n; i++) {
    uint32_t x = r[i], first = x;
    if (!TAKEN)
      seen[i] = first;
    for (size_t k = 0; k < steps; k++)
      x = mul(x, x);
    if (TAKEN)
      seen[i] = first;
    r[i] = x;
  }
}

void inner_length(uint32_t *restrict r, const uint32_t *a, size_t n, size_t steps) {
  // SAID: advice.c:[[@LINE+2]]:3: remark: this loop stays scalar, because the length of its inner loop varies
  // TAKEN: advice.c:[[@LINE+1]]:3: remark: this loop runs in 8 lanes
  for (size_t i = 0; i < n; i++) {
    uint32_t x = a[i];
    for (size_t k = 0; k < (TAKEN ? steps : i); k++)
      x = mul(x, x);
    r[i] = x;
  }
}

#if TAKEN
typedef uint32_t element;
#else
typedef long long element;
#endif

void unbounded(element *r, const element *a, size_t n) {
  // SAID: advice.c:[[@LINE+2]]:3: remark: this loop stays scalar, because its elements may be any 64-bit numbers
  // TAKEN: advice.c:[[@LINE+1]]:3: remark: this loop runs in 8 lanes
  for (size_t i = 0; i < n; i++)
    r[i] = (r[i] + (long long)a[i] * (a[i] & 0xffffff)) % 998244353;
}
