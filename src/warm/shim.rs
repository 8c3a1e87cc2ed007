//! The library preloaded into a warm tool. It takes over when the shared libraries are loaded and initialized, either
//! before the program's own constructors or at its `main`, and forks from there for each call.
//!
//! It is a crate of its own, which `build.rs` compiles. It is unsafe throughout because it stands in for the C
//! library's start-up code, and it allocates nothing so that the tool's heap is as a cold start would leave it.
//!
//! Descriptor 0 is a packet socket to the runner:
//! - greeting: `remarklit warm\0`, then each variable of the environment as it is now, each ending in NUL;
//! - call: the argument and variable counts and the process group as native words, then those strings, each ending in NUL, with
//!   descriptors for the three streams and the folder;
//! - reply to a call: the new process's number as a native `int`, or -1;
//! - remap: 0, then an address, a length, a protection and an offset as native words, with the descriptor of a file
//!   that holds the same bytes. It has no reply.
//!
//! The server exits when the socket closes, so it cannot outlive the runner.

#![no_std]

use core::ffi::{CStr, c_char, c_int, c_long, c_void};
use core::ptr::{null, null_mut};

const GREETING: &[u8] = b"remarklit warm\0";
const LARGEST_MESSAGE: usize = 96 << 10;
/// A server that is started with this many words is held at `main`.
const WORDS_FOR_MAIN: c_int = 233;
const WORD: usize = size_of::<usize>();
/// Room for a message, then a pointer to each string that it could hold.
const AREA: usize = LARGEST_MESSAGE * (1 + WORD) + 2 * WORD;

#[cfg(target_arch = "x86_64")]
const SYSTEM_CALLS: [c_long; 3] = [56, 273, 274];
#[cfg(target_arch = "aarch64")]
const SYSTEM_CALLS: [c_long; 3] = [220, 99, 100];
const CLONE: c_long = SYSTEM_CALLS[0];
const SET_ROBUST_LIST: c_long = SYSTEM_CALLS[1];
const GET_ROBUST_LIST: c_long = SYSTEM_CALLS[2];

const SIGCHLD: usize = 17;
const CLONE_PARENT: usize = 0x8000;
const CLONE_CHILD_CLEARTID: usize = 0x20_0000;
const CLONE_CHILD_SETTID: usize = 0x100_0000;
const PR_SET_MM: c_int = 35;
const PR_SET_MM_MAP: usize = 14;
const PR_GET_TID_ADDRESS: c_int = 40;
const READ_WRITE: c_int = 3;
const PRIVATE_ANONYMOUS: c_int = 0x22;
const PRIVATE_FIXED: c_int = 0x12;
const RTLD_NEXT: *mut c_void = usize::MAX as *mut c_void;

#[repr(C)]
struct Message {
    name: *mut c_void,
    name_length: u32,
    parts: *mut [usize; 2],
    part_count: usize,
    control: *mut Descriptors,
    control_length: usize,
    flags: c_int,
}

#[repr(C)]
#[derive(Default)]
struct Descriptors {
    length: usize,
    level: c_int,
    kind: c_int,
    numbers: [c_int; 4],
}

/// The kernel's `prctl_mm_map`: what `/proc/self/cmdline` and `/proc/self/environ` are read from.
#[repr(C)]
struct MemoryMap {
    code: [usize; 2],
    data: [usize; 2],
    heap: [usize; 2],
    stack: usize,
    arguments: [usize; 2],
    environment: [usize; 2],
    auxiliary: usize,
    auxiliary_size: u32,
    executable: u32,
}

type Main = unsafe extern "C" fn(c_int, *mut *mut u8, *mut *mut u8) -> c_int;
type Start = unsafe extern "C" fn(Main, c_int, *mut *mut u8, usize, usize, usize, usize) -> c_int;

#[link(name = "c")]
unsafe extern "C" {
    static mut environ: *mut *mut u8;
    fn __errno_location() -> *mut c_int;
    fn _exit(status: c_int) -> !;
    fn close(descriptor: c_int) -> c_int;
    fn dlsym(handle: *mut c_void, name: *const c_char) -> Option<Start>;
    fn dup2(from: c_int, to: c_int) -> c_int;
    fn fchdir(descriptor: c_int) -> c_int;
    fn getpid() -> c_int;
    fn mmap(address: *const u8, length: usize, protection: c_int, flags: c_int, file: c_int, offset: i64) -> *mut u8;
    fn open(path: *const c_char, flags: c_int, ...) -> c_int;
    fn prctl(option: c_int, ...) -> c_int;
    fn read(descriptor: c_int, buffer: *mut u8, length: usize) -> isize;
    fn recvmsg(socket: c_int, message: *mut Message, flags: c_int) -> isize;
    fn sbrk(increment: isize) -> usize;
    fn setpgid(process: c_int, group: c_int) -> c_int;
    fn syscall(number: c_long, ...) -> c_long;
    fn write(descriptor: c_int, buffer: *const u8, length: usize) -> isize;
}

