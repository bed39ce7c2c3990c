//! Buffers of records, and the threads that hand them to a tool.
//!
//! One batch fills while the other is with the tool. A dispatch's records always stay in one batch.

use crate::tool::Tool;
use crate::{Opaque, Status, context, export, put, startup};
use parking_lot::{Condvar, Mutex, MutexGuard};
use std::sync::mpsc::{SyncSender, sync_channel};
use std::thread::ThreadId;
use wavetap_hsa::patience;

/// Each has at most one message on its way, so no thread's channel can fill.
const MAX_BUFFERS: usize = 1024;

type Callback = unsafe extern "C" fn(u64, u64, *mut *mut Header, usize, Opaque, u64);

#[repr(C)]
struct Header {
    category_and_kind: [u32; 2],
    /// Its payload's offset in the batch, until it is delivered, and then its address.
    payload: usize,
}

#[derive(Default)]
struct Batch {
    headers: Vec<Header>,
    /// The payloads, which are all multiples of eight bytes.
    words: Vec<u64>,
    pointers: Vec<usize>,
    dropped: u64,
}

#[derive(Default)]
struct State {
    filling: Batch,
    spare: Batch,
    /// Whether its thread has been told, and has not finished.
    is_due: bool,
    is_destroyed: bool,
    /// The records that were ever appended, that must be delivered, and that were.
    counts: [u64; 3],
    thread: Option<CallbackThread>,
}

pub(crate) struct Buffer {
    id: u64,
    context: &'static context::Context,
    size: usize,
    watermark: usize,
    is_lossless: bool,
    callback: Callback,
    data: Opaque,
    state: Mutex<State>,
    delivered: Condvar,
}

#[derive(Clone)]
struct CallbackThread(SyncSender<&'static Buffer>, ThreadId);

static BUFFERS: Mutex<Vec<&'static Buffer>> = Mutex::new(Vec::new());
/// The one with id 0 serves the buffers that were given no other.
static THREADS: Mutex<Vec<CallbackThread>> = Mutex::new(Vec::new());

pub(crate) fn find(id: u64) -> Result<&'static Buffer, Status> {
    let buffer = BUFFERS.lock().get((id as usize).wrapping_sub(1)).copied();
    buffer.filter(|buffer| !buffer.state.lock().is_destroyed).ok_or(Status::BUFFER_NOT_FOUND)
}

pub(crate) fn all_of(tool: &Tool) -> Vec<&'static Buffer> {
    BUFFERS.lock().iter().copied().filter(|buffer| buffer.context.tool.handle == tool.handle).collect()
}

/// Returns the new thread's id.
fn add_thread() -> Result<u64, Status> {
    let (sender, receiver) = sync_channel(MAX_BUFFERS);
    let thread = wavetap_hsa::spawn(|| receiver.into_iter().for_each(Buffer::deliver))
        .map_err(|it| Status::ERROR.because(it))?;
    let mut threads = THREADS.lock();
    threads.push(CallbackThread(sender, thread.id()));
    Ok(threads.len() as u64 - 1)
}

fn thread(id: u64) -> Result<CallbackThread, Status> {
    if THREADS.lock().is_empty() {
        add_thread()?;
    }
    THREADS.lock().get(id as usize).cloned().ok_or(Status::THREAD_NOT_FOUND)
}

impl Batch {
    /// One that need not grow while it holds that many bytes, up to 64 MiB, and one dispatch's more.
    fn with_room(size: usize) -> Self {
        const SMALLEST_RECORD: usize = 40;
        let size = size.min(64 << 20) + (256 << 10);
        let (headers, pointers) =
            (Vec::with_capacity(size / SMALLEST_RECORD), Vec::with_capacity(size / SMALLEST_RECORD));
        Self { headers, words: Vec::with_capacity(size / 8), pointers, dropped: 0 }
    }

    fn size(&self) -> usize {
        size_of_val(&self.words[..])
    }
}

impl Buffer {
    /// Adds records, each with its category and kind.
    pub fn append<'a>(&'static self, records: impl Iterator<Item = ([u32; 2], &'a [u8])>) {
        let mut state = self.state.lock();
        let is_full =
            |state: &mut State| state.is_due && state.filling.size() >= self.size && !state.filling.headers.is_empty();
        // A tool that never returns from its callback makes the buffer grow, and does not stop the GPU for good.
        if self.is_lossless && state.filling.size() < self.size.saturating_mul(2).max(1 << 20) {
            self.delivered.wait_while_for(&mut state, is_full, patience());
        }
        if state.is_destroyed || (!self.is_lossless && is_full(&mut state)) {
            state.filling.dropped += records.count() as u64;
            return;
        }
        for (category_and_kind, bytes) in records {
            let batch = &mut state.filling;
            batch.headers.push(Header { category_and_kind, payload: batch.size() });
            batch.words.extend(bytes.as_chunks().0.iter().copied().map(u64::from_ne_bytes));
            state.counts[0] += 1;
        }
        if state.filling.size() >= self.watermark.min(self.size) {
            self.request(&mut state);
        }
    }

