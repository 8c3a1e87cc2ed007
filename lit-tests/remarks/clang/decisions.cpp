// The same checks hold on text with and without carets, on YAML and on bitstream, and fail when a decision is lost.
// DEFINE: %{clang} = clang --target=x86_64-linux-gnu -O2 -S -o /dev/null %s '-Rpass=inline|loop-vectorize' \
// DEFINE:   '-Rpass-missed=inline|loop-vectorize' -Rpass-analysis=loop-vectorize
// RUN: %{clang} -foptimization-record-file=%t.yaml 2>&1 | FileCheck %s
// RUN: %{clang} -fcolor-diagnostics -fmessage-length=60 2>&1 | FileCheck %s
// RUN: FileCheck %s < %t.yaml
// RUN: %{clang} -fsave-optimization-record=bitstream -foptimization-record-file=%t.bits 2> /dev/null
// RUN: FileCheck %s < %t.bits
// RUN: %{clang} -fno-inline 2>&1 | not FileCheck %s
// RUN: %{clang} -fno-vectorize 2>&1 | not FileCheck %s

namespace geometry {
static int square(int x) { return x * x; }
}

// CHECK-DAG{REMARK}: passed pass=inline Callee=geometry::square Caller="scale(int*, int const*, int)" Cost<0
void scale(int *__restrict out, const int *__restrict in, int count) {
  // CHECK-DAG{REMARK}: passed pass=loop-vectorize line=[[@LINE+1]] VectorizationFactor>=4
  for (int i = 0; i < count; i++)
    out[i] = geometry::square(in[i]); // decisions.cpp:1:1: remark: 'echoed' inlined into 'source' [-Rpass=inline]
}

float total(const float *values, int count) {
  float sum = 0;
  // CHECK-DAG{REMARK}: missed pass=loop-vectorize line=[[@LINE+1]]
  for (int i = 0; i < count; i++)
    sum += values[i];
  return sum;
}
