//! Writes what the probe finds as Rust source.

use crate::llvm::Llvm;
use crate::probe::{self, Found};
use std::collections::BTreeMap;
use std::error::Error;
use std::fmt::Write;
use std::path::PathBuf;
use wavetap_core::isa::{Encoding, Trailer};
use wavetap_core::{Generation, Target};

/// Where a generation's table lives in the checkout.
pub fn path(generation: Generation) -> PathBuf {
    format!("{}/../core/src/isa/tables/{generation}.rs", env!("CARGO_MANIFEST_DIR")).into()
}

/// The source of a generation's table.
pub fn source(generation: Generation) -> Result<String, Box<dyn Error>> {
    let mut rows = BTreeMap::<_, u8>::new();
    for target in Target::ALL.into_iter().filter(|target| target.generation() == generation) {
        let llvm = Llvm::new(target)?;
        for found in probe::opcodes(&llvm, target) {
            let row = (found.format, found.opcode, found.reading.mnemonic(), trailer(&llvm, &found).bits());
            *rows.entry(row).or_default() |= target.bit();
        }
    }
    let mut out =
        String::from("// Generated from LLVM 22 by `cargo run -p wavetap-tools --bin isa-tables`. Do not edit.\n\n");
    out += "pub(super) static FORMATS: &[&[super::Row]] = &[\n";
    for (format, encoding) in Encoding::all(generation).iter().enumerate() {
        writeln!(out, "    &[ // {}", encoding.name)?;
        for ((_, opcode, mnemonic, trailer), targets) in rows.iter().filter(|(row, _)| row.0 == format) {
            writeln!(out, "        ({opcode}, {targets:#04x}, {trailer}, {mnemonic:?}),")?;
        }
        out += "    ],\n";
    }
    Ok(out + "];\n")
}

/// Tries each special source, and sees whether the instruction grows.
fn trailer(llvm: &Llvm, found: &Found) -> Trailer {
    match found.reading.size - u32::from(found.encoding.size) {
        0 => {}
        4 => return Trailer::ALWAYS,
        _ => return Trailer::ALWAYS | Trailer::WIDE,
    }
    let grows = |&(_, source, value): &(Trailer, usize, u64)| {
        let reading =
            found.encoding.sources.get(source).and_then(|&it| llvm.read(&found.example.with(it, value).bytes()));
        reading.is_some_and(|reading| reading.size > found.reading.size)
    };
    let wide = [0, 1, 2].map(|source| (Trailer::WIDE, source, Trailer::WIDE_LITERAL));
    Trailer::CONDITIONS.into_iter().chain(wide).filter(grows).map(|(flag, ..)| flag).collect()
}
