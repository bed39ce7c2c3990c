//! gfx9 has no token for the real-time clock, so the profiler copies it through a user-data register.

use super::markers::{Trust, heading};
use crate::Cycles;
use crate::sqtt::{Realtime, Record, RecordSink};
use crate::window::Window;
use zerocopy::FromZeros;

pub(crate) const REGISTER: u16 = 0xc343;

#[derive(FromZeros)]
pub(super) struct Clock {
    /// How many words of the current packet are still to come.
    remaining: u32,
    is_reading: bool,
    /// The low half at some earlier moment, the high half at that moment, and the low half now.
    earlier: u32,
    high: u32,
    low: u32,
    /// Readings that came before it was known whose data the register holds.
    doubtful: Window<Realtime, 8>,
}

impl Clock {
    pub fn write(&mut self, time: Cycles, word: u32, trust: Trust, sink: &mut impl RecordSink) {
        let Some(remaining) = self.remaining.checked_sub(1) else { return self.heading(word.into()) };
        self.remaining = remaining;
        match (self.is_reading, remaining) {
            (true, 2) => self.earlier = word,
            (true, 1) => self.high = word,
            (true, 0) => {
                self.low = word;
                self.high = self.high.wrapping_add((self.low < self.earlier).into());
                self.doubtful.push(Realtime { time, ticks: u64::from(self.high) << 32 | u64::from(self.low) });
                if trust != Trust::Unknown {
                    self.confirm(sink);
                }
            }
            _ => {}
        }
    }

    fn heading(&mut self, word: u64) {
        let usual = match heading::OPCODE.get(word) {
            heading::CLOCK => 3,
            heading::SHORT_CLOCK => {
                self.earlier = self.low;
                1
            }
            _ => 0,
        };
        self.is_reading = usual != 0;
        self.remaining = Some(heading::VALUE.get(word) as u32).filter(|&count| count != 0).unwrap_or(usual);
    }

    /// Delivers the readings so far.
    pub fn confirm(&mut self, sink: &mut impl RecordSink) {
        self.doubtful.iter().for_each(|&reading| sink.record(Record::Realtime(reading)));
        self.doubtful.clear();
    }
}
