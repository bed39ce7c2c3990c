//! The dispatch thread-trace service.

use crate::tool::Tool;
use crate::{Abi, Opaque, Status, context};
use parking_lot::Mutex;
use std::ffi::c_void;
use std::sync::{Arc, OnceLock};
use wavetap_hsa::{Agent, Choice, Dispatch, Error, Health, Settings, Streamed, ThreadTrace, Trace, tell};

/// The internal id, and the external one.
#[derive(Clone, Copy, zerocopy::IntoBytes, zerocopy::Immutable)]
#[repr(C)]
pub struct Correlation(pub u64, pub u64);

pub type DispatchCallback = unsafe extern "C" fn(u64, u64, Correlation, u64, u64, *mut c_void, &mut u64) -> u32;
pub type ShaderCallback = unsafe extern "C" fn(u64, i64, *mut u8, usize, u64);

#[repr(C)]
pub struct Parameter {
    kind: u32,
    /// A number, or a counter's id.
    value: u64,
    /// Only the low four bits are set.
    simds: u8,
}

/// What is configured for one GPU.
#[derive(Clone)]
struct Setup {
    trace: Arc<ThreadTrace>,
    callbacks: Callbacks,
    next: OnceLock<Box<Setup>>,
}

#[derive(Clone, Copy)]
struct Callbacks {
    choose: DispatchCallback,
    take: ShaderCallback,
    data: Opaque,
    serialises_all: bool,
}

/// It is `None` until it is configured.
#[derive(Default)]
pub(crate) struct Service {
    /// A list that only grows, so a dispatch reads it with no lock. The last for a GPU holds.
    first: OnceLock<Box<Setup>>,
    is_configured: Mutex<bool>,
}

/// The parameters, before a GPU is known.
struct Request {
    settings: Settings<'static>,
    names_cu: bool,
    /// Each counter's id and SIMDs.
    counters: Vec<(u64, u8)>,
    serialises_all: bool,
}

impl Request {
    fn new(abi: Abi, parameters: &[Parameter]) -> Result<Self, Status> {
        let (engines, simds, sizes) = match abi {
            Abi::V0 => (0x21, 0x7, 256 << 10..=i32::MAX as u64),
            Abi::V1 => (0x1, 0xf, 1 << 20..=u64::MAX),
        };
        let settings = Settings { engines, simds, ..Settings::default() };
        let mut request = Self { settings, names_cu: false, counters: Vec::new(), serialises_all: false };
        let refuse = |reason: &dyn std::fmt::Display| Err(Status::INVALID_ARGUMENT.because(reason));
        for parameter in parameters {
            let (settings, byte) = (&mut request.settings, parameter.value.try_into().unwrap_or(u8::MAX));
            match parameter.kind {
                0 => (settings.cu, request.names_cu) = (byte, true),
                1 => settings.engines = parameter.value as u32,
                2 => settings.buffer_size = parameter.value,
                3 => settings.simds = byte,
                4 => settings.period = byte,
                5 => request.counters.push((parameter.value, parameter.simds & 15)),
                6 => request.serialises_all = parameter.value != 0,
                kind => return refuse(&format_args!("there is no thread-trace parameter {kind}; they go from 0 to 6")),
            }
        }
        match (Settings { counters: &vec![Streamed::default(); request.counters.len()], ..request.settings }).check() {
            Err(error) => refuse(&error),
            Ok(()) if request.settings.engines == 0 => refuse(&"the engine mask selects no engine; set a bit below 32"),
            Ok(()) if sizes.contains(&request.settings.buffer_size) => Ok(request),
            Ok(()) => {
                refuse(&format_args!("the trace buffer must have from {} to {} bytes", sizes.start(), sizes.end()))
            }
        }
    }

