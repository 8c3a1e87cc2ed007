// Each kind of Rust function is found by its source name, under both manglings.
// REQUIRES: rustc
// DEFINE: %{compile} = -O --crate-type=lib --emit=obj -o %t.o %s -Ccodegen-units=1 -Cremark=inline
// RUN: env RUSTC_BOOTSTRAP=1 rustc %{compile} -Zunstable-options -Csymbol-mangling-version=legacy 2>&1 | FileCheck %s
// RUN: rustc %{compile} -Csymbol-mangling-version=v0 2>&1 | FileCheck %s

pub struct Point(pub u32);
pub struct Pair<T>(pub T, pub T);
pub trait Measure {
    fn size(&self) -> u32;
}

// CHECK-DAG{REMARK}: missed Callee=kinds::größe function=kinds::user
#[inline(never)]
pub fn größe(x: u32) -> u32 {
    x * 3
}

// CHECK-DAG{REMARK}: missed Callee=kinds::Point::len
// CHECK-DAG{REMARK}: missed Callee=crate::Point::elsewhere
// CHECK-DAG{REMARK}: missed Callee=kinds::Point::size
// CHECK-DAG{REMARK}: missed Callee="<u32 as kinds::Measure>::size"
// CHECK-DAG{REMARK}: missed Callee=kinds::Measure::size
// CHECK-DAG{REMARK}: missed Callee=kinds::Pair::first
impl Point {
    #[inline(never)]
    pub fn len(&self) -> u32 {
        self.0 * 5
    }
}

mod more {
    impl super::Point {
        #[inline(never)]
        pub fn elsewhere(&self) -> u32 {
            self.0 * 7
        }
    }
}

impl Measure for Point {
    #[inline(never)]
    fn size(&self) -> u32 {
        self.0 * 9
    }
}

impl Measure for u32 {
    #[inline(never)]
    fn size(&self) -> u32 {
        self * 11
    }
}

impl Measure for [u8] {
    #[inline(never)]
    fn size(&self) -> u32 {
        self[0].into()
    }
}

impl<T: Copy> Pair<T> {
    #[inline(never)]
    pub fn first(&self) -> T {
        self.0
    }
}

#[inline(never)]
pub fn user(point: &Point, pair: &Pair<u32>, bytes: &[u8]) -> u32 {
    größe(point.0) + point.len() + point.elsewhere() + point.size() + point.0.size() + bytes.size() + pair.first()
}
