//! What a kernel's descriptor says that it needs.

use crate::{Generation, Target};

/// What a kernel needs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Resources {
    /// The bytes of LDS for each workgroup, without what a dispatch adds.
    pub lds: u32,
    /// The bytes of scratch memory for each thread.
    pub scratch: u32,
    /// The scalar registers that a wave is given.
    pub sgprs: u32,
    /// The vector registers that a wave is given, without the accumulators.
    pub vgprs: u32,
    /// The accumulator registers that a wave is given.
    pub accumulators: u32,
    /// The threads in a wave.
    pub wave_size: u32,
    /// On RDNA, whether a workgroup stays in one CU of its WGP.
    pub is_cu_mode: bool,
    /// The distance from the descriptor to the first instruction.
    pub entry_offset: i64,
}

#[allow(clippy::arithmetic_side_effects, reason = "the fields have at most six bits")]
impl Resources {
    /// Reads a descriptor. Without a target, it is taken to be from before gfx90a.
    pub fn new(words: [u32; 16], target: Option<Target>) -> Self {
        let (vector_blocks, scalar_blocks, is_wave32) =
            ((words[12] & 63) + 1, words[12] >> 6 & 15, words[14] >> 10 & 1 != 0);
        let (sgprs, vgprs, accumulators) = match target.map(Target::generation) {
            Some(Generation::Gfx9) => {
                let vgprs = ((words[11] & 63) + 1) * 4;
                ((scalar_blocks / 2 + 1) * 16, vgprs, (vector_blocks * 8).saturating_sub(vgprs))
            }
            Some(Generation::Gfx1250) => (128, vector_blocks * 16, 0),
            Some(_) => (128, vector_blocks * if is_wave32 { 8 } else { 4 }, 0),
            None => ((scalar_blocks / 2 + 1) * 16, vector_blocks * 4, 0),
        };
        let (wave_size, is_cu_mode) = (if is_wave32 { 32 } else { 64 }, words[12] >> 29 & 1 == 0);
        let entry_offset = i64::from(words[4]) | i64::from(words[5]) << 32;
        Self { lds: words[0], scratch: words[1], sgprs, vgprs, accumulators, wave_size, is_cu_mode, entry_offset }
    }
}
