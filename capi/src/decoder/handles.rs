//! Decoders that keep code objects and callbacks between calls. A handle is a number, so a stale one is only an error.

use super::abi::{DataCallback, IsaCallback, RecordCallback, Status};
use super::chunks::Chunks;
use super::{code, decode, traces_from};
use std::collections::BTreeMap;
use std::ffi::c_void;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use wavetap_analysis::code::{CodeFile, Given, Program};

/// One decoder.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(C)]
pub struct Handle(pub u64);

/// A callback, and the address that it is given.
type Bound<F> = Option<(F, usize)>;

#[derive(Default)]
struct State {
    objects: BTreeMap<u64, Given>,
    /// Made when it is needed. A decoding keeps its own, so its callback may load and unload.
    program: Option<Arc<Program>>,
    isa: Bound<IsaCallback>,
    data: Bound<DataCallback>,
    chunks: Arc<Chunks>,
}

/// No callback runs under this lock.
static STATES: Mutex<BTreeMap<u64, State>> = Mutex::new(BTreeMap::new());

fn states() -> MutexGuard<'static, BTreeMap<u64, State>> {
    STATES.lock().unwrap_or_else(PoisonError::into_inner)
}

impl State {
    fn change(&mut self) -> &mut BTreeMap<u64, Given> {
        self.program = None;
        &mut self.objects
    }

    fn program(&mut self) -> Arc<Program> {
        let by_id = || self.objects.iter().map(|(&id, given)| (id, given.file.clone())).collect();
        let by_address = || self.objects.values().cloned().collect();
        self.program.get_or_insert_with(|| Program::loaded(by_id(), by_address()).into()).clone()
    }
}

impl Handle {
    /// Makes a decoder with no code.
    pub fn create() -> Self {
        static LAST: AtomicU64 = AtomicU64::new(0);
        let id = LAST.fetch_add(1, Relaxed) + 1;
        states().insert(id, State::default());
        Self(id)
    }

    /// Ends it. Calls that are under way finish.
    pub fn destroy(self) -> Result<(), Status> {
        let mut states = states();
        states.remove(&self.0).ok_or(Status::INVALID_ARGUMENT)?;
        if states.is_empty() {
            // An emptied map keeps a node, which would leak when the library is unloaded.
            *states = BTreeMap::new();
        }
        Ok(())
    }

    fn with<T>(self, work: impl FnOnce(&mut State) -> T) -> Result<T, Status> {
        states().get_mut(&self.0).map(work).ok_or(Status::INVALID_ARGUMENT)
    }

    /// Copies a code object, in place of any with that id. If it is none, `refused` is told why.
    pub fn load(self, id: u64, address: u64, image: &[u8], refused: impl FnOnce(String)) -> Result<(), Status> {
        let mut copy = self.with(|_| Vec::new())?;
        copy.try_reserve_exact(image.len()).map_err(|_| Status::OUT_OF_RESOURCES)?;
        copy.extend_from_slice(image);
        let file = CodeFile::in_memory(format!("code object {id}").into(), copy);
        let file = file.map_err(|error| refused(error.to_string())).map_err(|()| Status::ERROR)?;
        self.with(|state| _ = state.change().insert(id, Given { file, address: Some(address) }))
    }

    /// Forgets a code object.
    pub fn unload(self, id: u64) -> Result<(), Status> {
        self.with(|state| state.change().remove(&id))?.map(drop).ok_or(Status::ERROR)
    }

    /// Makes [`Self::parse`] ask this for code, in place of the loaded code objects.
    pub fn set_isa(self, callback: Option<IsaCallback>, user: *mut c_void) -> Result<(), Status> {
        self.with(|state| state.isa = callback.zip(Some(user.expose_provenance())))
    }

    /// Makes [`Self::parse`] ask this for traces, in place of the one that it is given.
    pub fn set_data(self, callback: Option<DataCallback>, user: *mut c_void) -> Result<(), Status> {
        self.with(|state| state.data = callback.zip(Some(user.expose_provenance())))
    }

    /// What it knows of a trace that comes in chunks.
    pub fn chunks(self) -> Result<Arc<Chunks>, Status> {
        self.with(|state| state.chunks.clone())
    }

    /// Decodes a trace, and reports its records to `record`.
    ///
    /// # Safety
    ///
    /// `record`, and the callbacks that were set, must keep their contracts in `rocprof_trace_decoder.h`.
    pub unsafe fn parse(self, trace: &[u8], record: RecordCallback, user: *mut c_void) -> Result<(), Status> {
        let (program, isa, data) = self.with(|state| (state.program(), state.isa, state.data))?;
        let address = std::ptr::with_exposed_provenance_mut;
        // SAFETY: the caller vouches for the callbacks, and no value outlives this call.
        let status = unsafe {
            let asked = data.into_iter().flat_map(|(callback, user)| traces_from(callback, address(user)));
            let traces = &mut asked.chain(Some(trace).filter(|trace| data.is_none() && !trace.is_empty()));
            match isa {
                Some((callback, own)) => decode(traces, &mut code::Text::new(callback, address(own)), record, user),
                None => decode(traces, &mut &*program, record, user),
            }
        };
        status.into()
    }
}
