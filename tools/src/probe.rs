//! Finds, for every opcode, an instruction that LLVM accepts.

use crate::llvm::{Llvm, Reading};
use wavetap_core::Target;
use wavetap_core::bits::Field;
use wavetap_core::isa::{Encoding, MAX_SIZE};

/// An instruction's first 64 bits, and what follows them.
#[derive(Clone, Copy, Debug)]
pub struct Candidate(pub u64, pub u64);

impl Candidate {
    /// The same instruction with another value in one field.
    pub fn with(self, field: Field, value: u64) -> Self {
        Self(self.0 & !field.put(u64::MAX) | field.put(value), self.1)
    }

    /// The instruction, padded with zeros to the longest length.
    pub fn bytes(self) -> [u8; MAX_SIZE] {
        let mut bytes = [0; MAX_SIZE];
        bytes[..8].copy_from_slice(&self.0.to_le_bytes());
        bytes[8..16].copy_from_slice(&self.1.to_le_bytes());
        bytes
    }
}

/// An opcode that LLVM knows.
pub struct Found {
    /// The position of its format in `Encoding::all`.
    pub format: usize,
    /// The format.
    pub encoding: &'static Encoding,
    /// The opcode.
    pub opcode: u16,
    /// An instruction that has it, with no literal operand.
    pub example: Candidate,
    /// What LLVM makes of the example.
    pub reading: Reading,
}

/// Operand bits that some opcodes must have. Every combination is tried, fewest first.
fn fixed_operands(format: &str) -> &'static [u64] {
    match format {
        // Vector registers as sources, for matrix and lane instructions; then the bits that must be one.
        "VOP1" | "VOP2" | "VOPC" => &[1 << 8, 0x7e << 17],
        "VOP3" | "VOP3P" | "VINTERP" => &[1 << 40, 1 << 49, 1 << 58, 0x7e, 1 << 14, 1 << 59, 1 << 60],
        "VOPD3" => &[1 << 8, 1 << 40],
        "DS" => &[1 << 16, 1 << 17],
        "SMEM" => &[1 << 17, 1 << 16, 0x7c << 57],
        // No scalar address, in each generation's spelling; then the return and LDS bits.
        "FLAT" => &[0x7f << 48, 0x7d << 48, 0x7c << 48, 1 << 16, 1 << 14, 1 << 13, 1 << 12, 1 << 55],
        "VFLAT" | "VSCRATCH" | "VGLOBAL" => &[0x7c, 1 << 52, 1 << 49],
        "MUBUF" | "VBUFFER" => &[1 << 16, 1 << 14, 1 << 15, 0x7c, 1 << 52, 1 << 55],
        "MIMG" => &[1 << 8, 0xf << 8, 1 << 12, 1 << 7, 1 << 15],
        "VIMAGE" | "VSAMPLE" => &[1 << 22, 0xf << 22, 1 << 4, 0x7c << 56 | 1],
        _ => &[],
    }
}

/// Every opcode of `target` that LLVM knows, in the order of formats and then of opcodes.
pub fn opcodes(llvm: &Llvm, target: Target) -> Vec<Found> {
    let mut found = Vec::new();
    for (format, encoding) in Encoding::all(target.generation()).iter().enumerate() {
        let extras = fixed_operands(encoding.name);
        let mut choices: Vec<u32> = (0..1 << extras.len()).collect();
        choices.sort_by_key(|choice| choice.count_ones());
        for opcode in 0..=encoding.opcode_of(u64::MAX) {
            let accepted = choices.iter().find_map(|choice| {
                let chosen = extras.iter().enumerate().filter(|(at, _)| choice >> at & 1 != 0);
                let word = chosen.fold(encoding.word(opcode), |word, (_, bits)| word | bits);
                let is_same =
                    Encoding::of(target.generation(), word)?.0 == format && encoding.opcode_of(word) == opcode;
                let example = Candidate(word, 0);
                Some((example, llvm.read(&is_same.then_some(example)?.bytes())?))
            });
            found.extend(accepted.map(|(example, reading)| Found { format, encoding, opcode, example, reading }));
        }
    }
    found
}
