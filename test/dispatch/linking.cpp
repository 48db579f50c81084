// DEFINE: %{lto} =
// DEFINE: %{compile} = %driver -std=c++20 -O2 -flto=%{lto} -c %s
// DEFINE: %{link} = %driver -O2 -flto=%{lto} -Wl,--gc-sections %t.a.o %t.b.o -o %t && %t
//
// Two files take the address of an inline function, and the link keeps one
// copy.
// DEFINE: %{shared} = %{compile} -modfold-dispatch -include modfold.h -DLIBRARY -o %t.a.o && \
// DEFINE:   %{compile} -modfold-dispatch -include modfold.h -DBOTH -o %t.b.o && %{link}
//
// A caller that was compiled without the option does not inline the versions
// away.
// DEFINE: %{mixed} = %{compile} -modfold-dispatch -DLIBRARY -o %t.a.o && \
// DEFINE:   %{compile} -o %t.b.o && %{link} && llvm-objdump -d %t | grep -q mulx
//
// REDEFINE: %{lto} = thin
// RUN: %{shared} && %{mixed}
// REDEFINE: %{lto} = full
// RUN: %{shared} && %{mixed}

using Word = unsigned _BitInt(256);
using Wide = unsigned _BitInt(512);
constexpr Word P = (Word(1) << 255) - 19;

inline void square(Word *X) { *X = Wide(*X) * *X % P; }
void cube(Word *X);

#ifdef LIBRARY
void (*FromLibrary)(Word *) = square;
void cube(Word *X) { *X = Wide(*X) * *X % P * *X % P; }
#elif defined(BOTH)
void (*FromProgram)(Word *) = square;
int main(int Count, char **) {
  Word X = P - 2 - Count;
  FromProgram(&X);
  return X != 9;
}
#else
int main(int Count, char **) {
  Word X = 2 + Count;
  cube(&X);
  return X != 27;
}
#endif
