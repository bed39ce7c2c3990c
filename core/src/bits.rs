//! Bit fields. Decoders and encoders share them, so each layout is stated once.

/// A run of bits within a little-endian 64-bit word.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Field {
    /// The position of its lowest bit.
    pub shift: u8,
    /// How many bits it has, below 64.
    pub width: u8,
}

/// The field from bit `low` to bit `high`, both included.
pub const fn bits(low: u8, high: u8) -> Field {
    Field { shift: low, width: high.wrapping_sub(low).wrapping_add(1) }
}

/// The field that is bit `at` alone.
pub const fn bit(at: u8) -> Field {
    bits(at, at)
}

impl Field {
    /// A field that a layout lacks. It reads as zero and ignores writes.
    pub const ABSENT: Self = Self { shift: 0, width: 0 };

    /// The largest value that fits.
    #[inline(always)]
    pub const fn max(self) -> u64 {
        1u64.wrapping_shl(self.width as u32).wrapping_sub(1)
    }

    /// The field's value in `word`.
    #[inline(always)]
    pub const fn get(self, word: u64) -> u64 {
        word.wrapping_shr(self.shift as u32) & self.max()
    }

    /// The value of a field of at most eight bits.
    #[inline(always)]
    pub const fn byte(self, word: u64) -> u8 {
        self.get(word) as u8
    }

    /// Whether any of the field's bits is set in `word`.
    #[inline(always)]
    pub const fn is_set(self, word: u64) -> bool {
        self.get(word) != 0
    }

    /// A word that holds `value` in this field, cut to fit, and zeros elsewhere.
    #[inline(always)]
    pub const fn put(self, value: u64) -> u64 {
        (value & self.max()).wrapping_shl(self.shift as u32)
    }
}

/// The eight bytes at `at` as a little-endian word. Bytes past the end read as zero.
#[inline(always)]
pub fn word_at(bytes: &[u8], at: usize) -> u64 {
    let rest = bytes.get(at..).unwrap_or_default();
    match rest.first_chunk() {
        Some(chunk) => u64::from_le_bytes(*chunk),
        None => rest.iter().rev().fold(0, |word, &byte| word << 8 | u64::from(byte)),
    }
}
