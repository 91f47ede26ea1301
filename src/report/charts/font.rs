//! The embedded typeface, and how much room text takes in it.

use std::sync::Once;

use plotters::style::{FontDesc, FontFamily, FontStyle, RGBColor, register_font};

use super::palette::{INK, MUTED};

/// An SVG names its fonts and the viewer supplies them. None of these is wider than the first.
const FAMILY: &str = "DejaVu Sans, Helvetica, Arial, sans-serif";

/// From DejaVu's ascender to its descender, in ems: plotters measures and rasterises by that.
pub(super) const GLYPH_HEIGHT: f64 = 1.164;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Font {
    /// The em, in pixels.
    pub size: i32,
    pub bold: bool,
    pub colour: RGBColor,
}

impl Font {
    pub const TITLE: Self = Self { size: 17, bold: true, colour: INK };
    pub const LABEL: Self = Self { size: 12, bold: false, colour: INK };
    pub const STRONG: Self = Self { bold: true, ..Self::LABEL };
    pub const NOTE: Self = Self { colour: MUTED, ..Self::LABEL };
    pub const SMALL: Self = Self { size: 10, ..Self::LABEL };

    pub fn coloured(self, colour: RGBColor) -> Self {
        Self { colour, ..self }
    }

    pub fn line_height(self) -> i32 {
        self.size * 3 / 2
    }

    /// The font for plotters, with `per_em` of its units to a pixel of the em.
    pub fn described(self, per_em: f64) -> FontDesc<'static> {
        static EMBEDDED: Once = Once::new();
        EMBEDDED.call_once(|| {
            let regular = register_font(FAMILY, FontStyle::Normal, dejavu::sans::regular());
            let bold = register_font(FAMILY, FontStyle::Bold, dejavu::sans::bold());
            assert!(regular.and(bold).is_ok(), "the embedded fonts are valid");
        });
        let style = if self.bold { FontStyle::Bold } else { FontStyle::Normal };
        FontDesc::new(FontFamily::Name(FAMILY), f64::from(self.size) * per_em, style)
    }

    pub fn width(self, text: &str) -> i32 {
        let size = self.described(GLYPH_HEIGHT).box_size(text).expect("the font is embedded");
        // A viewer takes what DejaVu lacks from other fonts, where it can be a full em wide.
        let wide = text.chars().filter(|&c| c >= '\u{2e80}').count() as i32;
        size.0 as i32 + 1 + wide * self.size * 2 / 3
    }

    pub fn widest<'a>(self, texts: impl IntoIterator<Item = &'a String>) -> i32 {
        texts.into_iter().map(|text| self.width(text)).max().unwrap_or(0)
    }

    /// Drops the middle of a text that is too wide: names tend to differ at their ends.
    pub fn shorten(self, text: &str, room: i32) -> String {
        if self.width(text) <= room {
            return text.to_owned();
        }
        let letters: Vec<char> = text.chars().collect();
        let keeping = |kept: usize| -> String {
            let (head, tail) = (&letters[..kept.div_ceil(2)], &letters[letters.len() - kept / 2..]);
            head.iter().chain(&['…']).chain(tail).collect()
        };
        let fitting = (1..letters.len()).take_while(|&kept| self.width(&keeping(kept)) <= room);
        keeping(fitting.last().unwrap_or(0))
    }

    /// A word that is too wide is broken, since names may differ anywhere.
    pub fn wrap(self, text: &str, room: i32) -> Vec<String> {
        let mut lines: Vec<String> = Vec::new();
        for word in text.split(' ').filter(|word| !word.is_empty()) {
            match lines.last_mut() {
                Some(line) if self.width(&format!("{line} {word}")) <= room => {
                    line.extend([" ", word]);
                }
                _ if self.width(word) <= room => lines.push(word.to_owned()),
                _ => {
                    let mut line = String::new();
                    for letter in word.chars() {
                        if self.width(&format!("{line}{letter}")) > room {
                            lines.push(std::mem::take(&mut line));
                        }
                        line.push(letter);
                    }
                    lines.push(line);
                }
            }
        }
        lines
    }
}
