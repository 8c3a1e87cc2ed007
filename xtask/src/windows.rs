//! The Windows build under Wine, beside lit on Windows Python.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Instant;

use anyhow::{Result, ensure};
use regex::Regex;

use crate::setup::{Tools, install_conda, install_programs};
use crate::targets::Target;
use crate::workspace::{fresh_folder, root, run, target};

pub const TARGET: Target = Target { triple: "x86_64-pc-windows-gnu", linker: None };
const COMPILER: &str = "x86_64-w64-mingw32-gcc";
/// Each is a test's RUN line. Both runners must give the same result and the same output.
const LINES: &str = include_str!("windows/lines.txt");

const CONFIGURATION: &str = r#"import os
import lit.formats
here = os.path.dirname(__file__)
config.name = "windows"
config.suffixes = [".t"]
config.test_format = lit.formats.ShTest()
config.available_features.add("system-windows")
config.substitutions.append(("%{folder}", here))
config.environment["PATH"] = here + r"\bin;" + config.environment["PATH"]
"#;

fn compile(name: &str, output: &Path, options: &[&str]) -> Result<()> {
    run(Command::new(COMPILER).arg(format!("xtask/src/windows/{name}.c")).args(options).arg("-o").arg(output))
}

pub struct Wine {
    home: PathBuf,
}

impl Wine {
    pub fn install(tools: &Tools) -> Result<Self> {
        install_programs(&[(COMPILER, "gcc-mingw-w64-x86-64"), ("wine", "wine"), ("wine", "wine64")])?;
        let wine = Self { home: target().join("wine") };
        let home = &wine.home;
        if home.join("bin/clang.exe").exists() {
            return Ok(wine);
        }
        fresh_folder("wine/bin")?;
        run(wine.command("wineboot").arg("--init"))?;
        compile("random", &home.join("prefix/drive_c/windows/system32/bcryptprimitives.dll"), &["-shared"])?;
        install_conda(&home.join("python"), &["--platform=win-64", "python=3.11"])?;
        let pip = |arguments: &[&str]| {
            let for_windows =
                ["install", "--quiet", "--only-binary=:all:", "--platform=win_amd64", "--python-version=3.11"];
            run(tools.command("pip").args(for_windows).args(arguments).current_dir(home))
        };
        pip(&["--target=python/Lib/site-packages", "lit>=23,<24"])?;
        // Zig's own wheel has a clang for Windows.
        pip(&["--target=zig", "ziglang>=0.17,<0.18"])?;
        fs::write(home.join("bin/lit.bat"), "@python -c \"from lit.main import main; main()\" %*\r\n")?;
        compile("probe", &home.join("bin/probe.exe"), &[])?;
        compile("clang", &home.join("bin/clang.exe"), &["-lshlwapi"])?;
        Ok(wine)
    }

    pub fn prepare<'c>(&self, command: &'c mut Command) -> &'c mut Command {
        let path = ["bin", "python", "zig/ziglang"].map(|folder| format!("Z:{}", self.home.join(folder).display()));
        command.env("WINEPREFIX", self.home.join("prefix")).env("WINEDEBUG", "-all").env("LC_ALL", "C.UTF-8");
        command
            .env("WINEPATH", path.join(";").replace('/', "\\"))
            .env_remove("REMARKLIT_LLVM_BINDIR")
            .stdin(Stdio::null())
    }

    pub fn command(&self, program: impl AsRef<std::ffi::OsStr>) -> Command {
        let mut command = Command::new("wine");
        self.prepare(&mut command).arg(program);
        command
    }

    pub fn test(&self) -> Result<()> {
        let mut unit_tests = TARGET.cargo("test --lib")?;
        run(self.prepare(unit_tests.env(TARGET.variable("RUNNER"), "wine")))?;
        run(&mut TARGET.cargo("build")?)?;
        let programs = TARGET.output("debug");
        // A copy keeps these tests' files apart from those of a run on Linux.
        let copy = fresh_folder("wine/run")?;
        run(Command::new("cp").arg("-r").arg(root().join("lit-tests")).arg(&copy))?;
        run(self.command(programs.join("remarklit.exe")).args(["--succinct", "lit-tests"]).current_dir(copy))?;
        self.compare_with_lit(&programs)
    }

    pub fn compare_with_lit(&self, programs: &Path) -> Result<()> {
        let suite = fresh_folder("wine/suite")?;
        fs::create_dir(suite.join("bin"))?;
        fs::copy(self.home.join("bin/probe.exe"), suite.join("bin/probe.exe"))?;
        for tool in ["FileCheck", "not", "count", "split-file"] {
            fs::copy(programs.join("remarklit.exe"), suite.join(format!("bin/{tool}.exe")))?;
        }
        fs::write(suite.join("bin/batch.bat"), "@probe %*\r\n")?;
        fs::write(suite.join("checks.txt"), "CHECK: [checked]\r\n//--- part/a\r\ntext\r\n")?;
        fs::write(suite.join("lit.cfg.py"), CONFIGURATION)?;
        for (number, line) in LINES.lines().enumerate() {
            fs::write(suite.join(format!("{number}.t")), format!("RUN: {line} > %t.seen\r\n"))?;
        }
        let result = Regex::new(r"(?m)^([A-Z]+): windows :: (\d+)\.t")?;
        let results = |mut runner: Command| {
            _ = fs::remove_dir_all(suite.join("Output"));
            let started = Instant::now();
            let log = runner.arg(".").current_dir(&suite).output()?.stdout;
            let seconds = started.elapsed().as_secs_f64();
            let one = |found: regex::Captures| {
                let seen = fs::read(suite.join(format!("Output/{}.t.tmp.seen", &found[2]))).ok();
                let seen = seen.filter(|_| &found[1] == "PASS").map(|seen| seen.escape_ascii().to_string());
                Ok((found[2].parse::<usize>()?, (found[1].to_owned(), seen)))
            };
            let all =
                result.captures_iter(&String::from_utf8_lossy(&log)).map(one).collect::<Result<BTreeMap<_, _>>>()?;
            anyhow::Ok((all, seconds))
        };
        let (theirs, their_time) = results(self.command(self.home.join("bin/lit.bat")))?;
        let (ours, our_time) = results(self.command(programs.join("remarklit.exe")))?;
        let differs =
            |&(number, _): &(usize, &str)| !theirs.contains_key(&number) || ours.get(&number) != theirs.get(&number);
        let described = LINES.lines().enumerate().filter(differs);
        let described: Vec<_> = described
            .map(|(number, line)| format!("{line}\n  lit: {:?}\n  ours: {:?}", theirs.get(&number), ours.get(&number)))
            .collect();
        ensure!(described.is_empty(), "these differ from lit on Windows:\n{}", described.join("\n"));
        println!("{} tests end as under lit on Windows, {:.1}x as fast.", ours.len(), their_time / our_time);
        Ok(())
    }
}
