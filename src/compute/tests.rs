use super::cpu::Real;
use super::random::{Purpose, Stream};
use super::testing::*;
use super::*;

/// The known answers that come with Random123.
#[test]
fn threefry_gives_its_published_answers() {
    assert_eq!(Stream { seed: 0, purpose: 0, counter: 0 }.bits(0), [0x6b20_0159, 0x99ba_4efe]);
    assert_eq!(Stream { seed: !0, purpose: !0, counter: !0 }.bits(!0), [0x1cb9_96fc, 0xbb00_2be7]);
    assert_eq!(
        Stream { seed: 0x1319_8a2e, purpose: 0x0370_7344, counter: 0x243f_6a88 }.bits(0x85a3_08d3),
        [0xc492_3a9c, 0x483d_f7a0]
    );
}

#[test]
fn noise_is_standard_normal_and_the_same_everywhere() {
    let mut program = Program::new(501);
    let y = program.batch(200);
    program.push(Op::new(Kernel::Noise { len: 200 }).writes(Operand::Y, y));
    let random = RandomUniforms { seed: 7, purpose: Purpose::Reverse as u32, counter: 3, first_item: 1000 };
    let uniforms = Uniforms { random, ..Uniforms::default() };
    assert_matches_reference(&both_executors(), &program, uniforms, 1e-4);

    let values = run(Executor::Cpu.load(&program).unwrap().as_mut(), &program, uniforms, &[y]).remove(0);
    let moment = |power| values.iter().map(|&value| f64::from(value).powi(power)).sum::<f64>() / values.len() as f64;
    for (power, expected, error) in [(1, 0.0, 0.013), (2, 1.0, 0.018), (4, 3.0, 0.13)] {
        assert!((moment(power) - expected).abs() < error, "moment {power} is {}", moment(power));
    }
}

#[test]
fn the_vectorised_exponential_is_accurate() {
    for x in (-6000..=6000).map(|hundredths| hundredths as f32 / 100.0) {
        assert!((f64::from(x.bounded_exp()) / f64::from(x).exp() - 1.0).abs() < 4e-7, "at {x}");
    }
}

#[test]
fn convolutions_match_the_reference_at_odd_sizes() {
    let executors = every_executor();
    // Between them: partial tiles on each axis, a whole image in one tile, a lone pixel, and several splits.
    for (items, [height, width, size, inputs, outputs]) in [
        (3, [5, 3, 3, 12, 20]),
        (19, [5, 19, 3, 4, 8]),
        (2, [1, 1, 3, 8, 4]),
        (41, [3, 5, 1, 36, 12]),
        (1, [1, 1, 1, 64, 96]),
        // Image tiles, and Winograd's: odd sides in chunks of two images, then bands of rows and two blocks of inputs.
        (3, [9, 15, 3, 32, 32]),
        (1, [18, 26, 3, 144, 32]),
    ] {
        let conv = ConvShape { height, width, size, inputs, outputs };
        let mut program = Program::new(items);
        let x_len = items * conv.pixels() * inputs;
        let y_len = items * conv.pixels() * outputs;
        let x = program.random(x_len);
        let gate = program.random(x_len);
        let dy = program.random(y_len);
        let addend = program.random(y_len);
        let weight = program.random(conv.weight_len());
        let bias = program.random(outputs);
        let dx = program.zeros(x_len);
        let y = program.zeros(y_len);
        let activated = program.zeros(y_len);
        let d_weight = program.zeros(conv.weight_len());
        let d_bias = program.zeros(outputs);
        let forward =
            Op::new(Kernel::Conv(conv)).reads(Operand::X, x).reads(Operand::Weight, weight).reads(Operand::Bias, bias);
        program
            .push(forward.reads(Operand::Addend, addend).writes(Operand::Y, y).writes(Operand::Activated, activated));
        program.push(
            Op::new(Kernel::ConvInputGradient(conv))
                .reads(Operand::Dy, dy)
                .reads(Operand::Weight, weight)
                .reads(Operand::Gate, gate)
                .writes(Operand::Y, dx),
        );
        program.push(
            Op::new(Kernel::ConvWeightGradient(conv))
                .reads(Operand::X, x)
                .reads(Operand::Dy, dy)
                .writes(Operand::DWeight, d_weight)
                .writes(Operand::DBias, d_bias),
        );
        assert_matches_reference(&executors, &program, Uniforms::default(), 1e-5);

        program.ops.swap(1, 2);
        let fused = program.fused(&[]);
        assert_eq!(fused.ops[1].kernel, Kernel::ConvBackward(conv));
        assert_matches_reference(&executors, &fused, Uniforms::default(), 1e-5);
    }
}

