//! `remarklit init`: a working configuration and a first test, for the compiler that is installed.

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use crate::os::find_program;
use crate::suite::{self, NATIVE_FILE_NAME, Toolchain};

#[derive(clap::Args)]
pub struct InitOptions {
    /// Where the suite goes
    #[arg(default_value = ".")]
    folder: PathBuf,
    /// The compiler to write the test for [default: the first of these that is installed]
    #[arg(long, value_enum)]
    compiler: Option<Compiler>,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Compiler {
    Clang,
    Rustc,
    Gcc,
}

const C_PROGRAM: &str = "
static int square(int x) { return x * x; }

// CHECK-DAG{REMARK}: passed pass=inline Callee=square Caller=square_all
void square_all(int *restrict out, const int *restrict in, int count) {
  // CHECK-DAG{REMARK}: passed pass=loop-vectorize line=[[@LINE+1]]
  for (int i = 0; i < count; i++)
    out[i] = square(in[i]);
}
";

const RUST_PROGRAM: &str = "
pub fn square(x: i32) -> i32 {
    x.wrapping_mul(x)
}

// CHECK-DAG{REMARK}: passed pass=inline Callee=first::square Caller=first::square_all
// CHECK-DAG{REMARK}: passed pass=loop-vectorize VectorizationFactor>=2
pub fn square_all(values: &mut [i32]) {
    for value in values {
        *value = square(*value);
    }
}
";

impl Compiler {
    /// Its name, the test's name, its arguments and the program to compile.
    fn recipe(self) -> [&'static str; 4] {
        match self {
            Self::Clang => [
                "clang",
                "first.c",
                "-O2 -c %s -o /dev/null '-Rpass=inline|loop-vectorize' '-Rpass-missed=inline|loop-vectorize' -Rpass-analysis=loop-vectorize",
                C_PROGRAM,
            ],
            Self::Gcc => ["gcc", "first.c", "-O3 -c %s -o /dev/null -fopt-info-inline-vec-optimized-missed", C_PROGRAM],
            // Without the last option, rustc inlines small functions before LLVM can remark on it.
            Self::Rustc => [
                "rustc",
                "first.rs",
                "-O -g --crate-type=lib --emit=obj -o %t.o %s -Cremark=inline -Cremark=loop-vectorize -Cincremental=%t -Ccodegen-units=1",
                RUST_PROGRAM,
            ],
        }
    }

    fn is_installed(self) -> bool {
        let [name, ..] = self.recipe();
        let search_path = std::env::var_os("PATH").unwrap_or_default().into_encoded_bytes();
        find_program(name.as_bytes(), &search_path, Path::new("")).is_some()
            || Toolchain::find(|_| true).is_some_and(|llvm| llvm.bindir.join(name).is_file())
    }
}

pub fn run(InitOptions { folder, compiler }: &InitOptions) -> Result<u8> {
    let found =
        || [Compiler::Clang, Compiler::Rustc, Compiler::Gcc].into_iter().find(|compiler| compiler.is_installed());
    let [name, test, arguments, program] =
        compiler.or_else(found).context("no clang, rustc or gcc was found; install one")?.recipe();
    let configuration = format!(
        "name = \"remarks\"\nrequires = [\"{name}\"]\n\n# Every file below this folder that has a RUN line is a test.\n"
    );
    let files = [
        (folder.join(NATIVE_FILE_NAME), configuration),
        (folder.join(test), format!("// RUN: {name} {arguments} 2>&1 | FileCheck %s\n{program}")),
    ];
    for (path, _) in &files {
        ensure!(path.symlink_metadata().is_err(), "{} already exists; nothing was written", path.display());
    }
    // A new suite would take these tests over, and run them without the features and substitutions that they have now.
    if let Some(existing) = suite::enclosing_configuration(folder) {
        let is_empty = folder.read_dir().map_or(true, |mut entries| entries.next().is_none());
        let is_harmless = is_empty && existing.ends_with(NATIVE_FILE_NAME);
        ensure!(
            is_harmless,
            "{} is part of the suite that {} configures; nothing was written",
            folder.display(),
            existing.display()
        );
    }
    for (path, text) in &files {
        let written = fs::create_dir_all(folder).and_then(|()| fs::File::create_new(path)?.write_all(text.as_bytes()));
        written.with_context(|| format!("cannot write {}", path.display()))?;
    }
    let [(configuration, _), (test, _)] = files;
    crate::terminal::print(&format!(
        "Wrote {} and {}.\nRun the test with: remarklit {}\n",
        configuration.display(),
        test.display(),
        Path::new(".").join(folder).components().collect::<PathBuf>().display()
    ));
    Ok(0)
}
