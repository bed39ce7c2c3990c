//! rocprofv3's `ui_output` folders, which ROCprof Compute Viewer reads.

mod list;
mod records;
mod waves;

use super::code::{self, Finder, Row};
use super::files::{self, Spool};
use super::replay::{Writer, replay};
use super::{Sources, Written, sources};
use crate::insight::Analysing;
use crate::verdict::Verdict;
use crate::{DispatchProfile, Error, Profile, TraceProfile};
use rayon::prelude::*;
use records::{Kernels, Records};
use serde_json::{Value, json};
use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::io::{self, Write};
use std::path::Path;
use waves::{Links, Names, Waves};
use wavetap_core::sqtt::{Instruction, Pc, Record, RecordSink, Sink, Site, Span, Wave};

/// The version whose keys these folders have.
const VERSION: &str = "3.1.0";

/// Writes a folder for each dispatch into `folder`, with its verdict in `verdict.json`.
pub fn write(profile: &Profile, folder: &Path, sources: Sources) -> Result<Written, Error> {
    let (listings, name_of) = (code::listings(profile), files::names(profile));
    let export = |it: &DispatchProfile| {
        let ((subfolder, name), verdict) = (name_of(it.dispatch), Verdict::new(it));
        let path = folder.join(&subfolder).join(name);
        let write = || {
            let staging = files::staging(&folder.join(&subfolder))?;
            let [new, old] = ["new", "old"].map(|it| staging.path().join(it));
            fs::create_dir(&new)?;
            fs::write(new.join("verdict.json"), files::verdict_json(profile, &verdict))?;
            dispatch(it, &code::rows(it, &listings), &new, sources)?;
            // It goes with the staging folder. Nothing else that has this name does.
            if path.join("filenames.json").exists() {
                fs::rename(&path, old)?;
            }
            fs::rename(new, &path)
        };
        write().map_err(Error::writing(&path)).map(|()| (path.clone(), verdict.clone()))
    };
    let files = profile.dispatches.par_iter().map(export).collect::<Result<_, _>>()?;
    Ok(Written { files, lacks_operands: listings.lacks_operands, notes: Vec::new() })
}

struct Engine<'a> {
    finder: Finder<'a>,
    links: Analysing<'a, Links>,
    waves: Waves<'a>,
    records: Records<'a>,
}

impl Writer for Engine<'_> {
    fn record(&mut self, record: Record) -> io::Result<()> {
        self.links.record(record);
        self.records.take(record)
    }

    fn begin(&mut self, wave: &Wave) -> io::Result<()> {
        self.links.begin(wave);
        self.waves.begin(wave)
    }

    fn instructions(&mut self, wave: &Wave, _: u64, instructions: &[Instruction], sites: &[Site]) -> io::Result<()> {
        self.links.instructions(wave, instructions, sites);
        self.waves.instructions(wave, instructions, sites, &mut self.finder)
    }

    fn states(&mut self, wave: &Wave, states: &[Span]) -> io::Result<()> {
        self.waves.states(wave, states)
    }

    fn end(&mut self, wave: &Wave, _: u64) -> io::Result<()> {
        self.waves.end(wave, &self.links.analysis.take(wave, &self.finder))
    }
}

fn dispatch(profile: &DispatchProfile, rows: &[Row], folder: &Path, sources: Sources) -> io::Result<()> {
    let (program, kernels) = (&profile.dispatch.program, kernels(profile));
    // Files whose names give no engine all have engine 0, and would share names here.
    let mut next = 0;
    let traces = Vec::from_iter(
        profile.traces.iter().map(|it| (next = it.file.engine.max(next).saturating_add(1), (next - 1, it)).1),
    );
    let write = |(engine, trace): (u64, &TraceProfile)| {
        let (waves, records) = (Waves::new(folder, engine), Records::new(folder, engine, &kernels));
        let mut writer =
            Engine { finder: Finder::new(rows), links: Analysing::new(program, Links::default()), waves, records };
        replay(trace, program, &mut writer).and_then(|()| writer.records.finish())?;
        Ok((engine, (writer.waves.names, writer.records)))
    };
    let (engines, code) = rayon::join(
        || traces.into_par_iter().map(write).collect::<io::Result<BTreeMap<_, _>>>(),
        || listing(rows, folder).and_then(|()| snapshots(profile, rows, folder, sources)),
    );
    let mut engines = code.and(engines)?;
    occupancy(&mut engines, &kernels, folder)?;
    realtime(&mut engines, folder)?;
    let major = profile.generation().map_or(9, |it| it.major());
    let each = |pick: &dyn Fn(&Names, &Records) -> Value| {
        let picked = engines.iter().map(|(engine, it)| (engine.to_string(), pick(&it.0, &it.1)));
        Value::from_iter(picked.filter(|(_, it)| *it != json!({}) && *it != json!([])))
    };
    let names = json!({
        "version": VERSION, "gfxip": major, "gfxv": if major > 9 { "navi" } else { "vega" }, "global_begin_time": 0,
        "counter_names": profile.dispatch.streamed,
        "wave_filenames": each(&|names, _| json!(names)),
        "shaderdata_filenames": each(&|_, records| json!(records.shader_data.files)),
        "other_simd_filenames": each(&|_, records| json!(records.other_simd.files)),
    });
    fs::write(folder.join("filenames.json"), names.to_string())
}

