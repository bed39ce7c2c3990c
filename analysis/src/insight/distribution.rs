//! Exact quantiles of many whole numbers.

use rustc_hash::FxHashMap;

/// How often each value came. Values that add up to S are fewer than the root of 2S, so it stays small.
#[derive(Clone, Debug, Default)]
pub struct Distribution(FxHashMap<i64, u64>);

impl Distribution {
    #[inline]
    pub(super) fn add(&mut self, value: i64) {
        *self.0.entry(value).or_default() += 1;
    }

    pub(super) fn merge(&mut self, other: &Self) {
        other.0.iter().for_each(|(&value, count)| *self.0.entry(value).or_default() += count);
    }

    /// The number of values.
    pub fn count(&self) -> u64 {
        self.0.values().sum()
    }

    /// For each percentage, the least value that so many do not exceed. It is 0 if there are none.
    pub fn percentiles<const N: usize>(&self, percentages: [u64; N]) -> [i64; N] {
        let (mut values, total, mut sum) = (Vec::from_iter(self.0.iter().map(|(&a, &b)| (a, b))), self.count(), 0);
        values.sort_unstable();
        values.iter_mut().for_each(|(_, count)| (sum, *count) = (sum + *count, sum + *count));
        percentages.map(|it| values.iter().find(|(_, up_to)| up_to * 100 >= total * it).map_or(0, |it| it.0))
    }

    /// The middle value, or the lower of the two.
    pub fn median(&self) -> i64 {
        self.percentiles([50])[0]
    }
}
