//! Chooses dispatches by a plan, and writes what comes of them.

use super::rows::Rows;
use super::{Files, Plan, Watched};
use crate::regions::{self, Tag};
use crate::{Choice, CodeObject, Counts, Dispatch, Error, Health, Kernel, Lost, Profiler, Trace};
use parking_lot::{Mutex, RwLock};
use std::collections::{HashMap, HashSet};
use std::sync::atomic::Ordering::{Relaxed, Release};
use std::sync::atomic::{AtomicU32, AtomicU64};
use std::sync::{Arc, Once};
use wavetap_core::aql::Launch;
use wavetap_core::intercept::Miss;
use wavetap_manifest::{self as manifest, Cause, Entry, Loss, Moment};

/// The state of one kernel.
struct Selection {
    /// Its demangled name.
    name: Arc<str>,
    /// The same as a field of a CSV file, if it matches.
    chosen: Option<String>,
    /// Its dispatches that could be chosen, as far as their regions and threads go.
    dispatches: AtomicU64,
    is_noted: Once,
}

pub struct Recorder {
    plan: Plan,
    files: Arc<Files>,
    rows: Option<Rows>,
    not_inspected: AtomicU64,
    /// By id.
    kernels: RwLock<HashMap<u64, Arc<Selection>>>,
    /// The ids of those that are written.
    code_objects: Mutex<HashSet<u64>>,
    /// The chosen dispatches whose results have not come.
    pub unfinished: AtomicU32,
}

impl Recorder {
    pub fn new(plan: Plan, files: Arc<Files>) -> Self {
        for gpu in &plan.gpus {
            let agent = gpu.agent;
            files.note(&Entry::Gpu(manifest::Gpu {
                agent: agent.id,
                number: agent.number,
                target: agent.name.clone(),
                device_id: agent.properties.get("device_id") as u32,
                engines: agent.engines(),
                cus: agent.cus(),
                traced_cu: gpu.trace.as_ref().map(|trace| trace.cu),
                simulated: agent.is_simulated(),
            }));
        }
        let rows = plan.settings.counters.as_ref().map(|it| Rows::new(&it.names));
        let (not_inspected, kernels, code_objects, unfinished) = Default::default();
        Self { plan, files, rows, not_inspected, kernels, code_objects, unfinished }
    }

    pub fn is_counting(&self) -> bool {
        self.rows.is_some()
    }

    fn select(&self, kernel: &Kernel) -> Arc<Selection> {
        let name = if kernel.id == 0 { "unknown".into() } else { kernel.name() };
        let matches = self.plan.pattern.as_ref().is_none_or(|it| it.is_match(&name) || it.is_match(&kernel.symbol));
        self.files.make_room(name.len());
        let chosen = matches.then(|| self.rows.as_ref().map_or(String::new(), |rows| rows.field(&name)));
        Arc::new(Selection { name: name.into(), chosen, dispatches: AtomicU64::new(0), is_noted: Once::new() })
    }

    fn selection(&self, kernel: &Kernel) -> Arc<Selection> {
        let known = self.kernels.read().get(&kernel.id).cloned();
        known.unwrap_or_else(|| self.kernels.write().entry(kernel.id).or_insert_with(|| self.select(kernel)).clone())
    }

    /// What to measure of a dispatch on a watched GPU.
    fn consider(&self, dispatch: &Dispatch, gpu: &Watched) -> Option<Choice> {
        let (kernel, settings) = (dispatch.kernel, &self.plan.settings);
        let selection = self.selection(kernel);
        selection.is_noted.call_once(|| {
            let (id, code_object, name) = (kernel.id, kernel.code_object, selection.name.clone());
            self.files.note(&Entry::Kernel(manifest::Kernel { id, code_object, name }));
        });
        let ranges =
            [settings.trace.as_ref().map(|it| &it.dispatches), settings.counters.as_ref().map(|it| &it.dispatches)];
        let ranges = ranges.map(|ranges| ranges.filter(|_| selection.chosen.is_some()));
        let tag = Tag::new(dispatch.origin.tag, self.files.started);
        let is_eligible = !tag.is_stopped && (tag.is_inside || settings.region.is_none());
        let number = selection.dispatches.fetch_add(is_eligible.into(), Relaxed) + u64::from(is_eligible);
        if !settings.serialise && ranges.iter().flatten().all(|it| number >= it.last()) {
            dispatch.ignore_kernel();
        }
        let ranges = ranges.map(|ranges| ranges.filter(|_| is_eligible));
        let [traced, counted] = ranges.map(|ranges| ranges.is_some_and(|it| it.contains(number)));
        (traced || counted).then(|| {
            let (Dispatch { id, agent, queue, .. }, Launch { grid, workgroup, .. }) =
                (*dispatch, dispatch.packet.launch());
            let chosen = manifest::Dispatch {
                id,
                agent: agent.id,
                queue,
                kernel: kernel.id,
                grid,
                workgroup,
                traced,
                finished: false,
                regions: tag.time.map(|time| Moment { thread: dispatch.origin.thread, time }),
            };
            self.unfinished.fetch_add(1, Relaxed);
            self.files.note(&Entry::Dispatch(chosen));
            let (trace, counters) = (gpu.trace.clone().filter(|_| traced), gpu.counters.clone().filter(|_| counted));
            Choice { trace, counters, holds_completion: true, ..Choice::default() }
        })
    }

