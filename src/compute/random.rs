//! Counter-based random numbers. Mirrored in `shaders/include/random.wgsl`, and part of the
//! checkpoint format: the same seed must give the same run in every release.

use std::convert::Infallible;
use std::f64::consts::TAU;

use rand::TryRng;

/// What random numbers are for. Each purpose has its own streams.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Purpose {
    Weights = 0,
    Data = 1,
    Batch = 2,
    TrainingNoise = 3,
    /// x_T.
    Start = 4,
    /// z of a reverse step.
    Reverse = 5,
    /// ε of the forward process.
    Forward = 6,
    /// The noise of reflow's pairs, and which of them a batch takes.
    Pairs = 7,
}

/// 2³² pairs of random words, in any order.
#[derive(Clone, Copy, Debug)]
pub struct Stream {
    pub seed: u32,
    pub purpose: u32,
    pub counter: u32,
}

impl Stream {
    pub fn new(seed: u32, purpose: Purpose, counter: u32) -> Self {
        Self { seed, purpose: purpose as u32, counter }
    }

    /// Threefry-2x32 with 20 rounds (Salmon et al., 2011).
    pub fn bits(self, index: u32) -> [u32; 2] {
        let key = [self.seed, self.purpose, self.seed ^ self.purpose ^ 0x1BD1_1BDA];
        let mut a = self.counter.wrapping_add(key[0]);
        let mut b = index.wrapping_add(key[1]);
        for round in 1..=5 {
            for turn in if round % 2 == 1 { [13, 15, 26, 6] } else { [17, 29, 16, 24] } {
                a = a.wrapping_add(b);
                b = b.rotate_left(turn) ^ a;
            }
            a = a.wrapping_add(key[round % 3]);
            b = b.wrapping_add(key[(round + 1) % 3]).wrapping_add(round as u32);
        }
        [a, b]
    }

    /// Exact in f32, and never 0 or 1.
    pub fn uniform_pair(self, index: u32) -> [f64; 2] {
        self.bits(index).map(|bits| (f64::from(bits >> 9) + 0.5) / f64::from(1 << 23))
    }

    pub fn normal_pair(self, index: u32) -> [f64; 2] {
        let [u, v] = self.uniform_pair(index);
        let (sin, cos) = (TAU * (v - 0.5)).sin_cos();
        [cos, sin].map(|wave| (-2.0 * u.ln()).sqrt() * wave)
    }

    /// The stream read from its start, as a generator for `rand`.
    pub fn in_order(self) -> Sequence {
        Sequence { stream: self, used: 0 }
    }
}

pub struct Sequence {
    stream: Stream,
    used: u32,
}

impl Sequence {
    fn next_index(&mut self) -> u32 {
        self.used += 1;
        self.used - 1
    }

    pub fn normal_pair(&mut self) -> [f64; 2] {
        let index = self.next_index();
        self.stream.normal_pair(index)
    }
}

impl TryRng for Sequence {
    type Error = Infallible;

    fn try_next_u32(&mut self) -> Result<u32, Infallible> {
        self.try_next_u64().map(|bits| bits as u32)
    }

    fn try_next_u64(&mut self) -> Result<u64, Infallible> {
        let index = self.next_index();
        let [low, high] = self.stream.bits(index);
        Ok(u64::from(high) << 32 | u64::from(low))
    }

    fn try_fill_bytes(&mut self, bytes: &mut [u8]) -> Result<(), Infallible> {
        rand::rand_core::utils::fill_bytes_via_next_word(bytes, || self.try_next_u64())
    }
}
