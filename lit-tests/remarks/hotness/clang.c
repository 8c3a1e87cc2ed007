// REQUIRES: clang, x86-registered-target
// DEFINE: %{clang} = %clang -O2 %s -Rpass=inline -Rpass-missed=inline -fdiagnostics-show-hotness
// RUN: %{clang} -fprofile-sample-use=%S/Inputs/clang.prof 2>&1 | FileCheck %s --check-prefixes=HOT,COLD
// RUN: %{clang} -fprofile-sample-use=%S/Inputs/clang.prof -fdiagnostics-hotness-threshold=auto 2>&1 \
// RUN:   | FileCheck %s --check-prefix=HOT --implicit-check-not=idle
// RUN: %{clang} 2>&1 | FileCheck %s --check-prefix=UNPROFILED

// UNPROFILED: warning: argument '-fdiagnostics-show-hotness' requires profile-guided optimization information

int small(void) { return 1; }
__attribute__((noinline)) int kept(void) { return 2; }

// HOT: clang.c:[[@LINE+2]]:10: remark: 'small' inlined into 'busy' {{.*}} (hotness: 600)
int busy(void) {
  return small();
}

// COLD: clang.c:[[@LINE+2]]:10: remark: 'kept' not inlined into 'idle' {{.*}} (hotness: 1)
int idle(void) {
  return kept();
}
