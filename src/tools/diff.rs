//! `diff`, with the options of lit's built-in one.

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::error::Error;
use std::path::{Path, PathBuf};

use bstr::ByteSlice;
use fancy_regex::Regex;

use super::diff_text::Layout;
use super::text::ToolResult;
use crate::files::real_path;
use crate::python_regex;
use crate::shell::{Call, split_options};

#[derive(Default)]
struct DiffOptions {
    /// What replaces each run of white space: `-w` and `-b`.
    blank: Option<&'static [u8]>,
    strip_carriage_returns: bool,
    ignored: Option<Regex>,
    context: usize,
    is_unified: bool,
    recursive: bool,
}

/// The two sides of a `diff` that failed, each with its file if it has one.
pub type Difference = [(Option<PathBuf>, Vec<u8>); 2];

pub fn run(call: &mut Call, differences: &mut Vec<Difference>) -> ToolResult {
    let (options, operands) = split_options(call.words, &["w", "b", "u", "I:", "U:", "r", "strip-trailing-cr"])?;
    let mut settings = DiffOptions { context: 3, ..DiffOptions::default() };
    for (option, value) in options {
        let value = value.to_str_lossy();
        settings.is_unified |= matches!(option, b"u" | b"U");
        match option {
            b"w" => settings.blank = Some(b""),
            b"b" => _ = settings.blank.get_or_insert(b" "),
            b"I" => settings.ignored = Some(python_regex::compile(&format!("(?m)\\A(?:{value})"))?),
            b"U" => settings.context = value.parse().map_err(|_| format!("Error: invalid '-U' argument: {value}"))?,
            b"r" => settings.recursive = true,
            b"u" => {}
            _ => settings.strip_carriage_returns = true,
        }
    }
    let [left, right] = operands[..] else { return Err("Error: missing or extra operand".into()) };
    settings.differ(call, [left, right], differences).map(u8::from)
}

impl DiffOptions {
    fn differ(
        &self,
        call: &mut Call,
        names: [&[u8]; 2],
        differences: &mut Vec<Difference>,
    ) -> Result<bool, Box<dyn Error>> {
        let resolved = |name: &[u8]| {
            if name.to_path_lossy().is_absolute() { call.path(name) } else { real_path(&call.path(name)) }
        };
        let paths = names.map(|name| if name == b"-" { "-".into() } else { resolved(name) });
        if self.recursive && names.contains(&&b"-"[..]) {
            return Err("Error: cannot recursively compare '-'".into());
        }
        if self.recursive && paths.iter().all(|path| path.is_dir()) {
            return self.folders_differ(call, [&paths[0], &paths[1]]);
        }
        if self.recursive && paths.iter().all(|path| path.exists()) && paths.iter().any(|path| path.is_dir()) {
            let kind = |path: &PathBuf| match path.metadata() {
                _ if path.is_dir() => "directory",
                Ok(file) if file.len() == 0 => "regular empty file",
                _ => "regular file",
            };
            let [left, right] = paths.map(|path| format!("{} is a {}", path.display(), kind(&path)));
            writeln!(call.stdout, "File {left} while file {right}")?;
            return Ok(true);
        }
        let mut texts = [Vec::new(), Vec::new()];
        for (text, name) in texts.iter_mut().zip(names) {
            *text = call
                .read(name)
                .map_err(|error| format!("Error: 'diff' command failed, {}: {error}", name.as_bstr()))?;
        }
        // Binary files are compared as they are.
        let is_text = texts.iter().all(|text| text.is_utf8());
        let [left, right] = texts.each_ref().map(|text| if is_text { self.normalized(text) } else { text.into() });
        if left != right {
            let [first, second] = paths.each_ref().map(|path| path.to_string_lossy());
            let layout = Layout { is_unified: self.is_unified || !is_text, context: self.context };
            layout.write([&first, &second], [&left, &right], call.stdout)?;
            differences
                .push([0, 1].map(|side| ((names[side] != b"-").then(|| paths[side].clone()), texts[side].clone())));
        }
        Ok(left != right)
    }

    fn folders_differ(&self, call: &mut Call, folders: [&Path; 2]) -> Result<bool, Box<dyn Error>> {
        let mut names = BTreeSet::new();
        for entry in folders[0].read_dir()?.chain(folders[1].read_dir()?) {
            names.insert(entry?.file_name());
        }
        let mut differ = false;
        for name in names {
            let paths = folders.map(|folder| folder.join(&name));
            if let Some(missing) = paths.iter().position(|path| path.symlink_metadata().is_err()) {
                writeln!(call.stdout, "Only in {}: {}", folders[1 - missing].display(), name.display())?;
                differ = true;
            } else {
                let [left, right] = paths.map(|path| path.into_os_string().into_encoded_bytes());
                differ |= self.differ(call, [&left, &right], &mut Vec::new())?;
            }
        }
        Ok(differ)
    }

    fn normalized<'t>(&self, text: &'t [u8]) -> Cow<'t, [u8]> {
        if self.blank.is_none() && self.ignored.is_none() && !self.strip_carriage_returns {
            return text.into();
        }
        let kept = text.lines_with_terminator().filter(|line| {
            !self.ignored.as_ref().is_some_and(|regex| regex.is_match(&*line.to_str_lossy()).unwrap_or(false))
        });
        let normalize = |line: &[u8]| match self.blank {
            Some(blank) => [bstr::join(blank, line.fields_with(char::is_whitespace)), vec![b'\n']].concat(),
            None if self.strip_carriage_returns => line.replace("\r\n", "\n"),
            None => line.to_vec(),
        };
        kept.flat_map(normalize).collect()
    }
}
