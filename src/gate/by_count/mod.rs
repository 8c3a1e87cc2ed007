//! Compares remark files. With no source to follow, it goes by each function's decisions, in order.

mod compare;
mod counts;
mod decisions;
mod rows;
mod staleness;
#[cfg(test)]
mod tests;

pub use self::compare::compare;
pub use self::counts::Counts;
pub use self::decisions::{Decisions, UnitReader};
pub use self::rows::{read_row, write_rows};
pub use self::staleness::refuse_stale;
