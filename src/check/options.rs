//! What a check is asked to do, apart from its two texts.

/// How much of the matching goes into the trace.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Detail {
    #[default]
    Failures,
    /// `-v`: successful matches too.
    Matches,
    /// `-vv`: also discarded matches, and negative checks that held.
    Everything,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Options {
    /// Empty means `CHECK`.
    pub prefixes: Vec<String>,
    /// Empty means `COM` and `RUN`.
    pub comment_prefixes: Vec<String>,
    pub implicit_nots: Vec<Vec<u8>>,
    /// `NAME=VALUE` or `#NAME=EXPRESSION`.
    pub defines: Vec<Vec<u8>>,
    pub allow_empty: bool,
    pub allow_unused_prefixes: bool,
    pub allow_dag_overlap: bool,
    pub strict_whitespace: bool,
    pub match_full_lines: bool,
    pub ignore_case: bool,
    pub var_scope: bool,
    pub no_angle_regex: bool,
    pub detail: Detail,
}

impl Options {
    pub fn check_prefixes(&self) -> Vec<&str> {
        or_default(&self.prefixes, &["CHECK"])
    }

    pub fn comment_prefixes(&self) -> Vec<&str> {
        or_default(&self.comment_prefixes, &["COM", "RUN"])
    }

    /// Whether blanks at the ends of a pattern are part of it.
    pub fn keeps_outer_blanks(&self) -> bool {
        self.strict_whitespace && self.match_full_lines
    }

    /// Returns LLVM's message for the first unusable prefix.
    pub fn validate_prefixes(&self) -> Result<(), String> {
        let mut seen = Vec::new();
        if self.prefixes.is_empty() {
            seen.extend(self.check_prefixes());
        }
        if self.comment_prefixes.is_empty() {
            seen.extend(self.comment_prefixes());
        }
        for (kind, prefixes) in [("check", &self.prefixes), ("comment", &self.comment_prefixes)] {
            for prefix in prefixes {
                let rule = if prefix.is_empty() {
                    return Err(format!("supplied {kind} prefix must not be the empty string"));
                } else if !prefix.bytes().all(is_word_byte) {
                    "start with a letter and contain only alphanumeric characters, hyphens, and underscores"
                } else if seen.contains(&prefix.as_str()) {
                    "be unique among check and comment prefixes"
                } else {
                    seen.push(prefix);
                    continue;
                };
                return Err(format!("supplied {kind} prefix must {rule}: '{prefix}'"));
            }
        }
        Ok(())
    }
}

/// Whether a byte can be part of a prefix.
pub fn is_word_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'-' || byte == b'_'
}

fn or_default<'a>(given: &'a [String], default: &[&'a str]) -> Vec<&'a str> {
    if given.is_empty() { default.to_vec() } else { given.iter().map(String::as_str).collect() }
}
