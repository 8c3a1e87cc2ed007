//! Times the commands that LLVM has no counterpart of, on a small input and on a large one.

use std::fs;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Instant;

use anyhow::{Result, ensure};

use crate::setup::Tools;
use crate::workspace::fresh_folder;

const FUNCTIONS_IN_A_FILE: usize = 20;

pub fn measure(tools: &Tools, remarklit: &Path, scale: usize) -> Result<()> {
    println!("\n{:<44} {:>12} {:>12}", "", "small", "100x larger");
    let [small, large] = [scale, 100 * scale].map(|size| seconds_at(tools, remarklit, size));
    for ((name, small), (_, large)) in small?.into_iter().zip(large?) {
        println!("{name:<44} {:>9.1} ms {:>9.1} ms", small * 1e3, large * 1e3);
    }
    Ok(())
}

fn seconds_at(tools: &Tools, remarklit: &Path, size: usize) -> Result<Vec<(&'static str, f64)>> {
    let folder = fresh_folder("bench/commands")?;
    write_project(&folder, size)?;
    write_suites(&folder, size)?;
    let time = |(name, arguments): (&'static str, &str)| {
        let mut command: Command = tools.command_with(remarklit, &[&tools.llvm]);
        command.args(arguments.split(' ')).current_dir(&folder).stdout(Stdio::null()).stderr(Stdio::null());
        let started = Instant::now();
        ensure!(command.status()?.success(), "remarklit {arguments} failed in {}", folder.display());
        Ok((name, started.elapsed().as_secs_f64()))
    };
    let commands = [
        ("baseline, 1 file of 20 loops", "baseline compile_commands.json -o baseline"),
        ("diff, the same", "diff baseline compile_commands.json"),
        ("guard, the same", "guard compile_commands.json"),
        ("--update, 100 checks", "--update reworded"),
        ("lint, 100 tests", "lint clean"),
    ];
    commands.into_iter().map(time).collect()
}

fn write_project(folder: &Path, files: usize) -> Result<()> {
    let mut entries = Vec::new();
    for file in 0..files {
        let function = |number| {
            format!(
                "void scale{file}_{number}(int *restrict out, int count) {{\n  // remarklit: vectorized\n  \
                 for (int i = 0; i < count; i++)\n    out[i] += {number};\n}}\n"
            )
        };
        fs::write(folder.join(format!("{file}.c")), (1..=FUNCTIONS_IN_A_FILE).map(function).collect::<String>())?;
        entries.push(format!(r#"{{"directory": ".", "file": "{file}.c", "command": "clang -O2 -c {file}.c"}}"#));
    }
    Ok(fs::write(folder.join("compile_commands.json"), format!("[{}]", entries.join(",")))?)
}

fn write_suites(folder: &Path, size: usize) -> Result<()> {
    let (reworded, clean) = (folder.join("reworded"), folder.join("clean"));
    fs::create_dir(&reworded)?;
    fs::create_dir(&clean)?;
    let (mut output, mut test) = (String::new(), String::from("RUN: FileCheck %s < %S/output\n"));
    for number in 0..100 * size {
        output += &format!("remark: a.c:{number}:1: 'f{number}' inlined into 'g' with (cost=0, threshold=9)\n");
        test += &format!("CHECK: f{number} inlined into g\n");
        fs::write(clean.join(format!("{number}.test")), "RUN: echo word | FileCheck %s\nCHECK: word\n")?;
    }
    fs::write(reworded.join("output"), output)?;
    Ok(fs::write(reworded.join("a.test"), test)?)
}
