//! Finds the directives in a check file: a prefix, a suffix, modifiers and a colon.

use memchr::memmem::Finder;

use super::cursor::Cursor;
use crate::check::error::{CheckError, quoting};
use crate::check::options::{Options, is_word_byte};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DirectiveKind {
    Plain,
    Next,
    Same,
    Not,
    Dag,
    Label,
    Empty,
    /// Implied after the last directive, so that trailing DAG and NOT lines have a match to precede.
    End,
}

impl DirectiveKind {
    pub const SUFFIXES: [(&str, Self); 6] = [
        ("NEXT", Self::Next),
        ("SAME", Self::Same),
        ("NOT", Self::Not),
        ("DAG", Self::Dag),
        ("LABEL", Self::Label),
        ("EMPTY", Self::Empty),
    ];

    pub fn suffix(self) -> Option<&'static str> {
        Self::SUFFIXES.iter().find(|(_, kind)| *kind == self).map(|(suffix, _)| *suffix)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Modifier {
    Literal,
    Remark,
}

/// Everything before a directive's colon.
#[derive(Clone, Copy, Debug)]
pub struct Header<'a> {
    pub prefix: &'a [u8],
    pub kind: DirectiveKind,
    pub count: u32,
    pub modifier: Option<Modifier>,
}

impl Header<'_> {
    /// The name that messages use, such as `CHECK-NEXT{LITERAL}`.
    pub fn describe(&self) -> String {
        if self.kind == DirectiveKind::End {
            return "implicit EOF".into();
        }
        let suffix = if self.count > 1 { Some("COUNT") } else { self.kind.suffix() };
        let modifier = match self.modifier {
            Some(Modifier::Literal) => "{LITERAL}",
            Some(Modifier::Remark) => "{REMARK}",
            None => "",
        };
        format!("{}{}{}{modifier}", self.prefix.escape_ascii(), suffix.map_or("", |_| "-"), suffix.unwrap_or(""))
    }
}

pub struct Scanned<'a> {
    pub header: Header<'a>,
    /// What follows the colon, without leading blanks unless they count.
    pub text: &'a [u8],
    pub line: usize,
}

struct Prefix<'o> {
    finder: Finder<'o>,
    is_comment: bool,
    /// The next occurrence at or after the last place searched from.
    next: Option<usize>,
}

pub struct Scanner<'a, 'o> {
    text: &'a [u8],
    at: usize,
    line: usize,
    line_counted_to: usize,
    /// Longest first, so that `A-NOT` wins over `A`.
    prefixes: Vec<Prefix<'o>>,
    keep_blanks: bool,
}

impl<'a, 'o> Scanner<'a, 'o> {
    pub fn new(text: &'a [u8], options: &'o Options) -> Self {
        let checks = options.check_prefixes().into_iter().map(|prefix| (prefix, false));
        let mut prefixes: Vec<_> = checks
            .chain(options.comment_prefixes().into_iter().map(|prefix| (prefix, true)))
            .map(|(prefix, is_comment)| {
                let finder = Finder::new(prefix);
                Prefix { next: finder.find(text), finder, is_comment }
            })
            .collect();
        prefixes.sort_by_key(|prefix| std::cmp::Reverse(prefix.finder.needle().len()));
        Self { text, at: 0, line: 1, line_counted_to: 0, prefixes, keep_blanks: options.keeps_outer_blanks() }
    }

    /// The text that is left.
    pub fn rest(&self) -> &'a [u8] {
        &self.text[self.at..]
    }

    /// The start and length of the next prefix, and whether it begins a comment.
    fn next_prefix(&mut self) -> Option<(usize, usize, bool)> {
        for prefix in &mut self.prefixes {
            if prefix.next.is_some_and(|next| next < self.at) {
                prefix.next = prefix.finder.find(&self.text[self.at..]).map(|offset| self.at + offset);
            }
        }
        let found = self.prefixes.iter().filter_map(|p| Some((p.next?, p.finder.needle().len(), p.is_comment)));
        found.min_by_key(|&(start, ..)| start)
    }

    /// Takes the rest of the line at `input`, and goes on from its end.
    fn take_line(&mut self, mut input: Cursor<'a>) -> &'a [u8] {
        let line = input.take(memchr::memchr2(b'\n', b'\r', input.0).unwrap_or(input.0.len()));
        self.at = self.text.len() - input.0.len();
        line
    }
}

