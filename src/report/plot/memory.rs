//! Where in memory the energy goes, on the machine's own geometry.

use super::shading::{BAR_COLOUR, heat, largest, percent};
use super::svg::{Anchor, FAINT, INK, MUTED, Point, Svg, power_of_ten, shortened};
use crate::cost::score::{Band, By, Part, Score, breakdown, profile};
use crate::formats::subject::Subject;
use crate::machine::{Model, Price, ceil_sqrt, grid};
use crate::steps::Stream;
use crate::support::figures::{grouped, ratio};
use dashu_int::IBig;
use rung_lang::Result;
use rung_lang::source::FileId;
use std::path::Path;

const WIDTH: f64 = 960.0;
const MARGIN: f64 = 24.0;
/// Where the core is drawn, from the left.
const CENTRE: f64 = 304.0;
const RIGHT_COLUMN: f64 = 640.0;
/// The top and the bottom of the drawing of the machine.
const TOP: f64 = 104.0;
const BOTTOM: f64 = 384.0;
const LISTED_BUFFERS: usize = 12;
const ROW: f64 = 20.0;

/// Draws the machine coloured by energy, with the dearest buffers. For a tiled schedule it draws the mesh, its
/// traffic and a timeline.
pub fn memory(title: &str, subject: &Subject, model: Model) -> Result<String> {
    if subject.is_tiled() {
        model.check_tiled()?;
        return super::mesh::mesh(title, subject);
    }
    let bands = profile(subject, model)?;
    let (score, parts) = match subject {
        Subject::Program(_) => breakdown(subject, model, By::Buffer)?,
        Subject::Trace(_) => (crate::cost::score::score(subject, model)?, Vec::new()),
    };
    let mut picture = Picture { svg: Svg::titled(&shortened(title, 76)), total: score.energy().max(IBig::ONE) };
    let unit = if model == Model::Dally { "" } else { " fJ" };
    let energy = grouped(score.energy());
    let top = grouped(score.top_address);
    let summary = format!("Energy {energy}{unit} on {}, top address {top}", model.name());
    picture.svg.text((MARGIN, 54.0), Anchor::Start, MUTED, &summary);
    if model.has_tiles() {
        picture.tiles(&bands, &score);
        picture.home_tile(&bands);
    } else {
        picture.rings(&bands);
    }
    let height = picture.buffers(&parts, score.top_address, &subject.sources().file(FileId(0)).name);
    Ok(picture.svg.finish((WIDTH, height)))
}

struct Picture {
    svg: Svg,
    total: IBig,
}

