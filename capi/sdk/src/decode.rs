//! `rocprofiler_trace_decode`, with the decoder built in.

use crate::{Status, export, list, put};
use parking_lot::Mutex;
use std::collections::BTreeMap;
use std::ffi::{c_char, c_void};
use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use wavetap_analysis::code::{CodeFile, Given, Program};
use wavetap_capi::decoder::{self, abi};

type Callback = unsafe extern "C" fn(abi::RecordType, *mut c_void, u64, *mut c_void);

#[derive(Default)]
struct Decoder {
    objects: BTreeMap<u64, Given>,
    /// Made when it is needed. A decoding keeps its own, so its callback may load and unload.
    program: Option<Arc<Program>>,
}

static DECODERS: Mutex<BTreeMap<u64, Decoder>> = Mutex::new(BTreeMap::new());
static LAST_ID: AtomicU64 = AtomicU64::new(0);

fn with<T>(id: u64, work: impl FnOnce(&mut Decoder) -> T) -> Result<T, Status> {
    DECODERS.lock().get_mut(&id).map(work).ok_or(Status::INVALID_ARGUMENT)
}

impl Decoder {
    fn change(&mut self) -> &mut BTreeMap<u64, Given> {
        self.program = None;
        &mut self.objects
    }

    fn program(&mut self) -> Arc<Program> {
        let by_id = || self.objects.iter().map(|(&id, given)| (id, given.file.clone())).collect();
        self.program
            .get_or_insert_with(|| Program::loaded(by_id(), self.objects.values().cloned().collect()).into())
            .clone()
    }
}

unsafe extern "C" fn forward(
    kind: abi::RecordType,
    records: *mut c_void,
    count: u64,
    target: *mut c_void,
) -> abi::Status {
    // SAFETY: `rocprofiler_trace_decode` gives the tool's callback together with its data.
    unsafe {
        let (callback, data) = *target.cast::<(Callback, *mut c_void)>();
        callback(kind, records, count, data);
    }
    abi::Status::SUCCESS
}

export! {
    fn rocprofiler_thread_trace_decoder_create(out: Option<&mut u64>, _folder: *const c_char) {
        let id = LAST_ID.fetch_add(1, Relaxed) + 1;
        put(out, id).map(|()| _ = DECODERS.lock().insert(id, Decoder::default()))
    }

    fn rocprofiler_thread_trace_decoder_destroy(id: u64) {
        DECODERS.lock().remove(&id).map(drop).ok_or(Status::INVALID_ARGUMENT)
    }

    unsafe fn rocprofiler_thread_trace_decoder_codeobj_load(
        id: u64,
        object: u64,
        address: u64,
        _size: u64,
        image: *const u8,
        size: usize,
    ) {
        let (image, mut copy) = (list(image, size)?, Vec::new());
        copy.try_reserve_exact(image.len()).map_err(|_| Status::OUT_OF_RESOURCES)?;
        copy.extend_from_slice(image);
        let file = CodeFile::in_memory(format!("code object {object}").into(), copy)
            .map_err(|it| Status::INVALID_ARGUMENT.because(it))?;
        with(id, |decoder| _ = decoder.change().insert(object, Given { file, address: Some(address) }))
    }

    fn rocprofiler_thread_trace_decoder_codeobj_unload(id: u64, object: u64) {
        with(id, |decoder| decoder.change().remove(&object))?.map(drop).ok_or(Status::INVALID_ARGUMENT)
    }

    unsafe fn rocprofiler_trace_decode(
        id: u64,
        callback: Option<Callback>,
        trace: *const u8,
        size: usize,
        data: *mut c_void,
    ) {
        let (program, mut target) = (with(id, Decoder::program)?, (callback.ok_or(Status::INVALID_ARGUMENT)?, data));
        let trace = Some(list(trace, size)?).filter(|trace| !trace.is_empty());
        match decoder::decode(trace.into_iter(), &mut &*program, forward, (&raw mut target).cast()) {
            abi::Status::SUCCESS => Ok(()),
            abi::Status::INVALID_SHADER_DATA => Err(Status::INVALID_ARGUMENT),
            abi::Status::NOT_IMPLEMENTED => Err(Status::AGENT_ARCH_NOT_SUPPORTED),
            abi::Status::OUT_OF_RESOURCES => Err(Status::OUT_OF_RESOURCES),
            _ => Err(Status::ERROR),
        }
    }
}

#[unsafe(no_mangle)]
extern "C" fn rocprofiler_thread_trace_decoder_info_string(_id: u64, info: abi::Info) -> *const c_char {
    decoder::info_string(info)
}