static mut MAIN: Option<Main> = None;

#[panic_handler]
fn panic(_: &core::panic::PanicInfo) -> ! {
    // SAFETY: exiting is always sound.
    unsafe { _exit(127) }
}

/// Replaces glibc's function of this name, which a program's entry point calls.
///
/// # Safety
/// Only that entry point may call it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn __libc_start_main(
    main: Main,
    own_count: c_int,
    own_arguments: *mut *mut u8,
    init: usize,
    fini: usize,
    loader_fini: usize,
    stack_end: usize,
) -> c_int {
    // SAFETY: there is one thread, and the real function gets this one's arguments, or a stand-in for one of them.
    unsafe {
        let Some(start) = dlsym(RTLD_NEXT, c"__libc_start_main".as_ptr()) else { _exit(127) };
        if own_count == WORDS_FOR_MAIN {
            MAIN = Some(main);
            return start(hold_at_main, own_count, own_arguments, init, fini, loader_fini, stack_end);
        }
        let (count, arguments) = hold(own_count, own_arguments);
        start(main, count, arguments, init, fini, loader_fini, stack_end)
    }
}

unsafe extern "C" fn hold_at_main(own_count: c_int, own_arguments: *mut *mut u8, _: *mut *mut u8) -> c_int {
    // SAFETY: this is the program's `main`, with the arguments and the environment of a call.
    unsafe {
        let Some(main) = MAIN else { _exit(127) };
        let (count, arguments) = hold(own_count, own_arguments);
        main(count, arguments, environ)
    }
}

/// Returns only in a call's process, with its arguments.
unsafe fn hold(own_count: c_int, own_arguments: *mut *mut u8) -> (c_int, *mut *mut u8) {
    // SAFETY: the runner has seen that loading starts no thread before it sends any request, and the new argument
    // vector is never freed.
    unsafe {
        let errno = *__errno_location();
        // This tells the runner, if it is watching, that loading is over.
        close(-2);
        let Some((count, arguments)) = serve() else { _exit(127) };
        // A library may have kept the server's vector.
        if count <= own_count {
            own_arguments.copy_from_nonoverlapping(arguments, count as usize + 1);
        }
        *__errno_location() = errno;
        (count, arguments)
    }
}

/// Returns in each new process, with its arguments. In the server it returns `None`, at the end or on any failure.
unsafe fn serve() -> Option<(c_int, *mut *mut u8)> {
    // SAFETY: `area` is `AREA` bytes that nothing else uses, each system call is given valid pointers, and a
    // remapped range keeps its bytes.
    unsafe {
        let area = mmap(null(), AREA, READ_WRITE, PRIVATE_ANONYMOUS, -1, 0);
        let buffer = (area.addr() != usize::MAX).then(|| core::slice::from_raw_parts_mut(area, LARGEST_MESSAGE))?;
        let mut map = memory_map(buffer)?;
        let (mut thread_id, mut robust_list) = (null_mut::<c_int>(), [0_usize; 2]);
        let is_supported = setpgid(0, 0) == 0
            && set_memory_map(&map)
            && prctl(PR_GET_TID_ADDRESS, &raw mut thread_id) == 0
            && thread_id.as_ref() == Some(&getpid())
            && syscall(GET_ROBUST_LIST, 0, &raw mut robust_list[0], &raw mut robust_list[1]) == 0;
        is_supported.then(|| greet(buffer))??;
        loop {
            let (mut part, mut descriptors) = ([area.addr(), LARGEST_MESSAGE], Descriptors::default());
            let (control, control_length) = (&raw mut descriptors, size_of::<Descriptors>());
            let mut message = Message {
                name: null_mut(),
                name_length: 0,
                parts: &raw mut part,
                part_count: 1,
                control,
                control_length,
                flags: 0,
            };
            (recvmsg(0, &raw mut message, 0) > 0 && message.flags == 0).then_some(())?;
            if let [0, address, length, protection, offset] = area.cast::<[usize; 5]>().read() {
                let (start, copy) = (address as *const u8, descriptors.numbers[0]);
                let mapped = mmap(start, length, protection as c_int, PRIVATE_FIXED, copy, offset as i64);
                (mapped.addr() == address && close(copy) == 0).then_some(())?;
                continue;
            }
            // glibc's `fork` cannot give the runner the child, so its bookkeeping for the thread is done here.
            let flags = SIGCHLD | CLONE_PARENT | CLONE_CHILD_SETTID | CLONE_CHILD_CLEARTID;
            let child = syscall(CLONE, flags, 0_usize, 0_usize, thread_id, thread_id) as c_int;
            if child == 0 {
                syscall(SET_ROBUST_LIST, robust_list[0], robust_list[1]);
                return become_call(area, &mut map, descriptors.numbers);
            }
            for descriptor in descriptors.numbers {
                close(descriptor);
            }
            if child < 0 {
                reply(child);
            }
        }
    }
}

