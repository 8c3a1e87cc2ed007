//! Reads a FileCheck command line in LLVM's option syntax, with LLVM's messages for mistakes.

use std::cmp::Reverse;
use std::path::Path;

use bstr::{BString, ByteSlice};
use rapidfuzz::distance::levenshtein;

use super::flags::{self, Flag, Id};
use crate::check::render::dump::{DumpOptions, DumpWhen, Filter};
use crate::check::{Detail, Options};
use crate::files::without_bom;
use crate::limits;

#[derive(Debug, Default)]
pub struct Arguments {
    pub check_file: Option<BString>,
    pub input_file: Option<BString>,
    pub options: Options,
    /// Of repeated dump options, the one that shows most wins.
    pub dump: DumpOptions,
    pub colour: Option<bool>,
    /// `--help` or `--version`.
    pub information: Option<Id>,
    verbose: [bool; 2],
}

impl Arguments {
    pub fn input_name(&self) -> &[u8] {
        self.input_file.as_deref().map_or(b"-", |name| name)
    }

    /// `words` starts with the program's name. The error is the text to print.
    pub fn parse(words: &[BString], environment_options: &[u8], folder: &Path) -> Result<Self, String> {
        let invoked = words.first().map(ToString::to_string).unwrap_or_default();
        let program = invoked.rsplit(std::path::is_separator).next().unwrap_or_default();
        let words = split_words(environment_options).into_iter().chain(words.iter().skip(1).cloned());
        let mut words = expand_response_files(words.collect(), folder)?.into_iter();
        let (mut arguments, mut errors, mut positionals, mut only_positionals) =
            (Self::default(), String::new(), Vec::new(), false);
        while let Some(word) = words.next().filter(|_| arguments.information.is_none()) {
            if word == "--" && !only_positionals {
                only_positionals = true;
            } else if only_positionals || word == "-" || !word.starts_with(b"-") {
                positionals.push(word);
            } else if let Some(uses) = recognize(&word) {
                for (flag, value) in uses {
                    let value = value
                        .map(BString::from)
                        .or_else(|| flag.value.filter(|_| flag.id != Id::Define).and_then(|_| words.next()));
                    if let Err(complaint) = arguments.apply(flag, value) {
                        errors += &format!("{program}: for the {} option: {complaint}\n", dashed(flag.name));
                    }
                }
            } else {
                errors += &format!("{program}: Unknown command line argument '{word}'.  Try: '{invoked} --help'\n");
                errors.extend(nearest(&word).map(|suggestion| format!("{program}: Did you mean '{suggestion}'?\n")));
            }
        }
        if positionals.len() > 1 {
            errors += &format!("{program}: Too many positional arguments specified!\n");
            errors += &format!("Can specify at most 1 positional arguments: See: {invoked} --help\n");
        }
        arguments.check_file = positionals.pop().filter(|name| !name.is_empty());
        arguments.options.detail = match arguments.verbose {
            [_, true] => Detail::Everything,
            [true, _] => Detail::Matches,
            _ => Detail::Failures,
        };
        if errors.is_empty() || arguments.information.is_some() { Ok(arguments) } else { Err(errors) }
    }

    fn apply(&mut self, flag: &Flag, value: Option<BString>) -> Result<(), String> {
        if flag.value.is_none() {
            return self.switch(flag.id, value.unwrap_or_default());
        }
        let value = value.ok_or("requires a value!")?;
        let list = || value.split_str(",").map(|part| part.to_str_lossy().into_owned());
        let choose = |names: [&str; 4]| {
            names.iter().position(|name| value == *name).ok_or(format!("Cannot find option named '{value}'!"))
        };
        match flag.id {
            Id::Prefix => self.options.prefixes.push(value.to_string()),
            Id::Prefixes => self.options.prefixes.extend(list()),
            Id::CommentPrefixes => self.options.comment_prefixes.extend(list()),
            Id::InputFile => self.input_file = Some(value),
            Id::Define => self.options.defines.push(value.into()),
            Id::ImplicitNot => self.options.implicit_nots.push(value.into()),
            Id::DumpInput => {
                let when = [DumpWhen::Never, DumpWhen::Fail, DumpWhen::Always, DumpWhen::Help];
                self.dump.when = self.dump.when.max(Some(when[choose(["never", "fail", "always", "help"])?]));
            }
            Id::DumpFilter => {
                let filters = [Filter::Error, Filter::Annotation, Filter::AnnotationFull, Filter::All];
                self.dump.filter =
                    self.dump.filter.max(Some(filters[choose(["error", "annotation", "annotation-full", "all"])?]));
            }
            Id::DumpContext => {
                let lines =
                    unsigned(&value.to_str_lossy()).ok_or(format!("'{value}' value invalid for uint argument!"))?;
                self.dump.context = self.dump.context.max(Some(lines as usize));
            }
            _ => {}
        }
        Ok(())
    }

