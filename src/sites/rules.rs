//! Releases differ in which sites they guard. A build is compared with a baseline by the rules that made the baseline.

use crate::code::later_functions;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Rules {
    /// Only direct calls make a function hot, and a library's calls to the project are left out.
    #[default]
    V0_5,
    /// A call that gcc's inliner rates unlikely is cold.
    V0_6,
    /// The calls that a library's inlined code makes are left out. Each line of Rust's `fn $name` is a function.
    V0_7,
    /// An operation that becomes a call to the math library counts as arithmetic alone.
    V0_8,
    /// A line that only moves one pair of values does not count as packed, and fewer operations count as calls.
    /// 0.10 has these rules too.
    V0_9,
    Current,
}

impl Rules {
    /// For an operation that becomes a call to `function` in machine code.
    pub fn count_as_call(self, function: &str) -> bool {
        self > Self::V0_9 || (self == Self::V0_9 && later_functions().all(|later| later != function))
    }
}
