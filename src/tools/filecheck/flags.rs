//! FileCheck's options. One table serves the parser, the help text, the man page and shell completions.

use clap::{Arg, ArgAction, Command};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Id {
    Prefix,
    Prefixes,
    CommentPrefixes,
    InputFile,
    Define,
    ImplicitNot,
    MatchFullLines,
    StrictWhitespace,
    IgnoreCase,
    VarScope,
    AllowEmpty,
    AllowUnusedPrefixes,
    AllowDagOverlap,
    NoAngleRegex,
    Verbose,
    VeryVerbose,
    DumpInput,
    DumpFilter,
    DumpContext,
    Colour,
    Help,
    Version,
    /// An option that every LLVM tool accepts, and that does nothing in FileCheck.
    Ignored,
}

pub struct Flag {
    pub id: Id,
    pub name: &'static str,
    /// The value's name in the help; `None` for a switch.
    pub value: Option<&'static str>,
    /// Empty for a hidden option.
    help: &'static str,
}

const fn switch(id: Id, name: &'static str, help: &'static str) -> Flag {
    Flag { id, name, value: None, help }
}

const fn valued(id: Id, name: &'static str, value: &'static str, help: &'static str) -> Flag {
    Flag { id, name, value: Some(value), help }
}

#[rustfmt::skip]
const GROUPS: [(&str, &[Flag]); 4] = [
    ("What to check", &[
        valued(Id::InputFile, "input-file", "FILE", "Check FILE in place of standard input"),
        valued(Id::Prefix, "check-prefix", "PREFIX", "Use directives that start with PREFIX in place of CHECK; repeatable"),
        valued(Id::Prefixes, "check-prefixes", "A,B", "Several prefixes at once"),
        valued(Id::CommentPrefixes, "comment-prefixes", "A,B", "Prefixes that hide the rest of a line [default: COM,RUN]"),
        valued(Id::Define, "D", "NAME=VALUE", "Define a variable; -D#NAME=EXPRESSION defines a number"),
        valued(Id::ImplicitNot, "implicit-check-not", "PATTERN", "Forbid PATTERN between the positive checks"),
    ]),
    ("How to match", &[
        switch(Id::MatchFullLines, "match-full-lines", "Each positive check must cover a whole line"),
        switch(Id::StrictWhitespace, "strict-whitespace", "Keep runs of spaces and tabs as they are"),
        switch(Id::IgnoreCase, "ignore-case", "Treat upper and lower case ASCII letters alike"),
        switch(Id::VarScope, "enable-var-scope", "Forget variables at each label, except those that start with $"),
        switch(Id::AllowEmpty, "allow-empty", "Accept an empty input, or one with no remarks"),
        switch(Id::AllowUnusedPrefixes, "allow-unused-prefixes", "Accept a prefix that has no directive"),
        switch(Id::AllowDagOverlap, "allow-deprecated-dag-overlap", "Let CHECK-DAG lines match the same text"),
        switch(Id::NoAngleRegex, "no-angle-regex", "Read <<...>> as plain text"),
    ]),
    ("What to print", &[
        switch(Id::Verbose, "v", "Report matches too"),
        switch(Id::VeryVerbose, "vv", "Also report discarded matches and negative checks that held"),
        valued(Id::DumpInput, "dump-input", "WHEN", "Print the annotated input: never, fail (the default), always; help explains the marks"),
        valued(Id::DumpFilter, "dump-input-filter", "LINES", "Which lines to dump: error, annotation, annotation-full, all"),
        valued(Id::DumpContext, "dump-input-context", "N", "Lines to dump around each of those [default: 5]"),
        switch(Id::Colour, "color", "Use colour even when not on a terminal; --color=0 never does"),
        switch(Id::Help, "help", "Print this help"),
        switch(Id::Version, "version", "Print the version"),
    ]),
    ("", &[
        switch(Id::Help, "h", ""),
        switch(Id::Help, "help-hidden", ""),
        switch(Id::Help, "help-list", ""),
        switch(Id::Help, "help-list-hidden", ""),
        switch(Id::Ignored, "stats", ""),
        switch(Id::Ignored, "stats-json", ""),
        switch(Id::Ignored, "disable-symbolication", ""),
        switch(Id::Ignored, "sort-timers", ""),
        switch(Id::Ignored, "track-memory", ""),
        switch(Id::Ignored, "print-options", ""),
        switch(Id::Ignored, "print-all-options", ""),
        valued(Id::Ignored, "crash-diagnostics-dir", "DIR", ""),
        valued(Id::Ignored, "info-output-file", "FILE", ""),
        valued(Id::Ignored, "rng-seed", "N", ""),
    ]),
];

pub fn all() -> impl Iterator<Item = &'static Flag> {
    GROUPS.iter().flat_map(|(_, flags)| *flags)
}

const EXAMPLES: &str = "\
Examples:
  opt -passes=inline -S test.ll | filecheck test.ll
  filecheck test.c --check-prefix=YAML --input-file=test.opt.yaml";

/// The options as clap sees them. clap does not parse them, because LLVM's syntax allows `-long` and `-flag=0`.
pub fn command() -> Command {
    let arguments = GROUPS.iter().flat_map(|(heading, flags)| flags.iter().map(move |flag| (heading, flag)));
    let arguments = arguments.filter(|(_, flag)| !flag.help.is_empty()).map(|(heading, flag)| {
        let argument = Arg::new(flag.name).help(flag.help).help_heading(*heading);
        let argument = if let [letter] = flag.name.as_bytes() {
            argument.short(char::from(*letter))
        } else {
            argument.long(flag.name)
        };
        match flag.value {
            Some(value) => argument.value_name(value),
            None => argument.action(ArgAction::SetTrue),
        }
    });
    Command::new("filecheck")
        .version(env!("CARGO_PKG_VERSION"))
        .about("Checks standard input against the CHECK lines in a file")
        .before_help(EXAMPLES)
        .after_help("Long options take one dash or two. FILECHECK_OPTS and @FILE supply more options.\nExit status: 0 if the checks hold, 1 if one fails, 2 if they could not be run.")
        .disable_help_flag(true)
        .disable_version_flag(true)
        .arg(Arg::new("CHECK-FILE").required(true).help("The file with the directives").value_hint(clap::ValueHint::FilePath))
        .args(arguments)
}

/// The first line and the `- colors` line are as LLVM has them, because its tests match on both.
pub const DUMP_HELP: &str = "\
The following description was requested by -dump-input=help to
introduce the marks in the annotated input.

Each input line appears after its number, with one space for its newline.
Below it is a row for each search that touched it:

  check:7     the directive on line 7 of the check file
  check:7'2   its third row, when it has several
  not:imp1    the first --implicit-check-not

  ^~~   a match (with -v)
  !~~   a match that is forbidden, on the wrong line, or (with -vv) discarded
  X~~   the range that was searched in vain
  ?     the likeliest intended match
  .     lines left out; see --dump-input-filter and --dump-input-context

  - colors green for success, red for errors, magenta for guesses, cyan for discards
";
