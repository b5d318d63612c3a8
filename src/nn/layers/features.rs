//! Sines and cosines of what a network is shown.

use super::NO_BACKWARD_PASS;
use crate::compute::constants::{POINT_FEATURES, POINT_WAVES, TIME_FEATURES};
use crate::compute::{Kernel, Op, Operand, Shape};
use crate::nn::parameters::{Init, Parameter};
use crate::nn::{Conditions, Graph, LayerKind, ParameterId, Parameters, Tensor};

static FEATURES: LayerKind = LayerKind {
    name: "features",
    forward: r"y = (\sin\omega_j t,\ \cos\omega_j t)\text{, and for a point also }(x,\ \sin f_j\cdot x,\ \cos f_j\cdot x)",
    backward: NO_BACKWARD_PASS,
};

fn of_time(given: Conditions) -> Op {
    Op::new(Kernel::Features).reads(Operand::TimeTable, given.time_table).reads(Operand::Times, given.times)
}

pub fn time_features(g: &mut Graph, given: Conditions) -> Tensor {
    let y = g.emit(of_time(given), Shape::vector(TIME_FEATURES));
    g.layer(&FEATURES, y, |_, _| ())
}

static POSITIONAL: LayerKind = LayerKind {
    name: "features",
    forward: r"y = \text{the sines and cosines of }\omega_j (t-1)",
    backward: NO_BACKWARD_PASS,
};

/// From a table whose rows have `len` values.
pub fn positional_features(g: &mut Graph, given: Conditions, len: usize) -> Tensor {
    let y = g.emit(Op { kernel: Kernel::TimeFeatures { len }, ..of_time(given) }, Shape::vector(len));
    g.layer(&POSITIONAL, y, |_, _| ())
}

/// Those of a point and of t together.
pub struct PointFeatures {
    /// Random and fixed: they get no gradient.
    frequencies: ParameterId,
}

impl PointFeatures {
    pub const LEN: usize = POINT_FEATURES + TIME_FEATURES;

    pub fn new(parameters: &mut Parameters) -> Self {
        let frequencies = parameters.add(Parameter {
            name: "frequencies".into(),
            shape: vec![2, POINT_WAVES],
            strides: vec![POINT_WAVES, 1],
            stored: [2, POINT_WAVES],
            init: Init::Normal { deviation: 4.0 },
            hidden: false,
        });
        Self { frequencies }
    }

    pub fn forward(&self, g: &mut Graph, x: Tensor, given: Conditions) -> Tensor {
        let frequencies = g.weight(self.frequencies);
        let y = g.emit(
            of_time(given).reads(Operand::X, x.view).reads(Operand::Frequencies, frequencies),
            Shape::vector(Self::LEN),
        );
        g.layer(&FEATURES, y, move |back, dy| {
            let op = Op::new(Kernel::FeaturesBackward)
                .reads(Operand::Features, y.view)
                .reads(Operand::Dy, dy.view)
                .reads(Operand::Frequencies, frequencies);
            back.add_to(x, |g| g.emit_as(Operand::Dx, op, x.shape));
        })
    }
}
