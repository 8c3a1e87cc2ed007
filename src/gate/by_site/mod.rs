//! Compares projects, by following each loop and call from the old source to the new.

mod added_call;
mod call_history;
mod callee_loops;
mod calls;
mod cold_calls;
mod compare;
mod compiled_out;
mod fast_path;
mod findings;
mod guarded;
mod guarded_call;
mod guarded_loop;
mod handover;
mod library_calls;
mod loop_pairing;
mod loops;
mod packing;
mod pairing;
mod rows;
mod sketch;
mod tail;
mod twins;

pub use self::compare::compare;
pub use self::guarded::{Guarded, GuardedFunction};
pub use self::rows::{FIRST_ROW, read_row, write_rows};
