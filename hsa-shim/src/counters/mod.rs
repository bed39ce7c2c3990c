//! Counters for one GPU: by name, hardware and derived alike.

mod builtin;
mod definitions;
mod passes;
mod yaml;

pub use definitions::{Catalogue, Definitions};
pub use passes::split;
pub use wavetap_core::counters::{Dimension, Shape};
pub use wavetap_manifest::{Definition, Source};

use crate::queue::COUNTER_WORDS;
use crate::{Agent, Error};
use std::sync::Arc;
use wavetap_core::counters::expression::{Expression, Step};
use wavetap_core::counters::{Event, Set};
use wavetap_core::intercept::Layout;

/// A counter that is compiled for one GPU.
#[derive(Clone, Debug)]
pub struct Counter {
    /// Its name.
    pub name: String,
    expression: Expression<Box<[Step]>>,
}

impl Counter {
    /// The values that it gives for each dispatch.
    pub fn shape(&self) -> Shape {
        self.expression.shape
    }

    /// The hardware events that it needs.
    pub fn events(&self) -> impl Iterator<Item = Event> + Clone {
        self.expression.events()
    }
}

/// Counters that one GPU can read at once.
#[derive(Debug)]
pub struct Counters {
    /// The GPU.
    pub agent: &'static Agent,
    /// What [`Counting`](crate::Counting) takes, in a runtime that owns its queues.
    pub layout: Layout,
    /// The room that evaluating any of them needs.
    pub stack_size: usize,
    counters: Vec<Counter>,
}

impl Counters {
    /// Compiles the counters and gives them registers. Duplicates collapse.
    pub fn new(
        agent: &'static Agent,
        definitions: &Definitions,
        names: &[impl AsRef<str>],
    ) -> Result<Arc<Self>, Error> {
        let (gpu, catalogue, mut counters) = (agent.geometry()?, definitions.of(agent)?, Vec::<Counter>::new());
        for name in names.iter().map(AsRef::as_ref) {
            if counters.iter().all(|counter| counter.name != name) {
                counters.push(catalogue.compile(name)?);
            }
        }
        // The clock is read too if a register is free, to tell counts of 0 from counters that stand still.
        let events = counters.iter().flat_map(Counter::events);
        let set = Set::new(gpu, events.clone().chain([Event::CLOCK])).or_else(|_| Set::new(gpu, events));
        let layout = Layout::new(&set.map_err(|source| Error::TooManyCounters { gpu: agent.to_string(), source })?);
        if layout.size() > COUNTER_WORDS {
            return Err(agent.refuses(wavetap_core::pm4::Error::NoRoom(2 * layout.size())));
        }
        let stack_size = counters.iter().map(|counter| counter.expression.stack_size).max().unwrap_or(0);
        Ok(Arc::new(Self { agent, layout, stack_size, counters }))
    }

    /// The counters, in the order in which they were named.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = &Counter> {
        self.counters.iter()
    }
}

/// What was counted during one dispatch.
pub struct Counts<'a> {
    /// The counters.
    pub counters: &'a Counters,
    /// When the kernel started and ended, on the clock of [`now`](crate::now). Both are 0 if that is not known.
    pub times: [u64; 2],
    samples: &'a [u64],
    stack: &'a mut [f64],
}

impl<'a> Counts<'a> {
    /// `stack` must have [`Counters::stack_size`] values.
    pub fn new(counters: &'a Counters, times: [u64; 2], samples: &'a [u64], stack: &'a mut [f64]) -> Self {
        Self { counters, times, samples, stack }
    }

    /// The values of the counter at this place in [`Counters::iter`], in the order of its shape.
    pub fn values(&mut self, index: usize) -> &[f64] {
        let (set, counter) = (self.counters.layout.set(), self.counters.counters.get(index));
        counter.and_then(|it| it.expression.evaluate(set, self.samples, self.stack)).unwrap_or_default()
    }

    /// Their sum.
    pub fn sum(&mut self, index: usize) -> f64 {
        self.values(index).iter().sum()
    }

    /// False if the GPU's clock was read and counted nothing, which means that no counter ran.
    pub fn is_valid(&self) -> bool {
        let clock = self.counters.layout.set().slots(Event::CLOCK);
        clock.is_none_or(|mut slots| slots.any(|slot| self.samples.get(slot) != Some(&0)))
    }
}
