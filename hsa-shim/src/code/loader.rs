//! Asks the runtime's loader what an executable holds.

use super::{CodeObject, Kernel, Resources};
use crate::hsa::{self, Api, GetInfo, Handle, SUCCESS, Status, gather_owned, info};
use crate::{Agent, Context, Error};
use parking_lot::Mutex;
use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use wavetap_core::{Processor, Target};

mod object {
    pub const AGENT: u32 = 3;
    pub const STORAGE_BASE: u32 = 5;
    pub const STORAGE_SIZE: u32 = 6;
    pub const DELTA: u32 = 8;
    pub const BASE: u32 = 9;
    pub const SIZE: u32 = 10;
    pub const URI_LENGTH: u32 = 11;
}

mod symbol {
    pub const KIND: u32 = 0;
    pub const NAME_LENGTH: u32 = 1;
    pub const ARGUMENT_SIZE: u32 = 11;
    pub const ARGUMENT_ALIGNMENT: u32 = 12;
    pub const OBJECT: u32 = 22;
    pub const IS_KERNEL: u32 = 1;
}

static OBJECTS: AtomicU64 = AtomicU64::new(0);
static KERNELS: AtomicU64 = AtomicU64::new(0);

/// The start of the loader's extension table.
#[repr(C)]
struct Functions {
    host_address: unsafe extern "C" fn(u64, &mut *const [u32; 16]) -> Status,
    unused: [usize; 2],
    iterate_objects: unsafe extern "C" fn(
        Handle,
        extern "C" fn(Handle, Handle, &mut Vec<Handle>) -> Status,
        &mut Vec<Handle>,
    ) -> Status,
    object_info: GetInfo,
}

pub struct Loader {
    api: Arc<Api>,
    functions: Functions,
    /// The ELF files of each executable that is not yet frozen. By then the program may have freed its own.
    images: Mutex<BTreeMap<Handle, BTreeMap<Handle, Vec<u8>>>>,
}

/// Reads a text, whose length is the attribute before it.
unsafe fn text(get: GetInfo, handle: Handle, length: u32) -> Option<String> {
    // SAFETY: the caller vouches for the handle, and the buffer has room for the text and an end.
    unsafe {
        let mut bytes = vec![0; info::<u32>(get, handle, length)? as usize + 1];
        let status = get(handle, length + 1, bytes.as_mut_ptr().cast());
        (status == SUCCESS).then(|| String::from_utf8_lossy(&bytes).trim_end_matches('\0').to_owned())
    }
}

impl Loader {
    pub fn new(api: &Arc<Api>) -> Result<Self, Error> {
        const LOADER: u16 = 0x201;
        let mut functions = std::mem::MaybeUninit::<Functions>::uninit();
        // SAFETY: the runtime fills as much of the table as it is asked for.
        let functions = unsafe {
            let status = (api.next.extension_table)(LOADER, 1, size_of::<Functions>(), functions.as_mut_ptr().cast());
            hsa::check("hsa_system_get_major_extension_table", status).map(|()| functions.assume_init())
        }?;
        Ok(Self { api: api.clone(), functions, images: Mutex::default() })
    }

    fn number(&self, loaded: Handle, attribute: u32) -> Option<u64> {
        // SAFETY: the handle is the loader's, and no such attribute has more than 64 bits.
        unsafe { info(self.functions.object_info, loaded, attribute) }
    }

    fn storage(&self, loaded: Handle) -> Option<(u64, u64)> {
        self.number(loaded, object::STORAGE_BASE).zip(self.number(loaded, object::STORAGE_SIZE)).filter(|it| it.0 != 0)
    }

    /// # Safety
    ///
    /// The program's load of this code object must not have returned yet.
    pub unsafe fn keep_image(&self, executable: Handle, loaded: Handle) {
        let mut image = Vec::new();
        if let Some((base, size)) = self.storage(loaded).filter(|it| image.try_reserve_exact(it.1 as usize).is_ok()) {
            // SAFETY: the runtime has just read these bytes, and the program cannot free them yet.
            image.extend_from_slice(unsafe { std::slice::from_raw_parts(base as *const u8, size as usize) });
            self.images.lock().entry(executable).or_default().insert(loaded, image);
        }
    }

