//! Watches a tool load, one system call at a time, to see that a fork of it is as good as a new start.
//!
//! The loader may do anything, and each path that it tries is noted. Constructors may read the system's settings,
//! which are noted too. Otherwise they may only make the calls listed here, which neither learn from the world outside
//! the process nor leave anything in it.

#![expect(unsafe_code, reason = "ptrace has no safe interface")]

use std::collections::BTreeSet;
use std::ffi::{c_long, c_uint};
use std::fs::File;
use std::ops::Range;
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};

use bstr::ByteSlice;
use procfs::process::{MMPermissions, MMapPath};
use rustix::io::retry_on_intr;
use rustix::process::{WaitId, WaitIdOptions, waitid};

use super::cold::Cold;
use crate::files::real_path;
use crate::os::Process;

/// The shim closes this descriptor, which no program would, when it takes over.
const LOADED: i32 = -2;
const WORD: u64 = 8;
const SYSCALL_STOP: i32 = libc::SIGTRAP | 0x80;

/// Where a template is held.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Hold {
    /// At `main`, once LLVM's targets have registered their passes.
    AfterTargets,
    /// After the program's own constructors, which in a static build are all of LLVM's.
    AtMain,
    BeforeProgram,
}

impl Hold {
    /// How many words the template is started with, which is how the shim is told.
    pub fn words(self) -> usize {
        match self {
            Self::AfterTargets => 232,
            Self::AtMain => 233,
            Self::BeforeProgram => 234,
        }
    }
}

const HARMLESS: [c_long; 17] = [
    libc::SYS_brk,
    libc::SYS_munmap,
    libc::SYS_mremap,
    libc::SYS_mprotect,
    libc::SYS_rt_sigaction,
    libc::SYS_rt_sigprocmask,
    libc::SYS_sigaltstack,
    // The C library seeds its allocator so.
    libc::SYS_getrandom,
    libc::SYS_getrlimit,
    libc::SYS_sched_getaffinity,
    libc::SYS_sysinfo,
    libc::SYS_uname,
    libc::SYS_getuid,
    libc::SYS_geteuid,
    libc::SYS_getgid,
    libc::SYS_getegid,
    libc::SYS_sched_yield,
];

/// The calls that take a path, and which of their arguments it is.
const WITH_PATHS: &[(c_long, usize)] = &[
    (libc::SYS_openat, 1),
    (libc::SYS_newfstatat, 1),
    (libc::SYS_statx, 1),
    (libc::SYS_faccessat, 1),
    (libc::SYS_readlinkat, 1),
    #[cfg(target_arch = "x86_64")]
    (libc::SYS_open, 0),
    #[cfg(target_arch = "x86_64")]
    (libc::SYS_stat, 0),
    #[cfg(target_arch = "x86_64")]
    (libc::SYS_access, 0),
    #[cfg(target_arch = "x86_64")]
    (libc::SYS_readlink, 0),
];

/// The kernel's `ptrace_syscall_info`, as it is on entry to a call.
#[repr(C)]
#[derive(Default)]
struct SystemCall {
    phase: u8,
    architecture: u32,
    instruction: u64,
    stack: u64,
    number: u64,
    arguments: [u64; 6],
}

struct Tracee {
    process: Process,
    memory: File,
}

const UNOBSERVED: Cold = Cold::System("the system does not let its loading be watched");

