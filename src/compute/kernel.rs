use serde::{Deserialize, Serialize};
use strum::IntoStaticStr;

/// Numbers that are part of the kernels' definitions.
pub mod constants {
    pub const GROUP_CHANNELS: usize = 8;
    pub const NORM_EPSILON: f64 = 1e-5;
    pub const TIME_FEATURES: usize = 32;
    pub const POINT_WAVES: usize = 15;
    pub const POINT_FEATURES: usize = 2 + 2 * POINT_WAVES;
    pub const ADAM_BETAS: [f64; 2] = [0.9, 0.999];
    pub const ADAM_EPSILON: f64 = 1e-8;
    pub const MUON_EPSILON: f64 = 1e-7;
    pub const MUON_POLYNOMIAL: [f64; 3] = [3.4445, -4.7750, 2.0315];
    pub const MUON_ITERATIONS: usize = 5;
    /// Gives the step the size of a typical Adam step, so that one rate serves both (Liu et al., 2025).
    pub const MUON_STEP_SIZE: f64 = 0.2;
    /// The most that guidance by a loss moves a value of x̂₀. At high noise it magnifies the network's errors.
    pub const LARGEST_PULL: f32 = 4.0;
    /// A variance's logit costs `LOGIT_PENALTY`/2 nats times the square of its excess over ±`FREE_LOGIT`.
    /// An untrained mean drives it toward βₜ, and without this the flat sigmoid would keep it there.
    pub const FREE_LOGIT: f64 = 4.0;
    pub const LOGIT_PENALTY: f64 = 1e-3;
    /// For x ≥ 0 and u = 1/(1 + x/2), erfc(x) = u exp(P(u) − x²) to a relative 1.2e-7. These are P's
    /// coefficients from the highest power down (Press et al., Numerical Recipes).
    pub const ERFC_FIT: [f64; 10] = [
        0.170_872_77,
        -0.822_152_23,
        1.488_515_87,
        -1.135_203_98,
        0.278_868_07,
        -0.186_288_06,
        0.096_784_18,
        0.374_091_96,
        1.000_023_68,
        -1.265_512_23,
    ];
}

/// One item, stored as [y, x, channel]. A point is one pixel with two channels.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Shape {
    pub height: usize,
    pub width: usize,
    pub channels: usize,
}

impl Shape {
    pub const POINT: Self = Self::vector(2);
    /// The limits of the readers and of the image networks follow from this.
    pub const LARGEST_IMAGE: Self = Self { height: 64, width: 64, channels: 3 };
    /// An image's sides are multiples of this, since the U-Net halves them twice.
    pub const SIDE_STEP: usize = 4;

    pub const fn vector(channels: usize) -> Self {
        Self { height: 1, width: 1, channels }
    }

    pub fn pixels(self) -> usize {
        self.height * self.width
    }

    pub fn len(self) -> usize {
        self.pixels() * self.channels
    }

    pub fn is_image(self) -> bool {
        self != Self::POINT
    }
}

impl std::fmt::Display for Shape {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self.channels {
            _ if !self.is_image() => write!(f, "points"),
            1 => write!(f, "{}×{} grey images", self.width, self.height),
            _ => write!(f, "{}×{} colour images", self.width, self.height),
        }
    }
}

/// A convolution of stride 1 that keeps the image's size. Channel counts are multiples of 4.
/// Weights are stored as [tap y, tap x, input, output].
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct ConvShape {
    pub height: usize,
    pub width: usize,
    /// The side of the filter: 1 or 3.
    pub size: usize,
    pub inputs: usize,
    pub outputs: usize,
}

impl ConvShape {
    pub fn pixels(self) -> usize {
        self.height * self.width
    }

    /// The number of values under the filter.
    pub fn patch_len(self) -> usize {
        self.size * self.size * self.inputs
    }

    pub fn weight_len(self) -> usize {
        self.patch_len() * self.outputs
    }

    /// The shape of the convolution that carries gradients back.
    pub fn reversed(self) -> Self {
        Self { inputs: self.outputs, outputs: self.inputs, ..self }
    }
}

/// y = scale · a b, for each of `batch` row-major matrices. Sides are multiples of 4.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
pub struct MatMul {
    pub batch: usize,
    pub rows: usize,
    pub depth: usize,
    pub columns: usize,
    pub transpose_a: bool,
    pub transpose_b: bool,
    pub scale: f64,
}

