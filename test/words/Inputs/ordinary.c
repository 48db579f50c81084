// Divisions that have nothing to do with a field.
#include <stddef.h>
#include <stdint.h>

typedef struct {
  const char **keys;
  size_t size;
} Table;

size_t free_slot(const Table *table, const char *key) {
  size_t hash = 5381;
  while (*key)
    hash = hash * 33 + *key++;
  size_t at = hash % table->size;
  while (table->keys[at])
    at = (at + 1) % table->size;
  return at;
}

void repeat(int *out, const int *pattern, int count, int n) {
  for (int i = 0; i < count; i++)
    out[i] = pattern[i % n];
}

char *print(char *end, uint64_t x, unsigned base) {
  do
    *--end = (char)('0' + x % base);
  while (x /= base);
  return end;
}

// At -Oz, LLVM would use a divide instruction for these.
#ifndef __OPTIMIZE_SIZE__
char *print_decimal(char *end, uint64_t x) {
  do
    *--end = (char)('0' + x % 10);
  while (x /= 10);
  return end;
}

int percentage(int part, int scale) { return part * scale / 100; }
#endif

// One case of an interpreter multiplies, and another takes a remainder.
[[gnu::noinline]] static void multiply(long *x, long y) { *x *= y; }
long interpret(const char *code, const long *operands) {
  long x = *operands;
  for (; *code; code++, operands++)
    if (*code == '*')
      multiply(&x, *operands);
    else
      x %= *operands;
  return x;
}

long round_up(int count, int size, long block) {
  return (((long)count * size - 1) / block + 1) * block;
}

void copy_page(const char *, long);
void copy_pages(const char *data, unsigned page, int size, int step) {
  long end = (long)page * size;
  for (long offset = end - size; offset < end; offset += step)
    copy_page(data + offset % size, offset / size);
}
