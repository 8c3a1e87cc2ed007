//! Everything that people and other programs read: the terminal, report files, and views of remarks.

pub mod annotated;
mod brief;
pub mod changes;
mod console;
mod files;
mod github;
pub mod listing;
pub mod page;
pub mod source_view;
mod summary;
mod transcript;
mod verdict;

pub use brief::finding_text;
pub use console::{Console, Level, Verbosity};
pub use files::{Format, write_report};
pub use summary::Summary;
pub use verdict::Verdict;

use std::io::{self, Write};
use std::path::Path;
use std::sync::OnceLock;

/// A path as the user would type it: relative to the current folder, if it is below it.
pub fn shown_path(path: impl AsRef<Path>) -> String {
    let here = std::env::current_dir().unwrap_or_default();
    path.as_ref().strip_prefix(here).unwrap_or(path.as_ref()).display().to_string()
}

/// Standard output, buffered, with colour only where it is wanted.
fn stdout() -> impl Write {
    let colours = anstream::AutoStream::choice(&io::stdout());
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
