//! Parses the inside of `[[#FORMAT, NAME: EXPRESSION]]` and of `[[@LINE+N]]`.

use bstr::ByteSlice;

use super::expression::{Expression, Operation, Summand};
use super::number::{Format, Notation, read_digits};
use super::variables::{LINE, Names, NumericVariable, is_pseudo, read_name};
use crate::check::error::{CheckError, quoting};
use crate::check::syntax::cursor::{Cursor, trim_end};
use crate::limits;

type Parsed<'a, T> = Result<T, CheckError<'a>>;

pub struct NumericBlock<'a> {
    pub format: Format,
    pub defines: Option<&'a [u8]>,
    pub expression: Option<Expression<'a>>,
}

/// Which operands are allowed. `[[@LINE+N]]` predates expressions and takes only that form.
#[derive(Clone, Copy, PartialEq)]
enum Operand {
    Any,
    LineOnly,
    DecimalOnly,
}

pub struct BlockParser<'a, 'n> {
    pub names: &'n mut Names<'a>,
    /// The directive's line, if it is in the check file.
    pub line: Option<usize>,
    pub line_form: bool,
}

impl<'a> BlockParser<'a, '_> {
    pub fn parse(&mut self, text: &'a [u8]) -> Parsed<'a, NumericBlock<'a>> {
        let mut input = Cursor(text);
        let (mut explicit, mut precision) = (None, 0);
        if let Some(comma) = text.find_byteset(b",(").filter(|&at| text[at] == b',') {
            (explicit, precision) = format_specifier(input.take(comma))?;
            input.next();
        }
        let name = input.0.find_byte(b':').map(|colon| input.take(colon));
        input.eat(b":");
        let constrained = input.skip_blanks().eat(b"==");
        let expression = if !input.skip_blanks().is_empty() {
            Some(self.whole_expression(Cursor(trim_end(input.0)), constrained)?)
        } else if constrained {
            return Err(CheckError::spaced(input.0, "empty numeric expression should not have a constraint"));
        } else {
            None
        };
        let implicit = match &expression {
            Some(expression) if explicit.is_none() => expression.implicit_format()?,
            _ => None,
        };
        let format = explicit.or(implicit).unwrap_or(Format { precision, ..Format::default() });
        let defines = name.map(|name| self.define(Cursor(name), format)).transpose()?;
        Ok(NumericBlock { format, defines, expression })
    }

    fn define(&mut self, mut input: Cursor<'a>, format: Format) -> Parsed<'a, &'a [u8]> {
        let name = read_name(input.skip_blanks())?;
        if is_pseudo(name) {
            return Err(CheckError::spaced(name, "definition of pseudo numeric variable unsupported"));
        }
        if self.names.strings.contains(name) {
            return Err(CheckError::spaced(name, quoting("string variable with name ", name, " already exists")));
        }
        if !input.skip_blanks().is_empty() {
            return Err(CheckError::spaced(input.0, "unexpected characters after numeric variable name"));
        }
        if self.names.numbers.entry(name).or_insert(NumericVariable { format, line: self.line }).format != format {
            return Err(CheckError::spaced(input.0, "format different from previous variable definition"));
        }
        Ok(name)
    }

    fn whole_expression(&mut self, mut input: Cursor<'a>, constrained: bool) -> Parsed<'a, Expression<'a>> {
        let start = input;
        let allowed = if self.line_form { Operand::LineOnly } else { Operand::Any };
        let mut expression = self.operand(&mut input, allowed, !constrained, 0)?;
        while !input.is_empty() {
            expression = self.infix(start, &mut input, expression, 0)?;
            if self.line_form && !input.is_empty() {
                return Err(CheckError::spaced(
                    input.0,
                    quoting("unexpected characters at end of expression ", input.0, ""),
                ));
            }
        }
        Ok(expression)
    }

    fn operand(
        &mut self,
        input: &mut Cursor<'a>,
        allowed: Operand,
        first: bool,
        depth: usize,
    ) -> Parsed<'a, Expression<'a>> {
        if depth > limits::NESTING {
            return Err(too_deep(input.0));
        }
        if input.peek() == Some(b'(') {
            if allowed != Operand::Any {
                return Err(CheckError::spaced(input.0, "parenthesized expression not permitted here"));
            }
            return self.parenthesized(input, depth + 1);
        }
        if allowed != Operand::DecimalOnly {
            match read_name(input) {
                Ok(name) if input.clone().skip_blanks().peek() != Some(b'(') => return self.variable(name),
                Ok(name) if allowed == Operand::Any => return self.call(name, input, depth + 1),
                Ok(name) => return Err(CheckError::spaced(name, "unexpected function call")),
                Err(error) if allowed == Operand::LineOnly => return Err(error),
                Err(_) => {}
            }
        }
        literal(input, allowed == Operand::DecimalOnly, first)
    }

    fn variable(&mut self, name: &'a [u8]) -> Parsed<'a, Expression<'a>> {
        if is_pseudo(name) && name != LINE {
            return Err(CheckError::spaced(name, quoting("invalid pseudo numeric variable ", name, "")));
        }
        let variable = self.names.numbers.entry(name).or_default();
        if variable.line.is_some() && variable.line == self.line {
            return Err(CheckError::spaced(
                name,
                quoting("numeric variable ", name, " defined earlier in the same CHECK directive"),
            ));
        }
        Ok(Expression { text: name, depth: 0, term: Summand::Variable(variable.format) })
    }

    /// Applies one `+` or `-` to `left`, which began at `start`.
    fn infix(
        &mut self,
        start: Cursor<'a>,
        input: &mut Cursor<'a>,
        left: Expression<'a>,
        depth: usize,
    ) -> Parsed<'a, Expression<'a>> {
        let at = input.skip_blanks().0;
        let operation = match input.next() {
            None => return Ok(left),
            Some(b'+') => Operation::Add,
            Some(b'-') => Operation::Subtract,
            Some(other) => return Err(CheckError::spaced(at, quoting("unsupported operation ", &[other], ""))),
        };
        require_operand(input)?;
        let right =
            self.operand(input, if self.line_form { Operand::DecimalOnly } else { Operand::Any }, false, depth)?;
        binary(input.since(start), operation, [left, right])
    }

    fn parenthesized(&mut self, input: &mut Cursor<'a>, depth: usize) -> Parsed<'a, Expression<'a>> {
        input.next();
        require_operand(input)?;
        let mut expression = self.operand(input, Operand::Any, false, depth)?;
        while input.skip_blanks().peek().is_some_and(|next| next != b')') {
            expression = self.infix(*input, input, expression, depth)?;
        }
        if !input.eat(b")") {
            return Err(CheckError::spaced(input.0, "missing ')' at end of nested expression"));
        }
        Ok(expression)
    }

    fn call(&mut self, name: &'a [u8], input: &mut Cursor<'a>, depth: usize) -> Parsed<'a, Expression<'a>> {
        let operation = match name {
            b"add" => Operation::Add,
            b"sub" => Operation::Subtract,
            b"mul" => Operation::Multiply,
            b"div" => Operation::Divide,
            b"min" => Operation::Min,
            b"max" => Operation::Max,
            _ => return Err(CheckError::spaced(name, quoting("call to undefined function ", name, ""))),
        };
        input.skip_blanks().next();
        let mut arguments = Vec::new();
        while let Some(next) = input.skip_blanks().peek() {
            if next == b',' || (next == b')' && !arguments.is_empty()) {
                return Err(CheckError::spaced(input.0, "missing argument"));
            }
            if next == b')' {
                break;
            }
            let start = *input;
            let mut argument = self.operand(input, Operand::Any, false, depth)?;
            while !matches!(input.skip_blanks().peek(), None | Some(b',' | b')')) {
                argument = self.infix(start, input, argument, depth)?;
            }
            arguments.push(argument);
            if !input.eat(b",") {
                break;
            }
        }
        if !input.eat(b")") {
            return Err(CheckError::spaced(input.0, "missing ')' at end of call expression"));
        }
        let wrong_count = |given: Vec<_>| {
            CheckError::spaced(
                name,
                quoting("function ", name, &format!(" takes 2 arguments but {} given", given.len())),
            )
        };
        // LLVM's messages point at what follows a call.
        binary(input.0, operation, arguments.try_into().map_err(wrong_count)?)
    }
}

