//! The waves on every CU of a shader engine, over time.

use super::stream::bounded;
use super::{Analysis, Series};
use crate::totals::Taken;
use std::collections::BTreeMap;
use wavetap_core::sqtt::{Dispatch, Pc, Record, Wave};

/// What [`Occupancy`] found.
#[derive(Clone, Debug, Default)]
pub struct Residence {
    /// The cycles that waves were resident for, from the first start to the last end.
    pub over_time: Series,
    /// The cycles at the end in which fewer than half of the most waves were left.
    pub tail: i64,
    /// The last launch of each kernel.
    pub launches: BTreeMap<Pc, Dispatch>,
    /// The cycles of all traced waves.
    pub wave_cycles: i64,
    /// Those of the waves whose starts and ends are both in the trace, and their number.
    pub whole_waves: (i64, u64),
}

/// The analysis of occupancy.
#[derive(Default)]
pub struct Occupancy {
    found: Residence,
    taken: Taken,
    now: i64,
    /// For each number of waves, when there last were more.
    last_above: Vec<i64>,
}

impl Analysis for Occupancy {
    #[inline]
    fn record(&mut self, record: &Record) {
        match record {
            Record::Occupancy(it) => {
                let (time, waves) = (bounded(it.time).max(self.now), self.taken.count());
                if waves > 0 || !self.last_above.is_empty() {
                    self.found.over_time.spread(self.now, time, waves as f64);
                }
                self.now = time;
                self.taken.take(it);
                let fewer = waves.min(self.taken.count());
                self.last_above.resize(self.last_above.len().max(self.taken.count()), 0);
                self.last_above[fewer..waves.max(self.taken.count())].fill(time);
            }
            Record::Dispatch(it) => _ = self.found.launches.insert(it.entry, *it),
            _ => {}
        }
    }

    fn begin(&mut self, _: &Wave, time: i64) {
        self.found.wave_cycles = self.found.wave_cycles.wrapping_sub(time);
    }

    fn end(&mut self, wave: &Wave, time: i64) {
        self.found.wave_cycles = self.found.wave_cycles.wrapping_add(time);
        if wave.is_complete && wave.entry != Pc::NONE {
            let (cycles, count) = &mut self.found.whole_waves;
            (*cycles, *count) = (cycles.saturating_add(bounded(wave.end - wave.begin)), *count + 1);
        }
    }
}

impl Occupancy {
    /// Ends the trace.
    pub fn finish(self) -> Residence {
        let half = self.last_above.len().div_ceil(2).saturating_sub(1);
        let since = self.last_above.get(half).filter(|_| self.taken.count() <= half);
        Residence { tail: since.map_or(0, |since| self.now - since), ..self.found }
    }
}
