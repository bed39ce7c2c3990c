//! The command buffers of AMD's packet builder, in the folder that `WAVETAP_PM4` names.

use serde_json::Value;
use wavetap_core::Processor;
use wavetap_core::aql::Packet;
use wavetap_core::pm4::{Commands, Gpu};

pub struct Vector {
    pub name: String,
    pub json: Value,
}

/// A number, or a string of hexadecimal digits.
pub fn number(value: &Value) -> u64 {
    let hex = |text: &str| u64::from_str_radix(text.trim_start_matches("0x"), 16).ok();
    value.as_u64().or_else(|| hex(value.as_str()?)).unwrap_or_else(|| panic!("{value} is no number"))
}

pub fn list(value: &Value) -> &[Value] {
    value.as_array().unwrap_or_else(|| panic!("{value} is no list"))
}

/// Every vector of one kind.
pub fn all(kind: &str) -> Vec<Vector> {
    let root = std::env::var_os("WAVETAP_PM4").expect("set WAVETAP_PM4 to the folder of AMD's command buffers");
    let entries = |folder| std::fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path());
    let read = |path: std::path::PathBuf| Vector {
        name: path.display().to_string(),
        json: serde_json::from_slice(&std::fs::read(path).unwrap()).unwrap(),
    };
    let vectors = Vec::from_iter(entries(root.into()).flat_map(entries).map(read).filter(|it| it.json["kind"] == kind));
    assert!(vectors.len() >= 7, "WAVETAP_PM4 has no {kind} vector for some of the seven GPUs");
    vectors
}

impl Vector {
    pub fn gpu(&self) -> Gpu {
        let agent = &self.json["agent"];
        let [dies, engines, arrays, cus] =
            ["xcc_num", "se_num", "shader_arrays_per_se", "cu_num"].map(|key| number(&agent[key]));
        let target = Processor::from_name(agent["name"].as_str().unwrap()).unwrap().target;
        Gpu { target, dies: dies as u8, engines: engines as u8, arrays: arrays as u8, cus: cus as u16 }
    }

    pub fn is_rejected(&self) -> bool {
        number(&self.json["status"]) != 0
    }

    pub fn address(&self, role: &str) -> u64 {
        number(&list(&self.json["buffers"]).iter().find(|it| it["role"] == role).unwrap()["address"])
    }

    /// Asserts that `write` gives the words and the packet of this name.
    #[track_caller]
    pub fn assert_packet(&self, name: &str, write: impl FnOnce(&mut Commands)) {
        let (expected, mut words) = (&self.json["packets"][name], vec![0; 1 << 17]);
        let mut commands = Commands::new(self.gpu().target.generation(), &mut words);
        write(&mut commands);
        let length = commands.length();
        let packet = Packet::pm4(commands.finish(number(&expected["ib_address"])).unwrap());

        let mut ours = words[..length].iter().map(|word| format!("{word:08x}"));
        for (index, theirs) in list(&expected["pm4"]).iter().map(|it| it.as_str().unwrap()).enumerate() {
            let ours = Vec::from_iter(ours.by_ref().take(theirs.split(' ').count())).join(" ");
            assert_eq!(ours, theirs, "command {index} of {name} in {}", self.name);
        }
        let bytes: String = packet.0.iter().flat_map(|word| word.to_le_bytes()).map(|it| format!("{it:02x}")).collect();
        assert_eq!(bytes, expected["aql"], "the packet of {name} in {}", self.name);
    }
}
