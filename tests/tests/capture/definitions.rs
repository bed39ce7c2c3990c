//! AMD's definitions of counters, on each GPU.

use wavetap_hsa::counters::Source;
use wavetap_hsa::{Agent, Definitions};
use wavetap_tests::machine::Machine;

#[test]
#[ignore = "needs AMD's counter_defs.yaml in WAVETAP_DEFINITIONS, and the HSA runtime"]
fn every_expression_compiles_and_the_built_in_events_are_amds() {
    let path =
        std::fs::canonicalize(std::env::var_os("WAVETAP_DEFINITIONS").expect("set WAVETAP_DEFINITIONS")).unwrap();
    if Agent::gpus().all(|gpu| !gpu.is_simulated()) {
        let machine = Machine::new("gfx90a,gfx942,gfx950,gfx1030,gfx1100,gfx1200,gfx1201");
        let outcome = machine.run_own_test(&format!("WAVETAP_DEFINITIONS={}", path.display()));
        return assert!(outcome.says(0, "").stdout.contains("1 passed"));
    }
    let (amds, ours) = (Definitions::read(&path).unwrap(), Definitions::new(Vec::new()));
    assert_eq!(Agent::gpus().count(), 7);
    for gpu in Agent::gpus() {
        let (amds, ours) = (amds.of(gpu).unwrap(), ours.of(gpu).unwrap());
        assert!(!amds.is_built_in && amds.definitions.len() > 50);
        for (&name, definition) in &ours.definitions {
            ours.compile(name).unwrap();
            if let (Source::Hardware { .. }, Some(theirs)) = (&definition.source, amds.definitions.get(name)) {
                assert_eq!(definition.source, theirs.source, "{name} on {gpu}");
            }
        }
        let faults = Vec::from_iter(amds.definitions.keys().filter_map(|name| amds.compile(name).err()));
        assert!(faults.is_empty(), "{faults:#?}");
    }
}
