//! The library preloaded into a warm tool. It takes over when the shared libraries are loaded and initialized, either
//! before the program's own constructors or at its `main`, and starts each call from there.
//!
//! It is a crate of its own, which `build.rs` compiles. It is unsafe throughout because it stands in for the C
//! library's start-up code. It keeps its own state outside the tool's heap and stack.

#![no_std]

mod call;
mod libc;
mod serve;
mod snapshot;
mod targets;

use core::ffi::c_int;

use libc::{__errno_location, _exit, RTLD_NEXT, RTLD_NOW, close, dlopen, dlsym, environ, getenv};

/// A tool that is started with this many words is held at `main`.
const WORDS_FOR_MAIN: c_int = 233;
/// So is this one, and its targets are initialized first.
const WORDS_FOR_TARGETS: c_int = 232;

type Main = unsafe extern "C" fn(c_int, *mut *mut u8, *mut *mut u8) -> c_int;
type Start = unsafe extern "C" fn(Main, c_int, *mut *mut u8, usize, usize, usize, usize) -> c_int;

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
        let start: Option<Start> = core::mem::transmute(dlsym(RTLD_NEXT, c"__libc_start_main".as_ptr()));
        let Some(start) = start else { _exit(127) };
        if matches!(own_count, WORDS_FOR_MAIN | WORDS_FOR_TARGETS) {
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
        // The tool opens it in the same way, and then finds it loaded.
        let plugin = getenv(c"REMARKLIT_WARM_PLUGIN".as_ptr());
        if plugin.as_ref().is_some_and(|&first| first != 0) && dlopen(plugin, RTLD_NOW).is_null() {
            _exit(127);
        }
        if own_count == WORDS_FOR_TARGETS {
            targets::initialize();
        }
        // This tells the runner, if it is watching, that loading is over.
        close(-2);
        let Some((count, arguments)) = serve::until_called() else { _exit(127) };
        // A library may have kept the template's vector.
        if count <= own_count {
            own_arguments.copy_from_nonoverlapping(arguments, count as usize + 1);
        }
        *__errno_location() = errno;
        (count, arguments)
    }
}
