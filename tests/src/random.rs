//! Random programs, and traces of waves that run them, with the paths that those waves took.

use crate::assembly::pc;
use crate::{Assembly, BASE, ENTRY, Writer, launched};
use fastrand::Rng;
use std::collections::VecDeque;
use wavetap_core::Generation;
use wavetap_core::sqtt::token::gfx9::issue::INSTRUCTION;
use wavetap_core::sqtt::token::rdna;
use wavetap_core::sqtt::{Category, Header, Place};

/// How much to make.
#[derive(Clone, Copy, Debug)]
pub struct Size {
    /// The instructions in the program.
    pub lines: usize,
    /// The waves that run it.
    pub waves: usize,
    /// About how many instructions each wave executes.
    pub length: usize,
}

pub struct Sample {
    pub code: Assembly,
    pub trace: Vec<u8>,
    /// For each wave in the order of their starts, the line of each instruction (-1 for a trap), and its issue time
    /// where the trace fixes one.
    pub paths: Vec<Vec<(i64, Option<i64>)>>,
}

#[derive(Clone, Copy)]
enum Statement {
    Plain(Category, &'static str),
    Silent,
    Barrier,
    Branch(usize),
    Jump,
    End,
}

const PLAIN: [(Category, &str); 12] = [
    (Category::Valu, "v_fmac_f32_e32 v0, v1, v2"),
    (Category::Valu, "v_mov_b32_e32 v0, 0"),
    (Category::Valu, "v_add_f32_e32 v0, v0, v1"),
    (Category::Valu, "v_mul_f32_e32 v0, v0, v1"),
    (Category::Salu, "s_add_i32 s0, s0, 1"),
    (Category::Smem, "s_load_dword s0, s[0:1], 0x0"),
    (Category::Vmem, "global_load_dword v0, v[0:1], off"),
    (Category::Vmem, "buffer_store_dword v0, off, s[0:3], 0"),
    (Category::Flat, "flat_load_dword v0, v[0:1]"),
    (Category::Lds, "ds_read_b32 v0, v1"),
    (Category::Immediate, "s_waitcnt vmcnt(0)"),
    (Category::Immediate, "s_nop 0"),
];

/// gfx9's code for the replay of a vector memory read, and RDNA's for arriving at a barrier.
const REPLAY: u8 = 21;
const BARRIER: u8 = 19;
/// gfx1250's codes for the two halves of a scaled matrix instruction.
const SCALE: u8 = 183;
const MATRIX: u8 = 178;

fn program(generation: Generation, lines: usize, rng: &mut Rng) -> Vec<Statement> {
    let mut statement = |line: usize| match rng.u8(..40) {
        0..3 if line > 0 && generation >= Generation::Gfx11 => Statement::Silent,
        3..6 => Statement::Branch(rng.usize(line.saturating_sub(200)..lines.min(line + 200))),
        6 => Statement::Jump,
        7 => Statement::Barrier,
        _ => rng.choice(PLAIN).map(|(category, text)| Statement::Plain(category, text)).unwrap(),
    };
    (0..lines).map(&mut statement).chain([Statement::Jump, Statement::End]).collect()
}

fn text(generation: Generation, line: usize, statement: Statement) -> String {
    match statement {
        Statement::Plain(_, text) => text.into(),
        Statement::Silent => "s_delay_alu instid0(VALU_DEP_1)".into(),
        Statement::Barrier if generation >= Generation::Gfx12 => "s_barrier_wait -1".into(),
        Statement::Barrier => "s_barrier".into(),
        Statement::Branch(target) => format!("s_cbranch_scc1 {}", target.wrapping_sub(line + 1) as u16),
        Statement::Jump => "s_setpc_b64 s[30:31]".into(),
        Statement::End => "s_endpgm".into(),
    }
}

struct Wave {
    place: Place,
    path: usize,
    line: usize,
    steps_left: usize,
    /// Jump targets that the trace has yet to give.
    late: VecDeque<usize>,
    /// Whether its last instruction is a trap, which another may not follow.
    has_just_trapped: bool,
}

struct Run {
    generation: Generation,
    program: Vec<Statement>,
    encoder: Writer,
    paths: Vec<Vec<(i64, Option<i64>)>>,
    rng: Rng,
    owes_marker: bool,
}

/// A program with branches, jumps and barriers, run with stalls, late jump targets, traps, context switches, replays
/// and rewinds.
pub fn sample(generation: Generation, size: Size, seed: u64) -> Sample {
    make(generation, size, seed, false)
}

/// The same, with the code object announced only when its first wave ends.
pub fn sample_with_late_marker(generation: Generation, size: Size, seed: u64) -> Sample {
    make(generation, size, seed, true)
}

fn make(generation: Generation, size: Size, seed: u64, is_announced_late: bool) -> Sample {
    let mut rng = Rng::with_seed(seed);
    let program = program(generation, size.lines, &mut rng);
    let mut encoder = if is_announced_late {
        Writer::new(Header::new(generation), Vec::new())
    } else {
        launched(Header::new(generation))
    };
    if is_announced_late {
        encoder.enable_markers().dispatch(BASE + ENTRY);
    }
    let mut run = Run { generation, program, encoder, paths: Vec::new(), rng, owes_marker: is_announced_late };
    let simds = if generation == Generation::Gfx9 { 4 } else { 1 };
    let mut free: Vec<_> = (0..8).map(|slot| Place { cu: 0, simd: slot % simds, slot }).collect();
    let mut waves = Vec::new();
    while run.paths.len() < size.waves || !waves.is_empty() {
        run.pause();
        if run.paths.len() < size.waves
            && let Some(place) = free.pop()
        {
            if generation == Generation::Gfx1250 && run.rng.bool() {
                run.encoder.rdna(rdna::Kind::Misc, run.rng.u64(..64) << rdna::cluster::IS_FIRST.shift);
            }
            run.encoder.start(place);
            waves.push(Wave {
                place,
                path: run.paths.len(),
                line: 0,
                steps_left: size.length,
                late: VecDeque::new(),
                has_just_trapped: true,
            });
            run.paths.push(Vec::new());
        } else if run.rng.u16(..2000) == 0 && waves.iter().all(|wave| !wave.has_just_trapped) {
            run.switch_contexts(&mut waves);
        } else {
            let turn = run.rng.usize(..waves.len());
            if !run.step(&mut waves[turn]) {
                free.push(waves.swap_remove(turn).place);
            }
        }
    }
    let lines = run.program.iter().enumerate().map(|(line, &it)| (pc(line), (4, text(generation, line, it))));
    Sample { code: Assembly(lines.collect()), trace: run.encoder.finish(), paths: run.paths }
}

impl Run {
    fn pause(&mut self) {
        let ticks = if self.rng.u8(..) == 0 { self.rng.i64(..3000).max(2) } else { self.rng.i64(2..4) };
        let now = self.encoder.now().0;
        self.encoder.at((now / 4 + ticks) * 4);
    }