impl Picture {
    fn share<'a>(&self, bands: impl IntoIterator<Item = &'a Band>) -> f64 {
        ratio(&bands.into_iter().map(|band| &band.energy).sum(), &self.total)
    }

    /// One core at the foot of a half plane, in which ring `r` holds the `2r − 1` cells at that Manhattan distance.
    fn rings(&mut self, bands: &[Band]) {
        let octave = |band: &Band| ceil_sqrt(band.last_address).next_power_of_two().ilog2() as usize;
        let octaves = 1 + bands.last().map_or(0, octave);
        let shares: Vec<_> =
            (0..octaves).map(|own| self.share(bands.iter().filter(|band| octave(band) == own))).collect();
        let hottest = largest(&shares);
        let reach = BOTTOM - TOP;
        let row = (reach / octaves as f64).min(28.0);
        self.svg.heading((MARGIN, TOP - 16.0), 13, "Memory around the core; each ring doubles the distance");
        self.svg.heading((RIGHT_COLUMN, TOP - 16.0), 13, "Energy by distance");
        for (octave, share) in shares.iter().enumerate().rev() {
            let radius = reach * (octave + 1) as f64 / octaves as f64;
            let colour = heat(*share, hottest);
            let corners = [(CENTRE - radius, BOTTOM), (CENTRE, BOTTOM - radius), (CENTRE + radius, BOTTOM)];
            self.svg.polygon(&corners, &colour);
            self.svg.line(&corners, "white", 1.0, false);
            let outer = 1u64 << octave;
            let y = TOP + row * (octaves - 1 - octave) as f64;
            if octave % octaves.div_ceil(6) == 0 {
                self.svg.text((CENTRE + radius, BOTTOM + 16.0), Anchor::Middle, MUTED, &grouped(outer));
            }
            let from = if outer <= 2 { String::new() } else { format!("{} to ", grouped(outer / 2 + 1)) };
            self.svg.text((740.0, y + row / 2.0 + 3.0), Anchor::End, INK, &(from + &grouped(outer)));
            self.svg.bar((748.0, y), (140.0 * share / hottest, row - 2.0), &colour, *share);
        }
        self.svg.circle((CENTRE, BOTTOM), 4.0, INK, "white");
        self.svg.text((CENTRE - 8.0, BOTTOM + 16.0), Anchor::End, MUTED, "core");
        self.svg.key((MARGIN, BOTTOM + 28.0), hottest, "of the energy in a ring");
    }

    /// The tiles in use, with the row of ports at the foot.
    fn tiles(&mut self, bands: &[Band], score: &Score) {
        let tiles = grid::tiles_to(score.top_address);
        let mut rest = bands;
        let mut take = |tile: &grid::Tile| {
            let own = rest.partition_point(|band| band.last_address <= u64::from(tile.before) + tile.words());
            self.share(rest.split_off(..own).expect("it is within the slice"))
        };
        let shares: Vec<_> = tiles.iter().map(&mut take).collect();
        let across = |tile: &grid::Tile| f64::from(tile.column) - grid::HOME as f64;
        let reach = tiles.iter().map(|tile| across(tile).abs().max(tile.row.into())).fold(3.0, f64::max);
        let side = (BOTTOM - TOP) / (reach + 1.0);
        let hottest = largest(&shares);
        let gap = if side > 6.0 { 1.0 } else { 0.0 };
        let heading = format!("Tiles that hold data: {} of 31,250", grouped(tiles.len()));
        self.svg.heading((MARGIN, TOP - 16.0), 13, &heading);
        self.svg.rectangle((MARGIN, TOP), (560.0, BOTTOM - TOP), "#f7f7f7");
        for (tile, share) in tiles.iter().zip(&shares) {
            let corner = (CENTRE + side * (across(tile) - 0.5), BOTTOM - side * (f64::from(tile.row) + 1.0));
            self.svg.rectangle(corner, (side - gap, side - gap), &heat(*share, hottest));
        }
        self.svg.circle((CENTRE - gap / 2.0, BOTTOM - side / 2.0), (side / 4.0).clamp(2.0, 5.0), "white", INK);
        let (home, others) = shares.split_first().map_or((0.0, 0.0), |(home, others)| (*home, others.iter().sum()));
        let ports = ratio(&(&score.tape_in.energy + &score.tape_out.energy), &self.total);
        let [home, others, ports] = [home, others, ports].map(percent);
        let caption = format!("Home tile (marked) {home}, other tiles {others}, ports along the foot {ports}");
        self.svg.text((MARGIN, BOTTOM + 16.0), Anchor::Start, MUTED, &caption);
        self.svg.key((MARGIN, BOTTOM + 28.0), hottest, "of the energy on a tile");
    }

    /// 128 × 128 cells around a core of 64 × 64, in rings of equal hops.
    fn home_tile(&mut self, bands: &[Band]) {
        let mut shares = [0.0; 129];
        let price = Price::Grid(grid::Measure::Energy);
        for band in bands.iter().take_while(|band| band.last_address <= grid::tiles_to(1)[0].words()) {
            shares[price.at(band.last_address) as usize / 2] = self.share([band]);
        }
        let left = RIGHT_COLUMN;
        let side = BOTTOM - TOP;
        let hottest = largest(&shares);
        let at = |(u, v): Point| (left + side * (0.5 + u / 128.0), TOP + side * (0.5 + v / 128.0));
        self.svg.heading((left, TOP - 16.0), 13, "Cells of the home tile");
        for (hops, share) in shares.iter().enumerate().skip(32).rev() {
            // A diamond, with the corners that pass the tile's edge cut off.
            let far = (hops as f64).min(63.0) + 1.0;
            let near = (hops as f64 - 63.0).clamp(0.0, 64.0);
            let half = [(far, -near), (far, near), (near, far), (-near, far)];
            let corners: Vec<_> = half.into_iter().chain(half.map(|(u, v)| (-u, -v))).map(at).collect();
            self.svg.polygon(&corners, &heat(*share, hottest));
        }
        self.svg.rectangle(at((-30.0, -30.0)), (side * 60.0 / 128.0, side * 60.0 / 128.0), "white");
        self.svg.text(at((0.0, 2.0)), Anchor::Middle, MUTED, "core");
        self.svg.key((left, BOTTOM + 28.0), hottest, "in a ring");
    }

    /// The dearest buffers, and where each lies. Returns the height of the picture.
    fn buffers(&mut self, parts: &[Part], top_address: u64, own_file: &str) -> f64 {
        let parts: Vec<_> = parts.iter().filter(|part| !part.cost.energy.is_zero()).collect();
        let top = BOTTOM + 100.0;
        let listed = parts.len().min(LISTED_BUFFERS);
        let Some(dearest) = parts.first().map(|part| ratio(&part.cost.energy, &self.total)) else { return top - 20.0 };
        let bottom = top + ROW * listed as f64;
        let decades = libm::log10(top_address as f64 + 1.0).ceil();
        let x = |address: f64| 520.0 + 400.0 * libm::log10(address) / decades;
        self.svg.heading((MARGIN, top - 10.0), 13, "Energy by buffer");
        self.svg.heading((520.0, top - 10.0), 13, "Its addresses");
        for decade in 0..=decades as i32 {
            let x = x(10f64.powi(decade));
            self.svg.line(&[(x, top), (x, bottom)], FAINT, 1.0, false);
            self.svg.text((x, bottom + 14.0), Anchor::Middle, MUTED, &power_of_ten(decade));
        }
        for (row, part) in parts[..listed].iter().enumerate() {
            let y = top + ROW * row as f64;
            let share = ratio(&part.cost.energy, &self.total);
            self.svg.text((200.0, y + 13.0), Anchor::End, INK, &label(part, own_file));
            self.svg.bar((208.0, y + 2.0), (240.0 * share / dearest, ROW - 4.0), BAR_COLOUR, share);
            let extent = |addresses: rung_lang::affine::Interval| [addresses.low, addresses.high + 1];
            let mut extents: Vec<_> =
                part.regions.iter().map(|region| extent(region.addresses).map(|at| x(at as f64) as u32)).collect();
            extents.dedup();
            for [from, to] in extents {
                self.svg.rectangle((from.into(), y + 5.0), ((to - from).max(2).into(), ROW - 10.0), BAR_COLOUR);
            }
        }
        if parts.len() > listed {
            let rest = ratio(&parts[listed..].iter().map(|part| &part.cost.energy).sum(), &self.total);
            let text = format!("and {} more: {}", parts.len() - listed, percent(rest));
            self.svg.text((208.0, bottom + 14.0), Anchor::Start, MUTED, &text);
        }
        bottom + 32.0
    }
}

fn label(part: &Part, own_file: &str) -> String {
    match &part.place {
        None => part.name.clone(),
        Some((file, line)) if file == own_file => format!("{}, line {line}", shortened(&part.name, 16)),
        Some((file, line)) => {
            let module = Path::new(file).file_stem().unwrap_or_default().to_string_lossy();
            format!("{}, {}:{line}", shortened(&part.name, 11), shortened(&module, 11))
        }
    }
}
