// RUN: %clang -O2 %s -foptimization-record-file=%t.yaml -fdebug-compilation-dir=/
// RUN: llvm-opt-report %t.yaml | FileCheck %s
// RUN: llvm-opt-report -s %t.yaml | FileCheck %s --check-prefix=SHORT

void sink(int);

void vectorized(int *restrict out, const int *restrict in, int count) {
  // CHECK: {{^ *}}[[@LINE+2]] V4,2 |
  // SHORT: {{^ *}}[[@LINE+1]] V |
  for (int i = 0; i < count; i++)
    out[i] = in[i] + 1;
}

void unrolled(void) {
  // CHECK: {{^ *}}[[@LINE+2]] U3 |
  // SHORT: {{^ *}}[[@LINE+1]] U |
  for (int i = 0; i < 3; i++)
    sink(i);
}
