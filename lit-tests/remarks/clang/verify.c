// RUN: %clang_cc1 %s -O1 -Rpass=inline -Rpass-missed=inline -Rpass-analysis=inline -emit-llvm-only \
// RUN:   -mllvm -mandatory-inlining-first=false -verify

__attribute__((always_inline)) int forced(int x) { return x * 3; }
__attribute__((noinline)) int kept(int x) { return x - 1; }

int caller(int x) {
  // expected-remark@+1 {{'forced' inlined into 'caller' with (cost=always): always inline attribute}}
  int first = forced(x);
  // expected-remark@+1 {{'kept' not inlined into 'caller' because it should never be inlined (cost=never)}}
  return first + kept(x);
}
