//! The crate as crates.io would get it.

use std::path::Path;
use std::process::Command;

use crate::folder::Folder;

#[test]
fn the_package_is_under_10_mb_and_holds_what_the_program_builds_in() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let folder = Folder::new();
    let package = |flag: &str| {
        let mut cargo = Command::new(env!("CARGO"));
        cargo.args(["package", "--frozen", "--allow-dirty", flag, "--target-dir"]).arg(folder.path(""));
        let output = cargo.current_dir(root).output().unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stdout).unwrap()
    };
    package("--no-verify");
    let size = folder.path(concat!("package/backstep-", env!("CARGO_PKG_VERSION"), ".crate")).metadata().unwrap().len();
    assert!(size < 10_000_000, "{size} bytes");

    let listed = package("--list");
    let sources =
        ["assets", "examples", "lessons", "shaders", "src"].map(|name| walkdir::WalkDir::new(root.join(name)));
    let files = sources.into_iter().flatten().map(|entry| entry.unwrap().into_path()).filter(|path| path.is_file());
    let mut left_out: Vec<_> = files
        .map(|path| path.strip_prefix(root).unwrap().to_owned())
        .filter(|path| !listed.lines().any(|line| path == Path::new(line)))
        .filter(|path| path.extension().is_none_or(|ending| ending != "pyc"))
        .collect();
    left_out.sort();
    let large = [
        "fashion/images.idx.gz.bin",
        "fashion/labels.idx.gz.bin",
        "models/fashion-fast.safetensors",
        "models/fashion.safetensors",
        "models/mnist-flow.safetensors",
        "models/mnist-reflow.safetensors",
        "models/noto-emoji.safetensors",
        "noto-emoji/images.idx.gz.bin",
        "noto-emoji/labels.idx.gz.bin",
    ];
    assert_eq!(left_out, large.map(|name| Path::new("assets").join(name)));
}
