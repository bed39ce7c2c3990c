//! What `record` says before and after the program runs.

use crate::text::{self, counted};
use crate::{NO_INSTRUCTIONS, tell};
use bytesize::ByteSize;
use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use wavetap_analysis::verdict::{Kind, Status, Verdict};
use wavetap_analysis::{Capture, Error, Profile};
use wavetap_hsa::record::Plan;
use wavetap_manifest::Manifest;

const LISTED_KERNELS: usize = 40;

/// What would be recorded.
pub fn plan(plan: &Plan, folder: &Path) -> Vec<String> {
    let settings = &plan.settings;
    let kernels = settings.kernel.as_ref().map_or("each kernel".into(), |it| format!("each kernel that matches {it}"));
    let mut lines = vec![
        "Mode: dispatch tracing. Each chosen dispatch gets a trace of its own, and runs alone among the chosen.".into(),
        format!("Chosen: dispatches {} of {kernels}", settings.dispatches),
        format!("Folder: {}", folder.display()),
    ];
    for (trace, asked) in plan.gpus.iter().filter_map(|gpu| gpu.trace.as_ref().zip(settings.trace.as_ref())) {
        let engines = (0..trace.agent.engines()).filter(|engine| asked.engines >> engine & 1 != 0);
        let (engines, size) = (Vec::from_iter(engines.map(|it| it.to_string())).join(","), ByteSize(asked.buffer_size));
        lines.push(format!("GPU {}: CU {} of shader engines {engines}, in a buffer of {size}", trace.agent, trace.cu));
    }
    lines
}

/// Tells what was recorded, and returns the exit status.
pub fn outcome(manifest: &Manifest, folder: &Path, shown: &Path) -> Result<u8, Error> {
    let capture = Capture::open(folder, &[])?;
    let recorded = &capture.recorded;
    text::notes(recorded.packets_not_inspected, &recorded.errors).iter().for_each(|note| tell(note));
    if capture.dispatches.is_empty() {
        return Ok(if recorded.errors.is_empty() || has_kernels(manifest) { nothing_chosen(manifest) } else { 1 });
    }
    let verdicts = crate::with_profile(&capture, |profile: &Profile| {
        Ok(Vec::from_iter(profile.dispatches.iter().map(Verdict::new)))
    })?;
    let mut problems = BTreeMap::<Kind, (String, u64)>::new();
    for (dispatch, verdict) in capture.dispatches.iter().zip(&verdicts) {
        for problem in &verdict.problems {
            problems
                .entry(problem.kind)
                .or_insert_with(|| (format!("dispatch {}: {}", dispatch.id, problem.message), 0))
                .1 += 1;
        }
    }
    for (message, count) in problems.values() {
        tell(&if *count > 1 { format!("{message} (and {} more like it)", count - 1) } else { message.clone() });
    }
    let traced = verdicts.iter().filter(|verdict| verdict.status != Status::Empty).count() as u64;
    let (chosen, simulated) =
        (counted(verdicts.len() as u64, "chosen dispatch"), if capture.is_simulated { "simulated " } else { "" });
    tell(&format!("{traced} of {chosen} gave a {simulated}trace; see `wavetap report {}`", text::quoted(shown)));
    Ok(match traced {
        _ if problems.contains_key(&Kind::NotCaptured) => 1,
        0 => NO_INSTRUCTIONS,
        _ => 0,
    })
}

fn has_kernels(manifest: &Manifest) -> bool {
    manifest.processes.iter().any(|process| !process.kernels.is_empty())
}

fn nothing_chosen(manifest: &Manifest) -> u8 {
    let names: BTreeSet<_> = manifest.processes.iter().flat_map(|it| &it.kernels).map(|kernel| &kernel.name).collect();
    let (settings, count) = (&manifest.settings, names.len());
    let kernel =
        settings.kernel.as_ref().map_or(String::new(), |pattern| format!("--kernel {} ", text::quoted(pattern)));
    match count {
        _ if manifest.processes.is_empty() => tell(
            "nothing was recorded, because no process started the HSA runtime with wavetap in it; \
             check that the program uses an AMD GPU, and keeps HSA_TOOLS_LIB and WAVETAP_RECORD set",
        ),
        0 => {
            tell("nothing was recorded, because no kernel ran on the chosen GPUs; check --gpu against `wavetap doctor`")
        }
        _ => tell(&format!("nothing matched {kernel}--dispatches {}; these kernels ran:", settings.dispatches)),
    }
    names.iter().take(LISTED_KERNELS).for_each(|name| tell(&format!("  {name}")));
    if count > LISTED_KERNELS {
        tell(&format!("  and {} more, which wavetap.json lists", count - LISTED_KERNELS));
    }
    NO_INSTRUCTIONS
}