unsafe fn reply(process: c_int) -> bool {
    // SAFETY: the buffer is the four bytes given.
    unsafe { write(0, process.to_ne_bytes().as_ptr(), 4) == 4 }
}

/// Takes on the request in `area`. The process itself replies, so a reply always means that the call has started.
unsafe fn become_call(
    area: *mut u8,
    map: &mut MemoryMap,
    [stdin, stdout, stderr, folder]: [c_int; 4],
) -> Option<(c_int, *mut *mut u8)> {
    // SAFETY: the runner sends as many NUL-terminated strings as it counts, and `AREA` has room for their pointers.
    unsafe {
        let [counts @ .., group] = area.cast::<[usize; 3]>().read();
        let vector = area.add(LARGEST_MESSAGE).cast::<*mut u8>();
        let (mut string, mut slot) = (area.add(3 * WORD), vector);
        for (count, bounds) in counts.into_iter().zip([&mut map.arguments, &mut map.environment]) {
            let start = string.addr();
            for _ in 0..count {
                slot.write(string);
                (slot, string) = (slot.add(1), string.add(CStr::from_ptr(string.cast()).count_bytes() + 1));
            }
            // The slot left zero ends the list.
            (*bounds, slot) = ([start, string.addr()], slot.add(1));
        }
        environ = vector.add(counts[0] + 1);
        let is_ready = setpgid(0, group as c_int) == 0 && fchdir(folder) == 0 && set_memory_map(map);
        (reply(if is_ready { getpid() } else { -1 }) && is_ready).then_some(())?;
        for (descriptor, number) in [stdin, stdout, stderr].into_iter().zip(0..) {
            dup2(descriptor, number);
            close(descriptor);
        }
        close(folder);
        Some((counts[0] as c_int, vector))
    }
}

unsafe fn greet(buffer: &mut [u8]) -> Option<()> {
    buffer.get_mut(..GREETING.len())?.copy_from_slice(GREETING);
    let mut length = GREETING.len();
    // SAFETY: the environment is a list of NUL-terminated strings that ends in a null pointer, or is itself null.
    unsafe {
        let mut next = environ;
        while let Some(variable) = next.as_ref().filter(|variable| !variable.is_null()) {
            let variable = CStr::from_ptr(variable.cast()).to_bytes_with_nul();
            buffer.get_mut(length..length + variable.len())?.copy_from_slice(variable);
            (next, length) = (next.add(1), length + variable.len());
        }
        (write(0, buffer.as_ptr(), length) > 0).then_some(())
    }
}

unsafe fn memory_map(buffer: &mut [u8]) -> Option<MemoryMap> {
    // SAFETY: the read stays inside the buffer.
    let (length, heap_end) = unsafe {
        let file = open(c"/proc/self/stat".as_ptr(), 0);
        let length = read(file, buffer.as_mut_ptr(), buffer.len());
        close(file);
        (usize::try_from(length).ok()?, sbrk(0))
    };
    // Fields are numbered as in proc(5). The second is the name, in parentheses, and may hold anything.
    let fields = buffer.get(..length)?.rsplit(|&byte| byte == b')').next()?;
    let field = |number: usize| {
        let digits = fields.split(|&byte| byte == b' ').nth(number - 2)?;
        digits.iter().try_fold(0_usize, |value, digit| {
            value.checked_mul(10)?.checked_add(char::from(*digit).to_digit(10)? as usize)
        })
    };
    Some(MemoryMap {
        code: [field(26)?, field(27)?],
        data: [field(45)?, field(46)?],
        heap: [field(47)?, heap_end],
        stack: field(28)?,
        arguments: [field(48)?, field(49)?],
        environment: [field(50)?, field(51)?],
        auxiliary: 0,
        auxiliary_size: 0,
        executable: u32::MAX,
    })
}

unsafe fn set_memory_map(map: &MemoryMap) -> bool {
    // SAFETY: the kernel only reads the structure, whose layout is its own.
    unsafe { prctl(PR_SET_MM, PR_SET_MM_MAP, core::ptr::from_ref(map), size_of::<MemoryMap>(), 0_usize) == 0 }
}
