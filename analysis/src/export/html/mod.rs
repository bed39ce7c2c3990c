//! One page that opens offline. All data in it is compressed and in base 64, so no name can become markup.

mod engine;

use super::code::{self, Finder, Row};
use super::replay::replay;
use super::{Sources, Written, files, sources};
use crate::code::{FRAME_SEPARATOR, Listings, split_frame};
use crate::diff::Diff;
use crate::report::{self, CATEGORIES, Timeline};
use crate::totals::{Cost, Totals};
use crate::{DispatchProfile, Error, Profile, Report, TraceProfile};
use base64::Engine as _;
use base64::prelude::BASE64_STANDARD;
use engine::{Engine, deflate};
use rayon::prelude::*;
use rustc_hash::FxHashMap;
use serde::Serialize;
use serde_json::{Value, json};
use std::collections::BTreeSet;
use std::io;
use std::path::Path;
use wavetap_core::sqtt::Pc;

/// The most bytes that a page's instructions take, before base 64 adds a third.
const BUDGET: u64 = 16 << 20;
/// The most dispatches that get more than a line.
const MAX_OPENED: usize = 200;
/// A trace with fewer instructions is always drawn from them.
const OVERVIEW_FROM: u64 = 100_000;
/// The lines of source that are shown around each that has code.
const CONTEXT: u32 = 3;

const HEAD: &str =
    concat!(include_str!("page/head.html"), "<style>\n", include_str!("page/style.css"), "</style>\n<body>\n");
const SCRIPT: &str = concat!(
    "<script>\n'use strict';\n",
    include_str!("page/dom.js"),
    include_str!("page/data.js"),
    include_str!("page/summary.js"),
    include_str!("page/list.js"),
    include_str!("page/source.js"),
    include_str!("page/code.js"),
    include_str!("page/lanes.js"),
    include_str!("page/timeline.js"),
    include_str!("page/view.js"),
    include_str!("page/diff.js"),
    include_str!("page/main.js"),
    "</script>\n",
);

/// Writes the page of a capture. The profile must have its analyses.
pub fn write(profile: &Profile, path: &Path, sources: Sources) -> Result<Written, Error> {
    let (lacks_operands, notes) = page(None, &[("", profile)], path, sources)?;
    Ok(Written::together(profile, path, lacks_operands, notes))
}

/// Writes the page of a comparison, with these named captures side by side.
pub fn write_diff(diff: &Diff, profiles: &[(&str, &Profile)], path: &Path, sources: Sources) -> Result<(), Error> {
    page(Some(diff), profiles, path, sources).map(drop)
}

/// A dispatch's JSON, and then each engine's timeline.
type Blocks = Vec<Vec<u8>>;