    pub fn destroying(&self, executable: Handle) {
        self.images.lock().remove(&executable);
        super::remove(executable);
    }

    /// Registers the code objects of a frozen executable, and tells the contexts.
    pub fn frozen(&self, executable: Handle, agent_of: impl Fn(Handle) -> Option<&'static Agent>) {
        let (mut objects, mut symbols) = (Vec::new(), Vec::new());
        // SAFETY: the program has just frozen the executable.
        unsafe {
            (self.functions.iterate_objects)(executable, gather_owned, &mut objects);
            (self.api.next.iterate_symbols)(executable, gather_owned, &mut symbols);
        }
        let mut images = self.images.lock().remove(&executable).unwrap_or_default();
        for loaded in objects {
            let Some(object) = self.describe(loaded, &symbols, &agent_of) else { continue };
            let object = Arc::new(CodeObject { image: images.remove(&loaded).unwrap_or_default(), ..object });
            super::add(executable, &object);
            Context::all().for_each(|context| object.introduce(context));
        }
    }

    fn describe(
        &self,
        loaded: Handle,
        symbols: &[Handle],
        agent_of: impl Fn(Handle) -> Option<&'static Agent>,
    ) -> Option<CodeObject> {
        let [hsa_agent, base, size, delta] =
            [object::AGENT, object::BASE, object::SIZE, object::DELTA].map(|it| self.number(loaded, it));
        let (agent, base, size) = (agent_of(Handle(hsa_agent?))?, base?, size?);
        let (id, target) = (OBJECTS.fetch_add(1, Relaxed) + 1, Processor::from_name(&agent.name).map(|it| it.target));
        Some(CodeObject {
            id,
            agent,
            hsa_agent: hsa_agent?,
            // SAFETY: the handle is the loader's.
            uri: unsafe { text(self.functions.object_info, loaded, object::URI_LENGTH) }.unwrap_or_default(),
            base,
            size,
            delta: delta?,
            image: Vec::new(),
            kernels: symbols
                .iter()
                .filter_map(|&symbol| self.kernel(symbol, id, base..base + size, target))
                .map(Arc::new)
                .collect(),
            told: AtomicU64::new(0),
        })
    }

    /// The symbol's kernel, if it is one and lies at these addresses.
    fn kernel(
        &self,
        handle: Handle,
        code_object: u64,
        addresses: std::ops::Range<u64>,
        target: Option<Target>,
    ) -> Option<Kernel> {
        let (get, mut descriptor) = (self.api.next.symbol_info, std::ptr::null());
        // SAFETY: the symbol is the runtime's, the attributes have these types, and the loader keeps a copy of the
        // descriptor on the host.
        unsafe {
            info(get, handle, symbol::KIND).filter(|&kind: &u32| kind == symbol::IS_KERNEL)?;
            let object = info(get, handle, symbol::OBJECT).filter(|object| addresses.contains(object))?;
            let name = text(get, handle, symbol::NAME_LENGTH)?;
            let has_descriptor = (self.functions.host_address)(object, &mut descriptor) == SUCCESS;
            Some(Kernel {
                id: KERNELS.fetch_add(1, Relaxed) + 1,
                code_object,
                symbol: name.strip_suffix(".kd").unwrap_or(&name).to_owned(),
                object,
                resources: if has_descriptor {
                    Resources::new(descriptor.read_unaligned(), target)
                } else {
                    Resources::default()
                },
                arguments: (info(get, handle, symbol::ARGUMENT_SIZE)?, info(get, handle, symbol::ARGUMENT_ALIGNMENT)?),
                ..Kernel::default()
            })
        }
    }
}
