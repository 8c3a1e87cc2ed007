//! Runs the examples in the README and the manual.
//!
//! Each page gets an empty folder. A code block marked `title=PATH` is written there. In a `console` block each `$`
//! line is run: the lines shown below it must be in its output, in order, with `...` standing for any text. It must
//! succeed, unless it ends in `# exits N`.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use crate::setup::Tools;
use crate::workspace::{build, fresh_folder};

pub fn run_examples(tools: &Tools) -> Result<()> {
    let programs = build()?.remarklit.with_file_name("");
    let pages = fs::read_dir("docs")?
        .map(|entry| Ok(entry?.path()))
        .chain([Ok(PathBuf::from("README.md"))])
        .collect::<Result<Vec<_>>>()?;
    let mut commands = 0;
    for page in pages {
        let folder = fresh_folder(&format!("docs/{}", page.file_stem().unwrap_or_default().display()))?;
        for block in fs::read_to_string(&page)?.split("\n```").skip(1).step_by(2) {
            let (info, body) = block.split_once('\n').unwrap_or_default();
            if let Some((_, name)) = info.split_once("title=") {
                let path = folder.join(name);
                fs::create_dir_all(path.parent().unwrap_or(&folder))?;
                fs::write(path, format!("{body}\n"))?;
            } else if info == "console" {
                for example in format!("\n{body}").split("\n$ ").skip(1) {
                    run_example(example, &folder, &programs, tools)
                        .with_context(|| format!("in {}", page.display()))?;
                    commands += 1;
                }
            }
        }
    }
    println!("The {commands} commands in the docs do what the docs show.");
    Ok(())
}

fn run_example(example: &str, folder: &Path, programs: &Path, tools: &Tools) -> Result<()> {
    let (command, shown) = example.split_once('\n').unwrap_or((example, ""));
    let status = command.rsplit_once("# exits ").map_or(Ok(0), |(_, status)| status.parse())?;
    let mut shell = tools.command_with("bash", &[programs, &tools.llvm]);
    let result = shell
        .args(["-c", &format!("exec 2>&1; {command}")])
        .env_remove("GITHUB_ACTIONS")
        .current_dir(folder)
        .output()?;
    let output = String::from_utf8_lossy(&result.stdout);
    ensure!(result.status.code() == Some(status), "`{command}` ended with {}:\n{output}", result.status);
    let mut rest = &*output;
    for part in shown.lines().flat_map(|line| line.split("...")).map(str::trim) {
        rest = rest.split_once(part).with_context(|| format!("`{command}` did not print `{part}`:\n{output}"))?.1;
    }
    Ok(())
}
