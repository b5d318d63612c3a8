//! Fills a drawing's triangles as egui's own shader does. egui has already softened their edges.

use egui::epaint::{Primitive, Vertex};
use egui::{Color32, ColorImage, Pos2, Rect, TextureFilter};
use glam::{Vec2, Vec3, Vec4};

use super::offscreen::{Drawing, Texture};

/// A pixel is sampled just off its centre, so that it lies on no edge that two triangles share.
const SAMPLE: Vec2 = Vec2::new(0.503_1, 0.501_7);

fn channels(colour: Color32) -> Vec4 {
    Vec4::from_array(colour.to_array().map(f32::from))
}

fn texel(Texture { image, options }: &Texture, uv: Vec2) -> Vec4 {
    let at =
        |x: f32, y: f32| channels(image[((x as usize).min(image.width() - 1), (y as usize).min(image.height() - 1))]);
    let place = uv * Vec2::new(image.width() as f32, image.height() as f32);
    if options.magnification == TextureFilter::Nearest {
        return at(place.x, place.y);
    }
    let corner = (place - 0.5).floor();
    let share = place - 0.5 - corner;
    let row = |y| at(corner.x, y).lerp(at(corner.x + 1.0, y), share.x);
    row(corner.y).lerp(row(corner.y + 1.0), share.y)
}

fn fill_triangle(picture: &mut ColorImage, clip: Rect, vertices: [Vertex; 3], texture: &Texture) {
    let [a, b, c] = vertices.map(|vertex| Vec2::new(vertex.pos.x, vertex.pos.y));
    let area = (b - a).perp_dot(c - a);
    let bounds = Rect::from_points(&vertices.map(|vertex| vertex.pos)).intersect(clip);
    let colours = vertices.map(|vertex| channels(vertex.color) / 255.0);
    let uvs = vertices.map(|vertex| Vec2::new(vertex.uv.x, vertex.uv.y));
    let plain = (uvs[0] == uvs[1] && uvs[0] == uvs[2]).then(|| texel(texture, uvs[0]));
    for y in bounds.top() as usize..bounds.bottom().ceil() as usize {
        for x in bounds.left() as usize..bounds.right().ceil() as usize {
            let point = Vec2::new(x as f32, y as f32) + SAMPLE;
            let shares =
                Vec3::new((c - b).perp_dot(point - b), (a - c).perp_dot(point - c), (b - a).perp_dot(point - a)) / area;
            if shares.cmpge(Vec3::ZERO).all() && area != 0.0 {
                let texel =
                    plain.unwrap_or_else(|| texel(texture, shares.x * uvs[0] + shares.y * uvs[1] + shares.z * uvs[2]));
                let source = texel * (shares.x * colours[0] + shares.y * colours[1] + shares.z * colours[2]);
                let blended = source + channels(picture[(x, y)]) * (1.0 - source.w / 255.0) + 0.5;
                picture[(x, y)] = Color32::from_rgb(blended.x as u8, blended.y as u8, blended.z as u8);
            }
        }
    }
}

pub fn fill(drawing: &Drawing) -> ColorImage {
    let scale = drawing.context.pixels_per_point();
    let size = (drawing.size * scale).floor();
    let mut picture = ColorImage::filled([size.x as usize, size.y as usize], drawing.background);
    for clipped in drawing.context.tessellate(drawing.shapes.clone(), scale) {
        let Primitive::Mesh(mesh) = clipped.primitive else { continue };
        let clip = (clipped.clip_rect * scale).intersect(Rect::from_min_size(Pos2::ZERO, size));
        for corners in mesh.triangles() {
            let vertices = corners
                .map(|index| mesh.vertices[index as usize])
                .map(|vertex| Vertex { pos: vertex.pos * scale, ..vertex });
            fill_triangle(&mut picture, clip, vertices, &drawing.textures[&mesh.texture_id]);
        }
    }
    picture
}

pub fn png(picture: &ColorImage) -> Vec<u8> {
    let mut bytes = Vec::new();
    let mut encoder = png::Encoder::new(&mut bytes, picture.width() as u32, picture.height() as u32);
    encoder.set_color(png::ColorType::Rgba);
    let values = Vec::from_iter(picture.pixels().iter().flat_map(Color32::to_srgba_unmultiplied));
    encoder.write_header().and_then(|mut writer| writer.write_image_data(&values)).expect("memory takes any write");
    bytes
}
