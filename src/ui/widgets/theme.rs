//! Fonts, spacing, and one colour for each quantity, from Okabe and Ito's colour-blind-safe set.
//! The light theme's are darkened until they can be read as text.

use egui::{
    Color32, Context, CornerRadius, FontData, FontDefinitions, FontFamily, FontId, Stroke, TextStyle, Theme, Ui,
    Visuals, vec2,
};

macro_rules! font {
    ($file:expr) => {
        include_bytes!(concat!("../../../assets/fonts/", $file)).as_slice()
    };
}

/// Under the names that the formula layout uses.
pub static MATHS_FONTS: [(&str, &[u8]); 6] = [
    ("Main-Regular", font!("KaTeX_Main-Regular.ttf")),
    ("Math-Italic", font!("KaTeX_Math-Italic.ttf")),
    ("Size1-Regular", font!("KaTeX_Size1-Regular.ttf")),
    ("Size2-Regular", font!("KaTeX_Size2-Regular.ttf")),
    ("Size3-Regular", font!("KaTeX_Size3-Regular.ttf")),
    ("Size4-Regular", font!("KaTeX_Size4-Regular.ttf")),
];

static TEXT_FONTS: [(&str, &[u8]); 3] = [
    ("text", font!("Inter-Regular.otf")),
    ("bold", font!("Inter-SemiBold.otf")),
    ("code", font!("KaTeX_Typewriter-Regular.ttf")),
];

/// The names and files of the fonts that a family draws with, in the order in which they are tried.
pub fn fonts_of(family: &FontFamily) -> impl Iterator<Item = (&'static str, &'static [u8])> {
    let is_own = move |(name, _): &(&str, &[u8])| matches!(family, FontFamily::Name(own) if **own == **name);
    MATHS_FONTS.into_iter().chain(TEXT_FONTS).filter(is_own).chain([TEXT_FONTS[0]])
}

#[derive(Clone, Copy)]
pub struct Palette {
    pub page: Color32,
    pub panel: Color32,
    pub control: Color32,
    pub rule: Color32,
    /// The outline of a box or a field.
    pub edge: Color32,
    pub text: Color32,
    pub muted: Color32,
    /// xₜ, and the posterior's variance.
    pub state: Color32,
    /// ε, and the noise's variance.
    pub noise: Color32,
    /// x₀, its estimate, and the signal's share.
    pub estimate: Color32,
    /// μ.
    pub mean: Color32,
    /// σz.
    pub kick: Color32,
}

pub const LIGHT: Palette = Palette {
    page: Color32::WHITE,
    panel: Color32::from_rgb(247, 248, 250),
    control: Color32::from_rgb(232, 235, 240),
    rule: Color32::from_rgb(218, 222, 229),
    edge: Color32::from_rgb(130, 138, 150),
    text: Color32::from_rgb(28, 33, 40),
    muted: Color32::from_rgb(96, 105, 118),
    state: Color32::from_rgb(0, 114, 178),
    noise: Color32::from_rgb(190, 78, 0),
    estimate: Color32::from_rgb(0, 128, 93),
    mean: Color32::from_rgb(176, 76, 134),
    kick: Color32::from_rgb(150, 105, 0),
};

pub const DARK: Palette = Palette {
    page: Color32::from_rgb(18, 21, 26),
    panel: Color32::from_rgb(26, 30, 37),
    control: Color32::from_rgb(44, 50, 60),
    rule: Color32::from_rgb(54, 61, 72),
    edge: Color32::from_rgb(118, 127, 141),
    text: Color32::from_rgb(228, 232, 238),
    muted: Color32::from_rgb(154, 163, 176),
    state: Color32::from_rgb(86, 180, 233),
    noise: Color32::from_rgb(245, 130, 60),
    estimate: Color32::from_rgb(50, 200, 155),
    mean: Color32::from_rgb(226, 146, 192),
    kick: Color32::from_rgb(240, 200, 66),
};