/// Returns whether operands are missing, and what is left out.
fn page(
    diff: Option<&Diff>,
    profiles: &[(&str, &Profile)],
    path: &Path,
    sources: Sources,
) -> Result<(bool, Vec<String>), Error> {
    let opened = || profiles.iter().flat_map(|it| it.1.dispatches.iter().take(MAX_OPENED));
    let instructions = opened().map(|it| it.sum(Totals::instructions)).sum::<u64>().max(1);
    let (mut blocks, mut captures, mut lacks_operands, mut notes) = (vec![Vec::new()], Vec::new(), false, Vec::new());
    for &(title, profile) in profiles {
        let (mut report, listings) = rayon::join(|| Report::new(profile, None), || code::listings(profile));
        let reports = std::mem::take(&mut report.dispatches);
        let mut lines = Vec::from_iter(
            reports
                .iter()
                .map(|it| json!({ "id": it.id, "process": it.process, "kernel": it.kernel, "verdict": it.verdict })),
        );
        let export = |(it, report)| dispatch(it, report, &listings, sources, BUDGET as f64 / instructions as f64);
        let all =
            profile.dispatches.par_iter().zip(reports).take(MAX_OPENED).map(export).collect::<io::Result<Vec<_>>>();
        for (line, (own, is_whole)) in lines.iter_mut().zip(all.map_err(Error::writing(path))?) {
            line["block"] = blocks.len().into();
            blocks.extend(own);
            notes.extend((!is_whole).then(|| {
                format!("the page lacks dispatch {}'s later instructions; --format perfetto has them all", line["id"])
            }));
        }
        if lines.len() > MAX_OPENED {
            notes.push(format!(
                "the page opens only the first {MAX_OPENED} dispatches; choose others with --dispatch or --kernel"
            ));
        }
        lacks_operands |= listings.lacks_operands;
        captures.push(json!({ "title": title, "report": report, "dispatches": lines }));
    }
    let categories = Value::from_iter(CATEGORIES.map(|(category, name)| ((category as u8).to_string(), name)));
    let index = json!({ "diff": diff, "captures": captures, "categories": categories });
    files::write_whole(path, |out| {
        deflate(index.to_string().as_bytes(), &mut blocks[0])?;
        out.write_all(HEAD.as_bytes())?;
        blocks
            .iter()
            .try_for_each(|it| writeln!(out, r#"<script type="text/plain">{}</script>"#, BASE64_STANDARD.encode(it)))?;
        out.write_all(SCRIPT.as_bytes())
    })?;
    Ok((lacks_operands, notes))
}

/// A dispatch's JSON.
#[derive(Serialize)]
struct Opened<'a> {
    report: report::Dispatch,
    rows: Vec<Cells<'a>>,
    files: Vec<SourceFile<'a>>,
    engines: Vec<Value>,
}

#[derive(Serialize)]
#[serde(untagged)]
enum Cells<'a> {
    Label([&'a str; 1]),
    /// Its text, code object, address and frames, and then its hits, latency, stall, idle and exposed cycles.
    Instruction(&'a str, u64, u64, Vec<(usize, u32)>, u64, i64, i64, i64, i64),
}

#[derive(Serialize)]
struct SourceFile<'a> {
    path: &'a str,
    lines: Vec<(u32, Option<String>)>,
}

/// Also returns whether every instruction had room.
fn dispatch(
    profile: &DispatchProfile,
    mut report: report::Dispatch,
    listings: &Listings,
    sources: Sources,
    bytes_each: f64,
) -> io::Result<(Blocks, bool)> {
    let (rows, dispatch) = (code::rows(profile, listings), profile.dispatch);
    let engine = |trace: &TraceProfile| {
        let (count, span) = (trace.totals.instructions(), &trace.insight.residence.over_time);
        let budget = (bytes_each * count as f64) as usize + 4096;
        let has_overview = count >= OVERVIEW_FROM || bytes_each < 8.0;
        let mut engine = Engine::new(Finder::new(&rows), [span.start, span.end], budget, has_overview);
        replay(trace, &dispatch.program, &mut engine)?;
        let ((summary, packed), timelines) = (engine.finish()?, Timeline::all(trace, &dispatch.streamed, 512));
        Ok((
            (
                summary.left_out.is_none(),
                json!({ "engine": trace.file.engine, "waves": summary, "timelines": timelines }),
            ),
            packed,
        ))
    };
    let ((are_whole, engines), mut blocks): ((Vec<_>, Vec<_>), Blocks) =
        profile.traces.par_iter().map(engine).collect::<io::Result<Vec<_>>>()?.into_iter().unzip();
    let pc = |code_object, address| Pc { code_object, address };
    let exposed = FxHashMap::from_iter(
        std::mem::take(&mut report.hotspots).into_iter().map(|it| (pc(it.code_object, it.address), it.exposed)),
    );
    (report.timelines, report.lines) = (Vec::new(), Vec::new());
    let named = sources::named(&rows);
    let paths = Vec::from_iter(named.keys().copied());
    let cells = rows.iter().map(|Row { pc, line, cost, is_label, .. }| {
        if *is_label {
            return Cells::Label([if line.source.is_empty() { &line.text[2..] } else { &line.source }]);
        }
        let frames = line.source.split(FRAME_SEPARATOR).filter_map(split_frame);
        let frames = frames.map(|(path, line)| (paths.partition_point(|it| *it < path), line)).collect();
        let (Cost { hits, latency, stall, idle }, exposed) = (*cost, exposed.get(pc).copied().unwrap_or(0));
        Cells::Instruction(&line.text, pc.code_object, pc.address, frames, hits, latency, stall, idle, exposed)
    });
    let files = named
        .iter()
        .map(|(path, lines)| SourceFile { path, lines: excerpt(sources.read(&dispatch.program, path), lines) });
    let opened = Opened { report, rows: cells.collect(), files: files.collect(), engines };
    blocks.insert(0, Vec::new());
    deflate(&serde_json::to_vec(&opened)?, &mut blocks[0])?;
    Ok((blocks, are_whole.into_iter().all(|it| it)))
}

/// The lines that have code, and those around them, each with its number. Without the file they have no text.
fn excerpt(bytes: Option<Vec<u8>>, lines: &BTreeSet<u32>) -> Vec<(u32, Option<String>)> {
    let Some(bytes) = bytes else { return lines.iter().map(|&line| (line, None)).collect() };
    let text = encoding_rs::UTF_8.decode(&bytes).0;
    let text = Vec::from_iter([""].into_iter().chain(text.lines()));
    let around = lines
        .iter()
        .filter(|&&it| it > 0)
        .flat_map(|it| it.saturating_sub(CONTEXT).max(1)..=it.saturating_add(CONTEXT));
    let shown = BTreeSet::from_iter(around.filter(|&it| (it as usize) < text.len()).chain(lines.iter().copied()));
    shown.into_iter().map(|line| (line, text.get(line as usize).map(|&it| it.into()))).collect()
}
