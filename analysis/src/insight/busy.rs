//! The cycles in which a SIMD is busy, one bit each. Only pages with a busy cycle exist.

use super::stream::bounded;
use rustc_hash::FxHashMap;
use wavetap_core::Cycles;

const WORDS: usize = 32;
/// The cycles in a page.
pub const PAGE: i64 = 64 * WORDS as i64;

type Page = [u64; WORDS];

/// The pages that may still change, by their first cycles.
#[derive(Default)]
pub struct Busy(FxHashMap<i64, Box<Page>>);

impl Busy {
    pub fn pages(&self) -> usize {
        self.0.len()
    }

    /// Marks spans, given as their starts and lengths. One that starts before `floor` is moved there.
    /// It is fastest if they come in order.
    #[inline(always)]
    pub fn mark(&mut self, floor: i64, spans: impl Iterator<Item = (Cycles, i64)>) {
        // The part of `page` that may be marked.
        let (mut from, mut room) = (Cycles::ZERO, 0);
        let mut page = &mut [0; WORDS];
        for (start, length) in spans {
            if ((start - from).0 as u64) < room && (length.wrapping_sub(1) as u64) < 64 - start.0 as u64 % 64 {
                set(page, start.0, length);
                continue;
            }
            let (mut start, mut length) = (bounded(start).max(floor), length);
            while length > 0 {
                if (start - from.0) as u64 >= room {
                    page = self.0.entry(start & -PAGE).or_default();
                    from = Cycles(floor.max(start & -PAGE));
                    room = (PAGE - from.0 % PAGE) as u64;
                }
                let count = length.min(64 - (start & 63));
                set(page, start, count);
                (start, length) = (start + count, length - count);
            }
        }
    }

    /// Takes out the pages that begin before `time`.
    pub fn settle(&mut self, time: i64) -> Vec<Counted> {
        let (mut due, mut all) = (Vec::from_iter(self.0.extract_if(|&first, _| first < time)), 0);
        due.sort_unstable_by_key(|page| page.0);
        self.0.shrink_to(2 * self.0.len() + 64);
        let count = |(first, words): (i64, Box<Page>)| {
            let (earlier, mut sum) = (all, 0);
            let sums = words.map(|word| {
                sum += word.count_ones() as u16;
                sum
            });
            all += i64::from(sum);
            Counted { first, earlier, words, sums }
        };
        let last = (i64::MAX - PAGE, Box::default());
        due.into_iter().chain([last]).map(count).collect()
    }
}

/// Marks one or more cycles that share a word.
#[inline(always)]
fn set(page: &mut Page, start: i64, count: i64) {
    page[start as usize / 64 % WORDS] |= u64::MAX >> (64 - count) << (start & 63);
}

/// A page that is final.
pub struct Counted {
    first: i64,
    /// The busy cycles of the pages before it.
    earlier: i64,
    words: Box<Page>,
    /// Its own, up to the end of each word.
    sums: [u16; WORDS],
}

impl Counted {
    /// The first page that ends after `time`. Those before it are dropped, so times must come in order.
    pub fn find<'a>(pages: &mut &'a [Self], time: i64) -> &'a Self {
        while pages[0].end() <= time {
            *pages = &pages[1..];
        }
        &pages[0]
    }

    pub fn end(&self) -> i64 {
        self.first + PAGE
    }

    /// All busy cycles before a time that [`Self::find`] gives this page for.
    #[inline(always)]
    pub fn before(&self, time: i64) -> i64 {
        let cycle = (time - self.first).max(0) as usize;
        let (word, up_to_its_end) = (self.words[cycle / 64 % WORDS], self.sums[cycle / 64 % WORDS]);
        self.earlier + i64::from(up_to_its_end) - i64::from((word >> (cycle % 64)).count_ones())
    }
}
