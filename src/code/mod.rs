//! What a compiler made of one file, after optimizing it: its loops, its remaining calls, and where each came from.
//!
//! Remarks cannot say whether a call is in a loop, that an indirect call exists, or which line a library's loop serves.

mod flow;
mod gimple;
mod llvm_ir;
mod lowering;
mod model;

pub use self::flow::{CodeLoop, Flow};
pub use self::gimple::read as read_gimple;
pub use self::llvm_ir::read as read_llvm_ir;
pub use self::lowering::{is_math_function, later_functions, math_functions};
pub use self::model::{Callee, Code, FrameId, Function, Instruction, Operation};