/// `process` was started traced, to be held so. Returns the paths that loading tried, and lets it run on.
pub fn observe(process: Process, hold: Hold) -> Result<BTreeSet<PathBuf>, Cold> {
    stopping_signal(process).filter(|&signal| signal == libc::SIGTRAP).ok_or(UNOBSERVED)?;
    let memory = File::options().read(true).write(true).open(format!("/proc/{}/mem", process.0.as_raw_nonzero()));
    let tracee = Tracee { process, memory: memory.map_err(|_| UNOBSERVED)? };
    tracee.request(libc::PTRACE_SETOPTIONS, 0, (libc::PTRACE_O_TRACESYSGOOD | libc::PTRACE_O_EXITKILL) as usize)?;
    let entry = tracee.system_call()?;
    let loader = tracee.mappings()?.into_iter().map(|mapping| mapping.address.0..mapping.address.1);
    let loader = loader.into_iter().find(|range| range.contains(&entry.instruction)).ok_or(UNOBSERVED)?;
    // A constructor that reads an argument now crashes.
    let vector = entry.stack + WORD;
    let poison = 1_u64.to_ne_bytes().repeat(hold.words() - 1);
    tracee.memory.write_all_at(&poison, vector + WORD).map_err(|_| UNOBSERVED)?;
    let paths = tracee.follow(&loader)?;
    if tracee.keeps_arguments(vector, hold.words())? {
        return Err(Cold::Libraries("keep its arguments".into()));
    }
    let descriptors = procfs::process::Process::new(process.0.as_raw_nonzero().get()).and_then(|found| found.fd());
    if descriptors.map_err(|_| UNOBSERVED)?.count() > 3 {
        return Err(Cold::Libraries("leave a file open".into()));
    }
    tracee.request(libc::PTRACE_DETACH, 0, 0).map(|()| paths)
}

/// `None` if the process has ended. It is left for its owner to reap.
fn stopping_signal(process: Process) -> Option<i32> {
    let options = WaitIdOptions::STOPPED | WaitIdOptions::EXITED | WaitIdOptions::NOWAIT;
    retry_on_intr(|| waitid(WaitId::Pid(process.0), options)).ok()??.trapping_signal()
}

impl Tracee {
    fn request(&self, request: c_uint, address: usize, data: usize) -> Result<(), Cold> {
        // SAFETY: the one request that writes to this process is given a `SystemCall` and its size.
        let result = unsafe { libc::ptrace(request, self.process.0.as_raw_nonzero().get(), address, data) };
        if result < 0 { Err(UNOBSERVED) } else { Ok(()) }
    }

    fn system_call(&self) -> Result<SystemCall, Cold> {
        let mut call = SystemCall::default();
        self.request(libc::PTRACE_GET_SYSCALL_INFO, size_of::<SystemCall>(), (&raw mut call).expose_provenance())?;
        Ok(call)
    }

    fn mappings(&self) -> Result<procfs::process::MemoryMaps, Cold> {
        let process = procfs::process::Process::new(self.process.0.as_raw_nonzero().get());
        process.and_then(|process| process.maps()).map_err(|_| UNOBSERVED)
    }

    fn follow(&self, loader: &Range<u64>) -> Result<BTreeSet<PathBuf>, Cold> {
        let mut paths = BTreeSet::new();
        loop {
            self.request(libc::PTRACE_SYSCALL, 0, 0)?;
            match stopping_signal(self.process) {
                Some(SYSCALL_STOP) => {}
                Some(_) => return Err(Cold::Libraries("read its arguments, or crash,".into())),
                None => return Err(Cold::Libraries("fail".into())),
            }
            let call = self.system_call()?;
            if call.phase != libc::PTRACE_SYSCALL_INFO_ENTRY {
                continue;
            }
            let number = call.number as c_long;
            let path = WITH_PATHS.iter().find(|(known, _)| *known == number);
            let path =
                path.map(|&(_, index)| self.path_at(call.arguments[index])).filter(|path| !path.as_os_str().is_empty());
            match path {
                _ if number == libc::SYS_close && call.arguments[0] as i32 == LOADED => return Ok(paths),
                Some(path) if !loader.contains(&call.instruction) && !reads_settings(&call, &path) => {
                    return Err(Cold::Libraries(format!("read {}", path.display())));
                }
                Some(path) if path.is_relative() => return Err(Cold::Libraries("depend on the current folder".into())),
                Some(path) => paths.extend((!path.starts_with("/proc")).then_some(path)),
                None if loader.contains(&call.instruction) || is_harmless(&call) => {}
                None => return Err(Cold::Libraries(deed(number))),
            }
        }
    }

