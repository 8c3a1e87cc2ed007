//! Finds programs and starts them, each in a process group of its own.

use std::ffi::OsStr;
use std::fs::File;
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use bstr::{BString, ByteSlice};
use rustix::process::{Pid, Resource, Rlimit, getrlimit, setrlimit, umask};

use super::call::Environment;

/// What `umask` and `ulimit` set.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Limits {
    pub umask: Option<u16>,
    /// `None` is unlimited.
    pub resources: Vec<(Resource, Option<u64>)>,
}

pub struct Launch<'a> {
    pub path: &'a Path,
    pub words: &'a [BString],
    pub folder: &'a Path,
    pub environment: &'a Environment,
    pub limits: &'a Limits,
    pub streams: [&'a File; 3],
}

impl Launch<'_> {
    pub fn start(&self) -> io::Result<Pid> {
        let mut command = Command::new(self.path);
        command.arg0(os(&self.words[0])).args(self.words[1..].iter().map(os)).current_dir(self.folder).process_group(0);
        command.env_clear().envs(self.environment.iter().map(|(name, value)| (os(name), os(value))));
        command
            .stdin(self.streams[0].try_clone()?)
            .stdout(self.streams[1].try_clone()?)
            .stderr(self.streams[2].try_clone()?);
        if *self.limits != Limits::default() {
            apply_in_child(self.limits.clone(), &mut command);
        }
        // A program that a test has just written is busy while another thread's new child still has it open.
        for _ in 0..50 {
            match command.spawn() {
                Err(error) if error.kind() == io::ErrorKind::ExecutableFileBusy => {
                    std::thread::sleep(Duration::from_millis(2))
                }
                result => return result.map(|child| Pid::from_child(&child)),
            }
        }
        Err(io::ErrorKind::ExecutableFileBusy.into())
    }
}

fn os(text: &BString) -> &OsStr {
    OsStr::from_bytes(text)
}

#[expect(unsafe_code, reason = "the standard library has no safe way to set a child's umask or limits")]
fn apply_in_child(limits: Limits, command: &mut Command) {
    let apply = move || {
        if let Some(mask) = limits.umask {
            umask(rustix::fs::Mode::from_raw_mode(mask.into()));
        }
        let set = |&(resource, current): &(Resource, _)| setrlimit(resource, Rlimit { current, ..getrlimit(resource) });
        Ok(limits.resources.iter().try_for_each(set)?)
    };
    // SAFETY: between fork and exec, the closure only makes system calls; it takes no lock and allocates nothing.
    unsafe { command.pre_exec(apply) };
}

/// Keeps descriptors that this process inherited, such as make's job server, from reaching tests, as lit does.
#[expect(unsafe_code, reason = "an inherited descriptor has no owner to borrow it from")]
pub fn seal_inherited_descriptors() {
    let names = std::fs::read_dir("/dev/fd").into_iter().flatten().flatten();
    for descriptor in
        names.filter_map(|entry| entry.file_name().to_str()?.parse().ok()).filter(|&number: &i32| number > 2)
    {
        // SAFETY: this only sets a flag, and fails harmlessly if the descriptor is closed.
        unsafe { libc::fcntl(descriptor, libc::F_SETFD, libc::FD_CLOEXEC) };
    }
}

/// The file that a command's name stands for. As in lit, it need not be executable.
pub fn find_program(name: &[u8], search_path: &[u8], folder: &Path) -> Option<PathBuf> {
    let file = Path::new(OsStr::from_bytes(name));
    let here = name.contains(&b'/').then(|| folder.join(file));
    let on_path = search_path.split_str(":").map(|entry| folder.join(OsStr::from_bytes(entry)).join(file));
    here.into_iter().chain(on_path).find(|path| path.is_file())
}
