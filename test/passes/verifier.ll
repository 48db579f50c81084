; The lowering refuses ring IR in which a definition does not fit the format of a use.

; RUN: split-file %s %t
; RUN: %opt -passes=modfold-lower -S %t/sound.ll | FileCheck %s --check-prefix=SOUND
; DEFINE: %{edit} =
; DEFINE: %{refuse} = sed '%{edit}' %t/sound.ll | not %opt -passes=modfold-lower -disable-output 2>&1

; SOUND: define i7 @squares
; SOUND-NOT: modfold.
; BOUND: error: {{.*}} invalid ring IR: an operand may pass the bound of its format
; SCALE: error: {{.*}} invalid ring IR: an operand is held at another scale
; LEAVE: error: {{.*}} invalid ring IR: a value leaves the ring without being the least residue

; The square outgrows its own operand on the way round the loop.
; REDEFINE: %{edit} = s/max 200@1 limit 200@1/max 200@1 limit 201@1/
; RUN: %{refuse} | FileCheck %s --check-prefix=BOUND

; The caller passes a plain value to a parameter that is in Montgomery form.
; REDEFINE: %{edit} = s/max 126 limit 200@1/max 126 limit 200/
; RUN: %{refuse} | FileCheck %s --check-prefix=SCALE

; REDEFINE: %{edit} = s/mod 127 max 126 limit 126/mod 127 max 127 limit 126/
; RUN: %{refuse} | FileCheck %s --check-prefix=LEAVE

; An entry of a table is too large for the operand that reads it.
; REDEFINE: %{edit} = s/i128 200/i128 201/
; RUN: %{refuse} | FileCheck %s --check-prefix=BOUND

; A run-time modulus has its own R, which also depends on the processor.
; RUN: %opt -passes=modfold-lower -S %t/looped.ll | FileCheck %s --check-prefix=LOOPED
; LOOPED: define i256 @round_trip
; LOOPED-NOT: modfold.
; RUN: sed 's/(i256 %in, i256 %m)/(i256 %in, i256 %other)/' %t/looped.ll \
; RUN:   | not %opt -passes=modfold-lower -disable-output 2>&1 | FileCheck %s --check-prefix=SCALE
; RUN: sed 's/nounwind/"target-features"="+avx512ifma"/' %t/looped.ll \
; RUN:   | not %opt -passes=modfold-lower -disable-output 2>&1 | FileCheck %s --check-prefix=SCALE

;--- looped.ll
target triple = "x86_64-linux-gnu"

define i256 @round_trip(i256 %x, i256 %m, i256 %other) {
  %in = call i256 (...) @"modfold.sum montgomery 1*x0*R mod i256 max least limit least@1"(i256 %x, i256 %m)
  %out = call i256 (...) @"modfold.sum montgomery 1*x0/R mod i256 max least@1 limit least"(i256 %in, i256 %m)
  ret i256 %out
}

define internal i1280 @entered(i1280 %x) nounwind {
  %in = call i1280 (...) @"modfold.sum montgomery 1*x0*R mod i1280 max least limit least@1"(i1280 %x, i1280 -1557)
  ret i1280 %in
}

define i1280 @across_a_call(i1280 %x) {
  %held = call i1280 @entered(i1280 %x)
  %out = call i1280 (...) @"modfold.sum montgomery 1*x0/R mod i1280 max least@1 limit least"(i1280 %held, i1280 -1557)
  ret i1280 %out
}

declare i256 @"modfold.sum montgomery 1*x0*R mod i256 max least limit least@1"(...)
declare i256 @"modfold.sum montgomery 1*x0/R mod i256 max least@1 limit least"(...)
declare i1280 @"modfold.sum montgomery 1*x0*R mod i1280 max least limit least@1"(...)
declare i1280 @"modfold.sum montgomery 1*x0/R mod i1280 max least@1 limit least"(...)

;--- sound.ll
@table = internal constant [2 x i128] [i128 3, i128 200]

define internal i128 @square(i128 %x) {
  %y = call i8 (...) @"modfold.sum montgomery 1*x0*x0/R mod 127 rbits 64 max 200@1 limit 200@1"(i128 %x)
  %long = zext i8 %y to i128
  ret i128 %long
}

define i7 @squares(i7 %a, i64 %index, i1 %again) {
entry:
  %in = call i8 (...) @"modfold.sum montgomery 4*x0/R mod 127 rbits 64 max 126 limit 200@1"(i7 %a)
  %first = zext i8 %in to i128
  %place = getelementptr inbounds [2 x i128], ptr @table, i64 0, i64 %index
  %listed = load i128, ptr %place
  %unused = call i128 @square(i128 %listed)
  br label %loop
loop:
  %x = phi i128 [ %first, %entry ], [ %y, %loop ]
  %y = call i128 @square(i128 %x)
  br i1 %again, label %loop, label %exit
exit:
  %least = call i7 (...) @"modfold.sum montgomery 1*x0/R mod 127 rbits 64 max 255@1 limit 126"(i128 %y)
  %out = call i7 (...) @"modfold.leave montgomery mod 127 max 126 limit 126"(i7 %least)
  ret i7 %out
}

declare i8 @"modfold.sum montgomery 1*x0*x0/R mod 127 rbits 64 max 200@1 limit 200@1"(...)
declare i8 @"modfold.sum montgomery 4*x0/R mod 127 rbits 64 max 126 limit 200@1"(...)
declare i7 @"modfold.sum montgomery 1*x0/R mod 127 rbits 64 max 255@1 limit 126"(...)
declare i7 @"modfold.leave montgomery mod 127 max 126 limit 126"(...)
