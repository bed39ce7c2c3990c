//! Streamed counters, shader data and the clock, over time.

use super::stream::bounded;
use super::{Analysis, Series};
use wavetap_core::sqtt::Record;

/// The analysis of what a trace carries besides waves.
#[derive(Clone, Debug, Default)]
pub struct Signals {
    /// Each streamed counter's counts, over all CUs of the engine.
    pub counters: [Series; 8],
    /// The number of `s_ttracedata` values.
    pub shader_data: Series,
    /// The real-time clock.
    pub clock: Clock,
}

/// The most readings that are kept. Beyond it, every second is dropped.
const READINGS: usize = 4096;

/// How cycles relate to real time.
#[derive(Clone, Debug, Default)]
pub struct Clock {
    hertz: u64,
    /// Cycles and ticks, both rising. The last is always the latest.
    readings: Vec<(i64, u64)>,
    /// The least cycles between readings that are kept.
    gap: i64,
}

impl Clock {
    fn read(&mut self, time: i64, ticks: u64) {
        match self.readings[..] {
            [.., last] if time <= last.0 || ticks <= last.1 => return,
            [.., before, last] if last.0 - before.0 < self.gap => _ = self.readings.pop(),
            _ => {}
        }
        self.readings.push((time, ticks));
        if self.readings.len() > READINGS {
            self.gap = 2 * (time - self.readings[0].0) / READINGS as i64;
            self.readings = self.readings.iter().copied().step_by(2).collect();
        }
    }

    /// Whether the trace has two readings and their frequency.
    pub fn is_known(&self) -> bool {
        self.hertz > 0 && self.readings.len() >= 2
    }

    /// The real time of a cycle, in nanoseconds from the clock's zero. Between readings, the rate is taken as even.
    pub fn nanoseconds(&self, time: i64) -> Option<i64> {
        let next = self
            .readings
            .partition_point(|it| it.0 <= time)
            .clamp(1, self.is_known().then(|| self.readings.len() - 1)?);
        let ((start, ticks), (end, later)) = (self.readings[next - 1], self.readings[next]);
        let [from, until] = [ticks, later].map(|it| (u128::from(it) * 1_000_000_000 / u128::from(self.hertz)) as i64);
        let part = time.wrapping_sub(start) as f64 / (end - start) as f64;
        Some(from.wrapping_add((until.wrapping_sub(from) as f64 * part) as i64))
    }

    /// The shader clock's rate in MHz, in at most this many steps.
    pub fn megahertz(&self, steps: usize) -> Option<Series> {
        let mut ticks = self.is_known().then(Series::default)?;
        for &[(start, earlier), (end, later)] in self.readings.array_windows() {
            ticks.spread(start, end, (later - earlier) as f64 / (end - start) as f64);
        }
        Some(ticks.within(steps).rates(|ticks_per_cycle| self.hertz as f64 / ticks_per_cycle / 1e6))
    }
}

impl Analysis for Signals {
    #[inline]
    fn record(&mut self, record: &Record) {
        match *record {
            Record::Counters(it) => {
                let bank = self.counters.iter_mut().skip(4 * usize::from(it.bank));
                bank.zip(it.values).for_each(|(series, count)| series.add(bounded(it.time), count.into()));
            }
            Record::ShaderData(it) => self.shader_data.add(bounded(it.time), 1.0),
            Record::Realtime(it) => self.clock.read(bounded(it.time), it.ticks),
            Record::RealtimeFrequency(hertz) => self.clock.hertz = hertz,
            _ => {}
        }
    }
}
