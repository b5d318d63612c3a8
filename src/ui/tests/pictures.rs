//! Rendering the screen, and comparing it with a stored picture.

use std::path::Path;
use std::sync::LazyLock;

use eframe::egui_wgpu::{RendererOptions, WgpuSetup, WgpuSetupExisting};
use egui_kittest::LazyRenderer;
use egui_kittest::wgpu::{WgpuTestRenderer, default_wgpu_setup};
use futures::executor::block_on;
use image::codecs::png::{CompressionType, FilterType, PngEncoder};
use image::{Rgb, RgbImage, RgbaImage};

/// A stored picture's levels are rounded to a multiple of this, which makes it about a third smaller.
const STORED_STEP: u8 = 8;
/// At most this many pixels may differ by more than this many levels. Beyond that rounding, rasterisers disagree by a
/// level or two anywhere, and the CPU's rounding may nudge a few dots. One changed digit breaks the second limit.
const LIMITS: [(usize, u8); 2] = [(200, STORED_STEP / 2 + 2), (4, 48)];

/// One device serves every test, and is opened only if one of them renders.
pub fn renderer() -> LazyRenderer {
    static SETUP: LazyLock<WgpuSetupExisting> = LazyLock::new(|| {
        let setup = default_wgpu_setup();
        let instance = block_on(setup.new_instance());
        let options = wgpu::RequestAdapterOptions::default();
        let adapter = block_on(instance.request_adapter(&options)).expect("an adapter to render with");
        let (device, queue) = block_on(adapter.request_device(&wgpu::DeviceDescriptor::default())).unwrap();
        WgpuSetupExisting { instance, adapter, device, queue }
    });
    LazyRenderer::new(|| {
        let setup = WgpuSetup::Existing(SETUP.clone());
        WgpuTestRenderer::from_render_state(egui_kittest::wgpu::create_render_state(
            setup,
            RendererOptions::PREDICTABLE,
        ))
    })
}

fn opaque(picture: &RgbaImage) -> RgbImage {
    let levels = picture.as_chunks::<4>().0.iter().flat_map(|&[red, green, blue, _]| [red, green, blue]);
    RgbImage::from_raw(picture.width(), picture.height(), levels.collect()).unwrap()
}

fn rounded(picture: &RgbImage) -> RgbImage {
    let mut rounded = picture.clone();
    rounded.iter_mut().for_each(|level| {
        *level = level.saturating_sub(STORED_STEP / 2).checked_next_multiple_of(STORED_STEP).unwrap_or(u8::MAX)
    });
    rounded
}

/// For each pixel, the largest difference of a channel.
fn differences(first: &RgbImage, second: &RgbImage) -> Vec<u8> {
    let pairs = first.as_chunks::<3>().0.iter().zip(second.as_chunks::<3>().0);
    pairs.map(|(a, b)| a[0].abs_diff(b[0]).max(a[1].abs_diff(b[1])).max(a[2].abs_diff(b[2]))).collect()
}

fn compare(stored: &RgbImage, new: &RgbImage) -> Result<(), String> {
    if stored.dimensions() != new.dimensions() {
        return Err(format!("its size is {:?}, not {:?}", new.dimensions(), stored.dimensions()));
    }
    let differences = differences(stored, new);
    for (allowed, levels) in LIMITS {
        let pixels = differences.iter().filter(|&&difference| difference > levels).count();
        if pixels > allowed {
            return Err(format!("{pixels} pixels differ by more than {levels} levels"));
        }
    }
    Ok(())
}

fn write(path: &Path, picture: &RgbImage) {
    // A screen's flat colours pack smallest, and unpack soonest, without a filter.
    let file = std::fs::File::create(path).unwrap();
    picture
        .write_with_encoder(PngEncoder::new_with_quality(file, CompressionType::Best, FilterType::NoFilter))
        .unwrap();
}

/// Compares a picture with `tests/snapshots/NAME.png`. If they differ, it leaves `NAME.new.png` and `NAME.diff.png`
/// beside that, or replaces it when rewriting.
pub fn check_snapshot(name: &str, picture: &RgbaImage) -> Result<(), String> {
    let folder = Path::new(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/snapshots"));
    let [stored_path, new_path, diff_path] =
        ["png", "new.png", "diff.png"].map(|end| folder.join(format!("{name}.{end}")));
    for path in [&new_path, &diff_path].into_iter().filter(|path| path.exists()) {
        std::fs::remove_file(path).unwrap();
    }
    let new = opaque(picture);
    let stored = image::open(&stored_path).map(image::DynamicImage::into_rgb8).map_err(|error| error.to_string());
    let Err(cause) = stored.as_ref().map_err(String::clone).and_then(|stored| compare(stored, &new)) else {
        return Ok(());
    };
    if super::is_rewriting() {
        write(&stored_path, &rounded(&new));
        return Ok(());
    }
    write(&new_path, &new);
    if let Some(stored) = stored.ok().filter(|stored| stored.dimensions() == new.dimensions()) {
        let mut marked = new.clone();
        for (pixel, difference) in marked.pixels_mut().zip(differences(&stored, &new)) {
            *pixel =
                if difference > LIMITS[0].1 { Rgb([255, 0, 0]) } else { Rgb(pixel.0.map(|level| 192 + level / 4)) };
        }
        write(&diff_path, &marked);
    }
    Err(format!("{name}: {cause}"))
}

#[test]
fn one_changed_digit_fails_a_comparison_and_two_levels_everywhere_do_not() {
    let show = |ui: &mut egui::Ui, text: &mut &str| drop(crate::ui::widgets::note(ui, *text));
    let builder = egui_kittest::Harness::builder().with_size([96.0, 32.0]).renderer(renderer());
    let builder = builder.with_context_setup(|context| crate::ui::widgets::theme::install(context, true));
    let mut harness = builder.build_ui_state(show, "");
    let [six, eight] = ["step 6", "step 8"].map(|text| {
        *harness.state_mut() = text;
        harness.step();
        opaque(&harness.render().unwrap())
    });
    let stored = rounded(&six);
    assert!(compare(&stored, &eight).is_err());
    let mut paler = six.clone();
    paler.iter_mut().for_each(|level| *level = level.saturating_add(2));
    assert_eq!(compare(&stored, &paler), Ok(()));
}
