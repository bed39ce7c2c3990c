//! The cycles in which a SIMD is busy, one bit each. Only pages with a busy cycle exist.

use std::collections::BTreeMap;

const WORDS: usize = 32;
/// The cycles in a page.
pub const PAGE: i64 = 64 * WORDS as i64;

type Page = [u64; WORDS];

/// The pages that may still change, by their first cycles.
#[derive(Default)]
pub struct Busy(BTreeMap<i64, Page>);

impl Busy {
    pub fn pages(&self) -> usize {
        self.0.len()
    }

    /// Marks spans, given as their starts and lengths. It is fastest if they come in order.
    #[inline(always)]
    pub fn mark(&mut self, spans: impl Iterator<Item = (i64, i64)>) {
        let (mut unused, mut first) = ([0; WORDS], i64::MIN);
        let mut page = &mut unused;
        for (mut start, mut length) in spans {
            while length > 0 {
                if start & -PAGE != first {
                    first = start & -PAGE;
                    page = self.0.entry(first).or_insert([0; WORDS]);
                }
                let count = length.min(64 - (start & 63));
                page[start as usize / 64 % WORDS] |= u64::MAX >> (64 - count) << (start & 63);
                (start, length) = (start + count, length - count);
            }
        }
    }

    /// Takes out the pages that begin before `time`.
    pub fn settle(&mut self, time: i64) -> Vec<Counted> {
        let (later, mut before) = (self.0.split_off(&time), 0);
        let mut count = |word: u64| {
            before += i64::from(word.count_ones());
            (word, before)
        };
        let pages = std::mem::replace(&mut self.0, later).into_iter();
        let mut counted = Vec::from_iter(pages.map(|(first, page)| Counted { first, words: page.map(&mut count) }));
        counted.push(Counted { first: i64::MAX - PAGE, words: [(0, before); WORDS] });
        counted
    }
}

/// A page that is final. Each word has the number of busy cycles up to its end.
pub struct Counted {
    first: i64,
    words: [(u64, i64); WORDS],
}

/// The busy cycles before `time`. Pages that end before it are dropped, so times must come in order.
#[inline(always)]
pub fn before(pages: &mut &[Counted], time: i64) -> i64 {
    while pages[0].first + PAGE <= time {
        *pages = &pages[1..];
    }
    let cycle = (time - pages[0].first).max(0) as usize;
    let (word, up_to_its_end) = pages[0].words[cycle / 64 % WORDS];
    up_to_its_end - i64::from((word >> (cycle % 64)).count_ones())
}
