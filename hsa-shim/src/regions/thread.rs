//! One thread's open regions.

use super::gate::{self, Gate};
use super::line::{Line, Text, Values};
use super::log::{Log, Pen};
use super::{Tag, started};
use crate::now;
use std::cell::{Cell, RefCell};
use std::ffi::c_void;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, LazyLock};
use wavetap_manifest::MarkKind;
use wavetap_regions::Annotation;
use wavetap_regions::backend::{Kind, Request};

const MAX_OPEN: usize = 4096;
const MAX_NAME: usize = 16 << 10;

struct Open {
    id: u64,
    /// The request that opened it.
    kind: Kind,
    name: Vec<u8>,
    /// Whether the log has its beginning. That waits while the thread is stopped, or nothing is attached.
    is_logged: bool,
    is_wanted: bool,
}

#[derive(Default)]
pub struct Thread {
    /// The count of changes of log that it has seen.
    pub changes: u64,
    id: u32,
    gate: Option<Gate>,
    pen: Option<Pen>,
    open: Vec<Open>,
    has_unlogged: bool,
    /// The levels of nested regions that are open, and for those that were refused, which they are.
    levels: u64,
    refused_levels: Vec<std::ops::Range<u64>>,
    spare_names: Vec<Vec<u8>>,
    time: u64,
}

/// Lends this thread's state, unless that is in use, as it can be under a signal handler.
///
/// A key's destructor frees it, and not `thread_local!`'s, because that runs before the program's handlers at exit.
#[inline]
pub fn with<T>(work: impl FnOnce(&mut Thread) -> T) -> Option<T> {
    thread_local! {
        static STATE: Cell<*mut RefCell<Thread>> = const { Cell::new(std::ptr::null_mut()) };
    }
    static KEY: LazyLock<Option<libc::pthread_key_t>> = LazyLock::new(|| {
        extern "C" fn free(_: *mut c_void) {
            // SAFETY: `with` boxed it, and the thread is ending.
            gate::forget(unsafe { Box::from_raw(STATE.take()) }.into_inner().id);
        }
        let mut key = 0;
        // SAFETY: the library stays loaded.
        (unsafe { libc::pthread_key_create(&raw mut key, Some(free)) } == 0).then_some(key)
    });
    if STATE.get().is_null() {
        STATE.set(Box::into_raw(Box::default()));
        // SAFETY: the key exists.
        KEY.map(|key| unsafe { libc::pthread_setspecific(key, STATE.get().cast()) });
    }
    // SAFETY: it lives as long as the thread.
    Some(work(&mut *unsafe { &*STATE.get() }.try_borrow_mut().ok()?))
}

impl Thread {
    /// Goes on in another log, or in none.
    #[cold]
    pub fn join(&mut self, changes: u64, log: Option<Arc<Log>>) {
        (self.changes, self.id) = (changes, rustix::thread::gettid().as_raw_pid() as u32);
        self.gate = Some(gate::of(self.id, self.gate.take()));
        if self.pen.as_ref().map(|pen| Arc::as_ptr(&pen.log)) != log.as_ref().map(Arc::as_ptr) {
            self.open.iter_mut().for_each(|open| (open.is_logged, open.is_wanted) = (false, false));
            (self.pen, self.has_unlogged) = (log.map(Pen::new), true);
        }
    }

    pub fn call(&mut self, request: &Request) -> Option<u64> {
        let (kind, number, name, annotations) = (request.kind, request.number, request.name(), request.annotations());
        self.catch_up();
        match kind {
            Kind::Push | Kind::Start => self.begin(request),
            Kind::Pop => self.end(annotations, |open| open.kind == Kind::Push && open.name == name),
            Kind::PopId => self.end(annotations, |open| open.id == number),
            Kind::Nest => Some(self.nest(request)),
            Kind::Unnest => self.unnest(),
            Kind::Stop => {
                // The time is taken first, so that a thread which sees the region stopped has a later one.
                let time = self.tick();
                started::stop(number).then(|| self.write(MarkKind::End, time, Some(number), None, &[]))?;
                Some(0)
            }
            Kind::Progress | Kind::Mark => {
                self.check(name)?;
                if self.is_recorded() {
                    let time = self.tick();
                    let kind = if kind == Kind::Mark { MarkKind::Mark } else { MarkKind::Progress };
                    self.write(kind, time, None, Some(name), annotations);
                }
                Some(0)
            }
            Kind::GateThread | Kind::GateLater => {
                (kind == Kind::GateLater).then(|| gate::set_later(number != 0));
                let former = self.gate.as_ref()?.swap(number != 0, Relaxed);
                self.catch_up();
                Some(former.into())
            }
            Kind::Pause | Kind::Resume => {
                gate::set(number, kind == Kind::Resume).map(|()| self.catch_up()).and(Some(0))
            }
        }
    }

