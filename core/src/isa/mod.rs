//! What following a trace needs to know about an instruction: its length, mnemonic, class and branch target.
//!
//! ```
//! use wavetap_core::{Target, isa};
//!
//! let branch = isa::decode(Target::Gfx942, &[0xfd, 0xff, 0x85, 0xbf]).unwrap();
//! assert_eq!(branch.mnemonic, Some("s_cbranch_scc1"));
//! assert_eq!(branch.shape.branch_target(0x1008), Some(0x1000));
//! ```

mod class;
mod encoding;
mod tables;

pub use class::Class;
pub use encoding::Encoding;
pub use tables::Trailer;

use crate::bits::word_at;
use crate::{Generation, Target};

/// The length of the longest instruction, in bytes.
pub const MAX_SIZE: usize = 20;

/// How an instruction steers a wave and shows in its trace.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shape {
    /// Its length in bytes.
    pub size: u32,
    /// The tokens that it makes.
    pub class: Class,
    /// Whether it is a load or a counter wait, which no wave passes without a token.
    pub landmark: bool,
    /// For a branch, the distance to its target in words, from the word after it.
    pub branch_offset: i16,
}

impl Shape {
    /// The shape of an instruction that is `size` bytes long, from its text in LLVM's syntax.
    #[inline]
    pub fn from_text(generation: Generation, text: &[u8], size: u32) -> Self {
        let text = text.trim_ascii();
        let class = Class::of(generation, text);
        let branch_offset = if class == Class::Branch { last_number(text).unwrap_or(0) } else { 0 };
        Self { size, class, landmark: class::is_landmark(class, text), branch_offset }
    }

    /// Where the instruction at `address` goes if it is a branch and is taken.
    pub fn branch_target(&self, address: u64) -> Option<u64> {
        let distance = i64::from(self.branch_offset).wrapping_add(1).wrapping_mul(4);
        (self.class == Class::Branch).then_some(address.wrapping_add_signed(distance))
    }
}

/// A branch's operand. Disassemblers print it signed, unsigned or in hexadecimal, and may add a comment.
fn last_number(text: &[u8]) -> Option<i16> {
    let code = text.split(|&byte| matches!(byte, b'/' | b';' | b'<')).next()?.trim_ascii_end();
    let word = core::str::from_utf8(code.rsplit(u8::is_ascii_whitespace).next()?).ok()?;
    let number = word.strip_prefix("0x").map_or_else(|| word.parse(), |hex| i64::from_str_radix(hex, 16));
    Some(number.ok()? as i16)
}

/// An instruction, decoded from its bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Decoded {
    /// LLVM's name without the `_e32`, `_e64`, `_dpp` and `_sdwa` suffixes, or `None` for an unknown opcode.
    /// A dual-issue instruction has two names, joined by ` :: `.
    pub mnemonic: Option<&'static str>,
    /// Its length, class and branch target.
    pub shape: Shape,
}

/// Decodes the instruction at the start of `bytes`, or gives `None` if they end before it does.
///
/// Operand bits never make an instruction invalid. An unknown opcode gets its format's length and class,
/// and a word of no known format is four bytes of [`Class::Unknown`].
pub fn decode(target: Target, bytes: &[u8]) -> Option<Decoded> {
    let word = word_at(bytes, 0);
    let (mnemonic, size, class) = match scaled_matrix(target, word, word_at(bytes, 8)) {
        Some(mnemonic) => (Some(mnemonic), 16, Class::ScaledMatrix),
        None => identify(target, word),
    };
    let shape = match mnemonic {
        Some(mnemonic) => Shape::from_text(target.generation(), mnemonic.as_bytes(), size),
        None => Shape { size, class, landmark: false, branch_offset: 0 },
    };
    let branch_offset = if shape.class == Class::Branch { word as i16 } else { 0 };
    (size as usize <= bytes.len()).then_some(Decoded { mnemonic, shape: Shape { branch_offset, ..shape } })
}

/// The mnemonic, the length, and the class of the format.
fn identify(target: Target, word: u64) -> (Option<&'static str>, u32, Class) {
    let Some((format, encoding)) = Encoding::of(target.generation(), word) else {
        return (None, 4, Class::Unknown);
    };
    let found = tables::find(target, format, encoding.opcode_of(word));
    let trailer = found.map_or(Trailer::all().difference(Trailer::ALWAYS | Trailer::WIDE), |(_, trailer)| trailer);

    let words = u32::from(encoding.extra_words.byte(word)).wrapping_add(trailer.words(encoding.sources, word));
    (found.map(|(mnemonic, _)| mnemonic), words.wrapping_mul(4).wrapping_add(encoding.size.into()), encoding.class)
}

/// On gfx950 and gfx1250 a scale load and the matrix instruction after it issue, and disassemble, as one.
fn scaled_matrix(target: Target, first: u64, second: u64) -> Option<&'static str> {
    match (target, (first >> 16) as u16, (second >> 16) as u16) {
        (Target::Gfx950, 0xd3ac, 0xd3ad) => Some("v_mfma_scale_f32_16x16x128_f8f6f4"),
        (Target::Gfx950, 0xd3ac, 0xd3ae) => Some("v_mfma_scale_f32_32x32x64_f8f6f4"),
        (Target::Gfx1250, 0xcc35, 0xcc33) => Some("v_wmma_scale_f32_16x16x128_f8f6f4"),
        (Target::Gfx1250, 0xcc35, 0xcc88) => Some("v_wmma_scale_f32_32x16x128_f4"),
        (Target::Gfx1250, 0xcc3a, 0xcc33) => Some("v_wmma_scale16_f32_16x16x128_f8f6f4"),
        (Target::Gfx1250, 0xcc3a, 0xcc88) => Some("v_wmma_scale16_f32_32x16x128_f4"),
        _ => None,
    }
}
