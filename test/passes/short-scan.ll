; RUN: %opt -passes=modfold-lower -S %s | FileCheck %s

target triple = "x86_64-unknown-linux-gnu"

; CHECK: br i1 %more, label %loop, label %done, !llvm.loop ![[LOOP:[0-9]+]]
; CHECK: ![[LOOP]] = distinct !{![[LOOP]], ![[COUNT:[0-9]+]]}
; CHECK: ![[COUNT]] = !{!"llvm.loop.unroll.count", i32 16}
define i128 @lookup(ptr %table, i64 %index) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %kept = phi i128 [ 0, %entry ], [ %chosen, %loop ]
  %place = getelementptr i128, ptr %table, i64 %i
  %element = load i128, ptr %place
  %wanted = icmp eq i64 %i, %index
  %chosen = select i1 %wanted, i128 %element, i128 %kept
  %next = add i64 %i, 1
  %more = icmp ult i64 %next, 16
  br i1 %more, label %loop, label %done
done:
  ret i128 %chosen
}
