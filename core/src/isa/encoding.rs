//! The instruction formats of each generation: how to tell them apart, and where their fields lie.

use super::Class;
use crate::Generation;
use crate::bits::{Field, bit, bits};

/// One instruction format, such as SOP2 or VOP3.
#[derive(Clone, Copy, Debug)]
pub struct Encoding {
    /// The format's name in AMD's ISA guides.
    pub name: &'static str,
    /// The bits of the first word that select this format.
    pub selector: Field,
    /// Their value.
    pub pattern: u16,
    /// The low and the high part of the opcode.
    pub opcode: [Field; 2],
    /// The length in bytes, without anything that operands add.
    pub size: u8,
    /// The source operands, which may ask for a word after the instruction.
    pub sources: &'static [Field],
    /// A count of words that hold more address registers.
    pub extra_words: Field,
    /// The class of an opcode that the tables lack.
    pub class: Class,
}

impl Encoding {
    /// The formats of a generation. The first that matches a word is its format.
    pub const fn all(generation: Generation) -> &'static [Self] {
        match generation {
            Generation::Gfx9 => GFX9,
            Generation::Gfx10 => GFX10,
            Generation::Gfx11 => GFX11,
            Generation::Gfx12 => GFX12,
            Generation::Gfx1250 => GFX1250,
        }
    }

    /// The format of the instruction that begins with `word`, and its position in [`Encoding::all`].
    pub fn of(generation: Generation, word: u64) -> Option<(usize, &'static Self)> {
        Self::all(generation).iter().enumerate().find(|(_, it)| it.selector.get(word) == u64::from(it.pattern))
    }

    /// The opcode in `word`.
    pub const fn opcode_of(&self, word: u64) -> u16 {
        let [low, high] = self.opcode;
        (low.get(word) | high.get(word).wrapping_shl(low.width as u32)) as u16
    }

    /// An instruction with this opcode, and zero in every operand.
    pub const fn word(&self, opcode: u16) -> u64 {
        let ([low, high], opcode) = (self.opcode, opcode as u64);
        self.selector.put(self.pattern as u64) | low.put(opcode) | high.put(opcode.wrapping_shr(low.width as u32))
    }

    /// A format whose first word begins with the `width` bits of `pattern`.
    const fn new(name: &'static str, pattern: u16, width: u8, opcode: Field, size: u8, class: Class) -> Self {
        let (selector, opcode) = (bits(32 - width, 31), [opcode, Field::ABSENT]);
        Self { name, selector, pattern, opcode, size, sources: &[], extra_words: Field::ABSENT, class }
    }

    const fn sources(self, sources: &'static [Field]) -> Self {
        Self { sources, ..self }
    }

    const fn high_opcode(self, high: Field) -> Self {
        Self { opcode: [self.opcode[0], high], ..self }
    }

    const fn extra_words(self, extra_words: Field) -> Self {
        Self { extra_words, ..self }
    }
}

use Class::{Flat, Immediate, Lds, Salu, Smem, Unknown, Valu, Vmem};

const TWO_SCALARS: &[Field] = &[bits(0, 7), bits(8, 15)];
const ONE_VECTOR: &[Field] = &[bits(0, 8)];
const THREE_VECTORS: &[Field] = &[bits(32, 40), bits(41, 49), bits(50, 58)];

const SOPP: Encoding = Encoding::new("SOPP", 0b101111111, 9, bits(16, 22), 4, Immediate);
const SOPC: Encoding = Encoding::new("SOPC", 0b101111110, 9, bits(16, 22), 4, Salu).sources(TWO_SCALARS);
const SOP1: Encoding = Encoding::new("SOP1", 0b101111101, 9, bits(8, 15), 4, Salu).sources(&[bits(0, 7)]);
const SOPK: Encoding = Encoding::new("SOPK", 0b1011, 4, bits(23, 27), 4, Salu);
const SOP2: Encoding = Encoding::new("SOP2", 0b10, 2, bits(23, 29), 4, Salu).sources(TWO_SCALARS);
const VOPC: Encoding = Encoding::new("VOPC", 0b0111110, 7, bits(17, 24), 4, Valu).sources(ONE_VECTOR);
const VOP1: Encoding = Encoding::new("VOP1", 0b0111111, 7, bits(9, 16), 4, Valu).sources(ONE_VECTOR);
const VOP2: Encoding = Encoding::new("VOP2", 0b0, 1, bits(25, 30), 4, Valu).sources(ONE_VECTOR);

#[rustfmt::skip]
const GFX9: &[Encoding] = &[
    VOPC, VOP1, VOP2, SOPP, SOPC, SOP1, SOPK, SOP2,
    Encoding::new("VOP3P", 0b110100111, 9, bits(16, 22), 8, Valu),
    Encoding::new("VOP3", 0b110100, 6, bits(16, 25), 8, Valu),
    Encoding::new("SMEM", 0b110000, 6, bits(18, 25), 8, Smem),
    Encoding::new("DS", 0b110110, 6, bits(17, 24), 8, Lds),
    Encoding::new("FLAT", 0b110111, 6, bits(18, 24), 8, Flat).high_opcode(bits(14, 15)),
    Encoding::new("MUBUF", 0b111000, 6, bits(18, 24), 8, Vmem),
    Encoding::new("MTBUF", 0b111010, 6, bits(15, 18), 8, Vmem),
    Encoding::new("MIMG", 0b111100, 6, bits(18, 24), 8, Vmem),
];

