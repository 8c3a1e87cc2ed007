//! MLIR's remark text: `[Kind] NAME | Category:CATEGORY | Function=NAME | KEY=VALUE, KEY="VALUE"`.

use crate::remarks::record::{Kind, Record};

pub fn kind(message: &str) -> Option<Kind> {
    Kind::from_tag(message.strip_prefix('[')?.split_once("] ")?.0)
}

/// Returns `None` if the text is damaged.
pub fn fill(message: &str, record: &mut Record) -> Option<()> {
    record.kind = kind(message);
    let (name, mut rest) = section(message.split_once("] ")?.1);
    record.set_name(name);
    if let Some(text) = rest.strip_prefix("Category:") {
        let category;
        (category, rest) = section(text);
        record.set_pass(category);
    }
    if let Some(text) = rest.strip_prefix("Function=") {
        let function;
        (function, rest) = section(text);
        record.set_function(function);
    }
    while !rest.is_empty() {
        let (key, text) = rest.split_once('=')?;
        let value;
        // Quotes inside a quoted value are not escaped, so it ends only at one before a comma or the end.
        (value, rest) = match text.strip_prefix('"') {
            Some(quoted) => quoted.split_once("\", ").or_else(|| Some((quoted.strip_suffix('"')?, "")))?,
            None => text.split_once(", ").unwrap_or((text, "")),
        };
        record.push_argument(key, value);
    }
    record.compose_message();
    Some(())
}

fn section(text: &str) -> (&str, &str) {
    text.split_once(" | ").unwrap_or((text.trim_end_matches([' ', '|']), ""))
}
