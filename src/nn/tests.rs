use super::*;
use crate::compute::cpu::{CpuProgram, Reference};
use crate::compute::testing::{assert_close, both_executors, normals};
use crate::compute::{BufferContents, Executor, LoadedProgram as _, Program, Shape, Uniforms};

/// With the loss Σ r · output for a fixed r, compares each tensor's gradient with central
/// differences along a random direction and at single weights, in f64.
fn check_gradients(architecture: Architecture) {
    let network = Network::new(&architecture);
    let shape = architecture.shape;
    let parameters = &network.parameters;
    let mut program = Program::new(3);
    let weights = program.buffer(BufferContents::Reals(parameters.scrambled(0).into()));
    let gradients = program.zeros(weights.len);
    let x = Tensor { view: program.random(3 * shape.len()), shape };
    let r = Tensor { view: program.random(3 * shape.len()), shape };
    let [times, labels] =
        [[1, 417, 1000], [0, 1, 2]].map(|values| Some(program.buffer(BufferContents::Words(values.into()))));
    let given = Conditions {
        time_table: program.buffer(architecture.time_table(&Vec::from_iter((0..=1000).map(f64::from)))),
        times,
        labels,
    };
    let g = &mut Graph::new(&mut program, parameters, weights, Some(gradients));
    let pass = network.forward(g, x, given);
    let output = pass.outputs.output;
    let forward_ops = g.program.ops.len();
    pass.backward(g, Outputs { output: r, logits: None });

    let mut loaded = CpuProgram::<Reference>::new(&program);
    loaded.run(0..program.ops.len());
    let analytic = loaded.values(gradients).to_vec();
    let start = loaded.values(weights).to_vec();
    let r = loaded.values(r.view).to_vec();
    for (id, parameter) in parameters.iter().filter(|(_, parameter)| parameter.name != "frequencies") {
        let positions = parameters.positions(id);
        let everywhere =
            positions.iter().copied().zip(normals(1, positions.len()).into_iter().map(f64::from)).collect();
        for direction in [everywhere, vec![(positions[0], 1.0)], vec![(positions[positions.len() - 1], 1.0)]] {
            let mut loss_at = |distance: f64| {
                let weights = loaded.values(weights);
                weights.copy_from_slice(&start);
                direction.iter().for_each(|&(position, share)| weights[position] += distance * share);
                loaded.run(0..forward_ops);
                loaded.values(output.view).iter().zip(&r).map(|(output, r)| output * r).sum::<f64>()
            };
            let measured = (loss_at(1e-6) - loss_at(-1e-6)) / 2e-6;
            let claimed: f64 = direction.iter().map(|&(position, share)| analytic[position] * share).sum();
            assert!(direction.len() == 1 || claimed.abs() > 1e-5, "{} has no gradient to check", parameter.name);
            assert!(
                (measured - claimed).abs() < 1e-8 + 1e-6 * claimed.abs(),
                "{}: {claimed}, but measured {measured}",
                parameter.name
            );
        }
    }
}

#[test]
fn the_image_networks_gradients_match_finite_differences() {
    check_gradients(Architecture {
        mixer: true,
        ..Architecture::new(Shape { height: 8, width: 12, channels: 3 }, 2, 8)
    });
    check_gradients(Architecture::new(Shape { height: 4, width: 4, channels: 1 }, 0, 16));
}

#[test]
fn the_point_networks_gradients_match_finite_differences() {
    for classes in [0, 2] {
        check_gradients(Architecture::new(Shape::POINT, classes, 24));
    }
}

/// The average after `steps` with a zero gradient, from 0 toward weights of 1.
fn average_after(executor: &Executor, steps: u32) -> Vec<f32> {
    let optimiser = Optimiser {
        log_sigma: Optimiser::edm_log_sigma(),
        kind: OptimiserKind::Adam,
        rate: 0.1,
        warm_up: 0,
        decay_after: 0,
        gradient_limit: 1.0,
        average_decay: 0.999,
        momentum: 0.0,
        times: Default::default(),
        batch: 1,
        stratified: false,
        label_dropout: 0.0,
    };
    let mut program = Program::new(1);
    let inputs = [program.buffer(BufferContents::Reals([1.0; 4].into())), program.zeros(4), program.zeros(2)];
    let views =
        optimiser.record(&mut program, &Default::default(), inputs, &[0.0; 4].into(), &OptimiserState::fresh(4));
    let mut loaded = executor.load(&program).unwrap();
    for step in 1..=steps {
        let training = optimiser.uniforms(step, step, Default::default());
        loaded.set_uniforms(Uniforms { training, ..Uniforms::default() });
        loaded.run(0..program.ops.len());
    }
    futures::executor::block_on(loaded.read(&[views.average])).unwrap().remove(0)
}

#[test]
fn the_average_soon_forgets_its_start() {
    for executor in both_executors() {
        assert_close(&average_after(&executor, 1), &[9.0 / 11.0; 4], 1e-6, &executor);
        assert!(average_after(&executor, 1000).iter().all(|&value| value > 0.99));
    }
}

#[test]
fn the_anatomy_has_every_weight_and_each_layers_backward_pass() {
    let image = Shape { height: 28, width: 28, channels: 1 };
    for (shape, fixed) in [(image, 0), (Shape::POINT, 30)] {
        let anatomy =
            Anatomy::new(&Architecture { learned_variance: true, mixer: true, ..Architecture::new(shape, 10, 32) });
        let counted: usize = anatomy.layers.iter().map(|layer| anatomy.parameter_count(layer)).sum();
        assert_eq!(counted + fixed, anatomy.parameters.count());
        for (layer, ops) in anatomy.layers.iter().zip(&anatomy.ops) {
            let needs_none = layer.inputs.is_empty() || layer.kind.name == "sum";
            assert_eq!(ops.backward.is_empty(), needs_none, "{} {:?}", layer.kind.name, layer.name);
        }
    }
}

#[test]
fn a_u_net_records_its_blocks_and_what_each_reads() {
    let image = Shape { height: 28, width: 28, channels: 1 };
    let anatomy = Anatomy::new(&Architecture { mixer: true, ..Architecture::new(image, 10, 32) });
    let describe = |(index, block): (usize, &Block)| {
        let sources = Vec::from_iter(anatomy.sources(index).map(|source| anatomy.blocks[source].title.as_str()));
        let main = anatomy.layers[anatomy.main_layer(index)].name.as_deref().unwrap();
        format!("{}: {main}, {} high, from {}", block.title, anatomy.shape(index).height, sources.join(" and "))
    };
    let expected = [
        "time: time, 1 high, from ",
        "stem: stem, 14 high, from ",
        "block 0: blocks.0.first, 14 high, from stem",
        "down: down, 7 high, from block 0",
        "mixer: mixer.narrow, 7 high, from down",
        "block 1: blocks.1.first, 7 high, from mixer",
        "block 2: blocks.2.first, 7 high, from block 1",
        "up: up, 14 high, from block 0 and block 2",
        "block 3: blocks.3.first, 14 high, from up",
        "output: head, 28 high, from block 3",
    ];
    assert_eq!(Vec::from_iter(anatomy.blocks.iter().enumerate().map(describe)), expected);
}
