//! Splits a pattern into text, `{{regex}}`, `<<regex>>` and `[[variable]]` pieces.

use std::rc::Rc;

use bstr::ByteSlice;
use foldhash::HashMap;

use super::cursor::{Cursor, is_blank};
use super::ere;
use super::numeric_block::BlockParser;
use super::options::Options;
use super::pattern::{Composite, Definition, Embedded, Pattern, Piece, Substitution};
use super::problem::Problem;
use super::variables::{Names, is_pseudo, read_name};

type Parsed<'a> = Result<(), Problem<'a>>;

/// Holds what the patterns of one file share.
pub struct PatternParser<'a, 'o> {
    options: &'o Options,
    pub names: Names<'a>,
    regexes: HashMap<Vec<u8>, Rc<Embedded>>,
    pattern: Composite<'a>,
}

impl<'a, 'o> PatternParser<'a, 'o> {
    pub fn new(options: &'o Options) -> Self {
        Self { options, names: Names::default(), regexes: HashMap::default(), pattern: Composite::default() }
    }

    /// Parses `text`. After an error, the pattern is the part before it, which LLVM keeps for `--implicit-check-not`.
    pub fn parse(&mut self, text: &'a [u8], line: Option<usize>, full_line: bool) -> (Pattern<'a>, Parsed<'a>) {
        let plain = self.plain_length(text);
        if plain == text.len() && !full_line {
            return (Pattern::Literal(text), Ok(()));
        }
        let blanks = || (!self.options.strict_whitespace).then_some(Piece::Blanks);
        let (before, after) = (blanks(), blanks());
        if full_line {
            self.pattern.pieces.extend([Piece::LineStart].into_iter().chain(before));
        }
        let result = self.pieces(Cursor(text), plain, line);
        if full_line {
            self.pattern.pieces.extend(after.into_iter().chain([Piece::LineEnd]));
        }
        // Moving the pieces out leaves them at their exact size, and the buffers for the next pattern.
        let pieces = self.pattern.pieces.drain(..).collect();
        let definitions = self.pattern.definitions.drain(..).collect();
        (
            Pattern::Composite(Composite { pieces, definitions, groups: std::mem::take(&mut self.pattern.groups) }),
            result,
        )
    }