impl<'a> Iterator for Scanner<'a, '_> {
    type Item = Result<Scanned<'a>, CheckError<'a>>;

    fn next(&mut self) -> Option<Self::Item> {
        loop {
            let (start, length, is_comment) = self.next_prefix()?;
            let inside_word = start > self.at && is_word_byte(self.text[start - 1]);
            let mut input = Cursor(&self.text[start..]);
            let prefix = input.take(length);
            let after_prefix = input;
            self.at = start + length + input.clone().take_while(is_word_byte).len();
            if inside_word || is_comment {
                if !inside_word && input.eat(b":") {
                    self.take_line(input);
                }
                continue;
            }
            let misspelled = input.peek() == Some(b'_');
            let Some(header) = header(prefix, &mut input) else { continue };
            if misspelled {
                let written = [prefix, input.since(after_prefix)].concat();
                return Some(Err(CheckError::new(prefix, quoting("misspelled directive ", &written, ""))));
            }
            // When a directive's colon ends the file, LLVM takes its suffix for the pattern.
            if input.is_empty() {
                input = after_prefix;
            }
            let header = match header {
                Ok(header) => header,
                Err(complaint) => return Some(Err(CheckError::new(input.0, quoting(complaint, prefix, "")))),
            };
            self.line += memchr::memchr_iter(b'\n', &self.text[self.line_counted_to..start]).count();
            self.line_counted_to = start;
            if !self.keep_blanks {
                input.skip_blanks();
            }
            return Some(Ok(Scanned { header, text: self.take_line(input), line: self.line }));
        }
    }
}

/// Reads what follows a prefix, through the colon. `None` means that it is not a directive.
fn header<'a>(prefix: &'a [u8], input: &mut Cursor<'a>) -> Option<Result<Header<'a>, &'static str>> {
    let (mut kind, mut count) = (DirectiveKind::Plain, 1);
    if input.eat(b"-") || input.eat(b"_") {
        if input.eat(b"COUNT-") {
            match signed_count(input) {
                Some(given) if matches!(input.peek(), Some(b':' | b'{')) => count = given,
                _ => return Some(Err("invalid count in -COUNT specification on prefix ")),
            }
        } else if combines_not(*input) {
            return Some(Err("unsupported -NOT combo on prefix "));
        } else {
            kind = DirectiveKind::SUFFIXES.iter().find(|(suffix, _)| input.eat(suffix.as_bytes()))?.1;
        }
    }
    let mut modifier = None;
    if input.eat(b"{") {
        loop {
            input.take_while(|byte| byte.is_ascii_whitespace());
            let next = match input.take_while(|byte| byte.is_ascii_uppercase()) {
                b"LITERAL" => Modifier::Literal,
                b"REMARK" => Modifier::Remark,
                _ => return None,
            };
            if modifier.replace(next).is_some_and(|earlier| earlier != next) {
                return Some(Err("unsupported mix of LITERAL and REMARK on prefix "));
            }
            input.take_while(|byte| byte.is_ascii_whitespace());
            if !input.eat(b",") {
                break;
            }
        }
        input.eat(b"}").then_some(())?;
    }
    input.eat(b":").then_some(Ok(Header { prefix, kind, count, modifier }))
}

/// Where the first `{REMARK}:` is in a file, whatever its prefix.
pub fn first_remark_modifier(text: &[u8]) -> Option<usize> {
    let is_modifier = |&at: &usize| {
        let brace = text[..at].trim_ascii_end().strip_suffix(b"{");
        brace.is_some_and(|before| matches!(header(b"", &mut Cursor(&text[before.len()..])), Some(Ok(_))))
    };
    memchr::memmem::find_iter(text, b"REMARK").find(is_modifier)
}

fn signed_count(input: &mut Cursor) -> Option<u32> {
    let mut ahead = *input;
    let negative = ahead.eat(b"-");
    let count: i64 = ahead.decimal()?;
    *input = ahead;
    i32::try_from(count).ok().filter(|&count| count > 0 && !negative).map(i32::unsigned_abs)
}

fn combines_not(mut input: Cursor) -> bool {
    let word = input.take_while(is_word_byte);
    let other = word.strip_prefix(b"NOT-").or_else(|| word.strip_suffix(b"-NOT"));
    matches!(other, Some(b"DAG" | b"NEXT" | b"SAME" | b"EMPTY")) && input.eat(b":")
}
