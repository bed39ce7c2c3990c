//! What holds for every trace.

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::RngSeed;
use wavetap_analysis::capture::TraceFile;
use wavetap_analysis::{Profile, demo};
use wavetap_core::sqtt::Header;
use wavetap_core::sqtt::token::{Token, TokenSink, Tokenizer, gfx9};
use wavetap_core::sqtt::{Cause, Loss, Record, RecordSink};
use wavetap_core::{Cycles, FromZeros, Generation};
use wavetap_tests::random::{Sample, Size, sample};
use wavetap_tests::{Assembly, Recording, Writer, c_client, captures, traces_in};

fn samples() -> impl Strategy<Value = (Generation, Size, u64)> {
    let size = (1..300usize, 1..12usize, 1..700usize).prop_map(|(lines, waves, length)| Size { lines, waves, length });
    (select(&Generation::ALL), size, any::<u64>())
}

/// The trace in pieces whose sizes go round `sizes`.
fn split<'a>(mut trace: &'a [u8], sizes: &'a [usize]) -> impl Iterator<Item = &'a [u8]> {
    sizes
        .iter()
        .cycle()
        .map_while(move |&size| trace.split_off(..size.min(trace.len())).filter(|piece| !piece.is_empty()))
}

#[derive(Default)]
struct Tokens(Vec<Token>);

impl RecordSink for Tokens {
    fn record(&mut self, _: Record) {}
}

impl TokenSink for Tokens {
    fn tokens(&mut self, tokens: &[Token]) {
        self.0.extend(tokens);
    }
}

/// The tokens after `time` that begin on a whole byte.
fn token_starts(trace: &[u8], time: Cycles) -> Vec<Token> {
    let (mut tokenizer, mut tokens) = (Tokenizer::new_zeroed(), Tokens::default());
    tokenizer.feed(trace, &mut tokens).and(tokenizer.finish(&mut tokens)).unwrap();
    tokens.0.retain(|token| {
        token.time >= time && trace[token.offset as usize..].starts_with(&token.bits.to_le_bytes()[..2])
    });
    tokens.0
}

