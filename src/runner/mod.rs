//! Running tests: choosing and ordering them, executing each, and sending events to whoever reports.

mod comparison;
mod execute;
mod foreign;
mod history;
mod independence;
mod lines;
mod outcome;
mod output_folders;
mod real_shell;
mod schedule;
mod selection;
mod settings;
mod stand_ins;
#[cfg(test)]
mod tests;
mod watchdog;

pub use self::execute::Execution;
pub use self::history::History;
pub use self::lines::REAL_SHELL_HINT;
pub use self::outcome::{Code, LineLog, Outcome};
pub use self::schedule::{Event, NoWorkers, Stop, run};
pub use self::selection::{Order, Selection};
pub use self::settings::Settings;
pub use self::stand_ins::StandIns;
