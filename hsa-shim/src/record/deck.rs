//! The process's one context, which holds one recorder after another.

use super::recorder::Recorder;
use super::{Files, Plan};
use crate::{
    Choice, CodeObject, Context, Counts, Dispatch, Error, Lost, Profiler, Trace, code, hooks, regions, settle,
    submitters,
};
use parking_lot::RwLock;
use std::sync::atomic::Ordering::Acquire;
use std::sync::{Arc, OnceLock};

#[derive(Clone, Copy)]
pub struct Deck(&'static Context);

struct Slot {
    recorder: Option<Arc<Recorder>>,
    is_choosing: bool,
    /// Counts the recorders. It goes with each choice, so that a late result reaches no later one.
    number: u64,
}

static SLOT: RwLock<Slot> = RwLock::new(Slot { recorder: None, is_choosing: false, number: 0 });
static DECK: OnceLock<Result<Deck, Error>> = OnceLock::new();

impl Deck {
    pub fn get() -> Result<Self, Error> {
        DECK.get_or_init(|| Context::new(Relay).map(Self)).clone()
    }

    /// Starts recording, with the code that is already loaded.
    pub fn begin(self, plan: Plan, files: Arc<Files>) -> Result<(), Error> {
        let (recorder, mut slot) = (Arc::new(Recorder::new(plan, files)), SLOT.write());
        *slot = Slot { recorder: Some(recorder.clone()), is_choosing: true, number: slot.number + 1 };
        drop(slot);
        Self::follow_if_needed();
        code::loaded().iter().for_each(|code| recorder.loaded(code));
        self.0.start().then_some(()).ok_or(Error::Exiting)
    }

    /// Following submitters slows every submission, so it waits until something depends on them.
    pub fn follow_if_needed() {
        let (Some(Ok(Self(context))), slot) = (DECK.get(), SLOT.read()) else { return };
        if slot.is_choosing && (regions::is_used() || slot.recorder.as_ref().is_some_and(|it| it.is_counting())) {
            context.follow_submitters();
        }
    }

    /// Stops recording, waits for the results of what was chosen, and gives the trace buffers back.
    pub fn end(self) {
        self.0.stop();
        SLOT.write().is_choosing = false;
        submitters::follow(None);
        let Some(recorder) = current() else { return };
        if settle(|| recorder.unfinished.load(Acquire)) {
            hooks::free_trace_buffers();
        }
        recorder.closed();
        SLOT.write().recorder = None;
    }
}

fn current() -> Option<Arc<Recorder>> {
    SLOT.read().recorder.clone()
}

fn chooser_of(dispatch: &Dispatch) -> Option<Arc<Recorder>> {
    let slot = SLOT.read();
    slot.recorder.clone().filter(|_| slot.number == dispatch.user[0])
}

struct Relay;

impl Profiler for Relay {
    fn loaded(&self, code: &CodeObject) {
        current().inspect(|it| it.loaded(code));
    }

    fn submitting(&self) -> u64 {
        regions::submitting()
    }

    fn choose(&self, dispatch: &Dispatch) -> Option<Choice> {
        let slot = SLOT.read();
        let choice = slot.recorder.as_ref().filter(|_| slot.is_choosing)?.choose(dispatch)?;
        Some(Choice { user: [slot.number, 0], ..choice })
    }

    fn traced(&self, dispatch: &Dispatch, trace: Trace) {
        chooser_of(dispatch).inspect(|it| it.traced(dispatch, trace));
    }

    fn counted(&self, dispatch: &Dispatch, counts: Counts) {
        chooser_of(dispatch).inspect(|it| it.counted(dispatch, counts));
    }

    fn finished(&self, dispatch: &Dispatch, result: Result<(), Lost>) {
        chooser_of(dispatch).inspect(|it| it.finished(dispatch, result));
    }

    fn not_inspected(&self) {
        current().inspect(|it| it.not_inspected());
    }

    fn warn(&self, message: &str) {
        current().map_or_else(|| crate::tell(message), |it| it.warn(message));
    }

    fn closed(&self) {
        current().inspect(|it| it.closed());
    }
}
