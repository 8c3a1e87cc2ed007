//! Starts a program in a process group, with its own limits.

use std::io;
use std::time::Duration;

use rustix::process::{Pid, Rlimit, getrlimit, setpgid, setrlimit, umask};

use super::descriptors::ORIGINAL_LIMIT;
use super::process::Process;
use crate::os::launch::{Launch, Limits, Resource};

/// Which process group a new process joins. With `None` it leads one of its own.
pub type GroupId = Option<Pid>;

pub fn start(launch: &Launch, group: GroupId) -> io::Result<Process> {
    // A program that a test has just written is busy while another thread's new child still has it open.
    for _ in 0..50 {
        match system::start(launch, group, false) {
            Err(error) if error.kind() == io::ErrorKind::ExecutableFileBusy => {
                std::thread::sleep(Duration::from_millis(2))
            }
            result => return result,
        }
    }
    Err(io::ErrorKind::ExecutableFileBusy.into())
}

pub fn is_not_a_program(error: &io::Error) -> bool {
    error.raw_os_error() == Some(libc::ENOEXEC)
}

/// Like [`start`], with the calling thread as its tracer.
#[cfg(warm_tools)]
pub fn start_traced(launch: &Launch, group: GroupId) -> io::Result<Process> {
    system::start(launch, group, true)
}

pub(super) use system::start_empty_group;

/// Runs in the new process, so it only makes system calls.
fn prepare_child(limits: &Limits, group: GroupId) -> rustix::io::Result<()> {
    use rustix::process::Resource as Own;
    setpgid(None, group)?;
    if let Some(mask) = limits.umask {
        umask(rustix::fs::Mode::from_raw_mode(mask as _));
    }
    ORIGINAL_LIMIT.get().map_or(Ok(()), |&original| setrlimit(Own::Nofile, original))?;
    limits.resources.iter().try_for_each(|&(resource, current)| {
        let resource = match resource {
            Resource::AddressSpace => Own::As,
            Resource::Stack => Own::Stack,
            Resource::Descriptors => Own::Nofile,
            Resource::FileSize => Own::Fsize,
            Resource::CoreSize => Own::Core,
        };
        setrlimit(
            resource,
            Rlimit { current, maximum: if resource == Own::Core { getrlimit(resource).maximum } else { current } },
        )
    })
}

/// `posix_spawn` cannot set limits, and `fork` takes longer the more workers there are. So this does as `posix_spawn`
/// does inside: the child borrows the runner's memory until it has started its program.
#[cfg(linux)]
#[expect(unsafe_code, reason = "the standard library has no quick way to start a process with other limits")]
mod system {
    use std::convert::Infallible;
    use std::ffi::{CString, c_char, c_int, c_void};
    use std::io;
    use std::mem::MaybeUninit;

    use rustix::process::Pid;
    use rustix::stdio::{dup2_stderr, dup2_stdin, dup2_stdout};

    use super::{GroupId, Launch, Limits, Process, prepare_child};

    pub fn start(launch: &Launch, group: GroupId, is_traced: bool) -> io::Result<Process> {
        let [path, folder] = [launch.path, launch.folder].map(|path| CString::new(path.as_os_str().as_encoded_bytes()));
        let (path, folder) = (path?, folder?);
        let words = launch.words.iter().map(|word| CString::new(&word[..])).collect::<Result<Vec<_>, _>>()?;
        let variables = launch.environment.iter().map(|(name, value)| CString::new([name, &b"="[..], value].concat()));
        let variables = variables.collect::<Result<Vec<_>, _>>()?;
        let [words, variables] = [&words, &variables].map(|strings| -> Vec<*const c_char> {
            strings.iter().map(|string| string.as_ptr()).chain([std::ptr::null()]).collect()
        });
        let run = || -> io::Result<Infallible> {
            dup2_stdin(launch.streams[0])?;
            dup2_stdout(launch.streams[1])?;
            dup2_stderr(launch.streams[2])?;
            rustix::process::chdir(&*folder)?;
            prepare_child(launch.limits, group)?;
            // SAFETY: each is a bare system call, and both lists end in a null pointer.
            unsafe {
                // Rust ignores SIGPIPE for itself, which programs do not expect.
                libc::signal(libc::SIGPIPE, libc::SIG_DFL);
                if !is_traced || libc::ptrace(libc::PTRACE_TRACEME, 0, 0_usize, 0_usize) == 0 {
                    libc::execve(path.as_ptr(), words.as_ptr(), variables.as_ptr());
                }
            }
            Err(io::Error::last_os_error())
        };
        let mut failure = None;
        let child = in_child(&mut || failure = run().err())?;
        failure.map_or(Ok(child), |error| {
            child.reap();
            Err(error)
        })
    }