    pub fn tag(&mut self) -> Tag {
        self.drop_stopped();
        self.catch_up();
        let is_inside = self.open.iter().any(|open| open.is_wanted);
        Tag { is_stopped: !self.is_let_through(), is_inside, time: (!self.open.is_empty()).then_some(self.time) }
    }

    fn is_let_through(&self) -> bool {
        self.gate.as_ref().is_some_and(|gate| gate.load(Relaxed))
    }

    fn is_recorded(&self) -> bool {
        self.pen.is_some() && self.is_let_through()
    }

    /// A time that is later than its last, so that times order its marks.
    fn tick(&mut self) -> u64 {
        self.time = if self.pen.is_some() { now().max(self.time + 1) } else { 0 };
        self.time
    }

    fn write(&mut self, kind: MarkKind, time: u64, id: Option<u64>, name: Option<&[u8]>, values: &[Annotation]) {
        if let Some(pen) = &mut self.pen {
            let annotations = (!values.is_empty()).then_some(Values(values));
            pen.write(Line { kind, thread: self.id, time, id, name: name.map(Text), annotations });
        }
    }

    fn refuse<T>(&self, what: &str) -> Option<T> {
        self.pen.as_ref().inspect(|pen| pen.log.refuse(what));
        None
    }

    fn check(&self, name: &[u8]) -> Option<()> {
        if name.len() <= MAX_NAME { Some(()) } else { self.refuse("its name has more than 16 KiB; shorten it") }
    }

    fn log_beginning(&mut self, open: &mut Open, annotations: &[Annotation]) {
        let wanted = self.pen.as_ref().and_then(|pen| pen.log.wanted.as_ref());
        (open.is_logged, open.is_wanted) = (true, wanted.is_some_and(|name| name.as_bytes() == open.name));
        let time = self.tick();
        self.write(MarkKind::Begin, time, Some(open.id), Some(&open.name), annotations);
    }

    /// Regions that opened while the thread was not recorded begin now.
    #[inline]
    fn catch_up(&mut self) {
        if self.has_unlogged && self.is_recorded() {
            self.drop_stopped();
            let mut all = std::mem::take(&mut self.open);
            all.iter_mut().filter(|open| !open.is_logged).for_each(|open| self.log_beginning(open, &[]));
            (self.open, self.has_unlogged) = (all, false);
        }
    }

    fn drop_stopped(&mut self) {
        let stopped = self.open.extract_if(.., |open| open.kind == Kind::Start && !started::is_open(open.id));
        if stopped.map(|open| self.spare_names.push(open.name)).count() > 0 {
            self.tick();
        }
    }

    fn begin(&mut self, request: &Request) -> Option<u64> {
        self.check(request.name())?;
        if request.kind == Kind::Start || self.open.len() == MAX_OPEN {
            self.drop_stopped();
        }
        let id = match request.kind {
            _ if self.open.len() == MAX_OPEN => self.refuse("its thread has 4,096 open regions; end each one")?,
            Kind::Start => started::start().or_else(|| self.refuse("65,536 ranges are started; stop each one"))?,
            _ => started::new_id(),
        };
        let mut name = self.spare_names.pop().unwrap_or_default();
        request.name().clone_into(&mut name);
        let mut open = Open { id, kind: request.kind, name, is_logged: false, is_wanted: false };
        if self.is_recorded() {
            self.log_beginning(&mut open, request.annotations());
        }
        self.has_unlogged |= !open.is_logged;
        self.open.push(open);
        Some(id)
    }

    fn end(&mut self, annotations: &[Annotation], is_it: impl Fn(&Open) -> bool) -> Option<u64> {
        let open = self.open.remove(self.open.iter().rposition(is_it)?);
        if open.is_logged {
            let time = self.tick();
            self.write(MarkKind::End, time, Some(open.id), None, annotations);
        }
        self.spare_names.push(open.name);
        Some(0)
    }

    /// One that is past a limit still takes a level, so that its end does not end another.
    fn nest(&mut self, request: &Request) -> u64 {
        let level = self.levels;
        self.levels += 1;
        match (self.begin(request), self.refused_levels.last_mut()) {
            (Some(_), _) => {}
            (None, Some(run)) if run.end == level => run.end += 1,
            (None, _) => self.refused_levels.push(level..level + 1),
        }
        level
    }

    fn unnest(&mut self) -> Option<u64> {
        let level = self.levels.checked_sub(1)?;
        self.levels = level;
        match self.refused_levels.pop_if(|run| run.contains(&level)) {
            Some(run) => self.refused_levels.extend(Some(run.start..level).filter(|run| !run.is_empty())),
            None => _ = self.end(&[], |open| open.kind == Kind::Nest),
        }
        Some(level)
    }
}
