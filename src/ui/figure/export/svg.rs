//! A drawing as SVG. Letters are outlines, so the file needs no fonts, and each text keeps its words as a label.

use std::collections::BTreeMap;

use base64::Engine as _;
use egui::epaint::{ColorMode, TextShape};
use egui::{Color32, FontFamily, Mesh, Pos2, Rect, Shape, Stroke, StrokeKind, TextureFilter};
use minijinja::HtmlEscape;
use skrifa::instance::{LocationRef, Size};
use skrifa::outline::pen::SvgPen;
use skrifa::{FontRef, MetadataProvider as _};

use super::offscreen::Drawing;
use super::raster;
use crate::ui::figure::plane;
use crate::ui::widgets::theme;

/// Outlines are stored at this size.
const EM: f32 = 1000.0;

struct Outline {
    path: String,
    top: f32,
}

struct Writer<'a> {
    drawing: &'a Drawing<'a>,
    /// By their names in the file.
    outlines: BTreeMap<String, Outline>,
    body: String,
}

/// XML has no way to write most control characters.
fn escaped(text: &str) -> String {
    HtmlEscape(&text.replace(|c: char| c.is_control() || matches!(c, '\u{fffe}' | '\u{ffff}'), " ")).to_string()
}

fn paint(name: &str, colour: Color32) -> String {
    match colour.to_srgba_unmultiplied() {
        [.., 0] => format!(r#" {name}="none""#),
        [r, g, b, 255] => format!(r##" {name}="#{r:02x}{g:02x}{b:02x}""##),
        [r, g, b, a] => format!(r##" {name}="#{r:02x}{g:02x}{b:02x}" {name}-opacity="{:.2}""##, f32::from(a) / 255.0),
    }
}

fn style(fill: Color32, stroke: Stroke) -> String {
    let outline =
        (!stroke.is_empty()).then(|| format!(r#"{} stroke-width="{}""#, paint("stroke", stroke.color), stroke.width));
    paint("fill", fill) + &outline.unwrap_or_default()
}

fn placed(rect: Rect) -> String {
    format!(
        r#" x="{:.2}" y="{:.2}" width="{:.2}" height="{:.2}""#,
        rect.left(),
        rect.top(),
        rect.width().max(0.0),
        rect.height().max(0.0)
    )
}

fn line(points: &[Pos2], closed: bool, style: &str) -> String {
    let points: String = points.iter().map(|point| format!("{:.2},{:.2} ", point.x, point.y)).collect();
    format!(r#"<{} points="{points}"{style}/>"#, if closed { "polygon" } else { "polyline" })
}

fn ellipse(centre: Pos2, radii: egui::Vec2, style: &str) -> String {
    format!(r#"<ellipse cx="{:.2}" cy="{:.2}" rx="{:.2}" ry="{:.2}"{style}/>"#, centre.x, centre.y, radii.x, radii.y)
}

impl Writer<'_> {
    fn shape(&mut self, shape: &Shape) {
        let element = match shape {
            Shape::Vec(shapes) => return shapes.iter().for_each(|shape| self.shape(shape)),
            Shape::Circle(it) => ellipse(it.center, egui::Vec2::splat(it.radius), &style(it.fill, it.stroke)),
            Shape::Ellipse(it) => ellipse(it.center, it.radius, &style(it.fill, it.stroke)),
            Shape::LineSegment { points, stroke } => line(points, false, &style(Color32::TRANSPARENT, *stroke)),
            Shape::Path(it) => {
                let colour = if let ColorMode::Solid(colour) = it.stroke.color { colour } else { Color32::TRANSPARENT };
                line(&it.points, it.closed, &style(it.fill, Stroke::new(it.stroke.width, colour)))
            }
            Shape::Rect(it) => {
                let outward = match it.stroke_kind {
                    StrokeKind::Inside => -0.5,
                    StrokeKind::Middle => 0.0,
                    StrokeKind::Outside => 0.5,
                };
                let rect = placed(it.rect.expand(outward * it.stroke.width));
                format!(r#"<rect{rect} rx="{}"{}/>"#, it.corner_radius.nw, style(it.fill, it.stroke))
            }
            Shape::Text(text) => self.text(text),
            Shape::Mesh(mesh) => self.mesh(mesh),
            other => return assert!(!cfg!(test) || *other == Shape::Noop, "a figure draws {other:?}, which SVG lacks"),
        };
        self.body += &element;
    }

    /// Ours are all rectangles with a texture: a cloud of dots, or one picture.
    fn mesh(&self, mesh: &Mesh) -> String {
        let texture = &self.drawing.textures[&mesh.texture_id];
        let rects = mesh
            .vertices
            .as_chunks::<4>()
            .0
            .iter()
            .map(|corners| (Rect::from_points(&corners.map(|corner| corner.pos)), corners[0].color));
        if texture.image == plane::dot() {
            let dots = Vec::from_iter(rects);
            // A line of no length with round ends is the shortest way to write a dot.
            let run = |dots: &[(Rect, Color32)]| {
                let (first, colour) = dots[0];
                let each: String = dots
                    .iter()
                    .map(|(rect, _)| format!(r#"<path d="M{:.1} {:.1}h.01"/>"#, rect.center().x, rect.center().y))
                    .collect();
                format!(
                    r#"<g stroke-linecap="round"{}>{each}</g>"#,
                    style(Color32::TRANSPARENT, Stroke::new(plane::DOT_SHARE * first.width(), colour))
                )
            };
            return dots.chunk_by(|a, b| a.1 == b.1).map(run).collect();
        }
        let pixels = base64::engine::general_purpose::STANDARD.encode(raster::png(&texture.image));
        let rendering = if texture.options.magnification == TextureFilter::Nearest { "pixelated" } else { "auto" };
        let image = |(rect, _)| {
            format!(
                r#"<image{} preserveAspectRatio="none" style="image-rendering:{rendering}" xlink:href="data:image/png;base64,{pixels}"/>"#,
                placed(rect)
            )
        };
        rects.map(image).collect()
    }

    /// Returns its name in the file, and the height of its top.
    fn outline(&mut self, family: &FontFamily, character: char) -> Option<(String, f32)> {
        theme::fonts_of(family).find_map(|(name, bytes)| {
            let font = FontRef::new(bytes).ok()?;
            let glyph = font.charmap().map(character)?;
            let name = format!("{name}-{}", glyph.to_u32());
            let outline = self.outlines.entry(name.clone()).or_insert_with(|| {
                let mut pen = SvgPen::with_precision(0);
                if let Some(outline) = font.outline_glyphs().get(glyph) {
                    outline.draw(Size::new(EM), &mut pen).expect("our fonts are sound");
                }
                let bounds = font.glyph_metrics(Size::new(EM), LocationRef::default()).bounds(glyph);
                Outline { path: pen.to_string(), top: bounds.map_or(0.0, |bounds| bounds.y_max) }
            });
            Some((name, outline.top))
        })
    }

    fn text(&mut self, shape: &TextShape) -> String {
        let galley = &shape.galley;
        // Each of our texts has one font and one colour.
        let Some(format) = galley.job.sections.first().map(|section| &section.format) else { return String::new() };
        let scale = format.font_id.size / EM;
        let mut characters = galley.text().chars().filter(|&character| character != '\n');
        let mut letters = String::new();
        for (row, glyph) in galley.rows.iter().flat_map(|row| row.glyphs.iter().map(move |glyph| (row, glyph))) {
            // egui gives an accent its letter's character, and only its bitmap knows how high it sits.
            let accent = characters.next().filter(|character| ('\u{300}'..='\u{36f}').contains(character));
            let Some((name, top)) = self.outline(&format.font_id.family, accent.unwrap_or(glyph.chr)) else { continue };
            let drop = accent.map_or(0.0, |_| glyph.uv_rect.offset.y + top * scale);
            let place = (row.pos + glyph.pos.to_vec2() + egui::vec2(0.0, drop)) / scale;
            letters += &format!(r##"<use xlink:href="#{name}" x="{:.0}" y="{:.0}"/>"##, place.x, -place.y);
        }
        let own = Some(format.color).filter(|&colour| colour != Color32::PLACEHOLDER);
        let colour =
            shape.override_text_color.or(own).unwrap_or(shape.fallback_color).gamma_multiply(shape.opacity_factor);
        let Pos2 { x, y } = shape.pos;
        let transform =
            format!("translate({x:.2} {y:.2}) rotate({:.1}) scale({scale} -{scale})", shape.angle.to_degrees());
        format!(
            r#"<g aria-label="{}" transform="{transform}"{}>{letters}</g>"#,
            escaped(galley.text()),
            paint("fill", colour)
        )
    }
}

pub fn write(drawing: &Drawing, title: &str) -> String {
    let mut writer = Writer { drawing, outlines: BTreeMap::new(), body: String::new() };
    let page = Rect::from_min_size(Pos2::ZERO, drawing.size);
    for (number, shapes) in drawing.shapes.chunk_by(|a, b| a.clip_rect == b.clip_rect).enumerate() {
        let clip = placed(shapes[0].clip_rect.intersect(page));
        writer.body +=
            &format!(r#"<clipPath id="clip-{number}"><rect{clip}/></clipPath><g clip-path="url(#clip-{number})">"#);
        shapes.iter().for_each(|clipped| writer.shape(&clipped.shape));
        writer.body += "</g>\n";
    }
    let outlines: String =
        writer.outlines.iter().map(|(name, outline)| format!(r#"<path id="{name}" d="{}"/>"#, outline.path)).collect();
    let egui::Vec2 { x: width, y: height } = drawing.size;
    format!(
        r#"<svg xmlns="http://www.w3.org/2000/svg" xmlns:xlink="http://www.w3.org/1999/xlink" width="{width}" height="{height}" viewBox="0 0 {width} {height}" stroke-linejoin="round">
<title>{}</title>
<defs>{outlines}</defs>
<rect{}{}/>
{}</svg>
"#,
        escaped(title),
        placed(page),
        paint("fill", drawing.background),
        writer.body
    )
}