/// Two layers' gradients in one buffer, whose splits one dispatch can sum.
#[test]
fn splits_are_summed_wherever_a_run_ends() {
    let conv = ConvShape { height: 5, width: 7, size: 3, inputs: 4, outputs: 16 };
    let mut program = Program::new(9);
    let gradients = program.zeros(4 * conv.weight_len());
    for layer in 0..2 {
        let op = Op::new(Kernel::ConvWeightGradient(conv))
            .reads(Operand::X, program.random(9 * conv.pixels() * conv.inputs))
            .reads(Operand::Dy, program.random(9 * conv.pixels() * conv.outputs))
            .writes(Operand::DWeight, gradients.slice(layer * conv.weight_len(), conv.weight_len()));
        program.push(op.writes(Operand::DBias, gradients.slice((3 - layer) * conv.weight_len(), conv.outputs)));
    }
    assert_eq!(gpu::Counts::of(&program, gpu::Tiles::SmallRegister).dispatches, 3);
    for ops in [0..1, 1..2, 0..2] {
        let [expected, actual] = both_executors().map(|executor| {
            let mut loaded = executor.load(&program).unwrap();
            loaded.run(ops.clone());
            futures::executor::block_on(loaded.read(&[gradients])).unwrap().remove(0)
        });
        assert_close(&actual, &expected, 1e-5, format_args!("{ops:?}"));
    }
}

/// With U and V of orthonormal columns, U S Vᵀ must go to U p(S) Vᵀ, where p is the polynomial taken five times.
#[test]
fn orthogonalising_takes_each_singular_value_through_the_polynomial() {
    use std::f64::consts::PI;
    let executors = every_executor();
    let cosine = |len: usize, at: usize, k: usize| {
        (if k == 0 { 1.0 } else { 2.0 } / len as f64).sqrt() * (PI * (at as f64 + 0.5) * k as f64 / len as f64).cos()
    };
    let compose = |[rows, columns]: [usize; 2], values: &[f64]| {
        let entry = |at: usize| -> f64 {
            let term = |(k, value)| value * cosine(rows, at / columns, k) * cosine(columns, at % columns, k);
            values.iter().enumerate().map(term).sum()
        };
        Vec::from_iter((0..rows * columns).map(|at| entry(at) as f32))
    };
    // One workgroup takes each matrix of the first list, and many take each of the second. The third has larger tiles.
    for list in [&[[8, 8], [72, 24], [16, 40], [64, 64]][..], &[[72, 80], [24, 8]], &[[16, 40], [72, 48]]] {
        let mut matrices = Matrices::default();
        let shapes = list.iter().flat_map(|&[rows, columns]| matrices.push(rows, columns)).collect();
        let [mut x, mut expected] = [Vec::new(), Vec::new()];
        for &[rows, columns] in list {
            let values = Vec::from_iter((0..rows.min(columns)).map(|k| 1.0 + k as f64 / 8.0));
            let norm = values.iter().map(|value| value * value).sum::<f64>().sqrt();
            let iterated = |value| (0..5).fold(value, |s: f64, _| 3.4445 * s - 4.775 * s.powi(3) + 2.0315 * s.powi(5));
            let size = 0.2 * (rows.max(columns) as f64).sqrt();
            x.extend(compose([rows, columns], &values));
            expected
                .extend(compose([rows, columns], &Vec::from_iter(values.iter().map(|s| size * iterated(s / norm)))));
        }
        let mut program = Program::new(1);
        let y = program.zeros(x.len());
        let op = Op::new(Kernel::Orthogonalise(matrices))
            .reads(Operand::X, program.buffer(BufferContents::Reals(x.into())))
            .reads(Operand::Shapes, program.buffer(BufferContents::Words(shapes)));
        program.push(op.writes(Operand::Y, y));
        for executor in &executors {
            let actual = run(executor.load(&program).unwrap().as_mut(), &program, Uniforms::default(), &[y]);
            assert_close(&actual[0], &expected, 1e-3, format_args!("{list:?} on {executor}"));
        }
    }
}

