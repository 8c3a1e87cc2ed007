//! Printing for people: standard output, paths and diagnostics.

use std::fmt::Write as _;
use std::io::{self, Write};
use std::path::Path;
use std::sync::OnceLock;

use owo_colors::OwoColorize;

use crate::check::Diagnostic;

/// A path as the user would type it: relative to the current folder, if it is below it.
pub fn shown_path(path: impl AsRef<Path>) -> String {
    let here = std::env::current_dir().unwrap_or_default();
    crate::os::with_slashes(path.as_ref().strip_prefix(here).unwrap_or(path.as_ref()))
}

/// Standard output, buffered, with colour only where it is wanted.
fn stdout() -> impl Write {
    // Asking this way also has a Windows console take colour codes.
    let colours = anstream::stdout().current_choice();
    anstream::AutoStream::new(Box::new(io::BufWriter::with_capacity(64 << 10, io::stdout())) as Box<dyn Write>, colours)
}

static WRITE_ERROR: OnceLock<io::Error> = OnceLock::new();

pub fn print(text: &str) {
    print_with(|out| out.write_all(text.as_bytes()));
}

/// A failure to print does not stop a run. [`write_error`] has it afterwards.
pub fn print_with(write: impl FnOnce(&mut dyn Write) -> io::Result<()>) {
    let mut out = stdout();
    if let Err(error) = write(&mut out).and_then(|()| out.flush()) {
        _ = WRITE_ERROR.set(error);
    }
}

/// A reader that has gone, such as `head`, is no error.
pub fn write_error() -> Option<&'static io::Error> {
    WRITE_ERROR.get().filter(|error| error.kind() != io::ErrorKind::BrokenPipe)
}

/// A diagnostic in colour, with its rows indented below it.
pub fn diagnostic_text(diagnostic: &Diagnostic) -> String {
    let mut text = diagnostic
        .place
        .as_ref()
        .map(|(file, line)| format!("{} ", format!("{}:{line}:", shown_path(file)).bold()))
        .unwrap_or_default();
    _ = write!(text, "{}", diagnostic.headline.red());
    let width = diagnostic.rows.iter().map(|(label, _)| label.len()).max().filter(|&width| width > 0);
    for (label, row) in &diagnostic.rows {
        let label = width.map_or("|".into(), |width| {
            format!("{:>1$}", if label.is_empty() { String::new() } else { format!("{label}:") }, width + 1)
        });
        _ = write!(text, "\n  {} {row}", label.cyan());
    }
    text
}

pub fn plain_diagnostic(diagnostic: &Diagnostic) -> String {
    anstream::adapter::strip_str(&diagnostic_text(diagnostic)).to_string()
}

pub fn complain(message: &str) {
    _ = writeln!(anstream::stderr(), "{} {message}", "error:".red().bold());
}

pub fn warn(message: &str) {
    _ = writeln!(anstream::stderr(), "{} {message}", "warning:".yellow().bold());
}
