//! What `--out` and `--trace` may replace.

use std::collections::BTreeMap;
use std::fs::Permissions;
use std::os::unix::fs::{PermissionsExt as _, symlink};
use std::path::PathBuf;

use backstep::Model;

use crate::folder::Folder;

const QUICK: &str = "--steps 1 --backend cpu";

fn contents(folder: &Folder) -> BTreeMap<PathBuf, Vec<u8>> {
    let entries = walkdir::WalkDir::new(folder.path("")).into_iter().map(|entry| entry.unwrap().into_path());
    entries.map(|path| (path.clone(), std::fs::read(path).unwrap_or_default())).collect()
}

/// A table and a model of it, a folder of pictures, and images with a label file.
fn with_data() -> Folder {
    let folder = Folder::new();
    folder.write("mine.csv", "x,y\n1,2\n4,6\n5,1\n");
    folder.succeed(&format!("train --data mine.csv --width 8 {QUICK} --out model.npy"));
    std::fs::create_dir(folder.path("pictures")).unwrap();
    for shade in [1, 2] {
        let picture = image::GrayImage::from_fn(8, 8, |x, y| image::Luma([(shade * 18 * (x + y) % 256) as u8]));
        picture.save(folder.path(&format!("pictures/{shade}.png"))).unwrap();
    }
    let pixels = (0..128).map(|pixel| pixel * 2);
    folder.write(
        "images-idx3",
        Vec::from_iter([0, 0, 8, 3, 0, 0, 0, 2, 0, 0, 0, 8, 0, 0, 0, 8].into_iter().chain(pixels)),
    );
    for name in ["labels-idx1", "chosen"] {
        folder.write(name, [0, 0, 8, 1, 0, 0, 0, 2, 0, 1]);
    }
    folder.write("betas.csv", folder.succeed("schedule --schedule cosine --timesteps 60"));
    std::fs::copy(folder.path("model.npy"), folder.path("earlier.npy")).unwrap();
    folder
}

#[test]
fn no_command_overwrites_its_input_under_any_name() {
    let folder = with_data();
    symlink(".", folder.path("here")).unwrap();
    let cases = [
        (format!("train --data mine.csv {QUICK}"), "mine.csv", "an input"),
        (format!("train --resume model.npy {QUICK}"), "mine.csv", "an input"),
        (format!("train --data pictures {QUICK}"), "pictures/2.png", "an input"),
        (format!("train --data images-idx3 {QUICK}"), "labels-idx1", "an input"),
        (format!("train --data images-idx3 --labels chosen {QUICK}"), "chosen", "an input"),
        (format!("sample exact:mine.csv --count 1 {QUICK}"), "mine.csv", "an input"),
        (format!("sample exact:pictures --count 1 {QUICK}"), "pictures/1.png", "an input"),
        (format!("sample model.npy --count 1 {QUICK}"), "model.npy", "an input"),
        (format!("sample model.npy --count 1 {QUICK}"), "mine.csv", "the model's data"),
        ("export model.npy".into(), "model.npy", "an input"),
        ("export model.npy".into(), "mine.csv", "an input"),
        (format!("train --data moons --schedule-file betas.csv {QUICK}"), "betas.csv", "an input"),
        (format!("sample exact:moons --schedule-file betas.csv --count 1 {QUICK}"), "betas.csv", "an input"),
        (format!("sweep --data moons --schedule-file betas.csv {QUICK}"), "betas.csv", "an input"),
        (format!("sweep --data moons --vary schedule-file=betas.csv {QUICK}"), "betas.csv", "an input"),
        (format!("sweep --data mine.csv {QUICK}"), "mine.csv", "an input"),
        (format!("sample model.npy --autoguide earlier.npy --guidance 2 --count 1 {QUICK}"), "earlier.npy", "an input"),
        (format!("train --reflow model.npy {QUICK}"), "model.npy", "an input"),
        (format!("train --reflow model.npy {QUICK}"), "mine.csv", "the model's data"),
    ];
    for (case, (_, input, _)) in cases.iter().enumerate() {
        symlink(input, folder.path(&format!("link{case}.csv"))).unwrap();
    }
    let before = contents(&folder);
    for (case, (command, input, role)) in cases.iter().enumerate() {
        for name in [input.to_string(), format!("./pictures/../here/{input}"), format!("link{case}.csv")] {
            folder.refuse(
                &format!("{command} --out {name}"),
                &format!("writing {name} would overwrite {role}, {input};"),
            );
        }
    }
    for log in ["betas.csv", "mine.csv"] {
        let train = format!("train --data mine.csv --schedule-file betas.csv {QUICK} --out new --log {log}");
        folder.refuse(&train, &format!("would overwrite an input, {log};"));
    }
    let sample = format!("sample model.npy --count 1 {QUICK} --out new.npy --trace");
    folder.refuse(&format!("{sample} ./model.npy"), "would overwrite an input");
    for name in ["./new.npy", "here/new.npy"] {
        folder.refuse(&format!("{sample} {name}"), "would overwrite another output");
    }
    assert!(contents(&folder) == before);
}