    /// A GPU that cannot be traced is no error, because tools configure every GPU and end the program on any.
    fn trace(&self, agent: &'static Agent) -> Result<Option<Arc<ThreadTrace>>, Status> {
        let (wanted, engines) = (self.names_cu.then_some(self.settings.cu), self.settings.engines);
        let picked = agent.pick_cu(engines, wanted).or_else(|error| match error {
            Error::NoSuchCu { .. } => {
                agent.pick_cu(engines, None).inspect(|cu| tell(format_args!("{error}; tracing {cu}")))
            }
            error => Err(error),
        });
        let Ok(cu) = picked.map_err(tell) else { return Ok(None) };
        let counters = crate::counters::streamed(agent, &self.counters);
        agent.power_warning().into_iter().for_each(tell);
        let trace = ThreadTrace::new(agent, &Settings { cu, counters: &counters, ..self.settings });
        trace.map(Some).map_err(|error| Status::INVALID_ARGUMENT.because(error))
    }
}

/// Configures the service for one agent, or as version 0 does for all.
pub unsafe fn configure(
    context: u64,
    agent: Option<u64>,
    parameters: Result<&[Parameter], Status>,
    choose: Option<DispatchCallback>,
    take: Option<ShaderCallback>,
    data: *mut c_void,
) -> Result<(), Status> {
    let context = context::configurable(context)?;
    if agent.is_none() && *context.thread_trace.is_configured.lock() {
        return Err(Status::SERVICE_ALREADY_CONFIGURED);
    }
    let ((choose, take), request) =
        (choose.zip(take).ok_or(Status::INVALID_ARGUMENT)?, Request::new(context.tool.abi, parameters?)?);
    if !request.counters.is_empty() && context.counting.get().is_some() {
        return Err(Status::CONTEXT_INVALID
            .because("a context that counts cannot also stream counters into its trace; use one or the other"));
    }
    let callbacks = Callbacks { choose, take, data: Opaque(data), serialises_all: request.serialises_all };
    let gpus = Vec::from_iter(Agent::gpus().filter(|gpu| agent.is_none_or(|id| id == gpu.id)));
    let traces = gpus.into_iter().map(|gpu| request.trace(gpu)).collect::<Result<Vec<_>, _>>()?;
    let service = &context.thread_trace;
    let mut is_configured = service.is_configured.lock();
    *is_configured = true;
    for trace in traces.into_iter().flatten() {
        let end = service.setups().last().map_or(&service.first, |last| &last.next);
        _ = end.set(Box::new(Setup { trace, callbacks, next: OnceLock::new() }));
    }
    Ok(())
}

impl Service {
    fn setups(&self) -> impl Iterator<Item = &Setup> {
        std::iter::successors(self.first.get(), |setup| setup.next.get()).map(Box::as_ref)
    }

    fn of(&self, agent: &Agent) -> Option<&Setup> {
        self.setups().filter(|setup| setup.trace.agent.id == agent.id).last()
    }

    pub(crate) fn streams_counters(&self) -> bool {
        Agent::gpus().filter_map(|gpu| self.of(gpu)).any(|setup| setup.trace.streams_counters)
    }

    #[inline]
    pub(crate) fn choose(&self, tool: &Tool, dispatch: &Dispatch) -> Option<Choice> {
        let (setup, mut user) = (self.of(dispatch.agent)?, 0);
        let Callbacks { choose, data, serialises_all, .. } = setup.callbacks;
        let Dispatch { id, agent, queue, kernel, .. } = *dispatch;
        // SAFETY: the tool gave the callback together with its data.
        match tool.call(|| unsafe { choose(agent.id, queue, Correlation(id, 0), kernel.id, id, data.0, &mut user) })? {
            0 => serialises_all.then(Choice::default),
            _ => Some(Choice { trace: Some(setup.trace.clone()), user: [user, 0], ..Choice::default() }),
        }
    }

    pub(crate) fn give(&self, tool: &Tool, dispatch: &Dispatch, Trace { engine, bytes, health }: Trace) {
        // The callback has no argument for it.
        if health != Health::Whole {
            tell(format_args!("dispatch {}, shader engine {engine}: {health}", dispatch.id));
        }
        if let Some(take) = self.of(dispatch.agent).map(|it| it.callbacks.take) {
            // SAFETY: the tool gave the callback, and the bytes outlive the call.
            tool.call(|| unsafe {
                take(dispatch.agent.id, engine.into(), bytes.as_mut_ptr(), bytes.len(), dispatch.user[0])
            });
        }
    }
}
