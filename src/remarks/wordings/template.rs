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

pub struct Template {
    text: &'static str,
    /// The longest stretch that every match holds. Looking for it first saves compiling most of the regexes.
    cue: OnceLock<&'static str>,
    regex: OnceLock<Regex>,
}

enum Piece {
    Text(&'static str),
    Field(&'static str),
    OpenOptional,
    CloseOptional,
}

impl Template {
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

    fn pieces(&self) -> impl Iterator<Item = Piece> {
        let mut rest = self.text;
        std::iter::from_fn(move || {
            let (piece, length) = match rest.chars().next()? {
                '[' => (Piece::OpenOptional, 1),
                ']' => (Piece::CloseOptional, 1),
                '{' => rest.find('}').map(|end| (Piece::Field(&rest[1..end]), end + 1))?,
                _ => {
                    let end = rest.find(['[', ']', '{']).unwrap_or(rest.len());
                    (Piece::Text(&rest[..end]), end)
                }
            };
            rest = &rest[length..];
            Some(piece)
        })
    }

    fn longest_text(&self) -> &'static str {
        let (mut longest, mut depth) = ("", 0);
        for piece in self.pieces() {
            match piece {
                Piece::Text(text) if depth == 0 && text.len() > longest.len() => longest = text,
                Piece::OpenOptional => depth += 1,
                Piece::CloseOptional => depth -= 1,
                _ => {}
            }
        }
        longest
    }

    fn compile(&self) -> Regex {
        let translate = |piece| match piece {
            Piece::Text(text) => regex::escape(text),
            Piece::OpenOptional => "(?:".into(),
            Piece::CloseOptional => ")?".into(),
            Piece::Field("*") => ".*?".into(),
            Piece::Field("#") => "[0-9]+".into(),
            Piece::Field("cost") => COST.into(),
            Piece::Field(field) => match field.split_at(1) {
                ("#", key) => format!("(?<{key}>-?[0-9]+)"),
                ("!", key) => format!("(?<{key}>[^ ']+)"),
                ("@", key) => format!("'?(?<{key}>.+?)'?"),
                _ => format!("(?<{field}>.+?)"),
            },
        };
        let body: String = self.pieces().map(translate).collect();
        Regex::new(&format!("(?s)^{body}$")).expect("the tables hold valid templates")
    }

    /// A message in this wording, with every optional part.
    #[cfg(test)]
    pub fn example(&self) -> String {
        let text = |piece| match piece {
            Piece::Text(text) => text,
            Piece::Field("cost") => "(cost=1, threshold=2)",
            Piece::Field(_) => "1",
            _ => "",
        };
        self.pieces().map(text).collect()
    }
}
