//! The part of wasm-bindgen's command line that we use, for conda, which has no build of it.
//! The whole one needs far more crates, for its test runner.

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let arguments = Vec::from_iter(std::env::args().skip(1));
    match Vec::from_iter(arguments.iter().map(String::as_str))[..] {
        ["--version"] => println!("wasm-bindgen {}", wasm_bindgen_shared::version()),
        ["--target=web", "--no-typescript", "--out-dir", folder, module] => {
            wasm_bindgen_cli_support::Bindgen::new().web(true)?.input_path(module).generate(folder)?
        }
        _ => return Err("usage: wasm-bindgen --target=web --no-typescript --out-dir FOLDER MODULE".into()),
    }
    Ok(())
}
