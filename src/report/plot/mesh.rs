//! A tiled schedule on the mesh: energy by tile, traffic by link, and a timeline.

use super::shading::{BAR_COLOUR, heat, largest, percent};
use super::svg::{Anchor, FAINT, INK, MUTED, Svg, power_of_ten, shortened};
use crate::cost::mesh::{Clock, atlas};
use crate::cost::score::{LineTime, lines_of, score};
use crate::formats::subject::Subject;
use crate::machine::Model;
use crate::support::figures::{grouped, ratio, two_figures};
use dashu_int::IBig;
use rung_lang::mesh::{COLUMNS, numbered_tile};
use rung_lang::{Cause, Result};
use std::path::Path;

const WIDTH: f64 = 960.0;
const MARGIN: f64 = 24.0;
/// The maps and the timeline start here, to the right of their scales.
const LEFT: f64 = 60.0;
const SPAN: f64 = 875.0;
/// A map of few rows has them drawn taller, up to these heights.
const TALLEST_ROW: f64 = 14.0;
const TALLEST_MAP: f64 = 250.0;
const TIMELINE_HEIGHT: f64 = 110.0;
const TIMELINE_COLUMNS: u16 = 350;
const WAITING_COLOUR: &str = "#e85a28";
const LISTED_LINES: usize = 8;
const ROW: f64 = 20.0;

pub fn mesh(title: &str, subject: &Subject) -> Result<String> {
    let Subject::Program(program) = subject else {
        return Err(Cause::Unsupported.error("a tile trace has no picture").hint("give its schedule instead"));
    };
    let mesh = program.mesh.as_ref().expect("it is tiled");
    let score = score(subject, Model::Grid)?;
    let atlas = atlas(program, mesh)?;
    let used = (0..atlas.energy.len())
        .filter(|tile| [&atlas.energy, &atlas.traffic[0], &atlas.traffic[1]].iter().any(|map| !map[*tile].is_zero()));
    let rows = 1 + used.map(|tile| numbered_tile(tile)[1]).max().unwrap_or(0);
    let mut picture = Picture { svg: Svg::titled(&shortened(title, 76)), top: 88.0, rows: rows as usize };
    let processors = grouped(score.grid_use().map_or(0, |used| used.processors));
    let time = score.time().map_or(String::new(), |cycles| format!(" in {} cycles", grouped(cycles)));
    let summary = format!("Energy {} fJ{time}, on {processors} processors", grouped(score.energy()));
    picture.svg.text((MARGIN, 54.0), Anchor::Start, MUTED, &summary);
    picture.energy(&atlas.energy);
    picture.traffic(&atlas.traffic);
    if score.time().is_some_and(|cycles| !cycles.is_zero()) {
        let clock = Clock::new(&mesh.plan, true)?;
        picture.timeline(&clock);
        picture.lines(lines_of(program, &clock), &clock.cycles().into());
    }
    Ok(picture.svg.finish((WIDTH, picture.top)))
}

struct Picture {
    svg: Svg,
    /// Of the next panel.
    top: f64,
    /// Of the grid, as far as they are used.
    rows: usize,
}

const TILE_WIDTH: f64 = SPAN / COLUMNS as f64;

impl Picture {
    fn tile_height(&self) -> f64 {
        (TALLEST_MAP / self.rows as f64).min(TALLEST_ROW)
    }

    /// Draws the ground and the scales of a map, and gives the foot of its row 0.
    fn open_map(&mut self, heading: &str) -> f64 {
        self.svg.heading((MARGIN, self.top), 13, heading);
        let height = self.tile_height() * self.rows as f64;
        let foot = self.top + 10.0 + height;
        self.svg.rectangle((LEFT, foot - height), (SPAN, height), "#f7f7f7");
        self.svg.text((LEFT - 4.0, foot - 2.0), Anchor::End, MUTED, "row 0");
        if height > ROW {
            self.svg.text((LEFT - 4.0, foot - height + 10.0), Anchor::End, MUTED, &(self.rows - 1).to_string());
        }
        for column in (0..COLUMNS).step_by(25) {
            self.svg.text(
                (LEFT + TILE_WIDTH * (column as f64 + 0.5), foot + 22.0),
                Anchor::Middle,
                MUTED,
                &column.to_string(),
            );
        }
        self.top = foot + 88.0;
        foot
    }

    /// Shows `draw` the row, the first column, the length and the colour of each run of places that look alike.
    fn each_run(&mut self, shares: &[f64], hottest: f64, mut draw: impl FnMut(&mut Svg, [f64; 3], &str)) {
        for (row, shares) in shares.chunks(COLUMNS as usize).take(self.rows).enumerate() {
            let colours: Vec<String> = shares.iter().map(|share| heat(*share, hottest)).collect();
            let mut column = 0;
            for run in colours.chunk_by(|a, b| a == b) {
                if run[0] != FAINT {
                    draw(&mut self.svg, [row, column, run.len()].map(|count| count as f64), &run[0]);
                }
                column += run.len();
            }
        }
    }

