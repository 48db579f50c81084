; Each pass reads the text that the last one wrote, does its own part and leaves the rest.

; RUN: %opt -passes=modfold-lift -S %s -o %t.1.ll
; RUN: %opt -passes=incomplete-reduction -S %t.1.ll -o %t.2.ll
; RUN: %opt -passes=crandall-reduction -S %t.2.ll -o %t.3.ll
; RUN: FileCheck %s --check-prefixes=CHECK,LIFTED < %t.1.ll
; RUN: FileCheck %s --check-prefixes=CHECK,OPENED < %t.2.ll
; RUN: FileCheck %s --check-prefixes=CHECK,PLANNED < %t.3.ll
; RUN: %opt -passes=modfold-lower -S %t.3.ll | FileCheck %s --implicit-check-not=modfold. --implicit-check-not=urem

; The lowering finishes any step that was left out.
; RUN: %opt -passes=modfold-capture,modfold-lower -S %s | FileCheck %s --implicit-check-not=modfold. --implicit-check-not=urem
; RUN: %opt -passes='%planning,function(instcombine<no-verify-fixpoint>),modfold-lower' -S %s \
; RUN:   | FileCheck %s --implicit-check-not=modfold. --implicit-check-not=urem

; The analysis is computed once, and incomplete-reduction takes that result.
; RUN: %opt -passes='require<reduction-analysis>,incomplete-reduction' -debug-pass-manager -disable-output %t.1.ll 2>&1 \
; RUN:   | FileCheck %s --check-prefix=CACHED
; CACHED: Running analysis: reduction-analysis
; CACHED-NOT: Running analysis: reduction-analysis
; CACHED: Running pass: incomplete-reduction
; CACHED-NOT: Running analysis: reduction-analysis
; CACHED: Invalidating analysis: reduction-analysis

; A debug counter picks the regions that a pass takes.
; RUN: %opt -passes=incomplete-reduction -debug-counter=incomplete-reduction=1 -S %t.1.ll \
; RUN:   | FileCheck %s --check-prefixes=CHECK,SECOND

; RUN: %modfold -O2 -w -c %s -o %t.o -Xclang -stats-file=%t.stats
; RUN: FileCheck %s --check-prefix=STATS < %t.stats
; STATS-DAG: "incomplete-reduction.NumOpened": 2
; STATS-DAG: "crandall-reduction.NumByCrandall": 1

; CHECK-LABEL: define {{.*}}@sparse(
; LIFTED:       sum any 1*x0*x0 {{.*}} limit 0x
; LIFTED-NEXT:  leave
; LIFTED:       enter
; OPENED:       sum any 1*x0*x0 {{.*}} limit open
; OPENED-NEXT:  sum any 1*x0*x0 {{.*}} max open limit 0x
; PLANNED:      sum crandall 1*x0*x0
; PLANNED-NEXT: sum crandall 1*x0*x0 {{.*}} limit 0x7fffffffffffffffffffffffffffffe6
; SECOND-NOT:   open
define i256 @sparse(i127 %a) {
  %x = zext i127 %a to i256
  %xx = mul i256 %x, %x
  %y = urem i256 %xx, u0x7fffffffffffffffffffffffffffffe7
  %yy = mul i256 %y, %y
  %z = urem i256 %yy, u0x7fffffffffffffffffffffffffffffe7
  ret i256 %z
}

; CHECK-LABEL: define {{.*}}@dense(
; LIFTED:  sum any 1*x0*x0 {{.*}} limit 0x
; OPENED:  sum any 1*x0*x0 {{.*}} limit open
; PLANNED: sum any 1*x0*x0 {{.*}} limit open
; SECOND:  sum any 1*x0*x0 {{.*}} limit open
define i256 @dense(i127 %a) {
  %x = zext i127 %a to i256
  %xx = mul i256 %x, %x
  %y = urem i256 %xx, 147808829414345923316083210206383297601
  %yy = mul i256 %y, %y
  %z = urem i256 %yy, 147808829414345923316083210206383297601
  ret i256 %z
}
