//! Places a kernel's waves on the CUs of the traced engines, and writes what they do.
//!
//! Workgroups go round the engines and CUs, beginning with the traced ones, so that the smallest grid is seen.
//! Only the waves that fit at once are written.

use super::kernel::Kernel;
use super::trace::Recording;
use super::walk::{self, Step};
use crate::MACHINE;
use crate::kfd::memory::View;
use wavetap_core::sqtt::token::gfx9;
use wavetap_core::sqtt::{Category, Place};
use wavetap_sim::Model;

const WAVES_PER_CU: u64 = 32;

pub fn trace<'a>(
    model: &Model,
    kernel: &Kernel,
    streamed: Option<[u32; 8]>,
    recordings: impl Iterator<Item = &'a mut Recording>,
    memory: View,
) {
    let mut path = None;
    for (rank, recording) in (0..).zip(recordings) {
        let workgroups = kernel.workgroups.saturating_sub(rank).div_ceil(model.engines.into());
        let places = places(model, kernel, recording, workgroups);
        write(
            model,
            kernel,
            recording,
            &places,
            path.get_or_insert_with(|| walk::path(model.target(), kernel.entry, memory)),
        );
        streamed.filter(|_| recording.has_counters).into_iter().for_each(|events| stream(recording, events, &places));
    }
}

fn places(model: &Model, kernel: &Kernel, recording: &Recording, workgroups: u64) -> Vec<Place> {
    let live = MACHINE.live_units(model, recording.engine);
    let cus = Vec::from_iter((0..16).map(|step| (recording.cu + step) % 16).filter(|cu| live >> cu & 1 != 0));
    let first_simd = recording.simds.trailing_zeros() as u8;
    let on_cu = |(rank, &cu): (u64, &u8)| {
        let workgroups = workgroups.saturating_sub(rank).div_ceil(cus.len() as u64);
        let waves = workgroups.saturating_mul(kernel.waves_per_workgroup).min(WAVES_PER_CU) as u8;
        (0..waves).map(move |wave| Place { cu, simd: (first_simd + wave) % 4, slot: wave / 4 })
    };
    (0..).zip(&cus).flat_map(on_cu).collect()
}

fn write(model: &Model, kernel: &Kernel, recording: &mut Recording, places: &[Place], path: &[Step]) {
    let Recording { encoder, cu, simds, .. } = recording;
    let [x, y, z] = kernel.workgroup;
    for (register, value) in [(7, x), (8, y), (9, z), (0x12, kernel.resources[0]), (0x13, kernel.resources[1])] {
        encoder.after(4).compute_register(register, value);
    }
    encoder.after(4).dispatch(kernel.entry);
    places.iter().for_each(|&place| _ = encoder.after(8).start(place));
    let traced = Vec::from_iter(places.iter().copied().filter(|it| it.cu == *cu && *simds >> it.simd & 1 != 0));
    for (&step, &place) in path.iter().flat_map(|step| traced.iter().map(move |place| (step, place))) {
        encoder.after(8);
        match step {
            Step::Issue(category @ (Category::Vmem | Category::Flat)) => {
                encoder.stall(place).after(24).issue(place, category)
            }
            Step::Issue(category) => encoder.issue(place, category),
            Step::Barrier => encoder.issue(place, Category::Message).after(8).issue(place, Category::Immediate),
            Step::Jump(target) => encoder.jump(place).target(place, target),
            Step::End if model.is_rdna() => encoder,
            Step::End => encoder.issue(place, Category::Immediate),
        };
    }
    places.iter().for_each(|&place| _ = encoder.after(8).end(place));
}

/// Writes one reading of gfx9's streamed counters: the traced CU's waves for SQ_WAVES, and else the event's number.
fn stream(recording: &mut Recording, events: [u32; 8], places: &[Place]) {
    use gfx9::counters::{BANK, CU, VALUES};
    let waves = places.iter().filter(|place| place.cu == recording.cu).count() as u32;
    for (bank, events) in (0..).zip(events.chunks(4)) {
        let values =
            VALUES.iter().zip(events).map(|(field, &event)| field.put(if event == 4 { waves } else { event }.into()));
        recording
            .encoder
            .after(4)
            .gfx9(gfx9::Kind::Counters, CU.put(recording.cu.into()) | BANK.put(bank) | values.sum::<u64>());
    }
}