    fn energy(&mut self, energy: &[IBig]) {
        let foot = self.open_map("Energy by tile: of the accesses that each issues, with their links");
        let shares = shares_of(energy, &energy.iter().sum());
        let hottest = largest(&shares);
        let height = self.tile_height();
        self.each_run(&shares, hottest, |svg, [row, column, length], colour| {
            svg.rectangle(
                (LEFT + TILE_WIDTH * column, foot - height * (row + 1.0)),
                (TILE_WIDTH * length, height),
                colour,
            );
        });
        self.svg.key((LEFT, foot + 32.0), hottest, "of the energy on a tile");
    }

    fn traffic(&mut self, traffic: &[Vec<IBig>; 2]) {
        let foot = self.open_map("Traffic by link: words in both directions, with the ports along the foot");
        let total = traffic.iter().flatten().sum();
        let [across, down] = traffic.each_ref().map(|words| shares_of(words, &total));
        let hottest = largest(&[&across[..], &down[..]].concat());
        let height = self.tile_height();
        let centre = |row: f64, column: f64| (LEFT + TILE_WIDTH * (column + 0.5), foot - height * (row + 0.5));
        self.each_run(&down, hottest, |svg, [row, column, length], colour| {
            // Upright links that look alike are one dashed line, with a dash for each.
            let (x, y) = centre(row - 0.5, column);
            svg.comb((x - TILE_WIDTH / 4.0, y), TILE_WIDTH * length, TILE_WIDTH, height, colour);
        });
        self.each_run(&across, hottest, |svg, [row, column, length], colour| {
            svg.line(&[centre(row, column), centre(row, column + length)], colour, (height / 3.0).max(1.0), false);
        });
        self.svg.key((LEFT, foot + 32.0), hottest, "of all crossings on a link");
    }

    fn timeline(&mut self, clock: &Clock) {
        self.svg.heading((MARGIN, self.top), 13, "Timeline: processors at work, as a mean over each `par`");
        let cycles = clock.cycles();
        let columns = cycles.min(TIMELINE_COLUMNS.into());
        let start = |column: u128| cycles / columns * column + cycles % columns * column / columns;
        let busy = |column| {
            (clock.work_by(start(column + 1)) - clock.work_by(start(column)))
                / (start(column + 1) - start(column)) as f64
        };
        let busy: Vec<f64> = (0..columns).map(busy).collect();
        // The scale starts a little below one processor.
        let level = |processors: f64| (libm::log10(processors) + 0.3).max(0.0);
        let highest = level(largest(&busy).max(10.0));
        let foot = self.top + 14.0 + TIMELINE_HEIGHT;
        let y = |processors: f64| foot - TIMELINE_HEIGHT * level(processors) / highest;
        for decade in (0..5).take_while(|decade| level(libm::exp10((*decade).into())) <= highest) {
            let y = y(libm::exp10(decade.into()));
            self.svg.line(&[(LEFT, y), (LEFT + SPAN, y)], FAINT, 1.0, false);
            self.svg.text((LEFT - 4.0, y + 4.0), Anchor::End, MUTED, &power_of_ten(decade));
        }
        let x = |column: usize| LEFT + SPAN * column as f64 / columns as f64;
        let mut outline = vec![(LEFT, foot)];
        for (column, processors) in busy.iter().enumerate() {
            outline.extend([(x(column), y(*processors)), (x(column + 1), y(*processors))]);
        }
        outline.push((LEFT + SPAN, foot));
        self.svg.polygon(&outline, BAR_COLOUR);
        for (quarter, anchor) in
            [Anchor::Start, Anchor::Middle, Anchor::Middle, Anchor::Middle, Anchor::End].into_iter().enumerate()
        {
            let part = quarter as f64 / 4.0;
            let time = if quarter == 0 { "0".to_owned() } else { two_figures(cycles as f64 * part / 1e6) + " ms" };
            self.svg.text((LEFT + SPAN * part, foot + 16.0), anchor, MUTED, &time);
        }
        self.top = foot + 52.0;
    }

    fn lines(&mut self, mut lines: Vec<LineTime>, cycles: &IBig) {
        self.svg.heading((MARGIN, self.top), 13, "Time by line: work in blue, and waiting in orange");
        lines.sort_by_cached_key(|line| -(&line.work + &line.waiting));
        lines.truncate(LISTED_LINES);
        let longest = lines.first().map_or(1.0, |line| ratio(&(&line.work + &line.waiting), cycles));
        for LineTime { name, place: (file, number), work, waiting } in &lines {
            self.top += ROW;
            let module = Path::new(file).file_stem().unwrap_or_default().to_string_lossy();
            self.svg.text(
                (MARGIN, self.top),
                Anchor::Start,
                INK,
                &shortened(&format!("{module}:{number}  {name}"), 76),
            );
            let [work, waiting] = [work, waiting].map(|part| ratio(part, cycles));
            let width = |share: f64| 300.0 * share / longest;
            self.svg.rectangle((580.0, self.top - 12.0), (width(work + waiting), ROW - 4.0), WAITING_COLOUR);
            self.svg.rectangle((580.0, self.top - 12.0), (width(work), ROW - 4.0), BAR_COLOUR);
            self.svg.text((585.0 + width(work + waiting), self.top), Anchor::Start, INK, &percent(work + waiting));
        }
        self.top += MARGIN;
    }
}

fn shares_of(parts: &[IBig], whole: &IBig) -> Vec<f64> {
    parts.iter().map(|part| if part.is_zero() { 0.0 } else { ratio(part, whole) }).collect()
}
