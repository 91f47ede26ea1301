//! The symbols that charts share, and the key that explains them.

use plotters::style::RGBColor;

use super::canvas::{Align, Area, Canvas, Point};
use super::font::Font;
use super::palette::{INK, PAPER};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Symbol {
    Block(RGBColor),
    Hatched(RGBColor),
    Outline(RGBColor),

    /// A bar along the foot of whatever else is there.
    Underline,
    Line(RGBColor),
    Dashes(RGBColor),
    Tick(RGBColor),
    Dot(RGBColor),
    Ring(RGBColor),
    Diamond(RGBColor),
    Square(RGBColor),
    Star(RGBColor),
    /// On a disc, so that it cannot be taken for the name of another point.
    Letter(char, RGBColor),
}

impl Symbol {
    pub fn draw(self, canvas: &mut Canvas, area: Area) {
        let (x, y) = area.centre();
        let across = [(area.left, y), (area.right, y)];
        match self {
            Self::Block(colour) => canvas.fill(area, colour),
            Self::Hatched(colour) => {
                canvas.fill(area, colour);
                canvas.hatch(area, PAPER);
            }
            Self::Outline(colour) => {
                canvas.outline(area, PAPER, 4);
                canvas.outline(area, colour, 3);
            }
            Self::Underline => {
                canvas.fill(Area { top: area.bottom - 4, ..area }, PAPER);
                canvas.fill(Area { top: area.bottom - 3, ..area }, INK);
            }
            Self::Line(colour) => canvas.line(across, colour, 2),
            Self::Dashes(colour) => canvas.dashes(&across, colour),
            Self::Tick(colour) => canvas.line([(x, y - 6), (x, y + 6)], colour, 2),
            Self::Dot(colour) => canvas.disc((x, y), 5, colour),
            Self::Ring(colour) => {
                canvas.disc((x, y), 5, colour);
                canvas.disc((x, y), 3, PAPER);
            }
            Self::Letter(letter, colour) => {
                canvas.disc((x, y), 9, colour);
                canvas.text(
                    &letter.to_string(),
                    (x, y),
                    Align::Centre,
                    Font::STRONG.coloured(PAPER),
                );
            }
            Self::Diamond(colour) => {
                canvas.polygon([(x - 8, y), (x, y - 8), (x + 8, y), (x, y + 8)], colour);
            }
            Self::Square(colour) => canvas.fill(Area::around((x, y), 5), colour),
            Self::Star(colour) => {
                let half = [(2, -2), (7, -2), (3, 1), (4, 6)];
                let right = half.map(|(across, down)| (x + across, y + down));
                let left = half.map(|(across, down)| (x - across, y + down)).into_iter().rev();
                let outline = [(x, y - 7)].into_iter().chain(right).chain([(x, y + 3)]).chain(left);
                canvas.polygon(outline.collect::<Vec<_>>(), colour);
            }
        }
    }

    pub fn draw_at(self, canvas: &mut Canvas, centre: Point) {
        self.draw(canvas, Area::around(centre, 6));
    }
}

/// Explains each symbol that was used, once, in the order of first use.
#[derive(Default)]
pub(super) struct Legend {
    entries: Vec<(Symbol, String)>,
    /// The entry that begins a second group.
    second_group: Option<usize>,
}

impl Legend {
    pub fn add(&mut self, symbol: Symbol, meaning: &str) -> Symbol {
        if !self.entries.iter().any(|(_, known)| known == meaning) {
            self.entries.push((symbol, meaning.to_owned()));
        }
        symbol
    }

    pub fn new_line(&mut self) {
        self.second_group = Some(self.entries.len());
    }

    pub fn draw(&self, canvas: &mut Canvas) {
        const SYMBOL_WIDTH: i32 = 22;
        const INDENT: i32 = SYMBOL_WIDTH + 6;
        let font = Font::LABEL;
        let mut free = Area { right: 0, ..canvas.band(8) };
        for (place, (symbol, meaning)) in self.entries.iter().enumerate() {
            let lines = font.wrap(meaning, canvas.inner_width() - INDENT);
            let apart = lines.len() > 1 || self.second_group == Some(place);
            for (index, line) in lines.iter().enumerate() {
                if apart || INDENT + font.width(line) > free.width() {
                    free = canvas.band(font.line_height() + 2);
                }
                let (left, y) = (free.left, free.centre().1);
                if index == 0 {
                    let right = left + SYMBOL_WIDTH;
                    symbol.draw(canvas, Area { left, top: y - 6, right, bottom: y + 6 });
                }
                canvas.text(line, (left + INDENT, y), Align::Left, font);
                free.left += INDENT + font.width(line) + 18;
                if lines.len() > 1 {
                    free.left = free.right;
                }
            }
        }
    }
}
