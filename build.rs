//! The packaged crate has no room for Fashion-MNIST, the emoji or the flows of MNIST, so they are built in only
//! where they are at hand.

fn main() {
    println!("cargo::rerun-if-changed=assets/fashion");
    println!("cargo::rustc-check-cfg=cfg(has_all_assets)");
    if std::path::Path::new("assets/fashion/images.idx.gz.bin").exists() {
        println!("cargo::rustc-cfg=has_all_assets");
    }
}
