//! The accesses that each wait waited for.

use super::stream::bounded;
use super::{Analysis, Batch, LineId, Lines};
use crate::code::{Role, STREAMS};
use rustc_hash::FxHashMap;
use std::collections::VecDeque;
use std::ops::AddAssign;
use wavetap_core::sqtt::event::SLOTS;
use wavetap_core::sqtt::{Category, Pc, Wave};

/// No counter holds more, so a wave stalls until older accesses are complete.
const MAX_OUTSTANDING: usize = 64;

/// The times that one wait had to see one access complete.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Link {
    /// How many they were.
    pub count: u64,
    /// The sum of the cycles from the access's issue to the start of the wait.
    pub cycles: i64,
    /// The sum of the instructions from the one to the other.
    pub instructions: u64,
}

impl AddAssign for Link {
    #[inline]
    fn add_assign(&mut self, it: Self) {
        (self.count, self.instructions) = (self.count + it.count, self.instructions + it.instructions);
        self.cycles = self.cycles.saturating_add(it.cycles);
    }
}

#[derive(Clone, Copy)]
struct Access {
    line: LineId,
    index: u64,
    issued: i64,
    /// A flat access is in two streams, and one wait links to it once.
    has_twin: bool,
}

/// One wave's accesses that no wait has yet seen complete.
#[derive(Default)]
pub struct Outstanding {
    streams: [VecDeque<Access>; STREAMS],
    /// A bit for each stream that has any.
    used: u16,
    twins: Vec<u64>,
}

impl Outstanding {
    /// Forgets them, for another wave.
    pub fn clear(&mut self) {
        self.streams.iter_mut().for_each(VecDeque::clear);
        self.used = 0;
    }

    /// Gives `link` the lines of a wait and an access, each time that the one has to see the other complete.
    #[inline]
    pub fn follow(&mut self, batch: &Batch, mut link: impl FnMut([LineId; 2], Link)) {
        for (at, step, role) in batch.notable() {
            let (instruction, index) = (&batch.instructions[at], batch.first + at as u64);
            match role {
                // With no lane active, an access is an immediate and is never counted.
                &Role::Access(streams) if instruction.category != Category::Immediate => {
                    self.used |= streams;
                    for stream in each(streams) {
                        let stream = &mut self.streams[stream];
                        if stream.len() == MAX_OUTSTANDING {
                            stream.pop_front();
                        }
                        stream.push_back(Access {
                            line: step.line,
                            index,
                            issued: bounded(instruction.time + instruction.stall),
                            has_twin: !streams.is_power_of_two(),
                        });
                    }
                }
                Role::Wait(limits) => {
                    self.twins.clear();
                    for at in each(self.used) {
                        let stream = &mut self.streams[at];
                        while let Some(access) =
                            (stream.len() > limits[at].into()).then(|| stream.pop_front()).flatten()
                        {
                            let (cycles, instructions) = ((step.from - access.issued).max(0), index - access.index);
                            if !(access.has_twin && self.twins.contains(&access.index)) {
                                self.twins.extend(access.has_twin.then_some(access.index));
                                link([step.line, access.line], Link { count: 1, cycles, instructions });
                            }
                        }
                        self.used &= !(u16::from(stream.is_empty()) << at);
                    }
                }
                _ => {}
            }
        }
    }
}

fn each(set: u16) -> impl Iterator<Item = usize> {
    let rests = std::iter::successors(Some(set), |set| Some(set & set.wrapping_sub(1)));
    rests.take_while(|&set| set != 0).map(|set| set.trailing_zeros() as usize)
}

/// The analysis of waits.
pub struct Waits {
    waves: [Outstanding; SLOTS],
    links: FxHashMap<[LineId; 2], Link>,
}

impl Default for Waits {
    fn default() -> Self {
        Self { waves: std::array::from_fn(|_| Outstanding::default()), links: FxHashMap::default() }
    }
}

impl Analysis for Waits {
    fn begin(&mut self, wave: &Wave, _: i64) {
        self.waves[wave.index].clear();
    }

    #[inline(never)]
    fn batch(&mut self, batch: &Batch) {
        self.waves[batch.wave.index].follow(batch, |lines, link| *self.links.entry(lines).or_default() += link);
    }
}

impl Waits {
    /// Ends the trace. Each link has its wait and its access, and they are in that order.
    pub fn finish(self, lines: &Lines) -> Vec<([Pc; 2], Link)> {
        let mut links = Vec::from_iter(self.links.into_iter().map(|(pair, link)| (pair.map(|it| lines.pc(it)), link)));
        links.sort_unstable_by_key(|(pair, _)| *pair);
        links
    }
}
