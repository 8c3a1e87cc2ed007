//! Reads the keywords of a test file: RUN, DEFINE, REDEFINE, REQUIRES, UNSUPPORTED, XFAIL, ALLOW_RETRIES and END.

use std::sync::LazyLock;

use bstr::ByteSlice;
use regex::{Captures, Regex};

use super::condition::Condition;
use crate::suite::config::features::Features;
use crate::suite::config::model::Config;

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct ScriptError {
    pub line: Option<usize>,
    pub message: String,
}

impl ScriptError {
    pub fn on(line: usize, message: impl Into<String>) -> Self {
        Self { line: Some(line), message: message.into() }
    }

    pub fn whole(message: impl Into<String>) -> Self {
        Self { line: None, message: message.into() }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Keyword {
    Run,
    Define,
    Redefine,
    Requires,
    Unsupported,
    Xfail,
    AllowRetries,
}

impl Keyword {
    /// REDEFINE is ahead of DEFINE, which it ends in.
    pub const ALL: [(&str, Self); 7] = [
        ("RUN", Self::Run),
        ("REDEFINE", Self::Redefine),
        ("DEFINE", Self::Define),
        ("REQUIRES", Self::Requires),
        ("UNSUPPORTED", Self::Unsupported),
        ("XFAIL", Self::Xfail),
        ("ALLOW_RETRIES", Self::AllowRetries),
    ];

    fn is_condition(self) -> bool {
        matches!(self, Self::Requires | Self::Unsupported | Self::Xfail)
    }
}

/// A keyword and its text, with continuation lines joined.
#[derive(Debug)]
pub struct Statement {
    pub keyword: Keyword,
    /// The line of each part, and where the part starts in `text`.
    pub parts: Vec<(usize, usize)>,
    pub text: String,
}

impl Statement {
    pub fn line(&self) -> usize {
        self.parts[0].0
    }
}

/// One of the comma-separated conditions after a keyword.
#[derive(Debug)]
pub struct Stated {
    pub keyword: Keyword,
    pub line: usize,
    pub text: String,
    pub condition: Condition,
}

#[derive(Debug, Default)]
pub struct Script {
    /// RUN, DEFINE and REDEFINE, in order.
    pub steps: Vec<Statement>,
    pub conditions: Vec<Stated>,
    pub retries: Option<usize>,
}

pub fn is_utf16(bytes: &[u8]) -> bool {
    matches!(bytes, [0xff, 0xfe, ..] | [0xfe, 0xff, ..])
}

/// The lines of a file, where a lone carriage return ends one too.
pub fn lines(bytes: &[u8]) -> impl Iterator<Item = &[u8]> {
    bytes.lines().flat_map(|line| line.trim_end_with(|c| c == '\r').split_str("\r"))
}

/// The first keyword on a line, wherever it stands, and what follows its colon.
pub fn keyword_in(line: &[u8]) -> Option<(Keyword, &[u8])> {
    let found = memchr::memchr_iter(b':', line).find_map(|colon| {
        let (_, keyword) = Keyword::ALL.iter().find(|(name, _)| line[..colon].ends_with(name.as_bytes()))?;
        Some((*keyword, line.split_at(colon + 1)))
    });
    // In lit, a line has one keyword at most, and `END.` is one.
    found.filter(|(_, (before, _))| !before.contains_str("END.")).map(|(keyword, (_, text))| (keyword, text))
}

/// `END.` ends the script, but not as the tail of a word such as `BACKEND.` or `FRONT-END.`.
pub fn ends_script(line: &[u8]) -> bool {
    let Some(before) = line.trim_ascii_end().strip_suffix(b"END.") else { return false };
    !before
        .strip_suffix(b"-")
        .unwrap_or(before)
        .last()
        .is_some_and(|&byte| byte.is_ascii_alphanumeric() || byte == b'_')
}

impl Script {
    pub fn parse(bytes: &[u8]) -> Result<Self, ScriptError> {
        if is_utf16(bytes) {
            return Err(ScriptError::on(1, "this file is UTF-16; save it as UTF-8"));
        }
        let mut script = Self::default();
        for entry in entries(bytes)? {
            let line = entry.line();
            if entry.text.ends_with('\\') {
                let name =
                    Keyword::ALL.iter().find(|(_, keyword)| *keyword == entry.keyword).map_or("", |(name, _)| name);
                return Err(ScriptError::on(line, format!("Test has unterminated '{name}:' directive (with '\\')")));
            }
            if entry.keyword.is_condition() {
                for text in entry.text.split(',').map(str::trim).filter(|text| !text.is_empty()) {
                    let always = text == "*" && entry.keyword == Keyword::Xfail;
                    let condition = Condition::parse(if always { "true" } else { text })
                        .map_err(|cause| ScriptError::on(line, cause))?;
                    script.conditions.push(Stated { keyword: entry.keyword, line, text: text.into(), condition });
                }
            } else if entry.keyword != Keyword::AllowRetries {
                script.steps.push(entry);
            } else if script.retries.is_some() {
                return Err(ScriptError::on(line, "Test has more than one ALLOW_RETRIES lines"));
            } else {
                script.retries = Some(
                    entry
                        .text
                        .trim()
                        .replace('_', "")
                        .parse()
                        .map_err(|_| ScriptError::on(line, "ALLOW_RETRIES needs a whole number"))?,
                );
            }
        }
        Ok(script)
    }

    pub fn has_run_line(&self) -> bool {
        self.steps.iter().any(|step| step.keyword == Keyword::Run)
    }

    /// The conditions after `keyword` whose truth is `wanted`.
    pub fn stated<'a>(
        &'a self,
        keyword: Keyword,
        wanted: bool,
        features: &'a Features,
    ) -> impl Iterator<Item = &'a Stated> {
        self.conditions
            .iter()
            .filter(move |stated| stated.keyword == keyword && stated.condition.holds(features) == wanted)
    }

