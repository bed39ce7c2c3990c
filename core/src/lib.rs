//! The part of wavetap that runs anywhere: no `std`, no heap, no I/O and no panics.
//!
//! - [`sqtt`] decodes thread traces, and encodes them for tests and simulation.
//! - [`isa`] gives the length, mnemonic, class and branch target of an instruction.
//! - [`aql`] and [`pm4`] build the packets that take a trace, and [`intercept`] puts them around dispatches.
//! - [`counters`] programs hardware counters, and evaluates the ones that are derived from them.
//! - [`storage`] lets the caller choose where the tables that depend on the traced program live.

#![no_std]

#[cfg(feature = "alloc")]
extern crate alloc;

pub mod aql;
pub mod bits;
pub mod counters;
mod cycles;
pub mod intercept;
pub mod isa;
pub mod pm4;
mod resources;
pub mod sqtt;
pub mod storage;
mod target;
mod window;

pub use cycles::Cycles;
pub use resources::Resources;
pub use target::{Generation, Processor, Target};
pub use zerocopy::FromZeros;
