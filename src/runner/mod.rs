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
mod stand_ins;
mod watchdog;

pub use execute::{Execution, Settings};
pub use history::History;
pub use lines::REAL_SHELL_HINT;
pub use outcome::{Code, LineLog, Outcome};
pub use schedule::{Event, Stop, run};
pub use selection::{Order, Selection};
pub use stand_ins::StandIns;
