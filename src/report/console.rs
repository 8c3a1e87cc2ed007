//! The terminal while tests run: a line for each result, failures in detail, and a progress bar.

use std::fmt::Write;
use std::io::IsTerminal;
use std::time::Duration;

use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};
use owo_colors::{OwoColorize, Style};

use super::brief::brief;
use super::github;
use super::transcript::transcript;
use crate::runner::{Code, Outcome};
use crate::suite::Test;

/// Which tests something is printed for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, clap::ValueEnum)]
pub enum Level {
    Off,
    Failed,
    FailedOrFlaky,
    All,
}

impl Level {
    fn covers(self, outcome: &Outcome) -> bool {
        self >= match outcome.attempts {
            _ if outcome.code.is_failure() => Self::Failed,
            (2.., _) => Self::FailedOrFlaky,
            _ => Self::All,
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Verbosity {
    pub results: Level,
    pub transcripts: Level,
    /// Whether a failure gets a short account.
    pub briefs: bool,
    pub progress_bar: bool,
}

pub struct Console {
    verbosity: Verbosity,
    bar: ProgressBar,
    /// Printed at the next pause, in one write.
    pending: String,
    finished: usize,
    total: usize,
    annotates: bool,
}

pub(super) fn style_of(code: Code) -> Style {
    match code {
        _ if code.is_failure() => Style::new().red().bold(),
        Code::Pass | Code::Fixed => Style::new().green(),
        _ => Style::new().yellow(),
    }
}

impl Console {
    pub fn new(verbosity: Verbosity, total: usize, discovered: usize, workers: usize) -> Self {
        let on_terminal = verbosity.progress_bar && std::io::stdout().is_terminal();
        let bar = ProgressBar::with_draw_target(
            Some(total as u64),
            if on_terminal { ProgressDrawTarget::stdout() } else { ProgressDrawTarget::hidden() },
        );
        if let (true, Ok(style)) =
            (on_terminal, ProgressStyle::with_template("[{bar:24}] {pos}/{len} {elapsed} {wide_msg}"))
        {
            bar.set_style(style.progress_chars("=> "));
        }
        let mut console =
            Self { verbosity, bar, pending: String::new(), finished: 0, total, annotates: github::is_active() };
        if verbosity.results > Level::Off {
            let of = if total == discovered { String::new() } else { format!(" of {discovered}") };
            _ = writeln!(console.pending, "-- Testing: {total}{of} tests, {} workers --", workers.min(total));
        }
        console
    }

    pub fn finished(&mut self, test: &Test, outcome: &Outcome) {
        self.finished += 1;
        let (text, code, stars) = (&mut self.pending, outcome.code, "*".repeat(20));
        if self.verbosity.results.covers(outcome) {
            let attempts = if let (made @ 2.., allowed) = outcome.attempts {
                format!(", {made} of {allowed} attempts")
            } else {
                String::new()
            };
            _ = writeln!(
                text,
                "{}: {} ({} of {}{attempts})",
                code.name().style(style_of(code)),
                test.name,
                self.finished,
                self.total
            );
            if self.verbosity.transcripts.covers(outcome) {
                if code.is_failure() {
                    _ = writeln!(text, "{stars} TEST '{}' FAILED {stars}", test.name);
                }
                _ = writeln!(text, "{}\n{stars}", transcript(outcome));
            }
            if code.is_failure() && self.verbosity.briefs {
                _ = writeln!(text, "{}", brief(test, outcome));
            }
        }
        if code.is_failure() && self.annotates {
            text.push_str(&github::annotation(test, outcome));
        }
        if !self.bar.is_hidden() {
            self.bar.set_message(test.name.clone());
        }
        if self.pending.len() > 64 << 10 {
            self.flush();
        }
    }

    pub fn slow(&mut self, test: &Test, age: Duration) {
        _ = writeln!(self.pending, "{}: {} (still running after {} s)", "SLOW".yellow(), test.name, age.as_secs());
    }

    pub fn show_diff(&mut self, diff: &str) {
        for line in diff.lines() {
            let style = match line.as_bytes() {
                [b'+', ..] => Style::new().green(),
                [b'-', ..] => Style::new().red(),
                _ => Style::new(),
            };
            _ = writeln!(self.pending, "{}", line.style(style));
        }
        self.flush();
    }

    pub fn say(&mut self, text: &str) {
        self.pending.push_str(text);
    }

    pub fn flush(&mut self) {
        if !self.pending.is_empty() {
            self.bar.suspend(|| crate::terminal::print(&self.pending));
            self.pending.clear();
        }
        self.bar.set_position(self.finished as u64);
    }
}

impl Drop for Console {
    fn drop(&mut self) {
        self.bar.finish_and_clear();
        crate::terminal::print(&self.pending);
    }
}
