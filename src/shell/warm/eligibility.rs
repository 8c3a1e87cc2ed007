//! Which programs, environments and loaded processes can be forked without a difference showing.

use std::fs::{self, File};
use std::os::unix::fs::MetadataExt;
use std::path::Path;

use elf::ElfStream;
use elf::abi::{DT_NEEDED, PT_INTERP};
use elf::endian::NativeEndian;
use procfs::process::{MMPermissions, MMapPath, Process};
use rustix::process::Pid;

use crate::shell::call::Environment;

const LLVM_LIBRARIES: [&str; 3] = ["libLLVM", "libclang-cpp", "libMLIR"];
/// For builds that link LLVM into each tool.
const LLVM_TOOLS: [&str; 12] =
    ["opt", "llc", "lli", "lld", "ld.lld", "ld64.lld", "wasm", "llvm", "clang", "clang++", "mlir", "flang"];
const SANITIZERS: [&str; 7] = ["__asan_", "__tsan_", "__msan_", "__hwasan_", "__ubsan_", "__lsan_", "__sanitizer_"];
const SANITIZER_LIBRARIES: [&str; 6] = ["libasan", "libtsan", "libubsan", "liblsan", "libhwasan", "libclang_rt"];

/// Whether the file is an LLVM tool or a `named` one, and a plain dynamic glibc program that the shim can stop.
pub fn program_qualifies(path: &Path, named: &[String]) -> Option<()> {
    let file = File::open(path).ok()?;
    let has_privileges = file.metadata().ok()?.mode() & 0o6000 != 0
        || rustix::fs::fgetxattr(&file, "security.capability", &mut [0; 64]).is_ok();
    let mut elf = ElfStream::<NativeEndian, _>::open_stream(file).ok().filter(|_| !has_privileges)?;
    let machine = if cfg!(target_arch = "x86_64") { elf::abi::EM_X86_64 } else { elf::abi::EM_AARCH64 };
    let is_native = elf.ehdr.e_machine == machine && elf.ehdr.class == elf::file::Class::ELF64;
    elf.segments().iter().find(|segment| is_native && segment.p_type == PT_INTERP)?;
    let needed: Vec<_> = elf
        .dynamic()
        .ok()??
        .iter()
        .filter(|entry| entry.d_tag == DT_NEEDED)
        .map(|entry| entry.d_val() as usize)
        .collect();
    let (symbols, strings) = elf.dynamic_symbol_table().ok()??;
    let needed: Vec<_> = needed.into_iter().filter_map(|offset| strings.get(offset).ok()).collect();

    let name = path.file_name()?.to_str()?;
    let is_wanted = named.iter().any(|tool| tool == name)
        || LLVM_TOOLS.contains(&name.split('-').next()?)
        || needed.iter().any(|library| LLVM_LIBRARIES.iter().any(|known| library.starts_with(known)));
    if !is_wanted || !needed.contains(&"libc.so.6") {
        return None;
    }
    let mut starts_through_libc = false;
    for symbol in symbols.iter().filter(|symbol| symbol.st_bind() != elf::abi::STB_WEAK) {
        let name = strings.get_raw(symbol.st_name as usize).ok()?;
        if SANITIZERS.iter().any(|prefix| name.starts_with(prefix.as_bytes())) {
            return None;
        }
        starts_through_libc |= name == b"__libc_start_main" && symbol.is_undefined();
    }
    starts_through_libc.then_some(())
}

/// A library search that depends on the folder, or any other instruction to the loader, rules warmth out.
pub fn environment_qualifies(environment: &Environment) -> bool {
    environment.iter().all(|(name, value)| match &name[..] {
        b"LD_LIBRARY_PATH" => value.split(|&byte| byte == b':').all(|folder| folder.starts_with(b"/")),
        name => !name.starts_with(b"LD_"),
    })
}

/// Whether the libraries' constructors left nothing that forks would lose or share: threads, children, timers,
/// descriptors or writable shared memory.
pub fn process_qualifies(server: Pid) -> Option<()> {
    let folder = Path::new("/proc").join(server.as_raw_nonzero().to_string());
    let entries = |name: &str| fs::read_dir(folder.join(name)).ok().map(Iterator::count);
    let is_empty = |name: &str| fs::read(folder.join(name)).is_ok_and(|text| text.is_empty());
    let maps = Process::new(server.as_raw_nonzero().get()).ok()?.maps().ok()?;
    let shared_and_writable = MMPermissions::READ | MMPermissions::WRITE | MMPermissions::SHARED;
    let shares_memory = maps.iter().any(|mapping| mapping.perms.contains(shared_and_writable));
    let is_sanitizer = |path: &Path| SANITIZER_LIBRARIES.iter().any(|name| path.to_string_lossy().contains(name));
    let has_sanitizer =
        maps.iter().any(|mapping| matches!(&mapping.pathname, MMapPath::Path(path) if is_sanitizer(path)));
    let is_alone =
        entries("task")? == 1 && is_empty(&format!("task/{}/children", server.as_raw_nonzero())) && is_empty("timers");
    (is_alone && entries("fd")? == 3 && !shares_memory && !has_sanitizer).then_some(())
}
