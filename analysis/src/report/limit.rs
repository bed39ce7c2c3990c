//! How many waves of a kernel fit on a SIMD, and why no more do. The GPUs' sizes are those that LLVM assumes.

use super::code::share;
use crate::DispatchProfile;
use serde::Serialize;
use wavetap_core::{Generation, Processor, Target};

/// The most waves that fit.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Limit {
    /// For this kernel, on each SIMD.
    pub waves_per_simd: f64,
    /// For any kernel.
    pub slots: u32,
    /// What keeps it below that.
    pub limiter: Option<Limiter>,
    /// The kernel's needs.
    #[serde(flatten)]
    pub needs: Needs,
}

/// What a kernel runs out of first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[allow(missing_docs)]
pub enum Limiter {
    Vgprs,
    Sgprs,
    Lds,
    WorkgroupSize,
}

/// What a kernel needs.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Needs {
    /// Vector registers for each thread, accumulators included.
    pub vgprs: u32,
    /// Scalar registers for each wave.
    pub sgprs: u32,
    /// Bytes of LDS for each workgroup. Without its code object, a gfx9 trace gives only the share.
    pub lds: Option<u32>,
    /// The same as a share of all that the workgroup's SIMDs have.
    pub lds_share: f64,
    /// Threads in a workgroup.
    pub workgroup: u32,
    /// Threads in a wave.
    pub wave_size: u32,
}

/// What the SIMDs that share a workgroup have.
#[derive(Clone, Copy)]
struct Unit {
    simds: u32,
    slots: u32,
    /// Each SIMD's vector registers and the size of their blocks, as lanes.
    lanes: (u32, u32),
    sgprs: u32,
    /// Bytes, and the size of their blocks.
    lds: (u32, u32),
    barriers: u32,
}

impl Unit {
    const CDNA: Self =
        Self { simds: 4, slots: 8, lanes: (512 * 64, 8 * 64), sgprs: 800, lds: (64 << 10, 512), barriers: 16 };
    const CDNA4: Self = Self { lds: (160 << 10, 1280), ..Self::CDNA };
    const RDNA: Self = Self {
        slots: 16,
        lanes: (1024 * 32, 16 * 32),
        sgprs: u32::MAX,
        lds: (128 << 10, 512),
        barriers: 32,
        ..Self::CDNA
    };

    fn of(processor: Processor, is_cu_mode: bool) -> Option<Self> {
        let wgp = match (processor.target, processor.name) {
            (Target::Gfx90a | Target::Gfx942, _) => return Some(Self::CDNA),
            (Target::Gfx950, _) => return Some(Self::CDNA4),
            (Target::Gfx1250, _) | (_, "gfx11-generic") => return None,
            (Target::Gfx1010, _) => Self { slots: 20, lanes: (1024 * 32, 8 * 32), ..Self::RDNA },
            (Target::Gfx1200, _) | (_, "gfx1100" | "gfx1101" | "gfx1151") => {
                Self { lanes: (1536 * 32, 24 * 32), ..Self::RDNA }
            }
            _ => Self::RDNA,
        };
        Some(if is_cu_mode { Self { simds: 2, lds: (64 << 10, 512), barriers: 16, ..wgp } } else { wgp })
    }

    fn limit(self, needs: Needs) -> Limit {
        let fit =
            |(all, block): (u32, u32), each: u32| all.checked_div(each.next_multiple_of(block)).unwrap_or(u32::MAX);
        let waves = needs.workgroup.div_ceil(needs.wave_size).max(1);
        let groups = |per_simd: u32| per_simd.min(self.slots) * self.simds / waves;
        let by_size = if waves > 1 { groups(self.slots).min(self.barriers) } else { groups(self.slots) };
        // The first wins a tie, because LLVM asks for as many registers as the LDS leaves room for.
        let limits = [
            (by_size, Limiter::WorkgroupSize),
            (fit(self.lds, needs.lds.unwrap_or(0)), Limiter::Lds),
            (groups(fit(self.lanes, needs.vgprs * needs.wave_size)), Limiter::Vgprs),
            (groups(fit((self.sgprs, 1), needs.sgprs)), Limiter::Sgprs),
        ];
        let (groups, limiter) = limits.into_iter().min_by_key(|it| it.0).unwrap_or(limits[0]);
        let limiter = (groups * waves < self.slots * self.simds).then_some(limiter);
        Limit { waves_per_simd: f64::from(groups * waves) / f64::from(self.simds), slots: self.slots, limiter, needs }
    }
}

impl Limit {
    /// What keeps more waves from fitting, in a few words.
    pub fn reason(&self) -> Option<String> {
        Some(match self.limiter? {
            Limiter::Vgprs => format!("{} VGPRs", self.needs.vgprs),
            Limiter::Sgprs => format!("{} SGPRs", self.needs.sgprs),
            Limiter::Lds => format!("{:.0}% of the LDS for each workgroup", 100.0 * self.needs.lds_share),
            Limiter::WorkgroupSize => format!("workgroups of {}", self.needs.workgroup),
        })
    }

    /// The descriptor gives the registers, and the trace what only the launch decides. On gfx9 either alone will do.
    pub(super) fn new(profile: &DispatchProfile) -> Option<Self> {
        let entry = profile.entry()?;
        let header = profile.traces.iter().find_map(|it| it.totals.header)?;
        let launch =
            profile.insights().find_map(|it| it.residence.launches.get(&entry)).filter(|it| it.workgroup[0] > 0);
        let location = profile.dispatch.program.locate(entry);
        let (processor, resources) =
            location.map_or((None, None), |it| (it.file.processor(), it.file.resources(it.pc)));
        let metadata = || location.and_then(|it| it.file.metadata(it.pc));
        let unit = match (processor.filter(|it| it.target.generation() == header.generation), header.generation) {
            (Some(processor), Generation::Gfx9) => Unit::of(processor, false)?,
            (Some(processor), _) => Unit::of(processor, resources?.is_cu_mode)?,
            (None, Generation::Gfx9) if header.is_mi350 => Unit::CDNA4,
            (None, Generation::Gfx9) => Unit::CDNA,
            (None, _) => return None,
        };
        let threads = launch.map(|it| it.workgroup).or_else(|| metadata()?.workgroup)?;
        // The decoder counts blocks of the size that the header implies, and a header may name an older GPU.
        let lds = launch.map(|it| it.lds / if header.is_mi350 { 1280 } else { 512 } * unit.lds.1);
        let lds = lds.or(resources.map(|it| it.lds))?.min(1 << 24);
        let mut needs = Needs {
            vgprs: resources.map(|it| it.vgprs + it.accumulators).or(launch.map(|it| it.vgprs))?,
            sgprs: resources.map(|it| it.sgprs).or(launch.map(|it| it.sgprs))?,
            lds: Some(lds),
            lds_share: share(lds.into(), unit.lds.0.into()),
            workgroup: threads.iter().map(|&it| (it & 0xffff).clamp(1, 1024)).product::<u32>().min(1024),
            wave_size: resources.map_or(64, |it| it.wave_size),
        };
        if unit.limit(needs).limiter == Some(Limiter::Sgprs) {
            needs.sgprs = metadata().and_then(|it| it.sgprs).unwrap_or(needs.sgprs);
        }
        // Every gfx9 GPU has 128 blocks, of one size or another.
        let lds = needs.lds.filter(|&it| processor.is_some() || header.is_mi350 || it == 0);
        Some(Limit { needs: Needs { lds, ..needs }, ..unit.limit(needs) }).filter(|it| it.waves_per_simd > 0.0)
    }
}
