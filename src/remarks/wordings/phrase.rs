//! The little language of the wordings tables.
//!
//! | Written | Matches |
//! |---|---|
//! | `{Key}` | any text, which becomes that argument |
//! | `{#Key}`, `{#}` | a number |
//! | `{!Key}` | text with no blank or quote |
//! | `{@Key}` | a function's name, which LLVM has quoted since version 14 |
//! | `{*}` | any text, or none |
//! | `{cost}` | an inlining cost, in each of its three spellings |
//! | `[...]` | its content, or nothing |

use std::sync::OnceLock;

use regex::Regex;

const COST: &str = r"\(?cost=(?:always|never|(?<Cost>-?[0-9]+)(?:, | \()threshold=(?<Threshold>-?[0-9]+)\)?)\)?";

pub struct Phrase {
    text: &'static str,
    /// The longest stretch that every match holds. Looking for it first saves compiling most of the regexes.
    cue: OnceLock<&'static str>,
    regex: OnceLock<Regex>,
}

enum Segment {
    Text(&'static str),
    Field(&'static str),
    OpenOptional,
    CloseOptional,
}

impl Phrase {
    pub const fn new(text: &'static str) -> Self {
        Self { text, cue: OnceLock::new(), regex: OnceLock::new() }
    }

    /// The arguments, if the whole of `message` has this wording.
    pub fn read<'a>(&'a self, message: &'a str) -> Option<Vec<(&'a str, &'a str)>> {
        let cue = *self.cue.get_or_init(|| self.longest_text());
        if !message.contains(cue) {
            return None;
        }
        if cue == self.text {
            return (message == cue).then(Vec::new);
        }
        let regex = self.regex.get_or_init(|| self.compile());
        let captures = regex.captures(message)?;
        let named = regex.capture_names().zip(captures.iter());
        Some(named.filter_map(|(key, value)| Some((key?, value?.as_str()))).collect())
    }

    fn pieces(&self) -> impl Iterator<Item = Segment> {
        let mut rest = self.text;
        std::iter::from_fn(move || {
            let (piece, length) = match rest.chars().next()? {
                '[' => (Segment::OpenOptional, 1),
                ']' => (Segment::CloseOptional, 1),
                '{' => rest.find('}').map(|end| (Segment::Field(&rest[1..end]), end + 1))?,
                _ => {
                    let end = rest.find(['[', ']', '{']).unwrap_or(rest.len());
                    (Segment::Text(&rest[..end]), end)
                }
            };
            rest = &rest[length..];
            Some(piece)
        })
    }

    /// The stretches of text between its fields, without the optional parts.
    pub fn texts(&self) -> Vec<String> {
        let (mut texts, mut depth) = (vec![String::new()], 0);
        for piece in self.pieces() {
            match (piece, texts.last_mut()) {
                (Segment::OpenOptional, _) => depth += 1,
                (Segment::CloseOptional, _) => depth -= 1,
                (Segment::Text(text), Some(last)) if depth == 0 => last.push_str(text),
                (Segment::Field(_), _) if depth == 0 => texts.push(String::new()),
                _ => {}
            }
        }
        texts
    }

    fn longest_text(&self) -> &'static str {
        let (mut longest, mut depth) = ("", 0);
        for piece in self.pieces() {
            match piece {
                Segment::Text(text) if depth == 0 && text.len() > longest.len() => longest = text,
                Segment::OpenOptional => depth += 1,
                Segment::CloseOptional => depth -= 1,
                _ => {}
            }
        }
        longest
    }

    fn compile(&self) -> Regex {
        let translate = |piece| match piece {
            Segment::Text(text) => regex::escape(text),
            Segment::OpenOptional => "(?:".into(),
            Segment::CloseOptional => ")?".into(),
            Segment::Field("*") => ".*?".into(),
            Segment::Field("#") => "[0-9]+".into(),
            Segment::Field("cost") => COST.into(),
            Segment::Field(field) => match field.split_at(1) {
                ("#", key) => format!("(?<{key}>-?[0-9]+)"),
                ("!", key) => format!("(?<{key}>[^ ']+)"),
                ("@", key) => format!("'?(?<{key}>.+?)'?"),
                _ => format!("(?<{field}>.+?)"),
            },
        };
        let body: String = self.pieces().map(translate).collect();
        Regex::new(&format!("(?s)^{body}$")).expect("the tables hold valid phrases")
    }

    /// A message in this wording, with every optional part.
    #[cfg(test)]
    pub fn example(&self) -> String {
        let text = |piece| match piece {
            Segment::Text(text) => text,
            Segment::Field("cost") => "(cost=1, threshold=2)",
            Segment::Field(_) => "1",
            _ => "",
        };
        self.pieces().map(text).collect()
    }
}
