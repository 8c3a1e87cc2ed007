// Of all that gcc prints, only its last word on a loop or a call is passed or missed.
// REQUIRES: gcc, target={{x86_64.*}}
// RUN: gcc -O3 -mavx2 -c %s -o /dev/null -fopt-info-all 2> %t
// RUN: FileCheck %s < %t
// RUN: remarklit show %t --where 'passed pass=loop-vectorize' | count 1
// RUN: remarklit show %t --where 'missed pass=loop-vectorize' | count 1
// RUN: not remarklit show %t --where pass=licm 2>&1 | FileCheck %s --check-prefix=PASSES
// PASSES: gcc's remarks have only the passes inline, loop-vectorize

void sink(void);

void scale(float *y, const float *x, int n) {
  // CHECK-DAG{REMARK}: passed pass=loop-vectorize line=[[@LINE+2]] VectorBytes=32
  // CHECK-DAG{REMARK}: analysis pass=loop-vectorize line=[[@LINE+1]] VectorBytes=16
  for (int i = 0; i < n; i++) y[i] += 2 * x[i];
}

void call(int n) {
  // CHECK-DAG{REMARK}: missed pass=loop-vectorize line=[[@LINE+2]]
  // CHECK-DAG{REMARK}: analysis pass=loop-vectorize message={{statement clobbers memory.*}}
  for (int i = 0; i < n; i++) sink();
}

void divide(int *pair, int a, int b) { pair[0] = a / b, pair[1] = a % 7; }
