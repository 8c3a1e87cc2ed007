//! Bounds the work of matching, so that no pattern hangs the checker.

use std::fmt;

use crate::cancel::Cancel;
use crate::limits;

/// Why matching stopped without a verdict.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MatchError {
    TooComplex,
    TraceTooLong,
    Cancelled,
}

impl fmt::Display for MatchError {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::TooComplex => {
                write!(f, "matching needs more work than the limit allows; make the pattern less ambiguous")
            }
            Self::TraceTooLong => write!(f, "more than {} matches to report; drop -v or -vv", limits::TRACE_ENTRIES),
            Self::Cancelled => write!(f, "cancelled"),
        }
    }
}

pub struct Budget {
    spent: u64,
    limit: u64,
    next_poll: u64,
    cancel: Cancel,
}

impl Budget {
    const POLL_INTERVAL: u64 = 1 << 16;

    pub fn for_bytes(bytes: usize, cancel: Cancel) -> Self {
        let limit = limits::MATCH_STEPS + limits::MATCH_STEPS_PER_BYTE * bytes as u64;
        Self { spent: 0, limit, next_poll: 0, cancel }
    }

    pub fn spent(&self) -> u64 {
        self.spent
    }

    #[inline]
    pub fn spend(&mut self, steps: usize) -> Result<(), MatchError> {
        self.spent += steps as u64;
        if self.spent >= self.next_poll {
            self.next_poll = self.spent + Self::POLL_INTERVAL;
            if self.cancel.is_requested() {
                return Err(MatchError::Cancelled);
            }
            if self.spent > self.limit {
                return Err(MatchError::TooComplex);
            }
        }
        Ok(())
    }
}
