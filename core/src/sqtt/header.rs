//! The first eight bytes of a trace.

use crate::Generation;
use crate::bits::{Field, bit, bits};
use core::fmt;
use zerocopy::FromZeros;

/// Why a trace cannot be decoded at all. Damage after the header is a [`Loss`](super::Loss) instead.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Error {
    /// It has no bytes.
    Empty,
    /// It ends inside the header.
    CutHeader,
    /// Its header is all zeros.
    Zeros,
    /// It begins with something that is no header.
    NotATrace,
    /// Its header has this version, which is newer than any that wavetap reads.
    NewerVersion(u8),
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Empty => f.write_str("it is empty, so the capture never wrote it; capture again"),
            Self::CutHeader => f.write_str("it is cut off inside its 8-byte header; copy or capture it again"),
            Self::Zeros => f.write_str(
                "it has zeros where the header belongs, so the GPU never wrote this buffer; \
                 check that the shader engine exists and set a stable power state, then capture again",
            ),
            Self::NotATrace => f.write_str(
                "it is not a thread trace, for it has no gfx9 or RDNA header; \
                 give the .att file as the profiler wrote it, uncompressed",
            ),
            Self::NewerVersion(version) => write!(
                f,
                "it has trace format {version}, and wavetap reads 1 to 5 (gfx10 to gfx1250) and gfx9; \
                 use AMD's decoder for this GPU"
            ),
        }
    }
}

impl core::error::Error for Error {}

/// What a trace says about itself.
#[derive(Clone, Copy, Debug, PartialEq, Eq, FromZeros)]
pub struct Header {
    /// The trace format.
    pub generation: Generation,
    /// The CU whose instructions are traced. On RDNA it is a WGP, with the shader array in bit 7.
    pub cu: u8,
    /// On RDNA, the one SIMD whose instructions are traced.
    pub simd: u8,
    /// On gfx9, whether the GPU is an MI350, which allocates LDS in larger blocks.
    pub is_mi350: bool,
    /// On RDNA, the cycles of a double-precision operation.
    pub double_cycles: u16,
    /// On gfx12, the further factor for the slower double-precision operations.
    pub double_derate: u8,
    /// On gfx12, whether `s_barrier_wait` may leave no token.
    pub hides_barrier_waits: bool,
    /// On gfx1250, whether a transcendental operation takes two cycles instead of four.
    pub has_fast_transcendentals: bool,
}

const MAGIC: u64 = 0x11;
const TAG: Field = bits(0, 6);
const VERSION: Field = bits(7, 12);

const GFX9_MODEL: Field = bits(13, 15);
const GFX9_SIMDS: Field = bits(16, 19);
const GFX9_CU: Field = bits(20, 24);
const GFX9_ENGINE: Field = bits(26, 31);

const SIMD: Field = bits(13, 14);
const WGP: Field = bits(15, 17);
const ARRAY: Field = bit(19);
const DOUBLE_RATE: Field = bits(28, 31);
const DOUBLE_DERATE: Field = bits(33, 35);
const HIDES_BARRIER_WAITS: Field = bit(59);

const GFX1250_WGP: Field = bits(15, 18);
const FAST_TRANSCENDENTALS: Field = bit(60);

impl Header {
    /// A header for CU 0 and SIMD 0, with full-rate double precision.
    pub const fn new(generation: Generation) -> Self {
        Self {
            generation,
            cu: 0,
            simd: 0,
            is_mi350: false,
            double_cycles: 1,
            double_derate: 1,
            hides_barrier_waits: false,
            has_fast_transcendentals: false,
        }
    }

    /// Reads a trace's first eight bytes.
    pub fn parse(word: u64) -> Result<Self, Error> {
        let model = GFX9_MODEL.get(word);
        let generation = match (TAG.get(word), VERSION.byte(word)) {
            (0 | MAGIC, 0) if (4..=6).contains(&model) => {
                return Ok(Self { cu: GFX9_CU.byte(word), is_mi350: model == 6, ..Self::new(Generation::Gfx9) });
            }
            (MAGIC, 1 | 2) => Generation::Gfx10,
            (MAGIC, 3) => Generation::Gfx11,
            (MAGIC, 4) => Generation::Gfx12,
            (MAGIC, 5) => {
                let (cu, simd) = (ARRAY.byte(word) << 7 | GFX1250_WGP.byte(word), SIMD.byte(word));
                let has_fast_transcendentals = FAST_TRANSCENDENTALS.is_set(word);
                return Ok(Self { cu, simd, has_fast_transcendentals, ..Self::new(Generation::Gfx1250) });
            }
            (MAGIC, version @ 6..8) => return Err(Error::NewerVersion(version)),
            _ if word == 0 => return Err(Error::Zeros),
            _ => return Err(Error::NotATrace),
        };
        let rate = DOUBLE_RATE.byte(word) & if generation == Generation::Gfx10 { 15 } else { 7 };
        Ok(Self {
            cu: ARRAY.byte(word) << 7 | WGP.byte(word),
            simd: SIMD.byte(word),
            double_cycles: 1u16.wrapping_shl(rate.saturating_sub(1).into()),
            double_derate: 1u8.wrapping_shl(DOUBLE_DERATE.byte(word).into()),
            hides_barrier_waits: generation == Generation::Gfx12 && HIDES_BARRIER_WAITS.is_set(word),
            ..Self::new(generation)
        })
    }

    /// The word that AMD's profiler puts before a gfx9 trace. It names the oldest model and every SIMD, always.
    pub(crate) fn of_gfx9_host(engine: u8, cu: u8) -> u64 {
        MAGIC | GFX9_MODEL.put(4) | GFX9_SIMDS.put(15) | GFX9_CU.put(cu.into()) | GFX9_ENGINE.put(engine.into())
    }

    /// The eight bytes that [`Header::parse`] reads as this header.
    pub fn word(&self) -> u64 {
        let cu = u64::from(self.cu);
        if self.generation == Generation::Gfx9 {
            return MAGIC | GFX9_MODEL.put(if self.is_mi350 { 6 } else { 5 }) | GFX9_SIMDS.put(15) | GFX9_CU.put(cu);
        }
        MAGIC
            | VERSION.put((self.generation as u64).wrapping_add(1))
            | SIMD.put(self.simd.into())
            | if self.generation == Generation::Gfx1250 { GFX1250_WGP } else { WGP }.put(cu)
            | FAST_TRANSCENDENTALS.put(self.has_fast_transcendentals.into())
            | ARRAY.put(cu >> 7)
            | DOUBLE_RATE.put(self.double_cycles.trailing_zeros().wrapping_add(1).into())
            | DOUBLE_DERATE.put(self.double_derate.trailing_zeros().into())
            | HIDES_BARRIER_WAITS.put(self.hides_barrier_waits.into())
    }
}