fn require_operand<'a>(input: &mut Cursor<'a>) -> Parsed<'a, ()> {
    if input.skip_blanks().is_empty() {
        Err(CheckError::spaced(input.0, "missing operand in expression"))
    } else {
        Ok(())
    }
}

fn too_deep(at: &[u8]) -> CheckError<'_> {
    CheckError::spaced(at, format!("expression nests more than {} operations deep", limits::NESTING))
}

fn binary<'a>(text: &'a [u8], operation: Operation, operands: [Expression<'a>; 2]) -> Parsed<'a, Expression<'a>> {
    let depth = operands[0].depth.max(operands[1].depth) + 1;
    if depth > limits::NESTING {
        return Err(too_deep(text));
    }
    Ok(Expression { text, depth, term: Summand::Binary(operation, Box::new(operands)) })
}

fn literal<'a>(input: &mut Cursor<'a>, decimal_only: bool, may_be_constraint: bool) -> Parsed<'a, Expression<'a>> {
    let start = *input;
    let negative = input.eat(b"-");
    let (radix, prefix_length) = match input.0 {
        _ if decimal_only => (10, 0),
        [b'0', b'x' | b'X', ..] => (16, 2),
        [b'0', b'b' | b'B', ..] => (2, 2),
        [b'0', b'o', ..] => (8, 2),
        [b'0', b'0'..=b'9', ..] => (8, 0),
        _ => (10, 0),
    };
    input.take(prefix_length);
    let digits = input.take_while(|byte| char::from(byte).is_digit(radix));
    if digits.is_empty() {
        let what = if may_be_constraint { "matching constraint or operand" } else { "operand" };
        return Err(CheckError::spaced(start.0, format!("invalid {what} format")));
    }
    let too_large = || CheckError::spaced(start.0, format!("number has more than {} bits", limits::NUMBER_BITS));
    let value = read_digits(digits, radix).ok_or_else(too_large)?;
    Ok(Expression { text: input.since(start), depth: 0, term: Summand::Literal(if negative { -value } else { value }) })
}

