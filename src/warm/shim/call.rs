//! What a new process takes on to become a call, as `exec` would have given it.

use core::ffi::{CStr, c_int};
use core::ptr::null_mut;

use crate::libc::*;

pub const LARGEST_MESSAGE: usize = 96 << 10;
const WORD: usize = size_of::<usize>();

/// A call's message, with room for a pointer to each string that it could hold.
#[repr(C)]
pub struct Request {
    pub message: [u8; LARGEST_MESSAGE],
    vector: [*mut u8; LARGEST_MESSAGE + 2],
    pub descriptors: [c_int; 4],
}

/// The kernel's `prctl_mm_map`: what `/proc/self/cmdline` and `/proc/self/environ` are read from, and the heap's end.
#[repr(C)]
pub struct MemoryMap {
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

/// What glibc told the kernel about its thread. Its `fork` cannot give the runner the child, so that is redone here.
pub struct Thread {
    pub id: *mut c_int,
    robust_list: [usize; 2],
    /// Its area for restartable sequences, if a new process does not inherit it.
    sequences: Option<usize>,
}

impl Request {
    pub fn first_words<const COUNT: usize>(&self) -> [usize; COUNT] {
        let (words, _) = self.message.as_chunks();
        core::array::from_fn(|index| words.get(index).copied().map_or(0, usize::from_ne_bytes))
    }

    pub fn arguments(&mut self) -> (c_int, *mut *mut u8) {
        (self.first_words::<1>()[0] as c_int, self.vector.as_mut_ptr())
    }

    /// Takes on its strings and its folder.
    pub unsafe fn adopt(&mut self, map: &mut MemoryMap) -> bool {
        let counts = self.first_words::<2>();
        // SAFETY: the runner sends as many NUL-terminated strings as it counts, and `vector` has room for them.
        unsafe {
            let (mut string, mut slot) = (self.message.as_mut_ptr().add(3 * WORD), self.vector.as_mut_ptr());
            environ = slot.add(counts[0] + 1);
            for (count, bounds) in counts.into_iter().zip([&mut map.arguments, &mut map.environment]) {
                let start = string.addr();
                for _ in 0..count {
                    slot.write(string);
                    (slot, string) = (slot.add(1), string.add(CStr::from_ptr(string.cast()).count_bytes() + 1));
                }
                slot.write(null_mut());
                (*bounds, slot) = ([start, string.addr()], slot.add(1));
            }
            fchdir(self.descriptors[3]) == 0 && map.set()
        }
    }

    /// These come after the reply, which needs descriptor 0 and which a kill of the group must not prevent.
    pub unsafe fn adopt_streams_and_group(&self) -> bool {
        let [.., group] = self.first_words::<3>();
        // SAFETY: these descriptors are this process's own.
        unsafe {
            (0..3).for_each(|number| _ = dup2(self.descriptors[number], number as c_int));
            self.descriptors.into_iter().for_each(|descriptor| _ = close(descriptor));
            setpgid(0, group as c_int) == 0
        }
    }
}

impl MemoryMap {
    pub fn current(buffer: &mut [u8]) -> Option<Self> {
        // Fields are numbered as in proc(5). The second is the name, in parentheses, and may hold anything.
        let fields = read_file(c"/proc/self/stat", buffer)?.rsplit(|&byte| byte == b')').next()?;
        let field = |number: usize| parse_number(fields.split(|&byte| byte == b' ').nth(number - 2)?, 10);
        Some(Self {
            code: [field(26)?, field(27)?],
            data: [field(45)?, field(46)?],
            // SAFETY: this only asks where the heap ends.
            heap: [field(47)?, unsafe { sbrk(0) }],
            stack: field(28)?,
            arguments: [field(48)?, field(49)?],
            environment: [field(50)?, field(51)?],
            auxiliary: 0,
            auxiliary_size: 0,
            executable: u32::MAX,
        })
    }

    pub fn set(&self) -> bool {
        // SAFETY: the kernel only reads the structure, whose layout is its own.
        unsafe { prctl(PR_SET_MM, PR_SET_MM_MAP, core::ptr::from_ref(self), size_of::<Self>(), 0_usize) == 0 }
    }
}

impl Thread {
    pub fn current() -> Option<Self> {
        let mut thread = Self { id: null_mut(), robust_list: [0; 2], sequences: None };
        let [head, length] = thread.robust_list.each_mut();
        // SAFETY: the kernel writes only the three words given, and the first points into the thread's own data.
        let is_known = unsafe {
            prctl(PR_GET_TID_ADDRESS, &raw mut thread.id) == 0
                && thread.id.as_ref() == Some(&getpid())
                && syscall(GET_ROBUST_LIST, 0, head, length) == 0
        };
        is_known.then_some(thread)
    }

    /// Readies it for a process that shares this one's memory. Returns false if that one would differ from a fork.
    pub unsafe fn hand_over(&mut self) -> bool {
        let mut signal_stack = Stack::default();
        // SAFETY: glibc defines both symbols or neither. On x86-64, the offset is from the thread's own address.
        unsafe {
            sigaltstack(core::ptr::null(), &raw mut signal_stack);
            if !cfg!(target_arch = "x86_64") || signal_stack.flags != SS_DISABLE {
                return false;
            }
            let [size, offset] = [c"__rseq_size", c"__rseq_offset"].map(|name| dlsym(RTLD_DEFAULT, name.as_ptr()));
            if size.cast::<u32>().as_ref().is_none_or(|&size| size == 0) {
                return true;
            }
            let area = pthread_self().wrapping_add_signed(*offset.cast());
            self.sequences = restartable_sequences(area, UNREGISTER).then_some(area);
            self.sequences.is_some()
        }
    }

    pub unsafe fn adopt(&self) -> bool {
        // SAFETY: these are the values that glibc gave for the same thread data.
        unsafe {
            syscall(SET_ROBUST_LIST, self.robust_list[0], self.robust_list[1]) == 0
                && self.sequences.is_none_or(|area| restartable_sequences(area, REGISTER))
        }
    }
}

const REGISTER: c_int = 0;
const UNREGISTER: c_int = 1;

unsafe fn restartable_sequences(area: usize, action: c_int) -> bool {
    // SAFETY: the kernel refuses to unregister with any other length or signature than glibc's.
    unsafe { syscall(RSEQ, area, 32, action, 0x5305_3053) == 0 }
}