    fn give_targets(&mut self, wave: &mut Wave) {
        wave.late.drain(..).for_each(|line| _ = self.encoder.target(wave.place, BASE + pc(line).address));
    }

    fn resume(&mut self, wave: &mut Wave) {
        self.pause();
        self.encoder.resume(wave.place, BASE + pc(wave.line).address);
        self.paths[wave.path].push((-1, None));
        wave.has_just_trapped = true;
    }

    fn switch_contexts(&mut self, waves: &mut [Wave]) {
        waves.iter_mut().for_each(|wave| self.give_targets(wave));
        // An address that a jump gave would otherwise be the switch's.
        if waves.iter().any(|wave| self.has_just_jumped(wave)) {
            return;
        }
        self.encoder.request_save();
        waves.iter().for_each(|wave| _ = self.encoder.save(wave.place));
        self.pause();
        waves.iter().for_each(|wave| _ = self.encoder.restore(wave.place));
        waves.iter_mut().for_each(|wave| self.resume(wave));
    }

    fn has_just_jumped(&self, wave: &Wave) -> bool {
        self.paths[wave.path]
            .last()
            .is_some_and(|&(line, _)| line >= 0 && matches!(self.program[line as usize], Statement::Jump))
    }

    /// Runs a wave's next instruction. Returns false when the wave has ended.
    fn step(&mut self, wave: &mut Wave) -> bool {
        let (place, is_gfx9) = (wave.place, self.generation == Generation::Gfx9);
        if self.rng.u8(..3) == 0 {
            self.give_targets(wave);
        }
        if self.rng.u8(..200) == 0 && !wave.has_just_trapped && !self.has_just_jumped(wave) {
            self.give_targets(wave);
            self.encoder.trap(place);
            self.resume(wave);
            return true;
        }
        if is_gfx9 && self.rng.u8(..100) == 0 {
            self.encoder.attempt(place, INSTRUCTION).operation(place, REPLAY);
            return true;
        }
        while matches!(self.program[wave.line], Statement::Silent) {
            wave.line += 1;
        }
        let (line, statement) = (wave.line, self.program[wave.line]);
        (wave.line, wave.steps_left, wave.has_just_trapped) = (line + 1, wave.steps_left.saturating_sub(1), false);
        let is_timed = matches!(statement, Statement::Plain(category, _) if category != Category::Immediate);
        if is_timed && self.rng.u8(..5) == 0 {
            self.encoder.stall(place);
            self.pause();
        }
        // A replay makes a load's stall longer after the fact.
        let is_timed = is_timed && !(is_gfx9 && matches!(statement, Statement::Plain(Category::Vmem, _)));
        let is_odd = self.generation == Generation::Gfx1250 && self.rng.u8(..8) == 0;
        let is_rewound =
            is_odd && matches!(statement, Statement::Plain(Category::Vmem | Category::Lds | Category::Smem, _));
        let (is_scaled, is_timed) = (is_odd, is_timed && !is_rewound);
        self.paths[wave.path].push((line as i64, is_timed.then_some(self.encoder.now().0)));
        match statement {
            Statement::Plain(category, _) if is_rewound => {
                self.encoder.issue(place, category);
                (0..self.rng.u8(..3)).for_each(|_| _ = self.encoder.after(2).issue(place, Category::Immediate));
                self.encoder.after(4).rewind(place).after(1).stall(place).after(20).issue(place, category).stall(place);
            }
            Statement::Plain(Category::Valu, _) if is_scaled => {
                _ = self.encoder.operation(place, SCALE).after(1).operation(place, MATRIX)
            }
            Statement::Plain(category, _) => _ = self.encoder.issue(place, category),
            Statement::Silent => unreachable!(),
            Statement::Barrier if is_gfx9 => {
                self.encoder.issue(place, Category::Message).after(8).issue(place, Category::Immediate);
                self.paths[wave.path].push((line as i64, None));
            }
            Statement::Barrier => _ = self.encoder.operation(place, BARRIER),
            Statement::Branch(target) => {
                let is_taken = self.rng.bool() && (wave.steps_left > 0 || target > line);
                self.encoder.issue(place, if is_taken { Category::Jump } else { Category::Next });
                wave.line = if is_taken { target } else { wave.line };
            }
            Statement::Jump => {
                wave.line =
                    if wave.steps_left > 0 { self.rng.usize(..self.program.len() - 1) } else { self.program.len() - 1 };
                self.encoder.jump(place);
                wave.late.push_back(wave.line);
            }
            Statement::End => {
                self.give_targets(wave);
                if std::mem::take(&mut self.owes_marker) {
                    self.encoder.load(1, BASE, 1 << 28, true);
                }
                if is_gfx9 {
                    self.encoder.issue(place, Category::Immediate);
                }
                self.encoder.end(place);
                return false;
            }
        }
        true
    }
}
