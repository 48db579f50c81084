; The flag on an arm holds only if that arm is chosen, so this is no minimum.
;
; RUN: %opt -passes=modfold-capture,modfold-prepare -S %s | FileCheck %s --implicit-check-not=umin
; CHECK: select

target triple = "x86_64-unknown-linux-gnu"

define i8 @least(ptr %array, i64 %n, ptr %out) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %least = phi i8 [ 200, %entry ], [ %less, %loop ]
  %total = phi i64 [ 1, %entry ], [ %reduced, %loop ]
  %at = getelementptr i32, ptr %array, i64 %i
  %x = load i32, ptr %at
  %long = zext i32 %x to i64
  %product = mul i64 %total, %long
  %reduced = urem i64 %product, 998244353
  %limit = zext i8 %least to i32
  %below = icmp ult i32 %x, %limit
  %short = trunc nuw i32 %x to i8
  %less = select i1 %below, i8 %short, i8 %least
  %next = add i64 %i, 1
  %done = icmp eq i64 %next, %n
  br i1 %done, label %exit, label %loop
exit:
  store i64 %reduced, ptr %out
  ret i8 %less
}
