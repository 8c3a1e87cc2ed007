// A loop that a pragma demands gets a warning when it fails, and a reason under an empty pass name.
// RUN: %clang -O2 %s -Rpass-analysis=no-such-pass -foptimization-record-file=%t.yaml 2>&1 | FileCheck %s
// RUN: FileCheck %s --check-prefix=FIELDS < %t.yaml
// RUN: %clang -O2 %s -Rpass-analysis=no-such-pass 2>&1 | FileCheck %s --check-prefix=FIELDS

int opaque(int);

void fill(int *out, int count) {
#pragma clang loop vectorize(enable)
  for (int i = 0; i < count; i++)
    out[i] = opaque(i);
}

// CHECK: forced-loop.c:11:14: remark: loop not vectorized: call instruction cannot be vectorized [-Rpass-analysis]
// CHECK: forced-loop.c:10:3: warning: loop not vectorized: {{.*}} [-Wpass-failed=transform-warning]

// FIELDS{REMARK}: analysis pass=loop-vectorize name=CantVectorizeLibcall line=11
// FIELDS{REMARK}: failure line=10
