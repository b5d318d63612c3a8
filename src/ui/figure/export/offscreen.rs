//! A second egui context, which keeps the pixels of its textures.

use std::collections::HashMap;

use egui::epaint::{ClippedShape, ImageDelta};
use egui::{
    Color32, ColorImage, Context, Id, ImageData, Pos2, RawInput, Rect, TextureId, TextureOptions, Ui, UiBuilder, Vec2,
    vec2,
};

use crate::ui::widgets::note;
use crate::ui::widgets::theme::{self, Palette};

const MARGIN: f32 = 10.0;
const CAPTION_HEIGHT: f32 = 18.0;
/// About this many letters of a caption fit in a point.
const LETTERS_A_POINT: f32 = 0.165;

pub struct Texture {
    pub image: ColorImage,
    pub options: TextureOptions,
}

/// All that one figure is made of.
pub struct Drawing<'a> {
    pub context: &'a Context,
    /// In points.
    pub size: Vec2,
    pub background: Color32,
    pub shapes: Vec<ClippedShape>,
    pub textures: &'a HashMap<TextureId, Texture>,
}

pub struct Offscreen {
    context: Context,
    /// Pixels for each point.
    scale: f32,
    textures: HashMap<TextureId, Texture>,
}

#[derive(Clone, Copy)]
struct IsOffscreen;

/// Whether this is being drawn for a file, which has no use for buttons and hints.
pub fn is_offscreen(ui: &Ui) -> bool {
    ui.data(|data| data.get_temp::<IsOffscreen>(Id::NULL)).is_some()
}

impl Offscreen {
    /// With the screen's theme, and what its widgets remember.
    pub fn like(screen: &Context, scale: f32) -> Self {
        let context = Context::default();
        theme::install(&context, true);
        context.set_theme(screen.theme());
        let mut remembered = screen.data(Clone::clone);
        remembered.insert_temp(Id::NULL, IsOffscreen);
        context.data_mut(|data| *data = remembered);
        Self { context, scale, textures: HashMap::new() }
    }

    pub fn draw(&mut self, size: Vec2, caption: &str, mut draw: impl FnMut(&mut Ui)) -> Drawing<'_> {
        let caption_height = CAPTION_HEIGHT * (caption.chars().count() as f32 / LETTERS_A_POINT / size.x).ceil();
        let figure = Rect::from_min_size(Pos2::new(MARGIN, MARGIN), size);
        let below = Rect::from_min_size(figure.left_bottom() + vec2(0.0, 5.0), vec2(size.x, caption_height));
        let page = Rect::from_min_max(Pos2::ZERO, (figure.max + vec2(MARGIN, MARGIN + caption_height)).ceil());
        let mut input = RawInput { screen_rect: Some(page), ..RawInput::default() };
        input.viewports.entry(input.viewport_id).or_default().native_pixels_per_point = Some(self.scale);
        let mut background = Color32::WHITE;
        let mut shapes = Vec::new();
        // Axes and tables find their sizes in the first pass.
        for _ in 0..2 {
            let mut output = self.context.run_ui(input.clone(), |ui| {
                background = Palette::of(ui).page;
                draw(&mut ui.new_child(UiBuilder::new().id_salt("figure").max_rect(figure)));
                note(&mut ui.new_child(UiBuilder::new().id_salt("caption").max_rect(below)), caption);
            });
            for (&id, deltas) in &output.textures_delta.set {
                deltas.iter().for_each(|delta| self.update_texture(id, delta));
            }
            self.textures.retain(|id, _| !output.textures_delta.free.contains(id));
            output.textures_delta.clear();
            shapes = output.shapes;
        }
        Drawing { context: &self.context, size: page.size(), background, shapes, textures: &self.textures }
    }

    fn update_texture(&mut self, id: TextureId, delta: &ImageDelta) {
        let ImageData::Color(image) = &delta.image;
        let Some([left, top]) = delta.pos else {
            self.textures.insert(id, Texture { image: ColorImage::clone(image), options: delta.options });
            return;
        };
        let whole = &mut self.textures.get_mut(&id).expect("a texture is made before it is patched").image;
        for (y, row) in image.pixels().chunks_exact(image.width()).enumerate() {
            row.iter().enumerate().for_each(|(x, &texel)| whole[(left + x, top + y)] = texel);
        }
    }
}
