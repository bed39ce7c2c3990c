//! Gives events their registers, and their samples their places.

use super::blocks::Registers;
use super::{Block, Dimension, Shape};
use crate::pm4::Gpu;
use crate::{Generation, Target};
use core::fmt;

/// The registers of all blocks of any one GPU.
pub const MAX_REGISTERS: usize = 36;

/// How often a level is added up.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Resolution {
    /// Every fourth cycle.
    Low,
    /// Every cycle.
    High,
}

/// Something that a block can count.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Event {
    /// The block.
    pub block: Block,
    /// Its number there.
    pub number: u16,
    /// Whether it is a level that is summed over time. Only SQ can, and it takes a second register.
    pub accumulate: Option<Resolution>,
}

impl Event {
    /// The GPU's clock, which never stands still while counters work.
    pub const CLOCK: Self = Self { block: Block::Grbm, number: 0, accumulate: None };

    /// Whether this GPU can count it at all.
    pub fn check(self, gpu: &Gpu) -> Result<(), Error> {
        let generation = gpu.target.generation();
        match self {
            Self { block, .. } if block.limit(generation) == 0 => Err(Error::NoSuchBlock(block)),
            Self { block, number, .. } if number > block.last_event() => Err(Error::NoSuchEvent(self)),
            Self { accumulate: Some(_), block, .. } if block != Block::Sq || generation == Generation::Gfx12 => {
                Err(Error::NoAccumulator)
            }
            _ => Ok(()),
        }
    }
}

/// Why events cannot be counted together.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Error {
    /// There are no tables for the GPU.
    UnsupportedGpu,
    /// The GPU lacks this block, or wavetap has no table for it there.
    NoSuchBlock(Block),
    /// The event's number does not fit its block's registers.
    NoSuchEvent(Event),
    /// Only SQ accumulates, and not on gfx12.
    NoAccumulator,
    /// The block has only this many registers.
    TooMany(Block, usize),
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::UnsupportedGpu => crate::pm4::Error::UnsupportedGpu.fmt(f),
            Self::NoSuchBlock(block) => write!(f, "the block {} cannot be counted on this GPU", block.name()),
            Self::NoSuchEvent(Event { block, .. }) => {
                write!(f, "{}'s events go up to {}", block.name(), block.last_event())
            }
            Self::NoAccumulator => f.write_str("only SQ counters can be accumulated, and not on gfx12"),
            Self::TooMany(block, limit) => write!(f, "the block {} counts only {limit} events at once", block.name()),
        }
    }
}

impl core::error::Error for Error {}

/// A register that is in use.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Entry {
    pub event: Event,
    /// The number that is selected. An accumulator has its own, and sums the register before it.
    pub selected: u16,
    pub registers: Registers,
    /// Its samples on one die.
    pub shape: Shape,
}

/// Events that one GPU can count at once.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Set {
    pub(super) gpu: Gpu,
    entries: [Option<Entry>; MAX_REGISTERS],
}

impl Set {
    /// Counts each event in every instance of its block. Duplicates collapse.
    pub fn new(gpu: Gpu, events: impl IntoIterator<Item = Event, IntoIter: Clone>) -> Result<Self, Error> {
        Self::with_instances(gpu, events, |_| None)
    }

    /// The same, where `instances` may give a block another number of instances.
    pub fn with_instances(
        gpu: Gpu,
        events: impl IntoIterator<Item = Event, IntoIter: Clone>,
        instances: impl Fn(Block) -> Option<u8>,
    ) -> Result<Self, Error> {
        gpu.check().map_err(|_| Error::UnsupportedGpu)?;
        let (events, mut set) = (events.into_iter(), Self { gpu, entries: [None; MAX_REGISTERS] });
        if events.clone().any(|event| event.accumulate.is_some()) {
            // In sorted order, a level that is also wanted plain stands right before its sum.
            let after = |last: Option<Event>| events.clone().filter(|&event| Some(event) > last).min();
            core::iter::successors(after(None), |&last| after(Some(last)))
                .try_for_each(|it| set.add(it, &instances))?;
        } else {
            events.into_iter().try_for_each(|event| set.add(event, &instances))?;
        }
        // gfx10's counters can only be read after one of GRBM's.
        if set.generation() == Generation::Gfx10 && set.entries().all(|entry| entry.event.block != Block::Grbm) {
            set.add(Event::CLOCK, &instances)?;
        }
        Ok(set)
    }

    fn add(&mut self, event: Event, instances: &impl Fn(Block) -> Option<u8>) -> Result<(), Error> {
        event.check(&self.gpu)?;
        if self.entries().any(|entry| entry.event == event) {
            return Ok(());
        }
        let Some(resolution) = event.accumulate else { return self.push(event, event.number, instances) };
        let level = Event { accumulate: None, ..event };
        if self.entries().last().is_none_or(|last| last.event != level) {
            self.push(level, level.number, instances)?;
        }
        let sum_of_previous = match (resolution, self.gpu.target) {
            (Resolution::High, Target::Gfx90a) => 185,
            (Resolution::High, Target::Gfx942) => 184,
            (Resolution::High, Target::Gfx950) => 200,
            _ => 1,
        };
        self.push(event, sum_of_previous, instances)
    }

    fn push(&mut self, event: Event, selected: u16, instances: &impl Fn(Block) -> Option<u8>) -> Result<(), Error> {
        let (block, shape) = (event.block, event.block.shape(&self.gpu).with(Dimension::Die, 0));
        let (all, full) = (block.registers(self.generation()), Error::TooMany(block, block.limit(self.generation())));
        let registers = *all.get(self.used(block)).ok_or(full)?;
        let shape =
            instances(block).filter(|&count| count > 1).map_or(shape, |count| shape.with(Dimension::Instance, count));
        *self.entries.iter_mut().find(|entry| entry.is_none()).ok_or(full)? =
            Some(Entry { event, selected, registers, shape });
        Ok(())
    }

    pub(crate) fn generation(&self) -> Generation {
        self.gpu.target.generation()
    }

    pub(super) fn entries(&self) -> impl Iterator<Item = &Entry> + Clone {
        self.entries.iter().map_while(Option::as_ref)
    }

    /// How many of a block's registers it takes.
    pub fn used(&self, block: Block) -> usize {
        self.entries().filter(|entry| entry.event.block == block).fold(0, |count, _| usize::wrapping_add(count, 1))
    }

    fn samples_before(&self, is_end: impl Fn(&Entry) -> bool) -> usize {
        self.entries().take_while(|entry| !is_end(entry)).map(|entry| entry.shape.count()).fold(0, usize::wrapping_add)
    }

    /// The number of 64-bit samples that a read writes.
    pub fn samples(&self) -> usize {
        self.samples_before(|_| false).wrapping_mul(self.gpu.dies.into())
    }

    /// Where an event's samples are among those, in the order of its [`Block::shape`]. `None` if it is not counted.
    pub fn slots(&self, event: Event) -> Option<impl Iterator<Item = usize> + use<>> {
        let count = self.entries().find(|entry| entry.event == event)?.shape.count();
        let (first, stride) = (self.samples_before(|entry| entry.event == event), self.samples_before(|_| false));
        let starts = (0..usize::from(self.gpu.dies)).map(move |die| die.wrapping_mul(stride).wrapping_add(first));
        Some(starts.flat_map(move |start| start..start.wrapping_add(count)))
    }
}
