//! rocprofv3's stats CSV. `docs/reports.md` describes it.

use super::write_whole;
use crate::code::{Function, Line, Listings, Scope};
use crate::totals::Cost;
use crate::verdict::Verdict;
use crate::{DispatchProfile, Error, Profile, report};
use rayon::prelude::*;
use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use wavetap_core::sqtt::Pc;
use wavetap_manifest::inert;

/// What an export wrote.
pub struct Written {
    /// Each dispatch's CSV, with the verdict that stands beside it in a `.verdict.json`.
    pub files: Vec<(PathBuf, Verdict)>,
    /// Whether some instructions show only their mnemonics, because no disassembler for them was found.
    pub lacks_operands: bool,
}

/// Writes a CSV for each dispatch into `folder`. If two processes' names would clash, each process gets a subfolder.
pub fn write(profile: &Profile, folder: &Path) -> Result<Written, Error> {
    let ran = profile.dispatches.iter().flat_map(|it| it.costs.keys().map(|&pc| (&it.dispatch.program, pc)));
    let listings = Listings::new(ran, Scope::Functions);
    let names = BTreeSet::from_iter(profile.dispatches.iter().map(|it| (it.dispatch.agent, it.dispatch.id)));
    let processes = BTreeSet::from_iter(profile.dispatches.iter().map(|it| it.dispatch.process.as_str()));
    let numbers: BTreeMap<_, _> =
        processes.into_iter().zip(1..).filter(|_| names.len() < profile.dispatches.len()).collect();
    let export = |it: &DispatchProfile| {
        let subfolder = numbers
            .get(it.dispatch.process.as_str())
            .map(|number| format!("{number}_{}", it.dispatch.process.replace('/', "_")));
        let name = format!("stats_ui_output_agent_{}_dispatch_{}.csv", it.dispatch.agent, it.dispatch.id);
        let (path, verdict) = (folder.join(subfolder.unwrap_or_default()).join(name), Verdict::new(it));
        let json = serde_json::json!({ "version": report::VERSION, "simulated": profile.capture.is_simulated, "verdict": verdict });
        write_whole(&path.with_extension("verdict.json"), |out| writeln!(out, "{json:#}"))?;
        write_whole(&path, |out| table(it, &listings, out))?;
        Ok((path, verdict))
    };
    let files = profile.dispatches.par_iter().map(export).collect::<Result<_, _>>()?;
    Ok(Written { files, lacks_operands: listings.lacks_operands })
}

fn table(profile: &DispatchProfile, listings: &Listings, out: &mut dyn Write) -> io::Result<()> {
    let (mut lines, mut labels) = (BTreeMap::<Pc, &Line>::new(), BTreeMap::<Pc, &Function>::new());
    for &pc in profile.costs.keys() {
        if !lines.contains_key(&pc)
            && let Some(view) = listings.view(&profile.dispatch.program, pc)
        {
            labels.extend(view.function_lines().next().map(|(start, _)| start).zip(view.function()));
            lines.extend(view.function_lines());
        }
    }
    let mut csv = csv::WriterBuilder::new().quote_style(csv::QuoteStyle::NonNumeric).from_writer(out);
    csv.write_record(["CodeObj", "Vaddr", "Instruction", "Hitcount", "Latency", "Stall", "Idle", "Source"])?;
    let mut row = |pc: Pc, text: &str, cost: Cost, source: &str| {
        csv.serialize((
            pc.code_object,
            pc.address,
            inert(text),
            cost.hits,
            cost.latency,
            cost.stall,
            cost.idle,
            inert(source),
        ))
    };
    for (pc, line) in lines {
        if let Some(function) = labels.get(&pc) {
            row(pc, &format!("; {}", function.symbol), Cost::default(), &function.demangled().unwrap_or_default())?;
        }
        row(pc, &line.text, profile.costs.get(&pc).copied().unwrap_or_default(), &line.source)?;
    }
    csv.flush()
}
