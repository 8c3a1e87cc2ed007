// A `for` loop's remark is placed in the standard library, so these use `while`.
// RUN: %rustc %s -Cremark=loop-vectorize 2>&1 | FileCheck %s
// RUN: %rustc %s -Cremark=loop-vectorize -Cno-vectorize-loops 2>&1 | not FileCheck %s --allow-empty

pub fn double(values: &mut [u32]) {
    let mut i = 0;
    // CHECK-DAG{REMARK}: passed pass=loop-vectorize line=[[@LINE+1]] VectorizationFactor>=4
    while i < values.len() {
        values[i] = values[i].wrapping_mul(2);
        i += 1;
    }
}

pub fn repeat(action: fn(usize), count: usize) {
    let mut i = 0;
    // CHECK-DAG{REMARK}: missed pass=loop-vectorize line=[[@LINE+1]]
    while i < count {
        action(i);
        i += 1;
    }
}
