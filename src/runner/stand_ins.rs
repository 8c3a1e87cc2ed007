//! Links to this program under the names of its in-process tools, for commands that another program starts.
//!
//! They are kept in the user's cache, so that a command printed to reproduce a failure still works after the run.

use std::hash::BuildHasher;
use std::io;
use std::path::{Path, PathBuf};

use crate::os::{self, Environment, PATH_SEPARATOR};
use crate::tools::LLVM_UTILITIES;

pub struct StandIns {
    /// `FileCheck` has a folder to itself, since it must come first on PATH where the others must not.
    checker: PathBuf,
    others: PathBuf,
}

impl StandIns {
    /// `fallback` is used when there is no cache folder to write in.
    pub fn create(fallback: &Path) -> io::Result<Self> {
        let program = std::env::current_exe()?;
        let name = Path::new("remarklit")
            .join(format!("{:08x}", foldhash::quality::FixedState::default().hash_one(&program) as u32));
        os::cache_folder()
            .and_then(|cache| Self::link(&cache.join(name), &program).ok())
            .map_or_else(|| Self::link(fallback, &program), Ok)
    }

    fn link(root: &Path, program: &Path) -> io::Result<Self> {
        let links = Self { checker: root.join("check"), others: root.join("bin") };
        os::link_program(program, &links.checker, "FileCheck")?;
        for name in LLVM_UTILITIES.into_iter().chain(["FileCheck", "filecheck", "remarklit"]) {
            os::link_program(program, &links.others, name)?;
        }
        Ok(links)
    }

    pub fn filecheck(&self) -> PathBuf {
        os::program_file(&self.checker, "FileCheck")
    }

    /// Puts the links on PATH. With `yielding`, a suite's own `not`, `count` and the like stay ahead of them.
    pub fn add_to(&self, environment: &mut Environment, yielding: bool) {
        let path = environment.entry("PATH".into()).or_default();
        let [checker, others] = [&self.checker, &self.others].map(|folder| folder.as_os_str().as_encoded_bytes());
        *path = if yielding {
            bstr::join(PATH_SEPARATOR, [checker, path, others])
        } else {
            bstr::join(PATH_SEPARATOR, [others, path])
        }
        .into();
    }
}
