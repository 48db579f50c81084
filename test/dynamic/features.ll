; A helper serves only the functions with its caller's processor features.
; RUN: %opt -passes=modfold-lower -S %s | FileCheck %s
; RUN: %opt -passes=modfold-lower -modfold-vectorize=false -S %s | FileCheck %s --check-prefix=SCALAR

target triple = "x86_64-linux-gnu"

; CHECK-LABEL: @plain(
; CHECK: call void @[[PLAIN:modfold_modmultiply[._0-9x]*]](
define i1024 @plain(i1024 %m, i1024 %a, i1024 %b) {
  %r = call i1024 (...) @"modfold.sum montgomery 1*x0*x1/R mod i1024 max least least limit least"(i1024 %a, i1024 %b, i1024 %m)
  ret i1024 %r
}

; CHECK-LABEL: @vector(
; CHECK: call void @[[VECTOR:modfold_modmultiply[._0-9x]*]](
define i1024 @vector(i1024 %m, i1024 %a, i1024 %b) "target-features"="+avx512ifma,+avx512vl" {
  %r = call i1024 (...) @"modfold.sum montgomery 1*x0*x1/R mod i1024 max least least limit least"(i1024 %a, i1024 %b, i1024 %m)
  ret i1024 %r
}

; CHECK: define internal void @[[PLAIN]](
; CHECK-NOT: vpmadd52
; CHECK: define internal void @[[VECTOR]](
; CHECK: call <8 x i64> @llvm.x86.avx512.vpmadd52l.uq.512(

; SCALAR: define internal void @modfold_modmultiply
; SCALAR-NOT: vpmadd52

declare i1024 @"modfold.sum montgomery 1*x0*x1/R mod i1024 max least least limit least"(...) memory(none)
