//! The held process is a template, which forks servers. Each server starts one call at a time.
//!
//! Descriptor 0 of each is a packet socket to the runner. Each exits when that closes, so none outlives the runner.
//! - The template greets with `remarklit warm\0`, then each variable of its environment, each ending in NUL.
//! - A request for a server is a native word, 1 if it may reuse its memory, with the new server's socket. The server
//!   answers there with its process number as a native `int`.
//! - A call is the argument and variable counts and the process group as native words, then those strings, each ending
//!   in NUL, with descriptors for the three streams and the folder. The new process answers with its number, or -1.
//!
//! A call that reuses memory is a process of its own that shares the server's. The server then puts that memory back as
//! it was, and exits if it cannot. Any other call is a fork of the server.

use core::ffi::{CStr, c_int, c_long};
use core::hint::black_box;
use core::ptr::null_mut;
use core::sync::atomic::{AtomicBool, Ordering};

use crate::call::{LARGEST_MESSAGE, MemoryMap, Request, Thread};
use crate::libc::*;
use crate::snapshot::Snapshot;

const GREETING: &[u8] = b"remarklit warm\0";
const STACK_BYTES: usize = 64 << 10;

/// All that the shim changes. No snapshot covers it, and it starts as zeros.
#[repr(C)]
struct State {
    /// The tool, at the place where it is held.
    held: Context,
    serving: Context,
    /// The template's, a server's and a new call's.
    stacks: [[u8; STACK_BYTES]; 3],
    request: Request,
    map: MemoryMap,
    thread: Thread,
    snapshot: Snapshot,
    reuses_memory: bool,
    /// Set by a call once it has answered, and cleared if it does what a snapshot cannot undo.
    can_restore: AtomicBool,
}

static mut STATE: *mut State = null_mut();

/// Returns in each call's process, with its arguments. `None` if this system cannot have servers.
pub unsafe fn until_called() -> Option<(c_int, *mut *mut u8)> {
    // SAFETY: there is one thread, and the second context has a stack of its own.
    unsafe {
        let state = allocate(size_of::<State>())?.cast::<State>();
        STATE = state;
        getcontext(&raw mut (*state).serving);
        (*state).serving.stack = Stack { start: (&raw mut (*state).stacks[0]).addr(), flags: 0, size: STACK_BYTES };
        makecontext(&raw mut (*state).serving, run_template, 0);
        (swapcontext(&raw mut (*state).held, &raw const (*state).serving) == 0).then(|| (*state).request.arguments())
    }
}

/// Replaces glibc's. Memory that was writable for a while looks as before, so the server is not used again.
#[unsafe(no_mangle)]
unsafe extern "C" fn mprotect(address: usize, length: usize, protection: c_int) -> c_int {
    // SAFETY: the caller answers for the system call.
    unsafe {
        if !STATE.is_null() {
            (*STATE).can_restore.store(false, Ordering::SeqCst);
        }
        syscall(MPROTECT, address, length, c_long::from(protection)) as c_int
    }
}

unsafe extern "C" fn run_template() {
    // SAFETY: `until_called` has made the state, and nothing else runs in this process.
    unsafe {
        fork_servers(&mut *STATE);
        _exit(127)
    }
}

unsafe fn fork_servers(state: &mut State) -> Option<()> {
    // SAFETY: a server is a fork, and so has this process's memory to itself.
    unsafe {
        (state.map, state.thread) = (MemoryMap::current(&mut state.request.message)?, Thread::current()?);
        // The test's folder may be removed, and its group killed, while this process lives on.
        (setpgid(0, 0) == 0 && chdir(c"/".as_ptr()) == 0 && state.map.set()).then_some(())?;
        greet(&mut state.request.message)?;
        let mut has_snapshot = None;
        loop {
            receive(&mut state.request)?;
            let may_reuse = state.request.first_words() == [1];
            state.reuses_memory = may_reuse && *has_snapshot.get_or_insert_with(|| prepare_reuse(state).is_some());
            clone(run_server, state.stacks[1].as_mut_ptr_range().end, SIGCHLD | CLONE_PARENT, 0);
            close(state.request.descriptors[0]);
        }
    }
}

