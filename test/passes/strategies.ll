; Alone, each strategy takes the divisions that suit it and leaves plain IR.
; test/execution/passes-alone.test runs the results.

; DEFINE: %{check} = FileCheck %s --implicit-check-not=modfold. --implicit-check-not=urem --implicit-check-not=udiv
; RUN: %opt -passes=crandall-reduction -S %s | %{check} --check-prefixes=CHECK,SPARSE,DENSE,EVEN,QUOTIENT
; RUN: %opt -passes=solinas-reduction -S %s | %{check} --check-prefixes=CHECK,DENSE,EVEN,QUOTIENT
; RUN: %opt -passes=montgomery-reduction -S %s | %{check} --check-prefixes=CHECK,EVEN,QUOTIENT
; RUN: %opt -passes=barrett-reduction -S %s | %{check}
; RUN: %opt -passes=incomplete-reduction -S %s | %{check}
; RUN: %opt -passes=modfold -S %s | llc -o /dev/null

; RUN: %opt -passes=crandall-reduction -modfold-max-folds=1 -S %s | FileCheck %s --check-prefix=ONE-FOLD
; RUN: %opt -passes=crandall-reduction -modfold-max-folds=2 -S %s | FileCheck %s --check-prefix=TWO-FOLDS

; RUN: not %opt -passes=modfold -modfold-strategy=montgomery -disable-output %s 2>&1 | FileCheck %s --check-prefix=FORCED
; FORCED: -modfold-strategy=montgomery cannot reduce modulo 0x{{.*}}: it is not an odd number

; CHECK-LABEL: @crandall(
; ONE-FOLD-LABEL: @crandall(
; ONE-FOLD: lshr i512 %{{.*}}, 256
; ONE-FOLD: mul i320 %{{.*}}, 38
; ONE-FOLD: urem
; TWO-FOLDS-LABEL: @crandall(
; TWO-FOLDS-NOT: urem
; TWO-FOLDS: ret
define i512 @crandall(i255 %a, i255 %b) {
  %x = zext i255 %a to i512
  %y = zext i255 %b to i512
  %p = mul i512 %x, %y
  %r = urem i512 %p, u0x7fffffffffffffffffffffffffffffffffffffffffffffffffffffffffffffed
  ret i512 %r
}

; CHECK-LABEL: @mersenne(
define i256 @mersenne(i256 %x) {
  %r = urem i256 %x, u0x7fffffffffffffffffffffffffffffff
  ret i256 %r
}

; CHECK-LABEL: @sparse(
; SPARSE: urem
define i512 @sparse(i512 %x) {
  %r = urem i512 %x, u0xffffffff00000001000000000000000000000000ffffffffffffffffffffffff
  ret i512 %r
}

; CHECK-LABEL: @dense(
; DENSE: urem
define i256 @dense(i256 %x) {
  %r = urem i256 %x, u0x9e3779b97f4a7c15f39cc0605cedc835
  ret i256 %r
}

; CHECK-LABEL: @even(
; EVEN: urem
define i256 @even(i256 %x) {
  %r = urem i256 %x, u0x9e3779b97f4a7c15f39cc0605cedc834
  ret i256 %r
}

; CHECK-LABEL: @quotient(
; QUOTIENT: udiv
define i256 @quotient(i256 %x) {
  %q = udiv i256 %x, 10000000000000000000
  ret i256 %q
}
