//! The two handlers of a counted dispatch: one when it is queued, and one when it has completed.

use crate::counters::Set;
use crate::pm4::{Commands, Error, IndirectBuffer, NOP};
use zerocopy::IntoBytes;

/// Each part of a packet set starts at a multiple of this many 64-bit words.
const ALIGNMENT: usize = 32;

/// What is carried from the first handler to the second.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[allow(missing_docs)]
pub struct Counted {
    pub dispatch: u64,
    pub queue: u64,
    pub kernel: u64,
    /// The tool's own number.
    pub user: u64,
    /// The program's own id for what it was doing.
    pub external_correlation: u64,
    /// When it was queued, on the clock of the other times.
    pub queued: u64,
}

/// Which packet set a dispatch has.
#[derive(Debug, PartialEq, Eq)]
pub struct Ticket(usize);

/// A dispatch's results.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Completed<'a> {
    /// What was given when it was queued.
    pub dispatch: Counted,
    /// When its kernel started and ended. Both are 0 if that is not known.
    pub times: [u64; 2],
    /// What [`Set::slots`] and expressions take.
    pub samples: &'a [u64],
}

/// Where a set's commands and samples lie in a packet set.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Layout {
    set: Set,
    /// The 32-bit words of the start, and of the read and stop.
    lengths: [usize; 2],
}

impl Layout {
    /// Measures a set's commands.
    pub fn new(set: &Set) -> Self {
        let [mut start, mut stop] = [(), ()].map(|()| Commands::new(set.generation(), &mut []));
        write(set, 0, &mut start, &mut stop);
        Self { set: *set, lengths: [start.length(), stop.length()] }
    }

    /// The events.
    pub fn set(&self) -> &Set {
        &self.set
    }

    /// The 64-bit words of a packet set that it needs.
    pub fn size(&self) -> usize {
        self.offsets()[1].wrapping_add(self.set.samples()).wrapping_add(ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT
    }

    /// The commands that go before and after the dispatch, for the packet set at `address`.
    pub fn commands(&self, address: u64) -> Result<[IndirectBuffer; 2], Error> {
        let buffer = |offset, length| IndirectBuffer::new(self.set.generation(), word(address, offset), length);
        Ok([buffer(0, self.lengths[0])?, buffer(self.offsets()[0], self.lengths[1])?])
    }

    /// Where the stop begins, and where the samples do.
    fn offsets(&self) -> [usize; 2] {
        let [start, stop] = self.lengths.map(|length| length.div_ceil(2 * ALIGNMENT).wrapping_mul(ALIGNMENT));
        [start, start.wrapping_add(stop)]
    }
}

fn word(address: u64, offset: usize) -> u64 {
    address.wrapping_add((offset as u64).wrapping_mul(8))
}

fn write(set: &Set, samples: u64, start: &mut Commands, stop: &mut Commands) {
    set.start(start);
    set.read(samples, stop);
    set.stop(stop);
}

fn halves(words: &mut [u64]) -> &mut [u32] {
    zerocopy::FromBytes::mut_from_bytes(words.as_mut_bytes()).unwrap_or_default()
}

#[derive(Clone, Copy, Debug, Default)]
struct Slot {
    /// What its commands were written for. They are kept for the next dispatch that counts the same.
    written: Option<Layout>,
    dispatch: Option<Counted>,
}

/// A fixed pool of `SETS` packet sets, in one block of memory that both the host and the GPU can use.
///
/// A GPU has one set of counter registers, so counted dispatches must not overlap: let a [`Queue`](super::Queue) wrap
/// them. With that, one packet set for each queue is enough, if [`Counting::queued`] is called when a job is armed.
#[derive(Clone, Debug)]
pub struct Counting<const SETS: usize> {
    address: u64,
    size: usize,
    slots: [Slot; SETS],
}

impl<const SETS: usize> Counting<SETS> {
    /// A pool in `SETS × size` 64-bit words, which the GPU sees at `address`. `size` is the largest
    /// [`Layout::size`] to come. Each method takes the host's view of that memory.
    pub fn new(address: u64, size: usize) -> Self {
        Self { address, size, slots: [Slot::default(); SETS] }
    }

    /// Gives a dispatch a packet set. Returns the commands that go before it and after it, or `None` if all packet sets
    /// are in use or the layout does not fit one. The dispatch must then go uncounted.
    pub fn queued(
        &mut self,
        memory: &mut [u64],
        layout: &Layout,
        dispatch: Counted,
    ) -> Option<(Ticket, [IndirectBuffer; 2])> {
        let (index, slot) = (0..SETS).zip(&mut self.slots).find(|(_, slot)| slot.dispatch.is_none())?;
        let (first, [stop, samples]) = (index.checked_mul(self.size)?, layout.offsets());
        let (address, memory) = (word(self.address, first), memory.get_mut(first..)?.get_mut(..self.size)?);
        let (commands, counts) = memory.get_mut(..layout.size())?.split_at_mut_checked(samples)?;
        let buffers = layout.commands(address).ok()?;
        counts.fill(0);
        if slot.written.replace(*layout).as_ref() != Some(layout) {
            let parts: [_; 2] = commands.split_at_mut_checked(stop)?.into();
            let [mut start, mut stop] = parts.map(|part| Commands::new(layout.set.generation(), halves(part)));
            write(&layout.set, word(address, samples), &mut start, &mut stop);
        }
        slot.dispatch = Some(dispatch);
        Some((Ticket(index), buffers))
    }

    /// Takes the packet set back once the commands after the dispatch have run. `times` are the runtime's for the kernel.
    /// The GPU's clock is only roughly the host's, so they are moved to lie between the queueing and `now`.
    pub fn completed<'m>(
        &mut self,
        memory: &'m [u64],
        ticket: Ticket,
        times: Option<[u64; 2]>,
        now: u64,
    ) -> Option<Completed<'m>> {
        let slot = self.slots.get_mut(ticket.0)?;
        let (dispatch, layout) = (slot.dispatch.take()?, slot.written.as_ref()?);
        let times = times.map_or([0, 0], |[one, other]| {
            let (length, end) = (one.abs_diff(other), one.max(other).min(now));
            let start = end.saturating_sub(length).max(dispatch.queued);
            [start, start.saturating_add(length)]
        });
        let first = ticket.0.checked_mul(self.size)?.checked_add(layout.offsets()[1])?;
        Some(Completed { dispatch, times, samples: memory.get(first..)?.get(..layout.set.samples())? })
    }

    /// Makes all commands do nothing, and frees every packet set.
    pub fn disarm(&mut self, memory: &mut [u64]) {
        halves(memory).fill(NOP);
        self.slots = [Slot::default(); SETS];
    }
}
