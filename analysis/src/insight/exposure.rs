//! Exposed cycles: those in which a SIMD has waves and is not busy. Its waves share each of them equally.
//!
//! Think of a level that rises by 1/N in each such cycle with N waves. An instruction is charged what the level rose
//! while its wave was at it. The level is known up to the time that the SIMD's slowest wave has been delivered to.

use super::busy::{Busy, Counted, PAGE};
use super::stream::bounded;
use super::{Analysis, Batch, LineId, Lines};
use crate::code::Role;
use serde::Serialize;
use std::ops::AddAssign;
use wavetap_core::Generation;
use wavetap_core::sqtt::token::gfx9::TICK;
use wavetap_core::sqtt::{Category, Instruction, Pc, Wave};

/// The time of some SIMDs, in cycles. The last three add up to the first.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub struct SimdTime {
    /// For each SIMD that ran a traced wave, the time from its trace's first wave's start to the last one's end.
    pub total: i64,
    /// An instruction was in its issue slot, or in the matrix unit.
    pub busy: i64,
    /// There were waves, and all were held.
    pub exposed: i64,
    /// There was no wave.
    pub empty: i64,
}

impl AddAssign for SimdTime {
    fn add_assign(&mut self, it: Self) {
        (self.total, self.busy) = (self.total + it.total, self.busy + it.busy);
        (self.exposed, self.empty) = (self.exposed + it.exposed, self.empty + it.empty);
    }
}

/// What [`Exposure`] found.
#[derive(Clone, Debug, Default)]
pub struct Exposed {
    /// Where the SIMDs' time went.
    pub time: SimdTime,
    /// The exposed cycles of each instruction that has any. Those with no address are at [`Pc::NONE`].
    pub by_pc: Vec<(Pc, i64)>,
    /// The same by [`Category`].
    pub by_category: [i64; 16],
}

/// The analysis of exposed cycles.
#[derive(Default)]
pub struct Exposure {
    simds: [Simd; 4],
    charges: Charges,
    /// From the first wave's start to the last one's end.
    span: Option<(i64, i64)>,
}

#[derive(Default)]
struct Charges {
    by_line: Vec<Charge>,
    by_category: [f64; 16],
}

/// A line's cycles. Its category seldom changes, so they are added to that only when it does, and at the end.
#[derive(Clone, Copy, Default)]
struct Charge {
    cycles: f64,
    filed: f64,
    category: u8,
}

impl Charges {
    #[inline(always)]
    fn add(&mut self, hold: &Hold, cycles: f64) {
        if let Some(charge) = self.by_line.get_mut(hold.line as usize) {
            if charge.category != hold.category as u8 {
                charge.file(&mut self.by_category, hold.category);
            }
            charge.cycles += cycles;
        }
    }
}

impl Charge {
    fn file(&mut self, by_category: &mut [f64; 16], next: Category) {
        by_category[usize::from(self.category)] += self.cycles - self.filed;
        (self.filed, self.category) = (self.cycles, next as u8);
    }
}

/// A wave was at an instruction until this time.
#[derive(Clone, Copy)]
struct Hold {
    until: i64,
    line: LineId,
    category: Category,
}

#[derive(Default)]
struct Slot {
    holds: Vec<Hold>,
    /// The level at the end of the last hold that was charged.
    level: f64,
    /// While it has a wave: a time before which that issues nothing more, and its last instruction.
    running: Option<(i64, Hold)>,
}

#[derive(Default)]
struct Simd {
    slots: Vec<Slot>,
    busy: Busy,
    /// Waves' starts and ends.
    changes: Vec<(i64, i8)>,
    /// All before this time is counted and charged. The next three fields are as they were then.
    settled: i64,
    waves: i64,
    level: f64,
    time: SimdTime,
    /// How many more holds it takes until settling is worth another try.
    credit: usize,
}

/// From `start` on, the level is `base` plus `slope` for each cycle that was not busy.
struct Segment {
    start: i64,
    base: f64,
    slope: f64,
}

/// The hold before a wave's start, when the slot has no share.
const VACANT: LineId = LineId::MAX;

/// For each category, the longest that an issue keeps the SIMD busy.
const fn longest_slots(usual: i64, message: i64) -> [i64; 16] {
    let mut slots = [usual; 16];
    (slots[Category::Context as usize], slots[Category::Message as usize]) = (0, message);
    slots
}

const GFX9_SLOTS: [i64; 16] = longest_slots(TICK, TICK);
/// A barrier and the program's end last until they are released.
const RDNA_SLOTS: [i64; 16] = longest_slots(PAGE, 1);

impl Analysis for Exposure {
    fn begin(&mut self, wave: &Wave, time: i64) {
        let (simd, slot) = (&mut self.simds[usize::from(wave.place.simd) % 4], usize::from(wave.place.slot));
        let hold = Hold { until: time.max(simd.settled), line: 0, category: Category::None };
        simd.slots.resize_with(simd.slots.len().max(slot + 1), Slot::default);
        simd.slots[slot].holds.push(Hold { line: VACANT, ..hold });
        simd.slots[slot].running = Some((hold.until, hold));
        simd.changes.push((hold.until, 1));
        self.span = Some(self.span.map_or((time, time), |(start, end)| (start.min(time), end)));
        simd.spend(4, &mut self.charges);
    }