/// Row-major matrices that lie end to end. Sides are multiples of 8, and a matrix's rank is its shorter one.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Matrices {
    pub count: usize,
    pub len: usize,
    pub largest_len: usize,
    pub largest_rank: usize,
    /// The bits that any of their ranks has, which show what powers of two divide them all.
    pub rank_bits: usize,
    /// The sum of their squared ranks.
    pub squares: usize,
    /// Of making them all orthogonal.
    flop: f64,
}

impl Matrices {
    /// The products of two squares that each takes.
    pub const PRODUCTS: usize = 4 * constants::MUON_ITERATIONS - 2;

    /// Adds one, and returns its row of `shapes`: where it starts, its sides, and the squared ranks before it.
    pub fn push(&mut self, rows: usize, columns: usize) -> [u32; 4] {
        let shape = [self.len, rows, columns, self.squares];
        let rank = rows.min(columns);
        self.count += 1;
        self.len += rows * columns;
        self.largest_len = self.largest_len.max(rows * columns);
        self.largest_rank = self.largest_rank.max(rank);
        self.rank_bits |= rank;
        self.squares += rank * rank;
        self.flop += 2.0 * rank as f64 * (2 * rows * columns + Self::PRODUCTS * rank * rank) as f64;
        shape.map(|word| word as u32)
    }
}

/// A group norm over `channels` of the `stored` channels of each pixel. The rest are padding, which stays zero.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct NormShape {
    pub pixels: usize,
    pub stored: usize,
    pub channels: usize,
    pub groups: usize,
    pub epsilon: f64,
}

/// `count` of the `stored` channels of each pixel, from number `first` on.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
pub struct ChannelRange {
    pub stored: usize,
    pub first: usize,
    pub count: usize,
}

/// Attention's `heads`, each with `depth` of the `stored` channels of each pixel.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct HeadShape {
    pub pixels: usize,
    pub stored: usize,
    pub heads: usize,
    pub depth: usize,
}

impl HeadShape {
    /// An item as a matrix for each head, with a row for each pixel. Zeros pad its sides to multiples of 4.
    pub fn split(self) -> Shape {
        Shape { height: self.heads, width: self.pixels.next_multiple_of(4), channels: self.depth.next_multiple_of(4) }
    }
}

/// What an op computes. Each is given as `reads → writes`, with optional operands in brackets.
/// `len` counts the values of one item, or all values where there is no batch.
#[derive(Clone, Copy, Debug, PartialEq, IntoStaticStr)]
#[cfg_attr(test, derive(strum::VariantNames))]
#[strum(serialize_all = "snake_case")]
pub enum Kernel {
    /// `slots, [data_labels] → picks, times, [labels]`, where each of the equally likely slots holds a t.
    DrawBatch,
    /// `data, picks, times, rows → clean, noise, noisy`
    Noising { len: usize, bytes: bool },
    /// `output, clean, noise, times, rows → d_output, total` (the weighted and the plain mean squared error)
    Loss { len: usize },

    /// `output, [logits], clean, noise, times, rows → terms, [d_logits]`: each item's [`super::Term`]s, and the
    /// gradient of their nats with the mean held fixed. With `pixels`, t = 1 takes the discrete decoder.
    BoundTerms { len: usize, pixels: bool },
    /// `time_table, [times], [x, frequencies] → y`
    Features,
    /// `features, dy, frequencies → dx`, for points.
    FeaturesBackward,
    /// `labels → y`
    OneHot { len: usize },
    /// `x, weight, [bias] → epilogue`
    Conv(ConvShape),
    /// `dy, weight → epilogue`
    ConvInputGradient(ConvShape),
    /// `x, dy → d_weight, [d_bias]`
    ConvWeightGradient(ConvShape),
    /// Both of those, fused.
    ConvBackward(ConvShape),
    /// `x → scale, epilogue`
    GroupNorm(Shape),
    /// `dy, normalised, scale → epilogue`
    GroupNormBackward(Shape),
    /// `x, modulation → epilogue`
    Modulate(Shape),
    /// `x, dy, modulation → dx, d_modulation`
    ModulateBackward(Shape),
    /// `x → epilogue`
    Pointwise { len: usize },
    /// `x → y`, from this shape to half its sides and four times its channels.
    Fold(Shape),
    /// `x → y`, back to this shape.
    Unfold(Shape),
    /// `x → y`
    Resize { old: usize, new: usize },

