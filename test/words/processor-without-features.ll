; rustc and opt -mcpu name a processor, and do not list its features.
;
; REQUIRES: x86_64
; RUN: %opt -passes=modfold -pass-remarks=modfold -disable-output %s -mcpu=x86-64-v3 2>&1 \
; RUN:   | FileCheck %s -DLANES=8
; RUN: %opt -passes=modfold -pass-remarks=modfold -disable-output %s -mcpu=x86-64-v3 -mattr=-avx 2>&1 \
; RUN:   | FileCheck %s -DLANES=4
; CHECK: this loop runs in [[LANES]] lanes

target triple = "x86_64-unknown-linux-gnu"

define void @square(ptr %a) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %at = getelementptr i32, ptr %a, i64 %i
  %x = load i32, ptr %at
  %long = zext i32 %x to i64
  %product = mul i64 %long, %long
  %rest = urem i64 %product, 2013265921
  %short = trunc i64 %rest to i32
  store i32 %short, ptr %at
  %next = add nuw nsw i64 %i, 1
  %again = icmp ult i64 %next, 256
  br i1 %again, label %loop, label %exit
exit:
  ret void
}
