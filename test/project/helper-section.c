// Code that must run from its own section, as when it writes to flash memory,
// has its helpers there too. Other functions do not share them.
//
// RUN: %modfold -std=c23 -Os -S -emit-llvm %s -o - | FileCheck %s
// CHECK-DAG: define internal void @modfold_crandall{{.*}} section ".ram" {
// CHECK-DAG: define internal void @modfold_crandall{{.*}} #{{[0-9]+}} {

typedef unsigned _BitInt(255) fe;
typedef unsigned _BitInt(512) wide;
static constexpr fe P = ((wide)1 << 255) - 19;

[[gnu::section(".ram")]] void in_ram(fe *x) { *x = (wide)*x * *x % P; }
void in_flash(fe *x) { *x = (wide)*x * *x % P; }