#[test]
fn products_in_f16_are_rougher_and_yet_near() {
    let conv = ConvShape { height: 9, width: 10, size: 3, inputs: 64, outputs: 32 };
    let mut program = Program::new(2);
    let y = program.batch(conv.pixels() * conv.outputs);
    let op = Op::new(Kernel::Conv(conv))
        .reads(Operand::X, program.random(2 * conv.pixels() * conv.inputs))
        .reads(Operand::Weight, program.random(conv.weight_len()));
    program.push(op.writes(Operand::Y, y));
    let design = gpu::Design { tiles: gpu::Tiles::ImageTile, half: true };
    let half = Executor::Gpu(gpu().with_designs(&[(conv, design)]), gpu::Tiles::SmallRegister);
    assert!(half.to_string().contains("f16"));
    let [exact, rough] = [Executor::Cpu, half]
        .map(|executor| run(executor.load(&program).unwrap().as_mut(), &program, Uniforms::default(), &[y]).remove(0));
    assert_close(&rough, &exact, 2e-3, "f16");
    assert!(rough.iter().zip(&exact).any(|(rough, exact)| (rough - exact).abs() > 5e-3));
}

#[test]
fn group_norm_survives_a_large_mean() {
    let shape = Shape { height: 9, width: 11, channels: 24 };
    let mut program = Program::new(3);
    let x =
        program.buffer(BufferContents::Reals(normals(0, 3 * shape.len()).iter().map(|value| value + 300.0).collect()));
    let y = program.batch(shape.len());
    let scale = program.batch(3);
    program.push(
        Op::new(Kernel::GroupNorm(shape)).reads(Operand::X, x).writes(Operand::Scale, scale).writes(Operand::Y, y),
    );
    assert_matches_reference(&every_executor(), &program, Uniforms::default(), 1e-4);
}

#[test]
fn a_dispatch_may_need_more_workgroups_than_one_dimension_holds() {
    let mut program = Program::new(65_537);
    let x = program.random(65_537);
    let y = program.batch(64);
    program.push(Op::new(Kernel::Resize { old: 1, new: 64 }).reads(Operand::X, x).writes(Operand::Y, y));
    assert_matches_reference(&both_executors(), &program, Uniforms::default(), 0.0);
}

#[test]
fn fusion_keeps_a_value_that_is_read_again() {
    let mut program = Program::new(2);
    let x = program.random(16);
    let other = program.random(16);
    let first = program.batch(8);
    let second = program.batch(8);
    let third = program.batch(8);
    let last = program.batch(8);
    let pointwise = |x| Op::new(Kernel::Pointwise { len: 8 }).reads(Operand::X, x);
    program.push(pointwise(x).reads(Operand::Gate, other).writes(Operand::Y, first));
    program.push(pointwise(first).reads(Operand::Addend, other).writes(Operand::Y, second));
    program.push(pointwise(second).writes(Operand::Activated, third));
    program.push(pointwise(third).reads(Operand::Addend, first).writes(Operand::Y, last));
    let fused = program.clone().fused(&[last]);
    assert_eq!(fused.ops.len(), 3);
    let result =
        |program: &Program| run(Executor::Cpu.load(program).unwrap().as_mut(), program, Uniforms::default(), &[last]);
    assert_eq!(result(&fused), result(&program));
}

#[test]
fn timestamps_lie_within_the_wait_for_their_pass() {
    let mut program = Program::new(4096);
    let x = program.random(4096);
    let y = program.batch(64);
    program.push(Op::new(Kernel::Resize { old: 1, new: 64 }).reads(Operand::X, x).writes(Operand::Y, y));
    let mut loaded = Executor::Gpu(gpu(), gpu::Tiles::SmallRegister).load(&program).unwrap();
    let start = std::time::Instant::now();
    let seconds = futures::executor::block_on(loaded.run_timed(0..1, 20).expect("the adapter has a clock")).unwrap();
    assert!(seconds > 0.0 && seconds < start.elapsed().as_secs_f64(), "{seconds}");
}
