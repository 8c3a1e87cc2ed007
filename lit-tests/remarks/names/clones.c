// gcc's clones answer to the name of their function.
// REQUIRES: gcc
// RUN: gcc -O3 -c %s -o /dev/null -fopt-info-inline-missed 2> %t
// RUN: FileCheck %s --check-prefix=TEXT < %t && FileCheck %s < %t
// TEXT: scale.constprop
// CHECK{REMARK}: missed Callee=scale function=use
static __attribute__((noinline)) int scale(int x, int factor) { return x * factor; }
int use(int x) { return scale(x, 3) + 1; }
