//! What a build tool or a CI service adds to each line that it passes on.

use std::sync::LazyLock;

use regex::Regex;

/// Each takes just the blank that it adds, so that a remark's own indentation is kept.
const PREFIXES: [&str; 12] = [
    // GitHub Actions, with the job and step that `gh` adds; Azure; GitLab, with its stream number.
    r"(?:[^\t]*\t[^\t]*\t\x{feff}?)?[0-9]{4}-[0-9]{2}-[0-9]{2}[T ][0-9:.,]{8,}(?:Z|[+-][0-9:]+)?(?: [0-9]{2}[OE][ +]| |$)",
    // Jenkins, TeamCity, and `ts`.
    r"\[[0-9TZ:.+ -]*:[0-9]{2}[0-9TZ:.+ -]*\]:? ?",
    r"(?:[A-Z][a-z]{2} [ 0-9][0-9] )?[0-9]{2}:[0-9]{2}:[0-9]{2}(?:\.[0-9]+)?(?:  ?|$)",
    // Docker's builder, and Compose.
    r"#[0-9]+ [0-9]+\.[0-9]+(?: |$)",
    r"[a-z][a-z0-9_.-]*[_-][0-9]+ +\|(?: |$)",
    // CTest and MSBuild number their jobs.
    r"[0-9]+:(?: |$)",
    r" *[0-9]+>",
    // Cargo, for a build script's output.
    r"warning: [a-zA-Z0-9_-]+@[0-9][^ :]*:(?: |$)",
    r"(?:\[[a-zA-Z0-9_-]+ [0-9]+\.[0-9]+\.[^ \]]+\](?: |$)|(?:  )?cargo::?warning=)",
    // BitBake, Cloud Build, and an editor's task names.
    r#"(?:\||Step #[0-9]+(?: - "[^"]*")?:|\[[a-z]+\])(?: |$)"#,
    // Nix.
    r"[a-z][a-zA-Z0-9_.+-]*>(?: |$)",
    // An annotation of GitHub Actions or Azure.
    r"##\[[a-z]+\]",
];

static PREFIX: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(&format!("^(?:{})+", PREFIXES.join("|"))).expect("the prefixes are valid regexes"));
/// What make, CMake and Ninja say of their own progress. On a terminal, or in a parallel build, a remark may follow it.
static PROGRESS: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"^(?:g?make(?:\[[0-9]+\])?: (?:(?:Entering|Leaving) directory '[^']*')?|\[ *[0-9]+(?:%|/[0-9]+)\] )")
        .expect("a fixed regex is valid")
});

/// Takes colours and prefixes off a line, and returns whether it had a prefix.
pub fn undress(line: &mut String) -> bool {
    if line.contains('\x1b') {
        *line = without_escapes(line);
    }
    // Most inputs have no prefix, and these tests save compiling the regex for them.
    let starts_as_prefix =
        line.trim_start_matches(' ').starts_with(|first: char| first.is_ascii_digit() || "#[|".contains(first));
    let follows_name = line
        .split_once(['\t', '|', '>'])
        .is_some_and(|(before, _)| before.starts_with(char::is_alphabetic) && !before.contains(':'));
    let follows_date = line.get(6..10).is_some_and(|middle| middle.starts_with(' ') && middle.ends_with(':'));
    let has_known_lead = ["warning: ", "cargo:", "  cargo:", "Step #"].iter().any(|lead| line.starts_with(lead));
    let may_have_prefix = (starts_as_prefix && !is_gutter(line)) || follows_name || follows_date || has_known_lead;
    let length = may_have_prefix.then(|| PREFIX.find(line)).flatten().map_or(0, |prefix| prefix.end());
    line.drain(..length);
    length > 0
}

/// The part of a line after a build tool's own message.
pub fn after_progress(line: &str) -> Option<&str> {
    let may_be = ["make", "gmake", "["].iter().any(|lead| line.starts_with(lead));
    may_be.then(|| PROGRESS.find(line)).flatten().map(|progress| &line[progress.end()..])
}

/// The margin of a line of source that a compiler echoes.
pub fn is_gutter(line: &str) -> bool {
    !line.starts_with('|')
        && line.trim_start().trim_start_matches(|c: char| c.is_ascii_digit()).trim_start().starts_with('|')
}

/// Drops colours, and the links that gcc puts on option names.
pub fn without_escapes(line: &str) -> String {
    let mut pieces = line.split('\x1b');
    let mut plain = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        let text = match piece.split_at_checked(1) {
            Some(("[", rest)) => rest.split_once(|end| ('@'..='~').contains(&end)).map(|(_, text)| text),
            Some(("]" | "_", rest)) => rest.split_once('\x07').map(|(_, text)| text),
            other => other.map(|(_, text)| text),
        };
        plain.push_str(text.unwrap_or_default());
    }
    plain
}