fn kernels(profile: &DispatchProfile) -> Kernels {
    let entries = profile.traces.iter().flat_map(|it| it.totals.residency.entries.keys().chain(&it.totals.launched));
    let name = |pc: Pc| {
        let function = profile.dispatch.program.locate(pc).and_then(|it| it.file.function(it.pc));
        function
            .map_or(format!("{} / {:#x}", pc.code_object, pc.address), |it| it.demangled().unwrap_or(it.symbol.clone()))
    };
    BTreeSet::from_iter(entries.copied().chain([Pc::NONE]))
        .into_iter()
        .enumerate()
        .map(|(id, pc)| (pc, (id, name(pc))))
        .collect()
}

fn listing(rows: &[Row], folder: &Path) -> io::Result<()> {
    let (mut code, header) = (
        list::List::new(folder.join("code.json")),
        "ISA, _, LineNumber, Source, Codeobj, Vaddr, Hit, Latency, Stall, Idle",
    );
    write!(code.spool, r#"{{"version":"{VERSION}","header":"{header}","code":["#)?;
    for (number, Row { pc, line, cost, .. }) in rows.iter().enumerate() {
        code.item(&(
            &line.text,
            0,
            number,
            &line.source,
            pc.code_object,
            pc.address,
            cost.hits,
            cost.latency,
            cost.stall,
            cost.idle,
        ))?;
    }
    code.spool.write_all(b"]}").and_then(|()| code.spool.flush())
}

fn snapshots(profile: &DispatchProfile, rows: &[Row], folder: &Path, allowed: Sources) -> io::Result<()> {
    let (mut tree, paths) = (json!({}), sources::named(rows).into_keys());
    let found = paths.filter_map(|path| Some((path, allowed.read(&profile.dispatch.program, path)?)));
    for (number, (path, bytes)) in found.enumerate() {
        let name = format!("source_{number}_{}", path.rsplit('/').next().unwrap_or_default());
        fs::write(folder.join(&name), bytes)?;
        let leaf = sources::steps(path)
            .try_fold(&mut tree, |tree, step| Some(tree.as_object_mut()?.entry(step).or_insert(json!({}))));
        leaf.into_iter().for_each(|leaf| *leaf = name.as_str().into());
    }
    if tree == json!({}) { Ok(()) } else { fs::write(folder.join("snapshots.json"), tree.to_string()) }
}

fn occupancy(engines: &mut BTreeMap<u64, (Names, Records)>, kernels: &Kernels, folder: &Path) -> io::Result<()> {
    let fields = "time cu simd wave_id start kernel_id me_id pipe_id is_ext workgroup_id cluster_id".split(' ');
    let (fields, names) = (Value::from_iter(fields), json!(BTreeMap::from_iter(kernels.values().cloned())));
    let mut out = Spool::new(folder.join("occupancy.json"));
    write!(out, r#"{{"version":"{VERSION}","occupancy_fields":{fields},"dispatches":{names},"#)?;
    engines.values_mut().try_for_each(|it| it.1.pour_occupancy(&mut out).and_then(|()| out.write_all(b",")))?;
    out.write_all(br#""events":{"#)?;
    for (at, (engine, it)) in engines.iter_mut().enumerate() {
        out.write_all(&b","[..at.min(1)]).and_then(|()| it.1.events.pour(&engine.to_string(), &mut out))?;
    }
    out.write_all(b"}}").and_then(|()| out.flush())
}

fn realtime(engines: &mut BTreeMap<u64, (Names, Records)>, folder: &Path) -> io::Result<()> {
    let Some(hertz) = engines.values().filter(|it| it.1.realtime.count > 0).map(|it| it.1.hertz).max() else {
        return Ok(());
    };
    let mut out = Spool::new(folder.join("realtime.json"));
    write!(out, r#"{{"metadata":{{"descriptor":"[gfx_clock, realtime_clock]","frequency":{hertz}}}"#)?;
    for (engine, it) in engines {
        out.write_all(b",").and_then(|()| it.1.realtime.pour(&format!("SE{engine}"), &mut out))?;
    }
    out.write_all(b"}").and_then(|()| out.flush())
}
