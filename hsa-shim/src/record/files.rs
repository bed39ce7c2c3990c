//! One process's files in a capture folder. None is ever overwritten, and each is written at once.

use parking_lot::Mutex;
use rustix::fs::{Mode, OFlags};
use std::fmt;
use std::fs::File;
use std::io::{self, Cursor, ErrorKind, Write};
use std::os::fd::OwnedFd;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use wavetap_manifest::{Entry, JOURNAL_SUFFIX};

/// Later errors are likely to repeat the first ones.
const MAX_ERRORS: usize = 16;

pub struct Files {
    /// The program may change its working folder.
    folder: OwnedFd,
    prefix: String,
    /// When the recording began.
    pub started: u64,
    /// The journal, until a write to it fails, and room for a line.
    journal: Mutex<(Option<File>, Vec<u8>)>,
    errors: AtomicUsize,
}

fn create(folder: &OwnedFd, name: fmt::Arguments) -> io::Result<File> {
    let mut text = Cursor::new([0; 255]);
    text.write_fmt(name)?;
    let (name, flags) = (&text.get_ref()[..text.position() as usize], OFlags::WRONLY | OFlags::CREATE | OFlags::EXCL);
    Ok(rustix::fs::openat(folder, name, flags | OFlags::CLOEXEC, Mode::from_raw_mode(0o666))?.into())
}

impl Files {
    pub fn create(folder: OwnedFd) -> io::Result<Self> {
        let mut prefix = std::process::id().to_string();
        // A process on another host, or the one that this replaced, can have had the same id.
        for attempt in 2.. {
            match create(&folder, format_args!("{prefix}{JOURNAL_SUFFIX}")) {
                Err(error) if error.kind() == ErrorKind::AlreadyExists => {
                    prefix = format!("{}-{attempt}", std::process::id())
                }
                journal => {
                    let journal = journal?;
                    _ = journal.try_lock();
                    let journal = Mutex::new((Some(journal), Vec::with_capacity(4096)));
                    let files = Self { folder, prefix, started: crate::now(), journal, errors: AtomicUsize::new(0) };
                    files.note(&Entry::Started(files.started));
                    return Ok(files);
                }
            }
        }
        Err(ErrorKind::AlreadyExists.into())
    }

    /// Makes the file whose name is the prefix and `suffix`.
    pub fn start(&self, suffix: &str) -> io::Result<File> {
        create(&self.folder, format_args!("{}{suffix}", self.prefix))
    }

    /// Writes the file whose name is the prefix, an underscore and `name`. Returns whether it could.
    pub fn write(&self, name: fmt::Arguments, bytes: &[u8]) -> bool {
        let written =
            create(&self.folder, format_args!("{}_{name}", self.prefix)).and_then(|mut file| file.write_all(bytes));
        written.map_err(|error| self.error(format!("cannot write {}_{name}: {error}", self.prefix))).is_ok()
    }

    /// Makes sure that a line with a text of this length needs no allocation.
    pub fn make_room(&self, length: usize) {
        self.journal.lock().1.reserve(length + 256);
    }

    pub fn note(&self, entry: &Entry) {
        let (journal, line) = &mut *self.journal.lock();
        let Some(file) = journal else { return };
        let written = serde_json::to_writer(&mut *line, entry).map_err(io::Error::from).and_then(|()| {
            line.push(b'\n');
            file.write_all(line)
        });
        line.clear();
        // Only a journal's last line may be cut.
        if let Err(error) = written {
            crate::tell(format_args!(
                "cannot write {}{JOURNAL_SUFFIX}, so the capture is incomplete: {error}",
                self.prefix
            ));
            *journal = None;
        }
    }

    /// Ends the journal, and with it the lock that says that the process is still writing.
    pub fn close(&self) {
        self.journal.lock().0.take().map(|journal| journal.unlock());
    }

    pub fn error(&self, message: String) {
        if self.errors.fetch_add(1, Relaxed) < MAX_ERRORS {
            self.note(&Entry::Error(message));
        }
    }
}
