//! The variables that `-D` and `-D#` define.

use bstr::ByteSlice;

use super::numeric_block::BlockParser;
use super::variables::{Names, Value, Values, is_pseudo, read_name};
use crate::check::error::{CheckError, quoting};
use crate::check::source::Sources;
use crate::check::syntax::cursor::Cursor;

pub fn define_all<'a>(sources: &'a Sources, names: &mut Names<'a>) -> Result<Values<'a>, Vec<CheckError<'a>>> {
    let (mut values, mut errors) = (Values::default(), Vec::new());
    for define in sources.defines() {
        match define.strip_prefix(b"#") {
            Some(block) => errors.extend(define_number(block, names, &mut values).err().into_iter().flatten()),
            None => errors.extend(define_string(define, names, &mut values).err()),
        }
    }
    if errors.is_empty() { Ok(values) } else { Err(errors) }
}

fn define_number<'a>(
    text: &'a [u8],
    names: &mut Names<'a>,
    values: &mut Values<'a>,
) -> Result<(), Vec<CheckError<'a>>> {
    let block = BlockParser { names, line: None, line_form: false }.parse(text).map_err(|error| vec![error])?;
    let (Some(name), Some(expression)) = (block.defines, block.expression) else {
        return Err(vec![CheckError::spaced(text, "a numeric definition needs a name and a value")]);
    };
    let mut unknowns = Vec::new();
    let Some(value) = expression.evaluate(values, &mut unknowns) else {
        return Err(unknowns.iter().map(|unknown| CheckError::unplaced(unknown.message())).collect());
    };
    values.set(name, Value::Number(value));
    Ok(())
}

fn define_string<'a>(text: &'a [u8], names: &mut Names<'a>, values: &mut Values<'a>) -> Result<(), CheckError<'a>> {
    let (given, value) = text.split_once_str("=").unwrap_or((text, b""));
    let name = read_name(&mut Cursor(given))?;
    if is_pseudo(name) || name != given {
        return Err(CheckError::spaced(given, quoting("invalid name in string variable definition ", given, "")));
    }
    names.declare_string(name).map_err(|message| CheckError::spaced(name, message))?;
    // The first definition wins, so FILECHECK_OPTS beats the command line.
    if values.get(name).is_none() {
        values.set(name, Value::Text(value.into()));
    }
    Ok(())
}
