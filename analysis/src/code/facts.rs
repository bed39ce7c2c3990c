//! What the analyses need to know of an instruction. It comes from its bytes or from its text, with no disassembler.

use super::matrix;
use super::memory::{self, Limits, Streams};
use wavetap_core::isa::Class;
use wavetap_core::{Generation, Target};

/// What an instruction is to the analyses.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// None of the others.
    Plain,
    /// It keeps the matrix unit busy for this many cycles, if they are documented.
    Matrix(Option<u16>),
    /// It starts a memory access that a later wait can wait for.
    Access(Streams),
    /// It waits until so few accesses are outstanding.
    Wait(Limits),
    /// It waits for the other waves of its workgroup.
    Barrier,
    /// It may branch back to this address.
    BackwardBranch(u64),
}

/// An instruction, in the form that its file has.
#[derive(Clone, Copy)]
pub(super) struct Written<'a> {
    pub generation: Generation,
    /// A listing does not say.
    pub target: Option<Target>,
    pub class: Class,
    pub mnemonic: &'a str,
    pub operands: Operands<'a>,
}

#[derive(Clone, Copy)]
pub(super) enum Operands<'a> {
    /// The first 64 bits of the operation, which follow any scale load.
    Bits(u64),
    Text(&'a str),
}

impl Written<'_> {
    pub fn role(self) -> Role {
        match self.class {
            Class::Valu | Class::ScaledMatrix if matrix::is_matrix(self.mnemonic) => Role::Matrix(matrix::cycles(self)),
            Class::Barrier | Class::BarrierWait => Role::Barrier,
            Class::Immediate if matches!(self.mnemonic, "s_barrier" | "s_barrier_wait") => Role::Barrier,
            Class::Immediate if self.mnemonic.starts_with("s_wait") => Role::Wait(memory::limits(self)),
            _ => memory::streams(self).map_or(Role::Plain, Role::Access),
        }
    }
}

/// The number that `text` begins with, in decimal or after `0x`.
pub(super) fn number(text: &str) -> Option<u64> {
    let word = text.split(|letter: char| !letter.is_ascii_alphanumeric()).next()?;
    word.strip_prefix("0x").map_or_else(|| word.parse(), |hex| u64::from_str_radix(hex, 16)).ok()
}
