//! An amount over time, in bounded memory.

use serde::Serialize;

/// Amounts in steps of equal length. When time outgrows it, neighbours are joined.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Series {
    /// The cycle at which the first step begins.
    pub start: i64,
    /// The cycles of each step.
    pub step: i64,
    /// The amount in each.
    pub values: Vec<f64>,
    /// The cycle at which the last step ends, which may be early.
    pub end: i64,
}

/// The most steps in a series.
const STEPS: usize = 512;

impl Series {
    /// Adds an amount at one moment.
    #[inline]
    pub(crate) fn add(&mut self, time: i64, amount: f64) {
        let at = self.reach(time);
        self.values[at] += amount;
    }

    /// Adds `level` for each cycle in a span.
    #[inline]
    pub(crate) fn spread(&mut self, from: i64, until: i64, level: f64) {
        if from < until {
            self.reach(from);
            let last = self.reach(until - 1);
            for at in self.reach(from)..=last {
                let start = self.start + self.step * at as i64;
                self.values[at] += level * (until.min(start + self.step) - from.max(start)).max(0) as f64;
            }
        }
    }

    #[inline]
    fn reach(&mut self, time: i64) -> usize {
        if self.values.is_empty() {
            (self.start, self.step, self.end) = (time, 1, time);
        }
        self.end = self.end.max(time + 1);
        loop {
            match ((time - self.start).max(0) >> self.step.trailing_zeros()) as usize {
                at if at < self.values.len() => return at,
                at @ ..STEPS => self.values.resize(at + 1, 0.0),
                _ => *self = self.joined(2),
            }
        }
    }

    fn joined(&self, count: usize) -> Self {
        let values = self.values.chunks(count).map(|it| it.iter().sum()).collect();
        Self { step: self.step * count as i64, values, ..*self }
    }

    /// The same amounts in at most this many steps.
    pub fn within(&self, steps: usize) -> Self {
        self.joined(self.values.len().div_ceil(steps).max(1))
    }

    /// What `figure` makes of each step's amount for each cycle, to three decimals.
    pub fn rates(&self, figure: impl Fn(f64) -> f64) -> Self {
        let cycles = |at: usize| self.step.min(self.end - self.start - self.step * at as i64).max(1) as f64;
        let values =
            self.values.iter().enumerate().map(|(at, amount)| (figure(amount / cycles(at)) * 1e3).round() / 1e3);
        Self { values: values.collect(), ..*self }
    }
}
