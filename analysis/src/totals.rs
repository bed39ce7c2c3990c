//! Running totals over one trace, in memory that depends on the code and not on the trace's length.

use serde::Serialize;
use std::collections::{BTreeMap, BTreeSet};
use std::ops::AddAssign;
use wavetap_core::Cycles;
use wavetap_core::sqtt::event::SLOTS;
use wavetap_core::sqtt::{
    Amendment, Category, Cause, Header, Instruction, Loss, Occupancy, Pc, Place, Record, RecordSink, Sink, Site, Wave,
};

/// What some executions cost, in cycles. `docs/figures.md` defines the figures.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Cost {
    /// How many they are.
    pub hits: u64,
    /// The sum of their durations.
    pub latency: i64,
    /// The part of that in which they were held.
    pub stall: i64,
    /// The sum of the gaps before them.
    pub idle: i64,
}

impl AddAssign for Cost {
    #[inline(always)]
    fn add_assign(&mut self, other: Self) {
        self.hits += other.hits;
        self.latency = self.latency.wrapping_add(other.latency);
        self.stall = self.stall.wrapping_add(other.stall);
        self.idle = self.idle.wrapping_add(other.idle);
    }
}

/// The gap before an instruction that has an address. It moves `busy_until` past the instruction.
#[inline(always)]
pub(crate) fn idle(instruction: &Instruction, busy_until: &mut Cycles) -> i64 {
    (instruction.time - std::mem::replace(busy_until, instruction.end().max(*busy_until))).0.max(0)
}

/// The first of some losses that are alike, and their number.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Losses {
    /// The first.
    pub first: Loss,
    /// How many.
    pub count: u64,
}

/// The waves that ran anywhere in a shader engine.
#[derive(Clone, Debug, Default)]
pub struct Residency {
    /// How many started on each CU.
    pub starts: BTreeMap<u8, u64>,
    /// How many started at each entry point.
    pub entries: BTreeMap<Pc, u64>,
    /// The most that ran at once.
    pub peak: u64,
    /// How many had not ended when the trace did.
    pub running: u64,
    taken: Taken,
}

/// The places that have a wave. After a loss, one may start where none was seen to end.
#[derive(Clone, Debug)]
pub(crate) struct Taken([u64; Place::COUNT / 64], usize);

impl Default for Taken {
    fn default() -> Self {
        Self([0; _], 0)
    }
}

impl Taken {
    #[inline]
    pub fn take(&mut self, it: &Occupancy) {
        let (word, bit) = (&mut self.0[it.place.index() / 64], 1 << (it.place.index() % 64));
        self.1 = self.1 + usize::from(it.is_start) - usize::from(*word & bit != 0);
        *word = if it.is_start { *word | bit } else { *word & !bit };
    }

    pub fn count(&self) -> usize {
        self.1
    }
}

impl Residency {
    fn take(&mut self, occupancy: Occupancy) {
        self.taken.take(&occupancy);
        self.running = self.taken.count() as u64;
        if occupancy.is_start {
            *self.starts.entry(occupancy.place.cu).or_default() += 1;
            *self.entries.entry(occupancy.entry).or_default() += 1;
            self.peak = self.peak.max(self.running);
        }
    }
}

/// The most kinds of loss that are told apart in one trace, counting each code object's as its own.
const MAX_LOSS_KINDS: usize = 64;

/// A sink that sums up a trace.
pub struct Totals {
    /// The trace's header.
    pub header: Option<Header>,
    /// The number of traced waves.
    pub waves: u64,
    /// How many of them the trace cuts short.
    pub cut_waves: u64,
    /// How many of them started at each entry point.
    pub entries: BTreeMap<Pc, u64>,
    /// The waves on every CU.
    pub residency: Residency,
    /// The entry points that were launched, whether or not a wave started there.
    pub launched: BTreeSet<Pc>,
    /// The losses.
    pub losses: Vec<Losses>,
    /// The instructions that were amended, by their waves' numbers in order of beginning and their own in the wave.
    pub amended: BTreeMap<(u64, u64), Instruction>,
    /// How many waves have begun, and the number of the one in each slot.
    numbers: (u64, [u64; SLOTS]),
    by_site: Vec<Cost>,
    by_category: [Cost; 16],
    /// For each running wave, the time up to which it has been busy.
    busy_until: [Cycles; SLOTS],
}