/// The record of inputs and outputs is whole only while the commands reach files through it.
#[test]
fn no_command_opens_a_file_itself() {
    for entry in walkdir::WalkDir::new(concat!(env!("CARGO_MANIFEST_DIR"), "/src/cli")) {
        let path = entry.unwrap().into_path();
        let source = std::fs::read_to_string(&path).unwrap_or_default();
        for call in ["fs::", "File::open", "File::create", "from_path(", "image::open", ".save("] {
            assert!(!source.contains(call), "{} has {call}; use native::read or CommandFiles", path.display());
        }
    }
}

#[test]
fn a_checkpoint_trains_on_in_place_even_in_its_datas_folder() {
    let folder = with_data();
    for start in ["--data pictures --width 8 --batch 2", "--resume ./pictures/model", "--resume pictures/model"] {
        folder.succeed(&format!("train {start} {QUICK} --out pictures/model"));
    }
    assert_eq!(Model::open(folder.path("pictures/model")).unwrap().step(), 3);
}

#[test]
fn a_link_is_written_through_and_the_file_keeps_its_permissions() {
    let folder = Folder::new();
    std::fs::create_dir(folder.path("runs")).unwrap();
    symlink("runs/latest", folder.path("link")).unwrap();
    symlink("model", folder.path("runs/latest")).unwrap();
    let train = |steps| {
        folder.succeed(&format!("train --data moons --width 8 --steps {steps} --backend cpu --out link"));
        assert!(folder.path("link").is_symlink() && folder.path("runs/latest").is_symlink());
        assert_eq!(Model::open(folder.path("runs/model")).unwrap().step(), steps);
    };
    train(1);
    std::fs::set_permissions(folder.path("runs/model"), Permissions::from_mode(0o640)).unwrap();
    train(2);
    assert_eq!(folder.path("runs/model").metadata().unwrap().permissions().mode() & 0o777, 0o640);
}

#[test]
fn a_link_to_a_pipe_is_written_to() {
    let folder = Folder::new();
    symlink("/dev/stdout", folder.path("piped.csv")).unwrap();
    let table = folder.succeed(&format!("sample pretrained:spiral --count 3 {QUICK} --out piped.csv"));
    assert!(table.starts_with("\u{feff}x,y\n") && table.lines().count() == 4, "{table}");
}

#[test]
fn a_path_that_cannot_be_written_is_refused_before_any_training() {
    let folder = Folder::new();
    folder.write("locked", "kept");
    std::fs::set_permissions(folder.path("locked"), Permissions::from_mode(0o444)).unwrap();
    symlink("missing/model", folder.path("dangling")).unwrap();
    symlink("loop", folder.path("loop")).unwrap();
    let before = contents(&folder);
    for (out, cause) in [
        ("newdir/", "it names a folder"),
        ("newdir/.", "it names a folder"),
        (".", "it is a folder"),
        ("locked", "it is read-only"),
        ("locked/model", "Not a directory"),
        ("dangling", "No such file or directory"),
        ("loop", "Too many levels of symbolic links"),
        (&"long".repeat(100), "File name too long"),
    ] {
        let output = folder.command(&format!("train --data moons {QUICK} --out {out}")).output().unwrap();
        let errors = String::from_utf8(output.stderr).unwrap();
        assert!(
            !output.status.success() && errors.starts_with(&format!("error: cannot write {out}: {cause}")),
            "{errors}"
        );
    }
    assert!(contents(&folder) == before);
}
