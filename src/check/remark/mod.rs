//! `{REMARK}` checks, which match one remark by its fields, and the same language as a filter for commands.

mod filter;
mod misnamed;
pub mod nearest;
pub mod query;
pub mod select;
pub mod validate;
mod values;

pub use self::filter::with_filter;
