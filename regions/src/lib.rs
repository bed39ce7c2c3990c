//! Marks a program's regions and progress, for `wavetap record` and `wavetap attach`. In a program that wavetap did
//! not start, each call returns at once.
//!
//! ```
//! use wavetap_regions::{Annotation, Region, Stopped, progress};
//!
//! {
//!     let _quiet = Stopped::thread();
//!     // Kernels that are launched here are neither traced nor counted.
//! }
//! let _decode = Region::annotated("decode", &[Annotation::number(c"batch", &32)]);
//! progress("token", &[]);
//! ```

#![allow(unsafe_code)]

mod annotation;
pub mod backend;

pub use annotation::{Annotation, Number, Value};

use backend::{Kind, Request};
use std::marker::PhantomData;

/// A region of this thread, which is open until this is dropped.
#[must_use = "the region ends when this is dropped"]
pub struct Region(Option<u64>, PhantomData<*const ()>);

impl Region {
    /// Opens one.
    #[inline]
    pub fn new(name: &str) -> Self {
        Self::annotated(name, &[])
    }

    /// Opens one, with values that are stored beside it.
    #[inline]
    pub fn annotated(name: &str, annotations: &[Annotation]) -> Self {
        Self(Request::named(Kind::Push, name.as_bytes(), annotations).send(), PhantomData)
    }
}

impl Drop for Region {
    #[inline]
    fn drop(&mut self) {
        self.0.and_then(|id| Request::numbered(Kind::PopId, id).send());
    }
}

/// Counts one step of progress. The report gives each name's rate.
#[inline]
pub fn progress(name: &str, annotations: &[Annotation]) {
    Request::named(Kind::Progress, name.as_bytes(), annotations).send();
}

/// Nothing of this thread is recorded until this is dropped. It is then as it was before.
#[must_use = "recording goes on when this is dropped"]
pub struct Stopped(Option<u64>, PhantomData<*const ()>);

impl Stopped {
    /// Stops this thread.
    pub fn thread() -> Self {
        Self(Request::numbered(Kind::GateThread, 0).send(), PhantomData)
    }
}

impl Drop for Stopped {
    fn drop(&mut self) {
        self.0.and_then(|former| Request::numbered(Kind::GateThread, former).send());
    }
}
