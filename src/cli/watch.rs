//! `remarklit --watch`: run, then rerun the tests whose file, inputs or tools change.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, Receiver};
use std::time::{Duration, SystemTime};

use anyhow::{Context, Result};
use bstr::ByteSlice;
use notify::{RecursiveMode, Watcher};

use super::run::Runner;
use crate::os::changed_at;
use crate::os::find_program;
use crate::report;
use crate::runner::{History, Selection};
use crate::shell::mask::unmask;
use crate::shell::syntax;
use crate::suite::{self, Request, Script, Test};
use crate::warm::WarmTools;

/// An editor or a linker writes in bursts, so changes are gathered until this long passes without one.
const QUIET: Duration = Duration::from_millis(100);

type Paths = BTreeSet<PathBuf>;

pub fn run(runner: &Runner, request: &Request, selection: &Selection) -> Result<u8> {
    let (sender, events) = mpsc::channel();
    let mut watcher = notify::recommended_watcher(sender).context("cannot watch files")?;
    let (mut watched, mut changed) = (Paths::new(), None::<Paths>);
    loop {
        let mut needed = Paths::new();
        match suite::discover(&runner.options.paths, request) {
            Err(error) => super::complain(&error.to_string()),
            Ok(discovered) => {
                let mut history = History::default();
                let tests = selection.arrange(selection.matching(&discovered.tests, &mut history), &mut history);
                let needs: Vec<Paths> = tests.iter().map(|test| dependencies(test)).collect();
                needed.extend(needs.iter().flatten().cloned());
                let roots: Paths = tests.iter().map(|test| test.suite.source_root.clone()).collect();
                for root in roots.iter().filter(|&root| watched.insert(root.clone())) {
                    watcher
                        .watch(root, RecursiveMode::Recursive)
                        .with_context(|| format!("cannot watch {}", root.display()))?;
                }
                // A rebuilt tool is a new file, so its folder is what is watched.
                let outside = needed
                    .iter()
                    .filter_map(|file| file.parent())
                    .filter(|folder| !roots.iter().any(|root| folder.starts_with(root)));
                outside
                    .filter(|&folder| watched.insert(folder.into()))
                    .for_each(|folder| _ = watcher.watch(folder, RecursiveMode::NonRecursive));
                let affected = changed.as_ref().map_or(tests.clone(), |changed| affected(&tests, &needs, changed));
                if !affected.is_empty() {
                    let warm = WarmTools::default();
                    runner.with_warm(&warm).run(&discovered, &affected, &[], &mut history)?;
                    report::print("\nWatching for changes; press Ctrl-C to stop.\n");
                }
            }
        }
        crate::os::kill_leftovers();
        // What changed during the run is the tests' own doing, unless it is something that they read. An event can
        // arrive late, so the file's own time decides.
        let ended = SystemTime::now();
        let is_news = |path: &PathBuf| {
            needed.contains(path)
                || is_configuration(path)
                || path.metadata().ok().and_then(|found| changed_at(&found)).is_none_or(|time| time > ended)
        };
        let mut pending = Paths::new();
        loop {
            std::thread::sleep(QUIET);
            if let Some(signal) = runner.interrupt.signal() {
                return Ok(128 + signal);
            }
            let more: Paths = take_changes(&events, &watched).into_iter().filter(is_news).collect();
            if more.is_empty() && !pending.is_empty() {
                break;
            }
            pending.extend(more);
        }
        changed = Some(pending);
    }
}

fn take_changes(events: &Receiver<notify::Result<notify::Event>>, watched: &Paths) -> Paths {
    let is_scratch = |path: &Path| {
        let name = path.file_name().unwrap_or_default().as_encoded_bytes();
        let below = watched.iter().rev().find_map(|folder| path.strip_prefix(folder).ok()).unwrap_or(path);
        name.starts_with(b".")
            || name.ends_with(b"~")
            || below.iter().any(|part| part == "Output" || part == ".git" || part == "__pycache__")
    };
    let changes = events.try_iter().flatten().filter(|event| !event.kind.is_access());
    changes.flat_map(|event| event.paths).filter(|path| !is_scratch(path) && path.is_file()).collect()
}

fn is_configuration(path: &Path) -> bool {
    path.file_name().is_some_and(suite::is_configuration)
}

/// The test's file, the files that its commands name, their programs, and LLVM's libraries beside those.
fn dependencies(test: &Test) -> Paths {
    let script = std::fs::read(test.source()).ok().and_then(|bytes| Script::parse(&bytes).ok()).unwrap_or_default();
    let lines = suite::expand(test, &script, &test.exec_folder().join("Output")).unwrap_or_default();
    let commands = lines
        .iter()
        .flat_map(|line| syntax::parse(&line.command).unwrap_or_default())
        .flat_map(|pipeline| pipeline.commands);
    let search_path = test.config.environment.get(b"PATH".as_slice()).cloned().unwrap_or_default();
    let mut files = Paths::from([test.source()]);
    for command in commands {
        let inputs =
            command.redirects.iter().filter(|redirect| redirect.operator == "<").map(|redirect| &redirect.target);
        for word in command.words.iter().chain(inputs).map(|word| unmask(&word.text)) {
            let named = word
                .find_byte(b'/')
                .map(|slash| word[slash..].to_path_lossy().into_owned())
                .filter(|path| path.is_file());
            let program = (!word.contains(&b'/')).then(|| find_program(&word, &search_path, Path::new("/"))).flatten();
            files.extend(
                named.into_iter().chain(program).flat_map(|path| [path.canonicalize().ok(), Some(path)]).flatten(),
            );
        }
    }
    let tool_folders: Paths = files
        .iter()
        .filter_map(|file| file.parent())
        .filter(|folder| folder.ends_with("bin") && *folder != Path::new("/usr/bin"))
        .map(Path::to_owned)
        .collect();
    let libraries = tool_folders
        .into_iter()
        .flat_map(|folder| folder.with_file_name("lib").read_dir().into_iter().flatten().flatten());
    files.extend(
        libraries.map(|entry| entry.path()).filter(|path| path.as_os_str().as_encoded_bytes().contains_str(".so")),
    );
    files
}

/// A file that no command names, such as a header, affects the tests that mention it, or else the tests nearest it.
fn affected<'t>(tests: &[&'t Test], needs: &[Paths], changed: &Paths) -> Vec<&'t Test> {
    let mut chosen = BTreeSet::new();
    for path in changed {
        let those = |wanted: &dyn Fn(usize) -> bool| {
            Some((0..tests.len()).filter(|&index| wanted(index)).collect::<Vec<_>>()).filter(|found| !found.is_empty())
        };
        let below = |folder: &Path| {
            those(&|index| {
                folder.starts_with(&tests[index].suite.source_root) && tests[index].source().starts_with(folder)
            })
        };
        let name = path.file_name().unwrap_or_default().as_encoded_bytes();
        let mentions = |index: usize| {
            !is_configuration(path) && std::fs::read(tests[index].source()).is_ok_and(|text| text.contains_str(name))
        };
        let found = those(&|index| needs[index].contains(path))
            .or_else(|| those(&mentions))
            .or_else(|| path.ancestors().find_map(below));
        chosen.extend(found.into_iter().flatten());
    }
    chosen.into_iter().map(|index| tests[index]).collect()
}
