//! The code objects and kernels that are loaded now.

mod loader;

pub(crate) use loader::Loader;
pub use wavetap_core::Resources;

use crate::hsa::Handle;
use crate::{Agent, Context};
use parking_lot::RwLock;
use std::collections::BTreeMap;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed};
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::sync::{Arc, LazyLock};

/// A code object that is loaded on one GPU.
#[derive(Debug)]
pub struct CodeObject {
    /// Its number in the process, from 1. Traces name it by that.
    pub id: u64,
    /// Its GPU.
    pub agent: &'static Agent,
    /// The runtime's handle for that GPU.
    pub hsa_agent: u64,
    /// Where it came from: a `file://` or a `memory://` URI.
    pub uri: String,
    /// The address of its lowest segment.
    pub base: u64,
    /// The bytes from there to the end of its highest.
    pub size: u64,
    /// What is added to its ELF addresses.
    pub delta: u64,
    /// A copy of its ELF file. It is empty if a deprecated call loaded it.
    pub image: Vec<u8>,
    /// Its kernels.
    pub kernels: Vec<Arc<Kernel>>,
    /// A bit for each context that knows of it.
    told: AtomicU64,
}

/// A kernel of a loaded code object.
#[derive(Debug, Default)]
pub struct Kernel {
    /// Its number in the process, from 1. A kernel that the runtime's loader does not know has 0, and no more.
    pub id: u64,
    /// Its code object's id.
    pub code_object: u64,
    /// Its symbol, without `.kd`.
    pub symbol: String,
    /// The address of its descriptor, which dispatch packets name.
    pub object: u64,
    /// What the descriptor says that it needs.
    pub resources: Resources,
    /// The size of its arguments, and their alignment.
    pub arguments: (u32, u32),
    is_unloaded: AtomicBool,
    /// A bit for each context that wants no more of its dispatches.
    pub(crate) ignored_by: AtomicU64,
}

#[derive(Default)]
struct Loaded {
    by_executable: BTreeMap<Handle, Vec<Arc<CodeObject>>>,
    kernels: BTreeMap<u64, Arc<Kernel>>,
}

/// No callback runs under this lock.
static LOADED: LazyLock<RwLock<Loaded>> = LazyLock::new(RwLock::default);
static CHANGES: AtomicU64 = AtomicU64::new(0);

/// Rises whenever code is loaded or unloaded.
pub(crate) fn changes() -> u64 {
    CHANGES.load(Acquire)
}

/// By rising id.
pub(crate) fn loaded() -> Vec<Arc<CodeObject>> {
    let mut objects: Vec<_> = LOADED.read().by_executable.values().flatten().cloned().collect();
    objects.sort_by_key(|object| object.id);
    objects
}

pub(crate) fn kernel_at(object: u64) -> Option<Arc<Kernel>> {
    LOADED.read().kernels.get(&object).cloned()
}

fn add(executable: Handle, object: &Arc<CodeObject>) {
    let mut loaded = LOADED.write();
    loaded.kernels.extend(object.kernels.iter().map(|kernel| (kernel.object, kernel.clone())));
    loaded.by_executable.entry(executable).or_default().push(object.clone());
    CHANGES.fetch_add(1, AcqRel);
}

/// Forgets an executable's code objects, and tells the contexts that knew them.
pub(crate) fn remove(executable: Handle) {
    let mut loaded = LOADED.write();
    let objects = loaded.by_executable.remove(&executable).unwrap_or_default();
    for kernel in objects.iter().flat_map(|object| &object.kernels) {
        kernel.is_unloaded.store(true, Relaxed);
        loaded.kernels.remove(&kernel.object);
    }
    CHANGES.fetch_add(1, AcqRel);
    drop(loaded);
    for object in objects {
        let told = object.told.swap(u64::MAX, AcqRel);
        for context in Context::all().filter(|context| told & context.bit() != 0 && !context.session.is_closed()) {
            context.call(|profiler| profiler.unloading(&object));
        }
    }
}

pub(crate) fn remove_all() {
    let executables: Vec<_> = LOADED.read().by_executable.keys().copied().collect();
    executables.into_iter().for_each(remove);
}

impl CodeObject {
    /// The bytes from its ELF address 0 to its end.
    pub fn extent(&self) -> u64 {
        self.base.wrapping_sub(self.delta).wrapping_add(self.size)
    }

    /// Tells a started context of it, once.
    pub(crate) fn introduce(&self, context: &Context) {
        if context.is_started() && self.told.fetch_or(context.bit(), AcqRel) & context.bit() == 0 {
            context.call(|profiler| profiler.loaded(self));
        }
    }
}

impl Kernel {
    /// Its name as its source has it, or else its symbol.
    pub fn name(&self) -> String {
        let demangled =
            self.symbol.starts_with("_Z").then(|| cpp_demangle::Symbol::new(&self.symbol).ok()?.demangle().ok());
        demangled.flatten().unwrap_or_else(|| self.symbol.clone())
    }

    /// Whether a dispatch of this descriptor is still one of this kernel.
    #[inline]
    pub(crate) fn is_at(&self, object: u64) -> bool {
        self.object == object && !self.is_unloaded.load(Relaxed)
    }
}