impl Palette {
    pub fn of(ui: &Ui) -> Self {
        if ui.visuals().dark_mode { DARK } else { LIGHT }
    }

    pub fn class(&self, label: u32) -> Color32 {
        let hue = [self.state, self.noise, self.estimate, self.mean, self.kick][label as usize % 5];
        // Past five classes, the same hues come again darker and then paler.
        [hue, hue.lerp_to_gamma(self.text, 0.55), hue.lerp_to_gamma(self.page, 0.45)][label as usize / 5 % 3]
    }
}

pub fn bold(size: f32) -> FontId {
    FontId::new(size, FontFamily::Name("bold".into()))
}

pub fn code() -> FontId {
    FontId::new(12.5, FontFamily::Name("code".into()))
}

pub fn small() -> FontId {
    FontId::proportional(11.5)
}

/// With `reduced_motion`, menus and folds open without motion.
pub fn install(context: &Context, reduced_motion: bool) {
    let mut fonts = FontDefinitions::empty();
    for (name, bytes) in MATHS_FONTS.into_iter().chain(TEXT_FONTS) {
        fonts.font_data.insert(name.into(), FontData::from_static(bytes).into());
        fonts.families.insert(FontFamily::Name(name.into()), vec![name.into(), "text".into()]);
    }
    fonts
        .families
        .extend([FontFamily::Proportional, FontFamily::Monospace].map(|family| (family, vec!["text".into()])));
    context.set_fonts(fonts);
    // egui times a press by its frames, so on a busy machine a quick click can seem long.
    context.options_mut(|options| options.input_options.max_click_duration = 10.0);

    for (theme, palette) in [(Theme::Light, LIGHT), (Theme::Dark, DARK)] {
        context.style_mut_of(theme, |style| {
            let body = FontId::proportional(13.0);
            style
                .text_styles
                .extend([TextStyle::Body, TextStyle::Button, TextStyle::Monospace].map(|text| (text, body.clone())));
            style.text_styles.extend([(TextStyle::Small, small()), (TextStyle::Heading, bold(16.0))]);
            style.spacing.item_spacing = vec2(6.0, 6.0);
            style.spacing.button_padding = vec2(8.0, 3.0);
            style.spacing.interact_size.y = 22.0;
            style.spacing.tooltip_width = 300.0;
            style.spacing.scroll.floating_allocated_width = 7.0;
            style.interaction.selectable_labels = false;
            style.interaction.tooltip_delay = 0.3;
            if reduced_motion {
                style.animation_time = 0.0;
                style.scroll_animation = egui::style::ScrollAnimation::none();
            }
            colour(&mut style.visuals, palette);
        });
    }
}

fn colour(visuals: &mut Visuals, palette: Palette) {
    visuals.panel_fill = palette.panel;
    visuals.window_fill = palette.page;
    visuals.extreme_bg_color = palette.page;
    visuals.weak_text_color = Some(palette.muted);
    visuals.hyperlink_color = palette.state;
    visuals.error_fg_color = palette.noise;
    visuals.window_stroke = Stroke::new(1.0, palette.rule);
    visuals.selection.bg_fill = palette.page.lerp_to_gamma(palette.state, 0.22);
    visuals.selection.stroke = Stroke::new(1.0, palette.text);
    visuals.indent_has_left_vline = false;
    let widgets = &mut visuals.widgets;
    widgets.noninteractive.bg_stroke = Stroke::new(1.0, palette.rule);
    widgets.noninteractive.fg_stroke.color = palette.text;
    for (state, emphasis) in [
        (&mut widgets.inactive, 0.0),
        (&mut widgets.hovered, 0.12),
        (&mut widgets.open, 0.12),
        (&mut widgets.active, 0.25),
    ] {
        let fill = palette.control.lerp_to_gamma(palette.state, emphasis);
        state.bg_fill = fill;
        state.weak_bg_fill = fill;
        state.fg_stroke.color = palette.text;
        state.corner_radius = CornerRadius::same(5);
        state.expansion = 0.0;
    }
}
