//! Configs: the counters that one GPU reads at once.

use super::{DEFINITIONS, find, gpu};
use crate::Status;
use parking_lot::RwLock;
use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use wavetap_hsa::{Counters, Error};

static CONFIGS: RwLock<BTreeMap<u64, Arc<Counters>>> = RwLock::new(BTreeMap::new());
static LAST_ID: AtomicU64 = AtomicU64::new(0);

pub(super) fn get(id: u64) -> Option<Arc<Counters>> {
    CONFIGS.read().get(&id).cloned()
}

/// If `out` names a config, the new one has its counters too.
pub fn create(agent: u64, ids: &[u64], out: Option<&mut u64>) -> Result<(), Status> {
    let (agent, out) = (gpu(agent)?, out.ok_or(Status::INVALID_ARGUMENT)?);
    let name = |&id: &u64| find(id).and_then(|known| known.shape_on(agent).map(|_| known.definition.name.as_str()));
    let (base, mut names) = (get(*out), ids.iter().map(name).collect::<Result<Vec<_>, _>>()?);
    names.extend(base.iter().flat_map(|base| base.iter()).map(|counter| counter.name.as_str()));
    let counters = Counters::new(agent, &DEFINITIONS, &names).map_err(|error| match error {
        Error::TooManyCounters { .. } => Status::EXCEEDS_HW_LIMIT,
        Error::UnknownCounter { .. } => Status::METRIC_NOT_VALID_FOR_AGENT,
        error => Status::AGENT_ARCH_NOT_SUPPORTED.because(error),
    })?;
    *out = LAST_ID.fetch_add(1, Relaxed) + 1;
    CONFIGS.write().insert(*out, counters);
    Ok(())
}

/// Dispatches that were given it still have it.
pub fn destroy(id: u64) -> Result<(), Status> {
    CONFIGS.write().remove(&id).map(drop).ok_or(Status::PROFILE_NOT_FOUND)
}
