//! The decoder's stream, with what all analyses need worked out once.

use super::{LineId, Lines};
use crate::code::{Program, Role};
use wavetap_core::Cycles;
use wavetap_core::sqtt::event::SLOTS;
use wavetap_core::sqtt::{Instruction, Record, RecordSink, Sink, Site, Wave};

/// Takes a trace's records and waves. Times are cycles, and never run backwards within a [`Wave::index`].
#[allow(unused_variables)]
pub trait Analysis {
    /// Takes a record.
    fn record(&mut self, record: &Record) {}

    /// A wave begins.
    fn begin(&mut self, wave: &Wave, time: i64) {}

    /// Takes a wave's next instructions.
    fn batch(&mut self, batch: &Batch) {}

    /// A wave ends.
    fn end(&mut self, wave: &Wave, time: i64) {}
}

/// Some instructions of one wave.
pub struct Batch<'a> {
    /// The wave.
    pub wave: &'a Wave,
    /// How many of its instructions came before these.
    pub first: u64,
    /// The instructions. There is at least one.
    pub instructions: &'a [Instruction],
    /// One for each of them.
    pub steps: &'a [Step],
    /// What their lines stand for.
    pub lines: &'a Lines<'a>,
    notable: &'a [u32],
}

/// The time that a wave spent at one instruction. A wave's steps follow one another with no gap.
#[derive(Clone, Copy, Debug, Default)]
pub struct Step {
    /// The instruction.
    pub line: LineId,
    /// When all before it were over.
    pub from: i64,
    /// When it was over too.
    pub until: i64,
}

impl Batch<'_> {
    /// The instructions that are not plain: their positions, steps and roles.
    pub fn notable(&self) -> impl Iterator<Item = (usize, &Step, &Role)> {
        self.notable.iter().map(|&at| at as usize).map(|at| (at, &self.steps[at], self.lines.role(self.steps[at].line)))
    }
}

/// A damaged trace can hold any time. This limit is days of cycles, and keeps sums from overflowing.
const LATEST: i64 = 1 << 48;

#[inline(always)]
pub(super) fn bounded(time: Cycles) -> i64 {
    time.0.clamp(0, LATEST)
}

/// The sink that feeds an analysis.
pub struct Analysing<'a, A> {
    /// The analysis.
    pub analysis: A,
    /// The instructions that have run.
    pub lines: Lines<'a>,
    /// For each slot, the time that its wave has reached and the instructions that it has run.
    progress: [(i64, u64); SLOTS],
    steps: Vec<Step>,
    notable: Vec<u32>,
}

impl<'a, A> Analysing<'a, A> {
    /// For one trace of this program.
    pub fn new(program: &'a Program, analysis: A) -> Self {
        Self { analysis, lines: Lines::new(program), progress: [(0, 0); SLOTS], steps: Vec::new(), notable: Vec::new() }
    }
}

impl<A: Analysis> RecordSink for Analysing<'_, A> {
    #[inline(always)]
    fn record(&mut self, record: Record) {
        if let Record::Header(header) = record {
            self.lines.generation = header.generation;
        }
        self.analysis.record(&record);
    }
}

impl<A: Analysis> Sink for Analysing<'_, A> {
    fn begin(&mut self, wave: &Wave) {
        let time = self.progress[wave.index].0.max(bounded(wave.begin));
        self.progress[wave.index] = (time, 0);
        self.analysis.begin(wave, time);
    }

    fn instructions(&mut self, wave: &Wave, instructions: &[Instruction], sites: &[Site]) {
        let ((mut time, first), length, mut count) = (self.progress[wave.index], instructions.len(), 0);
        if length > self.steps.len() {
            self.steps.resize(length, Step::default());
            self.notable.resize(length, 0);
        }
        let (steps, notable) = (&mut self.steps[..length], &mut self.notable[..length]);
        for ((instruction, step), at) in instructions.iter().zip(&mut *steps).zip(0..) {
            let (line, is_notable) = self.lines.find(instruction.site, sites);
            *step = Step { line, from: time, until: instruction.end().0.min(LATEST).max(time) };
            (time, notable[count]) = (step.until, at);
            count += usize::from(is_notable);
        }
        self.progress[wave.index] = (time, first + length as u64);
        if length > 0 {
            self.analysis.batch(&Batch {
                wave,
                first,
                instructions,
                steps,
                lines: &self.lines,
                notable: &notable[..count],
            });
        }
    }

    fn end(&mut self, wave: &Wave, _: &[Site]) {
        let time = &mut self.progress[wave.index].0;
        *time = bounded(wave.end).max(*time);
        self.analysis.end(wave, *time);
    }
}
