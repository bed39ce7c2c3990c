//! Joins the counters of several runs of one program.

use super::rows;
use crate::Error;
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use wavetap_manifest::{COLUMNS, COUNTERS_SUFFIX, Dispatch, FILE, Manifest, Process, write_whole};

/// A dispatch, as any run would know it: its kernel, its GPU, and its number among that kernel's chosen ones there.
type Key<'a> = (&'a str, u64, u64);

/// The names and values of the counters that later passes add to each dispatch of the first.
type Added = HashMap<u64, Vec<[String; 2]>>;

fn keyed(process: &Process) -> BTreeMap<Key<'_>, &Dispatch> {
    let names: HashMap<_, _> = process.kernels.iter().map(|kernel| (kernel.id, &*kernel.name)).collect();
    let mut counts = HashMap::<_, u64>::new();
    let key = |dispatch: &Dispatch| {
        let name = names.get(&dispatch.kernel).copied().unwrap_or_default();
        (name, dispatch.agent, *counts.entry((name, dispatch.agent)).and_modify(|count| *count += 1).or_insert(1))
    };
    process.dispatches.iter().map(key).zip(&process.dispatches).collect()
}

/// The processes that counted, in an order that holds from run to run: by their GPUs, and then as they started.
fn ordered(manifest: &Manifest) -> Vec<&Process> {
    let mut processes: Vec<_> = manifest.processes.iter().filter(|process| !process.dispatches.is_empty()).collect();
    processes.sort_by_cached_key(|it| (BTreeSet::from_iter(it.dispatches.iter().map(|it| it.agent)), it.started));
    processes
}

/// The id in the first pass of each dispatch of a later one, or else the first difference.
fn pair(first: &Process, later: &Process) -> Result<HashMap<u64, u64>, String> {
    let (ours, theirs) = (keyed(first), keyed(later));
    let size = |it: &Dispatch| format!("a grid of {:?} in workgroups of {:?}", it.grid, it.workgroup);
    let pair = |key @ (name, _, number): &Key| match (ours.get(key), theirs.get(key)) {
        (Some(ours), Some(theirs)) if (ours.grid, ours.workgroup) == (theirs.grid, theirs.workgroup) => {
            Ok((theirs.id, ours.id))
        }
        (Some(ours), Some(theirs)) => {
            Err(format!("dispatch {number} of {name} has {}, and in pass 1 {}", size(theirs), size(ours)))
        }
        (Some(_), None) => Err(format!("dispatch {number} of {name} is missing")),
        (None, _) => Err(format!("there is a dispatch {number} of {name}, which pass 1 lacks")),
    };
    ours.keys().chain(theirs.keys()).map(pair).collect()
}

fn values_of(folder: &Path, process: &Process) -> PathBuf {
    folder.join(format!("{}{COUNTERS_SUFFIX}", process.prefix))
}

/// Adds the counters in the `later` folders to the capture in `first`, and returns its manifest.
/// If the runs differ, nothing is changed.
pub fn join(first: &Path, later: &[PathBuf]) -> Result<Manifest, Error> {
    let read = |folder: &Path| Manifest::read(folder).map_err(Error::reading(&folder.join(FILE)));
    let mut manifest = read(first)?;
    let (processes, mut settings) = (ordered(&manifest), manifest.settings.clone());
    let mut added = vec![Added::new(); processes.len()];
    for (pass, folder) in (2..).zip(later) {
        let (other, differs) = (read(folder)?, |how| Error::PassesDiffer { pass, how });
        let others = ordered(&other);
        if others.len() != processes.len() {
            return Err(differs(format!(
                "{} processes ran chosen kernels, and in pass 1 {}",
                others.len(),
                processes.len()
            )));
        }
        for ((ours, theirs), added) in processes.iter().zip(others).zip(&mut added) {
            let ids = pair(ours, theirs).map_err(differs)?;
            if let Some(loss) = theirs.all_losses().chain(ours.all_losses()).find(|loss| loss.engine.is_none()) {
                return Err(differs(format!("or in pass 1, dispatch {} is not whole: {loss}", loss.dispatch)));
            }
            rows::read(&values_of(folder, theirs), |row| {
                let value = [row.counter(), &row.fields[row.columns[3]]].map(String::from);
                added.entry(ids.get(&row.dispatch).copied().unwrap_or(0)).or_default().push(value);
                Ok(())
            })?;
        }
        settings
            .counters
            .iter_mut()
            .zip(other.settings.counters)
            .for_each(|(ours, theirs)| ours.names.extend(theirs.names));
    }
    processes.iter().zip(added).try_for_each(|(process, added)| extend(&values_of(first, process), added))?;
    manifest.settings = settings;
    manifest.write(first).map_err(|source| Error::Write { path: first.join(FILE), source })?;
    Ok(manifest)
}

/// Rewrites a file, with more rows beside each dispatch's own.
fn extend(path: &Path, mut added: Added) -> Result<(), Error> {
    let failed = |source| Error::Write { path: path.to_owned(), source };
    let write = |out: &mut dyn Write| {
        let mut csv = csv::WriterBuilder::new().quote_style(csv::QuoteStyle::NonNumeric).from_writer(out);
        csv.write_record(COLUMNS)?;
        let copied = rows::read(path, |row| {
            let (more, mut fields) = (added.remove(&row.dispatch).unwrap_or_default(), Vec::from_iter(row.fields));
            csv.write_record(&fields).map_err(|error| failed(error.into()))?;
            more.iter().try_for_each(|[name, value]| {
                (fields[row.columns[2]], fields[row.columns[3]]) = (name, value);
                csv.write_record(&fields).map_err(|error| failed(error.into()))
            })
        });
        copied.map_err(io::Error::other).and_then(|()| csv.flush())
    };
    write_whole(path, write).map_err(|error| error.downcast().unwrap_or_else(failed))
}
