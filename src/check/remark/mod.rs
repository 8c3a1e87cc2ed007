//! `{REMARK}` checks, which match one remark by its fields, and the same language as a filter for commands.

mod filter;
mod misnamed;
mod nearest;
mod query;
mod select;
mod validate;
mod values;

pub use filter::with_filter;
pub use nearest::Hint;
pub use query::{Field, Query};
pub use select::{Selection, Selector, field_values};
pub use validate::validate;
