//! A line of a baseline: fields between tabs.

/// Stands for an empty field.
const NOTHING: &str = "-";

pub fn row(fields: &[&str]) -> String {
    let field = |text: &&str| if text.is_empty() { NOTHING.into() } else { text.replace(char::is_control, " ") };
    fields.iter().map(field).collect::<Vec<String>>().join("\t") + "\n"
}

pub fn fields(line: &str) -> Vec<&str> {
    line.split('\t').map(|field| if field == NOTHING { "" } else { field }).collect()
}
