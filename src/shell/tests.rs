use proptest::prelude::*;

use super::Dialect;
use super::mask::Masked;
use super::syntax::{self, Pipeline, RedirectOperator};

fn parse(line: &str) -> Result<Vec<Pipeline>, String> {
    syntax::parse(&Masked::from_syntax(line), Dialect::Native)
}

fn needs_real_shell(line: &str) -> bool {
    syntax::needs_real_shell(&Masked::from_syntax(line))
}

fn words(line: &str) -> Vec<Vec<u8>> {
    parse(line).unwrap()[0].commands[0].words.iter().map(|word| word.text.unmasked().into()).collect()
}

#[test]
fn words_are_split_as_lit_splits_them() {
    assert_eq!(words(r#"a 'b c'd "e\"\$\n" \h $(i) """#), [&b"a"[..], b"b cd", br#"e"$\n"#, br"\h", b"$(i)", b""]);
    let expected: &[&[u8]] = if cfg!(windows) { &[br"f\", b"g"] } else { &[b"f g"] };
    assert_eq!(words(r"f\ g"), expected);
}

#[test]
fn a_descriptor_is_digits_alone() {
    let command = &parse("a -O2>x 2>&1").unwrap()[0].commands[0];
    assert_eq!(command.words[1].text.syntax(), "-O2");
    assert_eq!(
        command.redirects.iter().map(|r| (r.descriptor.as_deref(), r.operator)).collect::<Vec<_>>(),
        [(None, RedirectOperator::Write), (Some("2"), RedirectOperator::WriteTo)]
    );
}

#[test]
fn malformed_lines_are_errors() {
    for line in ["| a", "a &&", "a >", "a & b", "a ; ; b", "'' a", "echo it's | false", "a \"b"] {
        assert!(parse(line).is_err(), "{line}");
    }
}

#[test]
fn only_real_shell_syntax_asks_for_one() {
    assert!(["echo $(date)", "for x in a; do b; done", "X=1 tool", "a >&2"].into_iter().all(needs_real_shell));
    assert!(!["sed 's/$x/`/'", "a --b=c | d 2>&1 && e"].into_iter().any(needs_real_shell));
}

proptest! {
    #[test]
    fn a_masked_path_is_one_word_in_any_quotes(path in prop::collection::vec(1_u8.., 1..20), quote in "['\"]?") {
        let line = format!("tool {quote}{}{quote}", Masked::literal(&path).syntax());
        prop_assert_eq!(&words(&line)[1..], std::slice::from_ref(&path));
        prop_assert_eq!(&shlex::bytes::split(&Masked::from_syntax(line).for_real_shell()).unwrap()[1..], [path]);
    }
}

/// Each line that is said to mean the same is run in both shells, and must print and end alike.
#[cfg(unix)]
#[test]
fn a_line_that_is_spared_bash_does_as_bash_does() {
    const PIECES: &str =
        r#"a,b, ,  ,',",\,$x,`,{,},{{,}},..,=,x=,~,#,!,*,?,[,],(,),;,&,|,<,>,>>,2,1,2>&1,&>,-n,-e,%,^,:,\n,é,f"#;
    const COMMANDS: [&str; 10] = [
        "show '[%s]'",
        "echo",
        "cat",
        "env x=1 printenv x",
        "not false",
        "rm -f",
        "mkdir",
        "true",
        "cat f | sort",
        "x=1",
    ];
    let pieces: Vec<&str> = PIECES.split(',').chain([",", " ", " ", " ", " && ", " | "]).collect();
    let (mut random, mut compared) = (fastrand::Rng::with_seed(1), 0);
    let programs = tempfile::tempdir().unwrap();
    crate::os::link("/usr/bin/printf".as_ref(), &programs.path().join("show")).unwrap();
    let search_path = format!("{}:/usr/bin:/bin", programs.path().display());
    let environment = crate::os::Environment::from([("PATH".into(), search_path.into())]);
    while compared < 600 {
        let piece = |_| {
            if random.u8(..8) == 0 {
                COMMANDS[random.usize(..COMMANDS.len())]
            } else {
                pieces[random.usize(..pieces.len())]
            }
        };
        let rest: String = (0..7).map(piece).collect();
        let line = Masked::from_syntax(format!(
            "{} {}",
            COMMANDS[compared % 9],
            &rest[..rest.floor_char_boundary(2 + compared % 30)]
        ));
        assert!(!line.syntax().contains('/'), "a generated `rm` or `>` must not reach outside its folder");
        if !super::means_the_same_in_bash(&line) {
            continue;
        }
        let run = |in_bash: bool| {
            let folder = tempfile::tempdir().unwrap();
            std::fs::write(folder.path().join("f"), "text\n").unwrap();
            let (mut shell, job) =
                (super::Shell::new(folder.path().into(), environment.clone()), super::Job::new(&Default::default()));
            let (mut log, script) = (
                Vec::new(),
                format!("not() {{ command -v \"$1\" > /dev/null && ! \"$@\"; }}; set -o pipefail; {line}"),
            );
            let result = if in_bash {
                shell.run_program(&[b"bash", b"-c", script.as_bytes()], &job, &mut log)
            } else {
                shell.act_as_bash();
                shell.run(&syntax::parse(&line, Dialect::Bash).unwrap(), &OnlyNot, &job, &mut log)
            };
            let files = folder
                .path()
                .read_dir()
                .unwrap()
                .flatten()
                .map(|file| (file.file_name(), std::fs::read(file.path()).ok()));
            let (passed, files) =
                (result.is_ok_and(|status| status.succeeded()), files.collect::<std::collections::BTreeMap<_, _>>());
            passed.then(|| (bstr::concat(log.iter().map(|command| &command.stdout)), files))
        };
        // In both shells, a writer whose reader never reads gets SIGPIPE or not by timing. Only that is tried again.
        let outcomes = || (run(false), run(true));
        let may_have_raced =
            |(ours, bash): &(Option<_>, Option<_>)| line.syntax().contains('|') && ours.is_some() != bash.is_some();
        let (ours, bash) = (0..20).map(|_| outcomes()).find(|both| !may_have_raced(both)).unwrap_or_else(outcomes);
        assert_eq!(ours, bash, "{line}");
        compared += 1;
    }
}

#[cfg(unix)]
struct OnlyNot;

#[cfg(unix)]
impl super::Toolbox for OnlyNot {
    fn provides(
        &self,
        words: &[bstr::BString],
        _: &std::path::Path,
        _: &dyn Fn() -> Option<std::path::PathBuf>,
    ) -> bool {
        words[0] == "not"
    }

    fn run(&self, _: &mut super::Call) -> u8 {
        unreachable!("the shell takes `not` off a command")
    }
}
