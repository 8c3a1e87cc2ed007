//! Compares projects, by following each loop and call from the old source to the new.

mod added_call;
mod calls;
mod compare;
mod findings;
mod guarded;
mod guarded_call;
mod loops;
mod packing;
mod pairing;
mod rows;
mod sketch;
mod tail;

pub use self::compare::compare;
pub use self::guarded::{Guarded, GuardedFunction};
pub use self::rows::{FIRST_ROW, read_row, write_rows};
