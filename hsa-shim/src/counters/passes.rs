//! Splits counters that do not fit the hardware into the fewest runs that do.

use super::Definitions;
use crate::{Agent, Error};
use std::cmp::Reverse;
use std::collections::BTreeSet;
use wavetap_core::counters::{self, Block, Event, Set};
use wavetap_core::pm4::Gpu;

/// The placements that are tried for one number of passes, before one more pass is allowed. Finding the fewest is
/// as hard as packing bins, and only sets of many overlapping derived counters come near this.
const EFFORT: usize = 100_000;

/// The events that are needed on each GPU.
type Needs = Vec<BTreeSet<Event>>;

struct Search<'a> {
    gpus: &'a [Gpu],
    counters: &'a [(usize, Needs)],
    effort: usize,
}

fn fit(gpu: Gpu, events: impl Iterator<Item = Event> + Clone) -> Result<(), counters::Error> {
    Set::new(gpu, events).map(drop)
}

/// The registers of one block that these events take.
fn registers(events: &BTreeSet<Event>, block: Block) -> usize {
    let of_block = events.iter().filter(|event| event.block == block);
    BTreeSet::from_iter(of_block.flat_map(|&event| [event, Event { accumulate: None, ..event }])).len()
}

impl Search<'_> {
    /// Puts the counters from `next` on into the passes, and notes each one's pass in `places`.
    fn place(&mut self, next: usize, passes: &mut [Needs], places: &mut [usize]) -> bool {
        let Some((counter, needs)) = self.counters.get(next) else { return true };
        // Empty passes are all alike, so only the first is tried.
        let used = passes.iter().take_while(|pass| pass.iter().any(|events| !events.is_empty())).count();
        for pass in 0..passes.len().min(used + 1) {
            let Some(effort) = self.effort.checked_sub(1) else { return false };
            self.effort = effort;
            if self
                .gpus
                .iter()
                .zip(passes[pass].iter().zip(needs))
                .all(|(&gpu, (has, more))| fit(gpu, has.union(more).copied()).is_ok())
            {
                let joined = passes[pass].iter().zip(needs).map(|(has, more)| has | more).collect();
                let former = std::mem::replace(&mut passes[pass], joined);
                places[*counter] = pass;
                if self.place(next + 1, passes, places) {
                    return true;
                }
                // A counter that added nothing to this pass can do no better in another.
                if std::mem::replace(&mut passes[pass], former) == passes[pass] {
                    return false;
                }
            }
        }
        false
    }
}

/// The names for each pass, such that every one of these GPUs can count each pass at once.
pub fn split(
    agents: &[&'static Agent],
    definitions: &Definitions,
    names: &[String],
) -> Result<Vec<Vec<String>>, Error> {
    let mut agents = agents.to_vec();
    agents.dedup_by_key(|agent| &agent.name);
    let gpus = agents.iter().map(|agent| agent.geometry()).collect::<Result<Vec<_>, _>>()?;
    let mut counters: Vec<(usize, Needs)> = (0..names.len()).map(|index| (index, Vec::new())).collect();
    let mut fewest = 1;
    for (agent, &gpu) in agents.iter().zip(&gpus) {
        let (catalogue, mut all) = (definitions.of(agent)?, BTreeSet::new());
        for (name, (_, needs)) in names.iter().zip(&mut counters) {
            let events = BTreeSet::from_iter(catalogue.compile(name)?.events());
            let reason = |error| {
                format!("it alone needs too many registers, for {error}; ask for the counters that it is derived from")
            };
            fit(gpu, events.iter().copied()).map_err(|error| Error::FaultyCounter {
                target: agent.name.clone(),
                name: name.clone(),
                reason: reason(error),
            })?;
            all.extend(&events);
            needs.push(events);
        }
        let passes_for = |block: Block| registers(&all, block).div_ceil(block.limit(gpu.target.generation()).max(1));
        fewest = Block::ALL.into_iter().map(passes_for).fold(fewest, usize::max);
    }
    counters.sort_by_key(|(_, needs)| Reverse(needs.iter().map(BTreeSet::len).sum::<usize>()));
    let mut places = vec![0; names.len()];
    let works = |&count: &usize| {
        let mut search = Search { gpus: &gpus, counters: &counters, effort: EFFORT + count * names.len() };
        search.place(0, &mut vec![vec![BTreeSet::new(); gpus.len()]; count], &mut places)
    };
    let count = (fewest..).find(works).unwrap_or(fewest);
    let of_pass = |pass| names.iter().zip(&places).filter(|it| *it.1 == pass).map(|it| it.0.clone()).collect();
    Ok((0..count).map(of_pass).filter(|names: &Vec<_>| !names.is_empty()).collect())
}
