//! Takes marks to disk. Each thread has a ring of its own, so it takes no lock, and a thread of ours empties them.

use super::line::Line;
use crate::record::Files;
use crate::{now, patience, spawn};
use parking_lot::Mutex;
use rtrb::{Consumer, Producer, RingBuffer};
use std::fs::File;
use std::io::{self, Write};
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::sync::{Arc, OnceLock};
use std::thread::{self, Thread};
use std::time::{Duration, Instant};
use wavetap_manifest::{MARKS_SUFFIX, MarkKind};

const RING: usize = 256 << 10;
const PERIOD: Duration = Duration::from_millis(20);

pub struct Log {
    /// The region that dispatches must be inside.
    pub(super) wanted: Option<String>,
    files: Arc<Files>,
    output: Mutex<Output>,
    writer: OnceLock<Option<Thread>>,
    /// Marks can still come, as from a destructor at exit. Their threads then write them.
    is_closed: AtomicBool,
    is_discarding: AtomicBool,
}

#[derive(Default)]
struct Output {
    file: Option<File>,
    rings: Vec<Consumer<u8>>,
}

/// One thread's way into a log.
pub(super) struct Pen {
    pub log: Arc<Log>,
    ring: Option<Producer<u8>>,
    text: Vec<u8>,
}

impl Log {
    pub fn new(files: Arc<Files>, wanted: Option<String>) -> Self {
        let (output, writer, is_closed, is_discarding) = Default::default();
        Self { wanted, files, output, writer, is_closed, is_discarding }
    }

    pub(super) fn flush(&self) {
        let Output { file, rings } = &mut *self.output.lock();
        rings.retain_mut(|ring| {
            let is_in_use = !ring.is_abandoned();
            if let Ok(chunk) = ring.read_chunk(ring.slots()) {
                <[_; 2]>::from(chunk.as_slices()).into_iter().for_each(|bytes| self.write(file, bytes));
                chunk.commit_all();
            }
            is_in_use
        });
    }

    fn write(&self, file: &mut Option<File>, bytes: &[u8]) {
        let mut write = || -> io::Result<()> {
            match file {
                Some(file) => file.write_all(bytes),
                None => file.insert(self.files.start(MARKS_SUFFIX)?).write_all(bytes),
            }
        };
        if !bytes.is_empty() && !self.is_discarding.load(Relaxed) {
            write().unwrap_or_else(|error| self.fail(&format!("they cannot be written: {error}")));
        }
    }

    fn fail(&self, reason: &str) {
        if !self.is_discarding.swap(true, Relaxed) {
            self.files.error(format!("later regions are missing, because {reason}; capture into another folder"));
        }
    }

    /// Says that a request was past a limit.
    #[cold]
    pub(super) fn refuse(&self, what: &str) {
        self.files.error(format!("a mark is missing, because {what}"));
    }

    pub(super) fn close(&self) {
        self.is_closed.store(true, SeqCst);
        self.wake();
        self.flush();
        let last = Line { kind: MarkKind::Last, thread: 0, time: now(), id: None, name: None, annotations: None };
        if let (file @ Some(_), Ok(text)) = (&mut self.output.lock().file, serde_json::to_string(&last)) {
            self.write(file, (text + "\n").as_bytes());
        }
    }

    /// A thread that has gone quiet keeps it for long, so it lets go of its files now.
    pub(super) fn retire(&self) {
        self.close();
        self.is_discarding.store(true, Relaxed);
        *self.output.lock() = Output::default();
        self.files.close();
    }

    fn wake(&self) {
        self.writer.get().into_iter().flatten().for_each(Thread::unpark);
    }

    #[cold]
    fn new_ring(self: &Arc<Self>) -> Producer<u8> {
        let ((producer, consumer), log) = (RingBuffer::new(RING), self.clone());
        self.output.lock().rings.push(consumer);
        let work = move || {
            while !log.is_closed.load(SeqCst) {
                thread::park_timeout(PERIOD);
                log.flush();
            }
        };
        self.writer.get_or_init(|| spawn(work).inspect_err(|_| self.is_closed.store(true, SeqCst)).ok());
        producer
    }
}

impl Pen {
    pub fn new(log: Arc<Log>) -> Self {
        Self { log, ring: None, text: Vec::new() }
    }

    /// If the disk is slower than the thread, the thread waits for it.
    pub fn write(&mut self, line: Line) {
        let Self { log, ring, text } = self;
        text.clear();
        if serde_json::to_writer(&mut *text, &line).is_err() || text.len() >= RING / 2 {
            log.refuse("its annotations take more than 128 KiB; shorten them");
            return self.write(Line { annotations: None, ..line });
        }
        text.push(b'\n');
        let (ring, mut since) = (ring.get_or_insert_with(|| log.new_ring()), None);
        while ring.push_entire_slice(text).is_err() && !log.is_discarding.load(Relaxed) {
            if since.get_or_insert_with(Instant::now).elapsed() > patience() {
                log.fail("the disk takes too long");
            }
            log.wake();
            thread::yield_now();
        }
        if log.is_closed.load(SeqCst) {
            log.flush();
        } else if ring.slots() < RING / 2 {
            log.wake();
        }
    }
}
