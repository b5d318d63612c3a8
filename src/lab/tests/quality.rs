//! The measure of sample quality, on samples whose faults are known.

use glam::DVec2;
use rand::RngExt as _;

use super::*;
use crate::compute::random::{Purpose, Stream};
use crate::lab::measure::quality::Quality;

fn judge(data: &Dataset, samples: &[f32], labels: &[u32]) -> Quality {
    block_on(Quality::of(NativeHost::shared().as_ref(), data, samples, labels)).unwrap()
}

fn normals(count: usize) -> Vec<f32> {
    let mut random = Stream::new(5, Purpose::Data, 0).in_order();
    (0..count).map(|_| random.normal_pair()[0] as f32).collect()
}

/// Among n uniform points on a square of area A, the mean gap to the nearest is √(A/n) / 2.
#[test]
fn the_distance_of_points_matches_its_closed_form() {
    let mut random = Stream::new(0, Purpose::Data, 0).in_order();
    let points = Vec::from_iter((0..3000).map(|_| DVec2::new(random.random(), random.random())));
    let data = Dataset::from_points(&points, 2000, None, Vec::new()).unwrap();
    let whole = judge(&data, &data.training.values(0..1000), &[]);
    // Standardised, the square has an area of 12.
    let expected = (12.0_f64 / 1000.0).sqrt() / 2.0;
    assert!([whole.distance, whole.floor].iter().all(|gap| (gap / expected - 1.0).abs() < 0.06), "{whole:?}");
    assert!(whole.precision > 0.93 && whole.recall > 0.93 && whole.agreement.is_none(), "{whole:?}");

    let values = data.training.values(0..1000);
    let right_half = Vec::from_iter(values.chunks(2).flat_map(|point| [point[0].abs(), point[1]]));
    let half = judge(&data, &right_half, &[]);
    assert!(half.precision > 0.93 && (half.recall - 0.5).abs() < 0.06, "{half:?}");
    let doubled = judge(&data, &Vec::from_iter(values.iter().map(|value| 2.0 * value)), &[]);
    assert!((doubled.precision - 0.25).abs() < 0.06 && doubled.recall > 0.93, "{doubled:?}");
}

/// Samples twice as wide as a square fall on it half of the time, in whichever units the model works.
#[test]
fn an_outlier_that_set_the_scale_hides_no_error() {
    let mut random = Stream::new(0, Purpose::Data, 0).in_order();
    let square = Vec::from_iter((0..4000).map(|_| DVec2::new(random.random(), random.random())));
    for outlier in [7, 3500] {
        let mut points = square.clone();
        points[outlier].x = -9999.0;
        let whole = Dataset::from_points(&points, 4000, None, Vec::new()).unwrap();
        let scaling = whole.info.scaling.unwrap();
        let data = Dataset::new(&whole.training, 3000, Vec::new(), Some(scaling));
        let samples = |width: f64| {
            let own = square[1000..2000].iter().map(|point| DVec2::new(0.5 + width * (point.x - 0.5), point.y));
            let standardised = own.map(|point| (point - DVec2::from(scaling.mean)) / DVec2::from(scaling.deviation));
            Vec::from_iter(standardised.flat_map(|point| point.as_vec2().to_array()))
        };
        let [right, wide] = [1.0, 2.0].map(|width| judge(&data, &samples(width), &[]));
        assert!(right.precision > 0.93 && right.distance < 1.2 * right.floor, "{right:?}");
        assert!((wide.precision - 0.5).abs() < 0.06 && wide.distance > 3.0 * wide.floor, "{wide:?}");
    }
}

#[test]
fn real_images_beat_noisy_faint_and_repeated_ones() {
    let data = block_on(load_built_in(NativeHost::shared().as_ref(), "mnist")).unwrap();
    let items = data.training.select(15_000..15_200);
    let real = items.values(0..200);
    let labels = items.labels.as_deref().unwrap();
    let best = judge(&data, &real, labels);
    assert!(best.distance < 2.0 * best.floor && best.agreement > Some(0.8), "{best:?}");

    let noise = normals(real.len());
    let noisy = |size: f32| Vec::from_iter(real.iter().zip(&noise).map(|(value, noise)| value + size * noise));
    let [little, much] = [0.2, 0.6].map(|size| judge(&data, &noisy(size), labels).distance);
    assert!(best.distance < little && little < much, "{} {little} {much}", best.distance);
    let faint = judge(&data, &Vec::from_iter(real.iter().map(|value| (value - 1.0) / 2.0)), labels);
    assert!(faint.distance > 3.0 * best.distance, "{faint:?}");
    let repeated = judge(&data, &real[..5 * 784].repeat(40), &[0; 200]);
    assert!(
        repeated.distance > 3.0 * best.distance && repeated.recall < 0.05 && repeated.agreement < Some(0.5),
        "{repeated:?}"
    );
}

#[test]
fn a_tenth_of_each_class_is_held_out_of_a_large_set_only() {
    let points = Vec::from_iter((0..400).map(|index| DVec2::new(index.into(), (index % 7).into())));
    let classes = || Vec::from_iter((0..10).map(|class| class.to_string()));
    let set = |count: usize| {
        Dataset::from_points(
            &points[..count],
            count,
            Some((0..count as u32).map(|index| index % 10).collect()),
            classes(),
        )
        .unwrap()
    };
    let experiment = Experiment::new("mine.csv", Recipe::Fast);
    let divided = experiment.divide(&set(400)).unwrap();
    assert_eq!(divided.held_out.labels.as_deref().unwrap(), Vec::from_iter((0..40).map(|index| index % 10)));
    assert_eq!((divided.info.count, divided.info.scaling), (360, set(400).info.scaling));
    assert_eq!(experiment.divide(&set(199)).unwrap().info, set(199).info);
}
