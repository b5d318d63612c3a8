//! Commands one step off the usual path, with every other flag left out.

use std::f64::consts::TAU;

use npyz::WriterBuilder as _;
use serde_json::Value;

use crate::folder::{Folder, read_npy};

fn samples(folder: &Folder, arguments: &str) -> Vec<f32> {
    folder.succeed(&format!("sample {arguments} --backend cpu --out samples.npy --report report.json"));
    read_npy(&folder.path("samples.npy")).1
}

fn report(folder: &Folder) -> Value {
    serde_json::from_slice(&folder.read("report.json")).unwrap()
}

/// Colour images of this side, each with a faint pattern around its colour.
fn write_tints(folder: &Folder, name: &str, side: usize, colours: &[[u8; 3]]) {
    let mut bytes = Vec::new();
    let shape = [colours.len(), side, side, 3].map(|len| len as u64);
    let mut writer = npyz::WriteOptions::new().default_dtype().shape(&shape).writer(&mut bytes).begin_nd().unwrap();
    for (image, colour) in colours.iter().enumerate() {
        let pattern = |pixel: usize| ((pixel * 7 + image * 5) % 11) as u8;
        writer.extend((0..side * side).flat_map(|pixel| colour.map(|level| level - 5 + pattern(pixel)))).unwrap();
    }
    writer.finish().unwrap();
    folder.write(name, bytes);
}

#[test]
fn after_new_data_the_samples_are_of_the_new_data() {
    let folder = Folder::new();
    let angles = (0..1000).map(|point| TAU * f64::from(point) * 0.618_034);
    folder.write(
        "ring.csv",
        angles.fold("x,y\n".to_owned(), |rows, angle| rows + &format!("{},{}\n", angle.cos(), angle.sin())),
    );
    let start = "train --backend cpu --resume pretrained:spiral --data ring.csv --new-data";
    folder.succeed(&format!("{start} --steps 300 --out whole"));
    let points = samples(&folder, "whole --count 1000");
    let on_ring = points.chunks(2).filter(|point| (point[0].hypot(point[1]) - 1.0).abs() < 0.1).count();
    assert!(on_ring > 900, "{on_ring} of 1,000");

    folder.succeed(&format!("{start} --steps 20 --out parts"));
    folder.succeed("train --backend cpu --resume parts --steps 280 --out parts");
    assert!(folder.read("parts") == folder.read("whole"), "the restart is stored");
}

#[test]
fn the_exact_denoiser_draws_unlike_images_in_their_share() {
    let folder = Folder::new();
    write_tints(&folder, "few.npy", 32, &[[[30, 25, 35]].as_slice(), &[[225, 230, 220]; 9]].concat());
    let images = samples(&folder, "exact:few.npy --count 500");
    let dark = images.chunks(3 * 32 * 32).filter(|image| image[0] < 0.0).count();
    assert!((35..=65).contains(&dark), "{dark} of 500");
}

#[test]
fn the_usual_guidance_keeps_each_classs_colour() {
    let folder = Folder::new();
    let colours = [[218, 152, 193], [143, 94, 173]];
    std::fs::create_dir(folder.path("stains")).unwrap();
    write_tints(&folder, "stains/pink.npy", 16, &[colours[0]; 12]);
    write_tints(&folder, "stains/purple.npy", 16, &[colours[1]; 12]);
    folder.succeed("train --data stains --steps 200 --backend cpu --out usual");
    // Guidance shifts the colours of this output most, so with a strong one it shows that a shift would be seen.
    folder.succeed("train --data stains --output v --steps 200 --backend cpu --out v");
    let largest_shift = |model: &str| {
        let levels = samples(&folder, &format!("{model} --count 2"));
        let means = levels.chunks(16 * 16).map(|channel| (channel.iter().sum::<f32>() / 256.0 + 1.0) * 127.5);
        means.zip(colours.as_flattened()).map(|(mean, &right)| (mean - f32::from(right)).abs()).fold(0.0, f32::max)
    };
    let [usual, v, everywhere] = ["usual", "v", "v --guidance 4"].map(largest_shift);
    assert!(
        usual.max(v) < 6.0 && everywhere > 6.0,
        "{usual} and {v} levels, and {everywhere} with guidance 4 at every σ"
    );
}

#[test]
fn classes_come_in_the_datas_shares_unless_asked_otherwise() {
    let folder = Folder::new();
    let row = |point: usize| {
        format!("{},{},{}\n", point % 7, point % 11, if point.is_multiple_of(50) { "rare" } else { "usual" })
    };
    folder.write("uneven.csv", "x,y,label\n".to_owned() + &(0..150).map(row).collect::<String>());
    folder.succeed("train --data uneven.csv --width 8 --steps 1 --backend cpu --out model");
    for (flags, rare, usual) in [
        ("model", 2, 98),
        ("exact:uneven.csv", 2, 98),
        ("model --classes in-turn", 50, 50),
        ("model --classes none", 0, 0),
    ] {
        folder.succeed(&format!("sample {flags} --count 100 --backend cpu --out samples.csv"));
        let table = String::from_utf8(folder.read("samples.csv")).unwrap();
        assert_eq!([",rare", ",usual"].map(|label| table.matches(label).count()), [rare, usual], "{flags}");
    }
    samples(&folder, "exact:mnist --count 12 --steps 1");
    assert_eq!(
        report(&folder)["classes"],
        serde_json::json!(["0", "1", "2", "3", "4", "5", "6", "7", "8", "9", "0", "1"])
    );
    folder.succeed("train --data uneven.csv --width 8 --steps 1 --label-dropout 0 --backend cpu --out told");
    folder.refuse("sample told --classes none --count 1 --out samples.csv", "always told the class");
}

#[test]
fn a_sampler_alone_gets_steps_that_work_and_too_few_are_refused() {
    let folder = Folder::new();
    let width = |points: Vec<f32>| points.iter().map(|value| value * value).sum::<f32>().sqrt();
    for model in ["pretrained:spiral", "pretrained:spiral-flow"] {
        let usual = width(samples(&folder, &format!("{model} --count 500")));
        for sampler in ["sde", "pc", "heun"] {
            let ratio = width(samples(&folder, &format!("{model} --count 500 --sampler {sampler}"))) / usual;
            assert!((0.9..1.1).contains(&ratio), "{model} with {sampler}: {ratio}");
            folder.refuse(
                &format!("sample {model} --count 1 --sampler {sampler} --steps 4 --out s.npy"),
                "needs at least",
            );
        }
    }
    samples(&folder, "pretrained:spiral-edm --count 1 --steps 4");
    assert_eq!(report(&folder)["sampler"]["kind"], "euler");
}