    pub fn start_empty_group() -> io::Result<Process> {
        in_child(&mut || _ = prepare_child(&Limits::default(), None))
    }

    /// Runs `work` in a new process, and returns once that has started a program or exited. It must not allocate.
    fn in_child(mut work: &mut dyn FnMut()) -> io::Result<Process> {
        extern "C" fn enter(work: *mut c_void) -> c_int {
            // SAFETY: this is the pointer given below, and its owner is suspended.
            unsafe { (*work.cast::<&mut dyn FnMut()>())() };
            127
        }
        let mut stack = [const { MaybeUninit::<u128>::uninit() }; 2048];
        let flags = libc::CLONE_VM | libc::CLONE_VFORK | libc::SIGCHLD;
        // SAFETY: this thread is suspended while the child uses `stack` and `work`. The runner's signal handlers only
        // set a flag, so one that runs in the child does no harm.
        let child = unsafe { libc::clone(enter, stack.as_mut_ptr_range().end.cast(), flags, (&raw mut work).cast()) };
        Pid::from_raw(child.max(0)).map(Process).ok_or_else(io::Error::last_os_error)
    }
}

#[cfg(not(linux))]
#[expect(unsafe_code, reason = "the standard library has no safe way to set a child's umask or limits")]
mod system {
    use std::fs::File;
    use std::io::{self, Read};
    use std::os::unix::process::CommandExt;
    use std::path::Path;
    use std::process::Command;

    use bstr::ByteSlice;
    use rustix::process::Pid;

    use super::{GroupId, Launch, Process, prepare_child};

    pub fn start(launch: &Launch, group: GroupId, _is_traced: bool) -> io::Result<Process> {
        if is_plain_text(&launch.folder.join(launch.path)) {
            return Err(io::Error::from_raw_os_error(libc::ENOEXEC));
        }
        let mut command = Command::new(launch.path);
        command.arg0(launch.words[0].to_os_str_lossy()).current_dir(launch.folder).env_clear();
        command.args(launch.words[1..].iter().map(|word| word.to_os_str_lossy()));
        command.envs(launch.environment.iter().map(|(name, value)| (name.to_os_str_lossy(), value.to_os_str_lossy())));
        let [stdin, stdout, stderr] = launch.streams;
        command.stdin(stdin.try_clone()?).stdout(stdout.try_clone()?).stderr(stderr.try_clone()?);
        let limits = launch.limits.clone();
        // SAFETY: between fork and exec, the closure only makes system calls; it takes no lock and allocates nothing.
        unsafe { command.pre_exec(move || Ok(prepare_child(&limits, group)?)) };
        spawn(&mut command)
    }

    /// The standard library would give a script with no `#!` to `sh`, where lit fails.
    fn is_plain_text(path: &Path) -> bool {
        let mut head = Vec::new();
        let is_read = File::open(path).and_then(|file| file.take(64).read_to_end(&mut head)).is_ok();
        is_read && !head.starts_with(b"#!") && !head.contains(&0)
    }

    fn spawn(command: &mut Command) -> io::Result<Process> {
        let _no_new_pipes = crate::os::unix::pipes::NEW_PIPES.read();
        command.spawn().map(|child| Process(Pid::from_child(&child)))
    }

    pub fn start_empty_group() -> io::Result<Process> {
        spawn(Command::new("/bin/sh").args(["-c", ":"]).process_group(0))
    }
}
