use super::*;
use crate::compute::Shape;
use crate::compute::testing::normals;
use crate::lab::measure::passes::PassRequest;
use crate::lab::service::device_check::synthetic_model;
use crate::nn::{Anatomy, Architecture};

/// A bias moves one channel of its layer at every pixel, so its slope is the sum of that channel's gradient.
#[test]
fn each_layers_gradient_matches_finite_differences_and_each_block_has_one() {
    for shape in [Shape::POINT, Shape { height: 8, width: 8, channels: 1 }] {
        let architecture =
            Architecture { mixer: shape.is_image(), learned_variance: true, ..Architecture::new(shape, 3, 8) };
        let anatomy = Anatomy::new(&architecture);
        let (model, _) = synthetic_model(architecture, 1);
        let target = normals(2, shape.len());
        let level = Schedule::new(&model.experiment.schedule).unwrap().level(7);
        let request = PassRequest {
            x: normals(1, shape.len()),
            level,
            label: 1,
            target: Some(target.clone()),
            layers: None,
            weighed: None,
        };
        let weights = anatomy.parameters.scrambled(0);
        let passes = |weights: &[f32]| {
            block_on(request.measure(
                &Device::prompt(NativeHost::shared(), Executor::Cpu),
                &Model { average: weights.into(), ..model.clone() }.frozen(),
            ))
            .unwrap()
        };
        let output = anatomy.blocks.last().unwrap().result;
        let gradients = passes(&weights).gradients;
        for (index, layer) in
            anatomy.layers[..=output].iter().enumerate().filter(|(_, layer)| layer.parameters.len() == 2)
        {
            let loss = |nudge: f32| {
                let mut nudged = weights.clone();
                nudged[anatomy.parameters.positions(layer.parameters[1])[0]] += nudge;
                let errors = passes(&nudged).activations[output]
                    .iter()
                    .zip(&target)
                    .map(|(a, b)| f64::from(a - b).powi(2))
                    .sum::<f64>();
                errors / shape.len() as f64
            };
            let slope = (loss(0.02) - loss(-0.02)) / 0.04;
            let ours = f64::from(gradients[index].iter().step_by(layer.result.shape.channels).sum::<f32>());
            assert!((ours - slope).abs() < 0.02 * slope.abs() + 3e-6, "{:?}: {ours} against {slope}", layer.name);
        }
        for block in &anatomy.blocks[usize::from(!shape.is_image())..] {
            assert_eq!(
                gradients[block.result].len(),
                anatomy.layers[block.result].result.shape.len(),
                "{}",
                block.title
            );
        }
    }
}
