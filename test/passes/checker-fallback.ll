; No recipe can meet these kernels' limits, which are one too low, so the checker
; rejects them. The expected results come from Python's integers.

; RUN: %opt -passes=modfold-lower -modfold-strict=false %s -o %t.bc 2>&1 | FileCheck %s --check-prefix=SAID -DKIND=warning
; RUN: %clang -w %t.bc -o %t && %t | FileCheck %s
; RUN: %opt -passes=modfold-lower -modfold-strict=false -modfold-lowering=none %s -o %t.bc 2>&1 \
; RUN:   | FileCheck %s --check-prefix=SAID -DKIND=warning
; RUN: %clang -w %t.bc -o %t && %t | FileCheck %s
; RUN: not %opt -passes=modfold-lower %s -disable-output 2>&1 \
; RUN:   | FileCheck %s --check-prefix=SAID -DKIND=error

; What takes their place has no division, which LLVM would not do in constant time.
; RUN: %opt -passes=modfold-lower -modfold-strict=false -S %s 2>/dev/null | not grep -E '= [us](div|rem) '

; SAID: [[KIND]]: {{.*}} the checker rejected a kernel, because the result may pass its limit
; CHECK: 5999999999999999999999999999faf8 ffffffffffffffffffffffffffff9f8c

@a = global i128 u0xffffffffffffffffffffffffffffffff
@b = global i128 u0x7fffffffffffffffffffffffffffcfae
@format = constant [16 x i8] c"%016llx%016llx \00"

define void @print(i128 %x) {
  %shifted = lshr i128 %x, 64
  %high = trunc i128 %shifted to i64
  %low = trunc i128 %x to i64
  call i32 (ptr, ...) @printf(ptr @format, i64 %high, i64 %low)
  ret void
}

define i32 @main() {
  %a = load i128, ptr @a
  %b = load i128, ptr @b
  %residue = call i127 (...) @"modfold.sum montgomery 1*x0*x1/R + -3*x1 + 7 mod 0x7fffffffffffffffffffffffffffffe7 rbits 128 max 0xffffffffffffffffffffffffffffffff 0xffffffffffffffffffffffffffffffff limit 0x7fffffffffffffffffffffffffffffe5"(i128 %a, i128 %b)
  %quotient = call i130 (...) @"modfold.sum barrett 1*x0*x1 + 5 div 0x7fffffffffffffffffffffffffffffe7 max 0xffffffffffffffffffffffffffffffff 0xffffffffffffffffffffffffffffffff limit 0x20000000000000000000000000000005f"(i128 %a, i128 %b)
  %first = zext i127 %residue to i128
  %second = trunc i130 %quotient to i128
  call void @print(i128 %first)
  call void @print(i128 %second)
  ret i32 0
}

declare i32 @printf(ptr, ...)
declare i127 @"modfold.sum montgomery 1*x0*x1/R + -3*x1 + 7 mod 0x7fffffffffffffffffffffffffffffe7 rbits 128 max 0xffffffffffffffffffffffffffffffff 0xffffffffffffffffffffffffffffffff limit 0x7fffffffffffffffffffffffffffffe5"(...)
declare i130 @"modfold.sum barrett 1*x0*x1 + 5 div 0x7fffffffffffffffffffffffffffffe7 max 0xffffffffffffffffffffffffffffffff 0xffffffffffffffffffffffffffffffff limit 0x20000000000000000000000000000005f"(...)
