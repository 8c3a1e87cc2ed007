//! Every limit on size and nesting. `docs/limits.md` lists them for users.

/// Depth of groups in a regex, and of operations in a numeric expression, a condition or a `%if`.
pub const NESTING: usize = 200;

/// Steps that matching may take before any input is counted; see [`MATCH_STEPS_PER_BYTE`].
pub const MATCH_STEPS: u64 = 400_000_000;

/// Further steps allowed for each byte of input and check file.
pub const MATCH_STEPS_PER_BYTE: u64 = 400;

/// Choices that a pattern with a back-reference may hold open.
pub const OPEN_CHOICES: usize = 4_000_000;

/// A count in a regex, as in LLVM.
pub const REGEX_COUNT: usize = 255;

/// Bits in a number of a numeric expression.
pub const NUMBER_BITS: u64 = 65_536;

/// Match attempts that `-v` and `-vv` may record.
pub const TRACE_ENTRIES: usize = 5_000_000;

/// Bytes that are read from one file or stream to be held, to be dropped unread, or in search of a remark.
pub const INPUT_BYTES: u64 = 4 << 30;

/// Response files (`@file`) that one command line may expand.
pub const RESPONSE_FILES: usize = 1_000;

/// Bytes in a RUN line after substitution.
pub const COMMAND_BYTES: usize = 16 << 20;

/// Further rounds of substitution in a native suite.
pub const SUBSTITUTION_ROUNDS: usize = 10;

/// More workers would only exhaust threads and descriptors.
pub const WORKERS: usize = 1024;

/// Descriptors that a worker is expected to need. Fewer workers start if there are not that many for each.
pub const WORKER_DESCRIPTORS: u64 = 16;

/// Bytes kept from each end of a command's output, for the failure report.
pub const KEPT_OUTPUT_BYTES: usize = 32 << 10;

/// Bytes in one remark record, or in one line of a remark file.
pub const RECORD_BYTES: usize = 16 << 20;

/// Remarks in text that wait for a later one to show what they mean.
pub const HELD_RECORDS: usize = 200_000;

/// A count in a baseline.
pub const BASELINE_SITES: usize = 1_000_000;

/// Distinct remarks in a web page. A browser is slow to open one with more.
pub const PAGE_REMARKS: usize = 200_000;

/// A check's tokens times those of its line. Past this, `--update` states the line afresh.
pub const REWORD_PAIRS: usize = 250_000;

/// The tokens that one regex or variable is tried on when a check is reworded.
pub const HOLE_TOKENS: usize = 64;

/// Servers and templates that one run keeps.
#[cfg(warm_tools)]
pub const WARM_SERVERS: u64 = 2048;

/// Templates that a tool gets so that one test's calls each have their own addresses. Further calls run cold.
#[cfg(warm_tools)]
pub const WARM_LAYOUTS: usize = 12;

/// Warm tools take at most one part in this many of the descriptors, and of the available memory.
#[cfg(warm_tools)]
pub const WARM_SHARE: u64 = 8;