/// Parses `%#.8x`. With no letter there is no format, only a precision for the default one.
fn format_specifier(text: &[u8]) -> Parsed<'_, (Option<Format>, u16)> {
    const MALFORMED: &str = "invalid matching format specification in expression";
    let mut input = Cursor(trim_end(Cursor(text).skip_blanks().0));
    if !input.eat(b"%") {
        return Err(CheckError::spaced(input.0, MALFORMED));
    }
    let flag_at = input.0;
    let hex_prefix = input.eat(b"#");
    let precision = if input.eat(b".") { input.decimal() } else { Some(0) };
    let precision = precision.ok_or_else(|| CheckError::spaced(input.0, "invalid precision in format specifier"))?;
    let letter_at = input.0;
    let notation = match input.next() {
        None => None,
        Some(b'u') => Some(Notation::Unsigned),
        Some(b'd') => Some(Notation::Signed),
        Some(b'x') => Some(Notation::LowerHex),
        Some(b'X') => Some(Notation::UpperHex),
        Some(_) => return Err(CheckError::spaced(letter_at, "invalid format specifier in expression")),
    };
    let format = notation.map(|notation| Format { notation, precision, hex_prefix });
    if hex_prefix && !format.is_some_and(Format::is_hex) {
        return Err(CheckError::spaced(flag_at, "alternate form only supported for hex values"));
    }
    if !input.skip_blanks().is_empty() {
        return Err(CheckError::spaced(input.0, MALFORMED));
    }
    Ok((format, precision))
}
