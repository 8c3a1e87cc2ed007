//! Turns the written pieces of a pattern into what the matcher runs.

use std::rc::Rc;

use foldhash::HashMap;

use super::model::{Composite, Definition, Embedded, Pattern, Piece, VariableUse};
use super::numeric_block::BlockParser;
use super::variables::{Names, is_pseudo, read_name};
use crate::check::error::CheckError;
use crate::check::options::Options;
use crate::check::regex;
use crate::check::syntax::cursor::{Cursor, is_blank};
use crate::check::syntax::pieces::{PieceKind, WrittenPiece, pieces};

type Compiled<'a> = Result<(), CheckError<'a>>;

/// Holds what the patterns of one file share.
pub struct PatternParser<'a, 'o> {
    pub options: &'o Options,
    pub names: Names<'a>,
    regexes: HashMap<Vec<u8>, Rc<Embedded>>,
    pattern: Composite<'a>,
}

impl<'a, 'o> PatternParser<'a, 'o> {
    pub fn new(options: &'o Options) -> Self {
        Self { options, names: Names::default(), regexes: HashMap::default(), pattern: Composite::default() }
    }

    /// Parses `text`. After an error, the pattern is the part before it, which LLVM keeps for `--implicit-check-not`.
    pub fn parse(&mut self, text: &'a [u8], line: Option<usize>, full_line: bool) -> (Pattern<'a>, Compiled<'a>) {
        let mut written = pieces(text, self.options).peekable();
        let is_plain =
            written.peek().is_none_or(|first| matches!(first.kind, PieceKind::Text) && first.text.len() == text.len());
        if is_plain && !full_line {
            return (Pattern::Literal(text), Ok(()));
        }
        let blanks = || (!self.options.strict_whitespace).then_some(Piece::Blanks);
        let (before, after) = (blanks(), blanks());
        if full_line {
            self.pattern.pieces.extend([Piece::LineStart].into_iter().chain(before));
        }
        let mut rest = Cursor(text);
        let result = written.try_for_each(|piece| {
            let from_here = rest.0;
            rest.take(piece.text.len());
            self.push(piece, from_here, line)
        });
        if full_line {
            self.pattern.pieces.extend(after.into_iter().chain([Piece::LineEnd]));
        }
        #[allow(
            clippy::drain_collect,
            reason = "this gives the exact size, and keeps the buffers for the next pattern"
        )]
        let (pieces, definitions) =
            (self.pattern.pieces.drain(..).collect(), self.pattern.definitions.drain(..).collect());
        (
            Pattern::Composite(Composite { pieces, definitions, groups: std::mem::take(&mut self.pattern.groups) }),
            result,
        )
    }

    /// `from_here` is the pattern from this piece on.
    fn push(&mut self, piece: WrittenPiece<'a>, from_here: &[u8], line: Option<usize>) -> Compiled<'a> {
        match piece.kind {
            PieceKind::Text => self.pattern.pieces.push(Piece::Text(piece.text)),
            // LLVM makes it a group if there is a `|` anywhere in the rest of the pattern, which a written `\1` can tell.
            PieceKind::Regex(body) if from_here.contains(&b'|') => {
                _ = self.group(|parser| parser.push_regex(body, body))?
            }
            PieceKind::Regex(body) => self.push_regex(body, body)?,
            PieceKind::AngleRegex(body) => {
                let embedded = self.embedded(body, body)?;
                self.pattern.pieces.push(Piece::Angled(embedded));
            }
            PieceKind::Variable(body) => self.variable(body, line)?,
            PieceKind::Number(body) => self.numeric(body, line, false)?,
            PieceKind::Unclosed(error) => return Err(error),
        }
        Ok(())
    }

    fn embedded(&mut self, text: &[u8], at: &'a [u8]) -> Result<Rc<Embedded>, CheckError<'a>> {
        if let Some(known) = self.regexes.get(text) {
            return Ok(Rc::clone(known));
        }
        let fragment = regex::parse(text, self.options.ignore_case, None);
        let fragment = fragment.map_err(|error| CheckError::new(at, format!("invalid regex: {error}")))?;
        let embedded = Rc::new(Embedded { text: text.to_vec(), fragment });
        self.regexes.insert(text.to_vec(), Rc::clone(&embedded));
        Ok(embedded)
    }

    fn push_regex(&mut self, text: &[u8], at: &'a [u8]) -> Compiled<'a> {
        let embedded = self.embedded(text, at)?;
        self.pattern.groups += embedded.fragment.groups;
        self.pattern.pieces.push(Piece::Regex(embedded));
        Ok(())
    }

    /// Wraps what `body` adds in a group, and returns its number.
    fn group(&mut self, body: impl FnOnce(&mut Self) -> Compiled<'a>) -> Result<usize, CheckError<'a>> {
        self.pattern.groups += 1;
        let group = self.pattern.groups;
        self.pattern.pieces.push(Piece::Open(group));
        body(self)?;
        self.pattern.pieces.push(Piece::Close(group));
        Ok(group)
    }

    fn variable(&mut self, body: &'a [u8], line: Option<usize>) -> Compiled<'a> {
        let colon = body.iter().position(|&byte| byte == b':');
        if let Some(blank) = body[..colon.unwrap_or(body.len())].iter().position(|&byte| is_blank(byte)) {
            return Err(CheckError::new(&body[blank..], "unexpected whitespace"));
        }
        let mut rest = Cursor(body);
        let name = read_name(&mut rest)?;
        if colon.is_some() {
            if is_pseudo(name) || !rest.eat(b":") {
                return Err(CheckError::new(name, "invalid name in string variable definition"));
            }
            self.names.declare_string(name).map_err(|message| CheckError::new(name, message))?;
            let group =
                self.group(|parser| if rest.is_empty() { Ok(()) } else { parser.push_regex(rest.0, rest.0) })?;
            self.pattern.definitions.push(Definition { name, group, format: None });
        } else if is_pseudo(name) {
            return self.numeric(body, line, true);
        } else if !rest.is_empty() {
            return Err(CheckError::new(name, "invalid name in string variable use"));
        } else {
            let earlier = self.pattern.definitions.iter().rfind(|found| found.name == name && found.format.is_none());
            self.pattern.pieces.push(match earlier {
                Some(definition) => Piece::Backref(definition.group),
                None => Piece::VariableUse(VariableUse { text: name, number: None }),
            });
        }
        Ok(())
    }

    fn numeric(&mut self, text: &'a [u8], line: Option<usize>, line_form: bool) -> Compiled<'a> {
        let block = BlockParser { names: &mut self.names, line, line_form }.parse(text)?;
        let format = block.format;
        let body = |parser: &mut Self| match block.expression {
            Some(expression) => {
                let number = Some(Box::new((expression, format)));
                parser.pattern.pieces.push(Piece::VariableUse(VariableUse { text, number }));
                Ok(())
            }
            None => parser.push_regex(format.wildcard().as_bytes(), text),
        };
        let Some(name) = block.defines else { return body(self) };
        let group = self.group(body)?;
        self.pattern.definitions.push(Definition { name, group, format: Some(format) });
        Ok(())
    }
}
