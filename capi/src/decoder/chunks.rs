//! A trace that arrives in numbered chunks, which several threads may scan at once.

use super::abi::{self, RecordCallback, RecordType, Status};
use std::collections::BTreeMap;
use std::ffi::c_void;
use std::ops::Range;
use std::sync::{Condvar, Mutex, PoisonError};
use std::time::Duration;
use wavetap_core::sqtt::event::Outline;
use wavetap_core::sqtt::token::Tokenizer;
use wavetap_core::sqtt::{Record, RecordSink};
use wavetap_core::storage::Heap;
use wavetap_core::{FromZeros, Generation};

/// The chunks whose states are kept.
const KEPT: u64 = 4096;
/// How long a chunk waits for the one before it.
const PATIENCE: Duration = Duration::from_secs(1);

/// The state at the start of each recent chunk but the first.
#[derive(Default)]
pub struct Chunks {
    states: Mutex<BTreeMap<u64, Outline<Heap>>>,
    changed: Condvar,
}

#[derive(Default)]
struct Found(Vec<Record>);

impl RecordSink for Found {
    fn record(&mut self, record: Record) {
        self.0.push(record);
    }
}

impl Chunks {
    /// The state at a chunk's first token, and where in the chunk that is.
    fn start(&self, index: u64, chunk: &[u8], patience: Duration) -> Result<Option<(Outline<Heap>, usize)>, Status> {
        if index == 0 {
            let outline = Outline::new(u64::from_le_bytes(*chunk.first_chunk().ok_or(Status::INVALID_ARGUMENT)?))?;
            let is_cut_at_bytes =
                matches!(outline.header().generation, Generation::Gfx9 | Generation::Gfx12 | Generation::Gfx1250);
            return if is_cut_at_bytes { Ok(Some((outline, 8))) } else { Err(Status::NOT_IMPLEMENTED) };
        }
        let states = self.states.lock().unwrap_or_else(PoisonError::into_inner);
        let waited = self.changed.wait_timeout_while(states, patience, |states| !states.contains_key(&index));
        Ok(waited.unwrap_or_else(PoisonError::into_inner).0.get(&index).map(|outline| (outline.clone(), 0)))
    }

    /// Reports a chunk's dispatches and events to `record`. The next chunk can go on before the first is reported.
    ///
    /// # Safety
    ///
    /// `record` must keep its contract in `rocprof_trace_decoder.h`, for this `user`.
    pub unsafe fn scan(
        &self,
        index: u64,
        chunk: &[u8],
        record: RecordCallback,
        user: *mut c_void,
    ) -> Result<(), Status> {
        let (mut outline, skipped) = self.start(index, chunk, PATIENCE)?.ok_or(Status::OUT_OF_RESOURCES)?;
        let mut found = Found::default();
        outline.scan(&chunk[skipped..], &mut Tokenizer::new_zeroed(), &mut found);
        let mut states = self.states.lock().unwrap_or_else(PoisonError::into_inner);
        // A first chunk begins another trace.
        *states = if index == 0 { BTreeMap::new() } else { states.split_off(&index.saturating_sub(KEPT)) };
        states.insert(index.wrapping_add(1), outline);
        drop(states);
        self.changed.notify_all();
        // SAFETY: the caller vouches for the callback, and each record outlives its call.
        let give = |kind, one: *mut c_void| unsafe { record(kind, one, 1, user) };
        found.0.into_iter().try_for_each(|found| {
            Result::from(match found {
                Record::Dispatch(it) => {
                    let mut it = abi::Dispatch { offset: it.offset + skipped as u64, ..it.into() };
                    give(RecordType::Dispatch, (&raw mut it).cast())
                }
                Record::Event(it) => {
                    let mut it = abi::Event { offset: it.offset + skipped as u64, ..it.into() };
                    give(RecordType::Event, (&raw mut it).cast())
                }
                _ => Status::OUT_OF_RESOURCES,
            })
        })
    }

    /// What must come before a part of a chunk to make it a trace, and that part.
    pub fn cut<'a>(&self, index: u64, chunk: &'a [u8], part: Range<usize>) -> Result<(Vec<u8>, &'a [u8]), Status> {
        let (mut outline, skipped) = self.start(index, chunk, Duration::ZERO)?.ok_or(Status::INVALID_ARGUMENT)?;
        // gfx9's header is no token, so it must not come twice.
        let begin = if outline.header().generation == Generation::Gfx9 { part.start.max(skipped) } else { part.start };
        let (part, mut before) = (chunk.get(begin..part.end).ok_or(Status::INVALID_ARGUMENT)?, Vec::new());
        outline.scan(
            chunk.get(skipped..begin).unwrap_or_default(),
            &mut Tokenizer::new_zeroed(),
            &mut Found::default(),
        );
        outline.restate(|bytes| before.extend_from_slice(bytes));
        Ok((before, part))
    }
}
