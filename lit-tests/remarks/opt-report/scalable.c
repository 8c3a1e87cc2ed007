// REQUIRES: aarch64-registered-target
// RUN: clang --target=aarch64-linux-gnu -march=armv8-a+sve -O2 -S -o /dev/null %s -foptimization-record-file=%t.yaml -fdebug-compilation-dir=/
// RUN: llvm-opt-report %t.yaml | FileCheck %s
// RUN: FileCheck %s --check-prefix=FIELDS < %t.yaml

void add(int *restrict out, const int *restrict in, int count) {
  // CHECK: {{^ *}}[[@LINE+2]] VNx4,[[#]] |
  // FIELDS{REMARK}: passed line=[[@LINE+1]] VectorizationFactor="vscale x 4" VectorizationFactor>=4 VectorizationFactor<5
  for (int i = 0; i < count; i++)
    out[i] += in[i];
}
