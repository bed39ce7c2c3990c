//! `wavetap counters`.

use crate::failure::{BAD_USAGE, Failure};
use crate::{printed, tell, text};
use clap::Args;
use std::collections::BTreeSet;
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};
use wavetap_core::Processor;
use wavetap_hsa::counters::{Definition, Source};
use wavetap_hsa::{Agent, Definitions, Error};

/// What is listed on a machine with no GPU.
const TARGETS: [&str; 7] = ["gfx90a", "gfx942", "gfx950", "gfx1030", "gfx1100", "gfx1200", "gfx1201"];

#[derive(Args)]
pub struct Arguments {
    /// List only the counters that have all these words in their name or description
    words: Vec<String>,
    /// The GPU, such as gfx942 [default: this machine's, or else all]
    #[arg(long, value_name = "GFX", value_parser = crate::arguments::target)]
    target: Option<Processor>,
    /// A counter_defs.yaml [default: ROCm's, or else a built-in table]
    #[arg(long, value_name = "FILE")]
    definitions: Option<PathBuf>,
    /// Print one JSON array
    #[arg(long)]
    json: bool,
}

pub fn definitions(path: Option<&Path>) -> Result<Definitions, Error> {
    path.map_or_else(Definitions::installed, Definitions::read)
}

pub fn run(arguments: &Arguments) -> Result<u8, Failure> {
    let definitions = definitions(arguments.definitions.as_deref())?;
    let here = BTreeSet::from_iter(Agent::gpus().filter(|gpu| gpu.geometry().is_ok()).map(|gpu| gpu.name.as_str()));
    let targets = arguments
        .target
        .map_or(if here.is_empty() { TARGETS.into() } else { Vec::from_iter(here) }, |it| vec![it.name]);
    let matches = |it: &&Definition| {
        let text = format!("{} {}", it.name, it.description).to_lowercase();
        arguments.words.iter().all(|word| text.contains(&word.to_lowercase()))
    };
    let catalogues = Vec::from_iter(targets.iter().map(|target| definitions.catalogue(target)));
    let found = catalogues.iter().map(|it| Vec::from_iter(it.definitions.values().copied().filter(matches)));
    let found: Vec<_> = targets.iter().copied().zip(found).filter(|(_, counters)| !counters.is_empty()).collect();
    if catalogues.iter().any(|it| it.is_built_in) {
        tell(
            "these are the built-in counters; for all of AMD's, install ROCm's rocprofiler-sdk or give --definitions FILE",
        );
    }
    if found.is_empty() {
        let words = arguments.words.join(" ");
        let nearest =
            Vec::from_iter(BTreeSet::from_iter(catalogues.iter().flat_map(|it| it.nearest(&words)))).join(", ");
        let hint = if nearest.is_empty() {
            "use fewer words, or another --target".into()
        } else {
            format!("the nearest are {nearest}")
        };
        return Err(Failure(
            if words.is_empty() { BAD_USAGE } else { 1 },
            format!("no counter of {} matches {words:?}; {hint}", targets.join(", ")),
        ));
    }
    let mut out = BufWriter::new(io::stdout().lock());
    let written = if arguments.json { json(&found, &mut out) } else { list(&found, &mut out) };
    Ok(printed(written.and_then(|()| out.flush())).map(|()| 0)?)
}

fn list(found: &[(&str, Vec<&Definition>)], out: &mut impl Write) -> io::Result<()> {
    found.iter().try_for_each(|(target, counters)| {
        let row = |it: &&Definition| match &it.source {
            Source::Hardware { block, .. } => [&it.name, block, &it.description].map(|it| text::visible(it)),
            Source::Derived { expression } => {
                [&it.name, "derived", &format!("{} = {expression}", it.description)].map(text::visible)
            }
        };
        write!(out, "{target}")?;
        text::table(["name", "block", "description"], 0, counters.iter().map(row).collect(), out)
    })
}

fn json(found: &[(&str, Vec<&Definition>)], out: &mut impl Write) -> io::Result<()> {
    let object = |target: &str, it: &Definition| {
        let mut object = serde_json::json!(it.source);
        (object["target"], object["name"], object["description"]) =
            (target.into(), it.name.as_str().into(), it.description.as_str().into());
        object
    };
    let objects = found.iter().flat_map(|(target, counters)| counters.iter().map(|it| object(target, it)));
    writeln!(out, "{:#}", serde_json::Value::from_iter(objects))
}
