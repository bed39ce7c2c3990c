//! Every opcode of every target. `cargo run -p wavetap-tools --bin isa-tables` writes the rows, from LLVM.

use crate::bits::Field;
use crate::{Generation, Target};

#[rustfmt::skip] mod gfx9;
#[rustfmt::skip] mod gfx10;
#[rustfmt::skip] mod gfx11;
#[rustfmt::skip] mod gfx12;
#[rustfmt::skip] mod gfx1250;

/// An opcode, the set of targets that have it, the [`Trailer`] bits, and its mnemonic. Sorted by opcode.
type Row = (u16, u8, u8, &'static str);

bitflags::bitflags! {
    /// When one more word, or two, follow an instruction's fixed part.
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
        /// Two words: always with [`Self::ALWAYS`], and otherwise when a source is a literal of 64 bits.
        const WIDE = 128;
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

    /// The source that stands for a literal of 64 bits.
    pub const WIDE_LITERAL: u64 = 0xfe;

    /// How many words follow the instruction `word`, which has these sources.
    pub(super) fn words(self, sources: &[Field], word: u64) -> u32 {
        let is_wide = |(source, flag): (&Field, Self)| self.contains(flag) && source.get(word) == Self::WIDE_LITERAL;
        if self.contains(Self::WIDE)
            && (self.contains(Self::ALWAYS)
                || sources.iter().zip([Self::LITERAL_0, Self::LITERAL_1, Self::LITERAL_2]).any(is_wide))
        {
            return 2;
        }
        let holds = |(flag, source, value): (Self, usize, u64)| {
            self.contains(flag) && sources.get(source).is_some_and(|source| source.get(word) == value)
        };
        (self.contains(Self::ALWAYS) || Self::CONDITIONS.into_iter().any(holds)).into()
    }
}

/// The mnemonic and trailer of an opcode. `format` is a position in [`super::Encoding::all`].
pub(super) fn find(target: Target, format: usize, opcode: u16) -> Option<(&'static str, Trailer)> {
    let formats = match target.generation() {
        Generation::Gfx9 => gfx9::FORMATS,
        Generation::Gfx10 => gfx10::FORMATS,
        Generation::Gfx11 => gfx11::FORMATS,
        Generation::Gfx12 => gfx12::FORMATS,
        Generation::Gfx1250 => gfx1250::FORMATS,
    };
    let rows = formats.get(format)?;
    let from = rows.get(rows.partition_point(|row| row.0 < opcode)..)?;
    let row = from.iter().take_while(|row| row.0 == opcode).find(|row| row.1 & target.bit() != 0)?;
    Some((row.3, Trailer::from_bits_truncate(row.2)))
}
