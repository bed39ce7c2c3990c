//! The part of wavetap that runs anywhere: no `std`, no heap, no I/O and no panics.
//!
//! - [`isa`] gives the length, mnemonic, class and branch target of an instruction.

#![no_std]

pub mod bits;
pub mod isa;
mod target;

pub use target::{Generation, Processor, Target};
