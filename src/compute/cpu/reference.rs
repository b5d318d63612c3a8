//! The hot ops as their definitions, in f64.

use super::layers::sum_rows;
use super::{Arithmetic, Epilogue, Real};
use crate::compute::{ConvShape, MatMul};

pub struct Reference;

impl Real for f64 {
    fn of(value: impl Into<f64>) -> Self {
        value.into()
    }

    fn bounded_exp(self) -> Self {
        self.exp()
    }
}

/// Calls `term(output index, input index, weight index)` for every product in a convolution.
fn for_each_term(conv: ConvShape, pixels: usize, mut term: impl FnMut(usize, usize, usize)) {
    let edge = conv.size / 2;
    for pixel in 0..pixels {
        let y = pixel / conv.width % conv.height;
        let x = pixel % conv.width;
        for tap in 0..conv.size * conv.size {
            let from_y = (y + tap / conv.size).wrapping_sub(edge);
            let from_x = (x + tap % conv.size).wrapping_sub(edge);
            if from_y >= conv.height || from_x >= conv.width {
                continue;
            }
            let source = pixel - y * conv.width - x + from_y * conv.width + from_x;
            for input in 0..conv.inputs {
                for output in 0..conv.outputs {
                    let weight = (tap * conv.inputs + input) * conv.outputs + output;
                    term(pixel * conv.outputs + output, source * conv.inputs + input, weight);
                }
            }
        }
    }
}

impl Arithmetic for Reference {
    type Real = f64;

    fn conv(conv: ConvShape, x: &[f64], weight: &[f64], bias: Option<&[f64]>, out: Epilogue<f64>) {
        out.finish(|y| {
            for (i, value) in y.iter_mut().enumerate() {
                *value = bias.map_or(0.0, |bias| bias[i % conv.outputs]);
            }
            for_each_term(conv, x.len() / conv.inputs, |to, from, w| y[to] += x[from] * weight[w]);
        });
    }

    fn weight_gradient(conv: ConvShape, x: &[f64], dy: &[f64], d_weight: &mut [f64], d_bias: Option<&mut [f64]>) {
        d_bias.into_iter().for_each(|d_bias| sum_rows(dy, d_bias));
        d_weight.fill(0.0);
        for_each_term(conv, x.len() / conv.inputs, |to, from, w| d_weight[w] += x[from] * dy[to]);
    }

    fn product(m: &MatMul, a: &[f64], b: &[f64], y: &mut [f64]) {
        let a = |i: usize, k: usize| if m.transpose_a { a[k * m.rows + i] } else { a[i * m.depth + k] };
        let b = |k: usize, j: usize| if m.transpose_b { b[j * m.depth + k] } else { b[k * m.columns + j] };
        for (at, value) in y.iter_mut().enumerate() {
            *value = (0..m.depth).map(|k| a(at / m.columns, k) * b(k, at % m.columns)).sum();
        }
    }
}
