//! The few shapes that the pictures are made of. `y` runs downward.

use crate::support::escape;

pub type Point = (f64, f64);

pub const INK: &str = "#222222";
pub const MUTED: &str = "#666666";
pub const FAINT: &str = "#e2e2e2";

#[derive(Clone, Copy)]
pub enum Anchor {
    Start,
    Middle,
    End,
}

pub struct Svg {
    body: String,
}

impl Svg {
    pub fn titled(title: &str) -> Svg {
        let mut svg = Svg { body: format!("<title>{}</title>\n", escape::xml(title)) };
        svg.heading((24.0, 32.0), 17, title);
        svg
    }

    pub fn heading(&mut self, (x, y): Point, size: u8, text: &str) {
        let style = format!(r#"font-size="{size}" font-weight="bold" fill="{INK}""#);
        self.body += &format!("<text x=\"{x:.1}\" y=\"{y:.1}\" {style}>{}</text>\n", escape::xml(text));
    }

    pub fn text(&mut self, (x, y): Point, anchor: Anchor, colour: &str, text: &str) {
        let style = format!(r#"text-anchor="{}" fill="{colour}""#, ["start", "middle", "end"][anchor as usize]);
        self.body += &format!("<text x=\"{x:.1}\" y=\"{y:.1}\" {style}>{}</text>\n", escape::xml(text));
    }

    pub fn rectangle(&mut self, (x, y): Point, (width, height): Point, fill: &str) {
        let size = format!(r#"width="{width:.2}" height="{height:.2}""#);
        self.body += &format!("<rect x=\"{x:.2}\" y=\"{y:.2}\" {size} fill=\"{fill}\"/>\n");
    }

    pub fn polygon(&mut self, corners: &[Point], fill: &str) {
        self.body += &format!("<polygon points=\"{}\" fill=\"{fill}\"/>\n", points(corners));
    }

    pub fn line(&mut self, through: &[Point], colour: &str, width: f64, dashed: bool) {
        let dashes = if dashed { r#" stroke-dasharray="6 4""# } else { "" };
        let style = format!(r#"fill="none" stroke="{colour}" stroke-width="{width}" stroke-linejoin="round"{dashes}"#);
        self.body += &format!("<polyline points=\"{}\" {style}/>\n", points(through));
    }

    /// Upright strokes in a row, each half the pitch wide, from the middle of the first one's left side.
    pub fn comb(&mut self, (x, y): Point, length: f64, pitch: f64, height: f64, colour: &str) {
        let style = format!(r#"stroke="{colour}" stroke-width="{height:.2}" stroke-dasharray="{:.3}""#, pitch / 2.0);
        self.body += &format!("<path d=\"M{x:.2} {y:.2}h{length:.2}\" {style}/>\n");
    }

    pub fn circle(&mut self, (x, y): Point, radius: f64, fill: &str, outline: &str) {
        let style = format!(r#"fill="{fill}" stroke="{outline}""#);
        self.body += &format!("<circle cx=\"{x:.1}\" cy=\"{y:.1}\" r=\"{radius}\" {style}/>\n");
    }

    pub fn finish(self, (width, height): Point) -> String {
        let size = format!(r#"width="{width}" height="{height}""#);
        let font = r#"font-family="Helvetica, Arial, 'DejaVu Sans', sans-serif" font-size="12""#;
        format!(
            "<svg xmlns=\"http://www.w3.org/2000/svg\" {size} viewBox=\"0 0 {width} {height}\" {font}>\n\
             <rect {size} fill=\"white\"/>\n{}</svg>\n",
            self.body
        )
    }
}

fn points(points: &[Point]) -> String {
    points.iter().map(|(x, y)| format!("{x:.1},{y:.1}")).collect::<Vec<_>>().join(" ")
}

/// At most so many characters.
pub fn shortened(text: &str, most: usize) -> String {
    if text.chars().count() <= most { text.to_owned() } else { text.chars().take(most - 1).chain(['…']).collect() }
}

/// Ten to a power, in digits while that is short.
pub fn power_of_ten(exponent: i32) -> String {
    if (-2..=4).contains(&exponent) { 10f64.powi(exponent).to_string() } else { format!("1e{exponent}") }
}
