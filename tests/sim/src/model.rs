//! The GPUs that can be simulated. Their geometries are typical, and were not read from devices.

use serde::{Deserialize, Serialize};
use wavetap_core::{Processor, Target};

/// One GPU's geometry.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[allow(missing_docs)]
pub struct Model {
    pub name: String,
    pub version: u32,
    pub device_id: u32,
    pub dies: u8,
    pub engines: u8,
    pub arrays: u8,
    pub cus_per_array: u8,
    pub cus: u16,
}

/// Name, version, device id, dies, engines, arrays, CUs of a whole array, and working CUs.
#[allow(clippy::type_complexity)]
const MODELS: [(&str, u32, u32, u8, u8, u8, u8, u16); 8] = [
    // wavetap cannot trace this one.
    ("gfx906", 90_006, 0x66a1, 1, 4, 1, 16, 60),
    ("gfx90a", 90_010, 0x740f, 1, 8, 1, 14, 104),
    ("gfx942", 90_402, 0x74a1, 8, 32, 1, 10, 304),
    ("gfx950", 90_500, 0x75a0, 8, 32, 1, 9, 256),
    ("gfx1030", 100_300, 0x73bf, 1, 4, 2, 10, 80),
    ("gfx1100", 110_000, 0x744c, 1, 6, 2, 8, 96),
    ("gfx1200", 120_000, 0x7590, 1, 2, 2, 8, 32),
    ("gfx1201", 120_001, 0x7550, 1, 4, 2, 8, 64),
];

impl Model {
    pub(crate) fn named(name: &str) -> Result<Self, String> {
        let found = MODELS.into_iter().find(|model| model.0.eq_ignore_ascii_case(name));
        let (name, version, device_id, dies, engines, arrays, cus_per_array, cus) =
            found.ok_or_else(|| format!("choose one of {}", MODELS.map(|model| model.0).join(", ")))?;
        Ok(Self { name: name.into(), version, device_id, dies, engines, arrays, cus_per_array, cus })
    }

    /// Its instruction set, as far as it is simulated.
    pub fn target(&self) -> Target {
        Processor::from_name(&self.name).map_or(Target::Gfx90a, |processor| processor.target)
    }

    /// Whether it is gfx10 or later.
    pub fn is_rdna(&self) -> bool {
        self.version >= 100_000
    }

    /// The CUs of what a trace selects: two for a WGP.
    pub fn cus_per_unit(&self) -> u32 {
        1 + u32::from(self.is_rdna())
    }

    /// The shader engines of each die.
    pub fn engines_per_die(&self) -> u8 {
        self.engines / self.dies
    }
}