impl Default for Totals {
    fn default() -> Self {
        Self {
            header: None,
            waves: 0,
            cut_waves: 0,
            entries: BTreeMap::new(),
            residency: Residency::default(),
            launched: BTreeSet::new(),
            losses: Vec::new(),
            amended: BTreeMap::new(),
            numbers: (0, [0; SLOTS]),
            by_site: Vec::new(),
            by_category: Default::default(),
            busy_until: [Cycles::ZERO; SLOTS],
        }
    }
}

impl Totals {
    /// The cost of all instructions of a category, with or without an address. Its `idle` is zero.
    pub fn category(&self, category: Category) -> Cost {
        self.by_category[category as usize]
    }

    /// The number of instructions.
    pub fn instructions(&self) -> u64 {
        self.by_category.iter().map(|cost| cost.hits).sum()
    }

    /// Takes out the cost of each site that ran. `sites` is the table that the trace was decoded with.
    pub fn take_costs(&mut self, sites: &[Site]) -> Vec<(Pc, Cost)> {
        let costs = sites.iter().map(|site| site.pc).zip(std::mem::take(&mut self.by_site));
        costs.filter(|(_, cost)| cost.hits > 0).collect()
    }

    fn lose(&mut self, loss: Loss) {
        let likeness = |cause: &Cause| (std::mem::discriminant(cause), cause.pc().map(|pc| pc.code_object));
        let is_full = self.losses.len() >= MAX_LOSS_KINDS;
        let (kind, object) = likeness(&loss.cause);
        match self
            .losses
            .iter_mut()
            .find(|it| matches!(likeness(&it.first.cause), (a, b) if a == kind && (b == object || is_full)))
        {
            Some(losses) => losses.count += 1,
            None => self.losses.push(Losses { first: loss, count: 1 }),
        }
    }
}

impl RecordSink for Totals {
    #[inline(always)]
    fn record(&mut self, record: Record) {
        match record {
            Record::Header(header) => self.header = Some(header),
            Record::Occupancy(occupancy) => self.residency.take(occupancy),
            Record::Dispatch(dispatch) => _ = self.launched.insert(dispatch.entry),
            Record::Loss(loss) => self.lose(loss),
            _ => {}
        }
    }
}

impl Sink for Totals {
    fn begin(&mut self, wave: &Wave) {
        self.busy_until[wave.index] = wave.begin;
        (self.numbers.1[wave.index], self.numbers.0) = (self.numbers.0, self.numbers.0 + 1);
    }

    fn instructions(&mut self, wave: &Wave, instructions: &[Instruction], sites: &[Site]) {
        self.by_site.resize(sites.len(), Cost::default());
        let mut busy_until = self.busy_until[wave.index];
        for instruction in instructions {
            let cost = Cost { hits: 1, latency: instruction.duration.0, stall: instruction.stall.0, idle: 0 };
            self.by_category[instruction.category as usize] += cost;
            if let Some(total) = self.by_site.get_mut(instruction.site.index()) {
                *total += Cost { idle: idle(instruction, &mut busy_until), ..cost };
            }
        }
        self.busy_until[wave.index] = busy_until;
    }

    fn amend(&mut self, wave: &Wave, Amendment { index, instruction, added }: Amendment) {
        self.amended.insert((self.numbers.1[wave.index], index), instruction);
        let cost = Cost { latency: added.0, stall: added.0, ..Cost::default() };
        self.by_category[instruction.category as usize] += cost;
        if let Some(total) = self.by_site.get_mut(instruction.site.index()) {
            *total += cost;
            self.busy_until[wave.index] = self.busy_until[wave.index].max(instruction.end());
        }
    }

    fn end(&mut self, wave: &Wave, _: &[Site]) {
        self.waves += 1;
        self.cut_waves += u64::from(wave.is_cut());
        *self.entries.entry(wave.entry).or_default() += 1;
    }
}