const VOP3: Encoding = Encoding::new("VOP3", 0b110101, 6, bits(16, 25), 8, Valu).sources(THREE_VECTORS);
const VOP3P: Encoding = Encoding::new("VOP3P", 0b11001100, 8, bits(16, 22), 8, Valu).sources(THREE_VECTORS);
const SMEM: Encoding = Encoding::new("SMEM", 0b111101, 6, bits(18, 25), 8, Smem);
const DS: Encoding = Encoding::new("DS", 0b110110, 6, bits(18, 25), 8, Lds);
const MUBUF: Encoding = Encoding::new("MUBUF", 0b111000, 6, bits(18, 25), 8, Vmem);
const EXP: Encoding = Encoding::new("EXP", 0b111110, 6, Field::ABSENT, 8, Unknown);

#[rustfmt::skip]
const GFX10: &[Encoding] = &[
    VOPC, VOP1, VOP2, SOPP, SOPC, SOP1, SOPK, SOP2, VOP3, VOP3P, SMEM, DS, MUBUF, EXP,
    Encoding::new("VINTRP", 0b110010, 6, bits(16, 17), 4, Valu),
    Encoding::new("FLAT", 0b110111, 6, bits(18, 24), 8, Flat).high_opcode(bits(14, 15)),
    Encoding::new("MTBUF", 0b111010, 6, bits(16, 18), 8, Vmem).high_opcode(bit(53)),
    Encoding::new("MIMG", 0b111100, 6, bits(18, 24), 8, Vmem).high_opcode(bit(0)).extra_words(bits(1, 2)),
];

/// Two operations in one. The opcode names both.
const VOPD: Encoding = Encoding::new("VOPD", 0b110010, 6, bits(17, 25), 8, Valu).sources(&[bits(0, 8), bits(32, 40)]);
const VINTERP: Encoding = Encoding::new("VINTERP", 0b11001101, 8, bits(16, 22), 8, Valu);
const LDSDIR: Encoding = Encoding::new("LDSDIR", 0b11001110, 8, bits(20, 21), 4, Lds);

#[rustfmt::skip]
const GFX11: &[Encoding] = &[
    VOPC, VOP1, VOP2, SOPP, SOPC, SOP1, SOPK, SOP2, VOP3, VOP3P, VOPD, VINTERP, LDSDIR, SMEM, DS, MUBUF, EXP,
    Encoding::new("FLAT", 0b110111, 6, bits(18, 24), 8, Flat).high_opcode(bits(16, 17)),
    Encoding::new("MTBUF", 0b111010, 6, bits(15, 18), 8, Vmem),
    Encoding::new("MIMG", 0b111100, 6, bits(18, 25), 8, Vmem).extra_words(bit(0)),
];

const WIDE_SMEM: Encoding = Encoding::new("SMEM", 0b111101, 6, bits(13, 18), 8, Smem);
const VBUFFER: Encoding = Encoding::new("VBUFFER", 0b110001, 6, bits(14, 21), 12, Vmem);
const VFLAT: Encoding = Encoding::new("VFLAT", 0b11101100, 8, bits(14, 21), 12, Flat);
const VSCRATCH: Encoding = Encoding::new("VSCRATCH", 0b11101101, 8, bits(14, 21), 12, Vmem);
const VGLOBAL: Encoding = Encoding::new("VGLOBAL", 0b11101110, 8, bits(14, 21), 12, Vmem);
const VIMAGE: Encoding = Encoding::new("VIMAGE", 0b110100, 6, bits(14, 21), 12, Vmem);

#[rustfmt::skip]
const GFX12: &[Encoding] = &[
    VOPC, VOP1, VOP2, SOPP, SOPC, SOP1, SOPK, SOP2, VOP3, VOP3P, VOPD, VINTERP, LDSDIR, DS, EXP,
    WIDE_SMEM, VBUFFER, VFLAT, VSCRATCH, VGLOBAL, VIMAGE,
    Encoding::new("VSAMPLE", 0b111001, 6, bits(14, 21), 12, Vmem),
];

#[rustfmt::skip]
const GFX1250: &[Encoding] = &[
    VOPC, VOP1, VOP2, SOPP, SOPC, SOP1, SOPK, SOP2, VOP3, VOP3P.high_opcode(bit(23)), VOPD, DS,
    WIDE_SMEM, VBUFFER, VFLAT, VSCRATCH, VGLOBAL, VIMAGE,
    Encoding::new("VOPD3", 0b11001111, 8, bits(12, 23), 12, Valu),
];
