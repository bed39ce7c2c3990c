//! A thread trace for one GPU, and the memory that it is taken in.

use crate::hsa::{Memory, Pools};
use crate::{Agent, Error, Health, Settings, Trace};
use std::sync::Arc;
use wavetap_core::Generation;
use wavetap_core::pm4::trace::{Buffers, Control, Plan};
use wavetap_core::pm4::{Commands, MAX_ENGINES};
use zerocopy::FromZeros;

const HEADER: usize = size_of::<u64>();

/// Settings for a trace that are known to work on one GPU. It holds no memory until a dispatch is traced.
#[derive(Clone, Debug)]
pub struct ThreadTrace {
    /// The GPU.
    pub agent: &'static Agent,
    /// The traced CU, or on RDNA the WGP.
    pub cu: u8,
    /// Whether it takes the counter registers, so that no [`Counters`](crate::Counters) can be read beside it.
    pub streams_counters: bool,
    plan: Plan,
    buffer_size: usize,
    /// The words of its start and of its stop.
    pub(crate) lengths: [usize; 2],
}

impl ThreadTrace {
    /// The usual settings, with a CU that this GPU has.
    pub fn defaults(agent: &Agent) -> Settings<'static> {
        let usual = Settings::default();
        let is_gfx9 = agent.geometry().is_ok_and(|gpu| gpu.target.generation() == Generation::Gfx9);
        Settings {
            cu: agent.pick_cu(usual.engines, None).unwrap_or(usual.cu),
            simds: if is_gfx9 { 15 } else { 0 },
            ..usual
        }
    }

    /// Checks the settings against the GPU.
    pub fn new(agent: &'static Agent, settings: &Settings) -> Result<Arc<Self>, Error> {
        let gpu = agent.geometry()?;
        let plan = Plan::new(gpu, settings).map_err(|error| agent.refuses(error))?;
        if plan.engines().next().is_none() {
            return Err(Error::NoSuchEngine { gpu: agent.to_string(), last: gpu.engines - 1 });
        }
        let (cu, anywhere) =
            (agent.pick_cu(settings.engines, Some(settings.cu))?, Buffers::new(0, 0).map_err(|it| agent.refuses(it))?);
        let lengths = [Plan::start, Plan::stop].map(|write| {
            let mut commands = Commands::new(gpu.target.generation(), &mut []);
            write(&plan, anywhere, &mut commands);
            commands.length()
        });
        let streams_counters = !settings.counters.is_empty() && gpu.target.generation() == Generation::Gfx9;
        Ok(Arc::new(Self { agent, cu, streams_counters, plan, buffer_size: settings.buffer_size as usize, lengths }))
    }
}

/// The memory that all traces of one GPU share. Past what a trace wrote, the buffer holds zeros.
pub(crate) struct TraceMemory {
    data: Memory,
    control: Memory,
    buffers: Buffers,
    /// One engine's trace on the host. Only the pages that are used cost memory.
    copy: Vec<u8>,
}

impl TraceMemory {
    /// The memory in `slot`, after making it large enough for this trace.
    pub fn fit<'a>(slot: &'a mut Option<Self>, pools: &Pools, trace: &ThreadTrace) -> Result<&'a mut Self, Error> {
        if let Some(memory) = slot.take().filter(|memory| memory.data.size >= trace.buffer_size) {
            return Ok(slot.insert(memory));
        }
        let data = pools.local(trace.buffer_size)?;
        let control = pools.shared(size_of::<[Control; MAX_ENGINES as usize]>())?;
        let buffers = Buffers::new(data.address, control.address).map_err(|error| trace.agent.refuses(error))?;
        let copy = u8::new_vec_zeroed(HEADER + data.size).map_err(|_| Error::NoMemory(data.size as u64))?;
        Ok(slot.insert(Self { data, control, buffers, copy }))
    }

    pub fn start(&self, trace: &ThreadTrace, commands: &mut Commands) {
        trace.plan.start(self.buffers, commands);
    }

    pub fn stop(&self, trace: &ThreadTrace, commands: &mut Commands) {
        trace.plan.stop(self.buffers, commands);
    }

    /// Gives each engine's part of a trace that has stopped.
    pub fn collect(&mut self, trace: &ThreadTrace, mut give: impl FnMut(Trace)) -> Result<(), Error> {
        for engine in trace.plan.engines() {
            let control =
                self.control.with(|records| std::mem::take(&mut records[usize::from(engine)])).unwrap_or_default();
            let written = trace.plan.written(self.buffers, engine, &control);
            let (header, data) = self.copy[..HEADER + written.length as usize].split_at_mut(HEADER);
            header.copy_from_slice(&written.header.unwrap_or(0).to_le_bytes());
            self.data.take(written.offset as usize, data)?;
            let length = match written.health {
                Health::PointerPastEnd(_) => {
                    data.iter().rposition(|&byte| byte != 0).map_or(0, |last| (last + 1).next_multiple_of(32))
                }
                _ => data.len(),
            };
            let start = if written.header.is_some() { 0 } else { HEADER };
            give(Trace { engine, bytes: &mut self.copy[start..HEADER + length], health: written.health });
        }
        Ok(())
    }
}
