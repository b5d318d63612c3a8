//! The picture of the network.

use super::tabs::number_after;
use super::*;
use crate::lab::measure::passes::Passes;
use crate::nn::Anatomy;

fn open_network(data: &str) -> TestApp {
    let mut app = TestApp::pretrained(data, 4);
    app.seek(500.0);
    app.click("Network");
    app.settle();
    app
}

#[test]
fn a_pixels_patch_and_weights_add_up_to_the_networks_output() {
    let mut app = open_network("mnist");
    let anatomy = Anatomy::new(&app.experiment().architecture(&app.data()));
    for (row, column) in [(0, 0), (13, 20), (27, 5)] {
        app.click_at("Predicted noise", [column, row].map(|place| (place as f32 + 0.5) / 28.0));
        let measurement = app.measurement(Topic::of::<Passes>()).unwrap();
        let output =
            measurement.passes().unwrap().1.activations[anatomy.blocks.last().unwrap().result][28 * row + column];
        let shown = app.text_with("output pixel is ").unwrap().replace('−', "-");
        let shown: f32 = shown.split([' ', ':']).nth(5).unwrap().parse().unwrap();
        assert!((shown - output).abs() < 6e-4, "{shown} against {output}");
    }
}

#[test]
fn a_step_in_slow_motion_goes_forward_and_then_backward_and_changes_nothing() {
    for (data, last) in [("spiral", "hidden 2"), ("mnist", "stem")] {
        let mut app = open_network(data);
        let step = app.status().step;
        app.click("A training step in slow motion");
        app.settle();
        let mut captions = Vec::new();
        while !app.has("Again") {
            captions.extend(
                ["Forward, to", "The loss: ", "Backward, to"].into_iter().find_map(|start| app.text_with(start)),
            );
            assert!(!app.shows("The loss: ") || number_after(&mut app, "mean square of ").is_some());
            app.click("One block");
        }
        let loss = captions.iter().position(|caption| caption.starts_with("The loss")).unwrap();
        assert!(
            captions[loss - 1].starts_with("Forward, to output")
                && captions[loss + 1].starts_with("Backward, to output")
        );
        assert!(captions.last().unwrap().starts_with(&format!("Backward, to {last}")), "{captions:#?}");
        app.assert_shows("Backward, done");
        app.click("Close");
        assert_eq!(app.settle().step, step);
    }
}