    /// Asks for all that is in it now to be delivered.
    fn request(&'static self, state: &mut State) {
        state.counts[1] = state.counts[0];
        if state.counts[1] > state.counts[2] && !std::mem::replace(&mut state.is_due, true) {
            state.thread.as_ref().map(|thread| thread.0.try_send(self));
        }
    }

    fn deliver(&self) {
        let mut state = self.state.lock();
        while state.counts[1] > state.counts[2] && !state.is_destroyed {
            let spare = std::mem::take(&mut state.spare);
            let (mut batch, count) = (std::mem::replace(&mut state.filling, spare), state.counts[0]);
            self.delivered.notify_all();
            let base = batch.words.as_mut_ptr().expose_provenance();
            batch.headers.iter_mut().for_each(|header| header.payload += base);
            batch
                .pointers
                .extend(batch.headers.iter_mut().map(|header| std::ptr::from_mut(header).expose_provenance()));
            let (headers, length) = (batch.pointers.as_mut_ptr().cast(), batch.pointers.len());
            // SAFETY: the tool gave the callback together with its data, and the batch outlives the call.
            let call =
                || unsafe { (self.callback)(self.context.id, self.id, headers, length, self.data, batch.dropped) };
            MutexGuard::unlocked(&mut state, call);
            batch.headers.clear();
            batch.words.clear();
            batch.pointers.clear();
            (state.spare, state.counts[2]) = (Batch { dropped: 0, ..batch }, count);
        }
        state.is_due = false;
        self.delivered.notify_all();
    }

    /// Returns when all that is in it has been delivered.
    pub fn flush(&'static self) -> Result<(), Status> {
        let mut state = self.state.lock();
        self.request(&mut state);
        let (wanted, is_own_thread) =
            (state.counts[1], state.thread.as_ref().is_some_and(|it| it.1 == std::thread::current().id()));
        let is_waiting = |state: &mut State| state.is_due && state.counts[2] < wanted;
        if !is_own_thread && startup::is_own_process() {
            self.delivered.wait_while_for(&mut state, is_waiting, patience());
        }
        if is_waiting(&mut state) { Err(Status::BUFFER_BUSY) } else { Ok(()) }
    }

    pub fn destroy(&self) {
        self.state.lock().is_destroyed = true;
    }
}

export! {
    fn rocprofiler_create_buffer(
        context: u64,
        size: usize,
        watermark: usize,
        policy: u32,
        callback: Option<Callback>,
        data: Opaque,
        out: Option<&mut u64>,
    ) {
        const LOSSLESS: u32 = 2;
        let (context, (callback, out)) =
            (context::configurable(context)?, callback.zip(out).ok_or(Status::INVALID_ARGUMENT)?);
        let (filling, spare, thread) = (Batch::with_room(size), Batch::with_room(size), Some(thread(0)?));
        let (state, mut buffers) = (Mutex::new(State { filling, spare, thread, ..State::default() }), BUFFERS.lock());
        let id = (buffers.len() < MAX_BUFFERS).then_some(buffers.len() as u64 + 1).ok_or(Status::OUT_OF_RESOURCES)?;
        let (is_lossless, delivered) = (policy == LOSSLESS, Condvar::new());
        buffers.push(Box::leak(Box::new(Buffer {
            id,
            context,
            size,
            watermark,
            is_lossless,
            callback,
            data,
            state,
            delivered,
        })));
        put(Some(out), id)
    }

    fn rocprofiler_flush_buffer(id: u64) {
        find(id)?.flush()
    }

    fn rocprofiler_destroy_buffer(id: u64) {
        let buffer = find(id)?;
        buffer.flush().map(|()| buffer.destroy())
    }

    fn rocprofiler_create_callback_thread(out: Option<&mut u64>) {
        startup::initializing().and_then(|_| thread(0)).and_then(|_| put(out, add_thread()?))
    }

    fn rocprofiler_assign_callback_thread(buffer: u64, id: u64) {
        let (buffer, thread) = (startup::initializing().and_then(|_| find(buffer))?, thread(id)?);
        buffer.state.lock().thread = Some(thread);
        Ok(())
    }
}