/// The token that says that others were dropped.
fn lost_tokens(generation: Generation) -> Vec<u8> {
    let mut writer = Writer::new(Header::new(generation), Vec::new());
    writer.lose_tokens();
    writer.finish()[8..][..if generation == Generation::Gfx9 { 2 } else { 8 }].to_vec()
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 400, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn decoding_gives_back_each_waves_path_and_times((generation, size, seed) in samples()) {
        let Sample { code, trace, paths } = sample(generation, size, seed);
        let got = Recording::of(&trace, &code);
        prop_assert_eq!((got.losses(), got.waves.len()), (vec![], paths.len()));
        for (wave, path) in got.waves.iter().zip(paths) {
            prop_assert_eq!(wave.lines(), Vec::from_iter(path.iter().map(|step| step.0)));
            for ((_, instruction), (_, issued)) in wave.instructions.iter().zip(path) {
                prop_assert!(issued.is_none_or(|issued| issued == (instruction.time + instruction.stall).0), "{instruction:?} {issued:?}");
            }
            prop_assert!(wave.instructions.is_sorted_by_key(|(_, instruction)| instruction.time));
        }
    }

    #[test]
    fn splitting_a_trace_anywhere_changes_no_record(
        (generation, size, seed) in samples(),
        sizes in vec(prop_oneof![1..10usize, 1..3000usize], 1..6),
        damage in prop_oneof![Just(vec![]), vec(any::<(Index, u8)>(), 1..40)],
        padding in any::<(Index, u8)>(),
    ) {
        let Sample { code, mut trace, .. } = sample(generation, size, seed);
        if !damage.is_empty() {
            damage.into_iter().for_each(|(at, byte)| *at.get_mut(&mut trace) = byte);
            let at = padding.0.index(trace.len());
            trace.splice(at..at, vec![0; 9 * usize::from(padding.1)]);
        }
        prop_assert!(Recording::of_pieces(split(&trace, &sizes), &code) == Recording::of_pieces([&trace[..]], &code));
    }

    #[test]
    fn noise_decodes_alike_in_any_pieces(generation in select(&Generation::ALL), noise in vec(any::<u8>(), 0..6000), size in 1..1500usize) {
        let (trace, code) = ([&Header::new(generation).word().to_le_bytes()[..], &noise].concat(), Assembly::default());
        prop_assert!(Recording::of_pieces(trace.chunks(size), &code) == Recording::of_pieces([&trace[..]], &code));
    }

    /// Row 8 of the field failures. The span is whole tokens, as when the GPU drops them.
    #[test]
    fn after_a_lost_span_slots_are_not_overfull_and_later_waves_are_followed(
        (generation, size, seed) in samples(),
        span in any::<[Index; 2]>(),
    ) {
        let Sample { code, mut trace, .. } = sample(generation, Size { waves: 30, length: size.length / 8, ..size }, seed);
        let whole = Recording::of(&trace, &code);
        let starts = token_starts(&trace, whole.waves[0].wave.begin);
        let [from, to] = span.map(|it| *it.get(&starts));
        let later = whole.waves.iter().filter(|it| it.wave.begin > from.time.max(to.time));
        let later = Vec::from_iter(later.map(|it| it.lines()));
        let notice = &lost_tokens(generation)[..];
        trace.splice(from.offset.min(to.offset) as usize..from.offset.max(to.offset) as usize, notice.iter().copied());

        let got = Recording::of(&trace, &code);
        let is_told = |it: &Record| matches!(it, Record::Loss(Loss { cause: Cause::Dropped, offset: Some(_), .. }));
prop_assert!(got.records.iter().any(is_told));
        let mut capture = demo::capture();
        capture.dispatches[0].traces = vec![TraceFile::in_memory("trace".into(), 0, trace)];
        let residency = &Profile::new(&capture, &|_| {}).unwrap().dispatches[0].traces[0].totals.residency.clone();
        prop_assert!(residency.peak <= 8 && residency.running <= 8, "{residency:?}");
        let found = Vec::from_iter(got.waves.iter().map(|it| it.lines()));
        // gfx1250's vector tokens name their waves by what came before, which the span has taken away.
        prop_assert!(found.ends_with(&later) || generation == Generation::Gfx1250 && found.len() >= later.len());
    }

    /// The listing takes one token at a time, and the decoder whole blocks.
    #[test]
    fn gfx9s_two_scanners_agree(noise in vec(any::<u8>(), 0..6000)) {
        let scan = |every_token| {
            let (mut tokenizer, mut tokens) = (Tokenizer::new_zeroed(), Tokens::default());
            tokenizer.every_token = every_token;
            tokenizer.feed(&[&Header::new(Generation::Gfx9).word().to_le_bytes()[..], &noise].concat(), &mut tokens).unwrap();
            tokenizer.finish(&mut tokens).unwrap();
            tokens.0
        };
        let mut listed = scan(true);
        listed.retain(|token| match gfx9::Kind::of(token.bits) {
            gfx9::Kind::Misc => gfx9::misc::TYPE.get(token.bits) > gfx9::misc::TIME_RESET,
            kind => kind != gfx9::Kind::Time,
        });
        prop_assert_eq!(scan(false), listed);
    }

    #[test]
    fn c_gets_the_same_instructions_as_rust((generation, size, seed) in samples()) {
        let Sample { code, trace, .. } = sample(generation, size, seed);
        let (rust, c) = (Recording::of(&trace, &code), c_client::dump(c_client::PARSE, &[&trace], &code));
        prop_assert_eq!(rust.waves.len(), c.waves.len());
        for (rust, (_, c, _)) in rust.waves.iter().zip(&c.waves) {
            let rust = rust.instructions.iter().map(|(pc, it)| (pc.address, it.time.0, it.duration.0, it.stall.0 << 8 | it.category as i64));
            prop_assert!(rust.eq(c.iter().map(|it| (it.pc.address, it.time, it.duration.into(), it.category_and_stall.into()))));
        }
    }
}

#[test]
#[ignore = "needs the real captures"]
fn splitting_a_real_trace_changes_no_record() {
    for folder in captures() {
        let code = Assembly::of_capture(&folder);
        for file in traces_in(&folder) {
            let trace = std::fs::read(&file).unwrap();
            let trace = &trace[..trace.len().min(3 << 20)];
            let pieces = Recording::of_pieces(split(trace, &[1, 1057, 31, 4099, 528]), &code);
            assert!(pieces == Recording::of_pieces([trace], &code), "{}", file.display());
        }
    }
}
