//! Child processes, and the Job Object that holds those of one worker's tests.

#![expect(unsafe_code, reason = "the standard library has no Job Objects")]

use std::os::windows::io::{AsRawHandle, FromRawHandle, IntoRawHandle, OwnedHandle, RawHandle};
use std::os::windows::process::CommandExt;
use std::process::{Command, ExitStatus};
use std::ptr::{null, with_exposed_provenance_mut};
use std::sync::OnceLock;
use std::{fmt, io};

use bstr::ByteSlice;
use windows_sys::Win32::Foundation::{CloseHandle, ERROR_BAD_EXE_FORMAT, WAIT_TIMEOUT};
use windows_sys::Win32::System::JobObjects::{
    AssignProcessToJobObject, CreateJobObjectW, JOB_OBJECT_LIMIT_DIE_ON_UNHANDLED_EXCEPTION,
    JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE, JOBOBJECT_EXTENDED_LIMIT_INFORMATION, JobObjectExtendedLimitInformation,
    SetInformationJobObject, TerminateJobObject,
};
use windows_sys::Win32::System::Threading::{
    CREATE_NEW_PROCESS_GROUP, CREATE_SUSPENDED, GetExitCodeProcess, INFINITE, TerminateProcess, WaitForSingleObject,
};

use super::conventions::quoted;
use crate::os::launch::{Launch, Status};

#[link(name = "ntdll")]
unsafe extern "system" {
    /// The standard library does not give out the first thread, which is what `ResumeThread` needs.
    fn NtResumeProcess(process: RawHandle) -> i32;
}

const STATUS_CONTROL_C_EXIT: u32 = 0xC000_013A;
pub const KILLED: Status = Status::Killed(STATUS_CONTROL_C_EXIT.cast_signed());

fn checked(result: i32) -> io::Result<()> {
    if result == 0 { Err(io::Error::last_os_error()) } else { Ok(()) }
}

/// Closing it kills what is in it, so that also happens when the runner is killed.
#[derive(Default)]
pub struct ProcessGroup(OnceLock<OwnedHandle>);

impl ProcessGroup {
    pub fn id(&self) -> io::Result<&OwnedHandle> {
        if let Some(job) = self.0.get() {
            return Ok(job);
        }
        let mut limits = JOBOBJECT_EXTENDED_LIMIT_INFORMATION::default();
        // The second keeps a crash from opening a dialog.
        limits.BasicLimitInformation.LimitFlags =
            JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE | JOB_OBJECT_LIMIT_DIE_ON_UNHANDLED_EXCEPTION;
        // SAFETY: the handle is a new one, and the limits are given with their own size.
        let job = unsafe {
            let handle = CreateJobObjectW(null(), null());
            let job = checked((!handle.is_null()).into()).map(|()| OwnedHandle::from_raw_handle(handle))?;
            let (address, size) = ((&raw const limits).cast(), size_of_val(&limits) as u32);
            checked(SetInformationJobObject(handle, JobObjectExtendedLimitInformation, address, size))?;
            job
        };
        Ok(self.0.get_or_init(|| job))
    }

    pub fn kill(&self) {
        if let Some(job) = self.0.get() {
            // SAFETY: the handle is open.
            unsafe { TerminateJobObject(job.as_raw_handle(), STATUS_CONTROL_C_EXIT) };
        }
    }
}

/// It is in the job before it runs, so no child of it can be outside. It does not get the console's Ctrl-C.
pub fn start(launch: &Launch, job: &OwnedHandle) -> io::Result<Process> {
    let mut command = Command::new(launch.path);
    command.current_dir(launch.folder).env_clear().creation_flags(CREATE_SUSPENDED | CREATE_NEW_PROCESS_GROUP);
    command.envs(launch.environment.iter().map(|(name, value)| (name.to_os_str_lossy(), value.to_os_str_lossy())));
    let is_batch =
        launch.path.extension().is_some_and(|end| ["bat", "cmd"].iter().any(|e| end.eq_ignore_ascii_case(e)));
    for word in launch.words[1..].iter().map(|word| word.to_str_lossy()) {
        // cmd.exe has other rules, by which the standard library keeps a word from becoming a command.
        if is_batch {
            command.arg(&*word)
        } else {
            command.raw_arg(quoted(&word))
        };
    }
    let [stdin, stdout, stderr] = launch.streams;
    command.stdin(stdin.try_clone()?).stdout(stdout.try_clone()?).stderr(stderr.try_clone()?);
    let process = Process(command.spawn()?.into_raw_handle().expose_provenance());
    // SAFETY: both handles are open.
    let started = unsafe {
        checked(AssignProcessToJobObject(job.as_raw_handle(), process.handle()))
            .and_then(|()| checked((NtResumeProcess(process.handle()) >= 0).into()))
    };
    started.map(|()| process).inspect_err(|_| {
        process.kill_tree();
        process.reap();
    })
}

pub fn is_not_a_program(error: &io::Error) -> bool {
    error.raw_os_error() == Some(ERROR_BAD_EXE_FORMAT.cast_signed())
}

/// A handle that stays open until [`Process::reap`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Process(usize);

impl Process {
    fn handle(self) -> RawHandle {
        with_exposed_provenance_mut(self.0)
    }

    fn ends_within(self, milliseconds: u32) -> bool {
        // SAFETY: the handle is open.
        unsafe { WaitForSingleObject(self.handle(), milliseconds) != WAIT_TIMEOUT }
    }

    pub fn has_ended(self) -> bool {
        self.ends_within(0)
    }

    pub fn wait(self) -> io::Result<Status> {
        let mut code = 0;
        self.ends_within(INFINITE);
        // SAFETY: the handle is open, and only the code is written.
        checked(unsafe { GetExitCodeProcess(self.handle(), &raw mut code) }).map(|()| status_of(code))
    }

    pub fn reap(self) {
        // SAFETY: this is the handle's last use.
        unsafe { CloseHandle(self.handle()) };
    }

    /// Its descendants go with the job.
    pub fn kill_tree(self) {
        // SAFETY: the handle is open.
        unsafe { TerminateProcess(self.handle(), STATUS_CONTROL_C_EXIT) };
    }
}

/// The system's own warnings and errors are crashes. A program's `exit(-1)` is not.
fn status_of(code: u32) -> Status {
    let kind = if matches!(code >> 16, 0x8000 | 0xC000) { Status::Killed } else { Status::Exited };
    kind(code.cast_signed())
}

impl From<ExitStatus> for Status {
    fn from(status: ExitStatus) -> Self {
        status_of(status.code().unwrap_or(1).cast_unsigned())
    }
}

impl fmt::Display for Status {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match *self {
            Self::Exited(code) => write!(f, "exited with status {code}"),
            Self::Killed(code) => write!(f, "ended in exception {code:#X}"),
        }
    }
}

pub fn dumps_core() -> bool {
    false
}
