//! Chooses dispatches by a plan, and writes what comes of them.

use super::{Files, Plan};
use crate::{Choice, CodeObject, Dispatch, Error, Health, Kernel, Lost, Profiler, Trace};
use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use wavetap_core::intercept::Miss;
use wavetap_manifest::{self as manifest, Cause, Entry, Loss};

pub struct Recorder {
    plan: Plan,
    files: Arc<Files>,
    not_inspected: AtomicU64,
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
        Self { plan, files, not_inspected: AtomicU64::new(0) }
    }

    fn name<'a>(&self, kernel: &'a Kernel) -> &'a (Arc<str>, bool) {
        kernel.selection.name(|| {
            let name = if kernel.id == 0 { "unknown".into() } else { kernel.name() };
            let matches = self.plan.pattern.as_ref().is_none_or(|it| it.is_match(&name) || it.is_match(&kernel.symbol));
            self.files.make_room(name.len());
            (name.into(), matches)
        })
    }

    #[cold]
    fn consider(&self, dispatch: &Dispatch) -> Option<Choice> {
        let (kernel, launch) = (dispatch.kernel, dispatch.packet.launch());
        let Some(gpu) = self.plan.gpu(dispatch.agent) else {
            // The one unknown kernel stands for those of all GPUs.
            (kernel.id != 0).then(|| kernel.selection.settle());
            return None;
        };
        let ((name, matches), (is_first, is_in_range)) =
            (self.name(kernel), kernel.selection.count(&self.plan.settings.dispatches));
        if is_first {
            self.files.note(&Entry::Kernel(manifest::Kernel {
                id: kernel.id,
                code_object: kernel.code_object,
                name: name.clone(),
            }));
        }
        if !matches {
            kernel.selection.settle();
        }
        (*matches && is_in_range).then(|| {
            let (Dispatch { id, agent, queue, .. }, grid, workgroup) = (*dispatch, launch.grid, launch.workgroup);
            let chosen =
                manifest::Dispatch { id, agent: agent.id, queue, kernel: kernel.id, grid, workgroup, finished: false };
            self.files.note(&Entry::Dispatch(chosen));
            Choice { trace: gpu.trace.clone(), holds_completion: true, user: 0 }
        })
    }

    fn lose(&self, dispatch: &Dispatch, engine: Option<u8>, cause: Cause) {
        self.files.note(&Entry::Loss(Loss { dispatch: dispatch.id, engine, cause }));
    }
}

impl Profiler for Recorder {
    fn loaded(&self, code: &CodeObject, image: Option<&[u8]>) {
        let CodeObject { id, agent, .. } = *code;
        if self.plan.gpu(agent).is_none() {
            return;
        }
        // Names are matched now, so that no dispatch has to allocate.
        code.kernels.iter().for_each(|kernel| _ = self.name(kernel));
        let object = manifest::CodeObject {
            id,
            agent: agent.id,
            uri: code.uri.clone(),
            address: code.delta,
            size: code.extent(),
        };
        self.files.note(&Entry::CodeObject(object));
        match image {
            Some(image) => _ = self.files.write(format_args!("{}_code_object_id_{id}.out", agent.name), image),
            None => self.files.error(format!(
                "code object {id} was loaded by a deprecated call, and is not saved; give it to --code"
            )),
        }
    }

    fn choose(&self, dispatch: &Dispatch) -> Option<Choice> {
        let choice = if dispatch.kernel.selection.is_settled() { None } else { self.consider(dispatch) };
        choice
            .or_else(|| (self.plan.settings.serialise && self.plan.gpu(dispatch.agent).is_some()).then(Choice::default))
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
        self.files.note(&Entry::Finished(dispatch.id));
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
