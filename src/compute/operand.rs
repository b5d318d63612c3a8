use strum::{Display, IntoStaticStr};

/// The part that a buffer plays in an op. A kernel's template binds it under this name in snake case.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Display, IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub enum Operand {
    // A layer's input and output, and their gradients.
    X,
    Y,
    Dx,
    Dy,
    A,
    B,

    // A layer's parameters and saved values, and their gradients.
    Weight,
    Bias,
    DWeight,
    DBias,
    Modulation,
    DModulation,
    Normalised,
    Scale,
    Moments,
    Sums,
    Frequencies,
    Features,
    TimeTable,

    // The stages of an epilogue.
    Gate,
    Addend,
    Activated,

    // A training batch.
    Data,
    DataLabels,
    Labels,
    Slots,
    Picks,
    Times,
    Rows,
    Clean,
    Noise,
    Noisy,

    // The loss and the bound.
    Output,
    Logits,
    DOutput,
    DLogits,
    Total,
    Terms,

    // The optimiser's.
    Weights,
    Average,
    Gradient,
    GradientSquares,
    First,
    Second,
    Direction,
    Undo,
    Loss,
    Log,
    Verdict,
    Shapes,

    // A chain's step.
    Unconditional,
    Z,
    Known,
    Mask,
    Direct,
    Through,
    Estimate,

    // The exact denoiser's.
    Distances,
    Earlier,
    Softmax,
}
