// Each flag turns on one kind of remark, and its regex picks the passes.
// RUN: %clang -O2 %s -Rpass=inline 2>&1 | FileCheck %s --check-prefix=PASSED --implicit-check-not=remark:
// RUN: %clang -O2 %s -Rpass-missed=inline 2>&1 | FileCheck %s --check-prefix=MISSED --implicit-check-not=remark:
// RUN: %clang -O2 %s -Rpass=inline -Rno-pass 2>&1 | count 0
// RUN: %clang -O2 %s -Rpass=no-such-pass 2>&1 | count 0

int small(int x) { return x + 1; }
__attribute__((noinline)) int kept(int x) { return x - 1; }

int caller(int x) {
  // PASSED: rpass.c:[[@LINE+2]]:10: remark: 'small' inlined into 'caller' with (cost=<<-?[0-9]+>>, threshold=[[#]]) at callsite caller:3:10; [-Rpass=inline]
  // MISSED: rpass.c:[[@LINE+1]]:21: remark: 'kept' not inlined into 'caller' {{.*}} noinline function attribute [-Rpass-missed=inline]
  return small(x) + kept(x);
}