    fn pieces(&mut self, mut input: Cursor<'a>, mut plain: usize, line: Option<usize>) -> Parsed<'a> {
        loop {
            if plain > 0 {
                self.pattern.pieces.push(Piece::Text(input.take(plain)));
            }
            match input.peek() {
                None => return Ok(()),
                Some(b'{') => self.braces(&mut input)?,
                Some(b'[') => self.brackets(&mut input, line)?,
                Some(_) => {
                    let body = angle_body(input.0).unwrap_or_default();
                    input.take(body.len() + 4);
                    let embedded = self.embedded(body, body)?;
                    self.pattern.pieces.push(Piece::Angled(embedded));
                }
            }
            plain = self.plain_length(input.0);
        }
    }

    /// How much of `text` comes before any regex or variable.
    fn plain_length(&mut self, text: &'a [u8]) -> usize {
        let is_special = |&at: &usize| match text[at..] {
            [b'{', b'{', ..] => true,
            [b'[', b'[', b'[', ..] => false,
            [b'[', b'[', ..] => true,
            [b'<', b'<', ..] if !self.options.no_angle_regex => angle_body(&text[at..])
                .filter(|body| looks_like_regex(body))
                .is_some_and(|body| self.embedded(body, body).is_ok_and(|embedded| !embedded.fragment.has_backref)),
            _ => false,
        };
        memchr::memchr3_iter(b'{', b'[', b'<', text).find(is_special).unwrap_or(text.len())
    }

    fn embedded(&mut self, text: &[u8], at: &'a [u8]) -> Result<Rc<Embedded>, Problem<'a>> {
        if let Some(known) = self.regexes.get(text) {
            return Ok(Rc::clone(known));
        }
        let fragment = ere::parse(text, self.options.ignore_case, None);
        let fragment = fragment.map_err(|error| Problem::new(at, format!("invalid regex: {error}")))?;
        let embedded = Rc::new(Embedded { text: text.to_vec(), fragment });
        self.regexes.insert(text.to_vec(), Rc::clone(&embedded));
        Ok(embedded)
    }

    fn push_regex(&mut self, text: &[u8], at: &'a [u8]) -> Parsed<'a> {
        let embedded = self.embedded(text, at)?;
        self.pattern.groups += embedded.fragment.groups;
        self.pattern.pieces.push(Piece::Regex(embedded));
        Ok(())
    }

    /// Wraps what `body` adds in a group, and returns its number.
    fn group(&mut self, body: impl FnOnce(&mut Self) -> Parsed<'a>) -> Result<usize, Problem<'a>> {
        self.pattern.groups += 1;
        let group = self.pattern.groups;
        self.pattern.pieces.push(Piece::Open(group));
        body(self)?;
        self.pattern.pieces.push(Piece::Close(group));
        Ok(group)
    }

    fn braces(&mut self, input: &mut Cursor<'a>) -> Parsed<'a> {
        let end = input.0.windows(2).position(|pair| pair == b"}}");
        let end = end.ok_or_else(|| Problem::new(input.0, "found start of regex string with no end '}}'"))?;
        // LLVM makes it a group if there is a `|` anywhere in the rest of the pattern, which a written `\1` can tell.
        let is_group = input.0.contains(&b'|');
        let body = &input.take(end + 2)[2..end];
        if is_group {
            self.group(|parser| parser.push_regex(body, body)).map(drop)
        } else {
            self.push_regex(body, body)
        }
    }

    fn brackets(&mut self, input: &mut Cursor<'a>, line: Option<usize>) -> Parsed<'a> {
        let end = block_end(input.0)?;
        let body = &input.take(end + 2)[2..end];
        if let Some(block) = body.strip_prefix(b"#") {
            return self.numeric(block, line, false);
        }
        let colon = body.iter().position(|&byte| byte == b':');
        if let Some(blank) = body[..colon.unwrap_or(body.len())].iter().position(|&byte| is_blank(byte)) {
            return Err(Problem::new(&body[blank..], "unexpected whitespace"));
        }
        let mut rest = Cursor(body);
        let name = read_name(&mut rest)?;
        if colon.is_some() {
            if is_pseudo(name) || !rest.eat(b":") {
                return Err(Problem::new(name, "invalid name in string variable definition"));
            }
            self.names.declare_string(name).map_err(|message| Problem::new(name, message))?;
            let group =
                self.group(|parser| if rest.is_empty() { Ok(()) } else { parser.push_regex(rest.0, rest.0) })?;
            self.pattern.definitions.push(Definition { name, group, format: None });
        } else if is_pseudo(name) {
            return self.numeric(body, line, true);
        } else if !rest.is_empty() {
            return Err(Problem::new(name, "invalid name in string variable use"));
        } else {
            let earlier = self.pattern.definitions.iter().rfind(|found| found.name == name && found.format.is_none());
            self.pattern.pieces.push(match earlier {
                Some(definition) => Piece::Backref(definition.group),
                None => Piece::Substitution(Substitution { text: name, number: None }),
            });
        }
        Ok(())
    }

    fn numeric(&mut self, text: &'a [u8], line: Option<usize>, line_form: bool) -> Parsed<'a> {
        let block = BlockParser { names: &mut self.names, line, line_form }.parse(text)?;
        let format = block.format;
        let body = |parser: &mut Self| match block.expression {
            Some(expression) => {
                let number = Some(Box::new((expression, format)));
                parser.pattern.pieces.push(Piece::Substitution(Substitution { text, number }));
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

/// Where the `]]` is that closes the `[[` at the start of `text`.
pub fn block_end(text: &[u8]) -> Result<usize, Problem<'_>> {
    let (mut at, mut depth) = (2, 0_usize);
    while let Some(rest @ [byte, ..]) = text.get(at..) {
        match byte {
            b']' if depth == 0 && rest.starts_with(b"]]") => return Ok(at),
            b']' if depth == 0 => {
                return Err(Problem {
                    exit_status: 1,
                    ..Problem::new(rest, "missing closing \"]\" for regex variable")
                });
            }
            b']' => depth -= 1,
            b'[' => depth += 1,
            b'\\' => at += 1,
            _ => {}
        }
        at += 1;
    }
    Err(Problem::new(text, "Invalid substitution block, no ]] found"))
}

/// The body of the `<<...>>` at the start of `text`, if it holds no other angle bracket.
pub fn angle_body(text: &[u8]) -> Option<&[u8]> {
    let rest = text.strip_prefix(b"<<")?;
    let (body, close) = rest.split_at(memchr::memchr2(b'<', b'>', rest)?);
    close.starts_with(b">>").then_some(body)
}

/// Tells `<<[0-9]+>>` from text such as `<<invalid sloc>>` or a shift around a variable.
pub fn looks_like_regex(body: &[u8]) -> bool {
    body.find_byteset(b"*+?[|{").is_some()
        && !body.first().into_iter().chain(body.last()).any(|&byte| is_blank(byte))
        && !body.contains_str("{{")
        && (0..body.len()).all(|at| !body[at..].starts_with(b"[[") || body[at..].starts_with(b"[[:"))
}