    /// The REQUIRES of the file and of its folder that do not hold.
    pub fn missing_features(&self, config: &Config) -> Vec<String> {
        let of_folder = config
            .requires
            .iter()
            .filter(|text| !Condition::parse(text).is_ok_and(|parsed| parsed.holds(&config.features)));
        of_folder
            .chain(self.stated(Keyword::Requires, false, &config.features).map(|stated| &stated.text))
            .cloned()
            .collect()
    }

    /// With `limit_to_features`, only tests that need one of those features run.
    pub fn is_within_limits(&self, config: &Config) -> bool {
        config.limit_to_features.is_empty()
            || self
                .stated(Keyword::Requires, false, &config.features.without(&config.limit_to_features))
                .next()
                .is_some()
    }
}

fn entries(bytes: &[u8]) -> Result<Vec<Statement>, ScriptError> {
    let mut entries: Vec<Statement> = Vec::new();
    for (line, number) in lines(bytes).zip(1..) {
        let Some((keyword, text)) = keyword_in(line) else {
            if ends_script(line) {
                break;
            }
            continue;
        };
        let text = text.to_str().map_err(|_| ScriptError::on(number, "this line is not valid UTF-8"))?;
        let text = with_line_numbers(text.trim_end(), number);
        // A condition continues on the next line of its own kind; a command must continue on the very next step.
        let is_peer = |entry: &&mut Statement| {
            if keyword.is_condition() {
                entry.keyword == keyword
            } else {
                !entry.keyword.is_condition() && entry.keyword != Keyword::AllowRetries
            }
        };
        let Some(open) =
            entries.iter_mut().rfind(is_peer).filter(|entry| entry.keyword == keyword && entry.text.ends_with('\\'))
        else {
            entries.push(Statement { keyword, parts: vec![(number, 0)], text });
            continue;
        };
        open.text.pop();
        open.parts.push((number, open.text.len()));
        match keyword {
            Keyword::Run => open.text += &text,
            Keyword::Define | Keyword::Redefine if text.is_empty() => {
                return Err(ScriptError::on(number, "Substitution's continuation is empty"));
            }
            Keyword::Define | Keyword::Redefine => {
                open.text = format!("{} {}", open.text.trim_end(), text.trim_start())
            }
            _ => open.text += text.trim_start(),
        }
    }
    Ok(entries)
}

fn with_line_numbers(text: &str, line: usize) -> String {
    static LINE: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"%\(line(?: *([+-]) *([0-9]{1,15}))?\)").expect("a fixed regex is valid"));
    if !text.contains("%(line") {
        return text.to_owned();
    }
    let number = |found: &Captures| {
        let offset = found.get(1).and_then(|sign| format!("{}{}", sign.as_str(), &found[2]).parse::<i64>().ok());
        (line as i64 + offset.unwrap_or(0)).to_string()
    };
    LINE.replace_all(text, number).into_owned()
}
