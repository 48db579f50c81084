; A pseudo-intrinsic that is still there at the end is an error, and not a missing symbol.
;
; RUN: not %opt -passes=modfold -disable-output %s 2>&1 | FileCheck %s
; RUN: not %opt -passes='default<O0>' -disable-output %s 2>&1 | FileCheck %s
; RUN: not %opt -passes='lto<O2>' -disable-output %s 2>&1 | FileCheck %s
; CHECK: error: {{.*}}this call of 'modfold.unknown' was not lowered

define i32 @f(i32 %x) {
  %y = call i32 (...) @modfold.unknown(i32 %x)
  ret i32 %y
}
declare i32 @modfold.unknown(...)
