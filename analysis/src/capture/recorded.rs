//! What `wavetap record` wrote down about a capture.

use super::folder::Process;
use std::collections::{BTreeMap, HashMap};
use std::path::Path;
use wavetap_manifest::{Cause, FILE, Loss, Manifest, Moment};

/// What concerns no single dispatch.
#[derive(Clone, Debug, Default)]
pub struct Recorded {
    /// The packets that may have launched kernels unseen.
    pub packets_not_inspected: u64,
    /// What went wrong while recording, or in reading the record.
    pub errors: Vec<String>,
    /// For each cause of missing or invalid counters, its first loss and how many there were.
    pub counter_losses: Vec<(Loss, u64)>,
}

impl Recorded {
    fn lose_counters(&mut self, loss: Loss) {
        match self.counter_losses.iter_mut().find(|(first, _)| first.cause == loss.cause) {
            Some((_, count)) => *count += 1,
            None => self.counter_losses.push((loss, 1)),
        }
    }
}

/// A dispatch's id and its agent.
type Key = (u64, u64);

/// A traced dispatch's kernel, and what is missing of it.
type Known = (Option<String>, Vec<Loss>);

#[derive(Default)]
pub(super) struct Manifests {
    pub is_any_read: bool,
    pub is_simulated: bool,
    pub whole: Recorded,
    /// The dispatches that were inside regions.
    pub moments: BTreeMap<Process, Vec<(Moment, u64)>>,
    pub streamed: BTreeMap<Process, Vec<String>>,
    dispatches: BTreeMap<Process, BTreeMap<Key, Known>>,
}

impl Manifests {
    /// A manifest that cannot be read leaves the traces usable.
    pub fn read<'a>(folders: impl Iterator<Item = &'a Path>) -> Self {
        let mut all = Self::default();
        for folder in folders {
            match Manifest::read(folder) {
                Ok(manifest) => all.add(folder, manifest),
                Err(error) => all.whole.errors.push(format!(
                    "cannot read {} ({error}), so losses during the capture are not known; copy it again, or update wavetap",
                    folder.join(FILE).display()
                )),
            }
        }
        all
    }

    fn add(&mut self, folder: &Path, manifest: Manifest) {
        self.is_any_read = true;
        self.is_simulated |= manifest.is_simulated();
        for process in manifest.processes {
            let names: HashMap<_, _> = process.kernels.iter().map(|kernel| (kernel.id, &*kernel.name)).collect();
            let mut losses = HashMap::<_, Vec<_>>::new();
            for loss in process.all_losses() {
                if manifest.settings.counters.is_some() && loss.engine.is_none() {
                    self.whole.lose_counters(loss);
                }
                losses.entry(loss.dispatch).or_default().extend((loss.cause != Cause::ClockStopped).then_some(loss));
            }
            let facts = |it: &wavetap_manifest::Dispatch| {
                let name = names.get(&it.kernel).map(|&name| name.to_owned());
                ((it.id, it.agent), (name, losses.remove(&it.id).unwrap_or_default()))
            };
            let key = (folder.to_owned(), process.prefix.clone());
            self.moments
                .insert(key.clone(), process.dispatches.iter().filter_map(|it| it.regions.zip(Some(it.id))).collect());
            self.streamed.extend(manifest.settings.trace.as_ref().map(|it| (key.clone(), it.streamed.clone())));
            self.dispatches.insert(key, process.dispatches.iter().filter(|it| it.traced).map(facts).collect());
            self.whole.packets_not_inspected =
                self.whole.packets_not_inspected.saturating_add(process.packets_not_inspected);
            self.whole.errors.extend(process.errors);
        }
    }

    /// The dispatches that were chosen for a trace.
    pub fn chosen(&self) -> impl Iterator<Item = (Process, Key)> {
        self.dispatches.iter().flat_map(|(process, chosen)| chosen.keys().map(|&key| (process.clone(), key)))
    }

    /// A dispatch's kernel and losses.
    pub fn take(&mut self, process: &Process, key: Key) -> (Option<String>, Vec<Loss>) {
        self.dispatches.get_mut(process).and_then(|chosen| chosen.remove(&key)).unwrap_or_default()
    }
}
