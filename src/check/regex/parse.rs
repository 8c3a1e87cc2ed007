//! Reads LLVM's regex dialect into a tree. Bracket expressions are in [`super::bracket`].

use std::rc::Rc;

use super::bracket;
use super::error::SyntaxError;
use super::node::{ByteSet, Look, Node, Sequence, UNBOUNDED};
use crate::check::syntax::cursor::Cursor;
use crate::limits;

/// One parsed `{{...}}` or variable body.
#[derive(Debug)]
pub struct Fragment {
    pub nodes: Sequence,
    pub groups: usize,
    pub has_backref: bool,
}

/// Parses `text`. Its groups leave marks only when `first_group` gives the number of the first.
pub fn parse(text: &[u8], fold_case: bool, first_group: Option<usize>) -> Result<Fragment, SyntaxError> {
    let mut parser = Parser { input: Cursor(text), fold_case, first_group, closed: Vec::new(), has_backref: false };
    let nodes = parser.alternatives(0)?;
    Ok(Fragment { nodes, groups: parser.closed.len(), has_backref: parser.has_backref })
}

struct Parser<'a> {
    input: Cursor<'a>,
    fold_case: bool,
    first_group: Option<usize>,
    /// For each group opened so far, whether it has ended.
    closed: Vec<bool>,
    has_backref: bool,
}

impl Parser<'_> {
    fn alternatives(&mut self, depth: usize) -> Result<Sequence, SyntaxError> {
        if depth > limits::NESTING {
            return Err(SyntaxError::TooDeep);
        }
        let mut branches = Vec::new();
        loop {
            let (mut branch, mut has_content) = (Sequence::default(), false);
            while self.input.peek().is_some_and(|next| next != b'|' && !(next == b')' && depth > 0)) {
                has_content |= self.term(&mut branch, depth)?;
            }
            if !has_content {
                return Err(SyntaxError::Empty);
            }
            branches.push(branch);
            if !self.input.eat(b"|") {
                break;
            }
        }
        Ok(if branches.len() == 1 { branches.remove(0) } else { Sequence(vec![Node::Either(branches.into())]) })
    }

    /// Appends one atom with its repetition, and returns false if `{0}` removed it.
    fn term(&mut self, out: &mut Sequence, depth: usize) -> Result<bool, SyntaxError> {
        if self.at_repetition() {
            return Err(SyntaxError::Repetition);
        }
        let is_caret = self.input.peek() == Some(b'^');
        let atom = self.atom(depth)?;
        if !self.at_repetition() {
            out.append(&atom);
            return Ok(true);
        }
        if is_caret {
            return Err(SyntaxError::Repetition);
        }
        let (min, max) = self.bounds()?;
        if self.at_repetition() {
            return Err(SyntaxError::Repetition);
        }
        match atom[..] {
            _ if max == 0 => return Ok(false),
            [Node::Run { set, min: 1, max: 1 }] => out.push(Node::Run { set, min, max }),
            [Node::Literal(ref text)] if text.len() == 1 => {
                out.push(Node::Run { set: ByteSet::of(text, self.fold_case), min, max });
            }
            _ => out.push(Node::Repeat { body: Rc::new(Sequence(atom)), min, max }),
        }
        Ok(true)
    }

    fn atom(&mut self, depth: usize) -> Result<Vec<Node>, SyntaxError> {
        let node = match self.input.next().ok_or(SyntaxError::Empty)? {
            b'(' => return self.group(depth),
            b')' => return Err(SyntaxError::Parentheses),
            b'^' => Node::Look(Look::LineStart),
            b'$' => Node::Look(Look::LineEnd),
            b'.' => Node::Run { set: ByteSet::NOT_NEWLINE, min: 1, max: 1 },
            b'[' => bracket::parse(&mut self.input, self.fold_case)?,
            b'\\' => match self.input.next().ok_or(SyntaxError::Backslash)? {
                digit @ b'1'..=b'9' => {
                    let group = usize::from(digit - b'0');
                    if self.closed.get(group - 1) != Some(&true) {
                        return Err(SyntaxError::Backref);
                    }
                    self.has_backref = true;
                    Node::Backref(group)
                }
                byte => Node::Literal(vec![byte]),
            },
            byte => Node::Literal(vec![byte]),
        };
        Ok(vec![node])
    }

    fn group(&mut self, depth: usize) -> Result<Vec<Node>, SyntaxError> {
        let index = self.closed.len();
        self.closed.push(false);
        let mut nodes = match self.input.peek().ok_or(SyntaxError::Parentheses)? {
            b')' => Vec::new(),
            _ => self.alternatives(depth + 1)?.0,
        };
        if !self.input.eat(b")") {
            return Err(SyntaxError::Parentheses);
        }
        self.closed[index] = true;
        if let Some(first) = self.first_group {
            nodes.insert(0, Node::Open(first + index));
            nodes.push(Node::Close(first + index));
        }
        Ok(nodes)
    }

    fn at_repetition(&self) -> bool {
        matches!(self.input.0, [b'*' | b'+' | b'?', ..] | [b'{', b'0'..=b'9', ..])
    }

    fn bounds(&mut self) -> Result<(usize, usize), SyntaxError> {
        match self.input.next() {
            Some(b'*') => return Ok((0, UNBOUNDED)),
            Some(b'+') => return Ok((1, UNBOUNDED)),
            Some(b'?') => return Ok((0, 1)),
            _ => {}
        }
        let min = self.count()?;
        let max = match self.input.eat(b",") {
            true if self.input.peek().is_some_and(|next| next.is_ascii_digit()) => self.count()?,
            true => UNBOUNDED,
            false => min,
        };
        if min <= max && self.input.eat(b"}") {
            Ok((min, max))
        } else if min > max || self.input.0.contains(&b'}') {
            Err(SyntaxError::Count)
        } else {
            Err(SyntaxError::Braces)
        }
    }

    fn count(&mut self) -> Result<usize, SyntaxError> {
        self.input.decimal().filter(|&count| count <= limits::REGEX_COUNT).ok_or(SyntaxError::Count)
    }
}
