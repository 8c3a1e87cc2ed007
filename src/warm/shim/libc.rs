//! The parts of the C library and the kernel's interface that the shim uses.

use core::ffi::{CStr, c_char, c_int, c_long, c_void};
use core::ops::Range;

const fn number(on_x86_64: c_long, on_aarch64: c_long) -> c_long {
    if cfg!(target_arch = "x86_64") { on_x86_64 } else { on_aarch64 }
}

pub const CLOSE: c_long = number(3, 57);
pub const MPROTECT: c_long = number(10, 226);
pub const PPOLL: c_long = number(271, 73);
pub const SET_ROBUST_LIST: c_long = number(273, 99);
pub const GET_ROBUST_LIST: c_long = number(274, 100);
pub const RSEQ: c_long = number(334, 293);

pub const SIGCHLD: c_int = 17;
pub const CLONE_VM: c_int = 0x100;
pub const CLONE_PIDFD: c_int = 0x1000;
pub const CLONE_PARENT: c_int = 0x8000;
pub const CLONE_CHILD_CLEARTID: c_int = 0x20_0000;
pub const CLONE_CHILD_SETTID: c_int = 0x100_0000;
pub const PR_SET_MM: c_int = 35;
pub const PR_SET_MM_MAP: usize = 14;
pub const PR_GET_TID_ADDRESS: c_int = 40;
pub const MADV_POPULATE_READ: c_int = 22;
pub const MADV_POPULATE_WRITE: c_int = 23;
pub const SS_DISABLE: c_int = 2;
pub const RTLD_DEFAULT: *mut c_void = core::ptr::null_mut();
pub const RTLD_NOW: c_int = 2;
pub const RTLD_NEXT: *mut c_void = usize::MAX as *mut c_void;
const WRITE_ONLY: c_int = 1;
const READ_WRITE: c_int = 3;
const PRIVATE_ANONYMOUS: c_int = 0x22;
const FIXED: c_int = 0x10;
const NO_RESERVE: c_int = 0x4000;
const MS_ASYNC: c_int = 1;
const ENOMEM: c_int = 12;

#[repr(C)]
pub struct Message {
    pub name: *mut c_void,
    pub name_length: u32,
    pub parts: *mut [usize; 2],
    pub part_count: usize,
    pub control: *mut Descriptors,
    pub control_length: usize,
    pub flags: c_int,
}

#[repr(C)]
#[derive(Default)]
pub struct Descriptors {
    length: usize,
    level: c_int,
    kind: c_int,
    pub numbers: [c_int; 4],
}

#[repr(C)]
#[derive(Default)]
pub struct Stack {
    pub start: usize,
    pub flags: c_int,
    pub size: usize,
}

/// `ucontext_t`, with room for any processor's registers.
#[repr(C, align(16))]
pub struct Context {
    flags: usize,
    link: usize,
    pub stack: Stack,
    registers: [u8; 8 << 10],
}

/// `dl_phdr_info`.
#[repr(C)]
pub struct LoadedObject {
    pub base: usize,
    name: *const c_char,
    pub segments: *const Segment,
    pub segment_count: u16,
}

#[repr(C)]
pub struct Segment {
    pub kind: u32,
    flags: u32,
    offset: usize,
    pub address: usize,
    sizes: [usize; 4],
}

