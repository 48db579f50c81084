; The pipeline that opt prints names ModFold's pass so that -passes accepts it. opt itself fails when
; it cannot parse what it printed.
;
; RUN: %opt -passes=modfold -print-pipeline-passes -disable-output %s | FileCheck %s
; CHECK: modfold
;
; RUN: %opt -passes='default<O2>' -print-pipeline-passes -disable-output %s | FileCheck %s
; RUN: %opt -passes='thinlto-pre-link<Os>' -print-pipeline-passes -disable-output %s | FileCheck %s
; RUN: %opt -passes='lto<O3>' -print-pipeline-passes -disable-output %s | FileCheck %s
