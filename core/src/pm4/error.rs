//! Settings that cannot work.

use super::trace::{MAX_COUNTERS, MAX_CU, MAX_PERIOD};
use core::fmt;

/// Why commands cannot be written. Its message gives the limit.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Error {
    /// There are no register tables for the GPU, or its geometry is impossible.
    UnsupportedGpu,
    /// The traced CU is above [`MAX_CU`].
    Cu,
    /// The SIMD selection is above 15, or on gfx9 selects none.
    Simds,
    /// The buffer must have at least this many bytes.
    BufferTooSmall(u64),
    /// The buffer may have at most this many bytes.
    BufferTooLarge(u64),
    /// More than [`MAX_COUNTERS`] counters are to be streamed.
    TooManyCounters,
    /// Counters are to be streamed, and their period is not from 1 to [`MAX_PERIOD`].
    Period,
    /// An address is misaligned, or beyond 48 bits.
    Address,
    /// The commands need this many words, which is more than the buffer has or than one packet can run.
    NoRoom(usize),
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::UnsupportedGpu => {
                f.write_str("wavetap captures on gfx90a, gfx942, gfx950 and gfx1030 to gfx1201 only")
            }
            Self::Cu => write!(f, "the traced CU must be from 0 to {MAX_CU}"),
            Self::Simds => f.write_str("the SIMDs are numbered 0 to 3, and at least one must be traced"),
            Self::BufferTooSmall(least) => {
                write!(f, "the trace buffer is too small; with these engines it needs at least {} KiB", least >> 10)
            }
            Self::BufferTooLarge(most) => {
                write!(f, "the trace buffer is too large; with these engines the limit is {} MiB", most >> 20)
            }
            Self::TooManyCounters => write!(f, "at most {MAX_COUNTERS} counters can be streamed into a trace"),
            Self::Period => write!(f, "streamed counters need a period from 1 to {MAX_PERIOD}"),
            Self::Address => f.write_str("a buffer's address is misaligned or beyond 48 bits; use a whole page"),
            Self::NoRoom(words) => {
                write!(f, "the commands need room for {words} words, and one packet runs under 2^20")
            }
        }
    }
}

impl core::error::Error for Error {}