    fn path_at(&self, address: u64) -> PathBuf {
        let mut bytes = [0; libc::PATH_MAX as usize];
        _ = self.memory.read_at(&mut bytes, address);
        bytes.split_str("\0").next().unwrap_or_default().to_path_lossy().into_owned()
    }

    /// Whether the vector and its length are stored side by side, in a library other than the C library and its loader.
    /// The vector alone is often left in padding, and the shim fills it in for each call.
    fn keeps_arguments(&self, vector: u64, words: usize) -> Result<bool, Cold> {
        let is_system = |file: &Path| {
            let name = file.file_name().unwrap_or_default().as_encoded_bytes();
            name.starts_with(b"libc.so") || name.starts_with(b"ld-")
        };
        let (mut is_skipped, mut bytes) = (false, Vec::new());
        for mapping in self.mappings()? {
            // Zeroed data has no file, and follows its library.
            is_skipped = match &mapping.pathname {
                MMapPath::Path(file) => is_system(file),
                MMapPath::Anonymous => is_skipped,
                _ => true,
            };
            if !is_skipped && mapping.perms.contains(MMPermissions::WRITE) {
                bytes.resize((mapping.address.1 - mapping.address.0) as usize, 0);
                self.memory.read_exact_at(&mut bytes, mapping.address.0).map_err(|_| UNOBSERVED)?;
                let around = |at: usize| &bytes[at.saturating_sub(16)..bytes.len().min(at + 24)];
                let length = (words as u32).to_ne_bytes();
                if bytes.find_iter(&vector.to_ne_bytes()).any(|at| around(at).contains_str(length)) {
                    return Ok(true);
                }
            }
        }
        Ok(false)
    }
}

/// Whether a call only reads a plain file in `/etc`, as gnutls does, or finds that there is none.
fn reads_settings(call: &SystemCall, path: &Path) -> bool {
    let only_reads = match call.number as c_long {
        libc::SYS_openat => call.arguments[2] as i32 & !libc::O_CLOEXEC == libc::O_RDONLY,
        number => number == libc::SYS_newfstatat,
    };
    only_reads && real_path(path).starts_with("/etc") && (path.is_file() || !path.exists())
}

fn is_harmless(call: &SystemCall) -> bool {
    let argument = |index: usize| call.arguments[index] as i32;
    match call.number as c_long {
        libc::SYS_mmap => argument(3) & (libc::MAP_ANONYMOUS | libc::MAP_SHARED) == libc::MAP_ANONYMOUS,
        libc::SYS_futex => argument(1) == libc::FUTEX_WAKE | libc::FUTEX_PRIVATE_FLAG,
        // Only a file of settings can have such a descriptor.
        libc::SYS_read | libc::SYS_lseek | libc::SYS_fstat | libc::SYS_newfstatat | libc::SYS_close
            if argument(0) > 2 =>
        {
            true
        }
        // LLVM's stream for errors asks whether it could seek, and never does.
        libc::SYS_lseek => call.arguments[..3] == [2, 0, libc::SEEK_CUR as u64],
        libc::SYS_fstat | libc::SYS_newfstatat => argument(0) == 2,
        libc::SYS_prlimit64 => call.arguments[2] == 0,
        number => HARMLESS.contains(&number),
    }
}

fn deed(number: c_long) -> String {
    match number {
        libc::SYS_clone | libc::SYS_clone3 => "start a thread or a process".into(),
        libc::SYS_write | libc::SYS_writev => "print".into(),
        libc::SYS_mmap => "map shared memory".into(),
        libc::SYS_getcwd => "ask for the current folder".into(),
        libc::SYS_getpid | libc::SYS_gettid => "ask for the process's number".into(),
        _ => format!("make system call {number}"),
    }
}
