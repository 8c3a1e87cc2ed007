//! The remarks of a Mach-O object, which has them or their strings in a section.

use object::read::macho::MachOFile64;
use object::{Endianness, Object, ObjectSection};

use super::error::FormatError;

/// Every target that LLVM's remarks reach on Apple's systems is little-endian and has 64 bits.
pub const MAGIC: &[u8] = &[0xcf, 0xfa, 0xed, 0xfe];

pub fn remark_section(bytes: &[u8]) -> Result<&[u8], FormatError> {
    let damaged = |error| FormatError::whole(format!("a damaged Mach-O file: {error}"));
    let file = MachOFile64::<Endianness>::parse(bytes).map_err(damaged)?;
    let section = file.section_by_name("__remarks").ok_or_else(|| {
        FormatError::whole("a Mach-O file with no remarks; compile with -fsave-optimization-record=bitstream")
    })?;
    section.data().map_err(damaged)
}
