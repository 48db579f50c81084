// A ThinLTO link without the plugin needs no symbol for a kernel. On Mach-O, a
// weak reference must still be defined at link time.
//
// RUN: %modfold %wide -std=c23 -O2 --target=arm64-apple-macos13 -flto=thin -c %s -o %t.o
// RUN: ld64.lld -arch arm64 -platform_version macos 13 13 --lto-O0 %t.o -o %t
// RUN: %modfold -std=c23 -O2 --target=x86_64-windows-msvc -flto=thin -c %s -o %t.obj
// RUN: lld-link /entry:main /opt:lldlto=0 /nodefaultlib %t.obj /out:%t.exe
// RUN: %modfold -std=c23 -O2 -flto=thin -fuse-ld=lld -Wl,--lto-O0 %s -o %t && %t
// RUN: %modfold -std=c23 -O2 -flto -ffat-lto-objects -c %s -o %t.o
// RUN: llvm-nm --no-llvm-bc %t.o | not grep 'modfold\.sum'

static unsigned char mul(unsigned char a, unsigned char b) {
  unsigned char r = 0;
  for (int i = 0; i < 8; i++, b >>= 1) {
    r ^= b & 1 ? a : 0;
    a = a << 1 ^ (a & 0x80 ? 0x1b : 0);
  }
  return r;
}
volatile unsigned char x = 0x57, y = 0x83;
int main(void) { return mul(x, y) != 0xc1; }