unsafe fn prepare_reuse(state: &mut State) -> Option<()> {
    // SAFETY: the tool is held, so its allocator is at rest, and nothing changes its memory during the snapshot.
    unsafe {
        state.thread.hand_over().then_some(())?;
        keep_spare_heap();
        state.map = MemoryMap::current(&mut state.request.message)?;
        state.snapshot.take(STATE.addr()..STATE.addr() + size_of::<State>())
    }
}

/// Most calls need no more heap than this, and so take no page faults for it. It is in pieces that are kept apart, so
/// that a large block still gets a mapping of its own, and a use of it after `free` still crashes.
unsafe fn keep_spare_heap() {
    const PIECE_BYTES: usize = 120 << 10;
    // SAFETY: each piece is freed once. The small block after it stays in use.
    unsafe {
        let pieces = [(); 32].map(|()| black_box([malloc(PIECE_BYTES), malloc(PIECE_BYTES / 16)]));
        pieces.into_iter().for_each(|[piece, _]| free(piece));
    }
}

unsafe extern "C" fn run_server() -> c_int {
    // SAFETY: while a call shares this memory, only system calls that cannot fail are made here, so that the C library
    // writes to none of it.
    unsafe {
        let state = STATE;
        let socket = (*state).request.descriptors[0];
        (0..3).for_each(|number| _ = dup2(socket, number));
        close(socket);
        reply(getpid());
        let sharing = if (*state).reuses_memory { CLONE_VM | CLONE_PIDFD } else { 0 };
        let flags = SIGCHLD | CLONE_PARENT | CLONE_CHILD_SETTID | CLONE_CHILD_CLEARTID | sharing;
        while receive(&mut (*state).request).is_some() {
            (*state).can_restore.store(false, Ordering::SeqCst);
            let (descriptors, stack) = ((*state).request.descriptors, (*state).stacks[2].as_mut_ptr_range().end);
            // A `pollfd` that waits for input, which a process's descriptor has when its last thread is gone.
            let mut ended: [c_int; 2] = [-1, 1];
            if clone(run_call, stack, flags, 0, &raw mut ended[0], 0_usize, (*state).thread.id) < 0 {
                break;
            }
            descriptors.into_iter().for_each(|descriptor| _ = syscall(CLOSE, descriptor));
            if sharing != 0 {
                let has_ended = syscall(PPOLL, &raw mut ended, 1_usize, 0_usize, 0_usize, 0_usize) == 1;
                syscall(CLOSE, ended[0]);
                if !(has_ended && (*state).can_restore.load(Ordering::SeqCst) && (*state).snapshot.restore()) {
                    break;
                }
            }
        }
        0
    }
}

/// The process itself replies, so a reply always means that the call has started.
unsafe extern "C" fn run_call() -> c_int {
    // SAFETY: the server leaves the state alone until this process has ended.
    unsafe {
        let state = &mut *STATE;
        let is_ready = state.thread.adopt() && state.request.adopt(&mut state.map);
        if reply(if is_ready { getpid() } else { -1 }) && is_ready && state.request.adopt_streams_and_group() {
            state.can_restore.store(true, Ordering::SeqCst);
            setcontext(&raw const state.held);
        }
        127
    }
}

fn receive(request: &mut Request) -> Option<()> {
    let (mut part, mut descriptors) = ([request.message.as_mut_ptr().addr(), LARGEST_MESSAGE], Descriptors::default());
    let mut message = Message {
        name: null_mut(),
        name_length: 0,
        parts: &raw mut part,
        part_count: 1,
        control: &raw mut descriptors,
        control_length: size_of::<Descriptors>(),
        flags: 0,
    };
    // SAFETY: each buffer is as long as the message says.
    (unsafe { recvmsg(0, &raw mut message, 0) } > 0 && message.flags == 0).then_some(())?;
    request.descriptors = descriptors.numbers;
    Some(())
}

fn reply(process: c_int) -> bool {
    // SAFETY: the buffer is the four bytes given.
    unsafe { write(0, process.to_ne_bytes().as_ptr(), 4) == 4 }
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
