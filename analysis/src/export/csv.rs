//! rocprofv3's stats CSV.

use super::code::{self, Row};
use super::{Written, files};
use crate::verdict::Verdict;
use crate::{DispatchProfile, Error, Profile};
use rayon::prelude::*;
use std::io::{self, Write};
use std::path::Path;
use wavetap_manifest::inert;

/// Writes a CSV for each dispatch into `folder`, with its verdict in a `.verdict.json` beside it.
pub fn write(profile: &Profile, folder: &Path) -> Result<Written, Error> {
    let (listings, name_of) = (code::listings(profile), files::names(profile));
    let export = |it: &DispatchProfile| {
        let ((subfolder, name), verdict) = (name_of(it.dispatch), Verdict::new(it));
        let path = folder.join(subfolder).join(format!("stats_{name}.csv"));
        files::write_whole(&path.with_extension("verdict.json"), |out| {
            out.write_all(files::verdict_json(profile, &verdict).as_bytes())
        })?;
        files::write_whole(&path, |out| table(&code::rows(it, &listings), out))?;
        Ok((path, verdict))
    };
    let files = profile.dispatches.par_iter().map(export).collect::<Result<_, _>>()?;
    Ok(Written { files, lacks_operands: listings.lacks_operands, notes: Vec::new() })
}

fn table(rows: &[Row], out: &mut dyn Write) -> io::Result<()> {
    let mut csv = csv::WriterBuilder::new().quote_style(csv::QuoteStyle::NonNumeric).from_writer(out);
    csv.write_record(["CodeObj", "Vaddr", "Instruction", "Hitcount", "Latency", "Stall", "Idle", "Source"])?;
    for Row { pc, line, cost, .. } in rows {
        let (text, source) = (inert(&line.text), inert(&line.source));
        csv.serialize((pc.code_object, pc.address, text, cost.hits, cost.latency, cost.stall, cost.idle, source))?;
    }
    csv.flush()
}