    /// `time_table, [times] → y`: each item's row of the table.
    TimeFeatures { len: usize },
    /// `x → moments`: each group's mean and 1/deviation.
    Moments(NormShape),
    /// `x, moments, weight, bias → epilogue`
    Normalise(NormShape),
    /// `x, dy, moments → sums`: each item's part of the weight's gradient, and then of the bias's.
    NormSums(NormShape),
    /// `x, dy, moments, sums, weight → epilogue`
    NormInputGradient(NormShape),
    /// `sums → d_weight, d_bias`
    NormWeightGradient { stored: usize },
    /// `x, bias → epilogue`, with a bias for each item and channel.
    Shift(Shape),
    /// `x → y`, for each item and channel.
    SumPixels(Shape),
    /// `a, [b] → y`: some channels of each, and then zeros up to `stored`.
    JoinChannels { pixels: usize, a: ChannelRange, b: ChannelRange, stored: usize },
    /// `x → y`, down to this shape: one pixel on the diagonal of each 2×2, or else the sum of the four.
    Halve { shape: Shape, corner: Option<usize> },
    /// `x → y`, up from this shape: each pixel goes to that corner among zeros, or else to all four.
    Double { shape: Shape, corner: Option<usize> },
    /// `x → y`, to [`HeadShape::split`].
    SplitHeads(HeadShape),
    /// `x → y`, back from that.
    MergeHeads(HeadShape),
    /// `a, b → y`, with `batch` matrices for each item.
    ItemMatMul(MatMul),
    /// `x → y`, for an item's `rows`, each with `len` values and padding up to a multiple of 4.
    Softmax { rows: usize, len: usize },
    /// `softmax, dy → dx`
    SoftmaxBackward { rows: usize, len: usize },

    /// `x → total`
    SumSquares { len: usize },
    /// `loss, gradient_squares → verdict, log`
    Supervise,
    /// `gradient, verdict → first, y`
    Momentum { len: usize },
    /// `x, shapes → y`: Muon's step for each matrix of its momentum.
    Orthogonalise(Matrices),
    /// `gradient, verdict, [direction] → weights, average, first, second, undo`
    Update { len: usize, orthogonal: usize },

    /// `→ y`
    Noise { len: usize },
    /// `output, [unconditional], [logits], z, [known, mask | direct, through] → x, estimate`
    ChainStep { len: usize },
    /// `x, data, [labels, data_labels], earlier → y, softmax`: takes `count` more data items into the average y.
    /// `earlier` and `softmax` hold each item's least distance and total weight, before and after. They start as zeros.
    ExactPoints { count: usize },
    /// `x, data, [labels, data_labels] → y`
    Distances { count: usize, len: usize },
    /// `distances, data, earlier → y, softmax`, as for `ExactPoints`.
    Blend { count: usize, len: usize },
}

impl Kernel {
    pub fn name(&self) -> &'static str {
        self.into()
    }

    /// Whether the result r passes through `[gate], [addend] → [y], [activated]`:
    /// y = r · SiLU′(gate) + addend, and activated = SiLU(y).
    pub fn has_epilogue(&self) -> bool {
        matches!(
            self,
            Self::Conv(_)
                | Self::ConvInputGradient(_)
                | Self::ConvBackward(_)
                | Self::GroupNorm(_)
                | Self::GroupNormBackward(_)
                | Self::Modulate(_)
                | Self::Normalise(_)
                | Self::NormInputGradient(_)
                | Self::Shift(_)
                | Self::Pointwise { .. }
        )
    }

    /// Floating-point operations in its matrix products and distances, for a batch of `items`.
    pub fn flop(&self, items: usize) -> f64 {
        let product = |factors: &[usize]| 2.0 * factors.iter().map(|&n| n as f64).product::<f64>();
        match *self {
            Self::Conv(conv) | Self::ConvInputGradient(conv) | Self::ConvWeightGradient(conv) => {
                product(&[items, conv.pixels(), conv.weight_len()])
            }
            Self::ConvBackward(conv) => product(&[2, items, conv.pixels(), conv.weight_len()]),
            Self::Orthogonalise(matrices) => matrices.flop,
            Self::ItemMatMul(m) => product(&[items, m.batch, m.rows, m.depth, m.columns]),
            Self::ExactPoints { count } => product(&[items, count, 32]),
            Self::Distances { count, len } | Self::Blend { count, len } => product(&[items, count, len]),
            _ => 0.0,
        }
    }
}
