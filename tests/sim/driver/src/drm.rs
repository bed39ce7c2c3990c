//! The render nodes, and the part of libdrm that the runtime uses. A device's handle is its descriptor.

#![allow(non_snake_case)]

use crate::MACHINE;
use crate::files::fail_with;
use crate::kfd::memory;
use libc::{c_char, c_int, c_void};
use wavetap_sim::{FIRST_MINOR, Model};

fn model(minor: usize) -> Option<&'static Model> {
    MACHINE.gpus.get(minor.checked_sub(FIRST_MINOR)?)
}

#[unsafe(no_mangle)]
pub extern "C" fn drmOpenRender(minor: c_int) -> c_int {
    if model(minor as usize).is_some() { memory::open(minor as usize) } else { fail_with(libc::ENOENT) }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn drmClose(descriptor: c_int) -> c_int {
    // SAFETY: the caller gives up its descriptor.
    unsafe { libc::close(descriptor) }
}

#[unsafe(no_mangle)]
extern "C" fn amdgpu_device_initialize(
    descriptor: c_int,
    major: &mut u32,
    minor: &mut u32,
    handle: &mut usize,
) -> c_int {
    // The runtime closes its own descriptor, and asks for this one.
    let Some(device) = memory::device_of(descriptor) else { return -libc::EBADF };
    (*major, *minor, *handle) = (3, 57, memory::open(device) as usize);
    0
}

#[unsafe(no_mangle)]
unsafe extern "C" fn amdgpu_device_deinitialize(handle: usize) -> c_int {
    // SAFETY: the handle owns its descriptor.
    unsafe { drmClose(handle as c_int) }
}

#[unsafe(no_mangle)]
extern "C" fn amdgpu_device_get_fd(handle: usize) -> c_int {
    handle as c_int
}

#[unsafe(no_mangle)]
extern "C" fn amdgpu_get_marketing_name(_: usize) -> *const c_char {
    c"Simulated GPU".as_ptr()
}

/// `info` is the start of an `amdgpu_gpu_info`.
#[unsafe(no_mangle)]
extern "C" fn amdgpu_query_gpu_info(handle: usize, info: &mut [u32; 19]) -> c_int {
    let Some(model) = memory::device_of(handle as c_int).and_then(model) else { return -libc::EBADF };
    let family = [141, 143, 145, 152][model.version as usize / 10_000 - 9];
    (info[3], info[18]) = (family, 100_000);
    0
}

/// Answers the one query that is not made through libdrm: the device's geometry.
pub unsafe fn control(minor: usize, number: u8, argument: *mut c_void) -> Result<(), c_int> {
    const INFO: u8 = 0x45;
    const DEVICE: u32 = 0x16;
    const CU_BITMAP: usize = 14;
    #[repr(C)]
    struct Query(*mut u32, u32, u32);

    let model = model(minor).filter(|_| number == INFO).ok_or(libc::EINVAL)?;
    // SAFETY: the caller vouches for the argument.
    let &Query(result, size, DEVICE) = (unsafe { &*argument.cast() }) else { return Err(libc::EINVAL) };
    let mut info = [0; 64];
    (info[0], info[5], info[6]) = (model.device_id, model.engines_per_die().into(), model.arrays.into());
    // The driver shows the first die alone, with engines 4 to 7 folded into the later columns.
    for (engine, array) in (0..model.engines_per_die()).flat_map(|engine| (0..model.arrays).map(move |it| (engine, it)))
    {
        let (live, width) = (MACHINE.live_units(model, engine), model.cus_per_unit());
        let cus = (0..32).filter(|cu| live >> (cu / width) & 1 != 0).map(|cu| 1 << cu).sum();
        info[CU_BITMAP + usize::from(engine % 4 * 4 + engine / 4 * model.arrays + array)] = cus;
    }
    // SAFETY: the query says how much room it has.
    unsafe { result.copy_from(info.as_ptr(), info.len().min(size as usize / 4)) };
    Ok(())
}
