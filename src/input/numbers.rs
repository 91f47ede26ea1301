//! Numbers with decimal commas and separators of thousands.

/// The sign before a number's fraction.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum DecimalMark {
    Point,
    Comma,
    /// Nothing in the column shows which, so `1,234` is in doubt. `1.234` is taken as it stands.
    LikelyPoint,
    /// `1.234` is in doubt, and `1,234` is taken as it stands.
    LikelyComma,
}

impl DecimalMark {
    /// The mark of a column, from the cells that leave no doubt, or else from its delimiter.
    pub fn of<'a>(cells: impl Iterator<Item = &'a str>, delimiter: u8) -> Self {
        let likely = if delimiter == b';' { Self::LikelyComma } else { Self::LikelyPoint };
        cells.filter(|cell| is_numeric(cell)).find_map(Self::shown_by).unwrap_or(likely)
    }

    fn shown_by(number: &str) -> Option<Self> {
        let (before, after) = number.rsplit_once(['.', ','])?;
        let last = &number[before.len()..=before.len()];
        let (same, other) =
            if last == "." { (Self::Point, Self::Comma) } else { (Self::Comma, Self::Point) };
        let digits = |text: &str| text.chars().all(|c| c.is_ascii_digit());
        let could_be_thousands = after.len() == 3
            && digits(after)
            && (1..=3).contains(&before.len())
            && digits(before)
            && !before.starts_with('0');
        if before.contains(last) { Some(other) } else { (!could_be_thousands).then_some(same) }
    }
}

pub(super) fn is_numeric(cell: &str) -> bool {
    cell.contains(|c: char| c.is_ascii_digit())
        && cell.chars().all(|c| c.is_ascii_digit() || c.is_whitespace() || ".,'+-eE".contains(c))
}

/// Reads a number that is not negative. An error continues a sentence about the cell.
pub(super) fn read(cell: &str, column: DecimalMark) -> Result<f64, &'static str> {
    let (decimal, thousands) = match DecimalMark::shown_by(cell).unwrap_or(column) {
        DecimalMark::LikelyPoint if cell.contains(',') => {
            return Err(
                "is ambiguous, as the comma could mark decimals or thousands; write 1234 or 1.234",
            );
        }
        DecimalMark::LikelyComma if cell.contains('.') => {
            return Err(
                "is ambiguous, as the point could mark decimals or thousands; write 1234 or 1,234",
            );
        }
        DecimalMark::Point | DecimalMark::LikelyPoint => ('.', ','),
        DecimalMark::Comma | DecimalMark::LikelyComma => (',', '.'),
    };
    let (whole, fraction) = cell.split_once(decimal).unwrap_or((cell, ""));
    let groups: Vec<&str> =
        whole.split(|c: char| c == thousands || c == '\'' || c.is_whitespace()).collect();
    let point = if fraction.is_empty() { "" } else { "." };
    match format!("{}{point}{fraction}", groups.concat()).parse::<f64>() {
        Ok(number) if number < 0.0 => Err("is negative"),
        Ok(number) if number < 1e15 && groups[1..].iter().all(|group| group.len() == 3) => {
            Ok(number + 0.0)
        }
        Ok(1e15..) => Err("is too large"),
        _ => Err("is not a number"),
    }
}

/// Turns `1,5h` into `1.5h`, but leaves the doubtful `1,500s` to be refused.
pub(super) fn with_decimal_point(duration: &str) -> String {
    let number = duration.trim_end_matches(|c: char| !c.is_ascii_digit());
    match DecimalMark::shown_by(number) {
        Some(DecimalMark::Comma) => duration.replace(',', "."),
        _ => duration.to_owned(),
    }
}
