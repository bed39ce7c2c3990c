//! A capture's settings, checked against this machine.

use crate::{Agent, Counters, Definitions, Error, ThreadTrace};
use regex::Regex;
use std::sync::Arc;
use wavetap_core::Generation;
use wavetap_manifest::{Settings, TraceSettings};

/// Settings that are known to work.
pub struct Plan {
    /// The settings.
    pub settings: Settings,
    /// The GPUs that are watched.
    pub gpus: Vec<Watched>,
    pub(super) pattern: Option<Regex>,
}

/// What is measured on one GPU.
pub struct Watched {
    /// The GPU.
    pub agent: &'static Agent,
    /// Its trace.
    pub trace: Option<Arc<ThreadTrace>>,
    /// Its counters.
    pub counters: Option<Arc<Counters>>,
}

impl Plan {
    /// The GPUs with these numbers, or if there are none, all that can be profiled.
    pub fn agents(numbers: &[u32]) -> Result<Vec<&'static Agent>, Error> {
        let mut agents = numbers.iter().map(|&number| Agent::gpu(number)).collect::<Result<Vec<_>, _>>()?;
        if agents.is_empty() {
            agents.extend(Agent::gpus().filter(|agent| agent.geometry().is_ok()));
        }
        if agents.is_empty() {
            Agent::gpu(0)?.geometry()?;
        }
        Ok(agents)
    }

    /// Checks the settings.
    pub fn new(settings: Settings) -> Result<Self, Error> {
        let pattern =
            settings.kernel.as_deref().map(Regex::new).transpose().map_err(|it| Error::Pattern(it.to_string()))?;
        let definitions = Definitions::new(settings.definitions.clone());
        let watch = |agent| {
            let trace = settings.trace.as_ref().map(|trace| trace_of(agent, trace, &definitions)).transpose()?;
            let counters =
                settings.counters.as_ref().map(|it| Counters::new(agent, &definitions, &it.names)).transpose()?;
            Ok(Watched { agent, trace, counters })
        };
        let gpus = Self::agents(&settings.gpus)?.into_iter().map(watch).collect::<Result<_, _>>()?;
        Ok(Self { gpus, settings, pattern })
    }

    pub(super) fn gpu(&self, agent: &Agent) -> Option<&Watched> {
        self.gpus.iter().find(|gpu| gpu.agent.id == agent.id)
    }
}

fn trace_of(
    agent: &'static Agent,
    asked: &TraceSettings,
    definitions: &Definitions,
) -> Result<Arc<ThreadTrace>, Error> {
    let TraceSettings { cu, engines, simds, buffer_size, period, .. } = *asked;
    let (gpu, usual) = (agent.geometry()?, ThreadTrace::defaults(agent));
    if engines != u32::MAX && engines & !gpu.engine_mask() != 0 {
        return Err(Error::NoSuchEngine { gpu: agent.to_string(), last: gpu.engines - 1 });
    }
    let simds = match simds {
        None => usual.simds,
        Some(mask) if gpu.target.generation() == Generation::Gfx9 => mask,
        Some(mask) if mask.is_power_of_two() => mask.trailing_zeros() as u8,
        Some(_) => return Err(Error::OneSimd { gpu: agent.to_string() }),
    };
    let cu = cu.map_or_else(|| agent.pick_cu(engines, None), Ok)?;
    let streamed =
        asked.streamed.iter().map(|name| definitions.streamed(agent, name, 15)).collect::<Result<Vec<_>, _>>()?;
    ThreadTrace::new(agent, &crate::Settings { cu, engines, simds, buffer_size, counters: &streamed, period, ..usual })
}
