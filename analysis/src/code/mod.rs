//! The traced program's code: where it comes from, what the stitcher needs of it, and how it is shown.

mod binary;
mod facts;
mod file;
mod kernel;
mod listing;
mod listings;
mod llvm;
mod matrix;
mod memory;
mod source;
mod text;

pub use facts::Role;
pub use file::{CodeFile, Given};
pub use kernel::Metadata;
pub use listing::{FRAME_SEPARATOR, Function, Line, Listing, demangled, split_frame};
pub use listings::{Listings, Scope, View};
pub use memory::{Limits, STREAMS, Stream, Streams};

use std::collections::BTreeMap;
use std::sync::Arc;
use wavetap_core::Generation;
use wavetap_core::isa::{Class, Shape};
use wavetap_core::sqtt::{Code, Pc};

/// A process's code objects, by id.
pub type Objects = BTreeMap<u64, Arc<CodeFile>>;

/// The code that one dispatch may have run. No file is opened until a wave enters it.
#[derive(Default)]
pub struct Program {
    objects: Arc<Objects>,
    listing: Option<Arc<CodeFile>>,
    given: Arc<[Given]>,
    /// Whether the given code is only for absolute addresses, and stands in for no missing code object.
    is_placed: bool,
    /// Source files that are built in, each with its path.
    pub(crate) sources: &'static [(&'static str, &'static str)],
}

/// Where an instruction is.
#[derive(Clone, Copy)]
pub struct Location<'a> {
    /// The file.
    pub file: &'a Arc<CodeFile>,
    /// Its address there. A listing can hold several code objects, so the id is kept.
    pub pc: Pc,
}

impl Program {
    /// A program whose code objects are known by id, and for traces without markers also by address.
    pub fn loaded(objects: Objects, by_address: Arc<[Given]>) -> Self {
        Self { objects: objects.into(), listing: None, given: by_address, is_placed: true, sources: &[] }
    }

    pub(crate) fn new(objects: Arc<Objects>, listing: Option<Arc<CodeFile>>, given: Arc<[Given]>) -> Self {
        Self { objects, listing, given, is_placed: false, sources: &[] }
    }

    /// The file that has the instruction at `pc`: the capture's code object, else given code, else its listing.
    pub fn locate(&self, pc: Pc) -> Option<Location<'_>> {
        let object = self.object(pc.code_object).map(|file| Location { file, pc });
        let given =
            self.given.iter().filter(|_| !self.is_placed || pc.code_object == 0).filter_map(|given| given.locate(pc));
        let listing = self.listing.iter().map(|file| Location { file, pc });
        object.into_iter().chain(given).chain(listing).find(|it| it.file.holds(it.pc))
    }

    /// What the instruction at `pc` is to the analyses.
    pub fn role(&self, generation: Generation, pc: Pc) -> Role {
        let role = |Location { file, pc: there }| {
            let shape = file.shape(generation, there)?;
            match shape.branch_target(pc.address) {
                Some(target) => (target <= pc.address).then_some(Role::BackwardBranch(target)),
                None => Some(file.written(generation, there, shape.class)?.role()),
            }
        };
        self.locate(pc).and_then(role).unwrap_or(Role::Plain)
    }

    /// The class of the instruction at `pc`.
    pub fn class(mut self: &Self, generation: Generation, pc: Pc) -> Option<Class> {
        Some(Code::shape(&mut self, generation, pc)?.class)
    }

    /// The first instruction from `pc` on that leaves a token.
    pub(crate) fn first_traced(mut self: &Self, generation: Generation, pc: Pc) -> Pc {
        let next = |&pc: &Pc| {
            let shape = Code::shape(&mut self, generation, pc)
                .filter(|it| matches!(it.class, Class::Silent | Class::Unknown))?;
            Some(Pc { address: pc.address.wrapping_add(shape.size.into()), ..pc })
        };
        std::iter::successors(Some(pc), next).take(64).last().unwrap_or(pc)
    }

    /// The capture's own file for a code object.
    pub fn object(&self, id: u64) -> Option<&Arc<CodeFile>> {
        self.objects.get(&id).filter(|_| id != 0)
    }

    /// The capture's `code.json`.
    pub fn listing(&self) -> Option<&Arc<CodeFile>> {
        self.listing.as_ref()
    }

    /// The code that the caller added.
    pub fn given(&self) -> &[Given] {
        &self.given
    }
}

impl Code for &Program {
    fn shape(&mut self, generation: Generation, pc: Pc) -> Option<Shape> {
        let Location { file, pc } = self.locate(pc)?;
        file.shape(generation, pc)
    }
}
