//! Opens an HTML report in headless Chromium, works its filters, and saves a picture of it.

use std::fs;
use std::process::Command;

use anyhow::{Result, ensure};

use crate::setup::{Tools, install_packages, is_root};
use crate::workspace::{build, fresh_folder, root, run};

/// Records in the title how many remarks show: at first, with passed ones off, and then for a search.
const DRIVER: &str = r#"<script>
const visible = () => [...document.querySelectorAll("section .note")].filter((note) => note.offsetParent);
const kinds = () => [...new Set(visible().map((note) => note.dataset.kind))].sort().join("+");
const seen = [kinds()];
document.querySelector("input[value=passed]").click();
seen.push(kinds());
document.querySelector("input[value=passed]").click();
const search = document.getElementById("text");
search.value = "OPERATOR+";
search.dispatchEvent(new Event("input", { bubbles: true }));
seen.push(visible().length);
document.title = seen.join(" then ");
</script>"#;

pub fn try_in_browser(tools: &Tools) -> Result<()> {
    if which::which("chromium").is_err() {
        install_packages(&["chromium"])?;
    }
    let (remarklit, folder) = (build()?.remarklit, fresh_folder("page")?);
    let source = root().join("lit-tests/remarks/opt-report/Inputs/shift.cpp");
    let compile = ["--target=x86_64-linux-gnu", "-O3", "-S", "-fsave-optimization-record"];
    run(Command::new(tools.llvm.join("clang")).args(compile).arg(source).current_dir(&folder))?;
    run(Command::new(remarklit).args(["report", "shift.opt.yaml", "--html", "report.html"]).current_dir(&folder))?;
    fs::write(folder.join("driven.html"), fs::read_to_string(folder.join("report.html"))?.replace("</body>", DRIVER))?;

    let quiet = [
        "--headless",
        "--disable-gpu",
        "--disable-quic",
        "--no-first-run",
        "--disable-background-networking",
        "--disable-component-update",
        "--disable-sync",
    ];
    // Chromium's sandbox refuses to start as root.
    let unsandboxed = is_root()?.then_some("--no-sandbox");
    let open = |options: &[&str]| {
        Command::new("chromium")
            .args(quiet)
            .args(unsandboxed)
            .arg("--user-data-dir=profile")
            .args(options)
            .current_dir(&folder)
            .output()
    };
    let page = String::from_utf8(open(&["--dump-dom", "driven.html"])?.stdout)?;
    let title = page.split_once("<title>").and_then(|(_, rest)| rest.split_once('<')).map(|(title, _)| title);
    ensure!(title == Some("analysis+missed+passed then analysis+missed then 1"), "the filters showed {title:?}");
    open(&["--screenshot=report.png", "--window-size=1280,1100", "report.html"])?;
    println!("The filters work. The picture is {}.", folder.join("report.png").display());
    Ok(())
}