#[link(name = "c")]
unsafe extern "C" {
    pub static mut environ: *mut *mut u8;
    pub fn __errno_location() -> *mut c_int;
    pub fn _exit(status: c_int) -> !;
    pub fn chdir(path: *const c_char) -> c_int;
    pub fn clone(run: unsafe extern "C" fn() -> c_int, stack: *mut u8, flags: c_int, argument: usize, ...) -> c_int;
    pub fn close(descriptor: c_int) -> c_int;
    pub fn dl_iterate_phdr(visit: unsafe extern "C" fn(&LoadedObject, usize, *mut c_void) -> c_int, data: *mut c_void);
    pub fn getenv(name: *const c_char) -> *const c_char;
    pub fn dlerror() -> *const c_char;
    pub fn dlopen(path: *const c_char, flags: c_int) -> *mut c_void;
    pub fn dlsym(handle: *mut c_void, name: *const c_char) -> *mut c_void;
    pub fn dup2(from: c_int, to: c_int) -> c_int;
    pub fn fchdir(descriptor: c_int) -> c_int;
    pub fn free(block: *mut u8);
    pub fn getcontext(context: *mut Context) -> c_int;
    pub fn getpid() -> c_int;
    pub fn madvise(address: usize, length: usize, advice: c_int) -> c_int;
    pub fn makecontext(context: *mut Context, run: unsafe extern "C" fn(), arguments: c_int, ...);
    pub fn malloc(size: usize) -> *mut u8;
    fn mmap(address: usize, length: usize, protection: c_int, flags: c_int, file: c_int, offset: i64) -> *mut u8;
    fn msync(address: usize, length: usize, flags: c_int) -> c_int;
    pub fn munmap(address: usize, length: usize) -> c_int;
    fn open(path: *const c_char, flags: c_int, ...) -> c_int;
    pub fn prctl(option: c_int, ...) -> c_int;
    pub fn pthread_self() -> usize;
    fn read(descriptor: c_int, buffer: *mut u8, length: usize) -> isize;
    pub fn recvmsg(socket: c_int, message: *mut Message, flags: c_int) -> isize;
    pub fn sbrk(increment: isize) -> usize;
    pub fn setcontext(context: *const Context) -> c_int;
    pub fn setpgid(process: c_int, group: c_int) -> c_int;
    pub fn sigaltstack(new: *const Stack, old: *mut Stack) -> c_int;
    pub fn swapcontext(saved: *mut Context, next: *const Context) -> c_int;
    pub fn syscall(number: c_long, ...) -> c_long;
    pub fn write(descriptor: c_int, buffer: *const u8, length: usize) -> isize;
}

/// New memory that is all zeros, and is never freed. The kernel keeps it apart from the tool's mappings, since it has a
/// flag that they lack.
pub fn allocate(length: usize) -> Option<*mut u8> {
    // SAFETY: the kernel chooses an address that is free.
    let start = unsafe { mmap(0, length, READ_WRITE, PRIVATE_ANONYMOUS | NO_RESERVE, -1, 0) };
    Some(start).filter(|start| start.addr() != usize::MAX)
}

pub fn has_hole(range: &Range<usize>) -> bool {
    // SAFETY: Linux only checks that the range is mapped.
    unsafe { msync(range.start, range.len(), MS_ASYNC) != 0 && *__errno_location() == ENOMEM }
}

/// Replaces whatever is there with zeros.
pub unsafe fn map_anew(range: &Range<usize>) {
    // SAFETY: the caller has no use for what is there.
    unsafe { mmap(range.start, range.len(), READ_WRITE, PRIVATE_ANONYMOUS | FIXED, -1, 0) };
}

/// `None` if the file does not fit.
pub fn read_file<'b>(path: &CStr, buffer: &'b mut [u8]) -> Option<&'b [u8]> {
    // SAFETY: each read stays inside the buffer.
    unsafe {
        let (file, mut length) = (open(path.as_ptr(), 0), 0);
        let mut read_more = |from: usize| read(file, buffer.as_mut_ptr().add(from), buffer.len() - from);
        let last = loop {
            match read_more(length) {
                more @ 1.. => length += more as usize,
                last => break last,
            }
        };
        close(file);
        buffer.get(..length).filter(|_| last == 0 && length < buffer.len())
    }
}

pub fn write_file(path: &CStr, text: &[u8]) -> bool {
    // SAFETY: the buffer is as long as the call says.
    unsafe {
        let file = open(path.as_ptr(), WRITE_ONLY);
        let written = write(file, text.as_ptr(), text.len());
        close(file);
        written == text.len() as isize
    }
}

pub fn parse_number(digits: &[u8], radix: u32) -> Option<usize> {
    digits.iter().try_fold(0_usize, |value, digit| {
        value.checked_mul(radix as usize)?.checked_add(char::from(*digit).to_digit(radix)? as usize)
    })
}
