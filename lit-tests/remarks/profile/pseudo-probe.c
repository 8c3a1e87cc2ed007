// The profile is keyed by probe, and applies only while the function's checksum is the same.
// RUN: %emit_ir %s > %t.ll
// RUN: opt -passes=pseudo-probe,sample-profile -sample-profile-file=%S/Inputs/probe.prof -pass-remarks=inline \
// RUN:   -pass-remarks-output=%t.yaml -disable-output %t.ll 2>&1 | FileCheck %s
// RUN: FileCheck %s --check-prefix=YAML < %t.yaml

// CHECK: 'inner' inlined into 'outer' to match profiling context
// YAML{REMARK}: analysis name=AppliedSamples function=outer ProbeId=1 Factor=1.000000e+00 NumSamples=700

int inner(int x) { return x + 1; }
int outer(int x) { return inner(x) * 2; }
