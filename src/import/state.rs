//! Finds out whether a group's VMs own data or addresses.

use super::dialect::Dialect;
use super::field::Field;
use crate::scenario::Setting;

pub(super) fn read(group: &Field, dialect: &Dialect) -> Option<Setting> {
    let (mut doubts, mut signs) = (Vec::new(), Vec::new());
    for path in dialect.state.split_whitespace() {
        for node in group.node()?.all(path) {
            // An address is fixed even if only the cloud knows it. A list of disks may be empty.
            let is_doubtful = node.unknown().is_some() && !path.ends_with("address");
            if is_doubtful { &mut doubts } else { &mut signs }
                .push((group.beside(node, path), path));
        }
    }
    if let Some((sign, path)) = signs.first() {
        let key = path.rsplit('.').next().unwrap_or(path);
        return Some(Setting::new("stateful", true, format!("{}: it has {key}", sign.origin())));
    }
    for (doubt, _) in doubts {
        doubt.warn("cannot be worked out; if there are any, add --set stateful=true");
    }
    None
}
