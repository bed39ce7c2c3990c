//! The GPUs. One thread polls every queue's doorbell, and runs what it finds.

mod aql;
mod blit;
mod counters;
mod kernel;
mod pm4;
mod sdma;
mod trace;
mod walk;
mod waves;

use crate::MACHINE;
use crate::kfd::memory::{self, Memory};
use parking_lot::{Mutex, MutexGuard};
use std::collections::BTreeMap;
use std::ffi::c_int;
use std::sync::LazyLock;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::{Acquire, Release};
use std::time::{Duration, Instant};

const DOORBELLS: u32 = 1024;
const NOT_RUNG: u64 = u64::MAX;
/// How long the thread stays awake after its last work, and how long it then sleeps.
const SPIN: Duration = Duration::from_micros(200);
const NAP: Duration = Duration::from_micros(100);

/// The GPU addresses of a queue's ring and indices.
#[derive(Clone, Copy)]
pub struct Ring {
    pub base: u64,
    pub size: u64,
    pub read_index: u64,
    pub write_index: u64,
}

struct Queue {
    gpu: usize,
    ring: Ring,
    doorbell: &'static AtomicU64,
    /// A copy engine's queue has no such state.
    aql: Option<aql::Processor>,
}

pub struct Hardware {
    pub memory: Memory,
    queues: BTreeMap<u32, Queue>,
    gpus: Vec<pm4::Gpu>,
    /// Where each GPU's doorbells are mapped.
    doorbells: Vec<usize>,
    queues_made: u64,
}

fn doorbell_page(gpu: usize) -> u64 {
    (gpu as u64 + 1) << 32
}

pub fn hardware() -> MutexGuard<'static, Hardware> {
    static HARDWARE: LazyLock<Mutex<Hardware>> = LazyLock::new(|| {
        let doorbells = (0..MACHINE.gpus.len()).map(|gpu| memory::map(doorbell_page(gpu), 8 * u64::from(DOORBELLS)));
        let (gpus, doorbells) = (MACHINE.gpus.iter().map(pm4::Gpu::new).collect(), doorbells.collect());
        Mutex::new(Hardware { memory: Memory::default(), queues: BTreeMap::new(), gpus, doorbells, queues_made: 0 })
    });
    HARDWARE.lock()
}

impl Hardware {
    /// Returns the queue's id and its doorbell's offset.
    pub fn create_queue(&mut self, gpu: usize, ring: Ring, is_aql: bool) -> Result<(u32, u64), c_int> {
        let id = (0..DOORBELLS).find(|id| !self.queues.contains_key(id)).ok_or(libc::ENOMEM)?;
        if self.queues_made == 0 {
            std::thread::Builder::new().name("simulated GPUs".into()).spawn(run).map_err(|_| libc::ENOMEM)?;
        }
        self.queues_made += 1;
        // SAFETY: the page stays mapped, and has this many doorbells.
        let doorbell = unsafe { &*(self.doorbells[gpu] as *const AtomicU64).add(id as usize) };
        doorbell.store(NOT_RUNG, Release);
        self.queues
            .insert(id, Queue { gpu, ring, doorbell, aql: is_aql.then(|| aql::Processor::new(self.queues_made)) });
        Ok((id, doorbell_page(gpu) + 8 * u64::from(id)))
    }

    pub fn destroy_queue(&mut self, id: u32) {
        self.queues.remove(&id);
    }

    /// Lets each queue move on. Returns whether any did.
    fn step(&mut self) -> bool {
        let mut has_moved = false;
        for Queue { gpu, ring, doorbell, aql } in self.queues.values_mut() {
            let memory = self.memory.view(*gpu);
            has_moved |= match (doorbell.load(Acquire), aql) {
                (NOT_RUNG, _) => false,
                (_, Some(processor)) => processor.step(*ring, memory, &mut self.gpus[*gpu]),
                (end, None) => sdma::step(*ring, end, memory),
            };
        }
        has_moved
    }
}

fn run() {
    let mut last_work = Instant::now();
    loop {
        let mut hardware = hardware();
        let has_moved = hardware.step();
        MutexGuard::unlock_fair(hardware);
        match has_moved {
            true => last_work = Instant::now(),
            false if last_work.elapsed() < SPIN => std::thread::yield_now(),
            false => std::thread::sleep(NAP),
        }
    }
}
