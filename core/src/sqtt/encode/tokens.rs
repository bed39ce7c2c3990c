//! Single tokens, with the time tokens that they need before them.

use super::Encoder;
use crate::sqtt::token::gfx9::{self, TICK};
use crate::sqtt::token::rdna::{self, Format, TIME_BIAS};

impl<W: Extend<u8>> Encoder<W> {
    /// Writes any gfx9 token. `fields` has all of its bits but the kind and the delta.
    pub fn gfx9(&mut self, kind: gfx9::Kind, fields: u64) -> &mut Self {
        let mut ticks = (self.now - self.written).0 as u64 / TICK as u64;
        self.written += (ticks as i64).wrapping_mul(TICK);
        while ticks > kind.delta().max() {
            let step = ticks.min(gfx9::Kind::Misc.delta().max());
            self.put(gfx9::Kind::Misc.delta().put(step), 4);
            ticks = ticks.wrapping_sub(step);
        }
        self.put(kind as u64 | kind.delta().put(ticks) | fields, (kind.size() as u8) << 1);
        self
    }

    /// Writes any RDNA token that the generation has. `fields` has all of its bits but the prefix and the delta.
    pub fn rdna(&mut self, kind: rdna::Kind, fields: u64) -> &mut Self {
        let (format, stamp) = (self.format(), self.format().timestamp);
        let room = format.find(kind).map_or(0, |layout| layout.delta.max());
        let mut cycles = (self.now - self.written).0 as u64;
        self.written = self.now;
        while cycles > room {
            let short = cycles.checked_sub(TIME_BIAS as u64).filter(|&short| short < 16);
            let step = cycles.min(u32::MAX.into());
            match short {
                Some(short) => self.put_rdna(rdna::Kind::Time, short, 0),
                None => self.put_rdna(
                    rdna::Kind::Timestamp,
                    0,
                    stamp.code.put(stamp.is_delta.into()) | stamp.value.put(step),
                ),
            }
            cycles = cycles.wrapping_sub(step);
        }
        self.put_rdna(kind, cycles, fields);
        self
    }

    fn put_rdna(&mut self, kind: rdna::Kind, delta: u64, fields: u64) {
        if let Some(layout) = self.format().find(kind) {
            self.put(u64::from(layout.prefix) | layout.delta.put(delta) | fields, layout.nibbles);
        }
    }

    pub(super) fn format(&self) -> &'static Format {
        Format::of(self.header.generation)
    }
}
