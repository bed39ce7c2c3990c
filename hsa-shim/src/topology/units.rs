//! Which CUs a chip really has. Every chip has others fused off, and a trace of such a CU is empty.

use super::Agent;
use crate::Error;
use std::os::fd::AsRawFd;
use wavetap_core::Generation;
use wavetap_core::pm4::Gpu;
use wavetap_core::pm4::trace::MAX_CU;

/// CU 0 is the first to get other work, so the default is the next.
const USUAL_CU: u8 = 1;

impl Agent {
    /// The CU to trace in these engines, or on RDNA the WGP: `wanted` if they all have it, or else one that they have.
    pub fn pick_cu(&self, engines: u32, wanted: Option<u8>) -> Result<u8, Error> {
        let (gpu, bitmap) = (self.geometry()?, self.cu_bitmap());
        let chosen = (0..gpu.engines).filter(|engine| engines >> engine & 1 != 0);
        let live: Vec<_> = chosen.map(|engine| (engine, self.live_units(&gpu, bitmap, engine))).collect();
        let lacks = |cu: u8| live.iter().find(|(_, units)| units.checked_shr(cu.into()).unwrap_or(0) & 1 == 0);
        let mut shared = [USUAL_CU].into_iter().chain(0..=MAX_CU).filter(|&cu| lacks(cu).is_none());
        let cu = wanted.or_else(|| shared.next()).unwrap_or(USUAL_CU);
        let Some(&(engine, units)) = lacks(cu).filter(|_| wanted.is_some()) else { return Ok(cu) };
        let live = Vec::from_iter((0..=MAX_CU).filter(|cu| units >> cu & 1 != 0).map(|cu| cu.to_string())).join(", ");
        let unit = if gpu.target.generation() == Generation::Gfx9 { "CU" } else { "WGP" };
        Err(Error::NoSuchCu { gpu: self.to_string(), unit, cu, engine, live })
    }

    /// A bit for each CU or WGP of an engine's first array. The driver shows the first die alone, so on the others
    /// every CU is taken to work.
    fn live_units(&self, gpu: &Gpu, bitmap: Option<[u32; 16]>, engine: u8) -> u32 {
        // Engines 4 to 7 are folded into the later columns of a table with four rows.
        let place = usize::from(engine % 4 * 4) + usize::from(engine / 4) * usize::from(gpu.arrays);
        let known = bitmap.filter(|_| gpu.place_of(engine).0 == 0).and_then(|bitmap| bitmap.get(place).copied());
        let cus = known.unwrap_or((1 << self.properties.get("cu_per_simd_array").min(31)) - 1);
        match gpu.target.generation() {
            Generation::Gfx9 => cus,
            _ => (0..16).map(|wgp| (cus >> (2 * wgp) & 1) << wgp).sum(),
        }
    }

    fn cu_bitmap(&self) -> Option<[u32; 16]> {
        const AMDGPU_INFO: libc::Ioctl = 0x4020_6445;
        const DEVICE: u32 = 0x16;
        #[repr(C)]
        struct Query(*mut [u32; 30], u32, u32, [u32; 4]);

        let (device, mut info) = (self.open_device().ok()?, [0; 30]);
        let query = Query(&raw mut info, size_of_val(&info) as u32, DEVICE, [0; 4]);
        // SAFETY: the driver writes no more than the query's size.
        let status = unsafe { libc::ioctl(device.as_raw_fd(), AMDGPU_INFO, &raw const query) };
        info.last_chunk().copied().filter(|_| status == 0)
    }
}
