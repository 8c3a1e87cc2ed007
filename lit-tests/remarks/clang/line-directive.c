// A remark follows #line, even to a file that does not exist.
// RUN: %clang -O1 -gline-tables-only -Rpass=inline %s 2>&1 | FileCheck %s
// RUN: %clang_cc1 %s -O1 -Rpass=inline -debug-info-kind=line-tables-only -emit-llvm-only -verify

// CHECK:      /no/such/grammar.y:700:5: remark: 'forced' inlined into 'caller'
// CHECK-NEXT: note: could not determine the original source location for /no/such/grammar.y:700:28

__attribute__((always_inline)) int forced(int x) { return x * 3; }

// expected-remark@+2 {{'forced' inlined into 'caller'}} expected-note@+2 {{could not determine the original source location}}
#line 700 "/no/such/grammar.y"
int caller(int x) { return forced(x); }
