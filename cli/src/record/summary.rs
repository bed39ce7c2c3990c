//! What `record` says before and after the program runs.

use crate::failure::Failure;
use crate::failure::NO_INSTRUCTIONS;
use crate::tell;
use crate::text::{self, counted};
use bytesize::ByteSize;
use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, Write};
use std::iter::repeat;
use std::path::Path;
use wavetap_analysis::verdict::{Kind, Status, Verdict, more};
use wavetap_analysis::{Capture, Error, Profile, regions};
use wavetap_hsa::record::Plan;
use wavetap_manifest::Manifest;

const LISTED: usize = 40;

/// Prints what would be recorded.
pub fn dry_run(plans: &[Plan], folder: &Path, force: bool) -> Result<u8, Failure> {
    super::folder::check(folder, force)?;
    let lines = plans.iter().flat_map(plan).chain([format!("Runs: {}, into {}", plans.len(), folder.display())]);
    lines.for_each(|line| _ = writeln!(io::stdout(), "{}", text::visible(&line)));
    Ok(0)
}

fn plan(plan: &Plan) -> Vec<String> {
    let (settings, mut lines) = (&plan.settings, Vec::new());
    let kernels = settings.kernel.as_ref().map_or("each kernel".into(), |it| format!("each kernel that matches {it}"));
    let kernels = kernels + &settings.region.as_ref().map_or(String::new(), |it| format!(", inside the region {it}"));
    if let Some(asked) = &settings.trace {
        lines.push(format!(
            "Mode: dispatch tracing, with a trace of its own for dispatches {} of {kernels}",
            asked.dispatches
        ));
        for trace in plan.gpus.iter().filter_map(|gpu| gpu.trace.as_ref()) {
            let engines = (0..trace.agent.engines()).filter(|engine| asked.engines >> engine & 1 != 0);
            let (engines, size) =
                (Vec::from_iter(engines.map(|it| it.to_string())).join(","), ByteSize(asked.buffer_size));
            lines.push(format!(
                "  GPU {}: CU {} of shader engines {engines}, in a buffer of {size}",
                trace.agent, trace.cu
            ));
        }
    }
    if let Some(asked) = &settings.counters {
        lines.push(format!("Mode: dispatch counting, for dispatches {} of {kernels}", asked.dispatches));
        lines.extend(plan.gpus.iter().map(|gpu| format!("  GPU {}: {}", gpu.agent, asked.names.join(","))));
    }
    lines
}

/// Tells what was recorded, and returns the exit status.
pub fn outcome(manifest: &Manifest, folder: &Path, shown: &Path) -> Result<u8, Error> {
    let capture = Capture::open(folder, &[])?;
    let recorded = &capture.recorded;
    text::notes(recorded.packets_not_inspected, &recorded.errors).iter().for_each(|note| tell(note));
    let chosen = manifest.processes.iter().map(|process| process.dispatches.len() as u64).sum();
    if chosen == 0 {
        let (marks, settings) = (regions::Summary::new(&capture), &manifest.settings);
        let wants_some = settings.kernel.is_some() || settings.region.is_some();
        return Ok(match has_kernels(manifest) {
            false if !recorded.errors.is_empty() => 1,
            false if !marks.is_empty() && !wants_some => {
                tell(&format!(
                    "no kernel ran, and only regions were recorded; see `wavetap report {}`",
                    text::quoted(shown)
                ));
                0
            }
            _ => nothing_chosen(manifest, &marks),
        });
    }
    let Profile { dispatches, counters, .. } = crate::input::decode(&capture, Profile::totals)?;
    let verdicts = Vec::from_iter(dispatches.iter().map(Verdict::new));
    let mut problems = BTreeMap::<Kind, (String, usize)>::new();
    for (dispatch, problem) in
        capture.dispatches.iter().zip(&verdicts).flat_map(|(it, verdict)| repeat(it.id).zip(&verdict.problems))
    {
        problems
            .entry(problem.kind)
            .and_modify(|it| it.1 += 1)
            .or_insert_with(|| (format!("dispatch {dispatch}: {}", problem.message), 0));
    }
    let of_counters = counters.as_ref().map_or(&[][..], |summary| &summary.verdict.problems);
    let messages = problems.values().map(|(message, count)| message.clone() + &more(*count));
    BTreeSet::from_iter(messages.chain(of_counters.iter().map(|it| it.message.clone()))).iter().for_each(|it| tell(it));

    let traced = verdicts.iter().filter(|verdict| verdict.status != Status::Empty).count() as u64;
    let traces = (!verdicts.is_empty())
        .then(|| format!("traced {traced} of {}", counted(verdicts.len() as u64, "chosen dispatch")));
    let rows =
        counters.iter().flat_map(|it| &it.kernels).filter_map(|kernel| kernel.counters.first()).map(|it| it.dispatches);
    let counts =
        counters.is_some().then(|| format!("counted {} of {}", rows.sum::<u64>(), counted(chosen, "chosen dispatch")));
    let (done, place) = (
        Vec::from_iter(traces.into_iter().chain(counts)).join(", and "),
        if capture.is_simulated { " on a simulated GPU" } else { "" },
    );
    tell(&format!("{done}{place}; see `wavetap report {}`", text::quoted(shown)));
    Ok(match traced {
        _ if problems.contains_key(&Kind::NotCaptured) || !of_counters.is_empty() => 1,
        0 if counters.is_none() => NO_INSTRUCTIONS,
        _ => 0,
    })
}

fn has_kernels(manifest: &Manifest) -> bool {
    manifest.processes.iter().any(|process| !process.kernels.is_empty())
}

fn nothing_chosen(manifest: &Manifest, marks: &regions::Summary) -> u8 {
    let names: BTreeSet<_> = manifest.processes.iter().flat_map(|it| &it.kernels).map(|kernel| &kernel.name).collect();
    let (settings, count) = (&manifest.settings, names.len());
    let option = |name, value: &Option<String>| {
        value.as_ref().map_or(String::new(), |it| format!("--{name} {} ", text::quoted(it)))
    };
    let (kernel, region) = (option("kernel", &settings.kernel), option("region", &settings.region));
    let ranges =
        settings.counters.as_ref().map(|it| &it.dispatches).or(settings.trace.as_ref().map(|it| &it.dispatches));
    let ranges = ranges.map_or(String::new(), ToString::to_string);
    match count {
        _ if manifest.processes.is_empty() => tell(
            "nothing was recorded, because no process started the HSA runtime with wavetap in it; \
             check that the program uses an AMD GPU, and keeps HSA_TOOLS_LIB and WAVETAP_RECORD set",
        ),
        0 => {
            tell("nothing was recorded, because no kernel ran on the chosen GPUs; check --gpu against `wavetap doctor`")
        }
        _ => tell(&format!("nothing matched {kernel}{region}--dispatches {ranges}; these kernels ran:")),
    }
    list(names.into_iter());
    if settings.region.is_some() {
        tell(if marks.regions.is_empty() { "and no region was marked" } else { "and these regions were marked:" });
        list(marks.regions.iter().map(|it| &it.name));
    }
    NO_INSTRUCTIONS
}

fn list(names: impl ExactSizeIterator<Item = impl std::fmt::Display>) {
    let more = names.len().saturating_sub(LISTED);
    names.take(LISTED).for_each(|name| tell(&format!("  {name}")));
    if more > 0 {
        tell(&format!("  and {more} more, which the capture's files list"));
    }
}
