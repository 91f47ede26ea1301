//! Which part of a run to show of an incident: from its cause until the group is whole again.

use std::ops::{ControlFlow, Range};

use crate::metrics::causes::onsets;
use crate::metrics::{Change, Onset, TraceEntry, TraceRow, trace};
use crate::model::Millis;
use crate::model::time::{HOUR, MINUTE, NEVER, SECOND};
use crate::sim::{Runaway, Simulator};

/// Of a longer spell only the start is shown, or its steps would be too small to see.
const LONGEST_SHOWN: Millis = 12 * HOUR;
/// How far from the spell to look for the group being whole.
const REACH: Millis = 30 * MINUTE;
/// Saying what waits takes a look at each VM in each pass of the policy.
const MOST_LOOKS: u64 = 30_000_000;

pub(crate) struct Window {
    pub spell: Range<Millis>,
    pub shown: Range<Millis>,
    /// What began the spell. It may lie long before what is shown.
    pub onsets: Vec<Onset>,
    /// When to ask what is waiting. A wait can be much older than what is shown, but asking
    /// throughout would take too long in a large group.
    pub(super) explained: Range<Millis>,
}

impl Window {
    pub fn around(
        (began, ended): (Millis, Millis),
        simulator: &Simulator,
        seed: u64,
        run: u64,
    ) -> Result<Self, Runaway> {
        let config = simulator.config();
        let most_passes = MOST_LOOKS / u64::from(config.group.size.max(1));
        let mut survey = Survey {
            spell: began..ended,
            short_since: None,
            whole_at: None,
            last_step: began,
            last_early_step: began,
            passes_before: 0,
            passes_left: most_passes,
        };
        trace(0..0, simulator, seed, run, &mut |entry| survey.take(entry))?;

        let short_since = survey.short_since.unwrap_or(began);
        let from = short_since.max(began.saturating_sub(REACH));
        let to = if ended - began > LONGEST_SHOWN {
            // The outage takes at least half of the picture.
            (survey.last_early_step + MINUTE).max(began + (began - from))
        } else {
            survey.whole_at.unwrap_or(NEVER).min(ended + REACH)
        };
        let margin = ((to.min(config.duration) - from) / 16).max(5 * SECOND);
        let shown = from.saturating_sub(margin)..(to + margin).min(config.duration);
        let first = if survey.passes_before <= most_passes { short_since } else { from };
        let last = if survey.passes_left == 0 { survey.last_step } else { shown.end };
        let onsets = onsets(began, simulator, seed, run)?;
        Ok(Self { spell: survey.spell, onsets, explained: first.min(shown.start)..last, shown })
    }
}

struct Survey {
    spell: Range<Millis>,
    /// The last time before the spell at which the group fell short of its target.
    short_since: Option<Millis>,
    whole_at: Option<Millis>,
    last_step: Millis,
    /// The last that came within `REACH` of the spell's start.
    last_early_step: Millis,
    /// From `short_since` until the spell.
    passes_before: u64,
    passes_left: u64,
}

impl Survey {
    fn take(&mut self, entry: TraceEntry) -> ControlFlow<()> {
        match entry {
            TraceEntry::Group(time, level) => {
                let short = level.serving < level.target;
                if time <= self.spell.start {
                    self.short_since = self.short_since.or(Some(time)).filter(|_| short);
                    self.passes_before *= u64::from(short);
                } else if time >= self.spell.end && !short {
                    self.whole_at = Some(time);
                    return ControlFlow::Break(());
                }
            }
            TraceEntry::Row(TraceRow {
                time,
                change: Change::Status(_) | Change::Health(_),
                ..
            }) => {
                self.passes_before += u64::from(time < self.spell.start);
                if time <= self.spell.start + REACH {
                    self.last_early_step = time.max(self.spell.start);
                }
                if time > self.last_step && self.passes_left > 0 {
                    self.last_step = time;
                    self.passes_left -= 1;
                }
            }
            _ => {}
        }
        ControlFlow::Continue(())
    }
}
