//! Finds checks that check nothing. A rule lives in the file for what it looks at: `directives` for lines that FileCheck
//! passes over, `patterns` for those that it reads, `keywords` for RUN and its like, and `output` for a recorded run.

mod deliberate;
mod directives;
mod keywords;
mod one_test;
mod output;
mod patterns;
mod rule;
mod since;
#[cfg(test)]
mod tests;
mod usage;
mod whole_suite;

pub use self::one_test::gate;
#[cfg(any(test, fuzzing))]
pub use self::output::examine_recording;
pub use self::output::loosely_matching_line;
pub use self::rule::{Lint, Rule};
pub use self::since::Since;
pub use self::whole_suite::{examine_runs, examine_sources};