    fn lose(&self, dispatch: &Dispatch, engine: Option<u8>, cause: Cause) {
        self.files.note(&Entry::Loss(Loss { dispatch: dispatch.id, engine, cause }));
    }
}

impl Profiler for Recorder {
    fn loaded(&self, code: &CodeObject) {
        let CodeObject { id, agent, .. } = *code;
        if self.plan.gpu(agent).is_none() || !self.code_objects.lock().insert(id) {
            return;
        }
        // Names are matched now, so that no dispatch has to allocate.
        code.kernels.iter().for_each(|kernel| _ = self.selection(kernel));
        let object = manifest::CodeObject {
            id,
            agent: agent.id,
            uri: code.uri.clone(),
            address: code.delta,
            size: code.extent(),
        };
        self.files.note(&Entry::CodeObject(object));
        match &code.image[..] {
            _ if self.plan.settings.trace.is_none() => {}
            image @ [_, ..] => _ = self.files.write(format_args!("{}_code_object_id_{id}.out", agent.name), image),
            [] => self.files.error(format!(
                "code object {id} was loaded by a deprecated call, and is not saved; give it to --code"
            )),
        }
    }

    fn choose(&self, dispatch: &Dispatch) -> Option<Choice> {
        let Some(gpu) = self.plan.gpu(dispatch.agent) else {
            dispatch.ignore_kernel();
            return None;
        };
        self.consider(dispatch, gpu).or_else(|| self.plan.settings.serialise.then(Choice::default))
    }

    fn traced(&self, dispatch: &Dispatch, Trace { engine, bytes, health }: Trace) {
        let cause = match health {
            Health::Whole => None,
            Health::Full => Some(Cause::BufferFull),
            Health::PointerPastEnd(_) => Some(Cause::PointerPastEnd),
            Health::MemoryFault => Some(Cause::MemoryFault),
        };
        cause.into_iter().for_each(|cause| self.lose(dispatch, Some(engine), cause));
        if !self.files.write(format_args!("{}_shader_engine_{engine}_{}.att", dispatch.agent.id, dispatch.id), bytes) {
            self.lose(dispatch, Some(engine), Cause::NotWritten);
        }
    }

    fn counted(&self, dispatch: &Dispatch, counts: Counts) {
        if !counts.is_valid() {
            self.lose(dispatch, None, Cause::ClockStopped);
        }
        let (Some(rows), Some(kernel)) = (&self.rows, &self.selection(dispatch.kernel).chosen) else { return };
        if let Err(error) = rows.write(&self.files, dispatch, kernel, counts) {
            self.files.error(format!("cannot write the counters: {error}"));
            self.lose(dispatch, None, Cause::NotWritten);
        }
    }

    fn finished(&self, dispatch: &Dispatch, result: Result<(), Lost>) {
        if let Err(lost) = result {
            let cause = match lost {
                Lost::Missed(Miss::NoRoom) => Cause::NoRoom,
                Lost::Missed(Miss::Timeout) => Cause::Timeout,
                Lost::Missed(Miss::Closed) => Cause::QueueClosed,
                Lost::Failed(Error::NoMemory(_)) => Cause::NoMemory,
                other => (self.files.error(other.to_string()), Cause::Other).1,
            };
            self.lose(dispatch, None, cause);
        }
        // The regions that it was in are on disk before the program can go on, and be killed.
        regions::flush();
        self.files.note(&Entry::Finished(dispatch.id));
        self.unfinished.fetch_sub(1, Release);
    }

    fn not_inspected(&self) {
        let count = self.not_inspected.fetch_add(1, Relaxed) + 1;
        if count.is_power_of_two() {
            self.files.note(&Entry::PacketsNotInspected(count));
        }
    }

    fn warn(&self, message: &str) {
        self.files.error(message.into());
    }

    fn closed(&self) {
        self.files.note(&Entry::PacketsNotInspected(self.not_inspected.load(Relaxed)));
    }
}
