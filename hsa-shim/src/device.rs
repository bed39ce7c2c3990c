//! What the queues of one GPU share.

use crate::hsa::{Handle, Memory, Pools};
use crate::thread_trace::TraceMemory;
use crate::threads::settle;
use crate::{Agent, Error, code};
use parking_lot::Mutex;
use std::collections::HashMap;
use std::sync::Arc;
use std::thread::Thread;
use std::time::Instant;
use wavetap_core::Generation;
use wavetap_core::aql::Signal;
use wavetap_core::intercept::Serialiser;
use wavetap_core::pm4::trace::MAX_ANNOUNCEMENT_WORDS;
use wavetap_core::pm4::{Commands, IndirectBuffer};
use wavetap_core::sqtt::Announcement;

pub struct Device {
    pub agent: &'static Agent,
    pub handle: Handle,
    pub generation: Generation,
    pub pools: Pools,
    pub turns: Mutex<Turns>,
    /// Only the queue whose turn it is uses it.
    pub trace_memory: Mutex<Option<TraceMemory>>,
    markers: Mutex<Option<Arc<Markers>>>,
}

/// The serialiser, and the threads that sleep until it is their turn.
pub struct Turns {
    serialiser: Serialiser,
    /// When the GPU last changed hands.
    pub since: Instant,
    /// The dispatch that has the GPU, until the watchdog has spoken of it.
    pub watched: Option<u64>,
    pub workers: HashMap<Signal, Thread>,
}

/// The commands that announce all code on the GPU. Dispatches that are under way keep the list that they were given.
pub struct Markers {
    pub commands: Option<IndirectBuffer>,
    changes: u64,
    memory: Memory,
}

impl Turns {
    /// Lends the serialiser, and wakes the queue that gets the GPU.
    pub fn with<T>(&mut self, work: impl FnOnce(&mut Serialiser) -> T) -> T {
        let (former, result) = (self.serialiser.holder(), work(&mut self.serialiser));
        if self.serialiser.holder() != former {
            (self.since, self.watched) = (Instant::now(), None);
            self.serialiser.holder().and_then(|queue| self.workers.get(&queue)).map(Thread::unpark);
        }
        result
    }
}

impl Device {
    pub fn new(agent: &'static Agent, handle: Handle, pools: Pools) -> Option<Self> {
        let (serialiser, workers) = Default::default();
        let turns = Mutex::new(Turns { serialiser, since: Instant::now(), watched: None, workers });
        let generation = agent.geometry().ok()?.target.generation();
        Some(Self {
            agent,
            handle,
            generation,
            pools,
            turns,
            trace_memory: Mutex::default(),
            markers: Mutex::default(),
        })
    }

    /// The markers for the code that is loaded now. They are written anew only after it has changed.
    pub fn markers(&self) -> Result<Arc<Markers>, Error> {
        let (changes, mut slot) = (code::changes(), self.markers.lock());
        if let Some(markers) = slot.as_ref().filter(|markers| markers.changes == changes) {
            return Ok(markers.clone());
        }
        let objects: Vec<_> = code::loaded().into_iter().filter(|object| object.agent.id == self.agent.id).collect();
        let size = (size_of::<u32>() * MAX_ANNOUNCEMENT_WORDS * objects.len()).next_power_of_two().max(4096);
        let spare = slot.take().and_then(Arc::into_inner).map(|markers| markers.memory).filter(|it| it.size >= size);
        let mut memory = spare.map_or_else(|| self.pools.shared(size), Ok)?;
        let address = memory.address;
        let written = memory.with(|words| {
            let mut commands = Commands::new(self.generation, words);
            for object in &objects {
                commands.announce(Announcement::Load {
                    id: object.id,
                    address: object.delta,
                    size: object.extent(),
                    is_early: true,
                });
            }
            commands.finish(address)
        });
        let commands = written.transpose().map_err(|error| self.agent.refuses(error))?.filter(|_| !objects.is_empty());
        Ok(slot.insert(Arc::new(Markers { commands, changes, memory })).clone())
    }

    /// Frees its memory, unless a trace may still be writing there.
    pub fn release(&self) {
        if settle(|| self.turns.lock().serialiser.line().len() as u32) {
            *self.trace_memory.lock() = None;
            *self.markers.lock() = None;
        }
    }
}
