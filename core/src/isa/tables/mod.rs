//! Every opcode of every target. `cargo run -p wavetap-tools --bin isa-tables` writes the rows, from LLVM.

use crate::bits::Field;
use crate::{Generation, Target};

#[rustfmt::skip] mod gfx9;
#[rustfmt::skip] mod gfx10;
#[rustfmt::skip] mod gfx11;
#[rustfmt::skip] mod gfx12;

/// An opcode, the set of targets that have it, the [`Trailer`] bits, and its mnemonic. Sorted by opcode.
type Row = (u16, u8, u8, &'static str);

bitflags::bitflags! {
    /// When one more word follows an instruction's fixed part.
    #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
    pub struct Trailer: u8 {
        /// When the first source is a literal.
        const LITERAL_0 = 1;
        /// When the second source is a literal.
        const LITERAL_1 = 2;
        /// When the third source is a literal.
        const LITERAL_2 = 4;
        /// When the first source selects DPP.
        const DPP = 8;
        /// When the first source selects DPP8.
        const DPP8 = 16;
        /// When the first source selects SDWA.
        const SDWA = 32;
        /// Always: the word is a constant.
        const ALWAYS = 64;
    }
}

impl Trailer {
    /// Each condition, with the source that it looks at and the value that it looks for.
    pub const CONDITIONS: [(Self, usize, u64); 7] = [
        (Self::LITERAL_0, 0, 0xff),
        (Self::LITERAL_1, 1, 0xff),
        (Self::LITERAL_2, 2, 0xff),
        (Self::DPP, 0, 0xfa),
        (Self::DPP8, 0, 0xe9),
        (Self::DPP8, 0, 0xea),
        (Self::SDWA, 0, 0xf9),
    ];

    /// Whether a word follows the instruction `word`, which has these sources.
    pub(super) fn follows(self, sources: &[Field], word: u64) -> bool {
        let holds = |(flag, source, value): (Self, usize, u64)| {
            self.contains(flag) && sources.get(source).is_some_and(|source| source.get(word) == value)
        };
        self.contains(Self::ALWAYS) || Self::CONDITIONS.into_iter().any(holds)
    }
}

/// The mnemonic and trailer of an opcode. `format` is a position in [`super::Encoding::all`].
pub(super) fn find(target: Target, format: usize, opcode: u16) -> Option<(&'static str, Trailer)> {
    let formats = match target.generation() {
        Generation::Gfx9 => gfx9::FORMATS,
        Generation::Gfx10 => gfx10::FORMATS,
        Generation::Gfx11 => gfx11::FORMATS,
        Generation::Gfx12 => gfx12::FORMATS,
    };
    let rows = formats.get(format)?;
    let from = rows.get(rows.partition_point(|row| row.0 < opcode)..)?;
    let row = from.iter().take_while(|row| row.0 == opcode).find(|row| row.1 & target.bit() != 0)?;
    Some((row.3, Trailer::from_bits_truncate(row.2)))
}
