//! Single tokens, with the time tokens that they need before them.

use super::Encoder;
use crate::sqtt::token::gfx9::{self, TICK};
use crate::sqtt::token::rdna::{self, Format};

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
        let left = self.catch_up(self.format().find(kind).map_or(0, |layout| layout.delta.max()));
        self.put_rdna(kind, left, fields);
        self
    }

    /// Writes gfx1250's vector token, if one can name this slot at this time.
    pub(super) fn recent_vector(&mut self, slot: u8) -> Option<()> {
        let delta = |code| i64::from(rdna::Recent::meaning(code).1);
        let code = (0..16).rfind(|&code| self.recent.slot(code) == slot && self.written + delta(code) <= self.now)?;
        self.written += delta(code);
        self.recent.note(slot);
        self.rdna(rdna::Kind::Vector, rdna::VECTOR_CODE.put(code.into()));
        Some(())
    }

    /// Writes time tokens until no more than `room` cycles are left for the next token, and returns those.
    fn catch_up(&mut self, room: u64) -> u64 {
        let (format, stamp) = (self.format(), self.format().timestamp);
        let bias = format.find(rdna::Kind::Time).map_or(0, |layout| layout.bias.into());
        let mut cycles = (self.now - self.written).0 as u64;
        self.written = self.now;
        while cycles > room {
            let step = cycles.min(u32::MAX.into());
            match (step.wrapping_sub(bias), format.find(rdna::Kind::LongTime)) {
                (short @ ..16, _) => self.put_rdna(rdna::Kind::Time, short, 0),
                (_, Some(long)) if step <= long.delta.max() => self.put_rdna(long.kind, step, 0),
                _ => self.put_rdna(
                    rdna::Kind::Timestamp,
                    0,
                    stamp.code.put(stamp.is_delta.into()) | stamp.value.put(step),
                ),
            }
            cycles = cycles.wrapping_sub(step);
        }
        cycles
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
