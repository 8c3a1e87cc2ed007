// The vectorizer runs at link time, so that is where its reasons appear.
// REQUIRES: clang, llvm-lto
// RUN: clang --target=x86_64-linux-gnu -O2 -gline-tables-only -fno-vectorize -fno-unroll-loops -c -emit-llvm %s -o %t.bc
// RUN: llvm-lto -pass-remarks-analysis=loop-vectorize -exported-symbol total -o %t.o %t.bc 2>&1 | FileCheck %s

// CHECK: llvm-lto: remark: {{.*}}llvm-lto-vectorizer.c:[[#]]:[[#]]: loop not vectorized: cannot prove it is safe to reorder floating-point operations
float total(const float *values, int count) {
  float sum = 0;
  for (int i = 0; i < count; i++)
    sum += values[i];
  return sum;
}
