//! Colours. The hues are Okabe and Ito's, which colour-blind readers can tell apart, and
//! whatever shares a hue differs in lightness.

use plotters::style::RGBColor;

use crate::decide::summary::Standing;
use crate::metrics::Stage;
use crate::model::Status;
use crate::policy::Hold;

pub(super) const PAPER: RGBColor = RGBColor(255, 255, 255);
pub(super) const INK: RGBColor = RGBColor(28, 33, 40);
pub(super) const MUTED: RGBColor = RGBColor(87, 96, 106);
pub(super) const FAINT: RGBColor = RGBColor(160, 168, 177);
pub(super) const GRID: RGBColor = RGBColor(226, 230, 234);
pub(super) const WASH: RGBColor = RGBColor(243, 245, 247);

pub(super) const BLUE: RGBColor = RGBColor(0, 114, 178);
pub(super) const PALE_BLUE: RGBColor = RGBColor(217, 234, 246);
pub(super) const VERMILION: RGBColor = RGBColor(213, 94, 0);
pub(super) const PALE_VERMILION: RGBColor = RGBColor(250, 224, 204);

/// Blues lighten as a VM comes up, and ambers darken as it goes down.
pub(super) fn of_status(status: Status) -> RGBColor {
    match status {
        Status::CreatingInstance => RGBColor(8, 48, 107),
        Status::StartingInstance => RGBColor(0, 94, 162),
        Status::AwaitingStartupDuration => RGBColor(52, 140, 200),
        Status::CheckingHealth => RGBColor(104, 180, 233),
        Status::OpeningTraffic => RGBColor(170, 214, 245),
        Status::AwaitingWarmupDuration => RGBColor(0, 158, 115),
        Status::RunningActual => RGBColor(222, 234, 224),
        Status::RunningOutdated => RGBColor(186, 184, 168),
        Status::ClosingTraffic => RGBColor(240, 228, 66),
        Status::StoppingInstance => RGBColor(230, 159, 0),
        Status::Stopped => INK,
        Status::UpdatingInstance => RGBColor(204, 121, 167),
        Status::DeletingInstance => RGBColor(105, 105, 105),
        Status::Deleted => PAPER,
    }
}

/// Where a stage is a status, it has that colour.
pub(super) fn of_stage(stage: Stage) -> RGBColor {
    match stage {
        Stage::Detecting => of_status(Status::UpdatingInstance),
        Stage::Waiting(Hold::MaxUnavailable) => VERMILION,
        Stage::Waiting(Hold::MaxExpansion) => of_status(Status::AwaitingWarmupDuration),
        Stage::Waiting(Hold::MaxCreating) => of_status(Status::AwaitingStartupDuration),
        Stage::Waiting(Hold::MaxDeleting) => of_status(Status::StoppingInstance),
        Stage::Waiting(Hold::Capacity) => of_status(Status::UpdatingInstance),
        Stage::Waiting(Hold::ZoneOutage) => MUTED,
        Stage::Waiting(Hold::Quota) => of_status(Status::CreatingInstance),
        Stage::Paused => FAINT,
        Stage::Rollback => RGBColor(118, 66, 170),
        Stage::Warming => of_status(Status::AwaitingWarmupDuration),
        Stage::Stopping => of_status(Status::StoppingInstance),
        Stage::Booting => BLUE,
        Stage::Opening => of_status(Status::OpeningTraffic),
        Stage::Overloaded => of_status(Status::ClosingTraffic),
        Stage::NeverHealed => INK,
        Stage::MissingDeadline => VERMILION,
        Stage::Autoscaler => of_status(Status::ClosingTraffic),
        Stage::BalancerLag => of_status(Status::DeletingInstance),
    }
}

/// The darker, the worse.
pub(super) fn of_standing(standing: Standing) -> RGBColor {
    match standing {
        Standing::Below => RGBColor(205, 236, 224),
        Standing::Unclear => RGBColor(245, 214, 110),
        Standing::Above => RGBColor(190, 76, 0),
    }
}

/// The colour of text that can be read on a background.
pub(super) fn legible_on(RGBColor(red, green, blue): RGBColor) -> RGBColor {
    let luma = 0.299 * f64::from(red) + 0.587 * f64::from(green) + 0.114 * f64::from(blue);
    if luma > 135.0 { INK } else { PAPER }
}
