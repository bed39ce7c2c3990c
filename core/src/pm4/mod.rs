//! The command processor's own commands (PM4), written into the caller's buffers. Not yet run on hardware.
//!
//! ```
//! use wavetap_core::pm4::{Commands, Gpu, trace};
//! use wavetap_core::{Target, aql::Packet};
//!
//! let gpu = Gpu { target: Target::Gfx1100, dies: 1, engines: 6, arrays: 2, cus: 96 };
//! let plan = trace::Plan::new(gpu, &trace::Settings::default())?;
//! let buffers = trace::Buffers::new(0x7f00_0000_0000, 0x7f10_0000_0000)?;
//!
//! let mut memory = [0; trace::MAX_WORDS]; // memory that the GPU can read, here at 0x7f20_0000_0000
//! let mut commands = Commands::new(gpu.target.generation(), &mut memory);
//! plan.start(buffers, &mut commands);
//! let packet = Packet::pm4(commands.finish(0x7f20_0000_0000)?).in_order();
//! # Ok::<(), wavetap_core::pm4::Error>(())
//! ```

pub(crate) mod commands;
pub(crate) mod dialect;
mod error;
pub mod trace;

pub use commands::{Commands, IndirectBuffer, NOP};
pub use error::Error;

use crate::Target;

/// The most shader engines of one GPU.
pub const MAX_ENGINES: u8 = 32;

/// What the commands for a GPU depend on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Gpu {
    /// Its instruction set.
    pub target: Target,
    /// Its compute dies (XCCs). Only MI300 and later have more than one.
    pub dies: u8,
    /// The shader engines of all its dies.
    pub engines: u8,
    /// The shader arrays of each engine.
    pub arrays: u8,
    /// The working CUs of all its dies.
    pub cus: u16,
}

impl Gpu {
    /// Whether wavetap can write commands for it.
    pub fn check(&self) -> Result<(), Error> {
        let is_even = self.engines.checked_rem(self.dies) == Some(0);
        match self.target {
            Target::Gfx1010 | Target::Gfx1250 => Err(Error::UnsupportedGpu),
            _ if is_even && self.dies <= 8 && (1..=MAX_ENGINES).contains(&self.engines) && self.arrays > 0 => Ok(()),
            _ => Err(Error::UnsupportedGpu),
        }
    }

    /// The shader engines of each die.
    pub fn engines_per_die(&self) -> u8 {
        self.engines.checked_div(self.dies).unwrap_or(0)
    }

    /// The die that has this engine, and the engine's number there.
    pub fn place_of(&self, engine: u8) -> (u8, u8) {
        let each = self.engines_per_die();
        (engine.checked_div(each).unwrap_or(0), engine.checked_rem(each).unwrap_or(0))
    }

    /// A bit for each engine.
    pub fn engine_mask(&self) -> u32 {
        1u64.wrapping_shl(self.engines.into()).wrapping_sub(1) as u32
    }
}
