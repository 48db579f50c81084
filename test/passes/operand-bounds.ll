; A kernel whose operand can outgrow its bound, here round a loop, is replaced.

; RUN: %opt -passes=modfold-lift -S %s 2>&1 | FileCheck %s
; RUN: not %opt -passes=modfold-lift -modfold-strict -disable-output %s 2>&1 | FileCheck %s --check-prefix=STRICT

; CHECK: warning: {{.*}}in function loose{{.*}}could not confirm the bounds
; CHECK-NOT: warning
; STRICT: error: {{.*}}could not confirm the bounds

declare i8 @"modfold.kernel crandall 1*x0*x0 mod 127 max 200 limit 200"(...)
declare i8 @"modfold.kernel crandall 1*x0*x0 mod 127 max 200 limit 201"(...)

; CHECK-LABEL: @tight(
; CHECK: max 200 limit 200
define i8 @tight(i1 %again) {
entry:
  br label %loop
loop:
  %x = phi i8 [ 3, %entry ], [ %y, %loop ]
  %y = call i8 (...) @"modfold.kernel crandall 1*x0*x0 mod 127 max 200 limit 200"(i8 %x)
  br i1 %again, label %loop, label %exit
exit:
  ret i8 %y
}

; CHECK-LABEL: @loose(
; CHECK: max 255 limit 201
define i8 @loose(i1 %again) {
entry:
  br label %loop
loop:
  %x = phi i8 [ 3, %entry ], [ %y, %loop ]
  %y = call i8 (...) @"modfold.kernel crandall 1*x0*x0 mod 127 max 200 limit 201"(i8 %x)
  br i1 %again, label %loop, label %exit
exit:
  ret i8 %y
}
