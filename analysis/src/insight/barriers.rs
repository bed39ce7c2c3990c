//! Who came last to each barrier. The trace does not name a barrier's waves, but they leave it together.

use super::{Analysis, Batch, LineId, Lines};
use crate::code::Role;
use std::collections::BTreeMap;
use wavetap_core::Generation;
use wavetap_core::sqtt::event::SLOTS;
use wavetap_core::sqtt::token::gfx9;
use wavetap_core::sqtt::{Category, Header, Pc, Place, Record, Wave};

/// The most cycles between the first and the last wave to leave a barrier.
const TOGETHER: i64 = 64;

/// The times that two or more traced waves met at one instruction.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Barrier {
    /// How many they were.
    pub meetings: u64,
    /// The sum of the cycles from the first arrival to the last.
    pub spread: i64,
    /// How often the wave in each place came last.
    pub last: BTreeMap<Place, u64>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Passage {
    workgroup: u8,
    release: i64,
    arrival: i64,
    place: Place,
    line: LineId,
}

/// The analysis of barriers.
pub struct Barriers {
    header: Header,
    /// For each running wave, its workgroup's slot where the trace gives it, and the time that it has reached.
    waves: [Option<(u8, i64)>; SLOTS],
    passages: Vec<Passage>,
    /// The number of passages at which to look for meetings again.
    due: usize,
    by_line: BTreeMap<LineId, Barrier>,
}

impl Default for Barriers {
    fn default() -> Self {
        let header = Header::new(Generation::Gfx9);
        Self { header, waves: [None; SLOTS], passages: Vec::new(), due: 0, by_line: BTreeMap::new() }
    }
}

impl Analysis for Barriers {
    #[inline]
    fn record(&mut self, record: &Record) {
        match *record {
            Record::Header(header) => self.header = header,
            Record::Occupancy(it)
                if self.header.generation == Generation::Gfx9 && it.is_start && it.place.cu == self.header.cu =>
            {
                if let Some(Some((workgroup, _))) =
                    self.waves.get_mut(usize::from(it.place.simd * gfx9::SLOTS + it.place.slot))
                {
                    *workgroup = it.workgroup.unwrap_or(0);
                }
            }
            _ => {}
        }
    }

    fn begin(&mut self, wave: &Wave, time: i64) {
        self.waves[wave.index] = Some((wave.workgroup, time));
    }

    #[inline(never)]
    fn batch(&mut self, batch: &Batch) {
        let Some((workgroup, reached)) = &mut self.waves[batch.wave.index] else { return };
        *reached = batch.steps[batch.steps.len() - 1].until;
        for (at, step, _) in batch.notable().filter(|it| matches!(it.2, Role::Barrier)) {
            // On gfx9 the arrival is a record of its own.
            if self.header.generation != Generation::Gfx9 || batch.instructions[at].category == Category::Immediate {
                let (workgroup, place) = (*workgroup, batch.wave.place);
                self.passages.push(Passage {
                    workgroup,
                    release: step.until,
                    arrival: step.from,
                    place,
                    line: step.line,
                });
            }
        }
        if self.passages.len() > self.due {
            self.meet(self.waves.iter().flatten().map(|it| it.1).min().unwrap_or(0));
            self.due = 256 + 2 * self.passages.len();
        }
    }

    fn end(&mut self, wave: &Wave, _: i64) {
        self.waves[wave.index] = None;
    }
}

impl Barriers {
    /// Counts the meetings that no wave can still join, as every wave has been delivered up to `frontier`.
    fn meet(&mut self, frontier: i64) {
        let mut all = std::mem::take(&mut self.passages);
        all.sort_unstable();
        let mut rest = &all[..];
        while let [first, later @ ..] = rest {
            let is_with = |it: &&Passage| {
                it.workgroup == first.workgroup && it.release <= first.release + TOGETHER && it.arrival < first.release
            };
            let meeting;
            (meeting, rest) = rest.split_at(1 + later.iter().take_while(is_with).count());
            let arrivals = || meeting.iter().map(|it| (it.arrival, it.place));
            if first.release + TOGETHER >= frontier {
                self.passages.extend(meeting);
            } else if let (Some(earliest), Some(last), 2..) = (arrivals().min(), arrivals().max(), meeting.len()) {
                let barrier = self.by_line.entry(first.line).or_default();
                (barrier.meetings, barrier.spread) = (barrier.meetings + 1, barrier.spread + last.0 - earliest.0);
                *barrier.last.entry(last.1).or_default() += 1;
            }
        }
    }

    /// Ends the trace.
    pub fn finish(mut self, lines: &Lines) -> BTreeMap<Pc, Barrier> {
        self.meet(i64::MAX);
        self.by_line.into_iter().map(|(line, barrier)| (lines.pc(line), barrier)).collect()
    }
}
