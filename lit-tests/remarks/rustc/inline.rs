// RUN: %rustc %s -Cremark=inline 2> %t.txt
// RUN: FileCheck %s < %t.txt
// RUN: FileCheck %s --check-prefix=FIELDS < %t.txt

pub fn square(x: u32) -> u32 {
    x.wrapping_mul(x)
}

#[inline(never)]
pub fn kept(x: u32) -> u32 {
    x ^ 7
}

pub fn caller(x: u32) -> u32 {
    // CHECK-DAG: inline.rs:[[@LINE+4]]:{{[0-9]+}} inline (success): '{{.*}}square{{.*}}' inlined into '{{.*}}caller
    // CHECK-DAG: inline.rs:[[@LINE+3]]:{{[0-9]+}} inline (missed): '{{.*}}kept{{.*}}' not inlined into '{{.*}}caller
    // FIELDS-DAG{REMARK}: passed pass=inline Callee=demo::square function=demo::caller line=[[@LINE+2]]
    // FIELDS-DAG{REMARK}: missed pass=inline Callee=demo::kept Reason="noinline function attribute"
    square(x) ^ kept(x)
}
