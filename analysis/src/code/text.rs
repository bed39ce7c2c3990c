//! The text of instructions: from a disassembler if one fits, and else from our own tables.

use super::llvm;
use wavetap_core::Processor;
use wavetap_core::isa::{self, Class, Decoded};

/// The text of the instruction at the start of each slice, and whether a disassembler gave it.
pub(super) fn texts<'a>(processor: Processor, code: impl Iterator<Item = &'a [u8]>) -> (Vec<String>, bool) {
    let read = |bytes: &'a [u8]| isa::decode(processor.target, bytes).map(|it| (it, &bytes[..it.shape.size as usize]));
    let instructions: Vec<_> = code.map(read).collect();
    let code: Vec<_> = instructions.iter().map(|it| it.map_or(&[][..], |(_, bytes)| bytes)).collect();

    if code.is_empty() {
        return (Vec::new(), true);
    }
    // A program that is too old for the GPU prints nothing, or another GPU's instructions.
    let fits = |texts: &Vec<Option<String>>| {
        let agrees = |(ours, theirs): (&Option<(Decoded, _)>, &Option<String>)| {
            Some(theirs.as_ref()?.starts_with(ours.as_ref()?.0.mnemonic?.split(' ').next()?))
        };
        instructions.iter().zip(texts).filter(|&pair| agrees(pair) == Some(true)).count() * 2 > texts.len()
    };
    let found = llvm::PROGRAMS.iter().filter_map(|program| llvm::disassemble(program, processor, &code)).find(fits);
    let has_operands = found.is_some();
    let mut found = found.into_iter().flatten();
    let text = |ours: Option<_>| {
        found.next().flatten().or_else(|| ours.map(|(decoded, bytes)| plain_text(decoded, bytes, has_operands)))
    };
    (instructions.into_iter().map(text).map(Option::unwrap_or_default).collect(), has_operands)
}

/// The text that our own tables give.
pub(super) fn bare_text(processor: Processor, bytes: &[u8]) -> String {
    isa::decode(processor.target, bytes)
        .map_or(String::new(), |it| plain_text(it, &bytes[..it.shape.size as usize], false))
}

/// The mnemonic and any branch offset. If the disassembler rejected the instruction, its words are shown as well.
fn plain_text(decoded: Decoded, bytes: &[u8], is_rejected: bool) -> String {
    let words =
        || Vec::from_iter(bytes.as_chunks().0.iter().map(|&it| format!("{:#010x}", u32::from_le_bytes(it)))).join(", ");
    match decoded.mnemonic {
        None => format!(".long {}", words()),
        Some(mnemonic) if decoded.shape.class == Class::Branch => {
            format!("{mnemonic} {}", decoded.shape.branch_offset as u16)
        }
        Some(mnemonic) if is_rejected => format!("{mnemonic} ; {}", words()),
        Some(mnemonic) => mnemonic.into(),
    }
}
