//! gfx1250's vector token has no room for a slot. It names one of the waves that last used the vector unit.

use crate::bits::{Field, bits};
use zerocopy::FromZeros;

/// The code in gfx1250's vector token.
pub const VECTOR_CODE: Field = bits(4, 7);

/// The five slots that last issued a vector instruction, the latest first. Each is stored plus one.
#[derive(Clone, Copy, Debug, Default, FromZeros)]
pub struct Recent([u8; 5]);

impl Recent {
    /// The position in this list that a vector token's code names, and the token's delta.
    pub const fn meaning(code: u8) -> (usize, u8) {
        let (position, delta) = match code & 15 {
            code @ ..12 => (code >> 2, code & 3),
            code => ((code >> 1).wrapping_sub(3), code & 1),
        };
        (position as usize, delta.wrapping_add(1))
    }

    /// The slot that a vector token with this code means. It is beyond every slot if too few waves have issued.
    #[inline(always)]
    pub fn slot(&self, code: u8) -> u8 {
        self.0.get(Self::meaning(code).0).map_or(0, |&slot| slot).wrapping_sub(1)
    }

    /// A slot has had an instruction token with this operation code.
    #[inline(always)]
    pub fn note_operation(&mut self, slot: u8, code: u8) {
        if (10..=14).contains(&code) {
            self.note(slot);
        }
    }

    /// A slot has had a vector token.
    #[inline(always)]
    pub fn note(&mut self, slot: u8) {
        let (first, mut moved) = (slot.wrapping_add(1), slot.wrapping_add(1));
        for place in &mut self.0 {
            moved = core::mem::replace(place, moved);
            if moved == first && first != 0 {
                break;
            }
        }
    }
}
