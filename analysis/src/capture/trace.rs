//! One shader engine's trace, read in pieces so that memory does not depend on its size.

use crate::Error;
use crate::code::Program;
use std::cell::Cell;
use std::fs::File;
use std::io::{self, ErrorKind};
use std::os::unix::fs::FileExt;
use std::path::PathBuf;
use wavetap_core::sqtt::{Decoder, Sink, Tables, Trace};
use wavetap_core::storage::Heap;

/// Small enough to stay in the processor's cache.
const PIECE: u64 = 128 << 10;

/// One shader engine's trace.
pub struct TraceFile {
    /// Where it is. For a trace in memory, it is only a name.
    pub path: PathBuf,
    /// The shader engine, or 0 if its name does not say.
    pub engine: u64,
    /// Its size in bytes.
    pub size: u64,
    memory: Option<Vec<u8>>,
}

impl TraceFile {
    /// The trace at `path`. A pipe cannot be read twice, so it is read into memory now.
    pub fn open(path: PathBuf, engine: u64) -> Result<Self, Error> {
        let metadata = path.metadata().map_err(Error::reading(&path))?;
        if metadata.is_file() {
            return Ok(Self { path, engine, size: metadata.len(), memory: None });
        }
        let bytes = std::fs::read(&path).map_err(Error::reading(&path))?;
        Ok(Self::in_memory(path, engine, bytes))
    }

    /// A trace that is not in a file.
    pub fn in_memory(name: PathBuf, engine: u64, bytes: Vec<u8>) -> Self {
        Self { path: name, engine, size: bytes.len() as u64, memory: Some(bytes) }
    }

    /// Decodes it into a sink, and gives the tables that its sites are in. After an error the sink has what was read.
    pub fn decode(
        &self,
        program: &Program,
        sink: &mut impl Sink,
        progress: &dyn Fn(u64),
    ) -> Result<Tables<Heap>, Error> {
        let mut tables = Tables::default();
        self.decode_with(&mut tables, program, sink, progress).map(|()| tables)
    }

    pub(crate) fn decode_with(
        &self,
        tables: &mut Tables<Heap>,
        mut program: &Program,
        sink: &mut impl Sink,
        progress: &dyn Fn(u64),
    ) -> Result<(), Error> {
        thread_local! {
            static SPARE: Cell<Option<Box<Decoder>>> = const { Cell::new(None) };
        }
        let (mut decoder, reader) = (SPARE.take().or_else(Decoder::boxed).ok_or(Error::Memory)?, self.reader(progress));
        let decoded = decoder.decode(&reader, tables, &mut program, sink);
        SPARE.set(Some(decoder));
        reader.close().and(decoded.map_err(|source| Error::Trace { path: self.path.clone(), source }))
    }

    /// What a decoder reads it through. `progress` is given the length of each piece, the first time it is read.
    pub fn reader<'a>(&'a self, progress: &'a dyn Fn(u64)) -> Reader<'a> {
        Reader { trace: self, progress, is_reading: Cell::new(false), error: Cell::new(None) }
    }
}

/// A [`TraceFile`] that is being read.
pub struct Reader<'a> {
    trace: &'a TraceFile,
    progress: &'a dyn Fn(u64),
    is_reading: Cell<bool>,
    error: Cell<Option<io::Error>>,
}

impl Reader<'_> {
    /// Says whether every read succeeded. To the decoder, a failed one looks like the end of the trace.
    pub fn close(self) -> Result<(), Error> {
        self.error.into_inner().map_or(Ok(()), |error| Err(Error::reading(&self.trace.path)(error)))
    }

    fn read_file(&self, take: &mut dyn FnMut(&[u8]) -> bool) -> io::Result<()> {
        let file = File::open(&self.trace.path)?;
        let (mut buffer, mut offset) = (vec![0; self.trace.size.clamp(1, PIECE) as usize], 0);
        loop {
            match file.read_at(&mut buffer, offset) {
                Ok(length) if length > 0 && take(&buffer[..length]) => offset += length as u64,
                Ok(_) => return Ok(()),
                Err(error) if error.kind() == ErrorKind::Interrupted => {}
                Err(error) => return Err(error),
            }
        }
    }
}

impl Trace for Reader<'_> {
    fn read(&self, take: &mut dyn FnMut(&[u8]) -> bool) {
        let is_nested = self.is_reading.replace(true);
        let mut take = |piece: &[u8]| {
            (self.progress)(if is_nested { 0 } else { piece.len() as u64 });
            take(piece)
        };
        match &self.trace.memory {
            Some(bytes) => bytes.read(&mut take),
            None => self.read_file(&mut take).unwrap_or_else(|error| self.error.set(Some(error))),
        }
    }
}
