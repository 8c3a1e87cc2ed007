//! Which programs and environments can be forked without a difference showing.

use std::fs::File;
use std::os::unix::fs::MetadataExt;
use std::path::Path;

use bstr::BString;
use elf::ElfStream;
use elf::abi::{DT_NEEDED, PT_INTERP};
use elf::endian::NativeEndian;

use super::cold::Cold;
use crate::os::{Environment, Launch};

const LLVM_LIBRARIES: [&str; 3] = ["libLLVM", "libclang-cpp", "libMLIR"];
/// For builds that link LLVM into each tool.
const LLVM_TOOLS: &str =
    "opt llc lli lld ld.lld ld64.lld wasm llvm clang clang++ mlir flang yaml2obj obj2yaml dsymutil";
/// The `main` of each begins by initializing every target.
const COMPILERS: [&str; 4] = ["opt", "llc", "clang", "clang++"];
const SANITIZERS: [&str; 7] = ["__asan_", "__tsan_", "__msan_", "__hwasan_", "__ubsan_", "__lsan_", "__sanitizer_"];

/// How much a program is known to leave alone, of the things that cannot be watched.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Trust {
    /// The suite names it, and nothing more is known.
    Named,
    /// It changes its address space only in ways that a snapshot sees, so its calls may reuse a server's memory.
    LinksLlvm,
    /// Its constructors also ignore their arguments, so it may be held at `main`.
    LlvmsOwn,
    /// It is also one of the [`COMPILERS`].
    Compiler,
}

/// Passes an LLVM tool or a `named` one, if it is a plain dynamic glibc program that the shim can stop.
pub fn check_program(path: &Path, named: &[String], has_plugin: bool) -> Result<Trust, Cold> {
    let name = path.file_name().and_then(|name| name.to_str()).unwrap_or_default();
    let is_llvms = name.split('-').next().is_some_and(|stem| LLVM_TOOLS.split(' ').any(|known| known == stem));
    let is_compiler = COMPILERS.contains(&name.trim_end_matches(|last: char| last == '-' || last.is_ascii_digit()));
    let is_named = is_llvms || named.iter().any(|tool| tool == name);
    let program = Executable::read(path);
    let links_llvm = has_plugin
        || program.as_ref().is_some_and(|program| {
            program.needed.iter().any(|library| LLVM_LIBRARIES.iter().any(|known| library.starts_with(known)))
        });
    match program {
        _ if !is_named && !links_llvm => Err(Cold::NotWanted),
        None => Err(Cold::Program("is a script, or is linked statically")),
        Some(program) if program.has_privileges => Err(Cold::Program("has privileges of its own")),
        Some(program) if program.is_sanitized => Err(Cold::Program("is built with a sanitizer")),
        Some(program) if !program.starts_through_glibc => Err(Cold::Program("does not start through glibc")),
        Some(_) if is_compiler => Ok(Trust::Compiler),
        Some(_) if is_llvms => Ok(Trust::LlvmsOwn),
        Some(_) => Ok(if links_llvm { Trust::LinksLlvm } else { Trust::Named }),
    }
}

/// LLVM's plugin, if this is a call of gold that loads it. That takes most of the call's time.
pub fn linker_plugin<'l>(launch: &Launch<'l>) -> Option<&'l BString> {
    let is_plugin = |[option, path]: &&[BString; 2]| {
        (option == "-plugin" || option == "--plugin") && path.starts_with(b"/") && path.ends_with(b"/LLVMgold.so")
    };
    let is_gold = launch.path.as_os_str().as_encoded_bytes().ends_with(b"ld.gold");
    is_gold.then(|| launch.words.array_windows().find(is_plugin))?.map(|[_, path]| path)
}

struct Executable {
    needed: Vec<String>,
    has_privileges: bool,
    is_sanitized: bool,
    starts_through_glibc: bool,
}

impl Executable {
    /// `None` unless it is a dynamic program for this machine.
    fn read(path: &Path) -> Option<Self> {
        let file = File::open(path).ok()?;
        let has_privileges = file.metadata().ok()?.mode() & 0o6000 != 0
            || rustix::fs::fgetxattr(&file, "security.capability", &mut [0; 64]).is_ok();
        let mut elf = ElfStream::<NativeEndian, _>::open_stream(file).ok()?;
        let machine = if cfg!(target_arch = "x86_64") { elf::abi::EM_X86_64 } else { elf::abi::EM_AARCH64 };
        let is_native = elf.ehdr.e_machine == machine && elf.ehdr.class == elf::file::Class::ELF64;
        elf.segments().iter().find(|segment| is_native && segment.p_type == PT_INTERP)?;
        let entries = elf.dynamic().ok()??;
        let needed: Vec<_> =
            entries.iter().filter(|entry| entry.d_tag == DT_NEEDED).map(|entry| entry.d_val() as usize).collect();
        let (symbols, strings) = elf.dynamic_symbol_table().ok()??;
        let needed: Vec<_> =
            needed.into_iter().filter_map(|offset| strings.get(offset).ok()).map(String::from).collect();
        let (mut is_sanitized, mut starts_through_libc) = (false, false);
        for symbol in symbols.iter().filter(|symbol| symbol.st_bind() != elf::abi::STB_WEAK) {
            let name = strings.get_raw(symbol.st_name as usize).ok()?;
            is_sanitized |= SANITIZERS.iter().any(|prefix| name.starts_with(prefix.as_bytes()));
            starts_through_libc |= name == b"__libc_start_main" && symbol.is_undefined();
        }
        let starts_through_glibc = starts_through_libc && needed.iter().any(|library| library == "libc.so.6");
        Some(Self { needed, has_privileges, is_sanitized, starts_through_glibc })
    }
}

/// A library search that depends on the folder, or any other instruction to the loader, rules warmth out.
pub fn environment_qualifies(environment: &Environment) -> bool {
    environment.iter().all(|(name, value)| match &name[..] {
        b"LD_LIBRARY_PATH" => value.split(|&byte| byte == b':').all(|folder| folder.starts_with(b"/")),
        name => !name.starts_with(b"LD_"),
    })
}