    fn switch(&mut self, id: Id, value: BString) -> Result<(), String> {
        let on = match &value[..] {
            b"" | b"1" | b"true" | b"True" | b"TRUE" => true,
            b"0" | b"false" | b"False" | b"FALSE" => false,
            _ => return Err(format!("'{value}' is invalid value for boolean argument! Try 0 or 1")),
        };
        let options = &mut self.options;
        match id {
            Id::MatchFullLines => options.match_full_lines = on,
            Id::StrictWhitespace => options.strict_whitespace = on,
            Id::IgnoreCase => options.ignore_case = on,
            Id::VarScope => options.var_scope = on,
            Id::AllowEmpty => options.allow_empty = on,
            Id::AllowUnusedPrefixes => options.allow_unused_prefixes = on,
            Id::AllowDagOverlap => options.allow_dag_overlap = on,
            Id::NoAngleRegex => options.no_angle_regex = on,
            Id::Verbose => self.verbose[0] = on,
            Id::VeryVerbose => self.verbose[1] = on,
            Id::Colour => self.colour = Some(on),
            Id::Help | Id::Version => self.information = Some(id),
            _ => {}
        }
        Ok(())
    }
}

fn unsigned(text: &str) -> Option<u32> {
    let prefixed = [("0x", 16), ("0X", 16), ("0b", 2), ("0B", 2), ("0o", 8), ("0", 8)];
    let (digits, radix) = prefixed
        .iter()
        .find_map(|(lead, radix)| Some((text.strip_prefix(lead).filter(|rest| !rest.is_empty())?, *radix)))
        .unwrap_or((text, 10));
    u32::from_str_radix(digits, radix).ok().filter(|_| !digits.starts_with('+'))
}

fn dashed(name: &str) -> String {
    format!("{}{name}", if name.len() == 1 { "-" } else { "--" })
}

fn undashed(word: &[u8]) -> &[u8] {
    word.strip_prefix(b"--").unwrap_or(&word[1..])
}

fn split_value(text: &[u8]) -> (&[u8], Option<&[u8]>) {
    text.split_once_str("=").map_or((text, None), |(name, value)| (name, Some(value)))
}

/// An option, with the value attached to it.
type Use<'w> = (&'static Flag, Option<&'w [u8]>);

/// The options that one word stands for. One-letter options may be run together.
fn recognize(word: &[u8]) -> Option<Vec<Use<'_>>> {
    let named = |name: &[u8]| flags::all().find(|flag| flag.name.as_bytes() == name);
    let (mut rest, mut uses) = (undashed(word), Vec::new());
    loop {
        if let Some(definition) = rest.strip_prefix(b"D") {
            uses.push((named(b"D")?, Some(definition).filter(|text| !text.is_empty())));
            return Some(uses);
        }
        let (name, value) = split_value(rest);
        if let Some(flag) = named(name).filter(|_| uses.is_empty() || name.len() == 1) {
            uses.push((flag, value));
            return Some(uses);
        }
        let (letter, others) = rest.split_at_checked(1)?;
        uses.push((named(letter)?, None));
        rest = others;
    }
}

fn nearest(word: &[u8]) -> Option<String> {
    let (name, value) = split_value(undashed(word));
    let flag = flags::all().filter(|flag| flag.id != Id::NoAngleRegex || name.starts_with(b"no"));
    let flag = flag
        .max_by_key(|flag| Reverse(levenshtein::distance(name.iter().copied(), flag.name.bytes())))
        .filter(|_| !name.is_empty())?;
    Some(match value.filter(|value| !value.is_empty()) {
        Some(value) => dashed(&format!("{}={}", flag.name, value.as_bstr())),
        None => dashed(flag.name),
    })
}

/// Replaces each `@FILE` with the words in that file. One that does not exist stays as it is.
fn expand_response_files(mut pending: Vec<BString>, folder: &Path) -> Result<Vec<BString>, String> {
    let (mut words, mut expansions) = (Vec::new(), 0);
    pending.reverse();
    while let Some(word) = pending.pop() {
        let Some(path) =
            word.strip_prefix(b"@").map(|name| folder.join(name.to_path_lossy())).filter(|path| path.is_file())
        else {
            words.push(word);
            continue;
        };
        expansions += 1;
        if expansions > limits::RESPONSE_FILES {
            return Err(format!("recursive expansion of: '{}'\n", path.display()));
        }
        let text = crate::files::read(&path).map_err(|error| format!("cannot read '{}': {error}\n", path.display()))?;
        pending.extend(split_words(without_bom(&text)).into_iter().rev());
    }
    Ok(words)
}

/// Splits as GNU tools do: a backslash escapes any byte, even inside single quotes.
fn split_words(text: &[u8]) -> Vec<BString> {
    let (mut words, mut word, mut quote) = (Vec::new(), None::<BString>, None);
    let mut bytes = text.iter().copied();
    while let Some(byte) = bytes.next() {
        match (byte, quote) {
            (b'\\', _) => word.get_or_insert_default().push(bytes.next().unwrap_or(byte)),
            (_, Some(open)) if byte == open => quote = None,
            (b'"' | b'\'', None) => (quote, _) = (Some(byte), word.get_or_insert_default()),
            (b' ' | b'\t' | b'\r' | b'\n', None) => words.extend(word.take()),
            _ => word.get_or_insert_default().push(byte),
        }
    }
    words.extend(word);
    words
}
