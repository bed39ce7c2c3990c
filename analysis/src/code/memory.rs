//! Which accesses each generation's counters count, and which of them complete in order.

use super::facts::{Operands, Written, number};
use wavetap_core::Generation::{self, Gfx9, Gfx10, Gfx11};
use wavetap_core::bits::{Field, bit, bits};
use wavetap_core::isa::Class;

/// Accesses that one counter counts, and that complete in order among themselves unless it says otherwise.
///
/// A counter may have several. If it is at most N, then all but the last N of each ordered stream are complete.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stream {
    /// Vector loads and atomics that return a value. On gfx9, stores too.
    Load,
    /// Vector stores and other atomics.
    Store,
    /// Filtered image reads.
    Sample,
    /// Ray tracing.
    Bvh,
    /// The local data share.
    Lds,
    /// Scalar memory, which completes in any order.
    Scalar,
    /// gfx9's flat accesses as `vmcnt` counts them, in any order.
    FlatMemory,
    /// The same as `lgkmcnt` counts them.
    FlatLds,
    /// gfx1250's asynchronous copies.
    Async,
    /// gfx1250's tensor copies.
    Tensor,
}

/// The number of [`Stream`]s.
pub const STREAMS: usize = Stream::Tensor as usize + 1;

/// A bit for each [`Stream`] that an access joins.
pub type Streams = u16;

/// For each [`Stream`], how many of its latest accesses may be outstanding after a wait. 255 is any number.
pub type Limits = [u8; STREAMS];

use Stream::*;

pub(super) fn streams(instruction @ Written { generation, class, mnemonic, .. }: Written) -> Option<Streams> {
    let has = |word| mnemonic.contains(word);
    let vector = || match () {
        _ if generation == Gfx9 => Some(Load),
        _ if has("prefetch") || has("_gl0_") || has("_gl1_") => None,
        _ if has("tensor_") => Some(Tensor),
        _ if has("async") => Some(Async),
        _ if has("_sample") || has("_gather") || has("_msaa") => Some(Sample),
        _ if has("_store") || has("_wb") || has("_atomic") && !returns_value(instruction) => Some(Store),
        _ => Some(Load),
    };
    let set = |stream: Stream| 1 << stream as u16;
    Some(match class {
        Class::Smem if !has("prefetch") => set(Scalar),
        Class::Lds if !has("_param_") && !has("_direct_") => set(Lds),
        Class::Bvh => set(if has("ds_") { Lds } else { Bvh }),
        Class::Flat if generation == Gfx9 => set(FlatMemory) | set(FlatLds),
        Class::Flat => set(vector()?) | set(Lds),
        Class::Vmem => set(vector()?),
        _ => return None,
    })
}

fn returns_value(Written { generation, mnemonic, operands, .. }: Written) -> bool {
    let flag = match generation {
        Gfx10 if mnemonic.starts_with("buffer") => bit(14),
        Gfx10 if mnemonic.starts_with("image") => bit(13),
        Gfx10 => bit(16),
        Gfx11 => bit(14),
        _ => bit(52),
    };
    match operands {
        Operands::Bits(word) => flag.is_set(word),
        Operands::Text(text) => text.contains(" glc") || text.contains("RETURN") || text.contains("_RT_"),
    }
}

pub(super) fn limits(Written { generation, mnemonic, operands, .. }: Written) -> Limits {
    let constant = match operands {
        Operands::Bits(word) => Some(word & 0xffff),
        Operands::Text(text) => text.rsplit([' ', ',']).next().and_then(number),
    };
    let mut limits = [u8::MAX; STREAMS];
    let mut limit = |counter: &str, count: Option<u64>| {
        let Some(count) = count.and_then(|count| u8::try_from(count).ok()) else { return };
        let (ordered, unordered) = counted_by(counter);
        ordered.iter().for_each(|&stream| limits[stream as usize] = count);
        unordered.iter().filter(|_| count == 0).for_each(|&stream| limits[stream as usize] = 0);
    };
    match (mnemonic.trim_start_matches("s_waitcnt_").trim_start_matches("s_wait_"), operands) {
        ("idle", _) => return [0; STREAMS],
        ("s_waitcnt", Operands::Text(text)) if text.contains('(') => {
            ["vmcnt", "lgkmcnt"]
                .into_iter()
                .for_each(|it| limit(it, text.split_once(it).and_then(|it| number(it.1.get(1..)?))));
        }
        ("s_waitcnt", _) => {
            limit("vmcnt", constant.and_then(|it| count_in(it, packed(generation).0)));
            limit("lgkmcnt", constant.and_then(|it| count_in(it, packed(generation).1)));
        }
        (both, _) if let Some(first) = both.strip_suffix("_dscnt") => {
            limit(first, constant.and_then(|it| count_in(it, [bits(8, 13), Field::ABSENT])));
            limit("dscnt", constant.and_then(|it| count_in(it, [bits(0, 5), Field::ABSENT])));
        }
        (counter, _) => limit(counter, constant),
    }
    limits
}

/// A counter's ordered streams, and its others.
fn counted_by(counter: &str) -> (&'static [Stream], &'static [Stream]) {
    match counter {
        "vmcnt" => (&[Load, Sample, Bvh], &[FlatMemory]),
        "lgkmcnt" => (&[Lds], &[Scalar, FlatLds]),
        "vscnt" | "storecnt" => (&[Store], &[]),
        "loadcnt" => (&[Load], &[]),
        "samplecnt" => (&[Sample], &[]),
        "bvhcnt" => (&[Bvh], &[]),
        "dscnt" => (&[Lds], &[]),
        "kmcnt" => (&[], &[Scalar]),
        "asynccnt" => (&[Async], &[]),
        "tensorcnt" => (&[Tensor], &[]),
        _ => (&[], &[]),
    }
}

/// The low and the high part of `vmcnt` and of `lgkmcnt` in the operand of `s_waitcnt`.
fn packed(generation: Generation) -> ([Field; 2], [Field; 2]) {
    match generation {
        Gfx9 => ([bits(0, 3), bits(14, 15)], [bits(8, 11), Field::ABSENT]),
        Gfx10 => ([bits(0, 3), bits(14, 15)], [bits(8, 13), Field::ABSENT]),
        _ => ([bits(10, 15), Field::ABSENT], [bits(4, 9), Field::ABSENT]),
    }
}

/// The largest count stands for no wait.
fn count_in(operand: u64, [low, high]: [Field; 2]) -> Option<u64> {
    let count = |word| low.get(word) | high.get(word) << low.width;
    Some(count(operand)).filter(|&it| it != count(u64::MAX))
}
