//! What the decoder does not know, and why.

use super::Pc;
use crate::Cycles;

/// A place where the trace or the code is missing, damaged, or beyond a limit. Decoding goes on after it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Loss {
    /// What went wrong.
    pub cause: Cause,
    /// When.
    pub time: Cycles,
    /// The position in the trace, in bytes, if one token is at fault.
    pub offset: Option<u64>,
}

/// The cause of a [`Loss`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cause {
    /// The GPU made tokens faster than it could write them, and dropped some.
    Dropped,
    /// The trace ends inside a token.
    CutToken,
    /// A token that no GPU makes.
    BadToken,
    /// Something that the decoder waits for is further away than [`WINDOW`](super::WINDOW).
    WindowOverflow,
    /// A code object was announced after waves had run in it. [`Decoder::decode`](super::Decoder::decode) reads
    /// ahead for such markers, so only [`Decoder::feed`](super::Decoder::feed) reports this.
    LateMarker,
    /// The caller's [`Storage`](crate::storage::Storage) is full.
    StorageFull,
    /// The trace does not say where a wave is: it began before the trace did, or a jump's target never came.
    UnknownAddress,
    /// The caller has no instruction at this address. The wave is followed again from its next jump.
    MissingCode(Pc),
    /// The instruction at this address left no token, and was passed over.
    Skipped(Pc),
    /// The tokens do not fit the code at this address. The rest of the wave has no addresses.
    Mismatch(Pc),
}

impl Cause {
    /// The address that it concerns.
    pub fn pc(&self) -> Option<Pc> {
        match *self {
            Self::MissingCode(pc) | Self::Skipped(pc) | Self::Mismatch(pc) => Some(pc),
            _ => None,
        }
    }

    pub(crate) fn at(self, time: Cycles) -> super::Record {
        super::Record::Loss(Loss { cause: self, time, offset: None })
    }
}