    #[inline(never)]
    fn batch(&mut self, batch: &Batch) {
        let simd = &mut self.simds[usize::from(batch.wave.place.simd) % 4];
        let Slot { holds, running: Some((frontier, last)), .. } = &mut simd.slots[usize::from(batch.wave.place.slot)]
        else {
            return;
        };
        let (floor, issued) = (*frontier, |it: &Instruction| it.time + it.stall);
        let longest = if batch.lines.generation == Generation::Gfx9 { &GFX9_SLOTS } else { &RDNA_SLOTS };
        let slot = |it: &Instruction| (issued(it), (it.duration - it.stall).0.min(longest[it.category as usize % 16]));
        simd.busy.mark(floor, batch.instructions.iter().map(slot));
        simd.busy.mark(
            floor,
            batch.notable().filter_map(|(at, _, role)| match (role, &batch.instructions[at]) {
                (&Role::Matrix(Some(cycles)), it) if it.category == Category::Valu => Some((issued(it), cycles.into())),
                _ => None,
            }),
        );
        let steps = batch.steps.iter().zip(batch.instructions);
        holds.extend(steps.map(|(step, it)| Hold {
            until: step.until.max(floor),
            line: step.line,
            category: it.category,
        }));
        *last = holds[holds.len() - 1];
        *frontier = bounded(batch.instructions[batch.steps.len() - 1].time).clamp(floor, last.until);
        self.charges.by_line.resize(batch.lines.count(), Charge::default());
        simd.spend(batch.steps.len(), &mut self.charges);
    }

    fn end(&mut self, wave: &Wave, time: i64) {
        let simd = &mut self.simds[usize::from(wave.place.simd) % 4];
        let slot = &mut simd.slots[usize::from(wave.place.slot)];
        if let Some((_, last)) = slot.running.take() {
            let until = time.max(last.until);
            slot.holds.push(Hold { until, ..last });
            simd.changes.push((until, -1));
            self.span = self.span.map(|(start, end)| (start, end.max(until)));
        }
    }
}

impl Simd {
    fn spend(&mut self, holds: usize, charges: &mut Charges) {
        self.credit = self.credit.saturating_sub(holds);
        if self.credit == 0 {
            let frontier = self.slots.iter().filter_map(|slot| Some(slot.running?.0)).min();
            if let Some(until) = frontier.map(|time| time & -PAGE).filter(|&until| until > self.settled) {
                self.settle(until, charges);
            }
            // What could not be settled is handled again, so the wait grows with it.
            self.credit =
                2048 + (self.slots.iter().map(|slot| slot.holds.len()).sum::<usize>() + self.busy.pages()) / 2;
        }
    }

    fn settle(&mut self, until: i64, charges: &mut Charges) {
        let (pages, from) = (self.busy.settle(until), self.settled);
        let segments = self.segments(until, &pages);
        charges.by_line.resize(charges.by_line.len().max(1), Charge::default());
        for slot in &mut self.slots {
            let (mut pages, mut segments) = (&pages[..], &segments[..]);
            let due = slot.holds.partition_point(|it| it.until <= until);
            let mut holds = &slot.holds[..due];
            while let [first, ..] = holds {
                while segments.get(1).is_some_and(|next| next.start <= first.until) {
                    segments = &segments[1..];
                }
                let (page, Segment { base, slope, .. }) = (Counted::find(&mut pages, first.until), &segments[0]);
                let (end, mut former) =
                    (segments.get(1).map_or(page.end(), |next| next.start.min(page.end())), slot.level);
                while let [hold, later @ ..] = holds
                    && hold.until < end
                {
                    let level = base + slope * (hold.until - from - page.before(hold.until)) as f64;
                    charges.add(hold, level - former);
                    (former, holds) = (level, later);
                }
                slot.level = former;
            }
            slot.holds.drain(..due);
        }
    }

    /// Counts the time up to `until`, and gives the level in it.
    fn segments(&mut self, until: i64, mut pages: &[Counted]) -> Vec<Segment> {
        self.changes.sort_by_key(|change| change.0);
        let changes = self.changes.drain(..self.changes.partition_point(|change| change.0 <= until));
        let (mut segments, mut start, mut free) = (Vec::new(), self.settled, 0);
        for (end, change) in changes.chain([(until, 0)]) {
            let slope = if self.waves > 0 { 1.0 / self.waves as f64 } else { 0.0 };
            segments.push(Segment { start, base: self.level - slope * free as f64, slope });
            let more = end - self.settled - Counted::find(&mut pages, end).before(end) - free;
            self.time.busy += end - start - more;
            self.time.exposed += if self.waves > 0 { more } else { 0 };
            (self.level, self.waves) = (self.level + slope * more as f64, self.waves + i64::from(change));
            (start, free) = (end, free + more);
        }
        self.settled = until;
        segments
    }
}

/// Whole numbers whose sum is that of the charges.
fn rounded(charges: impl IntoIterator<Item = f64>) -> impl Iterator<Item = i64> {
    charges.into_iter().scan(0.0, |sum: &mut f64, charge| {
        let former = std::mem::replace(sum, *sum + charge.max(0.0));
        Some(sum.round() as i64 - former.round() as i64)
    })
}

impl Exposure {
    /// Ends the trace.
    pub fn finish(mut self, lines: &Lines) -> Exposed {
        let ((start, end), mut exposed) = (self.span.unwrap_or_default(), Exposed::default());
        for simd in self.simds.iter_mut().filter(|simd| !simd.slots.is_empty()) {
            simd.settle(end.max(simd.settled), &mut self.charges);
            let total = end - start;
            exposed.time += SimdTime { total, empty: total - simd.time.busy - simd.time.exposed, ..simd.time };
        }
        self.charges.by_line.iter_mut().for_each(|it| it.file(&mut self.charges.by_category, Category::None));
        exposed.by_pc = (0..)
            .zip(rounded(self.charges.by_line.iter().map(|it| it.cycles)))
            .filter(|it| it.1 != 0)
            .map(|(line, it)| (lines.pc(line), it))
            .collect();
        exposed.by_category.iter_mut().zip(rounded(self.charges.by_category)).for_each(|(sum, it)| *sum = it);
        exposed
    }
}
