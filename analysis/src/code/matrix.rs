//! How long matrix instructions keep their unit busy.
//!
//! The figures are those of AMD's Matrix Instruction Calculator for CDNA 2 and 3 and RDNA 3 and 4, and of LLVM's
//! scheduling model for CDNA 4.

use super::facts::{Operands, Written, number};
use wavetap_core::bits::bits;
use wavetap_core::{Generation, Target};

pub(super) fn is_matrix(mnemonic: &str) -> bool {
    ["v_mfma_", "v_smfmac_", "v_wmma_", "v_swmmac_"].iter().any(|it| mnemonic.starts_with(it))
        && !mnemonic.contains("_ld_scale")
}

pub(super) fn cycles(instruction: Written) -> Option<u16> {
    let name = instruction.mnemonic;
    match instruction.generation {
        Generation::Gfx9 => mfma(instruction),
        Generation::Gfx11 => Some(if name.ends_with("iu4") { 16 } else { 32 }),
        Generation::Gfx12 => Some(if name.ends_with("f16") { 16 } else { 8 }),
        Generation::Gfx10 | Generation::Gfx1250 => None,
    }
}

fn mfma(Written { target, mnemonic: name, operands, .. }: Written) -> Option<u16> {
    let (rows, depth_and_input) = [(4, "_4x4x"), (16, "_16x16x"), (32, "_32x32x")]
        .into_iter()
        .find_map(|(rows, shape)| Some((rows, name.split_once(shape)?.1)))?;
    let input = depth_and_input.trim_start_matches(|letter: char| letter.is_ascii_digit());
    let is_slow = match (rows, input) {
        (4, _) => return Some(if input.ends_with("f64") { 16 } else { 8 }),
        (_, "_f64") => return Some(if target? == Target::Gfx950 { 64 } else { 32 }),
        (_, "_f8f6f4") => has_byte_inputs(operands)?,
        // CDNA 2's names have nothing between the shape and the input.
        _ => !input.starts_with('_') || input == "_f32" || input.starts_with("_2b_") || input.starts_with("_4b_"),
    };
    Some(if is_slow { 2 * rows } else { rows })
}

/// Whether either input has eight bits, and not six or four.
fn has_byte_inputs(operands: Operands) -> Option<bool> {
    let formats = match operands {
        Operands::Bits(word) => [bits(8, 10).get(word), bits(61, 63).get(word)],
        Operands::Text("") => return None,
        Operands::Text(text) => {
            ["cbsz:", "blgp:"].map(|it| text.split_once(it).and_then(|it| number(it.1)).unwrap_or(0))
        }
    };
    Some(formats.iter().any(|&format| format < 2))
}
