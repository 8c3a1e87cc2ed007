// The profile names the targets of an indirect call, and both are promoted and inlined, hotter first.
// RUN: %emit_ir %s | %sample -sample-profile-file=%S/Inputs/indirect.prof 2>&1 | FileCheck %s

int common(void) { return 1; }
int rare(void) { return 2; }

// CHECK:      indirect-call.c:[[@LINE+3]]:10: 'common' inlined into 'dispatch'
// CHECK-NEXT: indirect-call.c:[[@LINE+2]]:10: 'rare' inlined into 'dispatch'
int dispatch(int (*target)(void)) {
  return target();
}
