// Calls functions under Valgrind with their secret arguments marked undefined,
// so that Memcheck reports each branch and address that depends on them.
//
// usage: harness VERDICTS NAME[,NAME]... [KIND:SIZE]... < the arguments' bytes
// Writes one line to the file VERDICTS for each function.
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <valgrind/memcheck.h>

enum { MaxArguments = 6, Alignment = 64 };

typedef void Function(void *, void *, void *, void *, void *, void *);

typedef struct {
  bool IsOutput;
  size_t Size;
  char *Bytes;
} Argument;

static Argument readArgument(const char *Text) {
  size_t Size = strtoul(strchr(Text, ':') + 1, nullptr, 10);
  char *Bytes = aligned_alloc(Alignment, (Size / Alignment + 1) * Alignment);
  if (!Bytes || fread(Bytes, Size, 1, stdin) != 1)
    abort();
  if (strstr(Text, "secret"))
    VALGRIND_MAKE_MEM_UNDEFINED(Bytes, Size);
  return (Argument){strstr(Text, "out"), Size, Bytes};
}

static bool dependsOnSecret(Argument A) {
  char Undefined = 0;
  for (size_t I = 0; I < A.Size && !Undefined; I++)
    (void)VALGRIND_GET_VBITS(A.Bytes + I, &Undefined, 1);
  return Undefined;
}

static bool HasDeclassified;

// What modfold.h calls for the bytes that a program declassifies.
void modfold_tell_checker(char *Bytes, size_t Size) {
  HasDeclassified |= dependsOnSecret((Argument){true, Size, Bytes});
  VALGRIND_MAKE_MEM_DEFINED(Bytes, Size);
}

static const char *check(Function *Subject, const Argument *A) {
  HasDeclassified = false;
  unsigned Before = VALGRIND_COUNT_ERRORS;
  Subject(A[0].Bytes, A[1].Bytes, A[2].Bytes, A[3].Bytes, A[4].Bytes,
          A[5].Bytes);
  if (VALGRIND_COUNT_ERRORS != Before)
    return "leaks";
  bool HasOutput = false;
  for (int I = 0; I < MaxArguments; I++) {
    if (A[I].IsOutput && dependsOnSecret(A[I]))
      return "clean";
    HasOutput |= A[I].IsOutput;
  }
  return HasOutput && !HasDeclassified ? "unused" : "clean";
}

int main(int Count, char **Words) {
  FILE *Verdicts = fopen(Words[1], "w");
  char *Names = Words[2];
  for (char *Name; (Name = strsep(&Names, ","));) {
    Argument Arguments[MaxArguments] = {};
    if (fseek(stdin, 0, SEEK_SET) != 0)
      abort();
    for (int I = 3; I < Count; I++)
      Arguments[I - 3] = readArgument(Words[I]);
    Function *Subject = (Function *)dlsym(RTLD_DEFAULT, Name);
    fprintf(Verdicts, "%s\n", Subject ? check(Subject, Arguments) : "missing");
  }
  return fclose(Verdicts);
}
