//! Thread traces (SQTT).
//!
//! [`Decoder`] runs four layers. Each is public, streams, has a state of fixed size, and hands its results to a sink:
//!
//! | Layer | State | Gives |
//! |---|---|---|
//! | [`token`] | [`token::Tokenizer`] | timed tokens |
//! | [`event`] | [`event::Events`] | [`Record`]s, and what each traced wave did |
//! | [`wave`] | [`wave::Waves`] | each wave's timed instructions and states |
//! | [`stitch`] | [`stitch::Stitcher`] | those instructions with their addresses |
//!
//! A state is ready when it is all zeros ([`FromZeros`](crate::FromZeros)), and again after each trace.

mod decoder;
pub mod encode;
pub mod event;
mod header;
mod loss;
mod record;
pub mod stitch;
pub mod token;
pub mod wave;

pub use decoder::{Decoder, Tables};
pub use event::Trace;
pub use event::markers::Announcement;
pub use header::{Error, Header};
pub use loss::{Cause, Loss};
pub use record::*;
pub use stitch::{Code, Sink, Site};
pub use wave::{Amendment, Category, Instruction, SiteId, Span, State, Wave};

/// How far the decoder looks ahead or back, in tokens or instructions, before it reports [`Cause::WindowOverflow`].
pub const WINDOW: usize = 64;
