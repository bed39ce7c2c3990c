//! Waves, instructions and states.

use crate::Cycles;
use crate::sqtt::{Pc, Pipe, Place};
use zerocopy::FromZeros;

/// A traced wave.
#[derive(Clone, Copy, Debug, PartialEq, Eq, FromZeros)]
pub struct Wave {
    /// A number below [`SLOTS`](crate::sqtt::event::SLOTS) that no other wave has until this one ends.
    pub index: usize,
    /// Where it runs.
    pub place: Place,
    /// Who launched it.
    pub pipe: Pipe,
    /// Its workgroup's slot on gfx12, and its number of threads on gfx9.
    pub workgroup: u8,
    /// On gfx1250, its cluster of workgroups, or 0 for none.
    pub cluster: u8,
    /// The first address that the trace gives for it: its kernel's entry point, unless it began before the trace.
    pub entry: Pc,
    /// When it started.
    pub begin: Cycles,
    /// When it ended, or was last seen. This and the fields below are final only at its end.
    pub end: Cycles,
    /// How often its context was switched.
    pub contexts: u8,
    /// Whether the trace holds its end.
    pub is_complete: bool,
    /// Whether it ever entered the trap handler on gfx9.
    pub has_trapped: bool,
    /// Whether it was last seen in the trap handler, or with its context saved.
    pub is_away: bool,
    /// Whether the stitcher lost its way and had not found it again by the end.
    pub is_adrift: bool,
}

impl Wave {
    pub(crate) fn new(index: usize, place: Place, begin: Cycles, entry: Pc, pipe: Pipe, workgroup: u8) -> Self {
        Self { index, place, pipe, workgroup, entry, begin, ..Self::new_zeroed() }
    }

    /// Whether the trace stops, or drops the wave, while it is still running. A gfx9 wave that ends in the trap
    /// handler has no end token of its own, and does not count.
    pub fn is_cut(&self) -> bool {
        !(self.is_complete || self.has_trapped && self.is_away)
    }
}

/// The unit that an instruction used, as its token says. The numbers are those of AMD's interfaces and files.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, FromZeros)]
#[repr(u8)]
pub enum Category {
    /// No instruction has this category.
    None,
    /// Scalar memory.
    Smem,
    /// Scalar arithmetic.
    Salu,
    /// Vector memory.
    Vmem,
    /// Memory through a flat address.
    Flat,
    /// The local data share.
    Lds,
    /// Vector arithmetic, matrix instructions included.
    Valu,
    /// A branch that was taken.
    Jump,
    /// A branch that was not taken.
    Next,
    /// An instruction that needs no unit, such as a wait.
    Immediate,
    /// Not an instruction: the time in the trap handler, or with the context saved.
    Context,
    /// A message, a barrier or the end of the program.
    Message,
    /// Ray tracing.
    Bvh,
    /// A gfx9 instruction that issued, but whose second token is missing.
    Unfinished = 14,
}

/// A position in the table of [`Site`](crate::sqtt::Site)s.
#[derive(Clone, Copy, Debug, PartialEq, Eq, FromZeros)]
pub struct SiteId(pub u32);

impl SiteId {
    /// The site of an instruction whose address is unknown. It is beyond the end of every table.
    pub const NONE: Self = Self(u32::MAX);

    /// The position as an index.
    #[inline(always)]
    pub const fn index(self) -> usize {
        self.0 as usize
    }
}

/// One execution of an instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq, FromZeros)]
pub struct Instruction {
    /// When the wave first tried to issue it.
    pub time: Cycles,
    /// Its stall, plus its issue time on gfx9 or its execution time on RDNA.
    pub duration: Cycles,
    /// How long it was held before it issued.
    pub stall: Cycles,
    /// Which instruction of the code it is.
    pub site: SiteId,
    /// The unit that it used.
    pub category: Category,
}

impl Instruction {
    #[inline(always)]
    pub(crate) fn new(category: Category, time: Cycles, duration: impl Into<Cycles>, stall: impl Into<Cycles>) -> Self {
        Self { time, duration: duration.into(), stall: stall.into(), site: SiteId::NONE, category }
    }

    /// When it was over.
    #[inline(always)]
    pub fn end(&self) -> Cycles {
        self.time + self.duration
    }

    /// Makes it last at least until `end`, and returns the cycles added.
    pub(crate) fn extend_to(&mut self, end: Cycles) -> Cycles {
        let added = (end - self.end()).max(Cycles::ZERO);
        self.duration += added;
        added
    }
}

/// An instruction that was delivered, and whose memory access gfx9 then replayed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, FromZeros)]
pub struct Amendment {
    /// How many of the wave's instructions came before it.
    pub index: u64,
    /// The instruction as it is now.
    pub instruction: Instruction,
    /// The cycles that were added to both its duration and its stall.
    pub added: Cycles,
}

/// An address that the trace gives: a wave's entry point, a jump's target, or where a trap returns to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, FromZeros)]
pub struct Anchor {
    /// How many of the wave's instructions come before the one at this address.
    pub index: u64,
    /// The address, or [`Pc::NONE`] if it has not come.
    pub pc: Pc,
}

/// What a wave is doing. The numbers are those of AMD's interfaces and files.
#[derive(Clone, Copy, Debug, PartialEq, Eq, FromZeros)]
#[repr(u8)]
pub enum State {
    /// Its slot is empty.
    Empty,
    /// It has started, and has not issued yet.
    Idle,
    /// It is executing.
    Executing,
    /// It waits for memory, a barrier or the like.
    Waiting,
    /// It cannot issue, because a unit is busy.
    Stalled,
}

/// Time spent in one state. A wave's spans follow one another from its begin time. Neighbours may have one state.
#[derive(Clone, Copy, Debug, PartialEq, Eq, FromZeros)]
pub struct Span {
    /// The state.
    pub state: State,
    /// For how long.
    pub duration: Cycles,
}
