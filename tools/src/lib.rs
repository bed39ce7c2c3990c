//! Generates the opcode tables of `wavetap_core::isa` from LLVM's disassembler.

pub mod llvm;
pub mod probe;
pub mod tables;
