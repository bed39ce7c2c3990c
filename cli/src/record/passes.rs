//! Checks the options against this machine, and splits the counters that do not fit at once.

use super::options::Options;
use crate::failure::{BAD_USAGE, Failure};
use crate::tell;
use wavetap_hsa::record::Plan;
use wavetap_hsa::{Definitions, counters, doctor};
use wavetap_manifest::{CounterSettings, Settings};

/// A plan for each run of the program. Only the first takes the trace.
pub fn plan(options: &Options, can_rerun: bool) -> Result<Vec<Plan>, Failure> {
    if options.forgets_trace() {
        let message = "with --counters no trace is taken; add --trace, or leave the trace's options out";
        return Err(Failure(BAD_USAGE, message.into()));
    }
    let settings = options.settings()?;
    let plans = split(&settings)?;
    if plans.len() > 1 && !(options.multi_pass && can_rerun) {
        let reason = Plan::new(settings).err().map_or(String::new(), |error| error.to_string());
        let passes = plans.iter().filter_map(|plan| plan.settings.counters.as_ref());
        let lines = String::from_iter(passes.map(|pass| format!("\n  --counters {}", pass.names.join(","))));
        let remedy = match can_rerun {
            true => format!("Add --multi-pass to run the program {} times, or record these passes", plans.len()),
            false => "A running program cannot be run again, so attach once for each of these passes".into(),
        };
        return Err(Failure(BAD_USAGE, format!("{reason}. {remedy}:{lines}")));
    }
    doctor::check_driver()?;
    plans[0].gpus.iter().filter_map(|gpu| gpu.agent.power_warning()).for_each(|warning| tell(&warning));
    Ok(plans)
}

fn split(settings: &Settings) -> Result<Vec<Plan>, wavetap_hsa::Error> {
    let Some(asked) = &settings.counters else { return Ok(vec![Plan::new(settings.clone())?]) };
    let definitions = Definitions::new(settings.definitions.clone());
    let plan = |(pass, names)| {
        let trace = settings.trace.clone().filter(|_| pass == 0);
        Plan::new(Settings { trace, counters: Some(CounterSettings { names, ..asked.clone() }), ..settings.clone() })
    };
    counters::split(&Plan::agents(&settings.gpus)?, &definitions, &asked.names)?
        .into_iter()
        .enumerate()
        .map(plan)
        .collect()
}
